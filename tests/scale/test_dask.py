"""The Dask estimators on a real cluster of worker processes."""

import os
import pickle
import signal
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from refitting import assert_close, assert_same_attributes, held_out, problem, weights_for
from sklearn import linear_model

import ridgeback
import ridgeback.dask

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
RAGGED = (0, 1300, 1, 0, 45, 7, 2, 600, 30, 15, 0)
ALPHAS = [0.01, 10, 3000]


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 2, "silence_logs": 50}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


def ragged(array):
    return da.from_array(array, chunks=(RAGGED, 3)[: array.ndim])


@pytest.mark.parametrize("targets", [None, 2])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [("LinearRegression", {}), ("Ridge", {"alpha": 40}), ("RidgeCV", {"alphas": ALPHAS})],
)
def test_empty_and_ragged_partitions_give_scikit_learns_answer(client, name, parameters, targets):
    X, y = problem(2000, targets=targets, noise=30)
    weights = weights_for(X)
    model = getattr(ridgeback.dask, name)(**parameters)
    model.fit(ragged(X), da.from_array(y, chunks=333), weights)
    theirs = getattr(linear_model, name)(**parameters).fit(X, y, weights)
    assert_same_attributes(model, theirs, *(["alpha_", "best_score_"] if name == "RidgeCV" else []))
    predictions = model.predict(ragged(X))
    assert (predictions.shape, predictions.chunks[0]) == (y.shape, RAGGED)
    assert_close(predictions.compute(), theirs.predict(X))
    assert model.score(ragged(X), y, weights) == pytest.approx(theirs.score(X, y, weights))
    assert_close(pickle.loads(pickle.dumps(model)).predict(X), theirs.predict(X))


def test_the_search_and_rows_of_extreme_leverage(client):
    X, y = problem(2000, noise=3)
    X[:, :2] = 0
    X[5, 0] = X[1500, 1] = 1
    X[1301] *= 1e6
    with pytest.warns(ridgeback.AccuracyWarning, match="so GCV chose it"):
        model = ridgeback.dask.RidgeCV().fit(ragged(X), y)
    path, grid = ridgeback.RidgePath(X, y), np.logspace(-6, 16, 89)
    scores = path.validate([model.alpha_, *grid], criterion="gcv").scores
    assert -model.best_score_ == pytest.approx(scores[0], rel=1e-8)
    assert scores[0] <= scores.min() * (1 + 1e-8)
    # A grid holds out every row, and shows the penalty that the far one would have dictated.
    dictated = ridgeback.dask.RidgeCV(grid).fit(ragged(X), y)
    assert_close(dictated.validation_curve_.scores, path.validate(grid).scores, 1e-8)
    others = np.arange(2000) != 1301
    with pytest.warns(ridgeback.OutlierWarning, match="1301"):
        best = ridgeback.RidgeCV().fit(X, y).score(X[others], y[others])
    assert model.score(X[others], y[others]) > best - 1e-3 > dictated.score(X[others], y[others])
    X, y = np.delete(X, np.s_[30:1290], 0)[:250], y[:250]
    curve = ridgeback.dask.RidgeCV([1e-9]).fit(da.from_array(X, chunks=40), y).validation_curve_
    assert curve.scores[0] == pytest.approx(np.mean((y - held_out(X, y, 1e-9)) ** 2), rel=1e-8)


def test_data_frames_and_classes_that_partitions_lack(client):
    X, y = problem(900, 3, noise=3)
    names = np.array(["low", "mid", "top"])[np.digitize(y, np.quantile(y, [0.2, 0.7]))]
    table = (
        pd.DataFrame(X, columns=list("abc"))
        .assign(y=y, label=names)
        .sort_values("y", ignore_index=True)
    )
    lazy = dd.from_pandas(table, npartitions=9)
    lazy, table = (
        lazy[(lazy.y < table.y[300]) | (lazy.y >= table.y[450])],
        table.drop(range(300, 450)),
    )
    settings = {"alphas": ALPHAS, "class_weight": "balanced"}
    model = ridgeback.dask.RidgeClassifierCV(**settings).fit(lazy[list("abc")], lazy.label)
    theirs = linear_model.RidgeClassifierCV(**settings).fit(table[list("abc")], table.label)
    assert_same_attributes(model, theirs, "alpha_", "best_score_")
    predicted = model.predict(lazy[list("cab")]).compute()
    assert predicted.index.equals(table.index)
    assert list(predicted) == list(theirs.predict(table[list("abc")]))
    scores = model.decision_function(lazy[list("abc")]).compute()
    assert_close(scores.to_numpy(), theirs.decision_function(table[list("abc")]))
    assert model.score(lazy[list("abc")], lazy.label) == pytest.approx(
        np.mean(predicted == table.label)
    )
    expected = linear_model.Ridge().fit(table[list("abc")], table.y)
    for given in (lazy.y.repartition(npartitions=2), lazy.y.values, table.y):
        assert_same_attributes(ridgeback.dask.Ridge().fit(lazy[list("abc")], given), expected)


def test_no_rows_reach_the_client_and_predict_is_lazy(client, monkeypatch):
    X, y = problem(2000)
    X[7] *= 1e7
    X = da.from_array(X, chunks=(1000, -1))
    sizes, gather = [], Client.gather

    def measuring(*arguments, **keywords):
        sizes.append(len(pickle.dumps(result := gather(*arguments, **keywords))))
        return result

    monkeypatch.setattr(Client, "gather", measuring)
    model = ridgeback.dask.RidgeCV(ALPHAS).fit(X, y)
    assert len(sizes) == 3  # The spectrum, the scores, and those with the refitted row.
    assert max(sizes) < 4000
    model.predict(X)
    assert len(sizes) == 3


def test_faults_name_the_partition(client):
    X, y = problem(2000)
    with pytest.raises(ValueError, match="X has 2000 rows and y has 1999"):
        ridgeback.dask.Ridge().fit(ragged(X), y[1:])
    X[1303, 2] = np.inf
    with pytest.raises(ValueError, match=r"partition 4 .* X\[2, 2\] is infinity"):
        ridgeback.dask.Ridge().fit(ragged(X), y)


def test_it_needs_no_cluster():
    X, y = problem(2000)
    with dask.config.set(scheduler="threads"):
        model = ridgeback.dask.RidgeCV(ALPHAS).fit(ragged(X), y)
        unlike = dd.from_pandas(pd.Series(y), npartitions=len(RAGGED))
        assert_close(ridgeback.dask.summarize(ragged(X), unlike).means, [*X.mean(0), y.mean()])
        assert ridgeback.dask.summarize(ragged(X), y).n_samples == 2000
        in_two = ridgeback.dask.Ridge().partial_fit(X[:9], y[:9])
        assert_same_attributes(
            in_two.partial_fit(ragged(X)[9:], y[9:]), linear_model.Ridge().fit(X, y)
        )
    assert_same_attributes(model, linear_model.RidgeCV(ALPHAS).fit(X, y), "best_score_")


def test_a_worker_killed_in_each_pass_changes_nothing(client, tmp_path):
    X, y = problem(2000, noise=30)
    log, here = str(tmp_path / "reads"), os.getpid()

    def read(block, block_id=None):
        """Ends its own worker on the first and third reads, which fall in different passes."""
        if block_id[0] == 7 and os.getpid() != here:
            with open(log, "a") as reads:
                reads.write(".")
            if Path(log).stat().st_size in (1, 3):
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    doomed = da.from_array(X, chunks=(RAGGED, -1)).map_blocks(read, meta=X[:0])
    model = ridgeback.dask.RidgeCV(ALPHAS).fit(doomed, y)
    assert Path(log).stat().st_size >= 4
    assert_same_attributes(model, ridgeback.RidgeCV(ALPHAS).fit(X, y), "alpha_", "best_score_")
