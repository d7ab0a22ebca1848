"""The shortcuts of one penalty on problems past the size at which every care is taken."""

import decimal
import pickle

import numpy as np
import pytest
from exact import DIGITS, ON_DEVICE, PROMISE, Exact, decimals, ridge, svd
from scipy import sparse

import ridgeback


def nearly_dependent(seed, rows, columns, trace, dtype=np.float64):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns))
    X = X + trace * rng.normal(size=X.shape) + rng.normal(size=columns)
    y = X @ rng.normal(size=columns) + rng.normal(size=rows) + 3 * (np.arange(rows) < rows / 2)
    return X.astype(dtype), y.astype(dtype), rng.uniform(0.2, 5, rows).astype(dtype)


@pytest.mark.parametrize("shape", [(3400, 6), (16, 1300)])
@pytest.mark.parametrize(("trace", "dtype"), [(1e-4, "f8"), (1e-8, "f8"), (1e-3, "f4")])
def test_nearly_dependent_columns_keep_the_promise_at_every_penalty(shape, trace, dtype):
    X, y, weights = nearly_dependent(shape[0], *shape, trace, dtype)
    exact = Exact(X, y, weights)
    for alpha in (1e-7, 1e-3, 1):
        model = ridge(alpha).fit(X, y, weights)
        assert exact.coefficient_error(model.coef_, alpha) <= PROMISE[X.dtype][0], model.report_


def test_the_rank_is_left_open_only_where_the_penalty_hides_it():
    X, y, _ = nearly_dependent(0, 3400, 6, 1)
    X = np.c_[X, X[:, 0] + 5]
    hidden, bare = ridge(10).fit(X, y), ridge(1e-9).fit(X, y)
    assert not hasattr(hidden, "rank_")
    assert bare.rank_ == 6
    for model in (hidden, bare):
        assert model.coef_[0] == pytest.approx(model.coef_[-1], rel=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_wide_sparse_rows_give_the_exact_answer(weighted, fit_intercept, offset):
    rng = np.random.default_rng(3)
    X = rng.normal(1, 1, (12, 300)) * (rng.random((12, 300)) < 0.02)
    X[:, 7] = fit_intercept * offset + rng.normal(size=12)
    y, weights = rng.normal(size=(12, 2)), rng.uniform(0.1, 9, 12) if weighted else None
    model = ridge(0.3, fit_intercept=fit_intercept).fit(sparse.csc_array(X), y, weights)
    exact = Exact(X, y, weights, fit_intercept)
    assert exact.coefficient_error(model.coef_, 0.3) <= 1e-10


@pytest.mark.parametrize("shape", [(900, 130), (60, 200)])
@pytest.mark.parametrize("spread", [1, 1e5])
def test_singular_values_come_on_demand_and_survive_pickling(shape, spread):
    rng = np.random.default_rng(1)
    X = rng.normal(size=shape) * np.geomspace(1, spread, shape[1])
    model = ridgeback.LinearRegression(**ON_DEVICE).fit(X, rng.normal(size=len(X)))
    expected = svd(X - X.mean(axis=0))[1][: model.rank_]
    X[:] = 0
    copy = pickle.loads(pickle.dumps(model))
    assert model.rank_ == min(shape[0] - 1, shape[1])
    np.testing.assert_allclose(model.singular_[: model.rank_], expected, rtol=1e-8)
    np.testing.assert_array_equal(copy.singular_, model.singular_)
    assert len(model.fit(X[:, :3] + rng.normal(size=(len(X), 3)), X[:, 0]).singular_) == 3


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("scale", [1, 2**12])
def test_a_dependency_is_kept_out_without_a_spectrum(dtype, scale):
    X, y, weights = nearly_dependent(2, 3000, 7, 1, dtype)
    X = np.c_[X, scale * (X[:, 0] - X[:, 1])]  # Dependent but for rounding.
    with decimal.localcontext(DIGITS):
        meant = np.c_[decimals(X[:, :7]), scale * (decimals(X[:, 0]) - decimals(X[:, 1]))]
    exact = Exact(meant, y, weights)
    for alpha in (1e-7 * scale**2, 1e-2):
        model = ridge(alpha).fit(X, y, weights)
        assert exact.coefficient_error(model.coef_, alpha) <= PROMISE[X.dtype][0], model.report_
    assert ridge(1e-7 * scale**2).fit(X, y, weights).solver_ == "cholesky"


@pytest.mark.parametrize("alpha", [1e-3, 0.05, 0.3, 30])
def test_normalised_embeddings_get_ridge_at_their_rank(alpha):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 240)) / np.sqrt(np.arange(1, 241)) @ svd(rng.random((240, 240)))[0]
    X = ((X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)).astype("f4")
    y = (X @ rng.normal(size=240) + rng.normal(size=2500)).astype("f4")
    u, s, vt = svd(X - X.mean(axis=0, dtype=float))
    expected = (s / (s**2 + alpha) * ((y - y.mean(dtype=float)) @ u))[:-1] @ vt[:-1]
    error = np.linalg.norm(ridge(alpha).fit(X, y).coef_ - expected)
    assert error <= 1e-5 * np.linalg.norm(expected)
