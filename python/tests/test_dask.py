"""A cluster of separate processes gives the model of one machine."""

import copy
import os
import pickle
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from fabmix import FABClustering, FABMixture, _dask


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "host": "127.0.0.1"}
    # Even without a dashboard, the scheduler and the workers each open an HTTP port.
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(**options, **quiet) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def large(make_people):
    """Too many distinct rows to come to the client. A level and a gap occur only in the last rows."""
    people, _ = make_people(40_000)
    people.loc[39_990:, "colour"] = "pink"
    people.loc[39_999, "height"] = np.nan
    return people


@pytest.fixture(scope="module")
def start(large):
    return FABMixture(warm_start=True).fit(pd.concat([large[::40], large[-3:]]))


@pytest.fixture
def questions(monkeypatch):
    """The size of every question that goes to the workers."""
    sizes, ask = [], _dask.ask

    def counting(client, packed, question):
        sizes.append(len(question))
        return ask(client, packed, question)

    monkeypatch.setattr(_dask, "ask", counting)
    return sizes


def assert_same(model, expected, tolerance):
    assert model.column_types_ == expected.column_types_
    assert model.n_parameters_ == expected.n_parameters_
    assert model.summary()["n_rows"] == expected.summary()["n_rows"]
    assert model.fic_ == pytest.approx(expected.fic_, rel=tolerance)
    assert model.loocv_ == (expected.loocv_ and pytest.approx(expected.loocv_, rel=tolerance))
    assert model.weights_ == pytest.approx(expected.weights_, rel=tolerance)
    pd.testing.assert_frame_equal(model.estimates_, expected.estimates_, rtol=tolerance, atol=tolerance)


def test_without_a_cluster_the_remedy_is_given(people):
    with pytest.raises(RuntimeError, match=r"start a dask\.distributed\.Client"):
        FABMixture().fit(dd.from_pandas(people, npartitions=2))


@pytest.mark.parametrize("name", ["zoo", "votes", "iris", "gss82"])
def test_a_small_table_gives_the_same_model(client, datasets, name):
    table = pd.read_csv(datasets / f"{name}.csv")
    model, expected = FABMixture().fit(dd.from_pandas(table, npartitions=5)), FABMixture().fit(table)
    assert_same(model, expected, 1e-12)
    assert model.notes_ == expected.notes_


def test_a_large_table_gives_the_same_model_from_the_same_start(client, large, start, questions):
    model = copy.deepcopy(start).fit(dd.from_pandas(large, npartitions=4))
    assert len(questions) > model.n_iter_ > 1
    assert_same(model, copy.deepcopy(start).fit(large), 1e-6)


def test_the_whole_search_finds_the_same_optimum(client, large, questions):
    model, expected = FABMixture().fit(dd.from_pandas(large, npartitions=4)), FABMixture().fit(large)
    assert len(questions) > 10
    assert "colour=pink" in model.profiles_
    assert model.fic_ == pytest.approx(expected.fic_, abs=0.01)
    assert_same(model, expected, 1e-4)


@pytest.mark.parametrize("warm", [True, False])
def test_a_worker_killed_during_the_fit_changes_nothing(client, large, start, monkeypatch, warm):
    table = dd.from_pandas(large, npartitions=4)
    estimator = start if warm else FABMixture()
    client.wait_for_workers(2)
    undisturbed = copy.deepcopy(estimator).fit(table)
    ask, holders = _dask.ask, []

    def killing(client, packed, question):
        if len(holders) == 4:
            os.kill(client.run(os.getpid)[holders[-1]], signal.SIGKILL)
        answers = ask(client, packed, question)
        holders.append(client.who_has(packed[:1])[packed[0].key][0])
        return answers

    monkeypatch.setattr(_dask, "ask", killing)
    model = copy.deepcopy(estimator).fit(table)
    assert len(holders) > 6, "the kill came in the middle"
    assert holders[3] not in client.scheduler_info()["workers"]
    assert model.summary() == undisturbed.summary()
    assert_same(model, copy.deepcopy(estimator).fit(large), 1e-6 if warm else 1e-4)


def test_columns_are_agreed_across_partitions(client, make_people):
    # More rows than the digest holds, with each oddity in one row that its even spread skips.
    table, _ = make_people(120_000)
    rows, odd = np.arange(len(table)), 100_001
    table = table.assign(
        counter=rows,
        late=rows == odd,
        third=np.where(rows == odd, 2, rows % 2),
        fraction=np.where(rows == odd, 0.5, rows % 5),
        gap=np.where(rows == odd, np.nan, rows % 2),
        by_partition=rows // 30_000,
    )
    parameters = {"n_components": 1, "distributions": "plain", "gaps_as_level": True}
    model = FABMixture(**parameters).fit(dd.from_pandas(table, npartitions=4))
    assert "counter" not in model.column_types_
    assert {"late", "third=2", "fraction", "gap=(missing)", "by_partition=3"} <= set(model.profiles_)
    assert_same(model, FABMixture(**parameters).fit(table), 1e-6)


def test_a_fault_is_placed_in_the_whole_table_or_its_partition(client, large):
    answers = np.where(large["q0"], "yes", "no").astype(object)
    answers[30_001] = "maybe"
    with pytest.raises(ValueError, match=r"^row 30002, column `q0`: `maybe` stands among"):
        FABMixture().fit(
            dd.from_pandas(pd.concat([large.assign(q0=answers), large.assign(q0="no")], ignore_index=True), 8)
        )
    with pytest.raises(ValueError, match=r"^partition 3: row 2, column `height`: infinity"):
        FABMixture().fit(dd.from_pandas(large.assign(height=np.where(large.index == 30_001, np.inf, 1)), 4))


@pytest.mark.parametrize("n_rows", [600, 40_000])
def test_weights_and_empty_partitions(client, large, n_rows):
    table = large[:n_rows].assign(w=np.arange(n_rows) % 4 / 2, part=np.arange(n_rows) * 4 // n_rows)
    table.loc[table["part"] == 2, "w"] = 0
    spread, table = (rows[rows["part"] != 0] for rows in (dd.from_pandas(table, npartitions=4), table))
    estimator = FABMixture(1, distributions="plain", ignore=["part", "w"])
    expected = copy.deepcopy(estimator).fit(table, sample_weight="w")
    assert_same(estimator.fit(spread, sample_weight="w"), expected, 1e-6)
    assert_same(estimator.fit(spread, sample_weight=spread["w"]), expected, 1e-6)
    assert estimator.score(spread, sample_weight=spread["w"]) == pytest.approx(
        expected.score(table, sample_weight=table["w"])
    )


def test_weights_from_small_parquet_files(client, people, tmp_path):
    table = people.assign(w=np.arange(len(people)) % 3)
    dd.from_pandas(table, npartitions=4).to_parquet(tmp_path)
    spread, expected = dd.read_parquet(tmp_path), FABMixture().fit(table, sample_weight="w")
    model = FABMixture().fit(spread[list(people)], sample_weight=spread["w"])
    assert_same(model, expected, 1e-12)
    assert model.bic(spread, sample_weight="w") == pytest.approx(expected.summary()["bic"])


def test_files_may_order_their_columns_differently(client, people, tmp_path):
    paths, answers = [tmp_path / "first.csv", tmp_path / "second.csv"], people.filter(like="q")
    answers[:300].to_csv(paths[0], index=False)
    answers.iloc[300:, ::-1].to_csv(paths[1], index=False)
    spread = dd.read_csv(paths)
    model = FABMixture().fit(spread)
    assert_same(model, FABMixture().fit(answers), 1e-12)
    assert (model.predict(spread).compute().to_numpy() == model.predict(answers)).all()
    answers[300:].rename(columns={"q2": "other"}).to_csv(paths[1], index=False)
    with pytest.raises(ValueError, match="a partition has no column `q2`"):
        FABMixture().fit(dd.read_csv(paths))


def test_an_array_of_unknown_width_is_refused(client):
    X = da.ones((10, 3))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        FABMixture().fit(X[:, X.sum(axis=0) > 0])


def test_an_array_may_be_chunked_both_ways(client, people):
    X, weights = people.drop(columns="colour").to_numpy(float), np.arange(len(people)) % 3
    spread = da.from_array(X, chunks=(250, 3))
    model = FABMixture().fit(spread, sample_weight=weights)
    assert_same(model, FABMixture().fit(X, sample_weight=weights), 1e-12)
    assert model.predict_proba(spread).shape == (len(X), model.n_components_)
    assert (model.predict_proba(spread).compute() == model.predict_proba(X)).all()
    assert (model.predict(spread).compute() == model.predict(X)).all()
    assert model.bic(spread) == pytest.approx(model.bic(X))


def test_predictions_are_lazy_and_keep_the_index(client, people):
    model, people = FABMixture().fit(people), people.set_axis(people.index + 100)
    unreadable = dd.from_delayed([dask.delayed(pd.read_csv)("absent.csv")], meta=people)
    lazy = model.predict(unreadable)
    with pytest.raises(FileNotFoundError):
        lazy.compute()
    spread = dd.from_pandas(people, npartitions=3)
    assert model.predict(spread).compute().equals(pd.Series(model.predict(people), people.index))
    assert (model.predict_proba(spread).compute().to_numpy() == model.predict_proba(people)).all()


def test_ctrl_c_stops_a_fit_on_a_cluster(client, large, monkeypatch):
    ask, held = _dask.ask, []

    def interrupting(client, packed, question):
        held.append(packed)
        if len(held) == 4:
            signal.default_int_handler(signal.SIGINT, None)
        return ask(client, packed, question)

    monkeypatch.setattr(_dask, "ask", interrupting)
    with pytest.raises(KeyboardInterrupt):
        FABMixture().fit(dd.from_pandas(large, npartitions=4))
    assert len(held) == 4
    assert all(partition.cancelled() for partition in held[0])


def test_richer_distributions_are_chosen_on_a_cluster_too(client):
    random = np.random.default_rng(2)
    groups, degree = random.integers(0, 2, 20_000), random.normal(size=20_000)
    logits = {f"q{at}": 3 * (groups == at % 2) - 1.5 + 1.3 * degree for at in range(10)}
    table = pd.DataFrame({name: random.logistic(logit) > 0 for name, logit in logits.items()})
    table["spent"] = random.lognormal(3 + 2 * groups, 0.6).round(2) * (random.random(20_000) < 0.8)
    table["height"] = random.normal(160 + 15 * groups, 4)
    table.loc[19_000, "height"] = 17_000
    lazy = dd.from_pandas(table, npartitions=3)
    model, expected = FABMixture(max_components=4).fit(lazy), FABMixture(max_components=4).fit(table)
    assert (model.n_components_, model.n_outliers_, model.distributions_["spent"]) == (2, 1, "log-normal")
    assert model.distributions_ == expected.distributions_
    assert model.fic_ == pytest.approx(expected.fic_, rel=1e-4)
    assert model.trait_scores(lazy).compute().to_numpy() == pytest.approx(
        expected.trait_scores(table), abs=0.02
    )
    assert model.outlier_proba(lazy).compute().idxmax() == 19_000


def test_groups_are_found_and_counted_on_the_workers(client, questions, make_skewed):
    table, labels = make_skewed(9000)
    spread = dd.from_pandas(table, npartitions=3)
    clusterer = FABClustering(distributions="plain").fit(spread)
    found = clusterer.labels_.compute()
    assert questions
    assert adjusted_rand_score(labels, found) > 0.95
    assert clusterer.groups_["n_assigned"].tolist() == np.bincount(found).tolist()


def test_a_masked_array_keeps_its_mask(client):
    cells = da.ma.masked_equal(da.from_array(np.array([[1.5], [2.5], [3.5], [-999]]), chunks=2), -999)
    model = FABMixture(1, distributions="plain").fit(cells)
    assert model.profiles_.iloc[0, 0] == pytest.approx(2.5)
    assert model.score_samples(cells).compute()[3] == 0


@pytest.mark.parametrize("n_rows", [600, 60_000])
def test_sparse_blocks_give_the_model_of_the_matrix(client, n_rows):
    random = np.random.default_rng(0)
    rates = np.where(np.arange(n_rows)[:, None] % 3 == np.arange(45) % 3, 0.4, 0.02)
    X = sparse.csr_matrix(random.random(rates.shape) < rates, dtype=float)
    spread = da.from_array(X, chunks=(n_rows // 3, 20), asarray=False)
    model, expected = FABMixture(distributions="plain").fit(spread), FABMixture(distributions="plain").fit(X)
    assert model.fic_ == pytest.approx(expected.fic_, rel=1e-6)
    np.testing.assert_allclose(model.profiles_, expected.profiles_, atol=1e-4)
    assert (model.predict_group(spread).compute() == expected.predict_group(X)).all()
    assert "3 groups" in model.report(spread).html


def test_names_changes_and_the_report_work_on_a_cluster(client, make_people, large, start, monkeypatch):
    people, groups = make_people(600)
    spread = dd.from_pandas(people.assign(known=groups), npartitions=3)
    model = FABMixture(ignore="known", group_names=["a", "b", "c"]).fit(spread)
    assert model.predict_group(spread).compute().tolist() == model.predict_group(people).tolist()
    assert model.unusual(spread).compute().tolist() == model.unusual(people).tolist()
    assert model.drift(spread.assign(height=spread["height"] / 100)).index.tolist() == ["height"]
    assert not hasattr(pickle.loads(pickle.dumps(model)), "labels_")
    page = model.report(people.assign(known=groups), truth="known").html
    assert model.report(spread, truth="known").html == page
    monkeypatch.setattr(_dask, "_SAMPLE_ROWS", 300)
    assert "the 300 rows of this one" in model.report(spread, truth=spread["known"]).html
    changes = copy.deepcopy(start).fit(dd.from_pandas(large, npartitions=4)).changes_
    assert changes.transitions.to_numpy().sum() == pytest.approx(len(large))
    assert changes.n_changed < 0.01 * len(large)
    assert changes.another_group is None


@pytest.mark.usefixtures("client")
def test_a_wide_table_has_the_fit_of_one_machine(documents):
    # With fewer rows they would all come to the client.
    ones, topics = documents(9000)
    whole, parted = (FABMixture().fit(rows) for rows in (ones, da.from_array(ones, chunks=(3000, 300))))
    assert parted.n_components_ == whole.n_components_ == 3
    assert adjusted_rand_score(topics, parted.predict(ones)) > 0.97
    assert parted.row_size_ == pytest.approx(whole.row_size_, abs=0.01)
    assert parted.fic_ == pytest.approx(whole.fic_, rel=1e-4)
