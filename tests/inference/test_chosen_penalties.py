"""Tests and intervals keep their level, by simulation, where the rows chose the penalties."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from refitting import problem, weights_for

from ridgeback import BayesianRidge, InferenceWarning, Ridge, RidgeCV

pytestmark = pytest.mark.filterwarnings("ignore:The data do not identify|There is no F test")


def coverage(ends, truth):
    return np.mean((ends[..., 0] <= truth) & (truth <= ends[..., 1]), axis=0)


@pytest.mark.parametrize(
    "model", [RidgeCV(), RidgeCV(feature_groups=[0, 0, 1, 2, 2]), BayesianRidge()], ids=repr
)
@pytest.mark.parametrize("cov", ["nonrobust", "HC3"])
def test_the_tests_are_those_of_least_squares(model, cov):
    X, y = problem(noise=30)
    weights = weights_for(X)
    ours = model.fit(X, y, weights).inference(X, y, weights, cov.replace("nonrobust", "classical"))
    theirs = sm.WLS(y, sm.add_constant(X), weights).fit(cov_type=cov, use_t=True)
    assert_allclose(ours.coefficients, [model.intercept_, *model.coef_], atol=1e-9)
    assert_allclose(ours.tested_coefficients, theirs.params)
    assert_allclose(ours.confidence_intervals(), theirs.conf_int())
    assert_allclose([*ours.p_values, ours.f_p_value], [*theirs.pvalues, theirs.f_pvalue])
    assert_allclose(ours.r_squared, model.score(X, y, weights), atol=1e-9)


@pytest.mark.parametrize("effect", [0, 1, 2, 4])
@pytest.mark.parametrize("columns", [1, 3, 10])
def test_one_penalty_covers_effects_of_a_few_standard_errors(columns, effect):
    rng = np.random.default_rng(columns)
    X = rng.normal(size=(120, columns))
    slopes = effect / 10 * rng.choice([-1, 1], columns)
    means = X @ slopes
    Y = means[:, None] + rng.normal(size=(120, 600))
    result = RidgeCV(alpha_per_target=True).fit(X[:100], Y[:100]).inference(X[:100], Y[:100])
    assert coverage(result.confidence_intervals()[:, 1:], slopes).min() > 0.92
    assert coverage(result.credible_intervals()[:, 1:], slopes).min() > 0.91
    for kind in ("classical", "bayesian"):
        _, lower, upper, _ = result.prediction_intervals(X[100:], kind, of_mean=True)
        assert coverage(np.dstack([lower.T, upper.T]), means[100:]).mean() > 0.93
        _, lower, upper, _ = result.prediction_intervals(X[100:], kind)
        covered = coverage(np.dstack([lower, upper]), Y[100:])
        assert covered.mean() == pytest.approx(0.95, abs=0.012)


def test_a_useless_column_is_not_credited_with_its_neighbours_effect():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 8)) + 2 * rng.normal(size=(60, 1))
    Y = 0.3 * X[:, :1] + rng.normal(size=(60, 1000))
    result = RidgeCV(alpha_per_target=True).fit(X, Y).inference(X, Y)
    assert np.mean(result.p_values[:, 2:] < 0.05) == pytest.approx(0.05, abs=0.012)


@pytest.mark.filterwarnings("ignore:the evidence was still rising")
@pytest.mark.parametrize("shape", [(60, 12), (40, 80)], ids=str)
def test_a_group_that_shrinks_to_nothing_keeps_its_intervals(shape):
    rng = np.random.default_rng(0)
    (rows, columns), covered, vanished = shape, [], 0
    groups = np.minimum(np.arange(columns) // 2, 2)
    for _ in range(120):
        X = rng.normal(size=(rows + 20, columns))
        slopes = np.where(groups == 0, 1, rng.normal(size=columns) / np.sqrt(rows + columns))
        y = X @ slopes + rng.normal(size=len(X))
        model = RidgeCV(feature_groups=groups).fit(X[:rows], y[:rows])
        vanished += np.isinf(model.group_alphas_[1])
        result = model.inference(X[:rows], y[:rows])
        ends = [result.credible_intervals()[3:5], result.credible_intervals()[5:]]
        ends += [
            np.column_stack(result.prediction_intervals(X[rows:], kind)[1:3])
            for kind in ("classical", "jackknife")
        ]
        covered.append(list(map(coverage, ends, [slopes[2:4], slopes[4:], y[rows:], y[rows:]])))
    assert vanished > 20
    assert np.mean(covered, axis=0) == pytest.approx(0.955, abs=0.035)


def test_a_model_whose_groups_have_all_vanished_has_a_table():
    X, y = problem(60, 4)
    y = sm.OLS(y, sm.add_constant(X)).fit().resid
    model = RidgeCV(feature_groups=[0, 0, 1, 1]).fit(X, y)
    assert np.isinf(model.group_alphas_).all()
    assert_allclose(model.inference(X, y).std_errors, sm.OLS(y, sm.add_constant(X)).fit().bse)


def test_wide_data_has_a_posterior_and_no_tests():
    rng = np.random.default_rng(0)
    X, slopes = rng.normal(size=(90, 100)), rng.normal(size=(100, 300)) / 10
    Y = X @ slopes + rng.normal(size=(90, 300))
    with pytest.warns(InferenceWarning) as said:
        result = RidgeCV(alpha_per_target=True).fit(X[:50], Y[:50]).inference(X[:50], Y[:50])
    assert any("the terms fit every row" in str(warning.message) for warning in said)
    assert np.isnan(result.p_values).all()
    assert coverage(result.credible_intervals()[:, 1:], slopes.T).mean() > 0.92
    _, lower, upper, _ = result.prediction_intervals(X[50:])
    assert coverage(np.dstack([lower, upper]), Y[50:]).mean() == pytest.approx(0.95, abs=0.02)


def test_residuals_are_right_beside_dependent_terms_with_vast_penalties():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(400, 1))
    hats = np.maximum(1 - np.abs(32 * x - np.arange(33)), 0)
    X = np.column_stack([x, np.sin(np.pi * x * np.arange(1, 12)), hats])
    y = np.sin(5 * x[:, 0]) + 0.1 * rng.normal(size=400)
    model = Ridge(1, penalty_factor=np.repeat([0.01, 1e13, 3e14], [4, 8, 33])).fit(X, y)
    result = model.inference(X, y)
    assert_allclose(result.r_squared, model.score(X, y))
    assert_allclose(result.residual_deviation, 0.1, rtol=0.15)
