"""What the release at commit 399487a saved still opens. tests/data/released/README.md lists it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from fabmix import FABMixture

# The pickle names the scikit-learn that made it.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def released(root):
    return root / "tests" / "data" / "released"


@pytest.fixture
def unpickled(released):
    return pickle.loads((released / "estimator.pickle").read_bytes())


def test_a_pickle_predicts_as_it_did(unpickled, released):
    rows, expected = pd.read_csv(released / "rows.csv").head(30), pd.read_csv(released / "mixed.predict.csv")
    assert unpickled.predict(rows).tolist() == expected["component"].tolist()
    np.testing.assert_allclose(unpickled.predict_proba(rows), expected[["p0", "p1"]], atol=1e-6)
    np.testing.assert_allclose(unpickled.score_samples(rows), expected["log_likelihood"], atol=1e-6)


def test_a_pickle_keeps_its_estimates(unpickled, released):
    expected = pd.read_csv(released / "estimator.estimates.csv", dtype={"level": str})
    pd.testing.assert_frame_equal(unpickled.estimates_.iloc[:, : expected.shape[1]], expected, rtol=1e-9)


def test_a_pickle_fits_again(unpickled, released):
    rows = pd.read_csv(released / "rows.csv")
    assert clone(unpickled).fit(rows).n_components_ == 2
    before = unpickled.log_likelihood_
    assert unpickled.set_params(warm_start=True).fit(rows).log_likelihood_ == pytest.approx(before, abs=1e-3)


def test_the_notes_of_a_model_file_name_parameters(unpickled, released):
    assert FABMixture.load(released / "mixed.json").notes_ == unpickled.notes_
