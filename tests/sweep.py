"""Measures the product against exact arithmetic on the seeded problems.

It lists the failures, and prints the table of docs/accuracy.md.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

import numpy as np
from exact import (
    CAP,
    FEW_DIGITS,
    ON_DEVICE,
    PROMISE,
    THREADS,
    Exact,
    decimals,
    exactly,
    floats,
    path,
    relative_error,
    ridge,
    ridge_cv,
)
from problems import FIRST_REAL_SEED, Problem, pick

import ridgeback


class Finding(NamedTuple):
    what: str
    alpha: float
    error: float
    promised: float
    warned: bool
    at_rank_threshold: bool  # The oracle then solved another problem. Only looked for in a miss.

    @property
    def is_silent_miss(self):
        return not (self.error <= self.promised or self.warned or self.at_rank_threshold)

    @property
    def is_over_cap(self):
        return self.warned and not (self.error <= CAP or self.at_rank_threshold)

    @property
    def fails(self):
        return self.is_silent_miss or self.is_over_cap


def finding(what, alpha, error, promised, model, problem=None, fitted_rows=(True,)):
    excused = not error <= promised and problem is not None
    excused = excused and any(
        problem.exact(rows).is_near_rank_threshold(problem.X.dtype) for rows in fitted_rows
    )
    return Finding(what, alpha, error, promised, bool(model.report_.accuracy_warning), excused)


def quietly_fit(estimator, *data):
    with warnings.catch_warnings(action="ignore"):
        return estimator.fit(*data)


def score_error(problem, model, exact):
    ours = model.validation_curve_.scores[0] / problem.target_units**2
    # No digit means anything in errors below the rounding of y.
    rounding = np.mean((np.finfo(problem.y.dtype).eps * problem.y.astype(float)) ** 2, axis=0)
    sizes = problem.of_targets(np.maximum(exact, rounding + 1e-60))
    return (np.abs(ours - problem.of_targets(exact)) / sizes).max()


def coefficients_of(problem, model):
    """In the oracle's units: targets × features."""
    return np.atleast_2d(model.coef_).astype(float) * problem.x_unit / problem.target_units[:, None]


def fits(problem):
    """Both routes to the coefficients, and what they predict."""
    exact, data, promised = problem.exact(), problem.given(), PROMISE[problem.X.dtype][0]
    factored, used = path(*data, **problem.objective), np.flatnonzero(exact.w > 0)
    for alpha in problem.alphas:
        theta, intercept = (problem.of_targets(part.T).T for part in exact.fit(alpha))
        penalty = problem.given_alpha(alpha)
        model = quietly_fit(ridge(penalty, **problem.objective), *data)
        for fitted in (model, quietly_fit(factored, penalty)):
            ours = coefficients_of(problem, fitted)
            error = relative_error(ours * exact.spreads, theta * exact.spreads)
            yield finding("coefficients", alpha, error, promised, fitted, problem)
        # Beside the terms that are summed, since no sum is more exact than those.
        X, shares = problem.X[used], np.sqrt(floats(exact.w[used]))[:, None]
        ours = model.predict(problem.rows(used)[0]).reshape(len(X), -1) / problem.target_units
        sizes = np.linalg.norm(shares * (np.abs(X) @ np.abs(theta.T) + np.abs(intercept)), axis=0)
        # The intercept is itself a sum of the targets, which may cancel.
        y = problem.of_targets(problem.y[used]).astype(float)
        sizes += np.finfo(float).eps / promised * np.linalg.norm(shares * y, axis=0)
        errors = np.linalg.norm(shares * (ours - X @ theta.T - intercept), axis=0)
        error = (errors / np.maximum(sizes, 1e-25)).max()
        yield finding("predictions", alpha, error, promised, model, problem)


def criteria(problem):
    exact, data, promised = problem.exact(), problem.given(), PROMISE[problem.X.dtype][1]
    if problem.copies[exact.w > 0].sum() < 2:
        return
    unpenalised = np.sum(problem.objective.get("penalty_factor", 1) == 0)
    # A flat prior has no evidence, and GCV is 0/0 if the unpenalised terms fit every row.
    has_gcv = unpenalised + problem.objective["fit_intercept"] < problem.copies[exact.w > 0].sum()
    for alpha in problem.alphas:
        for criterion, expected in exact.criteria(alpha, problem.copies).items():
            if not {"loo": True, "gcv": has_gcv, "evidence": alpha and not unpenalised}[criterion]:
                continue
            model = ridge_cv(
                alphas=[problem.given_alpha(alpha)], criterion=criterion, **problem.objective
            )
            error = score_error(problem, quietly_fit(model, *data), expected)
            rows = problem.refitted_rows() if criterion == "loo" else [True]
            yield finding(criterion, alpha, error, promised, model, problem, rows)


def folds(problem):
    weights, origins = floats(problem.total_weights()), problem.origins()
    if (weights > 0).sum() < 3:
        return
    labels = np.cumsum(weights > 0) % 3
    tests = [labels == fold for fold in range(3)]
    splits = [(np.flatnonzero(~test[origins]), np.flatnonzero(test[origins])) for test in tests]
    trained, data = [problem.exact(~test) for test in tests], problem.given()
    for alpha in problem.alphas:
        losses = [
            np.average(
                exact.errors_on(problem.X[test], problem.y[test], alpha) ** 2, 0, weights[test]
            )
            for exact, test in zip(trained, tests, strict=True)
        ]
        model = ridge_cv(
            alphas=[problem.given_alpha(alpha)],
            cv=splits,
            scoring="neg_mean_squared_error",
            **problem.objective,
        )
        error = score_error(problem, quietly_fit(model, *data), np.mean(losses, axis=0))
        promised, rows = PROMISE[problem.X.dtype][1], [~test for test in tests]
        yield finding("folds", alpha, error, promised, model, problem, rows)


def batches(problem):
    """Coefficients from a summary, and leave-one-out in a second pass."""
    exact, (for_coefficients, for_validation) = problem.exact(), PROMISE[problem.X.dtype]
    parts = [problem.rows(rows) for rows in np.array_split(problem.origins(), 3) if len(rows)]
    used, refitted = exact.w > 0, problem.refitted_rows()
    for alpha in problem.alphas:
        penalty, theta = problem.given_alpha(alpha), problem.of_targets(exact.fit(alpha)[0].T).T
        model = quietly_fit(ridgeback.Ridge(penalty, **problem.objective), parts)
        ours = coefficients_of(problem, model)
        error = relative_error(ours * exact.spreads, theta * exact.spreads)
        yield finding("coefficients in batches", alpha, error, for_coefficients, model, problem)
        if problem.copies[used].sum() > 1:
            model = quietly_fit(ridgeback.RidgeCV([penalty], **problem.objective), parts)
            error = score_error(problem, model, exact.criteria(alpha, problem.copies)["loo"])
            yield finding("loo in batches", alpha, error, for_validation, model, problem, refitted)


def lasso(problem, rng):
    """The objective's excess, at penalties below the least that leaves no coefficient."""
    objective = {name: problem.objective[name] for name in ("fit_intercept", "standardize")}
    exact = Exact(problem.live_columns(), problem.y[:, 0], problem.total_weights(), **objective)
    X, y, weights = problem.given()
    shares, target = floats(exact.w / exact.w.sum()), problem.y[:, 0].astype(float)
    target -= objective["fit_intercept"] * (shares @ target)
    terms = problem.X - objective["fit_intercept"] * (shares @ problem.X)
    highest = np.abs(shares * target @ terms / np.sqrt(floats(exact.penalties))).max()
    x_unit, y_unit = 1 if objective["standardize"] else problem.x_unit, problem.target_units[0]
    tol = PROMISE[problem.X.dtype][1]
    for l1_ratio in (1.0, 0.5):
        alpha = highest * 10.0 ** rng.uniform(-4, 0) or 1.0
        l1, l2 = alpha * l1_ratio * x_unit * y_unit, alpha * (1 - l1_ratio) * x_unit**2
        if min(l1, l2 or l1) < 1e-3 * max(l1, l2):  # One ratio cannot state both exactly.
            continue
        model = ridgeback.ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), tol=tol, **objective)
        theta = (
            quietly_fit(model, X, y[:, 0], weights).coef_.astype(float) * problem.x_unit / y_unit
        )
        error = exact.net_excess(theta, alpha, l1_ratio)
        yield finding("lasso", alpha, error, tol, model, problem)


@exactly
def kernel_features(X, kernel, gamma):
    """The rows of the kernel matrix's Cholesky factor, on which kernel ridge is plain ridge."""
    X, gamma = decimals(X), Decimal(gamma)
    if kernel == "poly":
        K = (gamma * (X @ X.T) + 1) ** 3
    else:
        distances = (np.abs(X[:, None] - X) ** (2 if kernel == "rbf" else 1)).sum(axis=2)
        K = np.frompyfunc(FEW_DIGITS.exp, 1, 1)(-gamma * np.minimum(distances, 200 / gamma))
    K, columns = K + np.diag([Decimal("1e-45")] * len(X)), []
    for k in range(len(X)):
        columns.append(K[k] / K[k, k].sqrt())
        K = K - np.outer(columns[-1], columns[-1])
    return np.array(columns).T


def kernels(problem, rng):
    """Predictions of all rows, beside y, and leave-one-out. A kernel takes no copies of rows."""
    if len(problem.X) > 25 or problem.layout in ("csr", "csc"):
        return
    kernel, X = pick(rng, ["rbf", "laplacian", "poly"]), problem.X.astype(float)
    reach = X if kernel == "poly" else X - X.mean(0)
    power = 1 if kernel == "laplacian" else 2
    gamma = 10.0 ** rng.uniform(-1.5, 1) / ((np.abs(reach) ** power).sum(1).mean() or 1)
    centred, promised = problem.objective["fit_intercept"], PROMISE[problem.X.dtype][1]
    features = kernel_features(X, kernel, gamma)
    exact, data = Exact(features, problem.y, problem.weights, centred), problem.rows()
    settings = {"kernel": kernel, "fit_intercept": centred, **ON_DEVICE}
    gamma /= problem.x_unit**power
    for alpha in 10.0 ** rng.uniform([-7, -2], [-2, 2]):
        penalty = alpha * problem.weight_unit
        model = quietly_fit(ridgeback.KernelRidge(penalty, gamma=gamma, **settings), *data)
        ours = model.predict(data[0]).reshape(len(X), -1) / problem.target_units
        y = problem.of_targets(problem.y).astype(float)
        error = ours - y + problem.of_targets(exact.errors_on(features, problem.y, alpha))
        yield finding(
            "kernel predictions", alpha, relative_error((y + error).T, y.T), promised, model
        )
        if (exact.w > 0).sum() > 1:
            model = quietly_fit(ridgeback.KernelRidgeCV([penalty], gammas=gamma, **settings), *data)
            error = score_error(problem, model, exact.criteria(alpha)["loo"])
            yield finding("kernel loo", alpha, error, promised, model)


def findings(seed):
    problem, rng = Problem.draw(seed), np.random.default_rng([seed, 1])
    parts = [check(problem) for check in (fits, criteria, folds, batches)]
    with THREADS.limit(limits=1, user_api="blas"):
        return list(chain(*parts, lasso(problem, rng), kernels(problem, rng)))


def main():
    parser = argparse.ArgumentParser("./dev sweep exact", description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("first", type=int, nargs="?", default=FIRST_REAL_SEED, help="seed")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="run N processes")
    options, table = parser.parse_args(), defaultdict(list)
    seeds = range(options.first, options.first + options.count)
    with ProcessPoolExecutor(options.jobs) as pool:
        for seed, all_found in zip(seeds, pool.map(findings, seeds, chunksize=10), strict=True):
            for found in all_found:
                table[found.what].append(found)
                if found.fails:
                    print(seed, Problem.draw(seed), found, flush=True)
    print("| Result | Checks | Silent misses | Warned, over the cap | With a warning | At rank |")
    for what, all_found in sorted(table.items()):
        misses, over, warned, excused = (
            sum(getattr(found, name) for found in all_found)
            for name in ("is_silent_miss", "is_over_cap", "warned", "at_rank_threshold")
        )
        count = len(all_found)
        shares = f"{warned / count:.1%} | {excused / count:.1%}"
        print(f"| {what} | {count:,} | {misses} | {over} | {shares} |")
    return int(any(found.fails for found in chain(*table.values())))


if __name__ == "__main__":
    sys.exit(main())
