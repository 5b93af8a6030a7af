"""Richer distributions, through the estimator."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fabmix import FABMixture, compare

SIZES = ["tiny", "small", "big", "huge"]


@pytest.fixture(scope="module")
def items(root):
    return pd.read_csv(root / "tests/data/independent/items.csv")


@pytest.fixture(scope="module")
def sizes():
    random = np.random.default_rng(0)
    places = 1.2 * ((np.arange(900)[:, None] + np.arange(6)) % 3) + 0.8 + random.normal(size=(900, 6))
    return pd.DataFrame(np.array(SIZES)[places.clip(0, 3).astype(int)], columns=list("abcdef"))


def test_a_trait_has_loadings_and_scores(items):
    model = FABMixture().fit(items)
    assert model.n_components_ == 1
    assert model.summary()["trait"]["continuum"]
    assert set(model.trait_["column"]) == set(items.columns)
    scores = model.trait_scores(items)
    assert np.corrcoef(scores, items[["o1", "o2", "o3"]].fillna(3).sum(axis=1))[0, 1] > 0.8
    assert pickle.loads(pickle.dumps(model)).trait_scores(items).tolist() == scores.tolist()
    assert compare(items, max_components=4).attrs["richer"]["fic"] == pytest.approx(model.fic_)


def test_the_plain_model_can_be_asked_for(items):
    model = FABMixture(distributions="plain").fit(items)
    assert (model.n_components_, model.trait_) == (3, None)
    assert set(model.distributions_.values()) == {"bernoulli", "categorical"}
    with pytest.raises(ValueError, match="no trait"):
        model.trait_scores(items)
    with pytest.raises(ValueError, match="distributions"):
        FABMixture(distributions="rich").fit(items)


def test_amounts_have_a_median_and_are_never_drawn_negative(root):
    table = pd.read_csv(root / "tests/data/independent/groups.csv")
    model = FABMixture().fit(table)
    assert list(model.distributions_.values())[1:] == [
        "negative-binomial",
        "zero-inflated",
        "ordinal",
        "log-normal",
    ]
    spent = model.estimates_.query("column == 'spent'")
    assert spent["estimate"].tolist() == pytest.approx(
        [table["spent"][:700].mean(), table["spent"][700:].mean()]
    )
    assert (spent["median"] < spent["estimate"]).all()
    assert (model.sample(2000)[0].drop(columns="marker").astype(float) >= 0).all(axis=None)


def test_a_wild_cell_is_an_outlier(datasets):
    table = pd.read_csv(datasets / "faithful.csv")
    table.loc[9, "waiting"] = 9999
    model = FABMixture(keep_codes=True).fit(table)
    assert (model.n_components_, model.n_outliers_) == (2, 1)
    assert np.flatnonzero(model.outlier_proba(table)).tolist() == [9]
    (outlier,) = model.notes_
    assert outlier.startswith("row 10, column `waiting`")
    assert "--" not in outlier


def test_an_order_is_declared_in_any_of_three_ways(sizes):
    def order(table, **parameters):
        return FABMixture(n_init=2, **parameters).fit(table).summary()["columns"][0].get("order")

    assert order(sizes) is None
    assert order(sizes, level_orders=dict.fromkeys(sizes, SIZES)) == SIZES
    assert order(sizes.astype(pd.CategoricalDtype(SIZES, ordered=True))) == SIZES
    assert order(pl.DataFrame(sizes.to_dict("list")).cast(pl.Enum(SIZES))) == SIZES
    with pytest.raises(ValueError, match="level_orders"):
        order(sizes, level_orders={"a": SIZES[:3]})


def test_a_warm_start_keeps_the_distributions(items):
    model = FABMixture(warm_start=True).fit(items[:1000])
    before = model.distributions_
    assert model.fit(items).distributions_ == before
    assert model.log_likelihood_ == pytest.approx(FABMixture().fit(items).log_likelihood_, abs=1)
