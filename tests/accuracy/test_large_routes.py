"""The routes that only large problems take, each against plain solves."""

import warnings

import numpy as np
import pandas as pd
import pytest
import realistic
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import ndimage, sparse

import ridgeback


def solved(X, y, alpha, weights=None, factors=1.0):
    """Coefficients, intercept and leave-one-out residuals, from the normal equations."""
    weights = np.ones(len(X)) if weights is None else weights
    A = np.column_stack([np.ones(len(X)), X])
    penalty = np.diag(np.r_[0, alpha * factors * np.ones(X.shape[1])])
    inverse = np.linalg.inv((A.T * weights) @ A + penalty)
    theta = inverse @ (A.T * weights) @ y
    slack = 1 - weights * ((A @ inverse) * A).sum(1)
    return theta[1:], theta[0], ((y - A @ theta).T / slack).T


def fold_errors(X, Y, splits, alphas):
    """Each target's mean squared error on the folds at its own alpha, by an SVD of each."""
    errors = []
    for train, test in splits:
        centre, mean = X[train].mean(0), Y[train].mean(0)
        U, s, Vt = np.linalg.svd(X[train] - centre, full_matrices=False)
        theta = Vt.T @ (s[:, None] / (s[:, None] ** 2 + alphas) * (U.T @ (Y[train] - mean)))
        errors.append((((X[test] - centre) @ theta + mean - Y[test]) ** 2).mean(0))
    return np.mean(errors, axis=0)


def runs_of(rows, count=4):
    run = np.arange(rows) * count // rows
    return [(np.flatnonzero(run != k), np.flatnonzero(run == k)) for k in range(count)]


def smooth_columns(rng, rows, width):
    base = ndimage.gaussian_filter1d(rng.normal(size=(rows, width)), 3, axis=0)
    return ridgeback.features.delayed(base / base.std(0), range(6))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("rows", "width"), [(560, 150), (1300, 70)])
def test_a_search_on_folds_of_smooth_columns_is_exact(rows, width, dtype):
    rng = np.random.default_rng(rows)
    X = smooth_columns(rng, rows, width).astype(dtype)
    Y = (X[:, :40] @ rng.normal(size=(40, 600)) / 9 + rng.normal(size=(rows, 600))).astype(dtype)
    splits, score = runs_of(rows), "neg_mean_squared_error"
    model = ridgeback.RidgeCV(cv=splits, scoring=score, alpha_per_target=True).fit(X, Y)
    assert model.report_.method == "eigen" or (dtype == np.float64 and rows > X.shape[1])
    X, Y = X.astype(float), Y.astype(float)
    tolerance = 1e-4 if dtype == np.float32 else 1e-8
    assert_allclose(-model.best_score_, fold_errors(X, Y, splits, model.alpha_), rtol=tolerance)
    for alpha in (1e-3, 1e2, 1e3, 1e5):
        assert (-model.best_score_ < 1.005 * fold_errors(X, Y, splits, alpha)).all()
    expected = solved(X, Y[:, 7], model.alpha_[7])[0]
    assert np.linalg.norm(model.coef_[7] - expected) < tolerance / 10 * np.linalg.norm(expected)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_search_finds_a_signal_under_the_penalties_that_it_starts_with(dtype):
    rng = np.random.default_rng(1)
    X, duration = rng.normal(size=(1500, 420)), rng.normal(size=1500)
    X[:, 1] = X[:, 0] + (1e-4 if dtype == np.float32 else 1e-6) * duration
    X[:, 3] = X[:, 2]
    y = X[:, 4:].sum(1) / 30 + 2 * duration + rng.normal(size=1500)
    model = ridgeback.RidgeCV(cv=3).fit(X.astype(dtype), y)
    assert model.best_score_ > 0.6


def test_a_search_finds_a_signal_under_the_gram_matrixs_rounding():
    rng = np.random.default_rng(8)
    Z, turn = rng.normal(size=(900, 410)), np.linalg.qr(rng.normal(size=(410, 410)))[0]
    y = Z @ rng.normal(size=410) / 20 + 0.05 * rng.normal(size=900)
    X = (Z * np.repeat([1, 1e-9], 205)) @ turn
    with warnings.catch_warnings(action="ignore"):
        assert ridgeback.RidgeCV(cv=3).fit(X, y).best_score_ > 0.95


def with_a_long_category(rng, rows=3200, levels=1650):
    """Numbers, a short category and a long one, in which some rows have no level."""
    level, other = rng.integers(-20, levels, size=rows), rng.integers(4, size=rows)
    numbers = rng.normal(size=(rows, 3)) * [1, 1e4, 1] + [0, 0, 1e3]
    X = np.column_stack([numbers, level[:, None] == np.arange(levels), np.eye(4)[other]])
    return X, numbers[:, 0] + rng.normal(size=levels)[level] + other + rng.normal(size=rows)


@pytest.mark.parametrize("kind", ["plain", "weighted", "standardised", "apart"])
def test_leave_one_out_with_a_long_category_is_exact(kind):
    rng = np.random.default_rng(2)
    X, y = with_a_long_category(rng)
    Y = np.column_stack([y, y + 3 * rng.normal(size=len(y))])
    weights = rng.integers(4, size=len(y)) / 2 if kind == "weighted" else None
    settings = {"standardize": kind == "standardised", "alpha_per_target": kind == "apart"}
    model = ridgeback.RidgeCV(**settings).fit(sparse.csr_array(X), Y, weights)
    assert model.report_.method == "absorbed"
    factors = np.maximum(X.var(0), 1e-9) if kind == "standardised" else 1.0
    alpha = np.ravel(model.alpha_)[-1]
    X = X - (centre := X.mean(0))

    def error(alpha):
        squares = solved(X, Y, alpha, weights, factors)[2] ** 2
        return (squares.T * (1 if weights is None else weights))[int(kind == "apart") :].mean()

    assert -np.ravel(model.best_score_)[-1] == pytest.approx(error(alpha), rel=1e-8)
    assert error(alpha) < min(error(alpha * 1.1), error(alpha / 1.1))
    theta, intercept, _ = solved(X, Y[:, 1], alpha, weights, factors)
    assert_allclose(model.coef_[1], theta, atol=1e-8)
    assert model.intercept_[1] == pytest.approx(intercept - centre @ theta, rel=1e-7)


@pytest.mark.parametrize("classify", [False, True])
def test_a_table_with_a_long_category_holds_out_every_row(classify):
    rng = np.random.default_rng(3)
    level, x = rng.integers(1700, size=9000), rng.normal(size=9000)
    y = x + rng.normal(size=1700)[level] + rng.normal(size=9000)
    table = pd.DataFrame({"x": x, "g": [f"g{k}" for k in level], "y": y > 0 if classify else y})
    result = ridgeback.fit(table, target="y", classify=classify)
    assert (result.routes["method"], result.routes["validation"]) == ("absorbed", "loo")
    direct = ridgeback.fit(table, target="y", classify=classify, solver="direct")
    ours, theirs = (one.to_dict()["targets"][0] for one in (result, direct))
    for key in ("alpha", "degrees_of_freedom")[: 2 - classify]:
        assert ours[key] == pytest.approx(theirs[key], rel=1e-4)
    numbers = (one.held_out().select_dtypes("float") for one in (result, direct))
    assert_allclose(*numbers, atol=1e-4)


@pytest.mark.parametrize("cov", ["HC1", "cluster"])
def test_robust_errors_with_many_levels_are_statsmodels(cov):
    rng = np.random.default_rng(4)
    level, x, w = rng.integers(300, size=4000), rng.normal(5, 1, 4000), rng.uniform(1, 3, 4000)
    X = np.column_stack([x, np.eye(300)[level][:, 1:]])
    y, clusters = x + level % 7 + x * rng.normal(size=4000), rng.integers(500, size=4000)
    own, peer = ({"clusters": clusters}, {"groups": clusters}) if cov == "cluster" else ({}, {})
    rows = sparse.csr_array(X)
    found = ridgeback.LinearRegression().fit(rows, y, w).inference(rows, y, w, cov=cov, **own)
    expected = sm.WLS(y, sm.add_constant(X), w).fit(cov_type=cov, cov_kwds=peer)
    assert_allclose(found.std_errors, expected.bse, rtol=1e-8)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.int16, np.float16])
@pytest.mark.parametrize("shape", [(70, 4300), (200, 9)], ids=["wide", "tall"])
@pytest.mark.parametrize("seed", range(6))
def test_narrow_numbers_give_what_their_doubles_do(dtype, shape, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-128, 128, shape).astype(dtype) if seed % 2 else rng.integers(3, size=shape)
    X = np.asarray(X, dtype, order="CF"[seed // 3])[:: -1 if seed == 2 else 1]
    X[:, 4] = 1
    y, weights = rng.normal(size=len(X)) + X[:, 0] / 50, rng.integers(3, size=len(X)) + 0.0
    weights = weights if seed in (1, 4) else None
    factors = np.r_[0, 0, np.ones(shape[1] - 2)] if seed in (0, 1) else None
    settings = {"penalty_factor": factors, "fit_intercept": seed != 3, "standardize": seed == 5}
    ours, theirs = (
        ridgeback.Ridge(30, **settings).fit(A, y, weights) for A in (X, X.astype(float))
    )
    assert np.linalg.norm(ours.coef_ - theirs.coef_) <= 1e-9 * np.linalg.norm(theirs.coef_)
    assert_allclose(ours.predict(X), theirs.predict(X.astype(float)), atol=1e-8)


NAMES = [
    "AveragedSGDRegressor",
    "BayesianRidge",
    "ConstrainedRidge",
    "ElasticNetCV",
    "KernelRidge",
    "KernelRidgeCV",
    "Lasso",
    "LinearRegression",
    "RidgeCV",
    "RidgeClassifier",
    "RidgeClassifierCV",
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_every_estimator_takes_narrow_numbers(name):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(80, 12)).astype(np.int8)
    y = (X[:, 0] + rng.normal(size=80) > 1) * 1.0
    make = getattr(ridgeback, name)
    variants = [{}] + [{"features": ridgeback.features.Polynomial(2)}] * (name == "RidgeCV")
    for settings in variants + [{"store_held_out": True, "cv": 3}] * (name == "RidgeCV"):
        if "random_state" in make().get_params():
            settings["random_state"] = 0
        ours, theirs = (make(**settings).fit(A, y) for A in (X, X.astype(float)))
        assert_allclose(ours.predict(X), theirs.predict(X.astype(float)), atol=1e-6)
    if hasattr(ours, "partial_fit"):
        ours, theirs = (make().partial_fit(A, y, **classes_of(name)) for A in (X, X.astype(float)))
        assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-6)


def test_paths_and_kernels_do_not_answer_in_a_narrow_type():
    rng = np.random.default_rng(0)
    X, y = rng.integers(100, size=(40, 5)).astype(np.int8), rng.normal(size=40)
    assert_allclose(ridgeback.lasso_path(X, y)[1], ridgeback.lasso_path(X * 1.0, y)[1], atol=1e-9)
    for kernel in ("linear", np.dot):
        ours, theirs = (ridgeback.KernelRidge(kernel=kernel).fit(A, y) for A in (X, X * 1.0))
        assert_allclose(ours.predict(X), theirs.predict(X * 1.0), atol=1e-6)
    single = ridgeback.KernelRidge().fit(X.astype(np.float32), y)
    assert_allclose(single.predict(X), single.predict(X * 1.0), atol=1e-6)


def classes_of(name):
    return {"classes": [0.0, 1.0]} if "Classifier" in name else {}


def test_copies_in_wide_data_are_held_out_together():
    X, labels = realistic.documents(np.random.default_rng(5), rows=450, words=900)
    with pytest.warns(ridgeback.DependenceWarning):
        model = ridgeback.RidgeCV().fit(X, labels * 1.0)
    X, first, counts = np.unique(X.toarray(), axis=0, return_index=True, return_counts=True)
    residuals = solved(X, labels[first] * 1.0, model.alpha_, counts * 1.0)[2]
    assert -model.best_score_ == pytest.approx(counts @ residuals**2 / 450, rel=1e-8)


def test_the_lasso_fits_many_targets_as_it_does_each():
    rng = np.random.default_rng(6)
    X, Y = rng.normal(size=(300, 8)), rng.normal(size=(300, 600))
    together, alone = (ridgeback.Lasso(0.05, tol=1e-10).fit(X, y) for y in (Y, Y[:, 555]))
    assert_allclose(together.coef_[555], alone.coef_, atol=1e-7)


def test_the_lasso_reaches_the_levels_of_a_long_category():
    rng = np.random.default_rng(7)
    level, x = rng.integers(400, size=6000), rng.normal(size=6000)
    y = 5 * x + rng.normal(size=400)[level] + rng.normal(size=6000)
    table = pd.DataFrame({"x": x, "g": [f"g{k}" for k in level], "y": y})
    assert "RMSE 1.0" in str(ridgeback.fit(table, target="y", lasso=True))
