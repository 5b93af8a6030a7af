"""Names, warm starts, odd rows, drift, and scikit-learn's habits."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fabmix
from fabmix import FABClustering, FABMixture, FabmixWarning

NAMES = ["Adelie", "Gentoo", "Chinstrap"]


@pytest.fixture
def penguins(datasets):
    return pd.read_csv(datasets / "penguins.csv")


@pytest.fixture
def named(penguins):
    return FABClustering(ignore="species", n_groups=3, group_names=NAMES).fit(penguins)


@pytest.mark.parametrize("kind", [FABMixture, FABClustering])
def test_a_warm_start_keeps_the_labels_and_says_what_changed(penguins, kind):
    model, rest = (
        kind(3, ignore="species", warm_start=True).fit(penguins),
        penguins[60:].drop(columns="species"),
    )
    assert model.changes_ is None
    before = model.labels_[60:]
    with pytest.raises(ValueError, match="expecting 5 features"):
        model.fit(rest.to_numpy())
    changes = model.fit(rest).changes_
    assert model.weights_[0] < model.weights_[1]
    assert changes.n_changed == (model.labels_ != before).sum() < 6
    assert changes.groups["weight"].tolist() == model.groups_["weight"].tolist()
    assert changes.transitions.to_numpy().sum() == len(rest.dropna(how="all"))
    # Left to itself, a fit divides the Gentoos by size.
    assert (changes.another_group["n_groups"], changes.another_group["now_in"]) == (4, 1)


def test_a_loaded_model_goes_on_with_its_names_and_hears_of_a_new_group(penguins, named, tmp_path):
    named.save(tmp_path / "old.json")
    model = FABClustering.load(tmp_path / "old.json").set_params(warm_start=True)
    giants = penguins[penguins["species"] == "Gentoo"][:50].eval("body_mass_g = body_mass_g + 4000")
    with pytest.warns(FabmixWarning, match="call for another group"):
        model.fit(pd.concat([penguins, giants]))
    assert model.group_names_ == model.changes_.groups.index.tolist() == NAMES
    assert model.changes_.another_group["now_in"] == "Gentoo"
    assert model.changes_.moved.set_index("group").loc["Gentoo", "column"].iloc[0] == "body_mass_g"


def test_every_output_has_the_names(penguins, named):
    assert (named.labels_ == penguins["species"]).mean() > 0.95
    assert (named.predict_group(penguins) == named.labels_).all()
    table = named.classification(penguins)
    for found in [
        named.groups_.index,
        named.group_profiles_.index,
        named.marks_["group"],
        named.group_estimates_["group"],
        named.describe(penguins, "species")["group"],
        table.index,
        table.columns,
        named.get_feature_names_out(),
        named.sample(200)[1],
        named.reasons(penguins)["runner_up"].tolist() + NAMES[1:2],
    ]:
        assert set(found) == set(NAMES)
    assert "Chinstrap" in named.report(penguins).html
    assert pickle.loads(pickle.dumps(named)).group_names_ == clone(named).fit(penguins).group_names_ == NAMES


def test_renaming_refits_nothing(penguins, named):
    other = named.with_names(["a", "g", "c"])
    assert other.labels_.tolist() == [name and name[0].lower() for name in named.labels_]
    assert (other.predict_proba(penguins) == named.predict_proba(penguins)).all()
    assert named.group_names_ == NAMES
    assert named.with_groups(2).group_names_ == ["Adelie + Chinstrap", "Gentoo"]
    with pytest.raises(ValueError, match=r"^group_names: 2 names for 3 groups.* n_groups"):
        named.with_names(["a", "b"])
    with pytest.raises(TypeError, match="give a list"):
        named.with_names("abc")


def test_reasons_and_unusual_are_the_command_lines(cli, datasets, penguins, named, tmp_path):
    named.save(tmp_path / "m.json")
    printed = pd.read_csv(
        io.StringIO(cli("predict", tmp_path / "m.json", datasets / "penguins.csv", "--reasons"))
    )
    np.testing.assert_allclose(named.unusual(penguins), printed["unusual"].fillna(0), atol=1e-6)
    written = pd.read_csv(datasets / "penguins.csv", dtype=str)
    lines = named.reasons(written.set_axis(penguins.index + 1000))
    words = lines["column"] + "=" + lines["value"] + lines["share"].map(" ({:.0%})".format)
    for kind, column in [("why", "why"), ("odd", "odd_cells")]:
        found = words[lines["kind"] == kind].groupby(level=0).agg("; ".join)
        assert found.tolist() == printed[column].dropna().tolist()
        assert found.index.tolist() == (printed[column].dropna().index + 1000).tolist()


@pytest.mark.filterwarnings("error")
def test_predict_warns_of_drift_alone(make_people):
    people, _ = make_people(3000)
    model, fresh = FABMixture().fit(people[:1500]), people[1500:]
    assert model.drift(fresh).empty
    assert (model.unusual(fresh) > 0.95).mean() == pytest.approx(0.05, abs=0.02)
    with pytest.warns(FabmixWarning, match=r"^Drift: .* in `income` \(100% above"):
        model.predict(fresh.eval("income = 100 * income"))
    assert model.drift(fresh.eval("income = 100 * income")).index.tolist() == ["income"]


def test_it_is_a_step_of_a_pipeline(make_people):
    people, groups = make_people(600)
    pipeline = make_pipeline(FABMixture(), LogisticRegression()).set_output(transform="pandas")
    assert pipeline.fit(people[:400], groups[:400]).score(people[400:], groups[400:]) > 0.95
    features = pipeline[0].transform(people[400:])
    assert features.columns.tolist() == ["fabmixture0", "fabmixture1", "fabmixture2"]
    assert features.index.equals(people.index[400:])
    assert (features.to_numpy() == pipeline[0].predict_proba(people[400:])).all()
    assert (pipeline[0].labels_ == pipeline[0].predict(people[:400])).all()
    assert FABClustering(n_groups=2).fit_transform(people).shape == (600, 2)


def test_impute_fills_the_gaps_and_keeps_the_rest(make_people):
    people, groups = make_people(600)
    people = people.assign(note="x", visits=groups * 2 + 1).set_axis(people.index[::-1])
    types = {"q0": "boolean", "q1": object, "colour": "category", "height": "float32", "visits": "Int64"}
    holed = people.astype(types)
    holed.iloc[:60, [holed.columns.get_loc(name) for name in types]] = None
    model = FABMixture().fit(holed)
    filled = model.impute(holed)
    assert filled.dtypes.equals(holed.dtypes)
    assert filled.notna().all(axis=None)
    assert holed["q0"].isna().sum() == 60
    pd.testing.assert_frame_equal(filled.mask(holed.isna()), holed.mask(holed.isna()))
    for name in ("q0", "q1", "visits"):
        assert (filled[name][:60] == people[name][:60]).mean() > 0.7
    X = holed[["height", "income"]].to_numpy(float)
    assert np.isfinite(FABMixture().fit(X).impute(X)).all()


def test_the_plots_show_the_figures(datasets, named):
    votes = pd.read_csv(datasets / "votes.csv").drop(columns="Class")
    model = FABMixture(2, group_names=["$a$", "b"]).fit(votes)
    ax = model.plot_profiles(Figure().subplots())
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines], model.group_profiles_)
    assert ax.get_legend().get_texts()[0].get_text().startswith(r"\$a\$")
    ax = named.plot_profiles(Figure().subplots(), max_columns=3)
    heights = np.array([line.get_ydata() for line in ax.lines])
    np.testing.assert_allclose(named.groups_["weight"].to_numpy() @ heights, [0, 0, 0], atol=1e-9)
    fits = fabmix.compare(votes, max_components=3)
    ax = fabmix.plot_criteria(fits, Figure().subplots())
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines[:2]], [-2 * fits["fic"], fits["bic"]])
    ax.figure.savefig(io.BytesIO(), format="png")
