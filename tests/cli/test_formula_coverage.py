"""A formula's tests and intervals keep their level, by seeded simulation."""

import numpy as np
import pandas as pd
import pytest


def draw(rng, rows):
    table = pd.DataFrame(rng.uniform(size=(rows, 2)), columns=["a", "c"])
    table["b"] = 0.6 * table.a + 0.4 * rng.uniform(size=rows)
    table["g"] = rng.choice(list("pqrstu"), rows)
    return table


def write(shell, table, name="table.csv"):
    return shell.write(table.to_csv(index=False), name)


def tables(shell, formula, runs, target_of, rows, *flags):
    rng = np.random.default_rng(0)
    for _ in range(runs):
        table = draw(rng, rows)
        file = write(shell, table.assign(y=target_of(table, rng)))
        fitted = shell.fit(file, "--formula", formula, "--inference", "--threads", 1, *flags)
        yield fitted["targets"][0]["inference"]


def covers(result, name, kind, truth):
    lower, upper = next(term[kind] for term in result["terms"] if term["name"] == name)
    return lower <= truth <= upper


def test_a_term_whose_penalty_runs_to_infinity_is_covered(shell):
    truths = {"a": 2, "b": 0.45, "g[T.q]": 0.2}  # The last two are about one standard error.

    def target(table, rng):
        return 2 * table.a + 0.45 * table.b + 0.2 * (table.g == "q") + rng.normal(size=len(table))

    results = list(tables(shell, "y ~ a + b + c + g", 150, target, 400))
    assert np.mean([abs(result["terms"][2]["coefficient"]) < 1e-9 for result in results]) > 0.2
    for kind in ("interval", "credible_interval"):
        for name, truth in truths.items():
            assert np.mean([covers(result, name, kind, truth) for result in results]) > 0.9


@pytest.mark.parametrize("cov", ["classical", "HC3"])
def test_a_smooths_test_keeps_its_level_beside_a_related_curve(shell, cov):
    def target(table, rng):
        deviation = 1 if cov == "classical" else 0.2 + 4 * (table.b - 0.5) ** 2 + table.c
        return 2 * np.sin(7 * table.a) + table.c + deviation * rng.normal(size=len(table))

    results = list(tables(shell, "y ~ s(a, k=12) + s(b, k=12) + c", 120, target, 150, "--cov", cov))
    real, useless = np.transpose([[test["p"] for test in result["smooths"]] for result in results])
    assert real.max() < 0.01
    assert np.mean(useless < 0.05) < 0.1 and 0.35 < np.mean(useless < 0.5) < 0.62
    assert np.mean([covers(result, "c", "interval", 1) for result in results]) > 0.9


@pytest.mark.parametrize(
    ("transform", "flags", "runs"),
    [
        ("none", ("--formula", "y ~ a + b + c + g"), 25),
        ("log", ("--formula", "log(y) ~ s(a) + s(b) + c + g"), 20),
        ("sqrt", ("--formula", "sqrt(y) ~ s(a) + g", "--select", "gcv"), 20),
        ("log", ("--target", "y", "--auto"), 12),
    ],
    ids=["lines", "log", "sqrt", "auto"],
)
def test_intervals_cover_new_rows_and_their_means(shell, transform, flags, runs):
    rng, rows, deviation = np.random.default_rng(0), 150, 0.5
    covered = []
    for _ in range(runs):
        table = draw(rng, rows + 300)
        curve = table.a if transform == "none" else np.sin(4 * table.a)
        sums = 4 + curve + 0.05 * (table.g == "q")
        noisy = sums + deviation * rng.normal(size=len(table))
        table["y"], means = {
            "none": (noisy, sums),
            "log": (np.exp(noisy), np.exp(sums + deviation**2 / 2)),
            "sqrt": (noisy**2, sums**2 + deviation**2),
        }[transform]
        shell.output("fit", write(shell, table[:rows]), *flags, "--intervals", "-o", "m.rbm")
        new, shares = write(shell, table[rows:], "new.csv"), []
        for kind in (["classical"], ["jackknife"], ["bayesian", "--mean"]):
            _, lower, upper = shell.predict("m.rbm", new, "--interval", *kind).T
            truth = (means if "--mean" in kind else table.y)[rows:]
            shares.append(np.mean((lower <= truth) & (truth <= upper)))
        covered.append(shares)
    classical, jackknife, of_mean = np.mean(covered, axis=0)
    assert 0.935 < classical < 0.975 and 0.935 < jackknife < 0.975
    assert of_mean > 0.91


@pytest.mark.parametrize("rows", [40, 200])
def test_no_test_finds_anything_in_noise_too_often(shell, rows):
    def target(table, rng):
        return rng.normal(size=len(table))

    results = list(tables(shell, "y ~ s(a, k=12) + s(a):g + g + c", 60, target, rows))
    assert all(term["identified"] for result in results for term in result["terms"])
    p_values = [
        [result["f_p"], *(line["p"] for line in result["smooths"] + result["terms"])]
        for result in results
    ]
    assert np.mean(np.less(p_values, 0.05), axis=0).max() < 0.13
    assert 0.25 < np.mean(np.less(p_values, 0.5)) < 0.55
