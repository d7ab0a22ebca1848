"""Stochastic gradients and the norm constraint on the command line."""

import numpy as np
import pytest
from refitting import assert_close, problem

from ridgeback import AveragedSGDRegressor, ConstrainedRidge

X, y = problem(3000, 4, noise=2)


@pytest.fixture
def table(shell):
    return shell.table({**{f"x{j}": X[:, j] for j in range(4)}, "y": y}), "--target", "y"


def test_one_pass_is_judged_saved_and_used(shell, table):
    (target,) = shell.fit(*table, "--solver", "sgd", "-o", "model.rbm")["targets"]
    expected = AveragedSGDRegressor().fit(X, y).predict(X)
    assert_close(shell.predict("model.rbm", table[0])[:, 0], expected)
    squares = (y - expected) ** 2
    assert squares.mean() < target["cv_mse"] < 1.02 * squares.mean()
    assert target["cv_mse_se"] == pytest.approx(squares.std() / np.sqrt(len(y)), rel=0.05)
    assert "one pass" in shell.output("fit", *table, "--solver", "sgd")


def test_one_pass_takes_powers(shell):
    table = shell.table({"x": X[:, 0], "y": X[:, 0] ** 2})
    (target,) = shell.fit(table, "--target", "y", "--solver", "sgd", "--poly", 2)["targets"]
    assert target["cv_r2"] > 0.99


def test_the_norm_constraint_reports_its_penalty(shell, table):
    (target,) = shell.fit(*table, "--max-norm", 0.5, "-o", "model.rbm")["targets"]
    theta = np.array(list(target["coefficients"].values()))
    assert np.linalg.norm(theta * X.std(0)) == pytest.approx(0.5)
    expected = ConstrainedRidge(0.5, standardize=True).fit(X, y)
    assert target["lambda"] == pytest.approx(expected.lambda_)
    assert_close(shell.predict("model.rbm", table[0])[:, 0], expected.predict(X))
    assert "norm of at most 0.5" in shell.output("fit", *table, "--max-norm", 0.5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--solver sgd --lambda 1", "no penalty"),
        ("--solver sgd --tolerance 1e-3", "one pass"),
        ("--solver sgd --lasso", "--solver does not go with --lasso"),
        ("--solver sgd --inference", "linear in the target"),
        ("--max-norm 0", "above 0"),
        ("--max-norm 1,2", "expected a finite number"),
        ("--max-norm 1 --lambda 1", "--max-norm"),
        ("--max-norm 1 --one-se", "--max-norm"),
        ("--max-norm 1 --lasso", "--max-norm"),
    ],
)
def test_flags_that_do_not_go_together(shell, table, flags, message):
    assert message in shell.error("fit", *table, *flags.split())
