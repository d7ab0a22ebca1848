"""Gaps in the targets, new targets on a path, groups on folds, and the shares of the variance."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, signal, stats
from sklearn import linear_model, metrics
from sklearn.model_selection import KFold

import ridgeback

GRID = np.logspace(-2, 4, 13)
MSE = "neg_mean_squared_error"


def with_gaps(rng, columns):
    X = rng.normal(size=(60, columns))
    Y = X[:, :5] @ rng.normal(size=(5, 5)) + rng.normal(size=(60, 5))
    Y[:9, [0, 3]] = Y[rng.random(60) < 0.3, 1] = np.nan
    return X, Y


def own_rows(X, Y):
    return [(X[~np.isnan(y)], y[~np.isnan(y)]) for y in Y.T]


@pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
@pytest.mark.parametrize("columns", [8, 90])
def test_each_target_is_fitted_on_its_own_rows(columns):
    X, Y = with_gaps(np.random.default_rng(0), columns)
    given = ridgeback.Ridge([1, 2, 3, 4, 5]).fit(X, Y)
    tuned = ridgeback.RidgeCV(GRID, alpha_per_target=True).fit(X, Y)
    searched = ridgeback.RidgeCV(alpha_per_target=True).fit(X, Y)
    for k, rows in enumerate(own_rows(X, Y)):
        assert_allclose(given.coef_[k], linear_model.Ridge(k + 1).fit(*rows).coef_, atol=1e-9)
        peer = linear_model.RidgeCV(GRID).fit(*rows)
        assert (tuned.alpha_[k], tuned.best_score_[k]) == pytest.approx(
            (peer.alpha_, peer.best_score_)
        )
        assert_allclose(tuned.predict(X)[:, k], peer.predict(X), atol=1e-8)
        assert searched.best_score_[k] >= 1.001 * peer.best_score_
        assert tuned.score_targets(X, Y)[k] == pytest.approx(peer.score(*rows))


@pytest.mark.parametrize("grid", [GRID, None])
def test_targets_with_gaps_can_share_a_penalty(grid):
    X, Y = with_gaps(np.random.default_rng(1), 30)
    model = ridgeback.RidgeCV(grid).fit(X, Y)

    def score(alpha):
        return np.mean([linear_model.RidgeCV([alpha]).fit(*r).best_score_ for r in own_rows(X, Y)])

    assert model.best_score_ == pytest.approx(
        score(model.alpha_), rel=1e-8 if grid is GRID else 3e-3
    )
    assert model.best_score_ >= max(map(score, GRID)) * (1.003 if grid is None else 1 + 1e-9)


def test_an_empty_target_does_not_refuse_the_others():
    X, Y = with_gaps(np.random.default_rng(2), 8)
    Y[:, 2] = Y[:20, 4] = np.nan
    with pytest.warns(UserWarning, match=r"\[2\] have too few"):
        model = ridgeback.RidgeCV(cv=5, alpha_per_target=True).fit(X, Y)
    assert_array_equal(np.isnan(model.predict(X)).any(0), np.arange(5) == 2)
    assert_array_equal(np.isnan(model.best_score_), np.arange(5) == 2)
    assert model.score(X, Y) > 0.5
    assert model.score(X, np.nan_to_num(Y)) > 0
    Y[3, 0] = np.inf
    with pytest.raises(ValueError, match=r"y\[3, 0\]"):
        ridgeback.Ridge().fit(X, Y)


def test_gaps_leave_the_guards_of_a_search_in_place():
    X, Y = with_gaps(np.random.default_rng(5), 90)
    once = ridgeback.RidgeCV().fit(X, Y)
    with pytest.warns(ridgeback.DependenceWarning):
        twice = ridgeback.RidgeCV().fit(np.vstack([X, X]), np.vstack([Y, Y]))
    assert twice.best_score_ == pytest.approx(once.best_score_, rel=0.01)
    with pytest.warns(ridgeback.DependenceWarning):
        by_path = ridgeback.RidgePath(np.vstack([X, X]), np.tile(Y[:, 2], 2)).tune()
    assert by_path.best_score_ == pytest.approx(ridgeback.RidgeCV().fit(X, Y[:, 2]).best_score_)


def test_a_target_of_noise_is_not_at_the_edge_of_a_grid():
    rng = np.random.default_rng(3)
    X, Y = rng.normal(size=(200, 20)), rng.normal(size=(200, 30))
    with warnings.catch_warnings(action="error"):
        model = ridgeback.RidgeCV(np.logspace(0, 5, 11), alpha_per_target=True).fit(X, Y)
    assert (model.alpha_ == 1e5).any()
    with pytest.warns(ridgeback.GridEdgeWarning):
        ridgeback.RidgeCV([1e-3, 1e-2], alpha_per_target=True).fit(X, Y + X[:, :1])


@pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_new_targets_on_a_path_get_what_a_new_fit_does(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, (40, 150)[seed % 2])).astype(("f8", "f4")[seed % 3 == 0])
    weights = rng.integers(4, size=90) + 0.0 if seed % 4 > 1 else None
    factors = np.r_[0, np.ones(X.shape[1] - 1)] if seed % 5 == 0 else None
    settings = {"standardize": seed > 5, "penalty_factor": factors}
    path = ridgeback.RidgePath(X, rng.normal(size=90), weights, **settings)
    for count, cv in [(1, 3), (200, 3), (3, 3), (2, 4), (2, None)]:
        Y = 100 + X[:, :count].sum(1, keepdims=True) + rng.normal(size=(90, count))
        options = {"cv": cv, "alpha_per_target": True}
        ours = path.with_targets(Y).tune(GRID, **options)
        fresh = ridgeback.RidgeCV(GRID, **options, **settings).fit(X, Y, weights)
        assert_allclose(ours.best_score_, fresh.best_score_, atol=2e-4 if seed % 3 == 0 else 1e-8)
        assert np.median(abs(ours.coef_ - fresh.coef_)) < 1e-5


def test_delays_stay_within_their_runs():
    found = ridgeback.features.delayed(np.arange(1.0, 6)[:, None], [0, 1, -2, 9], list("aaabb"))
    assert_array_equal(found.T, [[1, 2, 3, 4, 5], [0, 1, 2, 0, 4], [3, 0, 0, 0, 0], [0] * 5])
    mixed = ridgeback.features.delayed(np.arange(1.0, 6)[:, None], [1], list("ababa"))
    assert_array_equal(mixed[:, 0], [0, 0, 1, 2, 3])


@pytest.mark.parametrize("columns", [10, 60])
@pytest.mark.parametrize("apart", [False, True])
def test_groups_on_folds_get_the_score_of_refits(columns, apart):
    rng = np.random.default_rng(4)
    X, groups = rng.normal(size=(120, 3 * columns)), np.repeat(list("abc"), columns)
    noise = signal.lfilter([1], [1, -0.5], rng.normal(size=(120, 3)), axis=0)
    Y = X[:, :columns] @ rng.normal(size=(columns, 3)) / columns**0.5 * 2 + noise
    settings = {"cv": 4, "scoring": MSE, "alpha_per_target": apart}
    model = ridgeback.RidgeCV(feature_groups=groups, **settings).fit(X, Y)
    plain = ridgeback.RidgeCV(**settings).fit(X, Y)
    assert np.mean(model.best_score_) > 0.95 * np.mean(plain.best_score_)
    scores = []
    for k, alphas in enumerate(np.broadcast_to(model.group_alphas_, (3, 3))):
        scaled, y = X / np.sqrt(np.repeat(alphas, columns)), Y[:, k]
        errors = [
            metrics.mean_squared_error(
                y[b], linear_model.Ridge().fit(scaled[a], y[a]).predict(scaled[b])
            )
            for a, b in KFold(4).split(X)
        ]
        scores.append(-np.mean(errors))
        assert_allclose(
            model.predict(X)[:, k], linear_model.Ridge().fit(scaled, y).predict(scaled), atol=1e-7
        )
    assert_allclose(model.best_score_, scores if apart else np.mean(scores), rtol=1e-7)
    assert_allclose(model.group_degrees_of_freedom_.sum(-1) + 1, model.degrees_of_freedom_)
    parts = model.predict_by_group(X)
    assert_allclose(parts.sum(0) + model.intercept_, model.predict(X), atol=1e-10)
    assert_allclose(parts[1], X[:, groups == "b"] @ model.coef_[:, groups == "b"].T, atol=1e-10)


@pytest.mark.parametrize(("rows", "covariates"), [(120, 0), (120, 2), (700, 0)])
def test_variance_shares_and_tests_are_those_of_a_mixed_model(rows, covariates):
    rng = np.random.default_rng(rows)
    G, C = rng.normal(size=(rows, rows + 50)), rng.normal(size=(rows, covariates))
    y = G @ rng.normal(size=rows + 50) / rows**0.5 + C.sum(1) + rng.normal(size=rows)
    X, factors = np.column_stack([C, G]), np.r_[np.zeros(covariates), np.ones(rows + 50)]
    fixed = np.column_stack([np.ones(rows), C])
    free = np.linalg.svd(fixed)[0][:, 1 + covariates :]
    e, U = np.linalg.eigh(free.T @ G @ G.T @ free)
    squares = (U.T @ free.T @ y) ** 2

    def deviance(share):
        variances = share * e / e.mean() + 1 - share
        return len(e) * np.log((squares / variances).mean()) + np.log(variances).sum()

    share = optimize.minimize_scalar(deviance, bounds=(0, 1), options={"xatol": 1e-9}).x
    alpha = e.mean() * (1 - share) / share
    noise = (squares / (1 + e / alpha)).mean()
    curvature = (deviance(share - 1e-4) - 2 * deviance(share) + deviance(share + 1e-4)) / 2e-8
    found = ridgeback.RidgeCV(penalty_factor=factors).fit(X, y).variance_shares_
    assert_allclose(found, (noise, share, curvature**-0.5), rtol=2e-3)
    assert_allclose(
        ridgeback.RidgePath(X, y, penalty_factor=factors).variance_shares(), found, rtol=1e-4
    )
    if covariates:
        whitened = np.linalg.solve(np.eye(rows) + G @ G.T / alpha, fixed)
        inverse = np.linalg.inv(fixed.T @ whitened)
        t = (inverse @ whitened.T @ y / np.sqrt(noise * inverse.diagonal()))[1:]
        with warnings.catch_warnings(action="ignore"):
            given = ridgeback.Ridge(alpha, penalty_factor=factors).fit(X, y).inference(X, y)
            tuned = ridgeback.RidgeCV(penalty_factor=factors).fit(X, y).inference(X, y)
        assert_allclose(given.p_values[1:3], 2 * stats.t.sf(abs(t), len(e)), rtol=1e-5)
        assert_allclose(tuned.t_values[1:3], t, rtol=0.1)
        assert np.isnan(tuned.p_values[3:]).all()
