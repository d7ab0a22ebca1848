"""Copied, grouped and dated rows: the stated error is one that new rows bear out."""

import warnings

import numpy as np
import pandas as pd
import pytest
import realistic
from numpy.testing import assert_allclose
from scipy import ndimage, signal
from sklearn import linear_model

import ridgeback

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside the training data")


def normal_table(seed, rows, columns=5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    y = X @ rng.normal(size=columns) / columns**0.5 + rng.normal(size=rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def also_held_out(fit):
    return {one["on"]: one["mse"] for one in fit.to_dict()["targets"][0]["also_held_out"]}


def mse(fit, rows):
    return np.mean((fit.predict(rows) - rows["y"]) ** 2)


def test_the_error_of_copies_is_that_of_refits_without_all_of_them():
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.repeat(np.arange(40), rng.integers(1, 4, 40)))
    table = normal_table(0, 40, 30).iloc[rows]
    fit = ridgeback.fit(table, "y", standardize=False)
    X, y, errors = table.drop(columns="y").to_numpy(), table["y"].to_numpy(), []
    for row in range(40):
        refit = linear_model.Ridge(fit.alpha_).fit(X[rows != row], y[rows != row])
        errors += list(refit.predict(X[rows == row]) - y[rows == row])
    assert (fit.to_dict()["copies"], fit.rows) == (len(rows) - 40, len(rows))
    assert_allclose(fit.held_out_mse, np.mean(np.square(errors)))
    assert_allclose(fit.predict(table), linear_model.Ridge(fit.alpha_).fit(X, y).predict(X))
    assert len(fit.held_out()) == len(rows)


@pytest.mark.parametrize(
    "options", [{}, {"lasso": True}, {"auto": True}, {"folds": 5}, {"kernel": "rbf"}]
)
def test_a_doubled_table_states_the_error_of_new_rows(options):
    table = normal_table(1, 2120, 60)
    fit = ridgeback.fit(pd.concat([table[:120]] * 2), "y", **options)
    assert 0.7 < fit.held_out_mse / mse(fit, table[120:]) < 1.4


def test_a_search_merges_copies_and_a_grid_keeps_scikit_learns_values():
    table = normal_table(2, 60, 50)
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    doubled, grid = (np.tile(X, (2, 1)), np.tile(y, 2)), [1e-3, 1, 100]
    with pytest.warns(ridgeback.DependenceWarning, match="60 row"):
        searched = ridgeback.RidgeCV().fit(*doubled)
    assert_allclose(searched.alpha_, 2 * ridgeback.RidgeCV().fit(X, y).alpha_, 1e-3)
    ours, theirs = (module.RidgeCV(grid).fit(*doubled) for module in (ridgeback, linear_model))
    assert_allclose([ours.alpha_, ours.best_score_], [theirs.alpha_, theirs.best_score_], 1e-5)


@pytest.mark.parametrize("rows", [100, 30_000])
@pytest.mark.parametrize(("slope", "noise"), [(1, 1), (100, 3), (1, 0)])
def test_natural_repeats_are_no_copies(rows, slope, noise):
    rng = np.random.default_rng(rows)
    a, b = rng.integers(30 if noise else 4, size=rows), rng.integers(3, size=rows)
    table = pd.DataFrame({"a": a, "b": b, "y": slope * a + b + noise * rng.normal(size=rows)})
    table = table.round()
    assert table.duplicated().any()
    with warnings.catch_warnings(action="ignore"):
        assert ridgeback.fit(table, "y").to_dict()["copies"] == 0


@pytest.mark.parametrize("seed", range(20))
def test_nothing_fires_on_independent_rows(seed):
    table = normal_table(seed, 50 * (seed + 1)).round(seed % 3)
    fit = ridgeback.fit(table, "y")
    assert (fit.to_dict()["copies"], also_held_out(fit)) == (0, {})
    ridgeback.RidgeCV().fit(table.drop(columns="y"), table["y"])  # A warning would be an error.


@pytest.mark.parametrize("options", [{"time": "date"}, {"fold_order": "time"}])
def test_folds_follow_the_date_in_any_order_of_rows(options):
    table = realistic.walks(np.random.default_rng(0), 300)
    common = {"alpha": 2.0, "standardize": False, "ignore": "date", "folds": 4}
    if "fold_order" in options:
        del common["ignore"]
    ordered, shuffled = (
        ridgeback.fit(rows, "y", **options, **common)
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    assert_allclose(shuffled.held_out_mse, ordered.held_out_mse)
    if "time" in options:
        X, y, errors = table[list("abcde")].to_numpy(), table["y"].to_numpy(), []
        for end in range(60, 300, 60):
            refit = linear_model.Ridge(2.0).fit(X[:end], y[:end])
            errors += list(refit.predict(X[end : end + 60]) - y[end : end + 60])
        assert_allclose(shuffled.held_out_mse, np.mean(np.square(errors)))


def test_the_error_on_later_rows_is_near_the_truth():
    stated, later = [], []
    for seed in range(100):
        table = realistic.walks(np.random.default_rng(seed))
        fit = ridgeback.fit(table[:1000], "y")
        stated.append(fit.held_out_mse / mse(fit, table[1000:]))
        later.append(also_held_out(fit)["later rows"] / mse(fit, table[1000:]))
    assert np.median(stated) ** 0.5 < 0.5
    assert 0.75 < np.median(later) ** 0.5 < 1.25


def test_the_error_on_new_groups_is_near_the_truth():
    ratios = []
    for seed in range(5):
        table = realistic.visits(np.random.default_rng(seed), 600)
        fit = ridgeback.fit(table[:600], "y", auto=True)
        ratios.append(also_held_out(fit)["new groups"] / mse(fit, table[600:]))
    assert 0.75 < np.median(ratios) ** 0.5 < 1.25
    assert "group" in str(fit)


def test_residuals_that_follow_each_other_get_a_warning():
    rng = np.random.default_rng(0)
    X = ndimage.gaussian_filter1d(rng.normal(size=(600, 200)), 5, axis=0)
    y = signal.lfilter([1], [1, -0.6], rng.normal(size=600))
    with pytest.warns(ridgeback.DependenceWarning, match="set cv"):
        ridgeback.RidgeCV().fit(X, y)
    ridgeback.RidgeCV(cv=5).fit(X, y)


def test_jackknife_intervals_follow_the_size_of_the_noise():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 20, 12_000)
    table = pd.DataFrame({"x": x, "y": x * rng.gamma(9, 1 / 9, len(x))})
    fit, new = ridgeback.fit(table[:2000], "y"), table[2000:]
    _, lower, upper = fit.predict(new, interval="jackknife", level=0.9).to_numpy().T
    covered = new["y"].between(lower, upper).groupby(pd.qcut(new["x"], 5), observed=True).mean()
    assert covered.between(0.86, 0.94).all()
    assert lower.min() >= 0


def dated(rng, rows=120):
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    days = pd.date_range("2020-01-01", periods=rows)
    return table.assign(when=days, y=table.a + rng.normal(size=rows))


def second_figures(table, **options):
    found = ridgeback.fit(table, target="y", **options).to_dict()["targets"][0]["also_held_out"]
    return {one["on"]: one["mse"] for one in found}


def test_one_pass_with_weights_is_refitted_for_later_rows():
    table = dated(np.random.default_rng(0), 600).assign(w=np.tile([1.0, 2.0], 300))
    assert 0.7 < second_figures(table, weights="w", solver="sgd")["later rows"] < 1.5


@pytest.mark.filterwarnings("ignore:.*lies far")
def test_an_outlying_cell_does_not_make_the_error_on_later_rows():
    table = dated(np.random.default_rng(1))
    table.loc[110, "c"] = -1e6
    assert second_figures(table)["later rows"] < 2


def test_a_panel_is_found_in_any_order_of_rows():
    rng = np.random.default_rng(2)
    unit, year = np.repeat(np.arange(40), 10), np.tile(np.arange(2000, 2010), 40)
    x = rng.normal(size=400)
    y = x + 2 * rng.normal(size=40)[unit] + rng.normal(size=400)
    table = pd.DataFrame({"unit": [f"u{u}" for u in unit], "year": year, "x": x, "y": y})
    for rows in (table, table.sort_values("year"), table.sample(frac=1, random_state=0)):
        assert 3 < second_figures(rows)["new groups"] < 8


def test_repeats_at_other_times_are_no_copies():
    once = dated(np.random.default_rng(3), 60).drop(columns="when")
    table = pd.concat([once.assign(t=t) for t in range(3)])
    assert "Copies" not in str(ridgeback.fit(table, target="y", time="t", ignore="t"))


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_only_equal_rows_of_round_numbers_are_copies(columns):
    rng = np.random.default_rng(columns)
    once = pd.DataFrame(rng.integers(-200, 200, (1500, columns + 1)), dtype=float).add_prefix("x")
    once = pd.concat([once, once.set_axis(once.columns[::-1], axis=1), -once]).drop_duplicates()
    assert ridgeback.fit(pd.concat([once, once]), "x0").to_dict()["copies"] == len(once)
