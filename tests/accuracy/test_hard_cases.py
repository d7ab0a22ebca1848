"""Inputs that other least-squares tools have got wrong."""

import subprocess
import sys

import numpy as np
import pytest
from exact import Exact, assert_keeps_promise, decimals, path, ridge, ridge_cv


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.mark.parametrize("shape", [(40, 8), (8, 40)])
def test_leave_one_out_without_noise_at_vanishing_penalties(rng, shape):
    X = rng.normal(size=shape)
    y = X @ rng.normal(size=shape[1]) + 3
    assert_keeps_promise(X, y, alphas=[1e-8, 1e-13, 1e-16, 0])


def test_the_search_finds_the_optimum_of_a_dense_scan_in_any_units(rng):
    X = rng.normal(size=(100, 80))
    y = 0.15 * X @ rng.normal(size=80) + rng.normal(size=100)
    design = np.column_stack([np.ones(100), X])

    def error(alpha):
        penalty = np.diag([0] + [alpha] * 80)
        hat = design @ np.linalg.solve(design.T @ design + penalty, design.T)
        return np.mean(((y - hat @ y) / (1 - np.diag(hat))) ** 2)

    scan = np.logspace(-3, 6, 181)
    errors = [error(alpha) for alpha in scan]
    model = ridge_cv().fit(X, y)
    assert model.alpha_ == pytest.approx(scan[np.argmin(errors)], rel=0.06)
    assert -model.best_score_ == pytest.approx(error(model.alpha_), rel=1e-8)
    assert -model.best_score_ <= min(errors) * (1 + 1e-9)
    assert ridge_cv().fit(1000 * X, y).alpha_ == pytest.approx(1e6 * model.alpha_, rel=1e-6)


@pytest.mark.parametrize("shape", [(30, 2), (30, 6), (8, 14)])
def test_columns_with_spreads_far_apart(rng, shape):
    X = rng.normal(size=shape)
    y = X[:, :2].sum(axis=1) + 0.1 * rng.normal(size=len(X))
    X[:, 0] *= 1e8
    factored = assert_keeps_promise(X, y, alphas=[0, 1e-3, 1, 1e15])
    assert factored.rank == min(shape[0] - 1, shape[1])


def test_a_million_float_rows_keep_a_narrow_column(rng):
    X = (rng.normal(size=(1_000_000, 2)) * [1, 0.03]).astype(np.float32)
    y = (X @ [1, 30] + rng.normal(size=len(X))).astype(np.float32)
    model = ridge(0).fit(X, y)
    design = np.column_stack([X.astype(float), np.ones(len(X))])
    assert model.rank_ == 2
    np.testing.assert_allclose(model.coef_, np.linalg.lstsq(design, y)[0][:2], rtol=1e-6)


def test_five_million_float_rows_of_whole_numbers(rng):
    X = rng.integers(2000, 9001, size=(5_000_000, 3)).astype(np.float32)
    model = ridge(0).fit(X, X @ np.float32([3, -2, 5]) + 7)
    np.testing.assert_array_equal(model.coef_, [3, -2, 5])
    assert model.intercept_ == pytest.approx(7, abs=1e-6)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("standardize", [False, True])
def test_a_column_repeated_with_a_shift_is_dropped(rng, dtype, standardize):
    X = rng.normal(size=(30, 4)).astype(dtype)
    X[:, 3] = X[:, 0] + dtype(5)
    y = (X.sum(axis=1) + rng.normal(size=30)).astype(dtype)
    meant = decimals(X)
    meant[:, 3] = meant[:, 0]
    oracle = Exact(meant, y, standardize=standardize)
    factored = assert_keeps_promise(
        X, y, None, [0, 1e-9, 1], oracle=oracle, standardize=standardize
    )
    assert factored.rank == 3


@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
def test_a_full_set_of_dummies_gets_the_least_norm_solution(rng, scale):
    X = np.column_stack([np.eye(4)[np.arange(31) % 4], scale * rng.normal(size=31)])
    y = X @ [1, 2, 3, 4, 1 / scale] + rng.normal(size=31)
    assert assert_keeps_promise(X, y, alphas=[0, 1e-9, 1]).rank == 4


def test_whole_weights_act_as_repeated_rows(rng):
    X = rng.normal(size=(30, 3))
    weights = rng.integers(1, 21, size=30)
    y = np.where(weights > 10, X[:, 0], -X[:, 0]) + 0.1 * rng.normal(size=30)
    for standardize in (False, True):
        assert_keeps_promise(X, y, weights, [0, 5], standardize=standardize)
        weighted = ridge(5, standardize=standardize).fit(X, y, weights)
        repeated = ridge(5, standardize=standardize).fit(X.repeat(weights, 0), y.repeat(weights))
        np.testing.assert_allclose(weighted.coef_, repeated.coef_, rtol=1e-11)


@pytest.mark.parametrize("shape", [(50, 5), (10, 30)])
def test_shifting_the_target_moves_only_the_intercept(rng, shape):
    X = rng.normal(size=shape)
    y = np.round(64 * (X[:, 0] + rng.normal(size=len(X)))) / 64 + 1000
    before, after = ridge(50).fit(X, y), ridge(50).fit(X, y + 2.0**40)
    np.testing.assert_allclose(after.coef_, before.coef_, rtol=1e-11)
    assert after.intercept_ - 2.0**40 == pytest.approx(before.intercept_, abs=1e-3)


def test_degrees_of_freedom_with_a_narrow_column(rng):
    X = 1e-4 * rng.normal(size=(20, 1))
    hat_diagonal = path(X, rng.normal(size=20)).held_out([1e-8]).leverages
    squares = ((X - X.mean()) ** 2).sum()
    expected = 1 + squares / (squares + 1e-8)
    assert path(X, X[:, 0]).fit(1e-8).degrees_of_freedom_ == pytest.approx(expected, rel=1e-12)
    assert hat_diagonal.sum() == pytest.approx(expected, rel=1e-12)


def test_many_repeated_constant_and_nearly_equal_columns(rng):
    base = np.round(rng.normal(size=(300, 20)) * 2**10) / 2**10
    small = np.round(rng.normal(size=(300, 20)) * 2**10) / 2**30
    X = np.hstack([base + small, np.tile(base, 8), np.full((300, 20), 0.1)])
    y = base.sum(axis=1) + rng.normal(size=300)
    # Eight copies of a column share its coefficient equally, at an eighth of its penalty.
    exact = Exact(X[:, :40], y)
    exact.penalties[20:] /= 8
    factored = path(X, y)
    assert factored.rank == 40
    for alpha in (0, 1e-8, 1):
        theta = exact.fit(alpha)[0][0]
        expected = np.concatenate([theta[:20], np.tile(theta[20:] / 8, 8), np.zeros(20)])
        for model in (factored.fit(alpha), ridge(alpha).fit(X, y)):
            assert np.linalg.norm(model.coef_ - expected) <= 1e-10 * np.linalg.norm(expected)


MEMORY_PROBE = """
import resource, numpy as np, ridgeback
rng = np.random.default_rng(0)
X, y, w = rng.normal(size=(300_000, 4)), rng.normal(size=300_000), rng.random(300_000)
ridgeback.RidgeCV().fit(X[:30_000], y[:30_000])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for weights in (None, w):
    ridgeback.RidgeCV().fit(X, y, weights)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / X.nbytes)
"""


def test_a_tall_fit_needs_less_memory_than_its_input():
    assert float(subprocess.check_output([sys.executable, "-c", MEMORY_PROBE])) < 0.5


@pytest.mark.parametrize("targets", [9, 10, 11, 70])
def test_each_target_is_solved_as_if_alone(rng, targets):
    X, y = rng.normal(size=(10, 25)), rng.normal(size=(10, targets))
    alphas = rng.uniform(0.1, 10, targets)
    for given in (alphas[0], alphas):
        model = ridge(given).fit(X, y)
        for k, alpha in enumerate(np.broadcast_to(given, targets)):
            assert Exact(X, y[:, k]).coefficient_error(model.coef_[k], alpha) < 1e-10


@pytest.mark.parametrize("unit", [1e-150, 1e-30, 1e30, 1e150])
@pytest.mark.parametrize("shape", [(300, 4), (6, 12)])
def test_extreme_units_change_nothing_when_standardising(rng, unit, shape):
    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    X[2:, 1] = 0  # A sample of the rows takes this column for a constant.
    y += 3 * X[:, 0]
    usual = ridge_cv(standardize=True).fit(X, y)
    extreme = ridge_cv(standardize=True).fit(X * unit, y)
    assert extreme.best_score_ == pytest.approx(usual.best_score_, rel=1e-9)
    np.testing.assert_allclose(extreme.coef_ * unit, usual.coef_, rtol=1e-5)
