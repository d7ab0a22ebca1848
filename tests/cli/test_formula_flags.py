import io
import json
import zlib

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from safetensors import safe_open
from safetensors.numpy import save_file

import ridgeback


def draw(shell, rows=400, seed=0, name="table.csv"):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": random.uniform(1, 5, rows),
            "z": random.normal(size=rows),
            "g": random.choice(["a", "<b>", "c"], rows),
        }
    )
    table["y"] = np.exp(
        np.sin(2 * table.x) + (table.g == "a") * table.z / 2 + 0.2 * random.normal(size=rows)
    )
    return table, shell.write(table.round(6).to_csv(index=False), name)


def test_errors_and_intervals_are_those_of_statsmodels_in_the_targets_units(shell):
    table, file = draw(shell)
    flags = ["--formula", "log(y) ~ x + z*g", "--lambda", 0, "--intervals", "-o", "m.rbm"]
    (target,) = shell.fit(file, *flags, "--inference")["targets"]
    theirs = smf.ols("np.log(y) ~ x + z*g", table.round(6)).fit()
    errors = {term["name"]: term["std_error"] for term in target["inference"]["terms"]}
    assert errors == pytest.approx(dict(theirs.bse.rename({"Intercept": "(intercept)"})))
    ends = shell.predict("m.rbm", file, "--interval", "classical")[:, 1:]
    np.testing.assert_allclose(ends, np.exp(theirs.get_prediction().conf_int(obs=True)))


@pytest.mark.parametrize("kind", ["bayesian", "jackknife"])
def test_the_intervals_of_a_found_model_cover_fresh_rows(shell, kind):
    shell.fit(draw(shell)[1], "--target", "y", "--auto", "--intervals", "-o", "m.rbm")
    fresh, file = draw(shell, 2000, 1, "fresh.csv")
    _, lower, upper = shell.predict("m.rbm", file, "--interval", kind).T
    assert 0.91 < np.mean((lower <= fresh.y) & (fresh.y <= upper)) < 0.98


def test_a_value_outside_a_domain_is_refused_by_line_and_column(shell):
    good = shell.write("x,y\n1,2\n2,3\n3,5\n4,4\n", "good.csv")
    bad = shell.write("x,y\n1,2\n2,0\n-3,5\n4,4\n")
    assert 'line 3, column 2 ("y"): log() needs' in shell.error(
        "fit", bad, "--formula", "log(y) ~ x"
    )
    assert 'line 4, column 1 ("x"): sqrt() needs' in shell.error(
        "fit", bad, "--formula", "y ~ sqrt(x)"
    )
    shell.fit(good, "--formula", "y ~ log(x)", "-o", "m.rbm")
    assert 'line 4, column 1 ("x"): log() needs' in shell.error("predict", "m.rbm", bad)


def test_an_error_shows_its_place(shell):
    message = shell.error("fit", "absent.csv", "--formula", "y ~ x + * z")
    assert message.splitlines()[1:3] == ["  y ~ x + * z", "          ^"]


def test_the_report_the_ranking_and_the_shares_come_from_the_saved_model(shell):
    _, file = draw(shell)
    formula = "log(y) ~ s(x) + s(z):g + g + s(x, z)"
    flags = ["--formula", formula, "-o", "m.rbm", "--report", "fit.html", "--held-out", "out.csv"]
    fitted = shell.fit(file, *flags)
    names = [effect["name"] for effect in fitted["effects"]]
    assert names[:2] == ["s(x)", "s(z):g"]
    shown = json.loads(shell.output("show", "m.rbm", "--json", "--report", "saved.html"))
    assert (shown["formula"], shown["effects"]) == (formula, fitted["effects"])
    for name in ("fit.html", "saved.html"):
        page = (shell.folder / name).read_text()
        assert "data-chart='x'" in page and "data-chart='z:g'" in page
        assert "g = &#60;b&#62;" in page and "g = <b>" not in page
    shares = pd.read_csv(io.StringIO(shell.output("predict", "m.rbm", file, "--explain")))
    assert list(shares) == ["y", "(baseline)", *names]
    np.testing.assert_allclose(shares.iloc[:, 1:].sum(axis=1), shell.predict("m.rbm", file)[:, 0])
    errors = pd.read_csv(shell.folder / "out.csv").y - pd.read_csv(shell.folder / file).y
    assert np.mean(errors**2) == pytest.approx(fitted["targets"][0]["cv_mse"])


def saved_parts(file):
    with safe_open(file, "numpy") as saved:
        return saved.metadata(), {name: saved.get_tensor(name) for name in sorted(saved.keys())}


def test_the_band_covers_the_true_curve(shell):
    covered = []
    for seed in range(8):
        table, file = draw(shell, seed=seed)
        shell.fit(file, "--formula", "log(y) ~ s(x) + z:g", "-o", "m.rbm")
        record = json.loads(saved_parts(shell.folder / "m.rbm")[0]["formula"])
        (trace,) = record["effects"][0]["traces"]
        truth = np.sin(2 * np.array(trace["x"])) - np.sin(2 * table.x).mean()
        covered.append(np.abs(truth - trace["values"]) / trace["errors"])
    assert np.mean(np.concatenate(covered) < 1.96) > 0.88
    assert np.median(np.concatenate(covered)) > 0.3


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("margins", "column", 9),
        ("margins", "knots", []),
        ("margins", "input", "log(absent)"),
        ("margins", "input", "I(x * g)"),
        ("margins", "input", "x +"),
        ("margins", "transform", "abs"),
        ("parts", "cells", [10**7]),
        ("parts", "effect", -1),
    ],
)
def test_a_formula_whose_parts_do_not_fit_is_refused(shell, part, key, value):
    _, file = draw(shell)
    shell.fit(file, "--formula", "y ~ s(x) + g", "-o", "m.rbm")
    metadata, tensors = saved_parts(shell.folder / "m.rbm")
    record = json.loads(metadata["formula"])
    record[part][0][key] = value
    metadata["formula"] = json.dumps(record)
    content = [metadata[key].encode() for key in sorted(metadata) if key != "crc32"]
    content += [tensor.tobytes() for tensor in tensors.values()]
    save_file(
        tensors, shell.folder / "m.rbm", {**metadata, "crc32": str(zlib.crc32(b"".join(content)))}
    )
    assert " its formula " in shell.error("predict", "m.rbm", file)


def test_a_streamed_file_gives_the_model_of_one_in_memory(shell):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 100, (250_000, 24))).add_prefix("x")
    table["y"] = np.exp(
        np.sin(table.x0 / 15)
        + random.normal(0, 0.5, 100)[table.x1]
        + random.normal(size=len(table)) / 5
    ).round(3)
    file = shell.write(table.to_csv(index=False))
    flags = [file, "--formula", "log(y) ~ s(x0, k=12) + C(x1) + x1 + ."]
    held, streamed = shell.fit(*flags), shell.fit(*flags, "--memory", "80MB")
    for ours, theirs in zip(streamed["effects"][:2], held["effects"], strict=False):
        assert ours["deviation"] == pytest.approx(theirs["deviation"], rel=0.05)
    found = shell.fit(file, "--target", "y", "--auto", "--memory", "80MB")
    assert found["rows"]["used"] == len(table)
    assert "C(x1)" in found["formula"] and found["targets"][0]["cv_r2"] > 0.85


def test_the_search_is_compared_with_plain_ridge_on_the_same_folds(shell):
    table, _ = draw(shell)
    table["shop"] = [f"s{number}" for number in np.random.default_rng(0).integers(0, 90, 400)]
    table.loc[::7, "z"] = np.nan
    table["y"] += 100
    flags = [shell.write(table.to_csv(index=False)), "--target", "y", "--folds", 5]
    (plain,) = shell.fit(*flags)["targets"]
    assert shell.fit(*flags, "--auto")["plain_cv_mse"] == pytest.approx(plain["cv_mse"], rel=1e-6)


def test_grouped_folds_judge_the_search_and_other_solvers_take_a_formula(shell):
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(40.0), 10)
    y = random.normal(size=40)[person.astype(int)] + 0.1 * random.normal(size=400)
    file = shell.table({"person": person, "height": random.normal(size=40).repeat(10), "y": y})
    flags = [file, "--target", "y", "--auto"]
    assert shell.fit(*flags, "--ignore", "person")["targets"][0]["cv_r2"] > 0.5
    assert shell.fit(*flags, "--group", "person")["targets"][0]["cv_r2"] < 0.1
    lasso = shell.coefficients(file, "--formula", "y ~ person*height", "--lasso", "--lambda", 100)
    assert [lasso[name] for name in ("person", "height", "person:height")] == [0, 0, 0]
    for other in ("--inference", "--lasso"):
        assert "--auto" in shell.error("fit", *flags, other)


@pytest.mark.parametrize("target", ["y", "log(y)", "sqrt(y)"])
def test_intervals_stay_within_the_guard_and_keep_a_width(shell, target):
    t = np.arange(100.0)
    y = 105 - t + 3 * np.sin(t * t)
    shell.fit(
        shell.table({"t": t, "y": y}),
        "--formula",
        f"{target} ~ t + guard()",
        "--intervals",
        "-o",
        "m",
    )
    result = shell.run("predict", "m", shell.write("t\n50\n-900\n900\n"), "--interval", "classical")
    middle, lower, upper = pd.read_csv(io.StringIO(result.stdout)).to_numpy().T
    cap = y.max() + 0.75 * np.ptp(y)
    assert (lower >= 0).all() and (upper <= cap).all() and (upper - lower > 0.2).all()
    assert middle[1] == upper[1] == pytest.approx(cap)
    assert "the guard capped" in result.stderr and "line 3" in result.stderr


@pytest.mark.parametrize("terms", [["--formula", "log(y) ~ s(x) + g*z"], ["--auto"]])
def test_further_output_does_not_change_the_model_under_a_tight_memory(shell, terms):
    flags = [draw(shell, 3000)[1], "--target", "y", *terms, "--memory", "60MB", "-o", "m"]
    expected = shell.coefficients(*flags)
    assert shell.coefficients(*flags, "--intervals", "--report", "out.html") == expected


def test_the_estimator_of_a_transformed_target_says_where_to_find_inference(shell):
    table, _ = draw(shell)
    estimator = ridgeback.fit(table, formula="log(y) ~ x + z").estimator
    with pytest.raises(ValueError, match=r"transforms its target.*--inference"):
        estimator.inference(table[["x", "z"]], table.y)
