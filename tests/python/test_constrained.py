"""The norm constraint against its optimality conditions and exact solutions."""

import numpy as np
import pytest
from refitting import assert_close, problem, solve, weights_for
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

import ridgeback
from ridgeback import ConstrainedRidge


@parametrize_with_checks([ConstrainedRidge()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(60, 6), (12, 30)])
@pytest.mark.parametrize("share", [1e-12, 0.3, 0.999])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_optimality_conditions_hold(shape, share, standardize):
    X, y = problem(*shape, targets=2)
    weights = weights_for(X)
    shares = weights / weights.sum()
    scales = np.sqrt(shares @ (X - shares @ X) ** 2) if standardize else np.ones(shape[1])
    radius = share * np.linalg.norm(solve(X / scales, y, 0, weights)[0], axis=0).min()
    model = ConstrainedRidge(radius, standardize=standardize).fit(X, y, weights)
    theta, residuals = (model.coef_ * scales).T, y - model.predict(X)
    assert_close(np.linalg.norm(theta, axis=0), [radius, radius], 1e-10)
    assert_close((X / scales).T * shares @ residuals, model.lambda_ * theta, 1e-7)
    assert np.all(model.lambda_ > 0)
    assert_close(model.alpha_, model.lambda_ * weights.sum())


def test_on_orthonormal_columns_it_rescales_least_squares():
    theta = np.array([3.0, -4.0, 12.0])
    model = ConstrainedRidge(2, fit_intercept=False).fit(np.sqrt(3) * np.eye(3), np.sqrt(3) * theta)
    assert_close(model.coef_, theta * 2 / 13, 1e-14)
    assert model.lambda_ == pytest.approx(13 / 2 - 1, rel=1e-14)


@pytest.mark.parametrize("radius", [1e3, np.inf])
def test_inside_the_ball_it_is_least_squares(radius):
    X, y = problem()
    model = ConstrainedRidge(radius).fit(X, y)
    assert_close(model.coef_, solve(X, y, 0)[0])
    assert model.lambda_ == 0


def test_columns_of_very_different_sizes_meet_the_bound():
    X, y = problem()
    for radius in np.logspace(-8, 7, 6):
        model = ConstrainedRidge(radius).fit(X * np.logspace(-8, 8, 5), y)
        assert np.linalg.norm(model.coef_) == pytest.approx(radius, rel=1e-7)


def test_sparse_rows_give_the_dense_model_which_is_saved_as_ridge(tmp_path):
    X, y = problem()
    X[X < 0] = 0
    ConstrainedRidge(0.5).fit(sparse.csc_array(X), y).save(tmp_path / "model.rbm")
    ridge = ridgeback.load(tmp_path / "model.rbm")
    assert_close(ridge.coef_, ConstrainedRidge(0.5).fit(X, y).coef_)
    assert np.linalg.norm(ridge.fit(X, y).coef_) == pytest.approx(0.5)


def test_refusals_say_what_to_do():
    with pytest.raises(ValueError, match="50000 terms is too large; fit ridge"):
        ConstrainedRidge().fit(sparse.eye_array(50_000, format="csr"), np.ones(50_000))
    for radius in (0, -1, np.nan):
        with pytest.raises(ValueError, match="above 0"):
            ConstrainedRidge(radius).fit(*problem())
