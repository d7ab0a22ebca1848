"""Arithmetic, conditions and reference levels inside a formula's terms and on its left side."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from safetensors import safe_open
from scipy.optimize import brentq
from scipy.special import expit, logit

import ridgeback
from ridgeback import TableWarning


def least_squares(table, formula, **options):
    return ridgeback.fit(table, formula=formula, alpha=0, **options)


@pytest.mark.parametrize(
    ("term", "numpy"),
    [
        ("I(x*z)", "x * z"),
        ("I(1/x)", "1 / x"),
        ("I(x^0.5)", "np.sqrt(x)"),
        ("I(x^-2)", "1 / x**2"),
        ("I(-z^2)", "-(z * z)"),
        ("I((-z)^3)", "-(z**3)"),
        ("I(2^z^2)", "2 ** (z * z)"),
        ("I(x - z - 1)", "x - z - 1"),
        ("I(x - (z - 1))", "x - z + 1"),
        ("I(x / z / 2e-1)", "5 * x / z"),
        ("I(x * z %% .7)", "x * (z % 0.7)"),
        ("I(x * z % .7)", "(x * z) % 0.7"),
        ("I(z %/% .7 + x // 2)", "z // 0.7 + x // 2"),
        ("log10(x)", "np.log10(x)"),
        ("np.log2(x + 1)", "np.log2(x + 1)"),
        ("exp(-abs(z))", "np.exp(-np.abs(z))"),
        ("log(log1p(x) / sqrt(x))", "np.log(np.log1p(x) / np.sqrt(x))"),
        ("sin(2*pi*x/12)", "np.sin(np.pi * x / 6)"),
        (
            "I(cos(x) + tan(z/9) + tanh(z) + atan(z))",
            "np.cos(x) + np.tan(z/9) + np.tanh(z) + np.arctan(z)",
        ),
        (
            "I(floor(z) + 2*ceiling(x) + 4*round(z) + sign(z))",
            "np.floor(z) + 2*np.ceil(x) + 4*np.round(z) + np.sign(z)",
        ),
        ("pmin(pmax(x - 3, 0), 1)", "np.clip(x - 3, 0, 1)"),
        ("I((x > 3)*(x - 3))", "np.maximum(x - 3, 0)"),
        ("ifelse(z > 0, log(z), -1)", "np.where(z > 0, np.log(np.abs(z)), -1)"),
        ("as.numeric(x <= 2 | z >= 1 & !x > 4)", "1.0 * ((x <= 2) | ((z >= 1) & (x <= 4)))"),
        ("I(x * (g %in% c('a', \"c\")))", "x * (g != 'b')"),
        ("as.numeric(x > 2 & z > 0)", "1.0 * ((x > 2) & (z > 0))"),
        ("as.numeric((x > 2) & flag)", "1.0 * ((x > 2) & flag)"),
        ("as.numeric(is.na(z) | x > 2)", "1.0 * (x > 2)"),
        ("I(x * (code != 10))", "x * (code != 10)"),
        ("I(x * flag + (flag == TRUE) * z)", "(x + z) * flag"),
        ("I(x * (day >= '2020-04-01'))", "x * (day >= '2020-04-01')"),
    ],
)
def test_a_term_has_numpys_values_also_when_saved_and_by_its_printed_name(draw, term, numpy):
    table = draw(200)
    table = table.assign(flag=table.h == "yes", day=pd.date_range("2020-01-01", periods=200))
    values = np.asarray(eval(numpy, {"np": np, **table}))
    slope, intercept = np.polyfit(values, table.y, 1)
    model = least_squares(table, f"y ~ {term}")
    ((name, found),) = model.coefficients.items()
    assert (found, model.intercept) == pytest.approx((slope, intercept))
    assert least_squares(table, f"y ~ {name}").coefficients == model.coefficients
    saved = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(saved.predict(table), intercept + slope * values)
    np.testing.assert_allclose(sum(saved.explain(table).values()), intercept + slope * values)


@pytest.mark.parametrize(
    "side",
    [
        "I(x > 3)",
        "0 + I(x > 3)",
        "z:I(x > 3)",
        "I(x * z) + I(1 / x)",
        "I(g == 'b')*x",
        "C(g, Treatment('b'))*x",
        "C(g, Treatment('c')):h",
        "C(code, Treatment(10))",
        "z:code + C(code, Treatment(200))",
    ],
)
def test_conditions_and_references_have_the_coefficients_of_statsmodels(draw, side):
    table = draw()
    expected = smf.ols(f"y ~ {side}", table).fit().params.drop("Intercept", errors="ignore")
    assert least_squares(table, f"y ~ {side}").coefficients == pytest.approx(dict(expected))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ('relevel(g, ref="b")', "C(g, Treatment('b'))"),
        ("relevel(factor(code), '10')", "C(code, Treatment(10))"),
        ("C(h, Treatment(reference='yes'))", "C(h, Treatment('yes'))"),
        ("C(g, Treatment())", "C(g)"),
        ("C(floor(x), Treatment(3))", "C(np.floor(x), Treatment(3.0))"),
        ("C(x > 3, Treatment(True))", "C(x > 3, Treatment(True))"),
    ],
)
def test_each_way_to_choose_a_reference(draw, ours, theirs):
    table = draw()
    model = least_squares(table, f"y ~ {ours}")
    expected = smf.ols(f"y ~ {theirs}", table).fit().params
    np.testing.assert_allclose([model.intercept, *model.coefficients.values()], expected)


def test_arithmetic_inside_a_curve_or_a_polynomial_is_that_of_a_column(draw):
    table = draw()
    table["ratio"] = table.z / table.x
    for side in ("s({})", "poly({}, 3)", "s({}, x):h"):
        inside, outside = (
            ridgeback.fit(table, formula="y ~ " + side.format(name)) for name in ("z/x", "ratio")
        )
        np.testing.assert_allclose(inside.predict(table), outside.predict(table), rtol=1e-3)


@pytest.mark.parametrize(
    "formula", ["y ~ I({} * x)", "y ~ {}*x", "y ~ log({})", "y ~ s({})", "log({}) ~ x", "{} ~ x"]
)
def test_a_column_called_pi_hides_the_constant(draw, formula):
    table = draw(30).assign(pi=lambda table: table["lot area"])
    ours, plain = (ridgeback.fit(table, formula=formula.format(n)) for n in ("pi", "`lot area`"))
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(ours)).predict(table), plain.predict(table)
    )


def test_pi_alone_is_no_term_without_such_a_column(draw):
    for formula in ("y ~ log(pi)", "log(pi) ~ x", "y ~ pi + ("):
        with pytest.raises(ValueError, match="at character"):
            ridgeback.fit(draw(30), formula=formula)


def test_a_long_list_prints_as_it_was_written(draw):
    table = draw().assign(k=np.arange(300) * 3, name=[f"n{k}" for k in range(300)])
    table = pd.concat([table] * 3)
    for column, values in {"k": list(range(0, 900, 2)), "name": list(table.name[:200])}.items():
        term = f"I({column} %in% c({str(values)[1:-1]}))"
        model = pickle.loads(pickle.dumps(least_squares(table, f"y ~ {term}")))
        assert list(model.coefficients) == [f"{term}[T.True]"]
        means = table.y.groupby(table[column].isin(values).to_numpy()).transform("mean")
        np.testing.assert_allclose(model.predict(table), means)


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize("function", ["log", "sqrt"])
def test_i_around_a_function_changes_nothing_for_the_guard(draw, function):
    table = draw().assign(y=lambda table: table.y + 100)
    bare, wrapped = (
        least_squares(table, f"y ~ {term} + guard()")
        for term in (f"{function}(x)", f"I({function}(x))")
    )
    rows = pd.DataFrame({"x": [0.01, 0.3, 3]})
    np.testing.assert_array_equal(bare.predict(rows), wrapped.predict(rows))


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("I(x * g)", '"g" is a category'),
        ("I(g > 'a')", '"g" is a category'),
        ("I(g == 'd')", "no level 'd'"),
        ("C(g, Treatment('d'))", "name one of 'a', 'b' and 'c'"),
        ("C(g, Treatment(1))", "no level 1"),
        ("code + C(code, Treatment(4))", "name one of 3, 10 and 200"),
        ("I(x == 'a')", "text can only be compared"),
        ("I(1 < x < 3)", "cannot be chained"),
        ("I((x > 3) + (z > 0))", "R takes the sum as a number"),
        ("I(x > 2020-01-31)", "in quotes"),
        ("I(x / y)", "target cannot"),
        ("I(" + "(" * 5000, "nests more than 100"),
        ("I(" + "-" * 5000, "nests more than 100"),
        ("I(" + "x + " * 5000, "nests more than 100"),
        ("I(x %in% c(1" + ", 2" * 1000 + "))", "1,000 steps"),
        ("I(x %in% c(1, z))", "cannot use a column"),
        ("I(code & 1)", "bit by bit"),
        ("I((x > 3) | code)", "bit by bit"),
        ("I(code > 1 & (z > 0))", "R compares before it joins"),
        ("np.where((z > 0) | code == 3, x, 0)", "R compares before it joins"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_computed_is_refused_at_its_place(draw, term, words):
    with pytest.raises(ValueError, match=f"(?s)at character.*{re.escape(words)}"):
        ridgeback.fit(draw(30), formula=f"y ~ {term}")


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("I(x / z)", 'column 2 ("z"): x / z comes to 2 / 0, which is no finite number'),
        ("log10(x * z)", "log10() needs values above 0, and x * z is 0"),
        ("I((z - 1)^0.5)", "comes to (-1)^0.5"),
        ("exp(800 - 100*z)", "comes to exp(800)"),
        ("I(1 / z > 1)", "comes to 1 / 0"),
        ("s(1 / z)", "comes to 1 / 0"),
    ],
)
def test_a_result_that_is_not_finite_is_refused_by_its_row(term, words):
    good = pd.DataFrame({"x": [1, 2, 3, 4.0], "z": [5, 8, 6, 7.0], "y": [1, 3, 2, 5.0]})
    bad = good.assign(z=[5, 0, 6, 7.0])
    model = ridgeback.fit(good, formula=f"y ~ {term}")
    for work in (model.predict, model.explain, lambda rows: least_squares(rows, model.formula)):
        with pytest.raises(ValueError, match=f"row 2, .*{re.escape(words)}"):
            work(bad)


def test_a_term_takes_its_own_mean_where_a_cell_is_missing(draw):
    table = draw()
    table.loc[::5, "x"] = table.loc[::7, "z"] = np.nan
    made = pd.DataFrame({"ratio": table.z / table.x, "high": (table.x > 3).where(table.x.notna())})
    made = made.astype(float).pipe(lambda made: made.fillna(made.mean())).join(table)
    theirs = smf.ols("y ~ ratio + high + x.isna() + z.isna()", made).fit()
    formula = "y ~ I(z / x) + I(x > 3)"
    np.testing.assert_allclose(least_squares(table, formula).predict(table), theirs.predict())
    dropped = least_squares(table, formula, missing="drop")
    assert dropped.coefficients["I(z / x)"] == pytest.approx(
        smf.ols(formula, table).fit().params["I(z / x)"]
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("z:is.na(x)", "z:x.isna()"),
        ("0 + is.na(x)", "0 + x.isna()"),
        ("is.na(x)*g", "x.isna()*g"),
        ("x + is.na(x):z", "x.fillna(0) + x.isna() + x.isna():z"),
        ("x + is.na(x)*z", "x.fillna(0) + x.isna()*z"),
        ("x + is.na(x):g", "x.fillna(0) + x.isna():g"),
        ("x + I(is.na(x))", "x.fillna(0) + x.isna()"),
        ("x + C(is.na(x))", "x.fillna(0) + x.isna()"),
        ("x + as.numeric(!is.na(x))", "x.fillna(0) + x.isna()"),
        ("np.where(np.isnan(x), 0, x)", "np.where(np.isnan(x), 0, x)"),
        ("ifelse(is.na(log(x)), 0, log(x))", "np.log(x).fillna(0)"),
        ("ifelse(is.na(x), 0, x) - is.na(x)", "x.fillna(0)"),
        ("I(k %in% c(3, 10))", "k.isin([3, 10])"),
        ("I(!(k %in% c(3)))", "k.isin([3])"),
        ("I(kind %in% c('a', 'b'))", "kind.isin(['a', 'b'])"),
        ("is.na(kind)", "kind.isna()"),
        ("is.na(kind)*z", "kind.isna()*z"),
        ("ifelse(is.na(kind), 0, z)", "z.where(kind.notna(), 0)"),
        ("is.na(t)", "t.isna()"),
        ("I(t * z)", "tz.fillna(0) + t.isna()"),
        ("t + I(t * z)", "t.astype(float).fillna(0) + tz.fillna(0) + t.isna()"),
        ("I(t * z) - is.na(t)", "tz.fillna(tz.mean())"),
    ],
)
def test_a_gap_is_a_condition_as_in_r(draw, ours, theirs):
    table = draw()
    table = table.assign(k=table.code * 1.0, kind=table.g, t=(table.h == "yes").astype("boolean"))
    table.loc[::5, "x"] = table.loc[::6, "k"] = table.loc[::7, "kind"] = np.nan
    table.loc[::8, "t"] = pd.NA
    table["tz"] = table.t.astype(float) * table.z
    expected = smf.ols(f"y ~ {theirs}", table).fit()
    model = pickle.loads(pickle.dumps(least_squares(table, f"y ~ {ours}")))
    np.testing.assert_allclose(model.predict(table), expected.predict())
    assert len(model.coefficients) == len(expected.params.drop("Intercept", errors="ignore"))


def test_levels_that_training_lacked(draw):
    table = draw()
    row = pd.DataFrame({"g": ["new"], "x": [2.0]})
    for side in ("I(g == 'a')", "I(g %in% c('a'))"):
        predicted = least_squares(table, f"y ~ {side}").predict(row)
        assert predicted == pytest.approx(table.y[table.g != "a"].mean())
    with pytest.warns(TableWarning, match="not seen in training"):
        least_squares(table, "y ~ I(g == 'a') + x:g").predict(row)
    with pytest.raises(ValueError, match=r"floor\(x\) is 5, which is no level"):
        least_squares(table, "y ~ C(floor(x))").predict(pd.DataFrame({"x": [5.5]}))


def test_a_chart_leaves_out_the_points_without_a_value(tmp_path):
    x = np.r_[-5:-1:50j, 1:5:50j]
    model = least_squares(pd.DataFrame({"x": x, "y": np.cos(x)}), "y ~ sqrt(x^2 - 1)")
    model.save(tmp_path / "model")
    with safe_open(tmp_path / "model", "numpy") as saved:
        (trace,) = json.loads(saved.metadata()["formula"])["effects"][0]["traces"]
    assert 1 <= np.abs(trace["x"]).min() < 1.2


@pytest.mark.parametrize(
    ("side", "forward", "back", "correction"),
    [
        ("log10(y)", np.log10, lambda s: 10**s, "before"),
        (
            "I(100*log2(y/3))",
            lambda y: 100 * np.log2(y / 3),
            lambda s: 3 * 2 ** (s / 100),
            "before",
        ),
        ("I(y/1000 - 2)", lambda y: y / 1000 - 2, lambda s: 1000 * (s + 2), None),
        ("I(1/y)", lambda y: 1 / y, lambda s: 1 / s, None),
        ("I(-1/sqrt(y))", lambda y: -(y**-0.5), lambda s: s**-2, None),
        ("exp(y)", np.exp, np.log, None),
        ("I(y^0.5)", np.sqrt, np.square, "after"),
        ("sqrt(9 - y)", lambda y: np.sqrt(9 - y), lambda s: 9 - s**2, "after"),
        ("I(y^2)", np.square, np.sqrt, "before"),
        ("log(log(y))", lambda y: np.log(np.log(y)), lambda s: np.exp(np.exp(s)), "before"),
        ("qlogis(y/9)", lambda y: logit(y / 9), lambda s: 9 * expit(s), "before"),
    ],
)
def test_a_left_side_is_fitted_and_undone(draw, side, forward, back, correction):
    table = draw()
    table["y"] = 3 + table.x / 4 + np.random.default_rng(1).uniform(-0.5, 0.5, 300)
    theirs = smf.ols("left ~ x", table.assign(left=forward(table.y))).fit()
    model = least_squares(table, f"{side} ~ x")
    assert model.coefficients["x"] == pytest.approx(theirs.params.x)
    expected = back(sums := theirs.predict())
    if correction == "before":
        expected = shifted_to_average(table.y, back, sums)
    elif correction == "after":
        expected += table.y.mean() - expected.mean()
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(table), expected)
    np.testing.assert_allclose(model.estimator.predict(table[["x"]]), expected)
    np.testing.assert_allclose(sum(model.explain(table).values()), expected)


def shifted_to_average(targets, back, sums):
    return back(sums + brentq(lambda shift: back(sums + shift).mean() - targets.mean(), -1, 1))


@pytest.mark.parametrize(
    ("side", "forward", "back"),
    [
        ("qlogis(p)", logit, expit),
        ("I(-qlogis(p))", lambda p: -logit(p), lambda s: expit(-s)),
        (
            "asin(sqrt(p))",
            lambda p: np.arcsin(np.sqrt(p)),
            lambda s: np.sin(np.clip(s, 0, np.pi / 2)) ** 2,
        ),
    ],
)
@pytest.mark.parametrize("middle", [-2, 2])
def test_a_share_is_predicted_from_0_to_1(draw, side, forward, back, middle):
    table = draw()
    table["p"] = expit(middle + 2 * table.z + np.random.default_rng(1).normal(size=300))
    sums = smf.ols("left ~ z", table.assign(left=forward(table.p))).fit().predict()
    model = least_squares(table, f"{side} ~ z")
    expected = shifted_to_average(table.p, back, sums)
    np.testing.assert_allclose(model.predict(table), expected, atol=1e-12)
    ends = model.predict(pd.DataFrame({"z": [table.z.min() - 2, table.z.max() + 2]}))
    assert 0 <= ends[0] < ends[1] <= 1


@pytest.mark.filterwarnings("ignore:.*lies far from")
@pytest.mark.parametrize("side", ["log(y)", "sqrt(y)", "I(y^0.25)"])
@pytest.mark.parametrize("slip", [1e3, 1e-6])
def test_a_falling_transform_predicts_as_its_rising_twin(draw, side, slip):
    table = draw()
    table.loc[7, "y"] *= slip
    rising, falling = (least_squares(table, f"{left} ~ x") for left in (side, f"I(-{side})"))
    np.testing.assert_allclose(falling.predict(table), rising.predict(table))


def test_a_reciprocal_predicts_the_median_or_is_refused(draw):
    table = draw()
    table["y"] = 1 / (table.x - 0.9) * np.exp(np.random.default_rng(1).normal(0, 0.1, 300))
    sums = smf.ols("I(1/y) ~ x", table).fit().predict()
    np.testing.assert_allclose(least_squares(table, "I(1/y) ~ x").predict(table), 1 / sums)
    table["y"] = np.exp(-table.x)
    sums = smf.ols("I(1/y) ~ x", table).fit().predict()
    with pytest.raises(ValueError, match=f"(?s)in {(sums <= 0).sum()} rows.*guard"):
        least_squares(table, "I(1/y) ~ x")
    with pytest.warns(TableWarning, match="capped"):
        guarded = least_squares(table, "I(1/y) ~ x + guard()").predict(table)
    cap = table.y.max() + 0.75 * np.ptp(table.y)
    np.testing.assert_allclose(guarded, 1 / np.maximum(sums, 1 / cap))


@pytest.mark.parametrize(
    ("side", "words"),
    [
        ("abs(y)", "abs(y) cannot be undone"),
        ("I(y > 3)", "cannot be undone"),
        ("I(0 * y)", "cannot be undone"),
        ("log(y / x)", "does not name one column once"),
        ("y / 1000", "inside I()"),
        ("I(z^2)", "can be undone only from 0"),
        ("I(1/z)", "can be undone only from 0"),
        ("log10(z)", "log10() needs values above 0"),
    ],
)
def test_a_left_side_that_cannot_be_undone_is_refused(draw, side, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        ridgeback.fit(draw(30), formula=f"{side} ~ code")


@pytest.mark.parametrize("side", ["I(1/y)", "exp(-y)"])
def test_a_sum_that_no_target_gives_is_refused_by_its_row(side):
    table = pd.DataFrame({"x": [1, 2, 3, 4.0], "y": [1, 1.4, 2, 3]})
    with pytest.raises(ValueError, match="row 2: the prediction is too large"):
        least_squares(table, f"{side} ~ x").predict(pd.DataFrame({"x": [2, 5.4]}))
