"""An outlying cell is named, and its row does not dictate the penalty."""

import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from refitting import held_out, problem
from scipy import sparse
from sklearn import linear_model
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_predict,
)

import ridgeback

FIT = ("houses.csv", "--target", "price")


def made_up(seed):
    script = Path(__file__).parents[2] / "examples" / "make_table.py"
    return pd.read_csv(io.BytesIO(subprocess.check_output([sys.executable, script, str(seed)])))


@pytest.fixture(scope="module")
def tables():
    return made_up(1), made_up(2)


@pytest.fixture(scope="module")
def many_new_rows():
    """The squared errors of a logarithm's model have a long tail, which 400 rows do not settle."""
    return pd.concat(map(made_up, range(2, 6)))


def with_cells(shell, tables, column, values):
    houses = tables[0].copy()
    houses.loc[10 : 9 + len(values), column] = values
    shell.write(houses.to_csv(index=False), "houses.csv")
    return houses


@pytest.mark.parametrize("flags", [[], ["--lasso"], ["--folds", 5], ["--solver", "cg"]])
@pytest.mark.parametrize("area", [4000, 99999, -1_000_000_000])
def test_the_model_is_as_good_as_one_without_the_column(shell, tables, flags, area):
    houses, new = with_cells(shell, tables, "area", [area]), tables[1]
    result = shell.run("fit", *FIT, *flags, "-o", "m")
    for text in (result.stdout, result.stderr):
        assert 'houses.csv, line 12, column 5 ("area")' in text
    assert "better features" not in result.stdout
    shell.write(new.to_csv(index=False), "new.csv")
    others = ["kind", "district", "rooms", "age"]
    peer = linear_model.LinearRegression().fit(pd.get_dummies(houses[others]), houses.price)
    least = peer.score(pd.get_dummies(new[others]), new.price) - 0.02
    assert r2_score(new.price, shell.predict("m", "new.csv")) > least > 0.75


def on_new_rows(shell, tables, *flags):
    shell.write(tables[1].to_csv(index=False), "new.csv")
    return shell.predict("m", "new.csv", *flags).T


@pytest.mark.parametrize("flags", [["--lasso"], ["--folds", 5]])
@pytest.mark.parametrize("area", [700, 1300])
def test_a_cell_too_near_to_be_named_does_not_dictate_the_penalty(shell, tables, flags, area):
    houses, new = with_cells(shell, tables, "area", [area]), tables[1]
    assert shell.fit(*FIT, *flags, "-o", "m")["table"]["outliers"] == []
    X, X_new = (
        pd.get_dummies(rows[["kind", "district", "area", "rooms", "age"]]) for rows in (houses, new)
    )
    peer = linear_model.LinearRegression().fit(X, houses.price)
    assert r2_score(new.price, *on_new_rows(shell, tables)) > peer.score(X_new, new.price) - 0.01


FORMULAS = [
    ["--auto"],
    ["--formula", "price ~ area + rooms + age + district"],
    ["--formula", "log(price) ~ area + rooms + age + district"],
    ["--formula", "log(price) ~ s(area) + s(age) + garden + district + sold"],
    ["--formula", "log(price) ~ ."],
]
SLIPS = [("area", 1300), ("area", 99999), ("area", -4000), ("age", 9999)]


@pytest.mark.parametrize("flags", [*FORMULAS, ["--solver", "sgd"]])
@pytest.mark.parametrize(("column", "value"), SLIPS)
def test_the_stated_error_is_about_that_on_new_rows(
    shell, tables, many_new_rows, flags, column, value
):
    with_cells(shell, tables, column, [value])
    (target,) = shell.fit(*FIT, *flags, "-o", "m")["targets"]
    (predictions,) = on_new_rows(shell, (None, many_new_rows))
    actual = np.mean((predictions - many_new_rows.price) ** 2)
    assert 0.7 < np.sqrt(target["cv_mse"] / actual) < 1.4


@pytest.mark.parametrize("flags", FORMULAS)
@pytest.mark.parametrize(("column", "value"), SLIPS)
def test_a_formulas_intervals_keep_their_level(shell, tables, flags, column, value):
    with_cells(shell, tables, column, [value])
    shell.fit(*FIT, *flags, "--intervals", "-o", "m")
    for kind in ("classical", "jackknife"):
        _, lower, upper = on_new_rows(shell, tables, "--interval", kind, "--level", 0.8)
        assert 0.72 < tables[1].price.between(lower, upper).mean() < 0.9


def test_a_formula_names_the_row_that_its_error_lacks(shell, tables):
    houses = with_cells(shell, tables, "area", [99999])
    found = shell.fit(*FIT, *FORMULAS[1], "--held-out", "out.csv")
    assert found["table"]["never_held_out"] == ["houses.csv, line 12"]
    predictions = pd.read_csv(shell.folder / "out.csv").price
    assert found["targets"][0]["cv_r2"] == pytest.approx(
        r2_score(houses.price.drop(10), predictions)
    )


def test_an_absurd_r2_is_short(shell, tables):
    with_cells(shell, tables, "area", [10**17])
    fitted = shell.output("fit", *FIT, "--lambda", 0)
    shell.write(tables[1].to_csv(index=False), "clean.csv")
    shell.fit("clean.csv", "--target", "price", "-o", "m")
    for text in (fitted, shell.output("score", "m", "houses.csv")):
        assert re.search(r" -\d\.\d{1,3}e\+2\d\b", text)
        assert not re.search(r"-\d{10}", text)


def test_following_the_hint_gives_back_the_clean_model(shell, tables):
    with_cells(shell, tables, "area", [99999])
    assert "--na 99999" in shell.run("fit", *FIT).stderr
    mended = shell.fit(*FIT, "--na", 99999)
    assert mended["table"]["outliers"] == []
    assert mended["targets"][0]["cv_r2"] > 0.9


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("price", [99999999]),
        ("age", [9999] * 40),
        ("sold", ["1921-01-01"]),
        ("area", [99999, 8000]),
        ("area", list(range(9000, 3000, -1000))),
        ("area", list(range(9016, 9000, -1))),
        ("age", [9999] * 100),
        ("age", [99999] + [9999] * 80),
    ],
)
@pytest.mark.filterwarnings("ignore:.*never held out")
def test_targets_codes_and_dates_are_named_in_both_interfaces(shell, tables, column, values):
    houses = with_cells(shell, tables, column, values)
    (found,) = shell.fit(*FIT)["table"]["outliers"]
    assert (found["column"], found["value"], found["cells"]) == (
        column,
        str(values[0]),
        len(values),
    )
    with pytest.warns(ridgeback.TableWarning, match=rf'row 11, column \d \("{column}"\)'):
        ridgeback.fit(houses, "price")


def test_a_repeated_code_is_named_but_one_of_a_few_settings_is_not(shell):
    X, y = problem(200, 1)
    reading = np.where(np.arange(200) % 4 == 0, 999.9, X[:, 0])
    file = shell.table({"reading": reading, "dose": np.tile([0, 1, 2, 5, 100], 40), "y": y})
    (found,) = shell.fit(file, "--target", "y")["table"]["outliers"]
    assert (found["column"], found["value"], found["cells"]) == ("reading", "999.9", 50)


def test_clean_tables_and_rows_without_weight_draw_no_note(shell, tables):
    houses = with_cells(shell, tables, "area", [99999])
    shell.write(houses.assign(w=1 * (houses.index != 10)).to_csv(index=False), "weighted.csv")
    shell.write(tables[1].to_csv(index=False), "clean.csv")
    for flags in (["weighted.csv", "--weights", "w"], ["clean.csv"], ["clean.csv", "--lasso"]):
        table = shell.fit(*flags, "--target", "price")["table"]
        assert table["outliers"] == table["never_held_out"] == []


def slipped(rows=120, columns=6):
    X, y = problem(rows, columns)
    X[7, 2] = 1e5
    return X, y


def test_the_score_is_that_of_refits_on_the_other_rows():
    X, y = slipped()
    with pytest.warns(ridgeback.OutlierWarning, match=r"X\[7, 2\] is 100000"):
        fitted = ridgeback.RidgeCV().fit(X, y)

    def error(alpha):
        return np.delete((held_out(X, y, alpha) - y) ** 2, 7).mean()

    assert -fitted.best_score_ == pytest.approx(error(fitted.alpha_))
    assert error(fitted.alpha_) < min(error(fitted.alpha_ * 2), error(fitted.alpha_ / 2))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "estimator", [ridgeback.RidgeCV(), ridgeback.RidgeCV(cv=5), ridgeback.LassoCV(standardize=True)]
)
def test_estimators_without_a_grid_fit_the_other_columns(estimator, form):
    X, y = slipped()
    with pytest.warns(ridgeback.OutlierWarning):
        estimator.fit(form(X), y)
    least = linear_model.LinearRegression().fit(X, y).score(X, y) - 0.02
    assert estimator.score(X, y) > least > 0.4


@pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
@pytest.mark.parametrize(("name", "cv"), [("RidgeCV", None), ("RidgeCV", 5), ("LassoCV", 5)])
def test_a_grid_keeps_scikit_learns_choice(name, cv):
    X, y = slipped()
    ours, theirs = (
        getattr(library, name)(alphas=np.logspace(-2, 7, 10), cv=cv).fit(X, y)
        for library in (ridgeback, linear_model)
    )
    assert ours.alpha_ == theirs.alpha_


def test_batches_turn_to_gcv():
    X, y = slipped()
    with pytest.warns(ridgeback.AccuracyWarning, match="so GCV chose it"):
        fitted = ridgeback.RidgeCV().fit([(X[:50], y[:50]), (X[50:], y[50:])])
    assert fitted.score(X, y) > linear_model.LinearRegression().fit(X, y).score(X, y) - 0.02


def refitted(X, y, alpha, splits, row, weights=None):
    """Each fold's squared errors without the row's, and their weights."""
    weights = np.ones(len(y)) if weights is None else weights
    for train, test in splits:
        peer = linear_model.Ridge(alpha, solver="svd").fit(X[train], y[train], weights[train])
        others = test[test != row]
        yield (peer.predict(X[others]) - y[others]) ** 2, weights[others]


@pytest.mark.parametrize("cv", [None, 5])
def test_wide_data_counts_its_rows_of_weight_zero(cv):
    rng = np.random.default_rng(3)
    factors = rng.normal(size=(60, 3))
    X = factors @ rng.normal(size=(3, 100)) + 0.3 * rng.normal(size=(60, 100))
    y, weights = factors.sum(axis=1) + 0.3 * rng.normal(size=60), 1.0 * (np.arange(60) >= 10)
    X[40, 3] = 99999
    with pytest.warns(ridgeback.OutlierWarning, match=r"X\[40, 3\] is 99999"):
        fitted = ridgeback.RidgeCV(cv=cv, scoring="neg_mean_squared_error").fit(X, y, weights)
    if cv:
        folds = refitted(X, y, fitted.alpha_, KFold(cv).split(X), 40, weights)
        expected = np.mean([np.average(errors, weights=own) for errors, own in folds])
    else:
        expected = np.delete((held_out(X[10:], y[10:], fitted.alpha_) - y[10:]) ** 2, 30).mean()
    assert -fitted.best_score_ == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("splitter", [TimeSeriesSplit(4), GroupKFold(4)])
@pytest.mark.parametrize("score", ["mean_squared_error", "root_mean_squared_error"])
def test_a_fold_is_not_trained_on_the_row_that_it_would_have_tested(splitter, score):
    X, y = problem(120, 6)
    X[50, 2] = 1e5
    splits = list(splitter.split(X, y, np.arange(120) // 10 if "Group" in str(splitter) else None))
    with pytest.warns(ridgeback.OutlierWarning, match=r"X\[50, 2\]"):
        fitted = ridgeback.RidgeCV(cv=splits, scoring="neg_" + score).fit(X, y)
    errors = np.array([own.mean() for own, _ in refitted(X, y, fitted.alpha_, splits, 50)])
    assert -fitted.best_score_ == pytest.approx(np.mean(errors ** (0.5 if "root" in score else 1)))


def test_a_fold_that_would_be_left_with_one_row_keeps_the_first_search():
    X, y = slipped(24, 3)
    fitted = ridgeback.RidgeCV(cv=12, scoring="r2").fit(X, y)
    scores = [
        r2_score(
            y[test], linear_model.Ridge(fitted.alpha_).fit(X[train], y[train]).predict(X[test])
        )
        for train, test in KFold(12).split(X)
    ]
    assert fitted.best_score_ == pytest.approx(np.mean(scores), rel=1e-4)


@pytest.mark.parametrize("scoring", [None, "neg_root_mean_squared_error"])
def test_stored_predictions_are_those_that_were_scored(scoring):
    X, y = slipped()
    estimator = ridgeback.RidgeCV(scoring=scoring, store_held_out=True)
    with pytest.warns(UserWarning, match="No fold tests 1"), pytest.warns(ridgeback.OutlierWarning):
        estimator.fit(X, y)
    expected = held_out(X, y, estimator.alpha_)
    expected[7] = np.nan
    np.testing.assert_allclose(estimator.held_out_predictions_, expected)
    error = np.nanmean((expected - y) ** 2)
    assert -estimator.best_score_ == pytest.approx(error**0.5 if scoring else error)
    assert error < 0.7 * y.var()


# With an entry of 8e7, the predictions of rows without weight are not sure to 1e-8.
@pytest.mark.filterwarnings("ignore:the kernel matrix.*error of 1e-7")
@pytest.mark.parametrize(("kernel", "gammas"), [("linear", None), ("polynomial", [0.1])])
def test_an_unbounded_kernel_is_tuned_on_the_other_rows(kernel, gammas):
    X, y = problem(120, 6)
    X[7, 2] = 300
    weights = 1.0 * (np.arange(120) >= 3)
    fitted = ridgeback.KernelRidgeCV(kernel=kernel, degree=2, gammas=gammas, fit_intercept=True)
    with pytest.warns(ridgeback.OutlierWarning, match=r"kernel\[7, 7\]"):
        fitted.fit(X, y, weights)
    assert fitted.score(X[8:], y[8:]) > 0.4


@pytest.mark.parametrize(
    "estimator",
    [
        ridgeback.RidgeCV(),
        ridgeback.RidgeCV(cv=10),
        ridgeback.RidgeCV(scoring="neg_median_absolute_error"),
        ridgeback.LassoCV(),
        ridgeback.KernelRidgeCV(),
    ],
)
def test_an_outlying_target_is_named(estimator):
    X, y = problem(120, 6)
    y[7] = 1e8
    with pytest.warns(ridgeback.OutlierWarning, match=r"y\[7\] is 1e\+08.*no alpha undoes"):
        estimator.fit(X, y)


@pytest.mark.parametrize(("targets", "name"), [(1, r"y\[7\]"), (2, r"y\[7, 0\]")])
def test_an_outlying_target_has_a_column_only_among_several(targets, name):
    X, y = problem(120, 6)
    y = np.column_stack([y] * targets)
    y[7, 0] = 1e8
    with pytest.warns(ridgeback.OutlierWarning, match=name + r" is 1e\+08"):
        ridgeback.RidgeCV().fit(X, y)


def test_an_outlying_target_does_not_dictate_the_penalty():
    X, y = problem(120, 6)
    row = np.argmin(y)  # The other rows predict the opposite of this slip.
    y[row] = y.max() + 6 * np.ptp(y)
    with pytest.warns(ridgeback.OutlierWarning, match="never held out"):
        alpha = ridgeback.RidgeCV().fit(X, y).alpha_

    def error(alpha):
        return np.delete((held_out(X, y, alpha) - y) ** 2, row).mean()

    assert error(alpha) < min(error(alpha * 2), error(alpha / 2))


@pytest.mark.parametrize(
    "flags",
    [
        ["--score", "mae", "--no-standardize"],
        ["--score", "r2", "--folds", 5],
        ["--formula", "log(price) ~ . - rooms", "--one-se"],
        ["--formula", "log(price) ~ .", "--folds", 5, "--one-se"],
    ],
)
def test_every_held_out_figure_is_that_of_the_other_rows(shell, tables, flags):
    houses = with_cells(shell, tables, "area", [99999])
    found = shell.fit(*FIT, *flags, "--held-out", "out.csv")
    assert len(found["table"]["never_held_out"]) == 1
    written = pd.read_csv(shell.folder / "out.csv")
    assert list(written.row) == [row for row in range(1, 401) if row != 11]
    errors = written.price.to_numpy() - houses.price.drop(10).to_numpy()
    assert found["targets"][0]["cv_mse"] == pytest.approx(np.mean(errors**2))


def test_an_outlying_target_does_not_flatter_the_r2(shell):
    X, y = problem(120, 6)
    row = np.argmin(y)
    y[row] = y.max() + 6 * np.ptp(y)
    file = shell.table({**{f"x{j}": column for j, column in enumerate(X.T)}, "y": y})
    found = shell.fit(file, "--target", "y", "--no-standardize", "--report", "out.html")
    (target,) = found["targets"]
    expected = r2_score(np.delete(y, row), np.delete(held_out(X, y, target["alpha"]), row))
    assert target["cv_r2"] == pytest.approx(expected)
    assert f"R² = {expected:.4g}" in (shell.folder / "out.html").read_text()


def test_a_classifier_is_judged_and_calibrated_on_the_other_rows(shell, tables):
    houses = with_cells(shell, tables, "area", [99999])
    labels = 1 * (houses.price > houses.price.median())
    shell.write(houses.assign(price=labels).to_csv(index=False), "houses.csv")
    text = shell.output("fit", *FIT, "--classify", "--no-standardize", "--held-out", "out.csv")
    written = pd.read_csv(shell.folder / "out.csv")
    assert 11 not in written.row.to_numpy()
    assert f"{np.mean(written['class'].to_numpy() == labels.drop(10)):.2%}" in text


@pytest.mark.parametrize("seed", range(12))
def test_large_rows_that_follow_the_trend_are_held_out(shell, seed):
    rng = np.random.default_rng(seed)
    x = np.exp(2 * rng.normal(size=100))
    file = shell.table({"x": x, "y": x**0.75 * np.exp(0.5 * rng.normal(size=100))})
    assert shell.fit(file, "--formula", "log(y) ~ log(x)")["table"]["never_held_out"] == []


def test_a_large_row_that_is_predicted_well_counts_in_the_error(shell):
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 1, 59), 4)
    y = np.append(x[:-1] + 0.1 * rng.normal(size=59), 2.6)
    (target,) = shell.fit(shell.table({"x": x, "y": y}), "--target", "y")["targets"]
    peer = linear_model.Ridge(target["alpha"])
    scaled = (x / x.std())[:, None]
    errors = cross_val_predict(peer, scaled, y, cv=LeaveOneOut()) - y
    assert target["cv_mse"] == pytest.approx(np.mean(errors**2))


def test_far_values_of_an_idle_column_leave_the_intervals_alone(shell):
    rng = np.random.default_rng(0)
    a, b, w = rng.uniform(1, 10, (3, 320))
    table = {"a": a, "b": b, "w": w, "y": np.sin(a) + b + rng.normal(size=320)}
    shell.table(table, "new.csv")
    widths = []
    for far in (w[:16], rng.uniform(20, 22, 16)):
        file = shell.table({**table, "w": np.append(far, w[16:])})
        shell.fit(file, "--formula", "y ~ s(a) + b + w", "--intervals", "-o", "m")
        _, lower, upper = shell.predict("m", "new.csv", "--interval", "classical").T
        widths.append(np.mean(upper - lower))
    assert widths[1] == pytest.approx(widths[0], rel=0.02)
