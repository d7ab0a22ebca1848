"""Inference under penalty factors and feature maps, against dense algebra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from refitting import assert_close, problem, weights_for
from scipy import stats

from ridgeback import LinearRegression, Ridge, RidgeCV
from ridgeback.features import Columns, Fourier, Polynomial, Splines

pytestmark = pytest.mark.filterwarnings("ignore:The data do not identify|There is no F test")


def assert_equals_dense_algebra(model, X, y, w, terms_of, factors):
    """The penalty is alpha·Σ factors[j]·θ[j]², and a factor of 0 is a flat prior."""
    result = model.inference(X, y, w)
    root, n = np.sqrt(w), len(X)
    A, b = np.column_stack([np.ones(n), terms_of(X)]) * root[:, None], y * root
    penalty = model.alpha_ * np.diag([0, *factors])
    inverse = np.linalg.inv(A.T @ A + penalty)
    solver = inverse @ A.T
    theta, hat = solver @ b, A @ solver
    residuals, leverage = b - A @ theta, np.diag(hat)
    df = n - 2 * np.trace(hat) + np.sum(hat**2)
    variance = residuals @ residuals / df
    assert_close(result.coefficients, theta)
    assert_allclose(result.df_resid, df, 1e-8)
    assert_close(result.covariance, variance * solver @ solver.T)
    assert_allclose(result.leverage, leverage, 1e-7)
    cooks = residuals**2 * leverage / (1 - leverage) ** 2 / (variance * np.trace(hat))
    assert_allclose(result.cooks_distance, cooks, 1e-6)
    robust = model.inference(X, y, w, "HC3").std_errors
    assert_allclose(robust**2, solver**2 @ (residuals / (1 - leverage)) ** 2, 1e-7)

    spare = n - np.sum(np.diag(penalty) == 0)
    posterior = (residuals @ residuals + theta @ penalty @ theta) / spare
    ends = stats.t(spare, theta, np.sqrt(posterior * np.diag(inverse))).interval(0.9)
    assert_close(result.credible_intervals(0.9), np.transpose(ends), 1e-7)

    new = problem(7, X.shape[1], seed=5)[0]
    rows = np.column_stack([np.ones(7), terms_of(new)])
    sampling = result.prediction_intervals(new, sample_weight=1)
    assert_close(sampling.predictions, rows @ theta)
    assert_allclose(sampling.std_errors**2, variance * (1 + np.sum((rows @ solver) ** 2, 1)), 1e-7)
    predictive = result.prediction_intervals(new, "bayesian", of_mean=True).std_errors
    assert_allclose(predictive**2, posterior * np.sum(rows @ inverse * rows, axis=1), 1e-7)

    errors = residuals / (1 - leverage)
    refitted = (rows @ theta)[:, None] - rows @ solver * errors
    upper = np.sort(refitted + np.abs(errors), axis=1)[:, int(np.ceil(0.8 * (n + 1))) - 1]
    jackknife = result.prediction_intervals(new, "jackknife", 0.8, sample_weight=1)
    assert_close(jackknife.upper, upper, 1e-7)


@pytest.mark.parametrize("shape", [(40, 5), (20, 45), (700, 6)], ids=str)
@pytest.mark.parametrize("unpenalised", [0, 2])
@pytest.mark.parametrize("standardize", [False, True])
def test_penalty_factors(shape, unpenalised, standardize):
    X, y = problem(*shape)
    w, factors = weights_for(X), np.geomspace(0.1, 30, shape[1])
    factors[1 : 1 + unpenalised] = 0
    model = Ridge(25, penalty_factor=factors, standardize=standardize).fit(X, y, w)
    scales = np.diag(np.cov(X.T, aweights=w, ddof=0)) if standardize else 1
    assert_equals_dense_algebra(model, X, y, w, lambda rows: rows, factors * scales)


@pytest.mark.parametrize(
    "features",
    [Polynomial(2), Splines(4), Fourier(80), [Columns(columns=[2]), Splines(columns=[0])]],
    ids=["polynomial", "splines", "more_terms_than_rows", "mixed"],
)
@pytest.mark.parametrize("with_factors", [False, True])
def test_feature_maps(features, with_factors):
    X, y = problem(50, 3)
    w = weights_for(X)
    factors = np.ones(Ridge(features=features).fit(X, y, w).coef_.size)
    if with_factors:
        factors = np.linspace(0, 3, len(factors))
    given = factors if with_factors else None
    model = RidgeCV([2.0], features=features, penalty_factor=given).fit(X, y, w)
    assert_equals_dense_algebra(model, X, y, w, model.terms, factors)


def test_a_fit_with_no_penalised_term_is_least_squares():
    X, y = problem()
    ours = Ridge(9, penalty_factor=np.zeros(5)).fit(X, y).inference(X, y)
    plain = LinearRegression().fit(X, y).inference(X, y)
    assert_allclose(ours.p_values, plain.p_values, 1e-7)
    assert_allclose(ours.credible_intervals(), plain.credible_intervals(), 1e-8)


def test_dependent_unpenalised_terms_have_no_finite_credible_interval():
    X, y = problem()
    X[:, 1] = 2 * X[:, 0]
    result = Ridge(9, penalty_factor=[0, 0, 1, 1, 1]).fit(X, y).inference(X, y)
    without = Ridge(9, penalty_factor=[0, 1, 1, 1]).fit(X[:, 1:], y).inference(X[:, 1:], y)
    assert not np.isfinite(result.credible_intervals()[1:3]).any()
    assert_allclose(result.credible_intervals()[3:], without.credible_intervals()[2:], 1e-7)
