"""What the command line prints and saves of a formula's arithmetic, names and reference levels."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from safetensors import safe_open

# From the table of `draw`: log2(y) ~ I(x / z) + I(g == 'b'), at --lambda 0.
VERSION_2 = Path(__file__).parent / "models/version-2.rbm"


def draw(shell, **names):
    random = np.random.default_rng(0)
    x, z = random.uniform(1, 5, (2, 150))
    table = pd.DataFrame({"x": x, "z": z, "g": random.choice(list("abc"), 150)})
    table["y"] = 9 + np.sin(2 * x) + z / 2 + (table.g == "b") + random.normal(0, 0.2, 150)
    return table, shell.write(table.rename(columns=names).to_csv(index=False))


def printed_formula(text):
    return re.search(r"^Formula(?: found)? +(.*)$", text, re.MULTILINE)[1]


@pytest.mark.parametrize(
    "name",
    ["lot\narea", "a\tb\r\nc", "m\xa0²", "a\\nb", "it's `x`", "a\u200bb", ".5", "TRUE", "pi"],
)
def test_a_found_formula_runs_again_as_it_is_printed(shell, name):
    _, file = draw(shell, x=name, y=f"y {name}")
    found = shell.output("fit", file, "--header", "--target", 4, "--auto", "-o", "found")
    shell.fit(file, "--header", "--formula", printed_formula(found), "-o", "again")
    assert "s(" in printed_formula(found)
    first, second = (
        shell.output("predict", model, file, "--header") for model in ("found", "again")
    )
    assert_allclose(*(np.array(text.splitlines()[-150:], float) for text in (first, second)))


def test_a_formula_of_several_lines_is_printed_on_one(shell):
    _, file = draw(shell, x="lot\narea")
    first = shell.coefficients(file, "--formula", "y ~\n\tlog(`lot\narea`) +\n z", "-o", "m")
    printed = printed_formula(shell.output("show", "m"))
    assert printed == r"y ~  log(`lot\narea`) +  z"
    assert shell.coefficients(file, "--formula", printed) == first


@pytest.mark.parametrize("penalty", [[], ["--lambda", 0]])
def test_the_mean_alone_shows_no_term(shell, penalty):
    table, file = draw(shell)
    flags = [file, "--formula", "y ~ 1", *penalty, "--inference", "--intervals", "-o", "m"]
    texts = [shell.output("fit", *flags, "--report", "page.html"), shell.output("show", "m")]
    texts += [shell.output("show", "m", "--json"), (shell.folder / "page.html").read_text()]
    assert not any(re.search(r"\(none\)|\b1 term|\bterm 1|cannot tell", text) for text in texts)
    (target,) = shell.fit(*flags)["targets"]
    (line,) = target["inference"]["terms"]
    assert target["coefficients"] == {}
    assert line["std_error"] == pytest.approx(table.y.sem())
    assert target["inference"]["warnings"] == []
    assert target["inference"]["notes"] == ["The errors assume independent noise of one variance."]
    assert not re.search("Ridge|unshrunk|Posterior", texts[0])


@pytest.mark.parametrize("penalty", [0, 1e-10])
@pytest.mark.parametrize(
    "side",
    [
        "C(g, Treatment('b'))*x + I(z > 3)",
        "C(g, Treatment('c'))/I(z > 3)",
        "0 + C(g, Treatment('b'))*I(z > 3)",
    ],
)
def test_the_regression_table_measures_from_the_chosen_level(shell, side, penalty):
    table, file = draw(shell)
    flags = ["--formula", f"y ~ {side}", "--lambda", penalty, "--inference"]
    lines = shell.fit(file, *flags)["targets"][0]["inference"]["terms"]
    theirs = smf.ols(f"y ~ {side}", table).fit()
    for key, expected in {"coefficient": theirs.params, "std_error": theirs.bse}.items():
        found = {line["name"]: line[key] for line in lines}
        assert found == pytest.approx(dict(expected.rename({"Intercept": "(intercept)"})), rel=1e-4)


@pytest.mark.parametrize(
    ("side", "back"), [("np.log10(y)", lambda s: 10**s), ("I(1 / y)", lambda s: 1 / s)]
)
def test_an_interval_is_taken_back_to_the_target(shell, side, back):
    table, file = draw(shell)
    shell.fit(file, "--formula", f"{side} ~ I(x * z)", "--lambda", 0, "--intervals", "-o", "m")
    theirs = smf.ols(f"{side} ~ I(x * z)", table).fit().get_prediction().conf_int(obs=True)
    assert_allclose(
        shell.predict("m", file, "--interval", "classical")[:, 1:], np.sort(back(theirs))
    )


@pytest.mark.parametrize(
    ("formula", "version"),
    [
        ("log(y) ~ s(log(x)) + I(z^2) + relevel(g, ref='b')", "1"),
        ("y ~ s(x):g", "1"),
        ("y ~ I(x * z)", "2"),
        ("y ~ log10(x)", "2"),
        ("log10(y) ~ x", "2"),
    ],
)
def test_only_a_model_that_an_older_reader_cannot_use_has_the_new_version(shell, formula, version):
    shell.fit(draw(shell)[1], "--formula", formula, "-o", "m")
    with safe_open(shell.folder / "m", "numpy") as saved:
        assert saved.metadata()["format_version"] == version


def test_version_2_still_predicts_the_same(shell):
    table, file = draw(shell)
    undone = 2 ** smf.ols("np.log2(y) ~ I(x / z) + I(g == 'b')", table).fit().predict()
    assert_allclose(shell.predict(VERSION_2, file)[:, 0], undone * table.y.mean() / undone.mean())
    margins = json.loads(shell.output("show", VERSION_2, "--json"))["basis"]["formula"]["margins"]
    assert [margin["input"] for margin in margins] == ["I(x / z)", "I(g == 'b')"]
