"""The accuracy promise on seeded problems of every awkward kind, against exact arithmetic."""

import os

import numpy as np
import pytest
import sweep
from exact import Exact, assert_keeps_promise, path, ridge, ridge_cv
from problems import FIRST_REAL_SEED, KINDS, LAYOUTS, Problem, pick

import ridgeback

SEEDS = range(int(os.environ.get("RIDGEBACK_TEST_SEEDS", "6")))
# Each needs a remedy that few others do.
RARE = [5, 14, 35, 37, 47, 49, 70, 117, 134, 137, 160, 166, 200, 210, 228, 250, 257, 274, 290]
RARE += [2095, 2169, 2197, 2227, 2229, 2249, 2336, 3001, 4415, 4477, 4992, 5619, 6215, 6570]
RARE += [10007, 10157, 10252, 10272, 10399, 10498, 10508, 10514, 10666, 10886, 11029, 11048, 11184]
RARE += [12135, 12321, 12784, 13306, 13436, 13535, 13614, 13863, 14071, 14151, 14472]
RARE += [30843, 30985, 31018, 31750, 31799, 32042, 33003, 33150, 33524, 33645, 33653, 33681]
WARNED = [13555]  # Batches are just short of the promise here, and say so.


@pytest.mark.parametrize(
    "seed", sorted({*SEEDS, *(FIRST_REAL_SEED + s for s in SEEDS), *RARE, *WARNED})
)
def test_crossed_traits_keep_every_promise(seed):
    findings = sweep.findings(seed)
    assert not [found for found in findings if found.fails]
    if seed in RARE and not any(found.at_rank_threshold for found in findings):
        excused = [found for found in findings if not found.error <= found.promised]
        assert all(found.what.startswith("kernel") for found in excused)


@pytest.mark.parametrize("shape", [(9, 3), (5, 8)])
@pytest.mark.parametrize("alpha", [0, 0.3])
def test_the_oracles_hat_matrix_agrees_with_its_refits(shape, alpha):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=shape), rng.normal(size=shape[0]), rng.random(shape[0])
    copies = 1 + np.arange(len(X)) % 2
    refits = Exact(X.repeat(copies, 0), y.repeat(copies), (weights / 2).repeat(copies))
    quick = Exact(X, y, weights / 2 * copies).criteria(alpha, copies)["loo"]
    assert quick == pytest.approx(refits.leave_one_out(alpha), rel=1e-13)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_wide_rows_that_only_an_unpenalised_level_explains(dtype):
    rng = np.random.default_rng(1)
    levels = np.eye(4)[[0, 1, 2, 2, 2, 3, 3, 3, 3]]
    X, y = np.hstack([levels, rng.normal(size=(9, 12))]).astype(dtype), rng.normal(size=(9, 2))
    factors, weights = [0] * 4 + [1] * 12, rng.uniform(0.5, 2, 9)
    assert_keeps_promise(X, y.astype(dtype), weights, [0, 1e-6, 3], penalty_factor=factors)


@pytest.mark.parametrize("alpha", [1e-4, 1.0])
@pytest.mark.parametrize("unit", [1e5, 1e10])
def test_many_such_rows_beside_a_large_term(alpha, unit):
    """Without its row, a level's term is 0, so the other terms predict that row."""
    rng = np.random.default_rng(2)
    others = rng.normal(size=(70, 300)) * np.r_[unit, np.ones(299)]
    X, y = np.hstack([np.eye(70)[:, :30], others]), rng.normal(size=70)
    model = ridgeback.RidgeCV([alpha], penalty_factor=np.arange(330) >= 30, store_cv_results=True)
    rest = Exact(others[30:], y[30:])
    expected = (y[:30] - ridge(alpha).fit(others[30:], y[30:]).predict(others[:30])) ** 2
    assert rest.coefficient_error(ridge(alpha).fit(others[30:], y[30:]).coef_, alpha) < 1e-10
    assert model.fit(X, y).cv_results_.ravel()[:30] == pytest.approx(expected, rel=1e-7)


def test_rows_too_many_to_keep_rotated():
    rng = np.random.default_rng(2)
    X = 1e9 + rng.normal(size=(40, 8))
    y = X @ rng.normal(size=8) + 1e-3 * rng.normal(size=40)
    model = ridge_cv(alphas=[1e-3], fit_intercept=False).fit(
        np.tile(X, (7000, 1)), np.tile(y, 7000)
    )
    expected = Exact(X, y, np.full(40, 7000), fit_intercept=False).criteria(1e-3, 7000)["loo"]
    assert model.validation_curve_.scores == pytest.approx(expected, rel=1e-8)


def test_rows_that_differ_in_one_tiny_entry():
    """Two rows differ in one tiny entry, and the others have exactly no part in that direction."""
    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(6, 10)), rng.normal(size=6)
    X[1], X[:, -1] = X[0], 1e-11 * np.eye(6)[0]
    X[1, -1] = 0
    expected = [Exact(X, y).leave_one_out(alpha)[0] for alpha in (0, 1)]
    assert path(X, y).validate([0, 1]).scores == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_coefficients_and_leave_one_out_are_exact(kind, seed):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    d = rng.integers(4, 8)
    n, d = [(3 * d, d), (d + 2, 3 * d), (d + rng.integers(3), d)][seed % 3]
    dtype = np.float32 if seed % 4 == 3 else np.float64
    X, weights = kind(rng, rng.normal(size=(n, d)).astype(dtype))
    X = LAYOUTS[pick(rng, ["rows", "columns", "spaced", "backwards"])](X.astype(dtype))
    signal = (X - X.mean(0)) / (X.std(0) + 1e-30) @ rng.normal(size=(d, 2))
    y = (signal + 10.0 ** rng.uniform(-3, 0) * rng.normal(size=(n, 2)) + 5).astype(dtype)
    fit_intercept = bool(rng.random() < 0.75)
    assert_keeps_promise(
        X,
        y,
        weights,
        alphas=[0, 10.0 ** rng.uniform(-9, -3), 10.0 ** rng.uniform(-2, 3)],
        fit_intercept=fit_intercept,
        standardize=bool(rng.random() < 0.5),
    )


@pytest.mark.parametrize("unit", [2.0**-660, 2.0**660])
@pytest.mark.parametrize("shape", [(2000, 4), (30, 4), (5, 9)])
def test_units_whose_squares_leave_the_range_of_double(unit, shape):
    rng = np.random.default_rng(4)
    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    X[0] *= 1e5
    expected = np.linalg.svd(X, compute_uv=False)
    for data in ([X * unit, y], [[(X * unit, y)]]):
        model = ridgeback.LinearRegression(fit_intercept=False).fit(*data)
        np.testing.assert_allclose(model.singular_ / unit, expected, rtol=1e-5)
    scores = path(X * unit, y).validate([0]).scores
    assert scores == pytest.approx(Exact(X, y).criteria(0)["loo"], rel=1e-8)


@pytest.mark.parametrize("seed", [3871, 4826, 5119, 5735, 5897])
def test_leave_one_out_where_unpenalised_terms_fit_rows_exactly(seed):
    found = [f for f in sweep.criteria(Problem.draw(seed)) if f.what == "loo"]
    assert len(found) == 3
    assert all(f.error <= f.promised for f in found)


@pytest.mark.parametrize("seed", [3001, 5052, 5243, 5624, 5973, 6141])
def test_leave_one_out_without_a_penalty_where_extreme_rows_share_directions(seed):
    found = next(f for f in sweep.criteria(Problem.draw(seed)) if f.what == "loo")
    assert found.alpha == 0
    assert found.error <= found.promised
