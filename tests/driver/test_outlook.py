"""What would lower the error: its parts, more rows, and the columns that matter."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict

import ridgeback

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside the training data")


def shops(rows=60):
    rng = np.random.default_rng(0)
    a, b, c = rng.standard_t(4, (3, rows))
    kind = rng.choice(list("pqr"), rows)
    y = 2 * a + 0.5 * b + 2 * (kind == "q") + rng.normal(size=rows)
    return pd.DataFrame({"a": a, "b": b + a, "c": c, "kind": kind, "y": y})


def test_the_parts_add_up_to_the_held_out_error():
    table = shops()
    (target,) = ridgeback.fit(table, "y").to_dict()["targets"]
    parts = [target["risk"][name] for name in ("noise", "bias", "variance", "new_rows")]
    assert_allclose(sum(parts), target["cv_mse"])
    model = ridgeback.RidgeCV().fit(table[["a", "b", "c"]], table["y"])
    assert_allclose(model.risk_.risk + model.risk_.new_rows, -model.best_score_)


@pytest.mark.parametrize(
    ("options", "cv"), [({}, LeaveOneOut()), ({"folds": 4, "fold_order": "blocked"}, KFold(4))]
)
def test_importance_is_the_rise_in_the_error_of_refits(options, cv):
    table = shops()
    found = ridgeback.fit(table, "y", alpha=3.0, standardize=False, **options).importance()

    def losses(*dropped):
        X = pd.get_dummies(table.drop(columns=["y", *dropped]), dtype=float).to_numpy()
        return (cross_val_predict(Ridge(3.0), X, table["y"], cv=cv) - table["y"]) ** 2

    whole = losses()
    rises = pd.DataFrame({name: losses(name) - whole for name in found.index})
    assert set(found.index) == {"a", "b", "c", "kind"}
    assert found["mse_increase"].is_monotonic_decreasing
    assert_allclose(found["mse_increase"], rises.mean(), 1e-6)
    assert_allclose(found["se"], rises.sem(ddof=0), 1e-6)


def test_a_column_goes_with_all_its_terms():
    table = shops(200)
    fit = ridgeback.fit(table, formula="y ~ a + I(a^2) + b + a:c", alpha=0, importance=True)
    without = ridgeback.fit(table, formula="y ~ b", alpha=0)
    rises = {one["column"]: one for one in fit.to_dict()["targets"][0]["importance"]}
    assert_allclose(rises["a"]["mse_increase"], without.held_out_mse - fit.held_out_mse, 1e-6)


@pytest.mark.parametrize(("rows", "columns"), [(120, 50), (150, 400)])
def test_the_forecast_misses_by_less_than_half_of_no_change(rows, columns):
    forecasts, falls, covered = [], [], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(4 * rows + 2000, columns)) / np.arange(1, columns + 1) ** 0.5
        table = pd.DataFrame(X).add_prefix("x")
        table["y"] = X @ rng.normal(size=columns) + rng.normal(size=len(X))
        new = table[4 * rows :]
        small, large = (ridgeback.fit(table[:n], "y", standardize=False) for n in (rows, 4 * rows))
        before, after = (np.mean((fit.predict(new) - new["y"]) ** 2) for fit in (small, large))
        ahead = small.to_dict()["targets"][0]["more_rows"]
        limit = [None] * (rows > 2 * columns)
        assert [one["rows"] for one in ahead] == [2 * rows, 4 * rows, 10 * rows, *limit]
        forecasts.append(np.log(ahead[1]["mse"] / small.held_out_mse))
        falls.append(np.log(after / before))
        covered.append(ahead[1]["low"] <= after <= ahead[1]["high"])
    assert abs(np.mean(forecasts) - np.mean(falls)) < abs(np.mean(falls)) / 2
    assert np.mean(covered) >= 0.8


def test_a_report_opens_with_plain_sentences(tmp_path):
    table = shops(300).eval("price = exp(y / 4)").drop(columns="y")
    ridgeback.fit(table, formula="log(price) ~ s(a) + b + kind").report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    body = re.sub(r"<[^>]*>", " ", page[page.index("<body") :])
    opening = body[: body.index("λ")]
    assert all(words in opening for words in ("price", "mean", "rows", "%"))


def test_the_lab_simulates_what_its_formulas_say():
    stopped = ridgeback.lab.run("early-stopping")
    assert (abs(stopped.simulated - stopped.descent_risk) < 4 * stopped.simulated_se).all()
    curve = ridgeback.lab.run("learning-curve")
    assert ((curve.low <= curve.simulated) & (curve.simulated <= curve.high))[1:].all()
