"""Empty rows, missing codes and ticked options, which the engine sees to unasked."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

from fabmix import FABClustering, FABMixture, FabmixWarning

pytestmark = pytest.mark.filterwarnings("ignore::fabmix.FabmixWarning")


@pytest.fixture
def workers():
    random = np.random.default_rng(0)
    old = random.random(400) < 0.4
    return pd.DataFrame(
        {"age": random.normal(32 + 30 * old, 5), "hours": random.normal(42 - 24 * old, 4)}
    ).round()


def test_empty_rows_have_no_group_and_change_nothing(workers):
    padded = workers.reindex(range(600))
    clean, model = FABClustering().fit(workers), FABClustering().fit(padded)
    assert model.labels_.tolist() == clean.labels_.tolist() + [-1] * 200
    assert model.bic(padded) == pytest.approx(clean.bic(workers))
    assert model.with_names(["young", "old"]).labels_[-1] is None


def test_a_code_is_a_gap_unless_it_is_kept(workers):
    coded = workers.assign(age=workers.age.mask(workers.index % 20 == 0, 999))
    with pytest.warns(FabmixWarning, match=r"missing=\{'age': \[999\]\} confirms that, and keep_codes=True"):
        model = FABMixture(2).fit(coded)
    expected = FABMixture(2).fit(coded.replace(999, np.nan))
    assert model.score(coded) == pytest.approx(expected.score(coded.replace(999, np.nan)))
    with warnings.catch_warnings(action="error"):
        assert FABMixture(2, missing={"age": 999}).fit(coded).fic_ == model.fic_
    assert FABMixture(2, keep_codes=True).fit(coded).fic_ < model.fic_


def test_files_and_pickles_keep_missing_codes(workers, tmp_path):
    model = FABMixture(2, missing=[30]).fit(workers)
    model.save(tmp_path / "m.json")
    expected = model.score_samples(workers.replace(30, np.nan))
    for opened in FABMixture.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model)):
        assert opened.score_samples(workers).tolist() == expected.tolist()
        assert not opened.impute(workers).eq(30).any(axis=None)


def test_ticked_options_become_columns(workers, tmp_path):
    options = np.array(["Chess", "Golf", "Music", "Yoga"])
    ticks = np.random.default_rng(1).random((400, 4)) < np.where(workers.age > 45, 0.7, 0.2)[:, None]
    table = workers.assign(hobby=[", ".join(options[row]) or None for row in ticks])
    bits = workers.join(pd.DataFrame(ticks * 1, columns=[f"hobby/{option}" for option in options]))
    model = FABMixture(2).fit(table)
    assert model.fic_ == pytest.approx(FABMixture(2).fit(bits).fic_)
    model.save(tmp_path / "m.json")
    loaded = FABMixture.load(tmp_path / "m.json")
    assert loaded.score_samples(table).tolist() == loaded.score_samples(bits).tolist()
    assert "hobby/Golf" in set(loaded.reasons(table, 6)["column"])
    assert loaded.classification(table).equals(model.classification(table))


def test_a_cross_table_counts_its_frequencies(datasets):
    rows = pd.read_csv(datasets / "gss82.csv")
    cells = rows.value_counts().reset_index()
    model, expected = FABMixture(2).fit(cells), FABMixture(2).fit(rows)
    assert (model.fic_, model.bic(cells)) == pytest.approx((expected.fic_, expected.bic(rows)))
