import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ridgeback import RidgeCV, lab


def run(shell, *arguments):
    return json.loads(shell.output("lab", *arguments, "--json"))


def test_json_has_the_numbers_that_python_gives(shell):
    flags = ["--n", 30, "--d", 4, "--sigma", 2, "--repeats", 70, "--seed", 9, "--noise", "laplace"]
    printed = run(shell, "bias-variance", *flags, "--lambda-range", "0.01,5", "--points", 7)
    settings = {"n": 30, "d": 4, "sigma": 2, "repeats": 70, "seed": 9, "noise": "laplace"}
    result = lab.run("bias-variance", **settings, lambda_range=(0.01, 5), points=7)
    arrays = ["lambda", "bias", "variance", "excess_risk", "simulated", "simulated_se"]
    for key in [*arrays, "lambda_star", "lambda_best"]:
        assert_array_equal(printed[key], result[key])
    assert printed["charts"][0]["series"][-1]["y"] == printed["simulated"]


def test_threads_change_no_draw(shell):
    flags = ["bias-variance", "--n", 3000, "--d", 40, "--repeats", 600]
    one, three = (run(shell, *flags, "--threads", count) for count in (1, 3))
    np.testing.assert_allclose(one["simulated"], three["simulated"], 1e-9)


def test_exported_draws_reproduce_the_run(shell):
    first = run(shell, "bias-variance", "--seed", 4, "--export", "draws")
    own = ["--design", "draws/X.csv", "--theta", "draws/theta.csv"]
    assert run(shell, "bias-variance", "--seed", 4, *own) == first
    result = lab.run("bias-variance", seed=4)
    for name in ("X", "y", "theta"):
        assert_array_equal(
            np.loadtxt(shell.folder / f"draws/{name}.csv", delimiter=","), result[name]
        )
    assert "replace the input" in shell.error("lab", "bias-variance", *own, "--export", "draws")


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
def test_your_own_numbers_are_read_as_numpy_writes_them(shell, delimiter):
    X, theta = np.random.default_rng(0).normal(size=(9, 3)), [1.5, -2, 3]
    np.savetxt(shell.folder / "x", X, delimiter=delimiter)
    np.savetxt(shell.folder / "t", [theta], delimiter=delimiter)
    printed = run(shell, "bias-variance", "--design", "x", "--theta", "t", "--lambda", "1,0")
    assert_array_equal(
        printed["bias"], lab.run("bias-variance", design=X, theta=theta, lambdas=[0, 1]).bias
    )


def test_all_prints_and_draws_every_experiment(shell):
    small = ["all", "--n", 20, "--d", 4, "--repeats", 10]
    text = shell.output("lab", *small, "--report", "a.html", "--plot", "a.svg", "--chart", "bound")
    printed = run(shell, *small, "--export", "draws")["experiments"]
    assert list(printed) == list(lab.experiments())
    for name, result in printed.items():
        assert " ".join(result["findings"][0].split()) in " ".join(text.split())
        assert (shell.folder / "draws" / name / "X.csv").exists()
    assert (shell.folder / "a.html").read_text().count("<section") == len(printed)
    assert ElementTree.parse(shell.folder / "a.svg").getroot()[0].text.startswith("Ridge's risk")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bias", "choose one of"),
        ("bound --sigma -1", "standard deviation"),
        ("bound --sigma 1,2", "one value"),
        ("bound --seed x", "--seed"),
        ("random-design --n 11 --d 10 --report r.html", "n > d + 1"),
        ("bias-variance --lambda-range 1", "two ends"),
        ("bias-variance --design absent.csv", "absent.csv"),
        ("bias-variance --design table.csv", "line 2, column 2"),
        ("bias-variance --design table.csv --report table.csv", "replace the input"),
        ("bias-variance --plot a.png", "SVG"),
        ("bias-variance --plot a.svg --report ./a.svg", "named twice"),
        ("bias-variance --plot a.svg --chart pie", "bias-variance, close-up"),
        ("bias-variance --chart close-up", "--plot"),
        ("bias-variance --report absent/a.html", "absent/a.html"),
        ("bias-variance --export table.csv/x", "cannot make the folder"),
    ],
)
def test_bad_input_is_explained(shell, arguments, message):
    shell.write("1,2\n3,x\n5,6\n")
    assert message in shell.error("lab", *arguments.split())


def test_a_fit_says_what_dominates_and_writes_its_report(shell):
    X = np.random.default_rng(0).normal(size=(60, 3))
    shell.table({"</script>": X[:, 0], "b": X[:, 1], "y": X @ [1, 2, 3]})
    fit = ["table.csv", "--target", "y"]
    pictures = ["--report", "r.html", "--plot", "r.svg", "--chart", "coefficients"]
    summary = shell.output("fit", *fit, "--poly", 2, *pictures)
    assert "noise dominates" in summary
    assert "assumes" in summary
    assert (shell.folder / "r.html").read_text().count("<figure") == 8
    texts = [text.text for text in ElementTree.parse(shell.folder / "r.svg").iterfind(".//{*}text")]
    assert {"</script>", "</script>^2", "b"} <= set(texts)
    risk = shell.fit(*fit)["targets"][0]["risk"]
    model = RidgeCV(standardize=True).fit(X[:, :2], X @ [1, 2, 3])
    np.testing.assert_allclose(
        [risk[key] for key in ("noise", "bias", "variance")], model.risk_[1:4]
    )
    np.testing.assert_allclose(risk["curve"]["bias"], model.risk_curve_.bias)
    assert "σ² cannot be estimated" in shell.output(
        "fit", "-", "--target", 3, input="1,2,3\n4,6,5\n"
    )
    assert "replace the input" in shell.error("fit", *fit, "--report", "table.csv")
    assert "named twice" in shell.error("fit", *fit, "--report", "m", "-o", "m")


def test_the_chart_and_the_table_of_influence_count_rows_as_the_file_does(shell):
    x = np.linspace(0, 1, 80)
    y = x + 0.1 * np.sin(50 * x)
    y[:20], y[70] = np.nan, 9
    shell.output("fit", shell.table({"x": x, "y": y}), "--target", "y", "--report", "r.html")
    page = (shell.folder / "r.html").read_text()
    chart = page.split("data-chart='influence'")[1].split("</figure>")[0]
    assert "<tr><td>71</td>" in page
    assert ">71</text>" in chart


def test_a_picture_is_clipped_whatever_its_column_is_called(shell):
    x = np.linspace(0, 1, 80)
    file = shell.table({"area (m)": x, "y": np.sin(9 * x)})
    shell.output("fit", file, "--formula", "y ~ s(`area (m)`)", "--plot", "p.svg")
    picture = (shell.folder / "p.svg").read_text()
    (name,) = re.findall(r"clip-path='url\(#([\w.-]+)\)'", picture)
    assert f"<clipPath id='{name}'>" in picture


def test_a_mean_and_its_error_end_at_the_same_digit(shell):
    pairs = re.findall(r"\.(\d+) ± 0\.(\d+)", shell.output("lab", "training-error"))
    assert len(pairs) == 14
    assert all(len(mean) == len(error) for mean, error in pairs)


def test_a_shallow_dip_comes_with_settings_that_deepen_it(shell):
    assert "n = 40, d = 25 and σ = 1" in " ".join(shell.output("lab", "bias-variance").split())
    deep = shell.output("lab", "bias-variance", "--n", 40, "--d", 25, "--sigma", 1)
    assert "shallow" not in deep
