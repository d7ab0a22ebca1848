"""Work from several Python threads at once gives the bits that it gives alone."""

import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from refitting import problem
from scipy import sparse
from threadpoolctl import ThreadpoolController

import ridgeback as rb
from ridgeback.features import Splines

X, y = problem(20_000, 40)  # Large enough for the engine's threads.
WIDE, SMALL = problem(200, 700), problem(300, 6)
SPARSE = sparse.random_array((20_000, 300), density=0.02, format="csr", rng=0)
TABLE = pa.table(
    {
        "a": X[:, 0],
        "b": X[:, 1],
        "kind": np.array(list("pqr"))[np.digitize(X[:, 2], [0, 1])],
        "y": y,
    }
)
POOLS = ThreadpoolController()


def predictions(estimator, X, y):
    return lambda: type(estimator)(**estimator.get_params()).fit(X, y).predict(X)


def run_together(jobs, times, limit=None):
    """The results, in the order of `jobs * times`, though they ran shuffled."""
    order = random.Random(0).sample(range(len(jobs) * times), len(jobs) * times)
    before, interval = POOLS.info(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6, initializer=limit) as pool:
            running = {at: pool.submit(jobs[at % len(jobs)]) for at in order}
    finally:
        sys.setswitchinterval(interval)
    assert POOLS.info() == before
    return [running[at].result() for at in sorted(running)]


def refused():
    with pytest.raises(ValueError, match="NaN") as caught:
        rb.RidgeCV().fit(X, np.where(np.arange(len(y)) == 15_000, np.nan, y))
    return str(caught.value)


FITS = [
    predictions(rb.RidgeCV(), X, y),
    predictions(rb.RidgeCV(cv=3), X.astype(np.float32), y),
    predictions(rb.RidgeCV(), *WIDE),
    predictions(rb.RidgeCV(), *SMALL),
    predictions(rb.RidgeCV(feature_groups=[0, 1] * 20), X, y),
    predictions(rb.Ridge(), X, y),
    predictions(rb.Ridge(solver="cg"), SPARSE, y),
    predictions(rb.Ridge(features=[Splines(columns=0), np.tanh]), X, y),
    predictions(rb.LinearRegression(positive=True), X, y),
    predictions(rb.LassoCV(alphas=10), X, y),
    predictions(rb.KernelRidge(kernel="rbf"), *SMALL),
    predictions(rb.BayesianRidge(), X, y),
    predictions(rb.AveragedSGDRegressor(), X, y),
    lambda: rb.RidgeClassifierCV().fit(X, y > np.median(y)).predict_proba(X),
    lambda: rb.RidgeCV().fit([(X[:9000], y[:9000]), (X[9000:], y[9000:])]).coef_,
    lambda: rb.fit(TABLE, "y").predict(TABLE),
    lambda: rb.fit(TABLE[:2000], formula="y ~ s(a) + b*kind").report().html,
    lambda: rb.lab.run("bias-variance", repeats=50)["simulated"],
    refused,
]


@pytest.mark.parametrize("threads", [1, 3])
def test_fits_of_every_kind_on_shared_input(threads):
    def limit():
        """For the libraries that keep a limit for each thread."""
        for library in POOLS.lib_controllers:
            if library.internal_api != "openblas" or library.threading_layer == "openmp":
                library.set_num_threads(threads)

    with POOLS.limit(limits=threads):
        alone = [job() for job in FITS]
        np.testing.assert_equal(run_together(FITS, 2, limit), alone * 2)


def test_fitted_objects_are_shared_while_others_fit():
    def jobs():
        model = rb.RidgeCV().fit(X, y)
        waiting = rb.Ridge().partial_fit(X, y)  # It solves when first asked.
        result, path = model.inference(X, y), rb.RidgePath(X, y)
        table, summary = rb.fit(TABLE, "y"), rb.Summary(X, y)
        return [
            lambda: model.predict(X),
            lambda: model.predict(X[:1]),
            lambda: waiting.predict(X),
            lambda: result.prediction_intervals(X[:3]).upper,
            lambda: result.cooks_distance,
            lambda: path.validate([1, 10]).scores,
            lambda: path.fit(3).coef_,
            lambda: table.predict(TABLE),
            lambda: table.report().html,
            lambda: rb.Ridge().fit(pickle.loads(pickle.dumps(summary))).coef_,
            *FITS[:3],
        ]

    np.testing.assert_equal(run_together(jobs(), 3), [job() for job in jobs()] * 3)


def test_threads_add_their_batches_to_one_summary():
    summary = rb.Summary()
    batches = zip(np.split(X, 20), np.split(y, 20), strict=True)
    run_together([partial(summary.update, *batch) for batch in batches], 1)
    assert summary.n_samples == len(X)
    np.testing.assert_allclose(rb.Ridge().fit(summary).coef_, rb.Ridge().fit(X, y).coef_, 1e-10)
