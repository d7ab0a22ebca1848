"""A check for each estimator and criterion. Each takes a judge and a random generator."""

from dataclasses import replace

import numpy as np
import pandas as pd
from exact import Exact
from problems import pick
from real.cases import Case
from real.judge import Judge, call
from scipy.spatial.distance import cdist

import ridgeback

NEAR_BEST = 0.05  # By this share a search's true score may exceed the best of a grid.


def fit(judge, estimator, *arguments, **settings):
    return call(estimator(*arguments, **judge.objective, **settings).fit, *judge.case.given)


def column_squares(judge):
    """The sums of squares of the live columns, in the penalty's units."""
    oracle = judge.oracle
    squares = oracle.w.sum() * (oracle.spreads / oracle.scales) ** 2
    return squares[squares > 0] if squares.any() else np.ones(1)


def small_alpha(judge, rng):
    return float(np.median(column_squares(judge)) * 10 ** rng.uniform(-10, -2))


def some_alpha(judge, rng):
    return pick(rng, [1.0, small_alpha(judge, rng)])


def some_folds(judge):
    """Masks of three folds' test rows, and the same as scikit-learn's splits."""
    tests = [np.cumsum(judge.oracle.used) % 3 == fold for fold in range(3)]
    return tests, [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]


def least_squares(judge, rng):
    yield from judge.model("LinearRegression", fit(judge, ridgeback.LinearRegression), 0)


def ridge(judge, rng):
    for alpha in (1.0, small_alpha(judge, rng)):
        yield from judge.model("Ridge", fit(judge, ridgeback.Ridge, alpha), alpha)


def path(judge, rng):
    factored = ridgeback.RidgePath(*judge.case.given, **judge.objective)
    alpha = pick(rng, [0, some_alpha(judge, rng)])
    yield from judge.model("RidgePath", call(factored.fit, alpha), alpha)
    for criterion in ("loo", "gcv", "evidence")[: 3 if alpha else 2]:
        answer = call(factored.validate, [alpha], criterion)
        yield judge.score("RidgePath", answer, alpha, answer.value.scores.item(), criterion)


def grid(judge, rng):
    alphas = sorted([small_alpha(judge, rng), 1.0])
    for criterion in ("loo", "gcv", "evidence"):
        answer = fit(judge, ridgeback.RidgeCV, alphas, criterion=criterion)
        curve = answer.value.validation_curve_
        for alpha, score in zip(alphas, curve.scores[np.argsort(curve.alphas)], strict=True):
            yield judge.score("RidgeCV, grid", answer, alpha, score, criterion)
        chosen = min(alphas, key=lambda alpha: abs(alpha - answer.value.alpha_))
        yield from judge.model("RidgeCV, grid", answer, chosen)


def folds(judge, rng):
    (tests, splits), scoring = some_folds(judge), "neg_mean_squared_error"
    for alpha in (0, some_alpha(judge, rng)):
        answer = fit(judge, ridgeback.RidgeCV, [alpha], cv=splits, scoring=scoring)
        yield judge.fold_score("RidgeCV, folds", answer, alpha, -answer.value.best_score_, tests)
        yield from judge.model("RidgeCV, folds", answer, alpha)


def merged_weights(judge, rows=None):
    """Equal rows give their weight to the first of them, unless they are far commoner than most."""
    weights, used = judge.oracle.weights.astype(float), np.flatnonzero(judge.oracle.used)
    rows = pd.DataFrame(np.column_stack([judge.case.X, judge.case.y])) if rows is None else rows
    kinds = rows.iloc[used].groupby(list(rows), dropna=False).ngroup().to_numpy()
    _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
    copies = counts[kinds] <= max(20, 10 * len(used) // len(counts))
    sums = np.bincount(kinds, weights[used])
    weights[used[copies]] = 0
    weights[used[firsts[copies[firsts]]]] = sums[copies[firsts]]
    return weights


def tuned(what, judge, tune, criterion):
    """The model and score at the chosen alpha, and its true score beside that of a grid's best.

    The product names the grid's best, and the oracle scores both.
    """
    tests, splits = some_folds(judge)
    settings = {"criterion": criterion}
    if criterion == "folds":
        settings = {"cv": splits, "scoring": "neg_mean_squared_error"}
    answer = tune(**settings)
    alpha, score = float(answer.value.alpha_), -answer.value.best_score_
    if criterion in ("loo", "gcv"):  # As in scikit-learn, it is divided by the number of rows.
        score *= len(judge.case.X) / judge.oracle.w.sum()
    yield from judge.model(what, answer, alpha)
    # The score is then that of the other rows, as tests/cli/test_outliers.py shows.
    if answer.skips_rows:
        return
    if answer.merges_copies:
        judge = Judge(replace(judge.case, weights=merged_weights(judge)), **judge.objective)
    squares = column_squares(judge)
    alphas = np.geomspace(1e-4 * squares.min(), 1e3 * squares.sum(), 40)
    rival = float(fit(judge, ridgeback.RidgeCV, alphas, **settings).value.alpha_)
    if criterion == "folds":
        yield judge.fold_score(what, answer, alpha, score, tests)
        ours, best = (judge.fold_error(a, tests) for a in (alpha, rival))
    else:
        yield judge.score(what, answer, alpha, score, criterion)
        ours, best = (judge.oracle.criteria(a)[criterion].mean() for a in (alpha, rival))
    excess = (ours - best) / max(best, 1e-6 * np.mean(judge.y_spread**2), 1e-300)
    yield judge.finding(what, f"choice by {criterion}", alpha, answer, NEAR_BEST, excess)


def search(judge, rng):
    def tune(**settings):
        return fit(judge, ridgeback.RidgeCV, **settings)

    criterion = pick(rng, ["loo", "loo", "loo", "gcv", "evidence", "folds"])
    yield from tuned("RidgeCV, search", judge, tune, criterion)


def penalty_factors(judge, rng):
    factors = rng.choice([0, 0.01, 1, 1, 1, 1, 30, 1e4], judge.case.X.shape[1])
    judge, alpha = Judge(judge.case, penalty_factor=factors), some_alpha(judge, rng)
    yield from judge.model("Penalty factors", fit(judge, ridgeback.Ridge, alpha), alpha)
    answer = fit(judge, ridgeback.RidgeCV, [alpha])
    score = answer.value.validation_curve_.scores.item()
    yield judge.score("Penalty factors", answer, alpha, score, "loo")


def batches(judge, rng):
    parts = [judge.case.rows(rows).given for rows in np.array_split(range(len(judge.case.X)), 3)]
    alpha = pick(rng, [0, some_alpha(judge, rng)])

    def add_up(model):
        for part in parts:
            model.partial_fit(*part)
        model.coef_  # noqa: B018 (The solve waits for this.)
        return model

    yield from judge.model(
        "Batches", call(add_up, ridgeback.Ridge(alpha, **judge.objective)), alpha
    )
    answer = call(ridgeback.RidgeCV([alpha], **judge.objective).fit, parts)
    yield judge.score("Batches", answer, alpha, answer.value.validation_curve_.scores.item(), "loo")


def classifier(judge, rng):
    """Without labels of its own, a case gets three classes by the size of y."""
    case, labels = judge.case, judge.case.labels
    if labels is None:
        labels = np.argsort(np.argsort(case.y, kind="stable")) * 3 // len(case.y)
    codes = np.where(labels[:, None] == np.unique(labels), 1, -1).astype(case.X.dtype)
    judge = Judge(replace(case, y=codes[:, 1:] if codes.shape[1] == 2 else codes))

    def classify(estimator=ridgeback.RidgeClassifierCV, **settings):
        return call(
            estimator(**case.objective, **settings).fit, case.given[0], labels, case.weights
        )

    yield from judge.model("RidgeClassifier", classify(ridgeback.RidgeClassifier), 1.0)
    yield from tuned("RidgeClassifierCV", judge, classify, "loo")
    answer = classify(cv=some_folds(judge)[1])
    yield from judge.model("RidgeClassifierCV", answer, float(answer.value.alpha_))


def bayesian(judge, rng):
    answer = fit(judge, ridgeback.BayesianRidge)
    if "did not settle" in answer.warning:  # The model is still that of its precisions.
        answer = answer._replace(warning=answer.value.report_.accuracy_warning)
    yield from judge.model("BayesianRidge", answer, answer.value.lambda_ / answer.value.alpha_)


def constrained(judge, rng):
    def norm(alpha):
        return np.linalg.norm(judge.oracle.fit(alpha).coefficients[:, 0] * judge.oracle.scales)

    bound = norm(0) * 10 ** rng.uniform(-2, 0.3)
    if bound < 1e-30:
        return
    answer = fit(judge, ridgeback.ConstrainedRidge, bound)
    alpha = float(answer.value.alpha_)
    yield from judge.model("ConstrainedRidge", answer, alpha)
    excess = np.linalg.norm(answer.value.coef_ * judge.oracle.scales) / bound - 1
    error = abs(excess) if alpha else excess
    yield judge.finding("ConstrainedRidge", "norm", alpha, answer, judge.for_scores, error)


def groups(judge, rng):
    answer = fit(judge, ridgeback.RidgeCV, feature_groups=rng.choice(3, judge.case.X.shape[1]))
    alphas = answer.value.group_alphas_[answer.value.feature_groups_]
    yield from Judge(judge.case, penalty_factor=alphas).model("Feature groups", answer, 1.0)


def lasso(judge, rng):
    """The duality gap over y's variance. It is only a bound, so exact arithmetic settles misses."""
    oracle, tol = judge.oracle, judge.for_scores
    X, y = (a[oracle.used].astype(np.longdouble) for a in (oracle.X * ~oracle.dead, oracle.Y))
    X, y = ((a - a[0]) - judge.shares @ (a - a[0]) if oracle.fit_intercept else a for a in (X, y))
    roots = np.sqrt(judge.shares)
    X, y = roots[:, None] * X / oracle.scales, roots * y[:, 0]
    alpha, l1_ratio = float(np.abs(y @ X).max() * 10 ** rng.uniform(-3, 0)), pick(rng, [1, 0.5])
    if alpha < 1e-30:
        return
    answer = fit(judge, ridgeback.ElasticNet, alpha, l1_ratio=l1_ratio, tol=tol)
    theta, l1, l2 = answer.value.coef_ * oracle.scales, alpha * l1_ratio, alpha * (1 - l1_ratio)
    residuals = y - X @ theta
    squares = residuals @ residuals + l2 * theta @ theta
    shrink = l1 / max(np.abs(residuals @ X - l2 * theta).max(), l1)
    gap = squares * (1 + shrink**2) / 2 + l1 * np.abs(theta).sum() - shrink * residuals @ y
    if l2:  # The residuals are then a dual point as they are.
        excess = np.maximum(np.abs(residuals @ X) - l1, 0)
        dual = residuals @ (y - residuals / 2) - excess @ excess / (2 * l2)
        gap = min(gap, squares / 2 + l1 * np.abs(theta).sum() - dual)
    if (error := gap / (y @ y)) > tol:
        exact = Exact(oracle.X * ~oracle.dead, oracle.Y, oracle.weights, **judge.objective)
        error = exact.net_excess(answer.value.coef_, alpha, l1_ratio)
    yield judge.finding("Lasso and elastic net", "objective", alpha, answer, tol, error)


def kernel(judge, rng):
    """Up to 100 rows, at a penalty for which a plain solve in double has digits to spare."""
    case = judge.case.rows(np.flatnonzero(judge.oracle.used)[:100])
    judge = Judge(case)
    oracle, (name, metric) = judge.oracle, pick(rng, KERNELS.items())
    X = oracle.X * ~oracle.dead / oracle.scales
    distances = cdist(X, X, metric)
    gamma = 10 ** rng.uniform(-1, 1) / (distances.mean() or 1)
    alpha, n = oracle.w.max() * 10 ** rng.uniform(-3, 0), len(X)
    system = np.exp(-gamma * distances) + np.diag(alpha / oracle.w)
    if oracle.fit_intercept:
        system = np.block([[system, np.ones((n, 1))], [np.ones((1, n)), 0]])
    inverse, y = np.linalg.inv(system)[:n, :n], oracle.Y[:, 0]
    duals = inverse @ (y - oracle.fit_intercept * y[0])
    settings = {"kernel": name, "fit_intercept": True} | case.objective
    answer = call(ridgeback.KernelRidge(alpha, gamma=gamma, **settings).fit, *case.given)
    errors = answer.value.predict(case.given[0]) - y + alpha / oracle.w * duals
    error = (judge.norm(errors) - 4 * judge.eps * judge.y_size) / judge.y_spread
    yield judge.finding("KernelRidge", "fitted values", alpha, answer, judge.for_scores, error[0])
    answer = call(ridgeback.KernelRidgeCV([alpha], gammas=gamma, **settings).fit, *case.given)
    expected = judge.norm(duals / inverse.diagonal()) ** 2
    error = judge.in_scores(answer.value.validation_curve_.scores.item(), expected)
    yield judge.finding("KernelRidge", "loo", alpha, answer, judge.for_scores, error)


def table(judge, rng):
    """The fit names the terms that it kept. It standardises numbers, and not indicators."""
    case = judge.case
    if (cells := case.table) is None:
        cells = pd.DataFrame(case.X[:, ~judge.oracle.dead], dtype=float).add_prefix("x")
    given = cells.assign(y=case.y.astype(float), w=judge.oracle.weights)
    if np.ptp(case.y[judge.oracle.used]) == 0 or not (judge.oracle.spreads > 0).any():
        return
    intercept = judge.oracle.fit_intercept
    settings = {"weights": "w", "alpha": pick(rng, [None, None, 0]), "fit_intercept": intercept}
    answer = call(ridgeback.fit, given, "y", features=list(cells), **settings)
    if codes := [name for name in cells if f"{name} is missing" in answer.value.coefficients]:
        settings["read"] = dict.fromkeys(codes, "number")  # The oracle takes every value as it is.
        answer = call(ridgeback.fit, given, "y", features=list(cells), **settings)
    model, terms = answer.value, pd.get_dummies(cells, prefix_sep="=")
    X = terms[list(model.coefficients)].to_numpy(float)
    case = Case(X, given["y"].to_numpy(), weights=case.weights)
    scales = Judge(case, standardize=True).oracle.scales
    factors = np.where([name in cells for name in model.coefficients], scales**2, 1)
    judge, alpha = Judge(case, fit_intercept=intercept, penalty_factor=factors), float(model.alpha_)
    fitted = call(model.predict, given).value[judge.oracle.used, None]
    yield judge.fitted("Table fit", answer, alpha, fitted)
    if model.to_dict()["copies"]:
        case = replace(case, weights=merged_weights(judge, given.drop(columns="w")))
        judge = Judge(case, **judge.objective)
    if not answer.skips_rows:
        yield judge.score("Table fit", answer, alpha, model.held_out_mse, "loo")


KERNELS = {"rbf": "sqeuclidean", "laplacian": "cityblock"}
CHECKS = {
    check.__name__: check
    for check in (
        *(least_squares, ridge, path, grid, folds, search, penalty_factors, batches, classifier),
        *(bayesian, constrained, groups, lasso, kernel, table),
    )
}
