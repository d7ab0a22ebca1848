"""The same text means what it means in R and statsmodels, or is refused with the reason."""

import re

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.formula.api as smf

import ridgeback

FACTORS = [
    *["x", "z", "g", "h", "C(code)", "Q('lot area')", "np.log10(x)", "I(x*z)", "I(z > 0)"],
    *["np.abs(z - 1)", "I(1/x)", "C(g, Treatment('b'))", "I((g == 'c') | (x > 4))"],
]


def random_side(random, depth):
    if depth == 0 or random.random() < 0.15:
        return random.choice(["0", "1", "-1"] if random.random() < 0.12 else FACTORS)
    left, right = (random_side(random, depth - 1) for _ in range(2))
    sign = random.choice(["+", "+", "+", "-", ":", "*", "/"])
    text = f"{left} {sign} {right}"
    return random.choice([text, f"({text})", f"({text})**2"], p=[0.5, 0.42, 0.08])


def test_random_formulas_have_the_design_of_statsmodels_or_are_refused(draw):
    random, table = np.random.default_rng(0), draw(200)
    reasons = "times itself|the intercept here|raises no number|no term left|nothing is left"
    reasons += "|intercept cannot be part|this minus has nothing"
    agreed = 0
    for _ in range(250):
        side = random_side(random, random.integers(1, 4))
        try:
            design = np.asarray(patsy.dmatrix(side, table))
        except patsy.PatsyError:
            design = None
        try:
            model = ridgeback.fit(table, formula=f"y ~ {side}", alpha=0)
        except ValueError as error:
            assert design is None or re.search(reasons, str(error)), side
            continue
        assert design is not None, side
        # Two spans give one projection of a noisy target only if they are the same.
        assert len(model.coefficients) + (model.intercept != 0) == design.shape[1], side
        fitted = design @ np.linalg.lstsq(design, table.y, rcond=1e-11)[0]
        np.testing.assert_allclose(model.predict(table), fitted, atol=1e-6, err_msg=side)
        agreed += 1
    assert agreed > 140


@pytest.mark.parametrize(
    ("dotted", "written"),
    [
        (".^2 - x", "(x + z + g)**2 - x"),
        (".^3 - .^2", "x:z:g"),
        (".*x - x - z", "g + x:z + x:g"),
        (".*.", "(x + z + g)**2"),
        (".:g - g", "x:g + z:g"),
        ("(. - x)^2", "z*g"),
    ],
)
def test_the_dot_is_its_columns_written_out(draw, dotted, written):
    table = draw()[["x", "z", "g", "y"]]
    model = ridgeback.fit(table, formula=f"y ~ {dotted}", alpha=0)
    np.testing.assert_allclose(
        model.predict(table), smf.ols(f"y ~ {written}", table).fit().predict()
    )


@pytest.mark.parametrize(
    "side", ["(x + z)*(x + g)", "x/(x + z)", "x*(z + x)", "(g + x):(g + h)", "x:z:x", "x*z*x:z"]
)
def test_a_factor_counts_once_in_a_product(draw, side):
    table = draw()
    model = ridgeback.fit(table, formula=f"y ~ {side}", alpha=0)
    expected = smf.ols(f"y ~ {side}", table).fit().params.drop("Intercept")
    assert model.coefficients == pytest.approx(dict(expected))


@pytest.mark.parametrize(("side", "written"), [(".^2 - h", "x*z"), (".^2 + h", "x*z + h")])
def test_the_dot_is_only_the_features_that_are_listed(draw, side, written):
    table = draw()
    model = ridgeback.fit(table, formula=f"y ~ {side}", features=["x", "z"], alpha=0)
    np.testing.assert_allclose(
        model.predict(table), smf.ols(f"y ~ {written}", table).fit().predict()
    )


@pytest.mark.parametrize(
    ("side", "in_r"),  # From attr(terms(formula), "intercept").
    [
        ("x - (1)", False),
        ("x + (0)", False),
        ("x - (0)", True),
        ("x - -1", True),
        ("-(1) + x", False),
        ("x + 0 + (1)", True),
        ("(z - 1) + x", False),
        ("x - (z - 1)", True),
        ("x - (z + 1)", False),
        ("x + (z - 1)", False),
        ("x + -1", False),
        ("(x - 1)*z", False),
        ("(x + z - 1)**2", False),
        ("x - 1 - (z - 1)", True),
    ],
)
def test_the_intercept_is_that_of_r_and_statsmodels_or_the_text_is_refused(draw, side, in_r):
    table = draw(30)
    if in_r == ("Intercept" in patsy.dmatrix(side, table).design_info.column_names):
        assert (ridgeback.fit(table, formula=f"y ~ {side}", alpha=0).intercept != 0) == in_r
    else:
        with pytest.raises(ValueError, match=f"R {'keeps' if in_r else 'drops'} the intercept"):
            ridgeback.fit(table, formula=f"y ~ {side}")


@pytest.mark.parametrize(
    ("side", "hint"),
    [
        ("x + x:x", "I(x^2)"),
        ("x*x", "I(x^2)"),
        ("x/x", "I(x^2)"),
        ("z:x:x", "I(x^2)"),
        ("log(x):np.log(x)", "I(log(x)^2)"),
        ("`lot area`*Q('lot area')", "I(`lot area`^2)"),
        ("z + -x", "I(-b)"),
        ("z + 1/x", "I(1 / x)"),
        ("z + 2*x", "I(2 * x)"),
        ("(z - z)*x", "no term left"),
        ("x + one", "only one level"),
        ("x + I(3)", "uses no column"),
        ("0", "nothing is left"),
    ],
)
def test_a_written_term_never_vanishes(draw, side, hint):
    with pytest.raises(ValueError, match=re.escape(hint)):
        ridgeback.fit(draw(30).assign(one="same"), formula=f"y ~ {side}", alpha=0)


@pytest.mark.parametrize(
    ("side", "nearest"),
    [
        ("x + (1 | g)", "x:C(g)"),
        ("x | g", "C(g)"),
        ("z %in% g", "a/b"),
        ("x > 3", "I(x > 3)"),
        ("bs(x, df=4)", "s(x)"),
        ("splines::ns(x, 3)", "name alone"),
        ("te(x, z)", "s(a, b)"),
        ("s(x, by=g)", "s(x):g"),
        ("s(x, bs='cr')", "k="),
        ("x + offset(z)", "subtract"),
        ("scale(x)", "I((x - 50) / 10)"),
        ("I(x - np.mean(x))", "I(x - 50)"),
        ("cut(x, 3)", "C(floor(x / 10))"),
        ("C(g, Sum)", "Treatment"),
        ("relevel(g, ref=2)", "in quotes"),
        ("log(x, 2)", "log2(x)"),
        ("poly(x, z, degree=2)", "poly(a, 2)*poly(b, 2)"),
        ("I(x > 1 and z > 0)", "&"),
        ("log(s(x))", "s(log(x))"),
        ("table$x", "name alone"),
        ("__import__('os')", "log10"),
    ],
)
def test_what_we_lack_is_called_unsupported_with_the_nearest_thing(draw, side, nearest):
    with pytest.raises(ValueError, match="unsupported") as caught:
        ridgeback.fit(draw(30), formula=f"y ~ {side}")
    assert nearest in str(caught.value).split("hint: ")[1]


@pytest.mark.parametrize("alpha", [None, 0.1])
@pytest.mark.parametrize(
    "side", ["s(x):g", "g:s(x) - 1", "s(x, g)", "s(x) + s(x):C(code)", "s(x):g:h", "s(x, z):g"]
)
def test_each_levels_curve_has_its_own_height(draw, side, alpha):
    table = draw(600)
    table["code"] = level = table.g.map({"a": 0, "b": 1, "c": 2})
    truth = 10 * level + np.sin(table.x * (1 + level / 2))
    table["y"] = truth + np.random.default_rng(1).normal(0, 0.1, 600)
    model = ridgeback.fit(table, formula=f"y ~ {side}", alpha=alpha)
    assert np.std(model.predict(table) - truth) < 0.15


def test_heights_belong_to_their_curves_unless_written_or_taken_out(draw):
    table = draw()
    table["y"] = 10 * (table.g == "a") + np.sin(table.x) + 0.1 * table.z
    implied, written, without = (
        ridgeback.fit(table, formula=f"y ~ {side}")
        for side in ("s(x):g", "g + s(x):g", "s(x):g - g")
    )
    np.testing.assert_allclose(implied.predict(table), written.predict(table), atol=2e-3)
    assert [effect.name for effect in implied.effects] == ["s(x):g"]
    assert [effect.name for effect in written.effects] == ["g", "s(x):g"]
    assert "g[a]" in implied.coefficients and "g[a]" not in without.coefficients


@pytest.mark.parametrize(
    ("side", "spelled_out"),
    [
        ("g + s(x):C(g)", "g + s(x):g"),
        ("C(g, Treatment('b')) + s(x):g", "g + s(x):g"),
        ("s(x):C(g) - g", "s(x):g - g"),
        ("s(x, g) - g", "s(x) + s(x):g - g"),
        ("z - g + s(x):g", "z + s(x):g"),
        ("s(x, z) - s(x)", "s(z) + s(x):s(z)"),
    ],
)
def test_an_implied_term_comes_once_and_a_minus_takes_it(draw, side, spelled_out):
    table = draw()
    table["y"] += 5 * (table.g == "a")
    ours, theirs = (ridgeback.fit(table, formula=f"y ~ {s}", alpha=1) for s in (side, spelled_out))
    assert len(ours.coef_) == len(theirs.coef_)
    np.testing.assert_allclose(ours.predict(table), theirs.predict(table))


def test_a_curve_times_a_number_has_that_numbers_slope(draw):
    table = draw()
    table["y"] = table.z * (10 + np.sin(table.x)) + np.random.default_rng(1).normal(0, 0.1, 300)
    assert ridgeback.fit(table, formula="y ~ s(x):z").held_out_mse < 0.02


def test_the_mean_alone_has_no_term_and_reads_no_other_column(draw):
    table = draw(20).assign(x=lambda table: table.x.where(table.index > 5))
    for given in (table, table[["y"]]):
        model = ridgeback.fit(given, formula="y ~ 1", missing="drop")
        assert (model.coefficients, model.columns) == ({}, [])
        assert not hasattr(model, "feature_names_in_")
        np.testing.assert_allclose(model.predict(pd.DataFrame({"other": [1, 2]})), table.y.mean())
