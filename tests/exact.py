"""Ridge regression in 400-digit arithmetic: the oracle of the accuracy tests."""

import decimal
import os
from decimal import Decimal

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import ridgeback

DIGITS = decimal.Context(prec=400)
# Least squares of least norm is ridge in the limit.
VANISHING = Decimal("1e-110")
PROMISE = {np.dtype(np.float64): (1e-10, 1e-8), np.dtype(np.float32): (1e-5, 1e-4)}
# The same tests run on every back end.
ON_DEVICE = {"device": device} if (device := os.environ.get("RIDGEBACK_TEST_DEVICE")) else {}


THREADS = ThreadpoolController()


def svd(matrix):
    """NumPy's, on one thread: small decompositions crawl when BLAS threads wait for a busy core."""
    with THREADS.limit(limits=1, user_api="blas"):
        return np.linalg.svd(matrix, full_matrices=False)


def decimals(values):
    values = np.asarray(values)
    if values.dtype == object:
        return values
    return np.frompyfunc(Decimal, 1, 1)(values.astype(float))


def solve(matrix, right):
    """Gaussian elimination, for a positive definite matrix."""
    rows = np.hstack([matrix, right])
    size = len(rows)
    for k in range(size):
        rows[k, k:] = rows[k, k:] / rows[k, k]
        others = np.arange(size) != k
        rows[others, k:] -= np.outer(rows[others, k], rows[k, k:])
    return rows[:, size:]


class Exact:
    """A problem whose numbers are taken as exactly what they are."""

    def __init__(
        self, X, y, weights=None, fit_intercept=True, standardize=False, penalty_factor=None
    ):
        self.fit_intercept = fit_intercept
        self.X = decimals(X)
        self.y = decimals(y).reshape(len(X), -1)
        self.w = decimals(np.ones(len(X)) if weights is None else weights)
        with decimal.localcontext(DIGITS):
            centred = self.X - self.w @ self.X / self.w.sum()
            variances = self.w @ centred**2 / self.w.sum()
            squares = self.w @ self.X**2 / self.w.sum()
            self.spreads = np.sqrt((variances if fit_intercept else squares).astype(float))
            sizes = np.where(variances > VANISHING, variances, np.where(squares > 0, squares, 1))
            self.penalties = sizes if standardize else decimals(np.ones(self.X.shape[1]))
            if penalty_factor is not None:
                # Dependent unpenalised terms take the least norm in their own scales.
                free = (variances if fit_intercept else squares) * Decimal("1e-40")
                factors = decimals(penalty_factor)
                self.penalties = np.where(factors > 0, self.penalties * factors, free + VANISHING)

    def _fit(self, alpha, w):
        x_mean, y_mean = (w @ a / w.sum() * int(self.fit_intercept) for a in (self.X, self.y))
        X, y = self.X - x_mean, self.y - y_mean
        penalties = self.penalties * (Decimal(alpha) or VANISHING)
        if X.shape[1] <= len(X):
            theta = solve((X.T * w) @ X + np.diag(penalties), (X.T * w) @ y)
        else:
            X, y, w = X[w > 0], y[w > 0], w[w > 0]
            theta = (X / penalties).T @ solve((X / penalties) @ X.T + np.diag(1 / w), y)
        return theta, y_mean - x_mean @ theta

    def fit(self, alpha):
        """Coefficients (targets × features) and intercepts."""
        with decimal.localcontext(DIGITS):
            theta, intercept = self._fit(alpha, self.w)
        return theta.T.astype(float), intercept.astype(float)

    def refit_errors(self, alpha, held_out=None):
        """Errors (rows × targets) of real refits without each row, or each group of rows."""
        errors = np.zeros(self.y.shape)
        with decimal.localcontext(DIGITS):
            for rows in held_out or [[i] for i in range(len(self.X))]:
                w = self.w.copy()
                w[rows] = Decimal(0)
                theta, intercept = self._fit(alpha, w)
                errors[rows] = (self.y[rows] - self.X[rows] @ theta - intercept).astype(float)
        return errors

    def leave_one_out(self, alpha):
        """The weighted mean squared error of the refits, for each target."""
        errors = self.refit_errors(alpha)
        return np.average(errors**2, weights=self.w.astype(float), axis=0)

    def coefficient_error(self, coefficients, alpha):
        """The relative error in norm, on scaled columns, of the worst target."""
        theta = self.fit(alpha)[0]
        errors = np.linalg.norm((np.atleast_2d(coefficients) - theta) * self.spreads, axis=1)
        return (errors / np.linalg.norm(theta * self.spreads, axis=1)).max()


def path(X, y, weights=None, **objective):
    return ridgeback.RidgePath(X, y, weights, **objective, **ON_DEVICE)


def ridge(alpha, **objective):
    return ridgeback.Ridge(alpha, **objective, **ON_DEVICE)


def ridge_cv(**settings):
    return ridgeback.RidgeCV(**settings, **ON_DEVICE)


def assert_keeps_promise(
    X, y, weights=None, alphas=(0,), oracle=None, beyond_double=False, **objective
):
    """Both routes to the coefficients, and leave-one-out, against exact arithmetic.

    With `beyond_double`, leave-one-out may miss the promise if it says so.
    """
    exact = oracle or Exact(X, y, weights, **objective)
    for_coefficients, for_validation = PROMISE[X.dtype]
    factored = path(X, y, weights, **objective)
    for alpha in alphas:
        for model in (ridge(alpha, **objective).fit(X, y, weights), factored.fit(alpha)):
            error = exact.coefficient_error(model.coef_, alpha)
            assert error <= for_coefficients, (error, alpha, model.report_)
    expected = [exact.leave_one_out(alpha) for alpha in alphas]
    scores = factored.validate(alphas).scores.reshape(len(alphas), -1)
    errors = np.abs(scores / expected - 1).max(axis=1)
    if errors.max() > for_validation and beyond_double:
        with pytest.warns(ridgeback.AccuracyWarning):
            ridge_cv(alphas=[alphas[errors.argmax()]], **objective).fit(X, y, weights)
    else:
        assert errors.max() <= for_validation, (alphas, errors, model.report_)
    return factored
