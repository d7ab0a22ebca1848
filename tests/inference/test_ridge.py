"""Ridge's sampling errors and posterior against dense algebra, and BayesianRidge."""

import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from refitting import assert_close, problem, weights_for
from scipy import sparse, stats
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import ridgeback
from ridgeback import BayesianRidge, Ridge, RidgeCV

pytestmark = pytest.mark.filterwarnings("ignore:The data do not identify|There is no F test")
SHAPES = [(40, 5), (15, 30), (4000, 6)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("standardize", [False, True])
def test_equals_the_dense_formulas(shape, standardize):
    X, y = problem(*shape)
    all_weights = 9 * weights_for(X) * (np.arange(len(X)) != 2)
    model = Ridge(25, standardize=standardize).fit(X, y, all_weights)
    result, robust = (model.inference(X, y, all_weights, cov) for cov in ("classical", "HC3"))
    kept = all_weights > 0
    X, y, w = X[kept], y[kept], all_weights[kept]
    scales = np.diag(np.cov(X.T, aweights=w, ddof=0)) if standardize else np.ones(shape[1])
    A, b = np.column_stack([np.ones(len(X)), X]) * np.sqrt(w)[:, None], y * np.sqrt(w)
    penalty = 25 * np.diag([0, *scales])
    inverse = np.linalg.inv(A.T @ A + penalty)
    solver = inverse @ A.T
    theta, leverage, hat = solver @ b, np.sum(A * solver.T, axis=1), solver @ A
    residuals = b - A @ theta
    df = len(X) - 2 * np.trace(hat) + np.trace(hat @ hat)
    variance = residuals @ residuals / df
    assert_allclose(result.df_resid, df, 1e-8)
    assert_close(result.covariance, variance * solver @ solver.T)
    assert_allclose(robust.std_errors**2, solver**2 @ (residuals / (1 - leverage)) ** 2, 1e-8)
    assert_allclose(result.leverage[kept], leverage, 1e-7)

    posterior = (residuals @ residuals + theta @ penalty @ theta) / (len(X) - 1)
    ends = stats.t(len(X) - 1, theta, np.sqrt(posterior * np.diag(inverse))).interval(0.9)
    assert_allclose(result.credible_intervals(0.9), np.transpose(ends), 1e-7)

    new = problem(7, shape[1], seed=5)[0]
    rows = np.column_stack([np.ones(7), new])
    sampling = result.prediction_intervals(new, sample_weight=4).std_errors
    assert_allclose(sampling**2, variance * (1 / 4 + np.sum((rows @ solver) ** 2, axis=1)), 1e-8)
    predictive = result.prediction_intervals(new, "bayesian", of_mean=True).std_errors
    assert_allclose(predictive**2, posterior * np.sum(rows @ inverse * rows, axis=1), 1e-8)

    assert result.identified.all() == (shape[0] > shape[1])
    assert "biased estimator" in str(result)


@pytest.mark.parametrize("solver", ["auto", "sparse_cg"])
def test_sparse_input_gives_the_dense_answer(solver):
    X, y = problem(300)
    X[np.abs(X) < 1.5] = 0
    clusters = np.arange(300) % 20
    rows = sparse.csr_array(X)
    ours = Ridge(solver=solver).fit(rows, y).inference(rows, y, clusters=clusters)
    dense = Ridge().fit(X, y).inference(X, y, clusters=clusters)
    assert_allclose(ours.std_errors, dense.std_errors, 1e-8)
    ends = ours.prediction_intervals(rows, "jackknife"), dense.prediction_intervals(X, "jackknife")
    assert_close(ends[0].upper, ends[1].upper, 1e-3)


def test_the_examples_in_the_manual_run():
    page = (Path(__file__).resolve().parents[2] / "docs/inference.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})


def test_each_target_keeps_its_own_penalty():
    X, Y = problem(targets=2, noise=np.array([1, 20]))
    model = RidgeCV(alpha_per_target=True).fit(X, Y)
    together = model.inference(X, Y, cov="HC2")
    for k, alpha in enumerate(model.alpha_):
        alone = Ridge(alpha).fit(X, Y[:, k]).inference(X, Y[:, k], cov="HC2")
        tuned_alone = RidgeCV().fit(X, Y[:, k]).inference(X, Y[:, k], cov="HC2")
        assert_allclose(together.coefficients[k], alone.coefficients, 1e-7)
        assert_allclose(together.credible_intervals()[k], tuned_alone.credible_intervals(), 1e-7)
        assert_allclose(together.cooks_distance[:, k], alone.cooks_distance, 1e-7)
        ends = (result.prediction_intervals(X, "jackknife").upper for result in (together, alone))
        assert_allclose(next(ends)[:, k], next(ends), 1e-7)


def test_the_errors_are_the_spread_over_fresh_noise():
    X, mean = problem(30, 8, noise=0)
    Y = mean[:, None] / 20 + np.random.default_rng(1).normal(size=(30, 3000))
    result = Ridge(15).fit(X, Y).inference(X, Y)
    typical = np.sqrt(np.mean(result.std_errors**2, axis=0))
    assert_allclose(typical, result.coefficients.std(axis=0), rtol=0.06)


@parametrize_with_checks([BayesianRidge()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_bayesian_ridge_takes_scikit_learns_parameters():
    ours = inspect.signature(BayesianRidge).parameters
    for theirs in inspect.signature(linear_model.BayesianRidge).parameters.values():
        assert (ours[theirs.name].kind, ours[theirs.name].default) == (theirs.kind, theirs.default)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"fit_intercept": False, "tol": 1e-6},
        {
            "alpha_1": 2,
            "alpha_2": 3,
            "lambda_1": 4,
            "lambda_2": 5,
            "alpha_init": 6,
            "lambda_init": 7,
        },
    ],
)
def test_bayesian_ridge_equals_scikit_learns(shape, weighted, parameters):
    X, y = problem(*shape)
    X[:, 1] = 4  # The data say nothing of this coefficient, so it keeps its prior.
    weights = weights_for(X) if weighted else None
    ours, theirs = (
        kind(compute_score=True, **parameters).fit(X, y, weights)
        for kind in (BayesianRidge, linear_model.BayesianRidge)
    )
    ours = pickle.loads(pickle.dumps(ours))
    for name in (name for name in vars(theirs) if name.endswith("_")):
        # scikit-learn's last score takes the coefficients of the iteration before.
        assert_close(
            getattr(ours, name), getattr(theirs, name), 1e-5 if name == "scores_" else 1e-6
        )
    new = problem(7, shape[1], seed=5)[0]
    assert_allclose(ours.predict(new, return_std=True), theirs.predict(new, return_std=True), 1e-6)


def test_bayesian_ridge_saves_and_infers_with_its_ridge_penalty(tmp_path):
    X, y = problem(noise=10)
    model = BayesianRidge().fit(X, y)
    model.save(tmp_path / "model.rbm")
    ridge = ridgeback.load(tmp_path / "model.rbm")
    assert_allclose(ridge.alpha, model.lambda_ / model.alpha_)
    assert_allclose(model.inference(X, y).leverage, ridge.fit(X, y).inference(X, y).leverage)


def test_bayesian_ridge_says_when_it_stops_early_or_cannot_start():
    X, y = problem()
    with pytest.warns(ConvergenceWarning, match="1 iterations"):
        BayesianRidge(max_iter=1).fit(X, y)
    with pytest.raises(ValueError, match=r"alpha_1.* has the shape -1"):
        BayesianRidge(alpha_1=-1).fit(X, y)
    with pytest.raises(ValueError, match="positive values"):
        BayesianRidge(alpha_init=0).fit(X, y)
