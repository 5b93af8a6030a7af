"""A column of a new table is the fitted column of its label, or there is an error or a warning."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fabmix import FABMixture

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def answers(people):
    return people.filter(like="q").astype(int)


def saved_and_loaded(model, tmp_path):
    model.save(tmp_path / "model.json")
    return FABMixture.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    "labels",
    [range(6), range(1, 7), range(2001, 2007), pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]])],
    ids=["default", "from-one", "years", "two-levels"],
)
def test_labels_of_any_type_are_found_in_any_order(answers, labels):
    expected, table = FABMixture().fit(answers).score_samples(answers), answers.set_axis(labels, axis=1)
    model = FABMixture().fit(table)
    for new in (table, table.iloc[:, ::-1], table.to_numpy()):
        assert (model.score_samples(new) == expected).all()


def test_an_arrow_table_goes_by_name(answers):
    model = FABMixture().fit(pa.table(answers))
    assert (model.score_samples(pa.table(answers.iloc[:, ::-1])) == model.score_samples(answers)).all()


@pytest.mark.parametrize(("fitted", "new", "absent"), [(1, 0, "6"), (0, 1, "x0")])
def test_shifted_labels_are_refused(answers, fitted, new, absent):
    model = FABMixture().fit(answers.set_axis(range(fitted, fitted + 6), axis=1))
    with pytest.raises(ValueError, match=f"the model needs `{absent}`"):
        model.predict(answers.set_axis(range(new, new + 6), axis=1))


def test_a_number_in_ignore_is_a_label_unless_it_could_be_a_position(answers):
    years = answers.set_axis(range(2001, 2007), axis=1)
    assert list(FABMixture(2, ignore=[2001, -1]).fit(years).column_types_) == ["2002", "2003", "2004", "2005"]
    with pytest.raises(ValueError, match="1 is both a column's label and the position of `2`"):
        FABMixture(ignore=[1]).fit(answers.set_axis(range(1, 7), axis=1))


def test_names_after_a_fit_to_an_array_go_by_position_with_a_warning(answers):
    model = FABMixture().fit(answers.to_numpy())
    with pytest.warns(UserWarning, match="taken by position"):
        assert (model.predict(answers) == model.predict(answers.to_numpy())).all()


def test_a_loaded_model_warns_of_an_array_that_may_be_too_wide(answers, tmp_path):
    X = answers.to_numpy()
    loaded = saved_and_loaded(FABMixture().fit(X), tmp_path)
    assert len(loaded.predict(X)) == len(X)
    too_wide = pytest.warns(UserWarning, match="7 features, and the loaded model reads only the first 6")
    with pytest.warns(UserWarning, match="Drift"), too_wide:
        loaded.predict(np.c_[X[:, 5], X])


def test_a_loaded_model_refuses_a_frame_of_other_names(answers, tmp_path):
    loaded = saved_and_loaded(
        FABMixture().fit(answers.set_axis([f"x{at}" for at in range(6)], axis=1)), tmp_path
    )
    with pytest.raises(ValueError, match="the model needs `x0`"):
        loaded.predict(answers)
