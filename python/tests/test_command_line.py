"""Python and the command line are one engine."""

import io

import pandas as pd
import polars as pl
import pytest

import fabmix
from fabmix import FABMixture


@pytest.mark.parametrize("name", ["carcinoma", "gss82", "iris", "votes", "zoo"])
def test_the_same_table_gives_the_same_model(cli, datasets, name):
    path = datasets / f"{name}.csv"
    expected = cli("fit", path, "--json")
    summary = FABMixture().fit(pd.read_csv(path)).summary()
    del summary["notes"]
    assert summary == {key: expected[key] for key in summary}
    assert FABMixture().fit(pl.read_csv(path, null_values="NA")).fic_ == expected["fic"]


def test_parameters_are_the_flags(cli, datasets):
    flags = "--components 3 --covariance diag --seed 5 --restarts 3 --prior 2,3 --inverse-temperature 0.5"
    expected = cli(
        "fit", datasets / "zoo.csv", *flags.split(), "--ignore=type", "--type=legs=count", "--json"
    )
    model = FABMixture(
        3,
        covariance_type="diag",
        random_state=5,
        n_init=3,
        prior=(2, 3),
        inverse_temperature=0.5,
        ignore="type",
        column_types={"legs": "count"},
    ).fit(pd.read_csv(datasets / "zoo.csv"))
    assert (model.fic_, model.loocv_) == (expected["fic"], expected["loocv"])
    assert (model.summary()["seed"], model.summary()["starts"]) == (5, 3)


def test_model_files_pass_both_ways(cli, datasets, tmp_path):
    votes, ours, theirs = datasets / "votes.csv", tmp_path / "ours.json", tmp_path / "theirs.json"
    table = pd.read_csv(votes)
    model = FABMixture(ignore="Class").fit(table)
    model.save(ours)
    assigned = pd.read_csv(io.StringIO(cli("predict", ours, votes)))
    assert (assigned["component"].fillna(-1) == model.predict(table)).all()

    cli("fit", votes, "--ignore", "Class", "--model", theirs)
    loaded = FABMixture.load(theirs)
    assert loaded.fic_ == model.fic_
    assert (loaded.predict_proba(table) == model.predict_proba(table)).all()
    assert (loaded.predict(table.drop(columns="Class").to_numpy()) == model.predict(table)).all()


def test_a_loaded_model_takes_the_array_that_it_was_fitted_to(people, tmp_path):
    X = people.filter(like="q").assign(q0=0, q5=0).to_numpy(float)
    model = FABMixture().fit(X)
    model.save(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="reads only the first 5"):
        assert (FABMixture.load(tmp_path / "model.json").score_samples(X) == model.score_samples(X)).all()


def test_bad_model_files_raise_ordinary_exceptions(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        FABMixture.load(tmp_path / "absent.json")
    (tmp_path / "cut.json").write_text('{"format": "fabmix-mo')
    with pytest.raises(ValueError, match="not a usable model file"):
        FABMixture.load(tmp_path / "cut.json")


def test_compare(cli, datasets):
    expected = cli("compare", datasets / "carcinoma.csv", "--folds", 3, "--max-components", 4, "--json")
    fits = fabmix.compare(pd.read_csv(datasets / "carcinoma.csv"), folds=3, max_components=4)
    assert fits["n_components"].tolist() == [1, 2, 3, 4]
    assert fits["bic"].tolist() == [fit["bic"] for fit in expected["fits"]]
    assert fits["held_out"].tolist() == [fit["held_out"]["mean"] for fit in expected["fits"]]
    assert fits.attrs["chosen"] == expected["chosen"]
    assert "ari" not in fits


def test_compare_scores_known_labels(make_people):
    people, groups = make_people(300)
    fits = fabmix.compare(people.assign(known=groups), truth="known", max_components=3)
    assert fits["fab_ari"].iloc[-1] > 0.95
    assert "--" not in fits.attrs["advice"]


def test_beta_bernoulli(cli):
    expected = cli(
        "beta", "--successes=30", "--failures=70", "--prior=2,5", "--inverse-temperature=0.5", "--json"
    )
    losses = fabmix.beta_bernoulli(30, 70, prior=(2, 5), inverse_temperature=0.5).iloc[0]
    for name in ("free_energy", "training_loss", "loocv", "iscv", "waic"):
        assert losses[name] == expected[name]
    assert losses["lower"] < losses["mean"] == 17 / 57 < losses["upper"]
    with pytest.raises(ValueError, match=r"^successes: a count must be from 0"):
        fabmix.beta_bernoulli(-1, 3)


def test_fit_prior(cli, tmp_path):
    counts = pd.DataFrame({"successes": [3, 20, 9, 1], "failures": [47, 30, 41, 19]}, index=list("abcd"))
    counts.to_csv(tmp_path / "counts.csv")
    expected = cli("beta", "--counts", tmp_path / "counts.csv", "--prior", "fit", "--json")
    prior = fabmix.fit_prior(counts["successes"], counts["failures"])
    assert list(prior) == expected["prior"]
    assert fabmix.beta_bernoulli(counts["successes"], counts["failures"], prior=prior).index.equals(
        counts.index
    )
    with pytest.raises(ValueError, match="spike"):
        fabmix.fit_prior(3, 47)
