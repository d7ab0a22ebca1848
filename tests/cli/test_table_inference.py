"""The regression table of a penalised model: contrasts, smooth terms, and no change of model."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal


def draw(shell, rows=300, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": rng.uniform(1, 5, rows),
            "z": rng.normal(size=rows),
            "g": rng.choice(list("abcd"), rows),
            "h": rng.choice(list("uvw"), rows),
            "k": rng.choice(["no", "yes"], rows),
        }
    )
    table["y"] = table.x * (1 + (table.g == "b")) + (table.h == "v") + rng.normal(size=rows)
    return table, shell.write(table.to_csv(index=False))


def lines_of(target):
    return pd.DataFrame(target["inference"]["terms"]).set_index("name")


MODELS = [
    ("--target", "y"),
    ("--target", "y", "--lambda", 0.1, "--no-intercept"),
    ("--target", "y", "--splines", "x"),
    ("--formula", "y ~ x + g + x:g + k"),
    ("--formula", "y ~ s(x) + g*h", "--lambda", 0.01),
    ("--formula", "y ~ s(x) + s(z):g + h"),
]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_more_output_never_changes_the_model(shell, model):
    _, file = draw(shell)
    shell.output("fit", file, *model, "-o", "plain.rbm")
    more = ["--intervals", "--report", "r.html", "--held-out", "h.csv", "--influence", "i.csv"]
    shell.output("fit", file, *model, "--inference", "--cov", "HC1", *more, "-o", "more.rbm")
    assert_array_equal(shell.predict("more.rbm", file), shell.predict("plain.rbm", file))


@pytest.mark.parametrize(
    "formula",
    [
        "x + g + x:g",
        "g*h*k + z",
        "x:g + h",
        "g:h",
        "g + g:h + x*k",
        "g + h + x:k - 1",
        "x*g*h - 1",
    ],
)
@pytest.mark.parametrize("penalty", [(), ("--lambda", 0.05)], ids=["chosen", "given"])
def test_the_table_measures_the_models_levels_from_the_first(shell, formula, penalty):
    table, file = draw(shell, 500)
    flags = ["--formula", f"y ~ {formula}", *penalty, "--inference", "-o", "m.rbm"]
    (target,) = shell.fit(file, *flags)["targets"]
    lines = lines_of(target).rename({"(intercept)": "Intercept"})
    table["fitted"] = shell.predict("m.rbm", file)[:, 0]
    recoded = smf.ols(f"fitted ~ {formula}", table).fit().params
    assert dict(lines.coefficient) == pytest.approx(dict(recoded), abs=1e-6)
    assert lines.identified.all()
    if not penalty:
        theirs = smf.ols(f"y ~ {formula}", table).fit()
        assert dict(lines.p) == pytest.approx(dict(theirs.pvalues), rel=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_contrasts_errors_equal_the_dense_formulas(shell, intercept):
    table, file = draw(shell)
    flags = ["--target", "y", "--features", "g,h", "--alpha", 20, "--inference"]
    (target,) = shell.fit(file, *flags, *[] if intercept else ["--no-intercept"])["targets"]
    design = pd.get_dummies(table[["g", "h"]], prefix_sep="=", dtype=float)
    reference = design.drop(columns=["h=u", "g=a"] if intercept else "h=u")
    if intercept:
        design, reference = sm.add_constant(design), sm.add_constant(reference)
    A, lines = design.to_numpy(), lines_of(target)
    contrasts = np.linalg.lstsq(reference, A)[0]
    inverse = np.linalg.inv(A.T @ A + np.diag(20.0 * (design.columns != "const")))
    rest = np.eye(len(A)) - A @ inverse @ A.T
    variance = np.sum((rest @ table.y) ** 2) / np.sum(rest**2)
    solver = contrasts @ inverse @ A.T
    assert list(lines.index) == [name.replace("const", "(intercept)") for name in reference]
    assert_allclose(lines.coefficient, solver @ table.y)
    assert_allclose(lines.std_error**2, variance * np.sum(solver**2, axis=1))


def test_a_combination_of_levels_that_no_row_has_is_not_identified(shell):
    table, _ = draw(shell)
    file = shell.write(table[(table.g != "c") | (table.h != "w")].to_csv(index=False))
    for formula in ("y ~ g*h", "y ~ g*h + s(x)"):
        lines = lines_of(shell.fit(file, "--formula", formula, "--inference")["targets"][0])
        assert list(lines.index[~lines.identified]) == ["g[T.c]:h[T.w]"]


@pytest.mark.parametrize("penalty", [(), ("--lambda", 1e-3), ("--select", "gcv")], ids=str)
@pytest.mark.parametrize("smooth", ["s(x)", "s(x, k=128)", "x + s(x)"])
def test_a_smooth_is_one_line_and_the_fit_is_the_models(shell, smooth, penalty):
    table, _ = draw(shell, 1000)
    table["x"] = np.exp(table.x).round(1)
    noise = 0.1 * np.random.default_rng(1).normal(size=len(table))
    table["y"] = np.sqrt(table.x) + (table.g == "b") + noise
    file = shell.write(table.to_csv(index=False))
    flags = ["--formula", f"y ~ {smooth} + s(z) + g", *penalty, "--inference", "-o", "m.rbm"]
    (target,) = shell.fit(file, *flags)["targets"]
    result, lines = target["inference"], lines_of(target)
    squares = np.sum((table.y - shell.predict("m.rbm", file)[:, 0]) ** 2)
    assert result["r_squared"] == pytest.approx(1 - squares / len(table) / table.y.var(ddof=0))
    assert result["residual_deviation"] == pytest.approx(np.sqrt(squares / result["df_resid"]))
    assert set(lines.index) - {"x"} == {"(intercept)", "g[T.b]", "g[T.c]", "g[T.d]"}
    assert lines.identified.all() and not result["warnings"]
    assert lines.std_error["g[T.b]"] == pytest.approx(0.1 * np.sqrt(2 / 250), rel=0.15)
    curved, flat = result["smooths"]
    assert (curved["name"], flat["name"]) == (smooth.removeprefix("x + "), "s(z)")
    assert curved["p"] < 1e-20 and flat["p"] > 0.01


def test_least_squares_gives_a_smooth_the_f_test_of_nested_models(shell):
    table, _ = draw(shell)
    # With so few values, a smooth spans all functions of the column.
    table["z"] = table.z.round().clip(-2, 2)
    flags = ["--formula", "y ~ s(z) + x + g", "--lambda", 0, "--inference"]
    result = shell.fit(shell.write(table.to_csv(index=False)), *flags)["targets"][0]["inference"]
    whole, without = (smf.ols(f"y ~ {z} + x + g", table).fit() for z in ("C(z)", "1"))
    (smooth,) = result["smooths"]
    assert_allclose([smooth["f"], smooth["p"], smooth["df"]], whole.compare_f_test(without))


def test_the_released_intervals_are_reproduced(shell, shared):
    released = shared.parent / "released"
    flags = [released / "intervals.rbm", released / "rows.csv", "--interval", "classical"]
    assert_allclose(shell.predict(*flags), pd.read_csv(released / "intervals.csv"), 1e-9)


def test_output_that_needs_a_factorisation_keeps_the_model_of_many_levels(shell):
    rng = np.random.default_rng(0)
    shop = rng.integers(0, 2300, 12_000)
    y = rng.normal(size=2300)[shop] + rng.normal(size=12_000)
    file = shell.write(pd.DataFrame({"shop": shop, "y": y}).to_csv(index=False))
    flags = [file, "--target", "y", "--categorical", "shop"]
    plain, more = shell.fit(*flags), shell.fit(*flags, "--held-out", "h.csv")
    assert plain["routes"]["method"] == "absorbed"
    assert more["targets"] == plain["targets"]
