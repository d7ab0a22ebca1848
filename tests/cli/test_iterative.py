"""The lasso, positive coefficients and conjugate gradients on the command line."""

import json

import numpy as np
import pytest
from refitting import assert_close, problem
from scipy.optimize import nnls
from sklearn import linear_model

import ridgeback

X, y = problem(60, 6)
X[:, 5] = np.random.default_rng(3).normal(size=60)  # Of no use.
SCALED = X / X.std(0)


@pytest.fixture
def table(shell):
    return shell.table({**{f"x{j}": X[:, j] for j in range(6)}, "y": y}), "--target", "y"


def coefficients(result):
    return np.array(list(result["targets"][0]["coefficients"].values()))


@pytest.mark.parametrize(("flags", "ratio"), [(["--lasso"], 1), (["--l1-ratio", 0.4], 0.4)])
def test_a_given_penalty_is_fitted_saved_and_used(shell, table, flags, ratio):
    result = shell.fit(*table, *flags, "--lambda", 0.6, "-o", "model.rbm")
    peer = linear_model.ElasticNet(0.3, l1_ratio=ratio, tol=1e-14).fit(SCALED, y)
    assert_close(coefficients(result), peer.coef_ / X.std(0))
    assert (result["targets"][0]["alpha"], result["l1_ratio"]) == (0.3, ratio)
    assert (result["cv_method"], result["converged"], result["rank"]) == ("folds", True, None)
    assert_close(shell.predict("model.rbm", table[0])[:, 0], peer.predict(SCALED))
    assert json.loads(shell.output("show", "model.rbm", "--json"))["l1_ratio"] == ratio
    assert ridgeback.load(shell.folder / "model.rbm").l1_ratio == ratio


def test_the_lasso_is_tuned_on_folds(shell, table):
    result = shell.fit(*table, "--lasso", "--one-se")
    (target,) = result["targets"]
    assert len(target["selection"]["lambdas"]) == 100
    assert target["lambda"] == target["selection"]["one_se_lambda"]
    peer = linear_model.Lasso(target["alpha"], tol=1e-14).fit(SCALED, y)
    assert_close(coefficients(result), peer.coef_ / X.std(0))
    assert target["degrees_of_freedom"] == 1 + np.count_nonzero(peer.coef_) < 7
    summary = shell.output("fit", *table, "--lasso", "--one-se")
    assert "5 folds" in summary and f"{np.count_nonzero(peer.coef_)} of 6" in summary


def test_positive_least_squares(shell, table):
    result = shell.fit(*table, "--positive", "--lambda", 0)
    assert_close(coefficients(result), nnls(X - X.mean(0), y - y.mean())[0])
    assert 0 < result["targets"][0]["cv_r2"] < 1


@pytest.mark.parametrize("penalty", [[], ["--lambda", 0.1]])
def test_conjugate_gradients_give_the_direct_answer(shell, table, penalty):
    result = shell.fit(*table, "--solver", "cg", "--tolerance", 1e-12, *penalty)
    direct = shell.fit(*table, "--lambda", result["targets"][0]["lambda"])
    assert_close(coefficients(result), coefficients(direct))
    assert result["targets"][0]["cv_mse"] == pytest.approx(direct["targets"][0]["cv_mse"], rel=0.3)


@pytest.mark.parametrize(
    ("flags", "measure"), [(["--lasso"], "duality gap"), (["--solver", "cg"], "relative residual")]
)
def test_an_unfinished_iteration_says_so(shell, table, flags, measure):
    result = shell.run("fit", *table, *flags, "--lambda", 0.01, "--max-iterations", 1, "--json")
    assert f"after 1 iteration the {measure} is" in result.stderr
    assert json.loads(result.stdout)["converged"] is False


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--lasso", "--select", "gcv"], "--select gcv does not go with --lasso"),
        (["--lasso", "--solver", "cg"], "--solver does not go with --lasso"),
        (["--lasso", "--inference"], "linear in the target"),
        (["--l1-ratio", 2], "l1_ratio is 2"),
        (["--tolerance", 1e-3], "no effect without --lasso"),
        (["--lasso", "--tolerance", -1], "tolerance is -1"),
    ],
)
def test_flags_that_do_not_go_together(shell, table, flags, message):
    assert message in shell.error("fit", *table, *flags)
