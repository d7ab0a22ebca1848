"""Columns of text, dates and gaps, against pandas, scikit-learn and statsmodels."""

import csv
import io
import json
import os
import pty
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge


def houses(seed=0, rows=120, streets=5):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "area": rng.uniform(40, 2000, rows).round(1),
            "street": rng.choice([f"s{k:03}" for k in range(streets)], rows),
            "age": rng.integers(0, 90, rows).astype(float),
            "garden": rng.choice([True, False], rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        }
    )
    signal = frame.area + 40 * frame.street.str[1:].astype(int) % 170 + 90 * frame.garden
    return frame.assign(price=(signal + 60 * rng.normal(size=rows)).round(2))


def with_gaps(frame, seed=0):
    rng = np.random.default_rng(seed)
    for name in ["area", "street", "sold", "price"]:
        frame[name] = frame[name].mask(rng.random(len(frame)) < 0.1)
    return frame


def encoded(frame, weights):
    """The features as the manual describes them, and the scales of their penalties."""
    numbers, flags, levels = {}, {}, {}
    for name, column in frame.items():
        if name == "sold":
            column = (column - pd.Timestamp("1970-01-01")).dt.days
        if name in ("street", "garden"):
            texts = column.astype(str).str.lower().where(column.notna())
            names = {f"{name}={level}": texts == level for level in sorted(texts.dropna().unique())}
            names |= {f"{name} is missing": texts.isna()} if texts.isna().any() else {}
            levels |= dict(list(names.items())[len(names) == 2 :])
        else:
            known = column.notna()
            numbers[name] = column.fillna(np.average(column[known], weights=weights[known]))
            flags |= {} if known.all() else {f"{name} is missing": ~known}
    x = pd.DataFrame(numbers | flags | levels).astype(float)
    scales = np.sqrt(np.diag(np.cov(x.T, aweights=weights, ddof=0)))
    scales[len(numbers) :] = 1
    return x, scales


def coefficients(result):
    (target,) = result["targets"]
    return pd.Series({"(intercept)": target["intercept"], **target["coefficients"]})


def save(shell, frame, name="table.csv", **options):
    return shell.write(frame.to_csv(index=False, **options), name)


@pytest.mark.parametrize("seed", range(12))
def test_fit_and_its_held_out_error_equal_scikit_learn_on_the_encoded_table(shell, seed):
    rng = np.random.default_rng(seed)
    frame = with_gaps(houses(seed, rng.choice([60, 150]), rng.choice([3, 40])), seed)
    frame["w"] = rng.uniform(0.2, 3, len(frame)) if seed % 2 else 1.0
    missing = ["--missing", "drop"] if seed % 3 == 0 else []
    arguments = ["--target", "price", "--weights", "w", "--categorical", "street", *missing]
    result = shell.fit(save(shell, frame), *arguments, "--alpha", 3, "--held-out", "out.csv")

    used = frame.dropna(subset=None if missing else "price")
    y, w = used.price.to_numpy(), used.w.to_numpy()
    x, scales = encoded(used.drop(columns=["price", "w"]), w)
    z = (x / scales).to_numpy()
    peer = Ridge(3, solver="svd").fit(z, y, w)
    found = coefficients(result)
    assert list(found.index[1:]) == list(x.columns)
    assert_allclose(found, [peer.intercept_, *(peer.coef_ / scales)], rtol=1e-7, atol=1e-8)
    assert result["rows"] == {"used": len(used), "dropped": len(frame) - len(used)}

    held_out = pd.read_csv(shell.folder / "out.csv")
    assert list(held_out.row) == list(used.index + 1)
    for i in range(0, len(z), 17):
        others = np.arange(len(z)) != i
        refit = Ridge(3, solver="svd").fit(z[others], y[others], w[others])
        assert_allclose(held_out.price[i], refit.predict(z[[i]])[0], rtol=1e-7)
    assert_allclose(
        result["targets"][0]["cv_mse"], np.average((held_out.price - y) ** 2, weights=w), rtol=1e-7
    )


@pytest.mark.parametrize(("flags", "formula"), [([], ""), (["--no-intercept"], " - 1")])
def test_inference_measures_levels_against_the_first(shell, flags, formula):
    frame = houses(streets=40, rows=400).drop(columns="sold")
    result = shell.fit(
        save(shell, frame), "--target", "price", "--lambda", 0, "--inference", *flags
    )
    peer = smf.ols("price ~ street + garden + area + age" + formula, frame).fit()
    terms = pd.DataFrame(result["targets"][0]["inference"]["terms"]).set_index("name")
    names = peer.params.index.str.replace(r"\[(T\.)?(.*)\]", r"=\2", regex=True)
    terms = terms.loc[names.str.replace("Intercept", "(intercept)").str.lower()]
    assert_allclose(terms.coefficient, peer.params, rtol=1e-8)
    assert_allclose(terms.std_error, peer.bse, rtol=1e-8)


def dated(pattern):
    return lambda frame: frame.assign(sold=frame.sold.dt.strftime(pattern))


SPELLINGS = {
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%-m/%-d/%y"),
    "dots": dated("%d.%m.%Y 00:00"),
    "month's name": dated("%d-%b-%y"),
    "long": dated("%A, %B %d, %Y 12:00 AM"),
    "compact": dated("%Y%m%dT000000"),
    "zone": dated("%Y-%m-%dT05:30:00.000+05:30"),
    "currency": lambda frame: frame.assign(area=frame.area.map("${:,.2f}".format)),
    "euros": lambda frame: frame.assign(
        area=frame.area.map("{:_.2f} €".format).str.replace(".", ",").str.replace("_", ".")
    ),
    "percent": lambda frame: frame.assign(age=frame.age.map("{:.0f}00%".format)),
    "booleans": lambda frame: frame.assign(garden=frame.garden.map({True: "TRUE", False: "false"})),
    "padding": lambda frame: frame.assign(street=frame.street + ["", "\u00a0", " "] * 40),
    "no-break space": lambda frame: frame.assign(
        age=frame.age.map("{:.0f}\u00a0years".format),
    ),
    "full width": lambda frame: frame.assign(
        area=frame.area.astype(str).str.translate({k: k + 0xFEE0 for k in range(46, 58)})
    ),
    "names": lambda frame: frame.assign(owner=[f"owner {k}" for k in frame.index], id=frame.index),
    "no information": lambda frame: frame.assign(empty=None, one=1, word="same"),
}


@pytest.mark.parametrize("change", SPELLINGS.values(), ids=SPELLINGS)
def test_spelling_makes_no_difference_to_fit_or_predict(shell, change):
    clean, other = save(shell, houses()), save(shell, change(houses()), "other.csv")
    expected = shell.fit(clean, "--target", "price", "--lambda", 0.1, "-o", "clean")
    found = shell.fit(other, "--target", "price", "--lambda", 0.1, "-o", "other")
    pd.testing.assert_series_equal(coefficients(found), coefficients(expected), rtol=1e-9)
    assert_allclose(shell.predict("other", other), shell.predict("clean", clean), rtol=1e-9)


@pytest.mark.parametrize("spelling", ["NA", "NaN", "null", "?", "#N/A", "-999.0", "none"])
def test_spellings_of_missing(shell, spelling):
    frame = with_gaps(houses())
    flags = ["--target", "price", "--na", "-999", "--na", "none", "-o", "m"]
    expected = coefficients(shell.fit(save(shell, frame), *flags))
    predictions = shell.predict("m", "table.csv")
    other = save(shell, frame, "other.csv", na_rep=spelling)
    pd.testing.assert_series_equal(coefficients(shell.fit(other, *flags)), expected)
    assert_allclose(shell.predict("m", other), predictions)


def test_order_of_day_and_month_is_asked_for_and_then_remembered(shell):
    frame = houses()
    frame["sold"] = frame.sold.map(lambda day: day.replace(day=day.day % 12 + 1))
    expected = coefficients(shell.fit(save(shell, frame), "--target", "price", "-o", "iso"))
    table = save(shell, dated("%m/%d/%Y")(frame), "us.csv")
    message = shell.error("fit", table, "--target", "price")
    assert 'line 2, column 5 ("sold")' in message and "--date-order mdy" in message
    assert "--date-order" in shell.error("predict", "iso", table)
    found = shell.fit(table, "--target", "price", "--date-order", "mdy", "-o", "us")
    pd.testing.assert_series_equal(coefficients(found), expected)
    assert_allclose(shell.predict("us", table), shell.predict("iso", "table.csv"))


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("area", "n.a.", 'line 60001, column 1 ("area"): expected a number, found "n.a."'),
        ("age", "12%", 'line 60001, column 3 ("age"): expected a number, found "12%"'),
        ("age", "2020-01-01", "expected a number"),
        ("sold", "2021-02-30", 'column 5 ("sold"): expected a date, found "2021-02-30"'),
        ("area", "1,5", "has another decimal mark than"),
        ("price", "inf", 'line 60001, column 6 ("price")'),
    ],
)
def test_stray_cell_in_the_last_row_is_an_error(shell, column, cell, message):
    lines = houses(rows=500).to_csv(index=False).splitlines(keepends=True)
    last = houses(rows=1).astype(str).assign(**{column: cell}).to_csv(index=False, header=False)
    table = shell.write(lines[0] + "".join((lines[1:] * 120)[:-1]) + last)
    assert message in shell.error("fit", table, "--target", "price")


def test_codes_with_some_text_are_levels(shell):
    frame = houses().assign(rooms=["1", "2.0", "2", "3+"] * 30)
    result = shell.fit(
        save(shell, frame), "--target", "price", "--features", "rooms", "--lambda", 0
    )
    means = frame.price.groupby([1, 2, 2, 3] * 30).mean()
    expected = {"rooms=2": means[2] - means[1], "rooms=3+": means[3] - means[1]}
    assert result["targets"][0]["coefficients"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target price --missing error", "the value is missing"),
        ("--target street", "add --classify"),
        ("--target price --weights area", "expected a weight"),
        ("--target price --categorical price", "not a feature"),
        ("--target price --splines street", "does not hold numbers"),
        ("--target empty", 'no row has a value in "empty"'),
        ("--target price --features empty", '"empty" (empty)'),
        ("--target price --missing drop", 'every row has a missing value, most often in "odd"'),
    ],
)
def test_what_cannot_be_fitted_says_why(shell, flags, message):
    frame = with_gaps(houses()).assign(empty=None, odd=[None] * 119 + [1], even=[1, None] * 60)
    assert message in shell.error("fit", save(shell, frame), *flags.split())


def test_summary_and_json_account_for_every_change(shell):
    frame = with_gaps(houses()).assign(owner=lambda f: "o" + f.index.astype(str), flat=7)
    table = shell.write(frame.to_csv())
    used = frame.dropna(subset="price")
    account = shell.fit(table, "--target", "price")["table"]
    assert account["dropped"]["without_target"] == len(frame) - len(used)
    assert {item["column"]: item["reason"] for item in account["left_out"]} == {
        "column1": "row names",
        "owner": "nearly unique",
        "flat": "constant",
    }
    assert account["filled"][0] == pytest.approx(
        {"column": "area", "cells": used.area.isna().sum(), "mean": used.area.mean()}
    )
    assert [item["column"] for item in account["encoded"]] == ["street", "garden", "sold"]
    assert account["likely_leaks"] == []
    summary = shell.output("fit", table, "--target", "price")
    for part in ["without a target dropped", "owner (nearly unique)", "street (6 levels with"]:
        assert part in summary


@pytest.mark.parametrize(("place", "of_area"), [(-1, np.mean), (120, np.sum)])
def test_row_of_totals_is_dropped(shell, place, of_area):
    frame = houses()[["street", "area", "age", "price"]]
    expected = coefficients(shell.fit(save(shell, frame), "--target", "price"))
    frame.loc[place] = ["Total", of_area(frame.area), None, frame.price.sum()]
    frame = frame.sort_index()
    result = shell.fit(save(shell, frame), "--target", "price")
    assert result["table"]["dropped"]["totals"] == 1
    pd.testing.assert_series_equal(coefficients(result), expected)


@pytest.mark.parametrize(
    ("leak", "words"),
    [
        (lambda f: f.price - 2 * f.age, "exact function of age and leak"),
        (lambda f: f.price / f.area, "exact function of area and leak"),
        (lambda f: np.log(f.price), "exactly the order of leak"),
    ],
)
def test_leak_is_pointed_out(shell, leak, words):
    frame = houses().assign(price=lambda f: f.price + 500, leak=leak)
    assert words in shell.output("fit", save(shell, frame), "--target", "price")


def test_predict_keeps_every_row_and_says_what_was_new(shell):
    frame = houses(streets=40, rows=400)
    shell.output("fit", save(shell, frame), "--target", "price", "-o", "m")
    first = frame.iloc[[0] * len(frame)].assign(street=frame.street.to_numpy())
    average = shell.predict("m", save(shell, first, "first.csv")).mean()
    new = first[:4].assign(
        street=["new", None, "s001", "s001"],
        area=[first.area.iloc[0]] * 2 + [1e6, None],
        note=["=1+1", "007", 'two\nlines, "quoted"', "-5"],
    )
    text = new.to_csv(index=False) + ",,,,,,\n"
    result = shell.run("predict", "m", shell.write(text, "new.csv"), "--keep", "note,price")
    header, *rows = csv.reader(io.StringIO(result.stdout))
    assert header == ["note", "price", "price_predicted"]
    assert [row[0] for row in rows] == ["'=1+1", "007", 'two\nlines, "quoted"', "-5", ""]
    assert_allclose([float(rows[k][2]) for k in (0, 1, 4)], [average, average, frame.price.mean()])
    assert '1 row lies far outside the training data in "area"' in result.stderr
    assert "3 rows have a level not seen in training" in result.stderr
    assert "missing" in shell.error("predict", "m", "new.csv", "--missing", "error")


@pytest.mark.parametrize(
    "flags", ["--poly 2", "--splines all", "--kernel rbf", "--lasso", "--solver cg", "--solver sgd"]
)
@pytest.mark.parametrize("streets", [4, 40])
def test_other_models_take_encoded_columns(shell, flags, streets):
    train, test = (with_gaps(houses(seed, 400, streets), seed) for seed in (1, 2))
    shell.output("fit", save(shell, train), "--target", "price", "-o", "m", *flags.split())
    (score,) = json.loads(shell.output("score", "m", save(shell, test), "--json"))["scores"]
    assert score["r2"] > 0.7


def test_thousands_of_levels_stay_sparse(shell):
    rng = np.random.default_rng(0)
    level = rng.integers(0, 20_000, 100_000)
    effects, x = rng.normal(size=20_000), rng.normal(size=len(level))
    frame = pd.DataFrame({"code": level, "x": x, "y": effects[level] + x + rng.normal(size=len(x))})
    arguments = ["--target", "y", "--categorical", "code", "--alpha", 1, "--memory", "400MB"]
    found = coefficients(shell.fit(save(shell, frame.round(4)), *arguments))
    # At the optimum, each level's residuals add up to alpha times its coefficient.
    theta = found[[f"code={k}" for k in np.unique(level)]]
    frame = frame.round(4)
    left = frame.y - found["(intercept)"] - found["x"] * frame.x
    groups = left.groupby(level)
    assert_allclose(theta, groups.sum() / (groups.size() + 1), atol=1e-5)


def test_score_compares_models_on_the_same_rows(shell):
    test = with_gaps(houses(1)).assign(w=np.linspace(0.5, 2, 120))
    train, table = save(shell, houses()), save(shell, test, "test.csv")
    shell.output("fit", train, "--target", "price", "-o", "full")
    shell.output("fit", train, "--target", "price", "--features", "area", "-o", "small")
    arguments = ["score", "small", "full", table, "--weights", "w"]
    small, full = json.loads(shell.output(*arguments, "--json"))["scores"]
    known = test.price.notna()
    y, w = test.price[known], test.w[known] / test.w[known].sum()
    losses = [(shell.predict(name, table)[known, 0] - y) ** 2 for name in ("small", "full")]
    for score, loss in zip([small, full], losses, strict=True):
        assert score["rows"] == known.sum()
        assert_allclose(score["mse"], w @ loss)
        assert_allclose(score["mae"], w @ np.sqrt(loss))
        assert_allclose(score["r2"], 1 - w @ loss / (w @ (y - w @ y) ** 2))
    gaps = losses[0] - losses[1]
    assert full["best"] and not small["best"]
    assert_allclose(small["behind_best"], w @ gaps)
    assert_allclose(small["behind_best_se"], np.linalg.norm(w * (gaps - w @ gaps)))
    assert shell.output(*arguments).splitlines()[2].endswith("best")
    assert "a model and a table" in shell.error("score", "full")


def test_score_of_a_classifier_is_its_accuracy(shell):
    shell.output("fit", save(shell, houses()), "--target", "garden", "--classify", "-o", "m")
    table = save(shell, houses(1), "test.csv")
    predicted = pd.read_csv(io.StringIO(shell.output("predict", "m", table)))["class"]
    (score,) = json.loads(shell.output("score", "m", table, "--json"))["scores"]
    assert score["accuracy"] == pytest.approx((predicted == houses(1).garden).mean())


@pytest.mark.parametrize(
    ("name", "target", "rows", "terms"),
    [
        ("Hitters.csv", "Salary", 263, 19),
        ("prostate.data", "lpsa", 97, 9),
        ("diabetes.tsv", "Y", 442, 10),
    ],
)
def test_public_tables_fit_as_they_are(shell, shared, name, target, rows, terms):
    result = shell.fit(shared / "real" / name, "--target", target)
    assert (result["rows"]["used"], result["rank"]) == (rows, terms)
    assert result["targets"][0]["cv_r2"] > 0.4


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(shell, is_terminal):
    ours, theirs = pty.openpty() if is_terminal else os.pipe()
    command = ["ridgeback", "fit", "-", "--target", "y"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": theirs}
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(b"x,y\n")
        for _ in range(4):
            process.stdin.write(b"1,2\n2,1\n3,5\n" * 200_000)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
    os.write(theirs, b".")
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert process.returncode == 0
    assert ("rows/s" in shown) == is_terminal
    assert "\x1b" not in shown


def test_unequal_folds_count_alike_for_both_solvers(shell):
    frame = houses(rows=300).assign(town=np.repeat([1, 2, 3], [200, 70, 30]))
    arguments = [save(shell, frame), "--target", "price", "--group", "town", "--folds", 3]
    direct, iterated = (
        shell.fit(*arguments, "--lambda", 0.1, *flags)["targets"][0]
        for flags in ([], ["--solver", "cg", "--tolerance", 1e-10])
    )
    for key in ("cv_mse", "cv_mse_se"):
        assert_allclose(iterated[key], direct[key], rtol=1e-6)


def test_codes_that_look_like_numbers_stay_apart(shell):
    frame = houses().assign(code=["1E1", "10", "1e+01", "20"] * 30)
    flags = ["--target", "price", "--features", "code", "--categorical", "code"]
    found = coefficients(shell.fit(save(shell, frame), *flags))
    assert list(found.index[1:]) == ["code=10", "code=1E1", "code=20"]


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_decimal_mark_of_the_training_table_or_first_file_holds(shell, delimiter):
    first = shell.write("a;y\n1.200,5;2401\n3,5;7\n2.000,5;4001\n".replace(";", delimiter))
    later = shell.write("a;y\n1.200;2400\n1.500;3000\n".replace(";", delimiter), "later.csv")
    result = shell.fit(first, later, "--target", "y", "--lambda", 0, "-o", "m")
    assert_allclose(coefficients(result), [0, 2], atol=1e-9)
    assert_allclose(shell.predict("m", later), [[2400], [3000]])
    assert_allclose(shell.predict("m", "-", input="a,b\n1.200,x\n"), [[2.4]])
    if delimiter == ";":
        assert "--decimal" in shell.error("fit", later, "--target", "y")


def test_new_rows_of_one_column(shell):
    shell.output("fit", "-", "--target", "y", "--lambda", 0, "-o", "m", input="x,y\n0,0\n4,8\n")
    assert_allclose(shell.predict("m", "-", input="x\n1\n\n3\n\n"), [[2], [4], [6]])
    assert "--decimal" in shell.error("predict", "m", "-", input="x\n1,5\n2,5\n")
    assert_allclose(shell.predict("m", "-", "--decimal", ",", input="x\n1,5\n2,5\n"), [[3], [5]])


def test_booleans_may_come_back_as_digits_and_new_classes_are_named(shell):
    frame = houses()
    shell.output("fit", save(shell, frame), "--target", "street", "--classify", "-o", "m")
    digits = save(shell, frame.astype({"garden": int}).replace("s001", "s001."), "digits.csv")
    flag = "--probabilities"
    assert shell.output("predict", "m", digits, flag) == shell.output(
        "predict", "m", "table.csv", flag
    )
    count = (frame.street == "s001").sum()
    assert f"{count} rows have a class not seen" in shell.run("score", "m", digits).stderr


@pytest.mark.parametrize("leak", [np.add, np.multiply, lambda area, age: np.sqrt(area) + area])
def test_leak_through_columns_with_gaps(shell, leak):
    frame = houses().assign(age=lambda frame: frame.age + 1)
    frame["price"] = leak(frame.area, frame.age)
    frame.loc[::6, "area"] = frame.loc[::7, "age"] = np.nan
    frame["rare"] = np.where(frame.index % 9 == 1, frame.index, np.nan)
    (found,) = shell.fit(save(shell, frame), "--target", "price")["table"]["likely_leaks"]
    assert "of area" in found and "rare" not in found
    frame["price"] += houses().price
    assert not shell.fit(save(shell, frame), "--target", "price")["table"]["likely_leaks"]


def many_levels(shell):
    code = np.arange(12_000) % 4000
    y = np.sin(code) + np.cos(np.arange(12_000)) + 3
    return [shell.table({"code": code, "y": y}), "--target", "y", "--memory", "200MB"], y


def test_an_output_that_needs_a_factorisation_says_so(shell):
    flags = ["fit", *many_levels(shell)[0], "--categorical", "code"]
    # The note comes before the work, which is here refused.
    assert "note: --report needs a factorisation" in shell.error(*flags, "--report", "out.html")


@pytest.mark.parametrize(
    "flags",
    [
        ["--categorical", "code"],
        ["--categorical", "code", "--folds", 3],
        ["--formula", "log(y) ~ C(code)"],
    ],
)
def test_many_levels_write_the_predictions_that_they_were_judged_by(shell, flags):
    table, y = many_levels(shell)
    (target,) = shell.fit(*table, *flags, "--held-out", "out.csv")["targets"]
    written = pd.read_csv(shell.folder / "out.csv")
    errors = written.y - y[written.row - 1]
    assert target["cv_mse"] == pytest.approx(np.mean(errors**2), rel=1e-5)


def test_the_seed_deals_the_folds_of_an_iteration(shell):
    flags = [save(shell, houses()), "--target", "price", "--lasso", "--lambda", 1, "--seed", 3]
    first, second = (shell.fit(*flags, *more)["targets"][0] for more in ([], ["--folds", 5]))
    assert first["cv_mse"] == second["cv_mse"]


def test_two_outputs_cannot_share_a_file(shell):
    flags = ["--target", "price", "--influence", "out", "--report", "./out"]
    assert "named twice" in shell.error("fit", save(shell, houses()), *flags)


@pytest.mark.parametrize(
    "flags",
    [
        "--lambda 0",
        "--alpha 3 --poly 2",
        "--lambda 1 --solver cg --tolerance 1e-10",
        "--lambda 9 --lasso --tolerance 1e-12",
        "--lambda 0.1 --kernel rbf --gamma 0.2",
        "--solver sgd",
    ],
)
def test_fit_only_gives_the_same_model_without_its_error(shell, flags):
    table = save(shell, with_gaps(houses()))
    arguments = [table, "--target", "price", *flags.split()]
    assert shell.fit(*arguments, "-o", "whole")["targets"][0]["cv_mse"] > 0
    result = shell.fit(*arguments, "--fit-only", "-o", "only")
    assert result["cv_method"] is result["targets"][0]["cv_mse"] is None
    assert_allclose(shell.predict("only", table), shell.predict("whole", table), rtol=1e-5)
    assert "not measured" in shell.output("fit", *arguments, "--fit-only")


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--lambda 1,2",
        "--lambda 1 --kernel rbf",
        "--lambda 1 --folds 3",
        "--lambda 0 --inference",
    ],
)
def test_fit_only_refuses_what_needs_more(shell, flags):
    arguments = ["fit", "absent.csv", "--target", "price", "--fit-only", *flags.split()]
    assert "error: --fit-only" in shell.error(*arguments)
