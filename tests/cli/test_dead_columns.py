"""A column that is a billionth of its neighbours is left out, and the user is told."""

import numpy as np
import pytest


def embedding(shell):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 24))
    table = {f"v{j}": X[:, j] * (1e-9 if j == 7 else 1) for j in range(24)}
    table["y"] = X[:, 0] + 2 * X[:, 7] + 0.3 * rng.normal(size=200)
    shell.table({**table, "v7": table["v7"] + 1e-4}, "new.csv")
    return shell.table(table), "--target", "y", "-o", "m"


@pytest.mark.parametrize(
    "flags", [[], ["--splines", "all"], ["--interactions", "v7,v0"], ["--auto"], ["--poly", 2]]
)
def test_it_is_named_and_moves_no_prediction(shell, flags):
    summary = shell.output("fit", *embedding(shell), *flags)
    assert "Dead                v7," in summary
    assert np.array_equal(shell.predict("m", "new.csv"), shell.predict("m", "table.csv"))
    assert "v7" not in shell.run("predict", "m", "new.csv").stderr


@pytest.mark.parametrize("flags", [["--penalty-factor", "v7=0"], ["--splines", "v7"]])
def test_one_that_is_fitted_on_request_is_watched_in_new_rows(shell, flags):
    assert "Dead" not in shell.output("fit", *embedding(shell), *flags)
    assert "v7" in shell.run("predict", "m", "new.csv").stderr
