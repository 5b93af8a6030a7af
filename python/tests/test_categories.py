"""Declared categories give the model that the command line fits to their Parquet file."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster

from fabmix import FABMixture

pytestmark = pytest.mark.filterwarnings("ignore::fabmix.FabmixWarning")
LEVELS = [["NA", "EU", "AS"], ["some", "None"], ["null", "?", "nan", "x"], ["1.0", "1", "01"], ["2.0", "1.0"]]


@pytest.fixture(scope="module")
def items(root):
    return pd.read_csv(root / "tests/data/inference/survey.csv").loc[:, "q0":"q5"]


@pytest.fixture
def client():
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(processes=False, n_workers=1, **quiet) as cluster, Client(cluster):
        yield


def with_categories(items, levels, ordered):
    codes = np.random.default_rng(0).integers(-1, len(levels), len(items))
    return items.assign(k=pd.Categorical.from_codes(codes, levels, ordered=ordered))


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("levels", LEVELS)
def test_every_category_is_a_level(cli, items, tmp_path, levels, ordered):
    table = with_categories(items, levels, ordered)
    table.to_parquet(tmp_path / "t.parquet")
    expected = cli("fit", tmp_path / "t.parquet", "--components=2", "--method=em", "--restarts=1", "--json")
    assert sorted(expected["columns"][-1]["levels"]) == sorted(levels)
    polars = (
        pl.from_pandas(table)
        .cast({"k": pl.String})
        .cast({"k": pl.Enum(levels) if ordered else pl.Categorical})
    )
    for X in (table, polars, pa.table(table)):
        model = FABMixture(2, method="em", n_init=1).fit(X)
        assert model.summary()["columns"] == expected["columns"]
        assert model.bic(X) == pytest.approx(expected["bic"])


@pytest.mark.usefixtures("client")
def test_partitions_keep_declared_levels_and_their_order(items):
    table = with_categories(items, ["some", "NA", "1.0"], ordered=True)
    spread, whole = (FABMixture(2, distributions="plain").fit(X) for X in (dd.from_pandas(table, 3), table))
    assert spread.summary()["columns"] == whole.summary()["columns"]


@pytest.mark.usefixtures("client")
def test_partitions_may_each_have_their_own_categories(items):
    table = items.assign(k=np.repeat(["NA", "EU", "AS"], len(items) // 3))
    model = FABMixture(2, distributions="plain").fit(
        dd.from_pandas(table, npartitions=3).astype({"k": "category"})
    )
    assert model.summary()["columns"][-1]["levels"] == ["AS", "EU", "NA"]


@pytest.mark.parametrize("levels", [["yes", "no"], ["treated", "control"], [1, 0], [True, False]])
def test_the_first_of_two_ordered_categories_is_the_reference(items, levels):
    model = FABMixture(2, method="em", n_init=1, covariates="k").fit(
        with_categories(items, levels, ordered=True)
    )
    assert model.covariates_[["reference", "level"]].iloc[1].tolist() == [str(level) for level in levels]


@pytest.mark.parametrize("levels", LEVELS)
def test_gaps_are_filled_with_the_columns_own_categories(items, levels):
    table = with_categories(items, levels, ordered=True)
    filled = FABMixture(2, method="em", n_init=1).fit(table).impute(table)["k"]
    assert filled.dtype == table["k"].dtype
    assert filled.notna().all()
