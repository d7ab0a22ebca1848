"""Totals, codes and row numbers stay out, and what only resembles them stays in."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from written import FIT, assert_same_model, draw, save

import ridgeback


def regions(size=6, names=("North", "South", "West")):
    rng = np.random.default_rng(2)
    x = rng.uniform(1, 30, size * len(names)).round(1)
    y = (100 - 3 * x + rng.normal(size=len(x))).round(2)
    return pd.DataFrame({"region": np.repeat(names, size), "x": x, "y": y})


def line(rows, label, statistic="sum", digits=6):
    return rows[["x", "y"]].agg([statistic]).round(digits).assign(region=label)


def with_subtotals(frame, label="{} Total", above=False, **options):
    parts = []
    for name, rows in frame.groupby("region"):
        parts += [rows, line(rows, label.format(name), **options)][:: -1 if above else 1]
    return parts


LAYOUTS = {
    "subtotals": lambda t: with_subtotals(t),
    "and a grand total": lambda t: [*with_subtotals(t), line(t, "Grand Total")],
    "above": lambda t: [line(t, "All"), *with_subtotals(t, above=True)],
    "at both ends": lambda t: [line(t, "Total"), *with_subtotals(t)],
    "rounded": lambda t: [*with_subtotals(t, digits=0), line(t, "TOTAL:", digits=0)],
    "averages": lambda t: with_subtotals(t, "{} Average", statistic="mean", digits=2),
    "in other words": lambda t: [*with_subtotals(t, "{} yhteensä"), line(t, "Kaikki")],
    "without labels": lambda t: with_subtotals(t, "{}"),
    "total above average": lambda t: [t, line(t, "Total"), line(t, "Average", "mean", 2)],
    "the same in other words": lambda t: [t, line(t, "Summa"), line(t, "Keskiarvo", "mean")],
    "a count": lambda t: [t, line(t, "Mean", "mean", 2), line(t, "N", "count")],
    "a footer": lambda t: [t, line(t, "Total"), line(t, "% change", "skew")],
    "pairs": lambda t: [
        part for k in range(0, len(t), 2) for part in (t[k : k + 2], line(t[k : k + 2], "Both"))
    ],
    "statistics": lambda t: [t, *(line(t, s, s, 2) for s in ("min", "max", "mean", "std"))],
}


@pytest.mark.parametrize("added", [1, 3, 4])
def test_rows_that_were_added_below_a_total_stay(shell, added):
    clean = regions(1, names=list("ABCDEFGHIJ"))
    written = pd.concat([clean[:-added], line(clean[:-added], "Total"), clean[-added:]])
    assert shell.fit(save(shell, written), *FIT)["rows"] == {"used": 10, "dropped": 1}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", [4, 40])
def test_totals_are_left_out(shell, layout, size):
    clean = regions(size)
    written = pd.concat(LAYOUTS[layout](clean))[clean.columns]
    expected = shell.coefficients(save(shell, clean, "clean.csv"), *FIT)
    assert shell.coefficients(save(shell, written), *FIT) == pytest.approx(expected)
    summary = shell.output("fit", "table.csv", *FIT)
    assert f"{len(written) - len(clean)} of totals" in summary
    assert "--keep-totals" in summary
    assert shell.fit("table.csv", *FIT, "--keep-totals")["rows"]["used"] == len(written)


def test_totals_beside_a_level_that_is_called_average(shell):
    clean = regions(12).assign(grade=np.resize(["Good", "Average", "Poor"], 36))
    written = pd.concat(with_subtotals(clean))[clean.columns]
    expected = shell.coefficients(save(shell, clean, "clean.csv"), *FIT)
    assert shell.coefficients(save(shell, written), *FIT) == pytest.approx(expected)


def test_small_counts_beside_such_levels_stay():
    rng = np.random.default_rng(0)
    for _ in range(300):
        rows = rng.choice([12, 40, 400])
        frame = pd.DataFrame(
            {
                "grade": rng.choice(["Poor", "Average", "Above Average", "OVERALL"], rows),
                "x": rng.integers(1, 4, rows),
                "y": rng.integers(2, 5, rows),
            }
        )
        assert ridgeback.fit(frame, "y", alpha=1).rows == rows


def test_totals_of_a_table_that_is_read_again(shell):
    clean = regions(300_000)
    written = pd.concat(LAYOUTS["and a grand total"](clean))[clean.columns]
    expected = shell.coefficients(save(shell, clean, "clean.csv"), *FIT)
    found = shell.coefficients(save(shell, written), *FIT, "--memory", "60MB")
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_levels_that_sound_like_totals_stay(shell, seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([8, 30, 200])
    frame = pd.DataFrame(
        {
            "grade": rng.choice(["Poor", "Average", "Good", "Total", "Partial"], rows),
            "x": rng.integers(1, rng.choice([4, 100]), rows),
            "y": rng.integers(1, rng.choice([6, 1000]), rows),
        }
    )
    assert shell.fit(save(shell, frame), *FIT)["rows"] == {"used": rows, "dropped": 0}


def test_rows_that_add_up_by_their_nature_stay(shell):
    for x in ([1, 2, 3, 4, 5, 6, 7, 8], [1, 1, 2, 3, 5, 8, 13, 21, 34], 2 ** np.arange(20)):
        frame = pd.DataFrame({"x": x, "y": np.multiply(x, 1025)})
        assert shell.fit(save(shell, frame), *FIT)["rows"]["dropped"] == 0


def test_a_name_that_sounds_like_a_statistic_stays_beside_an_equal_target(shell):
    frame = draw().assign(state=np.resize(["ND", "SD", "OR"], 60))[:20]
    frame.loc[2:, "state"] = "OR"
    frame.loc[1, "y"] = frame.y[0]
    assert shell.fit(save(shell, frame), *FIT)["rows"]["dropped"] == 0


def test_a_total_that_does_not_add_up_is_named(shell):
    frame = regions()
    table = save(shell, pd.concat([frame, line(frame[:-5], "Total")]))
    assert (
        'line 20, column 1 ("region"): the row of "Total" is fitted'
        in shell.run("fit", table, *FIT).stderr
    )


def measured(low=5, high=30):
    return draw(30).assign(x=np.random.default_rng(3).uniform(low, high, 30).round(2))


@pytest.mark.parametrize(
    ("codes", "span"),
    [
        ([-99.99], (5, 30)),
        ([-99.99], (0, 300)),
        ([-999], (-20, 30)),
        ([-999], (0, 90_000)),
        ([-999.25], (0, 150)),
        ([-9999, -8888], (5, 30)),
        ([-9, -8], (1, 5)),
        ([-32768], (-400, 4000)),
        ([-2147483648], (5, 30)),
        ([2147483647, -999], (5, 30)),
        ([9.96921e36], (5, 30)),
        ([-3.4028235e38], (5, 30)),
    ],
)
@pytest.mark.parametrize("column", ["x", "y"])
def test_codes_are_missing(shell, codes, span, column):
    written = measured(*span)
    written[column] = written.x
    clean = written.copy()
    written.loc[[2, 11, 12, 25], column] = np.resize(codes, 4)
    clean.loc[[2, 11, 12, 25], column] = np.nan
    assert_same_model(shell, clean, written)
    scores = [shell.output("score", "written", file) for file in ("table.csv", "clean.csv")]
    assert scores[0] == scores[1]
    assert f"--read {column}=number" in shell.output("fit", "table.csv", *FIT)
    kept = shell.fit("table.csv", *FIT, "--read", f"{column}=number")
    assert kept["rows"]["used"] == 30
    assert "x is missing" not in kept["targets"][0]["coefficients"]


@pytest.mark.parametrize(
    ("value", "span"),
    [
        (99999, (5, 30)),
        (-99, (-90, 90)),
        (-1000, (5, 30)),
        (-523.7, (5, 30)),
        (-1, (0, 300)),
        (-9.99, (1, 200)),
    ],
)
def test_other_values_stay(shell, value, span):
    frame = measured(*span)
    frame.loc[[2, 11], "x"] = value
    assert "x is missing" not in shell.coefficients(save(shell, frame), *FIT)


@pytest.mark.parametrize("code", ["9999-12-31", "0001-01-01", "1900-01-01", "2999-01-01"])
def test_a_date_that_means_never_is_missing(shell, code):
    days = pd.Series(pd.date_range("2015-01-01", periods=30, freq="40D").strftime("%Y-%m-%d"))
    is_real = np.arange(30) % 8 > 0
    assert_same_model(
        shell, draw(30).assign(x=days.where(is_real)), draw(30).assign(x=days.where(is_real, code))
    )


def test_a_code_in_new_rows_is_missing_too(shell):
    shell.fit(save(shell, measured()), *FIT, "-o", "m")
    result = shell.run("predict", "m", shell.write("x,z\n-9999,0\n,0\n"))
    assert len(set(result.stdout.split()[1:])) == 1
    assert "2 rows lack a value" in result.stderr


def test_summaries_keep_their_codes(shell):
    written = measured()
    written.loc[[2, 11], "x"] = -999
    for name, rows in (("a", written[:15]), ("b", written[15:])):
        shell.output("summarize", save(shell, rows), "--target", "y", "-o", name)
    shell.output("merge", "b", "a", "-o", "both.rbs")
    shell.fit("both.rbs", "--lambda", 0.01, "-o", "merged")
    shell.fit(save(shell, written), *FIT, "-o", "whole")
    assert_allclose(shell.predict("merged", "table.csv"), shell.predict("whole", "table.csv"))


@pytest.mark.parametrize(
    "name", ["Order", "Sl. No.", "row_number", "PassengerId", "#", "Obs", "Nr"]
)
def test_row_numbers_are_left_out(shell, name):
    clean = draw()
    clean.loc[4, "y"] = np.nan
    expected = shell.coefficients(save(shell, clean, "clean.csv"), *FIT)
    table = save(shell, clean.assign(**{name: np.arange(1, 61)}))
    assert shell.coefficients(table, *FIT) == expected
    assert name in shell.coefficients(table, *FIT, "--read", f"{name}=number")


@pytest.mark.parametrize("name", ["t", "Week number", "price index"])
def test_a_count_under_another_name_may_be_a_trend(shell, name):
    table = save(shell, draw().assign(**{name: np.arange(1, 61)}))
    assert name in shell.coefficients(table, *FIT)
    assert "counts from 1 to 60" in shell.run("fit", table, *FIT).stderr
