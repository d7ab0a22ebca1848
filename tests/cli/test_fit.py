"""What `ridgeback fit` computes and prints, against NumPy and real refits."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

draw = np.random.default_rng(0)
X = draw.normal(size=(40, 3)) * [1, 100, 0.01] + [0, 50, 1]
Y = X @ [1, 0.02, -30] + draw.normal(size=40) * 2 + 5
NOISE = draw.normal(size=40)
WEIGHTS = draw.integers(1, 6, size=40).astype(float)
COLUMNS = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": Y}
ONES = np.ones(40)
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{k}" for k in range(1, 6)]


def deviations(x, weights=ONES):
    return np.sqrt(np.cov(x.T, aweights=weights, ddof=0).diagonal())


def ridge(x, y, alpha, scales, weights):
    """The intercept, then the slopes, as least squares on rows extended by the penalty."""
    design = np.column_stack([np.ones(len(y)), x]) * np.sqrt(weights)[:, None]
    penalty = np.sqrt(alpha) * np.diag([0, *scales])
    target = np.concatenate([y * np.sqrt(weights), np.zeros(len(penalty))])
    return np.linalg.lstsq(np.vstack([design, penalty]), target)[0]


def refitted_errors(alpha, y=Y, weights=ONES):
    squares = []
    for row in range(len(y)):
        others = weights * (np.arange(len(y)) != row)
        solution = ridge(X, y, alpha, deviations(X, weights), others)
        squares.append((y[row] - solution @ [1, *X[row]]) ** 2)
    return np.array(squares)


def solution_of(target):
    return [target["intercept"], *target["coefficients"].values()]


@pytest.mark.parametrize("name", NIST)
def test_nist_sets_have_13_digits_in_every_coefficient(shell, shared, name):
    certified = json.loads((shared / "nist/certified.json").read_text())[name]
    flags = ["--poly", certified["degree"], *([] if certified["intercept"] else ["--no-intercept"])]
    result = shell.fit(shared / f"nist/{name}.csv", "--target", "y", "--lambda", 0, *flags)
    ours = solution_of(result["targets"][0])[0 if certified["intercept"] else 1 :]
    for value, exact in zip(ours, map(Fraction, certified["coefficients"]), strict=True):
        assert float(abs(Fraction(value) / exact - 1)) <= 1e-13
    assert result["accuracy_warning"] is None


def test_default_takes_the_least_leave_one_out_error(shell):
    result = shell.fit(shell.table(COLUMNS), "--target", "y")
    (target,) = result["targets"]
    alpha = target["alpha"]
    assert (result["rows"], result["rank"]) == ({"used": 40, "dropped": 0}, 3)
    assert (target["name"], list(target["coefficients"])) == ("y", ["a", "b", "c"])
    assert_allclose(alpha, 40 * target["lambda"])
    assert_allclose(solution_of(target), ridge(X, Y, alpha, deviations(X), ONES), rtol=1e-9)
    assert_allclose(target["cv_mse"], refitted_errors(alpha).mean(), rtol=1e-8)
    assert_allclose(target["cv_r2"], 1 - target["cv_mse"] / Y.var())
    assert all(target["cv_mse"] < refitted_errors(alpha * f).mean() for f in (0.1, 0.9, 1.1, 10))


@pytest.mark.parametrize("penalty", [("--lambda", 0.25), ("--alpha", 10)])
@pytest.mark.parametrize("standardize", [True, False])
def test_given_penalty(shell, penalty, standardize):
    flags = [] if standardize else ["--no-standardize"]
    (target,) = shell.fit(shell.table(COLUMNS), "--target", "y", *penalty, *flags)["targets"]
    scales = deviations(X) if standardize else np.ones(3)
    assert_allclose(solution_of(target), ridge(X, Y, 10, scales, ONES), rtol=1e-9)
    assert (target["lambda"], target["alpha"], target["selection"]) == (0.25, 10, None)


def test_weights_and_rows_of_weight_zero(shell):
    weights = WEIGHTS * (np.arange(40) >= 3)
    table = shell.table({"w": weights, **COLUMNS})
    result = shell.fit(table, "--target", "y", "--weights", "w", "--alpha", 4)
    (target,) = result["targets"]
    assert result["rows"] == {"used": 37, "dropped": 3}
    expected = ridge(X, Y, 4, deviations(X, weights), weights)
    assert_allclose(solution_of(target), expected, rtol=1e-9)
    errors = refitted_errors(4, weights=weights)
    assert_allclose(target["cv_mse"], np.average(errors, weights=weights), rtol=1e-8)


def test_gcv_is_reported_as_such(shell):
    arguments = [shell.table(COLUMNS), "--target", "y", "--select", "gcv"]
    result = shell.fit(*arguments)
    (target,) = result["targets"]
    spectrum = np.linalg.eigvalsh(np.corrcoef(X.T))
    freedom = 1 + np.sum(spectrum / (spectrum + target["lambda"]))
    residuals = Y - np.column_stack([ONES, X]) @ solution_of(target)
    assert_allclose(target["degrees_of_freedom"], freedom)
    assert_allclose(target["cv_mse"], np.mean(residuals**2) / (1 - freedom / 40) ** 2)
    assert result["cv_method"] == "gcv"
    assert "GCV estimate" in shell.output("fit", *arguments)


def test_evidence_for_each_target_reports_each_leave_one_out_error(shell):
    table = shell.table({**COLUMNS, "z": Y + 3 * NOISE})
    flags = ["--target", "z", "--target", "y", "--select", "evidence", "--per-target"]
    z, y = shell.fit(table, *flags)["targets"]
    assert (z["name"], z["selection"]["criterion"]) == ("z", "evidence")
    assert z["alpha"] > y["alpha"]
    assert_allclose(y["cv_mse"], refitted_errors(y["alpha"]).mean(), rtol=1e-8)
    assert_allclose(z["cv_mse"], refitted_errors(z["alpha"], Y + 3 * NOISE).mean(), rtol=1e-8)


@pytest.mark.parametrize(
    ("grid", "edge"), [("100,1000", "lowest"), ("1e-4,1e-3", "highest"), ("1e-3,2,500", None)]
)
def test_grid_warns_at_its_edge(shell, grid, edge):
    result = shell.run("fit", shell.table(COLUMNS), "--target", "y", "--alpha", grid, "--json")
    (target,) = json.loads(result.stdout)["targets"]
    best = min(map(float, grid.split(",")), key=lambda alpha: refitted_errors(alpha).mean())
    assert_allclose(target["alpha"], best)
    assert target["selection"]["edge"] == edge
    assert f"is the {edge}" in result.stderr if edge else not result.stderr


def test_one_standard_error_rule_takes_a_larger_penalty(shell):
    table = shell.table(COLUMNS)
    (best,) = shell.fit(table, "--target", "y")["targets"]
    (simpler,) = shell.fit(table, "--target", "y", "--one-se")["targets"]
    assert simpler["lambda"] > best["lambda"]
    assert best["cv_mse"] < simpler["cv_mse"] <= (best["cv_mse"] + best["cv_mse_se"]) * (1 + 1e-6)


def test_one_row_has_no_held_out_error(shell):
    arguments = [shell.write("x,y\n2,6\n"), "--target", "y", "--lambda", 0, "--no-intercept"]
    (target,) = shell.fit(*arguments)["targets"]
    assert_allclose(solution_of(target), [0, 3])
    assert target["cv_mse"] is None
    assert "cannot be computed" in shell.output("fit", *arguments)


def test_powers_are_named_apart_from_the_columns(shell):
    table = shell.table({"x": X[:, 0], "x^2": NOISE, "y": 3 * X[:, 0] ** 2 + NOISE})
    (target,) = shell.fit(table, "--target", "y", "--poly", 2, "--lambda", 0)["targets"]
    expected = {"x": 0, "(x^2)": 3, "x^2": 1, "x^2^2": 0}
    assert target["coefficients"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "flags",
    [
        "--target y --features c,a",
        "--target 4 --features 1 --features c",
        "--target y --ignore b",
        "--target y --ignore 2 --ignore b",
    ],
)
def test_ways_to_choose_columns(shell, flags):
    (target,) = shell.fit(shell.table(COLUMNS), *flags.split(), "--lambda", 0)["targets"]
    assert list(target["coefficients"]) == ["a", "c"]
    assert_allclose(solution_of(target), ridge(X[:, [0, 2]], Y, 0, [1, 1], ONES), rtol=1e-9)


def test_a_name_comes_before_a_position_or_a_list(shell):
    table = shell.table({'"a,b"': NOISE, "1": Y, "a": X[:, 0], "b": X[:, 1]})
    (target,) = shell.fit(table, "--target", 1, "--ignore", "a,b")["targets"]
    assert (target["name"], list(target["coefficients"])) == ("1", ["a", "b"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target prize", 'did you mean "price"?'),
        ("--target price --ignore AREAS", 'did you mean "area"?'),
        ("--target cost", 'the header has "area", "w" and "price"'),
        ("--target 9", "positions run from 1 to 3"),
        ("--target 0", "positions run from 1 to 3"),
        ("--target price --features price", "given to --target and again to --features"),
        ("--target price --ignore area,w", "no column left"),
        ("--target price --weights area", 'line 3, column 1 ("area"): found the negative weight'),
        ("--target price --weights w", "weight"),
        ("--target price --lambda -1", "--lambda is -1"),
        ("--target price --lambda nan", 'found "nan"'),
        ("--target price --lambda 1 --alpha 1", "one penalty in two units"),
        ("--target price --lambda 1 --select gcv", "leaves nothing"),
        ("--target price --select best", "loo"),
        ("--target price --poly 0", "from 1 to 100"),
        ("--target price --threads -1", "from 0 to 1024"),
        ("", "name it with --target"),
    ],
)
def test_bad_arguments(shell, flags, message):
    table = shell.write("area,w,price\n1,0,2\n-2,0,5\n3,0,4\n")
    assert message in shell.error("fit", table, *flags.split(), "-o", "model.rbm")


def test_summary_of_the_demo_table(shell):
    script = Path(__file__).parents[2] / "examples/make_table.py"
    table = subprocess.check_output([sys.executable, script], text=True)
    result = shell.run("fit", "-", "--target", "price", input=table)
    (target,) = shell.fit("-", "--target", "price", input=table)["targets"]
    assert result.stderr == ""
    for fact in ("400 used", "13 of 15", "chosen by leave-one-out", f"{target['cv_r2']:.4f}"):
        assert fact in result.stdout
    assert f"λ = {target['lambda']:.4g}" in result.stdout
    terms = [line.split()[0] for line in result.stdout.splitlines() if line.startswith("  ")]
    assert terms[1:4] == ["area", "district=centre", "garden"]


@pytest.mark.parametrize("targets", ["1", "1,2", "1,2,3,4,5,6"])
def test_summary_fits_one_screen(shell, targets):
    values = np.random.default_rng(1).normal(size=(200, 30))
    table = shell.table({f"c{j}": column for j, column in enumerate(values)})
    lines = shell.output("fit", table, "--target", targets).splitlines()
    assert len(lines) <= 36
    assert max(map(len, lines)) <= 100


def test_wine_table(shell, shared):
    file = shared / "real/winequality-red.csv"
    (target,) = shell.fit(file, "--target", "quality", "-o", "wine.rbm")["targets"]
    cells = np.loadtxt(file, delimiter=";", skiprows=1)
    x, y = cells[:, :-1], cells[:, -1]
    expected = ridge(x, y, target["alpha"], x.std(axis=0), np.ones(len(y)))
    assert_allclose(solution_of(target), expected, rtol=1e-8)
    assert_allclose(shell.predict("wine.rbm", file)[:, 0], expected[0] + x @ expected[1:])


@pytest.mark.parametrize("command", [[], ["fit"], ["predict"], ["show"]])
def test_help_leads_with_an_example(shell, command):
    lines = shell.output(*command, "--help").splitlines()
    assert lines[2].startswith(" ".join(["  ridgeback", *command]))
