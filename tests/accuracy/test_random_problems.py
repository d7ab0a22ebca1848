"""The accuracy promise on seeded problems of every awkward kind, against exact arithmetic."""

import os

import numpy as np
import pytest
from exact import assert_keeps_promise

SEEDS = range(int(os.environ.get("RIDGEBACK_TEST_SEEDS", "12")))


def plain(rng, X):
    return X, None


def wild_units(rng, X):
    return X * 10.0 ** rng.uniform(-5, 5, X.shape[1]), None


def large_offsets(rng, X):
    digits = 10 if X.dtype == np.float64 else 2
    return X + 10.0 ** rng.uniform(0, digits, X.shape[1]), None


def nearly_dependent(rng, X):
    digits = 5 if X.dtype == np.float64 else 3
    return X[:, :1] + X * 10.0 ** -rng.uniform(1, digits), None


def exactly_dependent(rng, X):
    X = np.round(X * 64)
    X[:, -1] = X[:, 0] + 2 * X[:, 1]
    X[:, -2] = 3
    return X, None


def repeated_rows(rng, X):
    X[-1], X[-2] = X[0], X[1]
    return X, None


def outlying_rows(rng, X):
    X[rng.choice(len(X), 2, replace=False)] *= 10.0 ** rng.uniform(1, 4.5, (2, 1))
    return X, None


def lone_indicators(rng, X):
    X[:, -2:] = np.eye(len(X))[:, :2]
    return X, None


def wild_weights(rng, X):
    return X, 10.0 ** rng.uniform(-4, 4, len(X))


def zero_weights(rng, X):
    return X, rng.permutation(np.arange(len(X)) % 4).astype(float)


def everything(rng, X):
    return wild_units(rng, large_offsets(rng, X)[0].astype(X.dtype))[0], wild_weights(rng, X)[1]


KINDS = [
    plain,
    wild_units,
    large_offsets,
    nearly_dependent,
    exactly_dependent,
    repeated_rows,
    outlying_rows,
    lone_indicators,
    wild_weights,
    zero_weights,
    everything,
]


def in_some_order(rng, X):
    spaced = np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3]
    backwards = X[::-1, ::-1].copy()[::-1, ::-1]
    return [X, np.asfortranarray(X), spaced, backwards][rng.integers(4)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_coefficients_and_leave_one_out_are_exact(kind, seed):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    d = rng.integers(4, 8)
    n, d = [(3 * d, d), (d + 2, 3 * d), (d + rng.integers(3), d)][seed % 3]
    dtype = np.float32 if seed % 4 == 3 else np.float64
    X, weights = kind(rng, rng.normal(size=(n, d)).astype(dtype))
    X = in_some_order(rng, X.astype(dtype))
    signal = (X - X.mean(0)) / (X.std(0) + 1e-30) @ rng.normal(size=(d, 2))
    y = (signal + 10.0 ** rng.uniform(-3, 0) * rng.normal(size=(n, 2)) + 5).astype(dtype)
    fit_intercept = bool(rng.random() < 0.75)
    assert_keeps_promise(
        X,
        y,
        weights,
        alphas=[0, 10.0 ** rng.uniform(-9, -3), 10.0 ** rng.uniform(-2, 3)],
        fit_intercept=fit_intercept,
        beyond_double=kind in (large_offsets, everything) and not fit_intercept,
        standardize=bool(rng.random() < 0.5),
    )
