"""Ridge regression in 350-digit arithmetic: the oracle of the accuracy tests."""

import decimal
import functools
import os
from decimal import Decimal

import numpy as np
from threadpoolctl import ThreadpoolController

import ridgeback

DIGITS = decimal.Context(prec=350)
FEW_DIGITS = decimal.Context(prec=50)  # For logarithms and exponentials, which are slow.
# Least squares of least norm is ridge in the limit.
VANISHING = Decimal("1e-100")
PROMISE = {np.dtype(np.float64): (1e-10, 1e-8), np.dtype(np.float32): (1e-5, 1e-4)}
CAP = 1e-3  # A warning excuses no larger error.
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


def floats(values):
    return np.asarray(values).astype(float)


def eliminate(matrix, right):
    """Gaussian elimination, for a positive definite matrix: the solution and the pivots."""
    rows = np.hstack([matrix, right])
    size, pivots = len(rows), []
    for k in range(size):
        pivots.append(rows[k, k])
        rows[k, k:] = rows[k, k:] * (1 / rows[k, k])
        others = np.arange(size) != k
        rows[others, k:] -= np.outer(rows[others, k], rows[k, k:])
    return rows[:, size:], np.array(pivots)


def solve(matrix, right):
    return eliminate(matrix, right)[0]


def exactly(method):
    @functools.wraps(method)
    def with_digits(*args, **kwargs):
        with decimal.localcontext(DIGITS):
            return method(*args, **kwargs)

    return with_digits


class Exact:
    """A problem whose numbers are taken as exactly what they are."""

    @exactly
    def __init__(
        self, X, y, weights=None, fit_intercept=True, standardize=False, penalty_factor=None
    ):
        self.fit_intercept = fit_intercept
        self.X = decimals(X)
        self.y = decimals(y).reshape(len(X), -1)
        self.w = decimals(np.ones(len(X)) if weights is None else weights)
        centred = self.X - self.w @ self.X / self.w.sum()
        variances = self.w @ centred**2 / self.w.sum()
        squares = self.w @ self.X**2 / self.w.sum()
        self.spreads = np.sqrt(floats(variances if fit_intercept else squares))
        sizes = np.where(variances > VANISHING, variances, np.where(squares > 0, squares, 1))
        self.penalties = decimals(np.ones(self.X.shape[1])) * (sizes if standardize else 1)
        self.free = (
            np.zeros(self.X.shape[1], bool)
            if penalty_factor is None
            else np.equal(penalty_factor, 0)
        )
        if penalty_factor is not None:
            # Dependent unpenalised terms take the least norm in their own scales.
            free = (variances if fit_intercept else squares) * Decimal("1e-42")
            factors = decimals(penalty_factor)
            self.penalties = np.where(
                factors > 0, self.penalties * factors, np.where(free > 0, free, 1)
            )

    def _centres(self, w):
        return (w @ a / w.sum() * int(self.fit_intercept) for a in (self.X, self.y))

    def _fit(self, alpha, w):
        x_mean, y_mean = self._centres(w)
        X, y = self.X - x_mean, self.y - y_mean
        penalties = self.penalties * (Decimal(alpha) or VANISHING)
        if X.shape[1] <= len(X):
            theta = solve((X.T * w) @ X + np.diag(penalties), (X.T * w) @ y)
        else:
            X, y, w = X[w > 0], y[w > 0], w[w > 0]
            theta = (X / penalties).T @ solve((X / penalties) @ X.T + np.diag(1 / w), y)
        return theta, y_mean - x_mean @ theta

    @exactly
    def fit(self, alpha):
        """Coefficients (targets × features) and intercepts."""
        theta, intercept = self._fit(alpha, self.w)
        return floats(theta.T), floats(intercept)

    @exactly
    def errors_on(self, X, y, alpha):
        """What the fit leaves of other rows' targets."""
        theta, intercept = self._fit(alpha, self.w)
        return floats(decimals(y) - decimals(X) @ theta - intercept)

    @exactly
    def refit_errors(self, alpha, held_out=None):
        """Errors (rows × targets) of real refits without each row, or each group of rows."""
        errors = np.zeros(self.y.shape)
        for rows in held_out or [[i] for i in range(len(self.X))]:
            w = self.w.copy()
            w[rows] = Decimal(0)
            theta, intercept = self._fit(alpha, w)
            errors[rows] = floats(self.y[rows] - self.X[rows] @ theta - intercept)
        return errors

    def leave_one_out(self, alpha):
        """The weighted mean squared error of the refits, for each target."""
        errors = self.refit_errors(alpha)
        return np.average(errors**2, weights=floats(self.w), axis=0)

    @exactly
    def criteria(self, alpha, copies=1):
        """Leave-one-out, GCV and the evidence from the hat matrix, which needs one solve only.

        Row i stands for copies[i] equal rows, which share its weight.
        """
        x_mean, y_mean = self._centres(self.w)
        used = self.w > 0
        X, y, w = (self.X - x_mean)[used], (self.y - y_mean)[used], self.w[used]
        copies = decimals(np.broadcast_to(copies, len(used))[used])
        penalties = self.penalties * (Decimal(alpha) or VANISHING)
        if X.shape[1] <= len(X):
            solved, pivots = eliminate((X.T * w) @ X + np.diag(penalties), X.T * w)
            residuals, leverages = y - X @ (solved @ y), (X * solved.T).sum(axis=1)
            determinant = np.prod(pivots / penalties)
        else:
            solved, pivots = eliminate((X / penalties) @ X.T + np.diag(1 / w), np.diag(1 / w))
            residuals, leverages = solved.T @ y, 1 - np.diag(solved)
            determinant = np.prod(pivots * w)
        intercept, n, shares = int(self.fit_intercept), copies.sum(), w / w.sum()
        leverages = leverages + intercept * shares
        inflation = (determinant.ln(FEW_DIGITS) / (n - intercept)).exp(FEW_DIGITS)
        return {
            "loo": floats(shares @ (residuals / (1 - leverages / copies)[:, None]) ** 2),
            "gcv": floats(shares @ residuals**2 / (1 - leverages.sum() / n) ** 2),
            "evidence": floats(shares @ (residuals * y) * inflation),
        }

    @exactly
    def rank(self):
        X = (self.X - next(self._centres(self.w)))[self.w > 0]
        X = X / decimals(np.where(self.spreads > 1e-45, self.spreads, 1))
        gram = X.T @ X if X.shape[1] <= len(X) else X @ X.T
        pivots = eliminate(gram + np.diag([VANISHING] * len(gram)), gram[:, :0])[1]
        return int((pivots > VANISHING * 10**40).sum())

    def is_near_rank_threshold(self, dtype):
        """Whether a column or a direction is so near the input's rounding that it may be dropped.

        The promise holds at the rank that was decided, and this oracle keeps every direction.
        """
        if 0 < self.free.sum() < len(self.free):  # The unpenalised terms have a rank of their own.
            own = Exact(self.X[:, self.free], self.y, self.w, self.fit_intercept)
            if own.is_near_rank_threshold(dtype):
                return True
        near = 10 * (2 * np.finfo(dtype).eps + 14 * np.finfo(float).eps)
        X, w = floats(self.X[self.w > 0]), floats(self.w[self.w > 0])
        roots, varies = np.sqrt(w[:, None] / w.sum()), np.ptp(X, axis=0) > 0
        X /= np.maximum(np.linalg.norm(X * roots, axis=0), 1e-300)
        X -= self.fit_intercept * (roots.T**2 @ X)
        clear = (svd(X * roots)[1] > near).sum()
        if len(X) <= X.shape[1] + 1:  # The rows' side decides without the weights.
            clear = min(clear, (svd(X)[1] > near * np.sqrt(X.shape[1])).sum())
        return clear < self.rank() or (np.linalg.norm(X * roots, axis=0)[varies] < near).any()

    @exactly
    def net_excess(self, coefficients, alpha, l1_ratio):
        """How far the elastic net's halved objective is above its minimum, over y's variance.

        An active-set method finds the minimum, and ends where the optimality conditions hold.
        """
        x_mean, y_mean = self._centres(self.w)
        scales, shares = np.sqrt(self.penalties), self.w / self.w.sum()
        X, y = (self.X - x_mean) / scales, (self.y - y_mean)[:, 0]
        l1 = Decimal(alpha) * Decimal(l1_ratio)
        gram = (X.T * shares) @ X + np.diag([Decimal(alpha) - l1 + VANISHING] * X.shape[1])
        right, given = (X.T * shares) @ y, decimals(coefficients) * scales
        theta, signs = given.copy(), np.sign(floats(given)).astype(int)
        while True:
            on, goal = signs != 0, theta * 0
            goal[on] = solve(gram[on][:, on], (right - l1 * signs.astype(object))[on, None])[:, 0]
            if crossing := [j for j in np.flatnonzero(on) if goal[j] * int(signs[j]) < 0]:
                step, first = min((theta[j] / (theta[j] - goal[j]), j) for j in crossing)
                theta += step * (goal - theta)
                theta[first], signs[first] = Decimal(0), 0
                continue
            theta, pull = goal, np.where(on, 0, right - gram @ goal)
            if abs(pull[worst := np.abs(pull).argmax()]) <= l1:
                break
            signs[worst] = 1 if pull[worst] > 0 else -1
        ours, least = (t @ (gram @ t / 2 - right) + l1 * np.abs(t).sum() for t in (given, theta))
        return float((ours - least) / (shares @ y**2 + VANISHING))

    def coefficient_error(self, coefficients, alpha):
        """The relative error in norm, on scaled columns, of the worst target."""
        return relative_error(
            np.atleast_2d(coefficients) * self.spreads, self.fit(alpha)[0] * self.spreads
        )


def dead_columns(X, weights, fit_intercept, standardize):
    """Those that a fit leaves out, by the rule in docs/accuracy.md."""
    is_rounded = standardize or X.dtype == np.float32
    X, weights = X[weights > 0].astype(float), weights[weights > 0]
    centred = X - X[0]
    centred -= np.average(centred, 0, weights)
    sizes = np.sqrt(np.average(centred**2, 0, weights))
    spreads = sizes if fit_intercept else np.sqrt(np.average(X**2, 0, weights))
    entries = np.flatnonzero((sizes > 0) & ~np.isin(X, [0, 1]).all(axis=0))
    share = 1e-6 if is_rounded and len(entries) >= 17 else 1e-20
    dead = np.zeros(len(sizes), bool)

    def limit_among(some, share):
        falling = np.sort(sizes[some])[::-1]
        limit = share * min(falling[(min(len(some), 17) - 1) // 2], 1)
        live = falling[falling >= limit]
        return limit * (live[len(live) // 4] <= 4 * live[-1 - len(live) // 4])

    for place, j in enumerate(entries if len(entries) >= 5 else []):
        if spreads[j] < share:
            first = max(min(place - 8, len(entries) - 17), 0)
            around = entries[first : first + 17]
            dead[j] = sizes[j] < max(limit_among(around, share), limit_among(entries, 1e-20))
    return dead


def relative_error(ours, exact):
    """In norm, of the worst row."""
    errors, sizes = (np.linalg.norm(a, axis=1) for a in (ours - exact, exact))
    return (errors / np.maximum(sizes, 1e-25)).max()


def path(X, y, weights=None, **objective):
    return ridgeback.RidgePath(X, y, weights, **objective, **ON_DEVICE)


def ridge(alpha, **objective):
    return ridgeback.Ridge(alpha, **objective, **ON_DEVICE)


def ridge_cv(**settings):
    return ridgeback.RidgeCV(**settings, **ON_DEVICE)


def assert_keeps_promise(X, y, weights=None, alphas=(0,), oracle=None, **objective):
    """Both routes to the coefficients, and leave-one-out, against exact arithmetic."""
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
    assert errors.max() <= for_validation, (alphas, errors, model.report_)
    return factored
