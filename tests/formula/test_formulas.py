import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import ridgeback


def by_factors(coefficients):
    return {frozenset(name.split(":")): value for name, value in coefficients.items()}


def random_right_side(seed):
    random = np.random.default_rng(seed)
    factors = ["x", "z", "g", "h", "C(code)"]
    terms = [
        random.choice([":", "*"]).join(random.choice(factors, random.integers(1, 4), replace=False))
        for _ in range(random.integers(1, 4))
    ]
    return " + ".join(terms) + random.choice(["", "", " - 1"])


@pytest.mark.parametrize(
    "side",
    [
        "x + g",
        "g:h",
        "0 + g + h",
        "x*g - g",
        "g/x",
        "(x + z + h)**2",
        "g*h*x",
        "code + C(code):z",
        *map(random_right_side, range(25)),
    ],
)
def test_least_squares_has_the_terms_and_coefficients_of_statsmodels(draw, side):
    table = draw()
    ours = ridgeback.fit(table, formula=f"y ~ {side}", alpha=0)
    theirs = smf.ols(f"y ~ {side}", table).fit()
    assert ours.intercept == pytest.approx(theirs.params.get("Intercept", 0), abs=1e-9)
    expected = by_factors(theirs.params.drop("Intercept", errors="ignore"))
    assert by_factors(ours.coefficients) == pytest.approx(expected, abs=1e-9)
    np.testing.assert_allclose(ours.predict(new := draw(20, 1)), theirs.predict(new), atol=1e-9)


def test_functions_of_columns_and_the_dot(draw):
    table = draw()
    formula = "y ~ . - g - h - code - x + log(x) + I(z^2) + sqrt(`lot area`):log1p(x)"
    same = 'y ~ z + Q("lot area") + np.log(x) + I(z**2) + np.sqrt(Q("lot area")):np.log1p(x)'
    ours = ridgeback.fit(table, formula=formula, alpha=0)
    np.testing.assert_allclose(
        list(ours.coefficients.values()), smf.ols(same, table).fit().params[1:]
    )
    assert ours.columns == ["x", "z", "lot area"]
    plain, dot = ridgeback.fit(table, "y"), ridgeback.fit(table, formula="y ~ .")
    np.testing.assert_allclose(dot.predict(table), plain.predict(table), rtol=1e-7)


def test_poly_is_orthonormal_as_in_r_unless_raw(draw):
    table = draw()
    q, r = np.linalg.qr(np.vander(table.x, 4, increasing=True))
    ours = ridgeback.fit(table, formula="y ~ poly(x, 3)", alpha=0)
    np.testing.assert_allclose(
        list(ours.coefficients.values()), (q * np.sign(np.diag(r))).T[1:] @ table.y
    )
    raw = ridgeback.fit(table, formula="y ~ poly(x, 3, raw=TRUE)", alpha=0)
    np.testing.assert_allclose(
        list(raw.coefficients.values()), np.polyfit(table.x, table.y, 3)[2::-1]
    )


@pytest.mark.parametrize(
    ("formula", "position", "words"),
    [
        ("y ~ x +", 8, "expected a column"),
        ("y x", 3, "expected ~"),
        ("~ x", 1, "target is missing"),
        ("y ~ (x + z", 11, "expected )"),
        ("y ~ lot area", 9, "backticks"),
        ("y ~ x + `lot", 9, "never ends"),
        ("y ~ x + codes", 9, '"code"'),
        ("y ~ __import__('os')", 5, "unsupported"),
        ("y ~ log(g)", 9, "is a category"),
        ("y ~ x + y", 9, "target cannot"),
        ("y ~ x^2", 6, "I(x^2)"),
        ("y ~ s(x, z, code)", 13, "one column or two"),
        ("y ~ poly(x, 99)", 13, "1 to 20"),
        ("y ~ " + "(" * 5000, 56, "nest"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_points_at_its_place(draw, formula, position, words):
    with pytest.raises(ValueError, match=f"at character {position}:") as caught:
        ridgeback.fit(draw(30), formula=formula)
    assert words in str(caught.value)
    assert str(caught.value).splitlines()[2] == " " * (position + 1) + "^"


def test_any_text_gives_a_model_or_an_error(draw):
    random, table = np.random.default_rng(0), draw(40)
    pieces = [
        *"xzg.+-*:()^,`01 é",
        "s(",
        "C(",
        "log(",
        "poly(",
        "k=3",
        "I(",
        ">",
        "/",
        "'a'",
        "x)",
        "+z",
        "+s(x)",
    ]
    fitted = 0
    for _ in range(1500):
        try:
            model = ridgeback.fit(
                table, formula="y~" + "".join(random.choice(pieces, random.integers(1, 5)))
            )
        except ValueError as error:
            assert "hint: " in str(error)
        else:
            fitted += 1
            assert np.isfinite(model.predict(table)).all()
    assert fitted > 50


def test_a_log_target_comes_back_in_its_own_units(draw):
    table = draw(120)
    ours = ridgeback.fit(table, formula="log(y) ~ x + g", alpha=0)
    theirs = smf.ols("np.log(y) ~ x + g", table).fit()
    factor = table.y.mean() / np.exp(theirs.fittedvalues).mean()
    np.testing.assert_allclose(ours.predict(table), factor * np.exp(theirs.fittedvalues))
    left_out = np.log(table.y) - theirs.get_influence().resid_press
    assert ours.held_out_mse == pytest.approx(np.mean((factor * np.exp(left_out) - table.y) ** 2))


@pytest.mark.parametrize("seed", range(3))
def test_curves_are_recovered_and_useless_terms_vanish(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.uniform(-1, 1, (1200, 5)), columns=list("abcde"))
    truth = np.sin(5 * table.a) + np.exp(-4 * (table.b**2 + table.c**2))
    table["y"] = truth + 0.2 * random.normal(size=1200)
    model = ridgeback.fit(table[:800], formula="y ~ s(a) + s(b, c) + s(d) + e")
    with warnings.catch_warnings(action="ignore"):
        errors = (model.predict(table) - truth)[800:]
    assert np.sqrt(np.mean(errors**2)) < 0.07
    assert [effect.name for effect in model.effects[:2]] == ["s(a)", "s(b, c)"]
    assert model.effects[0].deviation == pytest.approx(np.sin(5 * table.a[:800]).std(), rel=0.05)
    assert sum(effect.share for effect in model.effects[2:]) < 1e-3
    assert model.held_out_mse == pytest.approx(0.04, rel=0.25)


def test_a_cycle_joins_its_ends():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"hour": random.uniform(0, 24, 500), "z": random.normal(size=500)})
    table["y"] = np.cos(table.hour * np.pi / 6) + 0.1 * random.normal(size=500)
    model = ridgeback.fit(table, formula="y ~ s(hour, period=24) + z")
    with warnings.catch_warnings(action="ignore"):
        found = model.predict(pd.DataFrame({"hour": [0, 24, 3, 27, -21, 6.0], "z": 0.0}))
    np.testing.assert_allclose(found, [1, 1, 0, 0, 0, -1], atol=0.08)
    np.testing.assert_allclose(found[[0, 2, 2]], found[[1, 3, 4]], atol=1e-9)


def test_the_scale_of_the_weights_does_not_matter_and_zero_drops_a_row(draw):
    table = draw().assign(w=np.random.default_rng(1).integers(0, 4, 300).astype(float))
    formula = "log(y) ~ s(x) + z*g"
    full = ridgeback.fit(table, formula=formula, weights="w")
    kept = table[table.w > 0].reset_index(drop=True)
    other = ridgeback.fit(kept.assign(w=kept.w * 1024), formula=formula, weights="w")
    np.testing.assert_allclose(full.predict(kept), other.predict(kept), rtol=1e-6)
    assert full.held_out_mse == pytest.approx(other.held_out_mse, rel=1e-6)


@pytest.mark.parametrize(
    "formula", ["y ~ s(x) + z:g + C(code)", "log(y) ~ s(x, z) + s(x):h", "y ~ 1", None]
)
def test_shares_add_up_and_all_survives_saving(draw, formula):
    table = draw()
    table.loc[::9, "x"] = np.nan
    model = ridgeback.fit(table, "y", formula=formula)
    shares = model.explain(table)
    np.testing.assert_allclose(sum(shares.values()), model.predict(table))
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict(table), model.predict(table))
    assert (copy.formula, copy.effects) == (formula, model.effects)
    assert list(copy.explain(table)) == list(shares)


def test_a_share_is_the_coefficient_times_the_distance_from_the_mean(draw):
    table = draw()
    model = ridgeback.fit(table, formula="y ~ x + z", alpha=0)
    shares = model.explain(table)
    np.testing.assert_allclose(shares["x"], model.coefficients["x"] * (table.x - table.x.mean()))
    np.testing.assert_allclose(shares["(baseline)"], table.y.mean())


@pytest.mark.parametrize("side", ["x + z - is.na(x)", ". - is.na(x)"])
def test_an_indicator_of_gaps_can_be_taken_out(draw, side):
    table = draw()[["x", "z", "y"]]
    table.loc[::5, "x"] = table.loc[::7, "z"] = np.nan
    filled = table.fillna(table.mean()).assign(gap=table.z.isna() * 1.0)
    expected = smf.ols("y ~ x + z + gap", filled).fit().params.rename({"gap": "is.na(z)"})
    found = ridgeback.fit(table, formula=f"y ~ {side}", alpha=0).coefficients
    assert found == pytest.approx(dict(expected.drop("Intercept")))
