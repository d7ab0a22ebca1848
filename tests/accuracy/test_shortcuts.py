"""Folds for many targets, and wide leave-one-out without a spectrum, against NumPy in double."""

import os

import numpy as np
import pytest
from accuracy.test_folds import refit_in_double, score_of, splits_of
from accuracy.test_large_problems import Reference, problem
from exact import ON_DEVICE, PROMISE, ridge_cv

from ridgeback import RidgeClassifierCV

SEEDS = int(os.environ.get("RIDGEBACK_TEST_SEEDS", "0"))
FLAWS = ["none", "equal_eigenvalues", "outlying_row", "outlying_target", "drift", "little_noise"]
FLAWS += ["one_folds_indicator", "repeated_column", "constant_targets", "steep"]


def spoil(flaw, X, rng):
    n, d = X.shape
    if flaw == "equal_eigenvalues":
        X[:] = np.eye(d)[np.arange(n) % d]
    if flaw == "outlying_row":
        X[7] *= 300
    if flaw == "drift":
        X[:, 0] += np.arange(n)
    if flaw == "one_folds_indicator":
        X[:, 2] = np.arange(n) < 30
    if flaw == "repeated_column":
        X[:, 2] = X[:, 1]
    if flaw == "steep":
        X *= np.geomspace(30, 0.1, d)
    noise = 1e-3 if flaw == "little_noise" else 2
    y = X @ rng.normal(size=(d, 200)) + noise * rng.normal(size=(n, 200)) + 50
    if flaw == "outlying_target":
        y[7, 3] = 1e6
    if flaw == "constant_targets":
        y[:, 0], y[n // 4 :, 1] = 0, 3
    return y


@pytest.mark.parametrize("seed", range(max(SEEDS, 40)))
@pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
def test_many_targets_on_folds_equal_refits(seed):
    rng = np.random.default_rng(seed)
    flaw, dtype = FLAWS[seed % 10], [np.float32, np.float64][seed // 10 % 2]
    n, d = rng.integers(400, 700), rng.integers(30, 90)
    X = rng.normal(size=(n, d)) * rng.uniform(0.5, 2, d) + 3
    y = spoil(flaw, X, rng).astype(dtype, order=rng.choice(["C", "F"]))
    X = X.astype(dtype)
    w = [None, rng.uniform(0.1, 9, n) * np.linspace(1, 9, n), rng.integers(0, 4, n)][seed % 3]
    splits = splits_of(rng.choice(["blocked", "blocked", "shuffled", "grouped", "time"]), n)
    alphas, standardize = np.logspace(-1, 7, 12), bool(rng.integers(2)) and flaw not in FLAWS[1::5]
    scoring = "neg_mean_squared_error"
    settings = {"cv": splits, "scoring": scoring, "standardize": standardize}
    model = ridge_cv(alphas=alphas, alpha_per_target=True, **settings).fit(X, y, w)

    X, y, w = X.astype(float), y.astype(float), np.ones(n) if w is None else w
    scores = []
    for train, test in splits:
        predict = refit_in_double(X[train], y[train], w[train], standardize)
        scores.append([score_of(scoring, y[test], predict(X[test], a), w[test]) for a in alphas])
    tolerance = PROMISE[np.dtype(dtype)][1]
    np.testing.assert_allclose(model.validation_curve_.scores, np.mean(scores, axis=0), tolerance)


def test_many_targets_on_folds_without_an_intercept():
    X, y, _ = problem(500, 40, 150, np.float64)
    alphas, splits = [0, 0.1, 1, 10, 100, 1e3], splits_of("shuffled", 500)
    settings = {"scoring": "neg_mean_squared_error", "fit_intercept": False}
    model = ridge_cv(alphas=alphas, cv=splits, **settings).fit(X, y)

    def error(alpha, train, test):
        theta = np.linalg.solve(X[train].T @ X[train] + alpha * np.eye(40), X[train].T @ y[train])
        return np.mean((y[test] - X[test] @ theta) ** 2, axis=0)

    expected = [np.mean([error(alpha, *split) for split in splits], axis=0) for alpha in alphas]
    np.testing.assert_allclose(model.validation_curve_.scores, expected, 1e-8)


on_the_processor = pytest.mark.skipif(bool(ON_DEVICE), reason="a card takes the spectrum")


@on_the_processor
@pytest.mark.parametrize("seed", range(max(SEEDS // 5, 8)))
@pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
def test_wide_data_without_a_spectrum(seed):
    dtype, flaw = [np.float32, np.float64][seed % 2], seed // 2 % 4
    n = 690 + 13 * (seed % 7)
    X, y, rng = problem(n, [n + 150, 3 * n + 9][seed % 3 == 0], 2, dtype, "CF"[seed % 5 % 2])
    weights = rng.uniform(0.1, 3, n) if flaw == 1 else None
    if flaw == 2:
        X[[5, n - 1]] *= 30 if dtype == np.float32 else 3
    if flaw == 3:
        y[:, 1] = X[:, 0]
    alphas = [0, 3, 1e5]
    model = ridge_cv(alphas=alphas, alpha_per_target=True).fit(X, y, weights)
    assert (model.report_.method, model.rank_) == ("tridiagonal", n - 1)
    reference, (for_coefficients, for_validation) = Reference(X, y, weights), PROMISE[X.dtype]
    expected = [reference.scores(max(alpha, 1e-30)) for alpha in alphas]
    np.testing.assert_allclose(model.validation_curve_.scores, expected, for_validation)
    assert reference.coefficient_error(model, model.alpha_) <= for_coefficients
    kept = reference.s[:, None] ** 2 / (reference.s[:, None] ** 2 + model.alpha_)
    np.testing.assert_allclose(model.degrees_of_freedom_, 1 + kept.sum(axis=0), for_validation)
    assert np.isnan(model.risk_curve_.bias).all()


@on_the_processor
@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_wide_classifiers_held_out_scores_equal_refits(repeats, fit_intercept):
    X, y, _ = problem(720, 900, 3, np.float64)
    X -= 0.99
    if repeats:
        X[9] = X[8]
    labels = (y - y.mean(axis=0)).argmax(axis=1)
    settings = {"fit_intercept": fit_intercept, "store_held_out": True}
    model = RidgeClassifierCV([0.01, 30, 1e6], **settings).fit(X, labels)
    assert model.report_.method == "tridiagonal"
    assert hasattr(model, "rank_") != repeats
    for row in (8, 719):
        rows, coded = np.delete(X, row, 0), 2 * np.eye(3)[np.delete(labels, row)] - 1
        centre, mean = rows.mean(axis=0) * fit_intercept, coded.mean(axis=0) * fit_intercept
        rows -= centre
        dual = np.linalg.solve(rows @ rows.T + model.alpha_ * np.eye(719), coded - mean)
        expected = mean + (X[row] - centre) @ rows.T @ dual
        np.testing.assert_allclose(model.held_out_scores_[row], expected, atol=1e-8)
