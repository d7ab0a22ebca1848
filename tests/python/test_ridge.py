"""LinearRegression, Ridge and RidgePath against scikit-learn and direct solves."""

import gc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from refitting import assert_close, assert_same_attributes, held_out, problem, solve, weights_for
from sklearn import linear_model

from ridgeback import (
    AccuracyWarning,
    LinearRegression,
    Report,
    Ridge,
    RidgeCV,
    RidgePath,
    ridge_regression,
)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    rows=st.integers(2, 40),
    columns=st.integers(1, 25),
    targets=st.none() | st.integers(2, 4),
    alpha=st.floats(1e-3, 1e4),
    weighted=st.booleans(),
    fit_intercept=st.booleans(),
    order=st.sampled_from("CF"),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_ridge_is_the_direct_solve(
    rows, columns, targets, alpha, weighted, fit_intercept, order, dtype
):
    X, y = (np.asarray(a, dtype, order=order) for a in problem(rows, columns, targets))
    weights = weights_for(X) if weighted else None
    ridge = Ridge(alpha, fit_intercept=fit_intercept).fit(X, y, weights)
    coefficients, intercept = solve(X, y, alpha, weights, fit_intercept)
    tolerance = 1e-4 if dtype == np.float32 else 1e-9
    assert_close(ridge.coef_.T, coefficients, tolerance)
    assert_close(ridge.predict(X), X @ coefficients + intercept, tolerance)
    assert ridge.lambda_ == pytest.approx(alpha / (weights.sum() if weighted else rows))
    assert ridge.rank_ == min(rows - fit_intercept, columns)


@pytest.mark.parametrize("shape", [(40, 5), (6, 15)])
@pytest.mark.parametrize("weighted", [False, True])
def test_least_squares_matches_scikit_learn(shape, weighted):
    X, y = problem(*shape, targets=2)
    weights = weights_for(X) if weighted else None
    ours = LinearRegression().fit(X, y, weights)
    theirs = linear_model.LinearRegression().fit(X, y, weights)
    assert_same_attributes(ours, theirs, "rank_", "singular_")
    assert ours.lambda_ == 0
    assert ours.degrees_of_freedom_ == pytest.approx(theirs.rank_ + 1)


@pytest.mark.parametrize("targets", [9, 10, 11])
def test_each_target_is_solved_alone(targets):
    X, y = problem(10, 25, targets)
    for alpha in (2.0, np.logspace(-1, 2, targets)):
        ridge = Ridge(alpha).fit(X, y)
        each = np.broadcast_to(alpha, targets)
        assert_close(ridge.coef_, [solve(X, y[:, k], each[k])[0] for k in range(targets)])
        assert_close(ridge.lambda_, alpha / 10)


def test_standardizing_penalises_scaled_columns_and_answers_in_the_users_units():
    X, y = problem()
    X *= np.logspace(-3, 3, 5)
    weights = weights_for(X)
    scales = np.sqrt(np.cov(X.T, aweights=weights, bias=True).diagonal())
    ridge = Ridge(30, standardize=True).fit(X, y, weights)
    coefficients, intercept = solve(X / scales, y, 30, weights)
    assert_close(ridge.coef_ * scales, coefficients)
    assert_close(ridge.intercept_, intercept)


def test_one_number_weighs_every_row():
    X, y = problem()
    assert_close(Ridge(6).fit(X, y, sample_weight=3).coef_, solve(X, y, 2)[0])


def test_a_shortfall_in_accuracy_is_a_warning_at_the_callers_line(monkeypatch):
    shortfall = Report("columns", "svd", "float64", 0, 1, "only 3 digits")
    monkeypatch.setattr(Report, "of", lambda report: shortfall)
    for estimator in (LinearRegression(), Ridge(), RidgeCV()):
        with pytest.warns(AccuracyWarning, match="only 3 digits") as caught:
            estimator.fit(*problem())
        assert caught[0].filename == __file__


@pytest.mark.parametrize("shape", [(40, 5), (8, 20)])
def test_a_path_answers_below_between_and_above_its_points(shape):
    X, y = problem(*shape)
    path = RidgePath(X, y)
    path.validate([0.1, 1, 10])
    for alpha in (1e-6, 0.37, 1e7):
        ridge = path.fit(alpha)
        coefficients, intercept = solve(X, y, alpha)
        assert_close(ridge.coef_, coefficients)
        assert_close(ridge.predict(X), X @ coefficients + intercept)
        assert ridge.alpha == alpha
        assert_close(path.fit(alpha / len(X), unit="lambda").coef_, coefficients)


def test_a_path_gives_refits_leverages_and_the_spectrum():
    X, y = problem(targets=2)
    path = RidgePath(X.tolist(), y.copy())
    gc.collect()  # The path alone keeps its data alive.
    alphas = [0.0, 3.0, 50.0]
    expected = np.stack([held_out(X, y, alpha) for alpha in alphas], axis=-1)
    predictions, leverages = path.held_out(alphas)
    assert_close(predictions, expected)
    assert_close(path.validate(alphas).scores, np.mean((expected - y[..., None]) ** 2, axis=0).T)
    basis = np.linalg.qr(np.c_[np.ones(len(X)), X])[0]
    assert_close(leverages[:, 0], np.sum(basis**2, axis=1))
    assert_close(path.eigenvalues, np.linalg.eigvalsh(np.cov(X.T, bias=True))[::-1])
    assert (path.rank, path.total_weight) == (5, 40)


@pytest.mark.parametrize("targets", [None, 1, 3])
def test_the_function_gives_scikit_learns_results(targets):
    X, y = problem(targets=targets)
    w = weights_for(X)
    theirs = linear_model.ridge_regression(X, y, 2, sample_weight=w)
    assert_close(ridge_regression(X, y, 2, sample_weight=w), theirs)
    coefficients, steps, intercept = ridge_regression(
        X, y, 2, return_n_iter=True, return_intercept=True
    )
    fitted = linear_model.Ridge(2).fit(X, y)
    assert_close(coefficients, fitted.coef_)
    assert_close(intercept, fitted.intercept_)
    assert steps.shape == (targets or 1,)
