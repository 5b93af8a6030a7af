"""A file and the DataFrame that wrote it mean the same."""

import decimal
import io
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from fabmix import FABMixture

SIZES = ["small", "usual", "big", "vast"]


@pytest.fixture
def typed():
    random = np.random.default_rng(0)
    groups = random.choice(2, 400)
    size = np.clip(np.round(random.normal(0.7 + 1.6 * groups, 0.7)), 0, 3).astype(int)
    table = pd.DataFrame(
        {
            "size": pd.Categorical.from_codes(size, SIZES, ordered=True),
            "dose": np.where(random.random(400) < 0.2 + 0.6 * groups, 0.1, 0.3).astype("float32"),
            "height": random.normal(160 + 20 * groups, 4).round(1).astype("float32"),
            "wait": pd.to_timedelta(random.normal(900 + 500 * groups, 60).round(), unit="s"),
            "price": [decimal.Decimal(f"{value:.2f}" + "0" * 40) for value in random.normal(50, 5, 400)],
            "quarter": pd.period_range("2023-01", periods=3, freq="Q")[random.choice(3, 400)],
            "month": pd.period_range("2020-01", periods=400, freq="M"),
            "week": pd.period_range("2020-01", periods=3, freq="W-WED")[random.choice(3, 400)],
            "seen": pd.date_range("2024-01-01", periods=400, freq="h", tz="Europe/Zurich"),
        }
    )
    return table.set_axis(pd.Index(random.choice(9000, 400), name="slide"))


def assert_same_model(cli, path, table, *flags, **parameters):
    ours, theirs = path.with_name("ours.json"), path.with_name("theirs.json")
    expected, model = (
        cli("fit", path, "--json", "--model", theirs, *flags),
        FABMixture(**parameters).fit(table),
    )
    summary = model.summary()
    del summary["notes"]
    assert summary == {key: expected[key] for key in summary}
    model.save(ours)
    assigned = pd.read_csv(io.StringIO(cli("predict", ours, path)))
    assert np.allclose(assigned["log_likelihood"], FABMixture.load(theirs).score_samples(table), atol=1e-5)
    return expected


@pytest.mark.parametrize("compression", ["lz4", "brotli"])
def test_pandas_parquet(cli, typed, tmp_path, compression):
    typed.to_parquet(path := tmp_path / "t.parquet", compression=compression, row_group_size=30)
    types = {"size": "ordinal", "week": "categorical"}
    summary = assert_same_model(cli, path, typed, "--type=size=ordinal,week=categorical", column_types=types)
    assert summary["columns"][1]["levels"] == ["0.1", "0.3"]
    assert [column["name"] for column in summary["set_aside"]] == ["month", "seen", "slide"]


def test_polars_parquet(cli, typed, tmp_path):
    table = pl.from_pandas(typed[["size", "dose", "height", "wait"]].astype({"size": str}))
    table = table.with_columns(pl.col("size").cast(pl.Enum(SIZES))).sort("height", descending=True)
    table.write_parquet(path := tmp_path / "t.parquet")
    assert_same_model(cli, path, table, "--type=size=ordinal", column_types={"size": "ordinal"})


def test_a_partitioned_folder_is_one_table(cli, people, tmp_path):
    people["colour"] = people["colour"].replace("grey", "grey / none")
    people.to_parquet(path := tmp_path / "people", partition_cols=["colour"], index=False)
    (path / "_SUCCESS").touch()
    assert_same_model(cli, path, pd.read_parquet(path))

    people[["q0"]].to_parquet(path / "stray.parquet")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        cli("fit", path)
    assert "stray.parquet: its columns" in failure.value.stderr


def test_parts_may_order_their_columns_differently(cli, people, tmp_path):
    (path := tmp_path / "people").mkdir()
    people[:200].to_parquet(path / "part.2.parquet", index=False)
    people.iloc[200:, ::-1].to_parquet(path / "part.10.parquet", index=False)
    assert_same_model(cli, path, people)


def test_damage_is_one_line_and_no_panic(cli, people, tmp_path):
    people.to_parquet(path := tmp_path / "t.parquet", compression=None, write_page_checksum=True)
    whole, expected = path.read_bytes(), cli("fit", path, "--components=1", "--json")
    refusals = []
    for place in range(4, len(whole) // 2, 97):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert cli("fit", path, "--components=1", "--json") == expected
        except subprocess.CalledProcessError as failure:
            refusals.append((failure.returncode, len(failure.stderr.splitlines())))
    assert set(refusals) == {(1, 1)}


def test_labelled_codes_give_the_fit_of_the_plain_codes(cli, tmp_path):
    random = np.random.default_rng(0)
    groups = random.choice(2, 500)
    codes = pd.DataFrame({f"q{at}": random.binomial(4, 0.25 + 0.5 * groups) + 1.0 for at in range(4)})
    codes["land"] = random.choice(15, 500) * 10.0
    labels = {name: {1: "nay", 5: "aye"} for name in ("q0", "q1")}
    labels["q2"] = {1: "0", 2: "same", 3: "Same", 4: "N/A", 5: "5"}
    labels["land"] = {10 * at: f"land {15 - at}" for at in range(15)}
    codes.to_csv(tmp_path / "t.csv", index=False)
    pyreadstat.write_sav(codes, tmp_path / "t.zsav", variable_value_labels=labels, compress=True)
    pyreadstat.write_dta(codes, tmp_path / "t.dta", variable_value_labels=labels, version=12)
    expected = cli("fit", tmp_path / "t.csv", "--json", "--type=land=categorical", "--distributions=plain")
    for name in ("t.zsav", "t.dta"):
        summary = cli("fit", tmp_path / name, "--json", "--distributions=plain")
        assert summary["fic"] == expected["fic"]
        assert summary["columns"][0]["levels"] == ["nay", "2", "3", "4", "aye"]
        assert summary["columns"][2]["levels"] == ["0", "same", "Same", "N/A", "5"]
        assert summary["columns"][4]["levels"][:2] == ["land 15", "land 14"]


def test_spss_text_codes_have_labels_and_gaps(cli, tmp_path):
    table = pd.DataFrame({"sex": ["M", "F", "X", "D"] * 9, "b": [0, 1, 1] * 12})
    labels, missing = {"sex": {"F": "woman", "M": "man"}}, {"sex": ["X"]}
    pyreadstat.write_sav(
        table, path := tmp_path / "t.sav", variable_value_labels=labels, missing_ranges=missing
    )
    assert cli("fit", path, "--json")["columns"][0]["levels"] == ["woman", "man", "D"]


def test_a_workbook_gives_the_model_of_its_table(cli, people, tmp_path):
    people = people.round(3)
    people.to_excel(path := tmp_path / "t.xlsx", index=False, startrow=3, startcol=2)
    assert cli("fit", path, "--json")["fic"] == FABMixture().fit(people).fic_


def test_a_cover_sheet_is_passed_over_and_merged_cells_fill_their_rows(cli, people, tmp_path):
    people = people.round(3).sort_values("colour")
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as workbook:
        pd.DataFrame({"About": ["A survey", "See the next sheet"]}).to_excel(
            workbook, sheet_name="Cover", index=False
        )
        people.set_index(["colour", "height"]).to_excel(workbook, sheet_name="Data")
        assert workbook.sheets["Data"].merged_cells.ranges
    summary = cli("fit", path, "--json")
    assert summary["fic"] == FABMixture().fit(people.set_index(["colour", "height"]).reset_index()).fic_
    assert "`Data` is read" in summary["notes"][0]


def test_models_of_unnamed_columns_pass_both_ways(cli, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal([0, 5, 9], size=(50, 3)))
    table.to_parquet(path := tmp_path / "t.parquet")
    (model := FABMixture(1).fit(table)).save(tmp_path / "ours.json")
    assigned = pd.read_csv(io.StringIO(cli("predict", tmp_path / "ours.json", path)))
    assert np.allclose(assigned["log_likelihood"], model.score_samples(table), atol=1e-5)
    cli("fit", path, "--components=1", "--model", tmp_path / "theirs.json")
    assert FABMixture.load(tmp_path / "theirs.json").score(table) == model.score(table)


def test_ordered_numbers_do_not_take_the_order_of_their_rows(cli, tmp_path):
    table = pd.DataFrame({"v": pd.Categorical([2, 3, 1] * 20, [1, 2, 3], ordered=True), "b": [0, 1] * 30})
    table.to_parquet(path := tmp_path / "t.parquet")
    assert cli("fit", path, "--json", "--type=v=ordinal")["columns"][0]["order"] == ["1", "2", "3"]
