"""A penalty factor for each column, and coefficients that are kept as a product."""

import pickle
import warnings

import numpy as np
import pytest
from exact import Exact, assert_keeps_promise, path, ridge, ridge_cv


@pytest.mark.parametrize("rows", [40, 3])
def test_factors_from_zero_to_a_billion(rows):
    rng = np.random.default_rng(rows)
    X, y = rng.normal(size=(rows, 4)), rng.normal(size=rows)
    assert_keeps_promise(X, y, alphas=[1e-3, 1, 1e3], penalty_factor=[0, 1, 100, 1e9])


def covariate_problem(seed):
    rng = np.random.default_rng(seed)
    n, d = [(24, 7), (12, 25)][seed % 2]
    X = rng.normal(size=(n, d)) * rng.uniform(0.1, 10, d) + 3
    X[:, 0] *= 1e3
    if seed % 3 == 0:
        X[:, :3] = np.eye(3)[np.arange(n) % 3]  # Dependent, together with an intercept.
    y = X @ (rng.normal(size=(d, 2)) / X.std(axis=0)[:, None]) + rng.normal(size=(n, 2))
    objective = {
        "penalty_factor": np.concatenate([np.zeros(3), rng.uniform(0.1, 10, d - 3)]),
        "fit_intercept": bool(rng.random() < 0.7),
        "standardize": bool(rng.random() < 0.5),
    }
    return X, y, rng.uniform(0.5, 2, n) if seed % 4 < 2 else None, objective


@pytest.mark.parametrize("seed", range(12))
def test_covariates_equal_exact_fits_and_refits(seed):
    X, y, weights, objective = covariate_problem(seed)
    assert_keeps_promise(X, y, weights, [0, 1e-2, 1e3], **objective)
    objective["standardize"] = False
    scoring = "neg_mean_squared_error"
    model = ridge_cv(alphas=[0.5], cv=2, scoring=scoring, **objective).fit(X, y)
    errors = Exact(X, y, **objective).refit_errors(0.5, np.split(np.arange(len(X)), 2))
    np.testing.assert_allclose(model.validation_curve_.scores[0], np.mean(errors**2, axis=0), 1e-8)


@pytest.mark.parametrize("criterion", ["loo", "gcv", "evidence"])
@pytest.mark.parametrize("shape", [(200, 30), (30, 80)])
def test_a_covariate_of_ones_is_an_intercept(shape, criterion):
    rng = np.random.default_rng(1)
    X = rng.normal(size=shape) / np.arange(1, shape[1] + 1)
    y = X @ rng.normal(size=shape[1]) + rng.normal(size=len(X)) + 7
    usual = ridge_cv(criterion=criterion).fit(X, y)
    factors = [0] + [1] * shape[1]
    model = ridge_cv(criterion=criterion, fit_intercept=False, penalty_factor=factors)
    model.fit(np.column_stack([np.ones(len(X)), X]), y)
    assert model.best_score_ == pytest.approx(usual.best_score_, rel=1e-8)
    np.testing.assert_allclose(model.coef_, [usual.intercept_, *usual.coef_], rtol=1e-4)
    assert model.degrees_of_freedom_ == pytest.approx(usual.degrees_of_freedom_, rel=1e-4)


@pytest.mark.parametrize("factors", [[1, 1], [1, -1, 1], [1, np.nan, 1]])
def test_unusable_factors_are_refused(factors):
    with pytest.raises(ValueError, match="penalty factor"):
        ridge(1, penalty_factor=factors).fit(np.eye(3), [1, 2, 3])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
def test_wide_data_predicts_without_forming_the_coefficients(dtype):
    rng = np.random.default_rng(2)
    X, y, new = (
        rng.normal(1, 2, shape).astype(dtype) for shape in ((20, 300), (20, 200), (5, 300))
    )
    model = ridge_cv(alphas=[1, 100, 1e4], alpha_per_target=True, standardize=True).fit(X, y)
    expected = path(X, y, standardize=True).fit(model.alpha_)
    X[:] = 0  # The model owns all that it needs.
    close = {"atol": 1e-5 if dtype == np.float32 else 1e-12}
    restored = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(restored.predict(new), expected.predict(new), **close)
    assert "coef_" not in vars(restored)
    np.testing.assert_allclose(model.coef_, expected.coef_, **close)
    assert model.fit(new[:, :2], y[:5]).coef_.shape == (200, 2)


def test_one_unpenalised_term_far_from_0_does_not_hide_how_the_others_differ():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(9, 20)), rng.normal(size=9)
    X[:, 0] += 1e9
    X[:, 2] = X[:, 1] + 1e-5 * X[:, 2]
    factors = np.r_[0, 0, 0, np.ones(17)]
    with warnings.catch_warnings(action="ignore"):
        model = ridge(1, penalty_factor=factors).fit(X, y)
    assert Exact(X, y, penalty_factor=factors).coefficient_error(model.coef_, 1) < 1e-8
