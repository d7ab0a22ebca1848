"""Units, flags and periods give the clean table's model, and codes keep their spelling."""

import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose
from written import FIT, assert_same_model, draw, save


@pytest.mark.parametrize(
    ("pattern", "rows"), [("{} kg", 60), ("{}m²", 60), ("{:,.2f} km/h", 60), ("{} kg", 60_000)]
)
def test_numbers_in_one_unit_are_numbers(shell, pattern, rows):
    clean = draw(rows)
    written = clean.assign(x=clean.x.map(pattern.format), y=clean.y.map("{} EUR".format))
    assert_same_model(shell, clean, written)
    assert "y in EUR" in shell.output("fit", "table.csv", *FIT)
    scores = [shell.output("score", "written", file).split() for file in ("table.csv", "clean.csv")]
    assert scores[0] == scores[1]
    assert '"12 lb"' in shell.error("predict", "written", shell.write("x,z\n12 lb,0\n"))


def test_summaries_in_different_units_are_not_merged(shell):
    for unit in ("kg", "lb"):
        table = save(shell, draw().assign(x=[f"{k} {unit}" for k in range(60)]))
        shell.output("summarize", table, "--target", "y", "-o", unit)
    assert '"kg" in the first and "lb"' in shell.error("merge", "kg", "lb", "-o", "both")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["{} kg", "{} kg", "{} g"], 'line 4, column 1 ("x"): "2 g" has another unit than "0 kg"'),
        (["{}", "{}.5M"], '"1.5M" has a unit, and other numbers in the column have none'),
        (["{} kg"] * 59 + ["heavy"], 'line 61, column 1 ("x"): expected a number, found "heavy"'),
    ],
)
def test_numbers_on_several_scales_are_refused(shell, cells, message):
    frame = draw().assign(x=[cells[k % len(cells)].format(k) for k in range(60)])
    assert message in shell.error("fit", save(shell, frame), *FIT)


@pytest.mark.parametrize(
    "levels",
    [
        ["10 mg", "50 mg", "placebo"],
        ["1st", "2nd", "3rd"],
        ["1A", "2A", "3A"],
        ["6 days", "1 year", "2"],
    ],
)
def test_a_few_words_that_start_with_digits_stay_levels(shell, levels):
    found = shell.coefficients(save(shell, draw().assign(x=levels * 20)), *FIT)
    assert set(found) == {"intercept", "z", *(f"x={level}" for level in levels)}


def test_a_row_of_units_with_dashes_is_passed_over(shell):
    header, rows = draw().to_csv(index=False).split("\n", 1)
    found = shell.coefficients(shell.write(f"{header}\n-,-,$\n{rows}", "units.csv"), *FIT)
    assert found == shell.coefficients(save(shell, draw()), *FIT)


def test_eurostats_flags_and_gaps(shell):
    clean = draw()
    clean.loc[[3, 9], "x"] = np.nan
    flags = np.resize([" p", " ", " be", " ", " e"], len(clean))
    written = (clean.astype(str).T + flags).T
    written.loc[[3, 9], "x"] = [": ", ": c"]
    assert_same_model(shell, clean, written, sep="\t")
    assert "taken as flags" in shell.run("fit", "table.csv", *FIT).stderr


@pytest.mark.parametrize(
    ("step", "pattern"), [("MS", "%b-%y"), ("MS", "%b '%y"), ("MS", "%m/%Y"), ("W-MON", "%G-W%V")]
)
def test_a_period_is_its_first_day(shell, step, pattern):
    clean = draw().assign(x=pd.date_range("1998-06-01", periods=60, freq=step))
    assert_same_model(shell, clean, clean.assign(x=clean.x.dt.strftime(pattern)))


def test_days_of_a_month_are_not_taken_for_years(shell):
    frame = draw().assign(x=pd.date_range("2021-01-10", periods=60).strftime("%b-%d"))
    assert '"Jan-10" could be a month and its year' in shell.error("fit", save(shell, frame), *FIT)


@pytest.mark.parametrize(
    ("levels", "flags"),
    [
        (["4.1", "4.10", "4.2"], ["--categorical", "x"]),
        (["4.1", "4.10", "beta"], []),
        (["1E1", "10", "1F"], []),
        (["2000-01", "2012-13", "2019-20"], []),
    ],
)
def test_codes_keep_their_spelling(shell, levels, flags):
    frame = draw(18).assign(x=levels * 6, y=[1.0, 5.0, 2.5] * 6)
    flags = [save(shell, frame), "--target", "y", "--alpha", 1e-9, "-o", "m", *flags]
    assert set(shell.coefficients(*flags)) == {"intercept", "z", *(f"x={k}" for k in levels)}
    assert_allclose(shell.predict("m", "table.csv")[:, 0], frame.y, atol=1e-6)


def test_a_pipe_says_that_it_cannot_keep_them(shell):
    text = draw(18).assign(x=["4.1", "4.10", "beta"] * 6).to_csv(index=False)
    assert "--categorical x keeps them apart" in shell.run("fit", "-", *FIT, input=text).stderr


@pytest.mark.parametrize(
    ("levels", "is_known"), [(["02134", "4.20", "9"], True), (["02134", "4.20", "4.200"], False)]
)
def test_a_new_spelling_goes_by_value_unless_values_are_shared(shell, levels, is_known):
    shell.fit(save(shell, draw().assign(x=levels * 20)), *FIT, "--categorical", "x", "-o", "m")
    result = shell.run("predict", "m", shell.write("x,z\n02134,0\n2134,0\n4.20,0\n4.2,0\n"))
    lines = result.stdout.splitlines()[1:]
    assert (lines[0::2] == lines[1::2]) == is_known
    assert ("not seen in training" in result.stderr) != is_known


def test_a_no_break_space_is_a_space(shell):
    clean = draw().assign(x=["a b", "a b", "c"] * 20)
    assert_same_model(shell, clean, clean.assign(x=["a b", "a\u00a0b", "c"] * 20))


def test_classes_come_back_as_they_were_written(shell):
    table = save(shell, draw().assign(y=["01", "02"] * 30))
    shell.fit(table, "--target", "y", "--classify", "-o", "m")
    assert set(shell.output("predict", "m", table).split()[1:]) == {"01", "02"}


@pytest.mark.parametrize("pair", [("ab1", "ａｂ１"), ("07", "7"), ("a b", "a\u3000b")])
def test_levels_that_look_alike_are_pointed_out(shell, pair):
    table = save(shell, draw().assign(x=[*pair, "other"] * 20))
    assert "are two levels" in shell.run("fit", table, *FIT, "--categorical", "x").stderr


def test_kept_cells_of_binary_formats_lose_nothing(shell):
    moments = np.array(["2024-01-31T01:02:03.123456789", "1969-12-31T23:59:59.999999"], "M8[ns]")
    columns = {
        "x": pa.array([0.1, 100_000], pa.float32()),
        "when": pa.array(moments),
        "zoned": pa.array([0, 1], pa.timestamp("us", "Asia/Tokyo")),
        "clock": pa.array([49_500_000_001, 0], pa.time64("us")),
        "wait": pa.array([10**17 + 1, -5 * 10**9], pa.duration("ns")),
    }
    pq.write_table(pa.table(columns), shell.folder / "t.parquet")
    kept = shell.cells("t.parquet", list(columns))
    assert kept == {
        "x": ("0.1", "100000"),
        "when": ("2024-01-31 01:02:03.123456789", "1969-12-31 23:59:59.999999"),
        "zoned": ("1970-01-01 00:00:00+00:00", "1970-01-01 00:00:00.000001+00:00"),
        "clock": ("13:45:00.000001", "00:00:00"),
        "wait": ("100000000.000000001", "-5"),
    }
    _, *rows = csv.reader(io.StringIO(shell.output("predict", "x.rbm", "t.parquet", "--keep", "x")))
    assert [float(row[1]) for row in rows] == list(shell.predict("x.rbm", "t.parquet")[:, 0])
    np.save(
        shell.folder / "t.npy", np.rec.fromarrays([np.float32([0.1, 1e5]), moments], names="x,when")
    )
    assert shell.cells("t.npy", ["x", "when"]) == {name: kept[name] for name in ("x", "when")}
