"""Data, and answers worked out the slow way, for the tests of the Python package."""

import numpy as np


def problem(rows=40, columns=5, targets=None, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) * rng.uniform(0.5, 3, columns) + rng.normal(size=columns)
    shape = () if targets is None else (targets,)
    y = X @ rng.normal(size=(columns, *shape)) + 10 + noise * rng.normal(size=(rows, *shape))
    return X, y


def weights_for(X):
    return np.random.default_rng(1).uniform(0.2, 4, len(X))


def solve(X, y, alpha, weights=None, fit_intercept=True):
    """Coefficients (features × targets) and intercept, from the augmented least squares problem."""
    X, y = np.asarray(X, float), np.asarray(y, float)
    weights = np.ones(len(X)) if weights is None else weights
    x_mean = np.average(X, 0, weights) * fit_intercept
    y_mean = np.average(y, 0, weights) * fit_intercept
    root = np.sqrt(weights)
    design = np.vstack([(X - x_mean) * root[:, None], np.sqrt(alpha) * np.eye(X.shape[1])])
    response = np.concatenate([((y - y_mean).T * root).T, np.zeros((X.shape[1], *y.shape[1:]))])
    coefficients = np.linalg.lstsq(design, response)[0]
    return coefficients, y_mean - x_mean @ coefficients


def held_out(X, y, alpha, weights=None):
    """Each row's prediction by a refit without it."""
    predictions = np.empty(y.shape)
    for row in range(len(X)):
        others = np.arange(len(X)) != row
        kept = None if weights is None else weights[others]
        coefficients, intercept = solve(X[others], y[others], alpha, kept)
        predictions[row] = X[row] @ coefficients + intercept
    return predictions


def assert_close(ours, expected, tolerance=1e-8):
    """The same shape, and the same values relative to the largest."""
    assert np.shape(ours) == np.shape(expected)
    np.testing.assert_allclose(ours, expected, rtol=0, atol=tolerance * np.max(np.abs(expected)))


def assert_same_attributes(ours, theirs, *names):
    for name in ("coef_", "intercept_", "n_features_in_", *names):
        assert_close(getattr(ours, name), getattr(theirs, name))
