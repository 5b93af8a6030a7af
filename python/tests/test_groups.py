import pickle

import numpy as np
import pytest
from sklearn.base import is_clusterer
from sklearn.metrics import adjusted_rand_score

from fabmix import FABClustering, FABMixture


@pytest.fixture(scope="module")
def skewed(make_skewed):
    return make_skewed(4500)


@pytest.fixture(scope="module")
def model(skewed):
    return FABMixture(distributions="plain").fit(skewed[0])


def test_groups_join_components(model, skewed):
    table, labels = skewed
    assert model.n_groups_ == 3 < model.n_components_
    assert adjusted_rand_score(labels, model.predict_group(table)) > 0.95
    assert model.groups_["stable"].all()
    assert model.groups_["n_assigned"].tolist() == np.bincount(model.predict_group(table)).tolist()
    sums = [model.predict_proba(table)[:, members].sum(axis=1) for members in model.groups_["components"]]
    np.testing.assert_allclose(model.predict_group_proba(table), np.transpose(sums), atol=1e-12)


def test_profiles_and_marks_are_those_of_the_groups_rows(model, skewed):
    table = skewed[0]
    np.testing.assert_allclose(
        model.group_profiles_, table.groupby(model.predict_group(table)).mean(), atol=0.05
    )
    assert (
        model.marks_.groupby("group")["column"].first().tolist()
        == model.group_profiles_.idxmax(axis=1).tolist()
    )


def test_a_model_is_cut_without_refitting(model, skewed):
    coarse = pickle.loads(pickle.dumps(model.with_groups(2)))
    assert (coarse.n_groups_, coarse.n_groups, model.n_groups_) == (2, 2, 3)
    assert (coarse.predict(skewed[0]) == model.predict(skewed[0])).all()
    with pytest.raises(ValueError, match="n_groups"):
        model.with_groups(100)


def test_the_clusterer_speaks_of_groups(model, skewed):
    table = skewed[0]
    clusterer = FABClustering(distributions="plain").fit(table)
    assert is_clusterer(clusterer)
    assert (clusterer.labels_ == model.predict_group(table)).all()
    assert (clusterer.predict_proba(table).argmax(axis=1) == clusterer.predict(table)).all()
    rows, groups = clusterer.sample(300)
    assert (clusterer.predict(rows) == groups).mean() > 0.95


def test_the_parameters_reach_the_engine(people):
    assert FABMixture(n_groups=2).fit(people).n_groups_ == 2
    assert FABMixture(min_share=0.25).fit(people).groups_["weight"].min() >= 0.25
    assert FABMixture(n_replicates=0).fit(people).groups_["stability"].isna().all()
