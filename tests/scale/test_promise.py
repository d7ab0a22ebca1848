"""The accuracy promise for rows that come in batches, against exact arithmetic."""

import json
import os
import pickle
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from exact import CAP, PROMISE, Exact, decimals
from problems import KINDS, everything
from scipy import sparse
from sklearn.base import clone

from ridgeback import AccuracyWarning, LinearRegression, Ridge, RidgeCV, Summary

SEEDS = range(int(os.environ.get("RIDGEBACK_TEST_SEEDS", "4")))
pytestmark = pytest.mark.filterwarnings("error::ridgeback.AccuracyWarning")


def cut(rng, X, y, weights=None, count=4):
    """Ragged batches, some of which may be empty."""
    ends = [0, *np.sort(rng.integers(len(X) + 1, size=count - 1)), len(X)]
    parts = [slice(*pair) for pair in pairwise(ends)]
    return [(X[at], y[at], None if weights is None else weights[at]) for at in parts]


def merged(rng, batches):
    """In a random tree. A pickle has only sums, so the fit cannot fall back on waiting rows."""
    parts = [pickle.loads(pickle.dumps(Summary(*batch))) for batch in batches]
    while len(parts) > 1:
        parts.append(parts.pop(rng.integers(len(parts))) + parts.pop(rng.integers(len(parts))))
    return parts[0]


def validated(alpha, settings, *data):
    """The scores at one penalty, and whether the fit says that they may fall short."""
    with warnings.catch_warnings(action="ignore"):
        model = RidgeCV([alpha], **settings).fit(*data)
    return model.validation_curve_.scores[0], bool(model.report_.accuracy_warning)


def draw(rng, kind, n, d, dtype, noise):
    X, weights = kind(rng, rng.normal(size=(n, d)).astype(dtype))
    X = X.astype(dtype)
    signal = (X - X.mean(0)) / (X.std(0) + 1e-30) @ rng.normal(size=(d, 2))
    return X, (signal + noise * rng.normal(size=(n, 2)) + 5).astype(dtype), weights


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_small_problems_of_every_kind(kind, seed):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    d = rng.integers(4, 7)
    n, d = [(3 * d, d), (d + 2, 2 * d), (d + rng.integers(3), d)][seed % 3]
    dtype = np.float32 if seed % 6 == 3 else np.float64
    X, y, weights = draw(rng, kind, n, d, dtype, 10.0 ** rng.uniform(-3, 0))
    centred = bool(rng.random() < 0.75)
    objective = {"fit_intercept": centred, "standardize": bool(rng.random() < 0.5)}
    exact = Exact(X, y, weights, **objective)
    if exact.is_near_rank_threshold(dtype):
        pytest.skip("a direction lies at the input's rounding, and the oracle would keep it")
    batches = cut(rng, X, y, weights, count=rng.choice([2, 4, 3 * n]))
    summary = merged(rng, batches)
    for_coefficients, for_validation = PROMISE[X.dtype]
    for alpha in (0, 10.0 ** rng.uniform(-9, -3), 10.0 ** rng.uniform(-2, 3)):
        with warnings.catch_warnings(action="ignore" if kind is everything else "error"):
            model = Ridge(alpha, **objective).fit(summary)
        assert exact.coefficient_error(model.coef_, alpha) <= for_coefficients
        scores, warned = validated(alpha, objective, batches)
        assert not warned or kind is everything
        tolerance = CAP if warned else for_validation
        np.testing.assert_allclose(scores, exact.leave_one_out(alpha), rtol=tolerance)


def chain(rng, X):
    """A smooth spectrum, over which no few columns are to blame."""
    turn = np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0]
    return X * np.logspace(0, -rng.uniform(2, 7), X.shape[1]) @ turn, None


def one_near_copy(rng, X):
    X[:, -1] = X[:, 0] - X[:, 1] + 10.0 ** -rng.uniform(2, 9) * X[:, -1]
    return X, rng.uniform(0.1, 3, len(X))


def common_trend(rng, X):
    """Each batch is far better conditioned than their union."""
    return X + 10.0 ** rng.uniform(3, 8) * (np.arange(len(X)) // 1100)[:, None], None


def copy_that_drifts(rng, X):
    """Dependent within each batch, but not over all."""
    X[:, -1] = X[:, 0] + 1e-6 * (np.arange(len(X)) // 1100)
    return X, None


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("kind", [*KINDS, chain, one_near_copy, common_trend, copy_that_drifts])
def test_batches_large_enough_for_a_plain_gram_pass(kind, seed):
    """The fit on arrays, which refines on the rows, stands for exact arithmetic at this size."""
    rng = np.random.default_rng([seed, len(kind.__name__)])
    noise = 10.0 ** rng.uniform(-7, 1)
    X, y, weights = draw(rng, kind, 3305, 12, np.float64, noise)
    objective = {"fit_intercept": bool(rng.random() < 0.75), "standardize": seed % 4 == 0}
    parts = [slice(first, first + 1100) for first in range(0, len(X), 1100)]
    batches = [(X[at], y[at], None if weights is None else weights[at]) for at in parts]
    sizes = X.std(0) if objective["fit_intercept"] else np.sqrt((X**2).mean(0))
    alphas = [0, 10.0 ** rng.uniform(-9, 1)]
    for alpha in alphas:
        whole = Ridge(alpha, **objective).fit(X, y, weights)
        model = Ridge(alpha, **objective).fit(batches)
        assert alpha > 0 or model.rank_ == whole.rank_
        error = np.linalg.norm((model.coef_ - whole.coef_) * sizes, axis=1)
        assert (error <= 1e-10 * np.linalg.norm(whole.coef_ * sizes, axis=1)).all()
        for criterion in ("gcv", "loo"):
            settings = {"criterion": criterion, **objective}
            expected, doubtful = validated(alpha, settings, X, y, weights)
            scores, warned = validated(alpha, settings, batches)
            np.testing.assert_allclose(scores, expected, rtol=CAP if doubtful or warned else 2e-8)


@pytest.mark.parametrize("kind", [chain, common_trend])
def test_large_ill_conditioned_batches_against_exact_arithmetic(kind):
    rng = np.random.default_rng(5)
    X, y, weights = draw(rng, kind, 2200, 9, np.float64, 0.5)
    model = LinearRegression()
    for at in (slice(1100), slice(1100, None)):
        model.partial_fit(X[at], y[at], None if weights is None else weights[at])
    assert Exact(X, y, weights).coefficient_error(model.coef_, 0) <= 1e-10


NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]


@pytest.mark.parametrize("name", NIST + [f"Wampler{k}" for k in range(1, 6)])
def test_nist_sets_row_by_row_and_repeated_in_large_batches(name):
    folder = Path(__file__).resolve().parents[3] / "shared/data/nist"
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    certified = json.loads((folder / "certified.json").read_text())[name]
    table = np.genfromtxt(folder / f"{name}.csv", delimiter=",", names=True)
    columns = [table[column] for column in table.dtype.names if column != "y"]
    X = np.column_stack([x**p for x in columns for p in range(1, certified["degree"] + 1)])
    y, centred = table["y"], certified["intercept"]
    rng = np.random.default_rng(0)
    single = merged(rng, [(X[[i]], y[[i]]) for i in range(len(y))])
    repeated = merged(rng, cut(rng, np.tile(X, (2000, 1)), np.tile(y, 2000)))
    exact = Exact(X, y, fit_intercept=centred)
    published = np.array(certified["coefficients"], float)
    for summary in (single, repeated):
        model = LinearRegression(fit_intercept=centred).fit(summary)
        assert exact.coefficient_error(model.coef_, 0) <= 1e-10
    model = LinearRegression(fit_intercept=centred).fit(single)
    ours = np.r_[model.intercept_, model.coef_][-len(published) :]
    # Rounding Filip's powers to double leaves its exact solution 7.6 digits.
    np.testing.assert_allclose(ours, published, rtol=1e-7 if name == "Filip" else 1e-13)


@pytest.mark.parametrize("shape", [(40, 8), (8, 20)])
def test_leave_one_out_without_noise_at_vanishing_penalties(shape):
    rng = np.random.default_rng(7)
    X = rng.normal(size=shape)
    y = X @ rng.normal(size=shape[1]) + 3
    for alpha in (1e-8, 1e-13, 0):
        score = -RidgeCV([alpha]).fit(cut(rng, X, y)).best_score_
        assert score == pytest.approx(Exact(X, y).leave_one_out(alpha)[0], rel=1e-8, abs=0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("rows", [30, 12_000])
def test_a_column_repeated_with_a_shift_and_a_full_set_of_dummies(dtype, rows):
    rng = np.random.default_rng(1)
    X = np.hstack([rng.normal(size=(rows, 9)), np.eye(3)[np.arange(rows) * 3 // rows]]).astype(
        dtype
    )
    X[:, 3] = X[:, 0] + dtype(5)
    y = (X.sum(axis=1) + rng.normal(size=rows)).astype(dtype)
    model = LinearRegression().fit(merged(rng, cut(rng, X, y)))
    assert (model.rank_, model.coef_.dtype) == (10, dtype)
    if rows == 30:
        meant = decimals(X)
        meant[:, 3] = meant[:, 0]
        assert Exact(meant, y).coefficient_error(model.coef_, 0) <= PROMISE[X.dtype][0]
    expected = LinearRegression().fit(X, y).coef_
    np.testing.assert_allclose(model.coef_, expected, atol=10 * PROMISE[X.dtype][0])


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_extreme_units_and_weights_that_differ_between_batches(unit):
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(40, 3)), rng.normal(size=40)
    X[:20, 1] = 0
    weights = np.repeat([1e-12, 1.0, 1e9, 0.0], 10)
    batches = [(X[k : k + 10] * unit, y[k : k + 10], weights[k : k + 10]) for k in range(0, 40, 10)]
    batches[1] = batches[1][:2]
    exact = Exact(X, y, weights, standardize=True)
    model = Ridge(3.0, standardize=True).fit(merged(rng, batches))
    assert exact.coefficient_error(model.coef_ * unit, 3.0) <= 1e-10
    curve = RidgeCV([3.0], standardize=True).fit(batches).validation_curve_
    np.testing.assert_allclose(curve.scores, exact.leave_one_out(3.0), rtol=1e-8)


def test_penalty_factors_many_targets_and_sparse_batches():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(2400, 6)) * (rng.random((2400, 6)) < 0.3)
    X[:, 5] = X[:, 0] + 1e-3 * X[:, 5]
    y = X @ rng.normal(size=(6, 70)) + rng.normal(size=(2400, 70))
    batches = [
        (sparse.csr_array(X[at]), y[at])
        for at in (slice(1100), slice(1100, 2390), slice(2390, None))
    ]
    factors, alphas = [0, 1, 100, 1e9, 1, 1], rng.uniform(0, 1e-9, 70)
    model = Ridge(alphas, penalty_factor=factors).fit(batches)
    for k in (0, 69):
        exact = Exact(X, y[:, k], penalty_factor=factors)
        assert exact.coefficient_error(model.coef_[k], alphas[k]) <= 1e-10
    tuned = RidgeCV([10], penalty_factor=factors)
    ours, whole = (clone(tuned).fit(*data) for data in ([batches], [X, y]))
    assert ours.best_score_ == pytest.approx(whole.best_score_, rel=1e-8)


def test_a_summary_says_when_it_has_too_few_digits():
    rng = np.random.default_rng(4)
    X, y = rng.normal(size=(30, 3)), rng.normal(size=30)
    X[:, 2] = X[:, 0] + 1e-13 * X[:, 2]
    summary = merged(rng, cut(rng, X, y))
    with pytest.warns(AccuracyWarning, match="nearly dependent"):
        assert Exact(X, y).coefficient_error(Ridge(0).fit(summary).coef_, 0) <= CAP
    assert Exact(X, y).coefficient_error(Ridge(1e-3).fit(summary).coef_, 1e-3) <= 1e-10


@pytest.mark.parametrize("nearness", [1, 0.1, 1e-3])
def test_float_batches_of_many_columns(nearness):
    """The best conditioned are summed in float."""
    rng = np.random.default_rng(6)
    X = rng.normal(size=(6000, 1)) * (nearness < 1) + nearness * rng.normal(size=(6000, 40)) + 3
    X, y = X.astype(np.float32), (X @ rng.normal(size=40) + 3 * rng.normal(size=6000))
    ours = RidgeCV([1e-3], criterion="gcv").fit(merged(rng, cut(rng, X, y)))
    exact = RidgeCV([1e-3], criterion="gcv").fit(X.astype(np.float64), y)
    assert np.linalg.norm(ours.coef_ - exact.coef_) <= 1e-5 * np.linalg.norm(exact.coef_)
    assert ours.best_score_ == pytest.approx(exact.best_score_, rel=1e-4)
