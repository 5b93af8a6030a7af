"""The pickle of the release at commit b539ca4 still opens. See tests/data/released/format-2/README.md."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

# The pickle names the scikit-learn that made it.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def released(root):
    return root / "tests" / "data" / "released" / "format-2"


@pytest.fixture
def unpickled(released):
    return pickle.loads((released / "estimator.pickle").read_bytes())


@pytest.mark.parametrize("is_pickled_again", [False, True])
def test_a_pickle_predicts_as_it_did(unpickled, released, is_pickled_again):
    model = pickle.loads(pickle.dumps(unpickled)) if is_pickled_again else unpickled
    rows = pd.read_csv(released / "rows.csv").head(30)
    expected = pd.read_csv(released / "estimator.predict.csv")
    assert model.predict(rows).tolist() == expected["component"].tolist()
    assert model.predict_group(rows).tolist() == expected["group"].tolist()
    np.testing.assert_allclose(model.predict_proba(rows), expected[["p0", "p1", "p2"]], atol=1e-9)
    np.testing.assert_allclose(model.score_samples(rows), expected["log_likelihood"], atol=1e-9)
    np.testing.assert_allclose(model.unusual(rows), expected["unusual"], atol=1e-6)


def test_a_pickle_keeps_its_estimates(unpickled, released):
    expected = pd.read_csv(released / "estimator.estimates.csv", dtype={"level": str})
    pd.testing.assert_frame_equal(unpickled.estimates_.iloc[:, : expected.shape[1]], expected, rtol=1e-9)


def test_a_pickle_fits_again(unpickled, released):
    rows = pd.read_csv(released / "rows.csv")
    fresh = clone(unpickled).fit(rows)
    assert (fresh.n_components_, list(fresh.group_names_)) == (3, ["Town", "Country"])
    before = unpickled.predict_group(rows)
    assert np.mean(unpickled.set_params(warm_start=True).fit(rows).predict_group(rows) == before) > 0.99
