"""The experiments that compare solvers and regularisers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ridgeback import lab


def test_solvers_keep_their_bounds_and_meet():
    result = lab.run("solvers", n=1000, d=12, repeats=100)
    assert result.radius == pytest.approx(np.linalg.norm(result.X, axis=1).max())
    root = np.sqrt(12) + result.radius * np.linalg.norm(result.theta)
    assert_allclose(result.sgd_bound, 4 * root**2 / result.rows)
    assert np.all(result.simulated_sgd < result.sgd_bound)
    assert np.all(np.diff(result.simulated_sgd) < 0)
    mu = np.linalg.eigvalsh(result.X.T @ result.X)
    assert result.condition == pytest.approx(mu[-1] / mu[0], rel=0.1)
    assert np.all(result.simulated_cg_error < result.cg_bound)
    assert result.simulated_cg_error[0] > 0.1
    assert result.simulated_cg_error[-1] < 1e-8  # They end within d steps.
    assert result.simulated_cg[-1] == pytest.approx(result.simulated_direct[0])
    assert abs(result.simulated_direct[0] - 12 / 1000) < 4 * result.simulated_direct_se[0]


def test_the_lasso_wins_only_where_theta_is_sparse():
    result = lab.run("regularizers", repeats=12)
    assert np.count_nonzero(result.sparse_theta) == 3
    assert_allclose(np.linalg.norm([result.theta, result.sparse_theta], axis=1), 1)
    assert result.sparse_lasso.min() < 0.5 * result.sparse_ridge.min()
    assert result.dense_ridge.min() < result.dense_lasso.min()
    assert result.dense_constraint.min() == pytest.approx(result.dense_ridge.min(), rel=0.1)
    assert_allclose(result.dense_constraint_norm[:5], result.max_norm[:5])
    assert result.dense_sgd.min() < 0.5 * result.dense_sgd[0]
    assert not any("did not reach" in finding for finding in result.findings)
