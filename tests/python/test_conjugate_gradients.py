"""Conjugate gradients, asked for or chosen by the planner, against the direct answer."""

import numpy as np
import pytest
from refitting import assert_close, problem, solve, weights_for
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from ridgeback import LinearRegression, Ridge

LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "sparse": sparse.csc_array,
}


@pytest.mark.parametrize("shape", [(300, 20), (25, 70)])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
def test_each_target_gets_the_direct_answer(shape, layout, fit_intercept, standardize):
    X, y = problem(*shape, targets=70)
    y[:, 3] = 0
    weights = weights_for(X) * (np.arange(len(X)) % 9 > 0)
    alphas = np.append(0, np.logspace(-3, 4, 69))
    settings = {"fit_intercept": fit_intercept, "standardize": standardize}
    ours = Ridge(alphas, solver="cg", tol=1e-13, **settings).fit(LAYOUTS[layout](X), y, weights)
    direct = Ridge(alphas, **settings).fit(X, y, weights)
    assert (ours.solver_, ours.n_iter_.shape) == ("cg", (70,))
    assert_close(ours.coef_, direct.coef_)
    assert_close(ours.intercept_, direct.intercept_)


def test_units_and_offsets_do_not_slow_them():
    X, y = problem(500, 30)
    plain = Ridge(0, solver="cg", tol=1e-8).fit(X, y)
    units = np.logspace(-8, 8, 30)
    scaled = Ridge(0, solver="cg", tol=1e-8).fit((X + 1e6) * units, y)
    assert scaled.n_iter_[0] <= plain.n_iter_[0] + 1 < 20
    assert_close(scaled.coef_ * units, plain.coef_, 1e-7)


def test_a_looser_tolerance_takes_fewer_steps_and_is_met():
    X, y = problem(200, 80)
    centred = (X - X.mean(0)) / X.std(0)
    right = centred.T @ y
    steps = []
    for tol in (1e-2, 1e-5, 1e-9):
        ours = Ridge(3, solver="cg", tol=tol, standardize=True).fit(X, y)
        u = ours.coef_ * X.std(0)
        residual = np.linalg.norm(right - centred.T @ (centred @ u) - 3 * u) / np.linalg.norm(right)
        assert tol / 10 < residual <= tol
        steps.append(ours.n_iter_[0])
    assert steps == sorted(set(steps))


def test_running_out_of_steps_is_said_with_the_residual():
    X, y = problem(200, 80)
    with pytest.warns(ConvergenceWarning, match=r"after 2 iterations the relative residual is 0\."):
        ours = Ridge(solver="sparse_cg", max_iter=2).fit(X, y)
    assert not ours.report_.converged


def indicators(rows, levels):
    """Two full sets, so that the centred columns are dependent."""
    rng = np.random.default_rng(0)
    codes = (levels * rng.random((rows, 2)) ** 2).astype(int) + np.array([0, levels])
    X = sparse.csr_array((np.ones(2 * rows), codes.ravel(), 2 * np.arange(rows + 1)))
    return X, X @ rng.normal(size=X.shape[1]) + rng.normal(size=rows)


@pytest.mark.parametrize("alpha", [0, 1e-9, 1e-2, 1, 1e4])
def test_the_planners_choice_keeps_the_promise_on_dependent_columns(alpha):
    X, y = indicators(10_000, 500)
    ours, direct = Ridge(alpha).fit(X, y), Ridge(alpha, solver="cholesky").fit(X, y)
    assert direct.solver_ != "cg"
    assert ours.solver_ == "cg" or alpha < 1
    assert np.linalg.norm(ours.coef_ - direct.coef_) < 1e-10 * np.linalg.norm(direct.coef_)


def test_the_planner_returns_to_factoring_when_they_are_slow():
    rng = np.random.default_rng(0)
    X = sparse.random_array((3000, 300), density=0.01, rng=rng, format="csc")
    X = sparse.hstack([X[:, 10:], X[:, :10] * 1e-7 + X[:, 10:20]])
    y = rng.normal(size=3000)
    ours = LinearRegression().fit(X, y)
    assert ours.report_.method != "cg"
    assert_close(ours.coef_, solve(X.toarray(), y, 0)[0], 1e-6)
