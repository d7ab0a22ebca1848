import numpy as np
import pytest
from exact import Exact

RNG = np.random.default_rng(0)
X, y = RNG.normal(size=(30, 3)), RNG.normal(size=30)


@pytest.fixture
def table(shell):
    columns = {"age": X[:, 0], "y": y, "dose": X[:, 1], "a=b": X[:, 2]}
    return shell.table(columns), "--target", "y"


def test_factors_go_to_the_named_columns(shell, table):
    flags = "--penalty-factor", "age,dose=0", "--penalty-factor", "a=b=2.5"
    result = shell.fit(*table, *flags, "--alpha", 40, "--report", "report.html")["targets"][0]
    exact = Exact(X, y, standardize=True, penalty_factor=[0, 0, 2.5])
    assert exact.coefficient_error(list(result["coefficients"].values()), 40) < 1e-10
    assert result["cv_mse"] == pytest.approx(exact.leave_one_out(40)[0], rel=1e-8)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["age"], "as in age=0"),
        (["age=-1"], "as in age=0"),
        (["y=0"], "not a feature"),
        (["age=0", "--solver", "sgd"], "has no penalty"),
        (["age=0", "--kernel", "rbf"], "factor"),
    ],
)
def test_unusable_factors_are_refused(shell, table, flags, message):
    assert message in shell.error("fit", *table, "--penalty-factor", *flags)
