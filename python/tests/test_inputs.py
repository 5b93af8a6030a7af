"""Every kind of table gives the same model."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from fabmix import FABMixture, FabmixWarning

NULLABLE = {"q0": "boolean", "q1": "Int8", "q2": "category", "colour": "category", "income": "Float64"}


@pytest.fixture
def gappy(people):
    plain = people.astype(dict.fromkeys(["q0", "q1", "q2"], float))
    plain.loc[::7, ["q0", "q1", "q2", "colour"]] = np.nan
    return plain


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.astype(NULLABLE),
        lambda table: table.astype(object),
        lambda table: table.to_numpy(),
        lambda table: table.to_numpy().tolist(),
        lambda table: pl.from_pandas(table.astype(NULLABLE | {"q2": "Int64"})),
        lambda table: pl.from_pandas(table),
    ],
    ids=["nullable", "objects", "array", "lists", "polars-nullable", "polars"],
)
def test_frames_of_any_dtypes_agree(gappy, convert):
    expected, table = FABMixture().fit(gappy), convert(gappy)
    model = FABMixture().fit(table)
    assert list(model.column_types_.values()) == list(expected.column_types_.values())
    assert model.fic_ == expected.fic_
    assert (expected.predict_proba(table) == expected.predict_proba(gappy)).all()


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(np.uint8),
        lambda X: np.asfortranarray(X, np.float32),
        lambda X: X.astype(">f8"),
        sparse.csr_matrix,
        sparse.csc_array,
        lambda X: sparse.coo_array(X.astype(float)),
        lambda X: pd.DataFrame(X.astype(int)).astype(pd.SparseDtype(int, 0)),
    ],
    ids=["bytes", "fortran", "big-endian", "csr", "csc", "coo", "sparse-frame"],
)
def test_binary_matrices_of_any_storage_agree(people, convert):
    X = people.filter(like="q").to_numpy()
    expected, model = FABMixture().fit(X), FABMixture().fit(convert(X))
    assert model.fic_ == expected.fic_
    assert (expected.predict(convert(X)) == expected.predict(X)).all()


def test_a_mask_is_a_gap(people):
    X = people[["height", "income"]].to_numpy()
    masked = np.ma.masked_equal(np.nan_to_num(X, nan=-1), -1)
    assert FABMixture().fit(masked).fic_ == FABMixture().fit(X).fic_


def test_stored_zeros_are_zeros_and_the_matrix_is_left_alone(people):
    matrix = sparse.csr_array(people.filter(like="q").to_numpy(float))
    matrix.data[::5] = 0
    stored = matrix.nnz
    assert FABMixture().fit(matrix).fic_ == FABMixture().fit(matrix.toarray()).fic_
    assert matrix.nnz == stored


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_sparse_matrix_is_not_densified():
    # Even at one bit a cell, this matrix would take 2.5 GB.
    script = """
import numpy as np, scipy.sparse, fabmix
rows, width = 1_000_000, 20_000
items = np.random.default_rng(0).integers(width, size=rows)
X = scipy.sparse.csr_array((np.ones(rows), items, np.arange(rows + 1)))
assert len(fabmix.FABMixture(1).fit(X).predict(X)) == rows
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
    peak_kilobytes = int(subprocess.check_output([sys.executable, "-c", script]))
    assert peak_kilobytes < 1_000_000


@pytest.mark.parametrize("container", [sparse.csr_array, np.asarray])
def test_binarised_counts_give_the_model_of_their_presence(people, container):
    bits = people.filter(like="q").to_numpy(float)
    counts = container(bits * np.random.default_rng(0).integers(1, 9, bits.shape))
    model, expected = FABMixture(2, binarise=True).fit(counts), FABMixture(2).fit(bits)
    assert model.log_likelihood_ == pytest.approx(expected.log_likelihood_)
    assert model.score_samples(counts) == pytest.approx(expected.score_samples(bits))


def test_a_sparse_matrix_of_other_values_is_refused():
    with pytest.raises(ValueError, match="only 0 and 1, and this one holds 3; pass X != 0"):
        FABMixture().fit(sparse.csr_array([[0, 3], [1, 0]]))


def test_columns_are_found_by_name(people):
    model = FABMixture(ignore=["q4:q5", -1]).fit(people)
    assert list(model.column_types_) == ["q0", "q1", "q2", "q3", "colour", "height"]
    assert (model.predict(people.drop(columns="income").iloc[:, ::-1]) == model.predict(people)).all()
    with pytest.raises(ValueError, match="the model needs `height`"):
        model.predict(people.drop(columns="height"))


def test_identifiers_and_dates_are_set_aside(people):
    keys = 2**60 + 7 * np.arange(len(people))
    model = FABMixture().fit(people.assign(key=keys, seen=pd.date_range("2024", periods=len(people))))
    assert list(model.column_types_) == list(people)
    assert "`key`" in model.notes_[0]
    assert "`seen`" in model.notes_[1]
    assert not any("--" in note for note in model.notes_)


def test_an_unseen_level_is_a_gap_with_a_warning(people):
    model = FABMixture().fit(people)
    with pytest.warns(UserWarning, match="never seen the level `pink`"):
        unseen = model.score_samples(people.assign(colour="pink"))
    assert (unseen == model.score_samples(people.assign(colour=None))).all()


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (np.inf, "row 4, column `height`: infinity"),
        ("tall", "row 4, column `height`: `tall` is not a number"),
    ],
)
def test_a_bad_cell_is_named(people, cell, text):
    people["height"] = [*people["height"][:3], cell, *people["height"][4:]]
    with pytest.raises(ValueError, match=text):
        FABMixture().fit(people)


def test_a_stray_word_gets_its_remedy_in_python(people):
    answers = ["maybe", *np.where(people["q0"], "yes", "no")[1:]]
    with pytest.raises(ValueError, match=r"keep it as a level with column_types=\{'q0': 'categorical'\}"):
        FABMixture().fit(people.assign(q0=answers))


def test_a_duration_is_its_seconds(people):
    waits = pd.to_timedelta(people["income"].round(2), unit="s")
    model, expected = (
        FABMixture().fit(people.assign(income=cells)) for cells in (waits, people["income"].round(2))
    )
    assert model.profiles_["income"].tolist() == pytest.approx(expected.profiles_["income"].tolist())


def test_a_nested_column_is_named(people):
    with pytest.raises(TypeError, match="column `pair`"):
        FABMixture().fit(pl.from_pandas(people).with_columns(pair=pl.struct("q0", "q1")))


@pytest.mark.parametrize("cells", [[np.inf], [[1, 2]], [b"\xff"], [1j], [{"a": 1}]])
def test_a_column_that_is_not_used_may_hold_anything(people, cells):
    expected, extra = FABMixture(2).fit(people), people.assign(extra=cells * len(people))
    assert (expected.predict(extra) == expected.predict(people)).all()
    for parameters in ({"ignore": "extra"}, {"columns": "q0:income"}):
        assert FABMixture(2, **parameters).fit(extra).fic_ == expected.fic_


@pytest.mark.parametrize("convert", [pl.DataFrame, pa.table])
def test_large_integers_stay_apart_beside_a_null(convert):
    table = convert({"key": [2**60, 2**60 + 1, None] * 10})
    assert FABMixture(1).fit(table).summary()["columns"][0]["levels"] == [str(2**60), str(2**60 + 1)]


def test_a_level_saved_with_all_its_digits_matches_single_precision():
    singles = np.array([[0.1], [0.3], [0.3]] * 5, np.float32)
    model = FABMixture(1).fit(singles.astype(np.float64))
    assert model.score(singles) == model.score(singles.astype(np.float64)) < 0


def test_a_caution_is_a_warning_and_a_clean_table_has_none(people, tmp_path):
    with warnings.catch_warnings(action="error"):
        FABMixture().fit(people.assign(id=range(len(people))))
    people.loc[:30, "height"] = 9999
    with pytest.warns(FabmixWarning, match="`height`, `9999`.*keep_codes=True") as caught:
        FABMixture(2).fit(people).save(tmp_path / "model.json")
    assert caught[0].filename == __file__
    assert str(caught[0].message) in FABMixture.load(tmp_path / "model.json").notes_


@pytest.mark.skipif(sys.platform != "linux", reason="it caps the address space")
def test_a_sample_beyond_memory_raises():
    script = """
import resource, numpy, fabmix
model = fabmix.FABMixture(1).fit(numpy.eye(8))
model.sample(10)  # Arrow reserves its address space on first use.
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**30,) * 2)
try:
    model.sample(10**8)
except MemoryError:
    print(len(model.sample(10)[0]))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "10\n"
