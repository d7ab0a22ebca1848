"""What a saved model of a table holds: all that a prediction needs, and no row."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import safetensors
from numpy.testing import assert_allclose


def places(shell, rows):
    rng = np.random.default_rng(0)
    north, east = 50 + rng.lognormal(0, 0.5, rows), rng.uniform(4, 7, rows)
    y = np.exp(np.sin(2 * north) * np.cos(3 * east) + 0.05 * rng.normal(size=rows))
    table = pd.DataFrame({"north": north, "east": east, "y": y}).round(6)
    return shell.write(table.to_csv(index=False)), table


def numbers_in(file):
    with safetensors.safe_open(file, "numpy") as content:
        written = re.findall(r"\d+\.\d+", " ".join(content.metadata().values()))
        tensors = [content.get_tensor(name).ravel() for name in content.keys()]  # noqa: SIM118
    return np.concatenate([np.array(written, float), *tensors])


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        (600, ["--auto"]),
        (600, ["--formula", "y ~ north*east + s(north)"]),
        (100, ["--formula", "y ~ s(north, k=128) + s(east, k=128)"]),
        (40, ["--formula", "y ~ s(north, east, k=48)"]),
        (101, ["--splines", "all", "--knots", 101]),
        (101, ["--splines", "all", "--knots", 51]),
        (100, ["--fourier", "all"]),
        (100, []),
    ],
)
def test_a_model_holds_no_cell_but_the_ends_of_each_column(shell, rows, flags):
    file, table = places(shell, rows)
    shell.fit(file, "--target", "y", *flags, "-o", "m")
    held = numbers_in(shell.folder / "m")
    for name in table:
        inner = np.sort(table[name])[1:-1]
        # By chance, a rounded point may be one row's value.
        assert (np.abs(inner[:, None] - held).min(axis=1) < 1e-7).sum() <= 1


@pytest.mark.parametrize("rows", [21, 61])
def test_the_grid_of_a_curve_does_not_tell_single_rows(shell, rows):
    file, table = places(shell, rows)
    # These two neighbours lie in one run, of which only the mean counts.
    low, high = table.east.sort_values().index[[4, 5]]
    moved = table.copy()
    moved.loc[[low, high], "east"] = table.east[[low, high]].mean()
    grids = []
    for each in (table, moved):
        shell.write(each.to_csv(index=False), file)
        shell.fit(file, "--formula", "y ~ poly(east, 2)", "-o", "m")
        with safetensors.safe_open(shell.folder / "m", "numpy") as content:
            (effect,) = json.loads(content.metadata()["formula"])["effects"]
        grids.append(effect["traces"][0]["x"])
    assert_allclose(*grids, rtol=1e-12)


@pytest.mark.parametrize("rows", [40, 600])
def test_the_knots_of_a_curve_do_not_tell_single_rows(shell, rows):
    """Each pair of neighbours within a run of five moves to its mean, which keeps the run's."""
    x = np.sort(np.random.default_rng(0).lognormal(5, 1.5, rows + 1)).round(1)
    moved = x.copy()
    for first in range(3, rows - 5, 5):
        moved[first : first + 2] = x[first : first + 2].mean()
    knots = []
    for each in (x, moved):
        y = np.log(x) + 1e-6 * np.arange(len(x))  # No row is a copy.
        file = shell.write(pd.DataFrame({"x": each, "y": y}).to_csv(index=False))
        shell.fit(file, "--formula", "y ~ s(x)", "-o", "m")
        margins = json.loads(shell.output("show", "m", "--json"))["basis"]["formula"]["margins"]
        knots.append(np.concatenate([margin["knots"] for margin in margins]))
    assert len(np.unique(knots[0])) > 5
    assert_allclose(*knots)


@pytest.mark.parametrize("flags", [[], ["--components", 10]])
def test_show_does_not_print_the_rows_of_a_kernel(shell, flags):
    file, _ = places(shell, 30)
    shell.fit(file, "--target", "y", "--kernel", "rbf", "--gamma", 0.5, *flags, "-o", "m")
    basis = json.loads(shell.output("show", "m", "--json"))["basis"]
    tensors = {name: value for name, value in basis.items() if name.startswith("map.")}
    assert tensors["map.0.gamma"] == [[0.5]]
    assert max(map(np.size, tensors.values())) <= 2


def test_a_map_shows_the_effect_where_the_rows_are(shell):
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 10, 600)
    b = a + rng.normal(size=600)
    fitted = shell.coefficients(
        shell.table({"a": a, "b": b, "y": a * b}), "--formula", "y ~ a:b", "-o", "m"
    )
    with safetensors.safe_open(shell.folder / "m", "numpy") as content:
        ((trace,),) = (
            each["traces"] for each in json.loads(content.metadata()["formula"])["effects"]
        )
    x, y = np.array(trace["x"]), np.array(trace["y"])
    assert len(x) > 100
    assert np.abs(x - y).max() < 5
    assert_allclose(trace["values"], fitted["a:b"] * (x * y - np.mean(a * b)), atol=1e-5)


@pytest.mark.parametrize(
    "side", ["log(y)", "log1p(y)", "sqrt(y)", "log10(y + 2)", "I(3 * log(y))", "I(1 / (y + 2))"]
)
def test_show_gives_all_that_a_prediction_needs(shell, side):
    file, table = places(shell, 200)
    shell.fit(file, "--formula", f"{side} ~ north + east", "-o", "m")
    shown = json.loads(shell.output("show", "m", "--json"))
    (target,), response = shown["targets"], shown["response"]
    sums = target["intercept"] + table[["north", "east"]] @ pd.Series(target["coefficients"])
    undone = eval(
        response["undone"].replace("^", "**"), {"sum": sums, "exp": np.exp, "pmax": np.maximum}
    )
    expected = response["factor"] * undone + response["shift"]
    assert_allclose(shell.predict("m", file)[:, 0], expected)
    correction = response["factor" if "log" in side else "shift"]
    assert re.search(rf"Prediction .*{abs(correction):.6g}", shell.output("show", "m"))


def test_show_gives_what_fills_a_gap_and_the_probabilities(shell):
    _, table = places(shell, 200)
    table = table.assign(y=1 * (table.north > 51.8), east=table.east.mask(table.index < 9))
    file = shell.write(table.to_csv(index=False))
    shell.fit(file, "--target", "y", "--classify", "-o", "m")
    assert f"east = {table.east.mean():.6g}" in shell.output("show", "m")
    shown = json.loads(shell.output("show", "m", "--json"))
    (target,), (_, east) = shown["targets"], shown["basis"]["table"]["columns"]
    terms = [table.north, table.east.fillna(east["mean"]), table.east.isna()]
    scores = target["intercept"] + np.dot(list(target["coefficients"].values()), terms)
    (knots,), (slopes,), (offset,) = shown["calibration"].values()
    pieces = zip(slopes, [-np.inf, *knots], [*knots, np.inf], strict=True)
    logits = offset + sum(a * (scores.clip(*ends) - np.clip(0, *ends)) for a, *ends in pieces)
    assert_allclose(shell.predict("m", file, "--probabilities")[:, 2], 1 / (1 + np.exp(-logits)))
