"""Dependent terms beside far units, dead columns and repeated rows, as real data has them."""

import numpy as np
import pandas as pd
import pytest
import realistic
from exact import Exact, assert_keeps_promise, path, ridge, ridge_cv

import ridgeback

needs_embeddings = pytest.mark.skipif(
    not realistic.EMBEDDINGS.exists(), reason="the embeddings in ../shared/data are absent"
)


def vectors(rng, rows=300, size=24, dtype=float):
    """Entry 5 has vanished, and entry 11 is faint. Both tell of y, so a fit is tempted by them."""
    X = rng.normal(size=(rows, size)) / 20
    y = 20 * X @ rng.normal(size=size) + 40 * (X[:, 5] + X[:, 11]) + rng.normal(size=rows)
    X[:, 5] *= 1e-32
    X[:, 11] *= 1e-7
    return X.astype(dtype), y


def assert_withstands_noise(predict, X):
    first = predict(X)
    noisy = X + 1e-6 * np.random.default_rng(0).normal(size=X.shape)
    assert np.abs(predict(noisy.astype(X.dtype)) - first).max() < 1e-3 * first.std()
    assert np.abs(predict(X.astype(np.float16).astype(X.dtype)) - first).max() < 0.02 * first.std()


@pytest.mark.parametrize("rows", [6, 12, 17, 20, 30, 60])
@pytest.mark.parametrize("revenue", [2e11, 1e18])
def test_full_indicators_beside_a_revenue(rows, revenue):
    X, y = realistic.business(np.random.default_rng(rows), rows, revenue)
    assert_keeps_promise(X, y, alphas=[0, 1e-3, 1])
    assert Exact(X, y).coefficient_error(ridgeback.LinearRegression().fit(X, y).coef_, 0) < 1e-10


@pytest.mark.parametrize("seed", range(10))
def test_many_such_rows_fit_as_scaled_columns_without_the_dependence_do(seed):
    X, y = realistic.business(np.random.default_rng(seed))
    full_rank = np.delete(X, [3, 6], axis=1)
    design = np.column_stack([np.ones(len(X)), (full_rank - full_rank.mean(0)) / full_rank.std(0)])
    expected = design @ np.linalg.lstsq(design, y)[0]
    fitted = ridgeback.LinearRegression().fit(X, y).predict(X)
    np.testing.assert_allclose(fitted, expected, atol=1e-10)
    tuned = ridge_cv().fit(X, y)
    np.testing.assert_allclose(
        tuned.predict(X), ridge(tuned.alpha_).fit(X, y).predict(X), atol=1e-9
    )


@pytest.mark.parametrize("unit", [1e-33, 1e-17, 1e-9, 1e17])
def test_repeated_rows_beside_a_column_of_another_size(unit):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 40)).repeat(3, axis=0), rng.normal(size=60)
    X[:, -1] *= unit
    exact = Exact(X, y)
    models = [
        ridge(1.0).fit(X, y),
        path(X, y).fit(1.0),
        ridge_cv(alphas=[1.0]).fit(X, y),
        ridge_cv(alphas=[1.0], cv=3).fit(X, y),
        ridge_cv(alphas=[1.0], criterion="gcv").fit(X, y),
        ridgeback.RidgeCV([1.0]).fit([(X[:30], y[:30]), (X[30:], y[30:])]),
    ]
    for model in models:
        assert exact.coefficient_error(model.coef_, 1.0) < 1e-10
    assert -models[2].best_score_ == pytest.approx(exact.criteria(1.0)["loo"][0], rel=1e-8)
    bayesian = ridgeback.BayesianRidge().fit(X, y)
    assert exact.coefficient_error(bayesian.coef_, bayesian.lambda_ / bayesian.alpha_) < 1e-10


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "estimator",
    [
        ridgeback.RidgeCV(),
        ridgeback.RidgeCV(criterion="evidence"),
        ridgeback.RidgeCV(cv=5, scoring="neg_median_absolute_error"),
        ridgeback.RidgeCV(standardize=True),
        ridgeback.RidgeCV(feature_groups=np.arange(24) // 12, standardize=True),
        ridgeback.Ridge(standardize=True, solver="cg"),
        ridgeback.LassoCV(standardize=True),
        ridgeback.KernelRidge(kernel="rbf", standardize=True),
        ridgeback.BayesianRidge(),
        ridgeback.AveragedSGDRegressor(),
        ridgeback.RidgeCV(features=ridgeback.features.Splines(), standardize=True),
        ridgeback.RidgeCV(features=ridgeback.features.Polynomial(2), standardize=True),
    ],
    ids=str,
)
def test_dead_entries_are_not_fitted(estimator, dtype):
    X, y = vectors(np.random.default_rng(1), dtype=dtype)
    assert_withstands_noise(estimator.fit(X, y).predict, X)


@pytest.mark.parametrize("run", [9, 30])
def test_a_run_of_dead_entries_is_not_fitted(run):
    X, y = vectors(np.random.default_rng(4), size=60)
    X[:, 20 : 20 + run] *= 1e-32
    assert_withstands_noise(ridgeback.RidgeCV(standardize=True).fit(X, y).predict, X)


def test_a_term_stays_unpenalised_in_float_of_tiny_units():
    rng = np.random.default_rng(5)
    X = rng.normal(size=(2000, 40))
    y, factors = X[:, 0] + rng.normal(size=2000), np.arange(40) > 0
    fits = [
        ridgeback.RidgeCV([1e5 * unit**2], penalty_factor=factors)
        .fit((X * unit).astype(np.float32), y)
        .coef_[0]
        * unit
        for unit in (1.0, 2.0**-70)
    ]
    assert fits == pytest.approx([np.polyfit(X[:, 0], y, 1)[0]] * 2, rel=1e-3)


@pytest.mark.parametrize("settings", [{}, {"formula": "y ~ ."}, {"auto": True}], ids=str)
def test_a_table_leaves_out_the_dead_entries_of_its_vector(settings):
    X, y = vectors(np.random.default_rng(2))

    def table(X):
        return pd.DataFrame(X).add_prefix("e").assign(size=1e6 * np.sin(np.arange(len(X))), y=y)

    model = ridgeback.fit(table(X), **({"target": "y"} | settings))
    assert_withstands_noise(lambda X: model.predict(table(X)), X)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("others", [1, 2, 30])
def test_a_share_beside_timestamps_is_fitted(others, standardize):
    rng = np.random.default_rng(3)
    times, share = rng.uniform(1.6e18, 1.7e18, (400, others)), rng.random(400)
    X, y = np.column_stack([times, share]), 5 * share + 0.1 * rng.normal(size=400)
    for estimator in (ridgeback.LinearRegression, ridgeback.RidgeCV):
        assert estimator(standardize=standardize).fit(X, y).coef_[-1] == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error", "neg_max_error"])
def test_a_tiny_penalty_needs_a_real_gain(scoring):
    """Too few columns make no vector, so only the search can pass over the tiny one."""
    chosen = {0: [], 3: []}
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X, noise = rng.normal(size=(100, 3)), rng.normal(size=100)
        for effect, alphas in chosen.items():
            y = X @ [1, 1, effect] + noise
            alphas.append(ridge_cv(scoring=scoring).fit(X * [1, 1, 1e-12], y).alpha_)
    assert np.mean(np.array(chosen[0]) < 1e-20) <= 0.1
    assert max(chosen[3]) < 1e-20


def test_of_penalties_that_tie_the_search_takes_no_tiny_one():
    """The error of these rows falls all the way to alpha 0, but only in its last digits."""
    rng = np.random.default_rng(5)
    X = rng.normal(size=(15, 60))
    X, y = np.vstack([X, X]), np.tile(X[:, 0], 2) + np.r_[1e-12 * np.arange(29), 0.1]  # No copies.
    model = ridge_cv().fit(X, y)
    assert model.alpha_ > 1e-8
    assert -model.best_score_ == pytest.approx(Exact(X, y).criteria(0)["loo"][0], rel=2e-3)


@needs_embeddings
def test_resampled_embeddings_classify_as_a_plain_solve_does():
    X, labels = realistic.embeddings()
    rows = np.random.default_rng(0).integers(600, size=600)
    with pytest.warns(ridgeback.DependenceWarning):
        model = ridgeback.RidgeClassifierCV().fit(X[rows], labels[rows])
    assert -0.2 < model.best_score_ < 0
    assert model.score(X[6000:], labels[6000:]) > 0.49
    centred = X[rows] - X[rows].mean(0, dtype=float)
    codes = np.where(labels[rows, None] == model.classes_, 1.0, -1)
    expected = np.linalg.solve(centred.T @ centred + model.alpha_ * np.eye(384), centred.T @ codes)
    np.testing.assert_allclose(model.coef_, expected.T, atol=1e-4)


@needs_embeddings
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "settings", [{"cv": 5}, {"cv": 3, "scoring": "f1_macro"}, {"standardize": True}], ids=str
)
@pytest.mark.filterwarnings("ignore::ridgeback.DependenceWarning")
def test_a_probe_on_embeddings_withstands_noise(settings, dtype):
    X, labels = realistic.embeddings()
    X = X.astype(dtype)
    model = ridgeback.RidgeClassifierCV(**settings).fit(X[:2000], labels[:2000])
    assert model.alpha_ > 1e-8
    assert_withstands_noise(model.decision_function, X[6000:])
