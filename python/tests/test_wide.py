"""Wide sparse tables."""

import pickle

import pytest
import scipy.sparse
from sklearn.metrics import adjusted_rand_score

from fabmix import FABMixture


def test_a_sparse_matrix_has_topics_and_row_sizes(documents):
    ones, topics = documents(600)
    words = scipy.sparse.csr_array(ones)
    model = pickle.loads(pickle.dumps(FABMixture().fit(words)))
    groups = model.predict_group(words)
    assert adjusted_rand_score(topics, groups) > 0.97
    assert model.row_size_["sd"] == pytest.approx(0.5, abs=0.06)
    means = [ones[groups == group].sum(axis=1).mean() for group in range(3)]
    assert model.groups_["mean_ones"].tolist() == pytest.approx(means, rel=0.01)
    assert (model.groups_["loocv_gain"] > 5).all()
