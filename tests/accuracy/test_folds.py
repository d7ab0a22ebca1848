"""Validation on folds against real refits."""

import numpy as np
import pytest
from exact import PROMISE, Exact, ridge_cv, svd
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")

ALPHAS = np.logspace(-3, 4, 8)


def splits_of(kind, n):
    rng = np.random.default_rng(n)
    rows = np.arange(n)
    if kind == "bootstrap":
        draws = [rng.integers(n, size=n) for _ in range(3)]
        return [(draw, np.setdiff1d(rows, draw)) for draw in draws]
    if kind == "grouped":
        return list(GroupKFold(3).split(rows, groups=rng.integers(7, size=n)))
    splitter = {
        "blocked": KFold(4),
        "shuffled": KFold(4, shuffle=True, random_state=0),
        "time": TimeSeriesSplit(3),
        "overlapping": ShuffleSplit(3, test_size=0.3, train_size=0.5, random_state=0),
    }[kind]
    return list(splitter.split(rows))


def score_of(scoring, y, predicted, w):
    """Lower is better."""
    error = y - predicted
    if scoring == "neg_mean_absolute_error":
        return np.average(np.abs(error), 0, w)
    if scoring == "neg_mean_squared_error":
        return np.average(error**2, 0, w)
    y, predicted = y - np.average(y, 0, w), predicted - np.average(predicted, 0, w)
    if scoring == "r2":
        return w @ error**2 / (w @ y**2) - 1
    return -(w @ (y * predicted)) / np.sqrt((w @ y**2) * (w @ predicted**2))


def refit_in_double(X, y, w, standardize):
    mean = np.average(X, 0, w)
    scales = np.sqrt(np.average((X - mean) ** 2, 0, w)) if standardize else 1
    root = np.sqrt(w)[:, None]
    u, s, vt = svd(root * (X - mean) / scales)
    centre = np.average(y, 0, w)
    c = u.T @ (root * (y - centre))
    return lambda rows, alpha: centre + (rows - mean) / scales @ vt.T * (s / (s**2 + alpha)) @ c


SCORINGS = ["neg_mean_squared_error", "r2", "neg_mean_absolute_error", "correlation"]
KINDS = ["blocked", "shuffled", "grouped", "time", "overlapping", "bootstrap"]
SHAPES = [(900, 7, 2), (400, 70, 90), (60, 150, 2), (90, 130, 150), (50, 44, 3)]


@pytest.mark.parametrize("seed", range(60))
def test_each_kind_of_fold_and_score_equals_refits(seed):
    rng = np.random.default_rng(seed)
    (n, d, t), kind = SHAPES[seed % 5], KINDS[seed % 6]
    scoring, standardize = rng.choice(SCORINGS), bool(rng.integers(2))
    dtype = np.float32 if rng.random() < 0.3 else np.float64
    X = (rng.normal(size=(n, d)) * rng.uniform(0.2, 5, d) + 10).astype(dtype)
    X[rng.integers(n)] *= 5
    y = (X @ rng.normal(size=(d, t)) + 9 * rng.normal(size=(n, t))).astype(dtype)
    w = [None, rng.uniform(0.1, 9, n), rng.integers(0, 9, n).astype(float)][rng.integers(3)]
    splits = splits_of(kind, n)
    settings = {"cv": splits, "scoring": str(scoring), "standardize": standardize}
    model = ridge_cv(alphas=ALPHAS, alpha_per_target=True, **settings).fit(X, y, w)

    tolerance = PROMISE[X.dtype][1]
    X, y, w = X.astype(float), y.astype(float), np.ones(n) if w is None else w
    scores = []
    for train, test in splits:
        predict = refit_in_double(X[train], y[train], w[train], standardize)
        scores.append([score_of(scoring, y[test], predict(X[test], a), w[test]) for a in ALPHAS])
    curve, size = model.validation_curve_, np.abs(scores).mean(axis=0) + (scoring in SCORINGS[1::2])
    assert np.all(np.abs(curve.scores - np.mean(scores, axis=0)) <= tolerance * size)
    errors = np.std(scores, axis=0, ddof=1) / np.sqrt(len(splits))
    assert np.all(np.abs(curve.standard_errors - errors) <= 10 * tolerance * size)
    np.testing.assert_array_equal(model.alpha_, ALPHAS[curve.scores.argmin(axis=0)])
    predict = refit_in_double(X, y, w, standardize)
    expected = predict(X, model.alpha_[0])[:, 0]
    np.testing.assert_allclose(model.predict(X)[:, 0], expected, atol=tolerance * np.abs(y).max())


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("flaw", ["outlier", "drift", "little_noise", "one_folds_indicator"])
def test_merged_summaries_equal_exact_refits(flaw, fit_intercept):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(400, 3))
    if flaw == "outlier":
        X[7] *= 1e7
    if flaw == "drift":
        X[:, 0] += 1e3 * np.arange(400) + 1e9 * fit_intercept
    if flaw == "one_folds_indicator":
        X[:, 2] = np.arange(400) < 30
    y = X @ [1, 2, 3] + (1e-5 if flaw == "little_noise" else 1) * rng.normal(size=400)
    alphas, splits = [0, 1, 1e3], splits_of("blocked", 400)
    settings = {"scoring": "neg_mean_squared_error", "fit_intercept": fit_intercept}
    model = ridge_cv(alphas=alphas, cv=4, **settings).fit(X, y)
    exact = Exact(X, y, fit_intercept=fit_intercept)
    expected = [np.mean(exact.refit_errors(a, [test for _, test in splits]) ** 2) for a in alphas]
    np.testing.assert_allclose(model.validation_curve_.scores, expected, rtol=1e-8)
    assert exact.coefficient_error(model.coef_, model.alpha_) < 1e-10


@pytest.mark.parametrize("shape", [(300, 40), (50, 120)])
def test_the_search_on_folds_finds_the_optimum(shape):
    rng = np.random.default_rng(4)
    X = rng.normal(size=shape) / np.sqrt(np.arange(1, shape[1] + 1))
    y = X @ rng.normal(size=shape[1]) + 2 * rng.normal(size=len(X))
    model = ridge_cv(cv=5).fit(X, y)

    def r2(alpha):
        refits = [(Ridge(alpha).fit(X[a], y[a]), b) for a, b in KFold(5).split(X)]
        return np.mean([refit.score(X[test], y[test]) for refit, test in refits])

    assert model.best_score_ == pytest.approx(r2(model.alpha_), abs=1e-8)
    assert all(r2(model.alpha_ * factor) < model.best_score_ for factor in (0.1, 0.98, 1.02, 10))
