"""Where a table ends, below and to the right, in text and in sheets alike."""

import gzip
import re

import openpyxl
import pytest
from numpy.testing import assert_allclose

HEADER = ["period", "x", "y"]
MONTHS = [[202001 + k, k * k % 7 + 0.5, 2 * (k * k % 7) + 2] for k in range(12)]  # y = 1 + 2x.
YEARS = [[2000 + k, k + 0.5, 40 - 3 * k] for k in range(6)]  # y = 41.5 - 3x.


def as_text(delimiter, is_padded=False):
    def write(shell, rows):
        width = max(map(len, rows)) if is_padded else 0
        lines = (delimiter.join([*map(str, row), *[""] * (width - len(row))]) for row in rows)
        return shell.write("\n".join(lines) + "\n")

    return write


def as_sheet(shell, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(shell.folder / "book.xlsx")
    return "book.xlsx"


@pytest.fixture(
    params=[as_text(","), as_text(";", is_padded=True), as_text("   "), as_sheet],
    ids=["commas", "padded", "blanks", "sheet"],
)
def write(request, shell):
    return lambda rows: request.param(shell, rows)


def line_of(shell, *arguments, x="x", y="y"):
    result = shell.fit(*arguments, "--target", y, "--features", x, "--lambda", 0)
    (target,) = result["targets"]
    assert result["rows"]["dropped"] == 0
    return [result["rows"]["used"], target["intercept"], target["coefficients"][x]]


def offered_flags(message):
    assert "a second table" in message
    return [flag.split() for flag in re.findall(r"--(?:last-line|skip) \d+", message)]


BETWEEN = {
    "a title and the header": [[], ["Annual figures"], HEADER],
    "no blank line": [["Annual"], HEADER],
    "a year for a title": [[], [2021], HEADER],
    "a comment": [["# annual"], HEADER],
    "only a blank line": [[], HEADER],
    "another first name": [["year", "x", "y"]],
    "notes and a title": [["Source: us"], [], ["Annual"], [], HEADER],
}


@pytest.mark.parametrize("between", BETWEEN)
def test_a_second_table_is_never_pooled_and_each_can_be_read(shell, write, between):
    file = write([["Monthly"], HEADER, *MONTHS, *BETWEEN[between], *YEARS])
    first, second = offered_flags(shell.error("fit", file, "--target", "y"))
    assert_allclose(line_of(shell, file, *first), [12, 1, 2])
    assert_allclose(line_of(shell, file, *second), [6, 41.5, -3])

    shell.output("fit", file, *first, "--target", "y", "--features", "x", "--lambda", 0, "-o", "m")
    assert offered_flags(shell.error("predict", "m", file, "-o", "out")) == [first, second]
    assert_allclose(shell.predict("m", file, *first)[:, 0], [row[2] for row in MONTHS])


@pytest.mark.parametrize("times", [1, 5])
@pytest.mark.parametrize(
    "second",
    [
        [["year", "a", "b"], *YEARS],
        [["x", "y"], *(row[1:] for row in YEARS)],
        [[*HEADER, "z"], *([*row, 7] for row in YEARS)],
    ],
    ids=["other names", "narrower", "wider"],
)
def test_a_second_table_of_any_shape_and_length_stays_out(shell, write, second, times):
    file = write([HEADER, *MONTHS, [], ["Annual"], second[0], *second[1:] * times])
    result = shell.run("fit", file, "--target", "y")
    flags = offered_flags(result.stderr)[0] if result.returncode else []
    assert_allclose(line_of(shell, file, *flags), [12, 1, 2])


def test_a_second_table_needs_no_header(shell, write):
    file = write([HEADER, *MONTHS, [], ["Annual"], *YEARS])
    first, _ = offered_flags(shell.error("fit", file, "--target", "y"))
    assert_allclose(line_of(shell, file, *first), [12, 1, 2])


def test_a_second_table_may_have_other_years_for_names(shell, write):
    rows = [[f"land{k}", *row[1:]] for k, row in enumerate(MONTHS + YEARS)]
    file = write([["land", 2019, 2020], *rows[:12], ["land", 2021, 2022], *rows[12:]])
    first, _ = offered_flags(shell.error("fit", file, "--target", 2020))
    assert_allclose(line_of(shell, file, *first, x="2019", y="2020"), [12, 1, 2])


@pytest.mark.parametrize("save", [as_text(",", is_padded=True), as_sheet])
def test_a_small_table_beside_the_table_stays_out(shell, save):
    rows = [list(row) for row in (HEADER, *MONTHS)]
    for row, more in zip(rows, [["", "x", "y"], ["mean", 3, 7], ["most", 4, 9]], strict=False):
        row += [None if save is as_sheet else "", *more]
    found = shell.coefficients(save(shell, rows), "--target", "y", "--lambda", 0)
    assert found == pytest.approx({"intercept": 1, "period": 0, "x": 2}, abs=1e-6)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_second_table_is_found_wherever_a_piece_ends(shell, pack):
    row = "1000,1.5,4.0000\n"  # A piece has 2^14 of these.
    for rows in range(2**14 - 3, 2**14 + 1):
        between = "," * 15 + "\n" + "Annual figures,,\n" + "period,x,y\n"
        file = shell.write(pack(("period,x,y\n" + row * rows + between + row * 2**15).encode()))
        flags = offered_flags(shell.error("fit", file, "--target", "y", "--threads", 3))
        assert flags == [["--last-line", str(rows + 1)], ["--skip", str(rows + 3)]]


@pytest.mark.parametrize(
    "top", [[HEADER], [["Sales"], [], HEADER], [["# by us"], HEADER, ["(no)", "(m)", "(kg)"]]]
)
def test_the_same_top_again_is_a_new_page_of_one_table(shell, write, top):
    file = write([*top, *MONTHS[:5], *top, *MONTHS[5:]])
    result = shell.fit(file, "--target", "y", "--features", "x", "--lambda", 0)
    assert result["rows"]["used"] == 12
    assert result["targets"][0]["coefficients"] == pytest.approx({"x": 2})


def test_words_for_missing_values_are_no_names(shell, write):
    rows = [["Al", "absent", "excused"], [], ["Bo", "absent", "absent"]]
    named = [[f"n{row[0]}", *row[1:]] for row in MONTHS]
    file = write([HEADER, *named[:6], *rows, *named[6:]])
    result = shell.fit(file, "--target", "y", "--na", "absent", "--na", "excused")
    assert result["rows"]["used"] == 12


@pytest.mark.parametrize("remarked", [1, 4, 9])
@pytest.mark.parametrize("remark", [["Provisional"], ["*"], ["not", "final"]])
def test_remarks_after_the_last_cell_are_passed_over(shell, write, remark, remarked):
    file = write([HEADER, *MONTHS[:-remarked], *([*row, *remark] for row in MONTHS[-remarked:])])
    result = shell.run("fit", file, "--target", "y", "--lambda", 0, "-o", "m")
    assert "to the right of the table" in result.stderr
    found = shell.coefficients(file, "--target", "y", "--lambda", 0)
    assert found == pytest.approx({"intercept": 1, "period": 0, "x": 2}, abs=1e-6)
    assert_allclose(shell.predict("m", file)[:, 0], [row[2] for row in MONTHS])


def test_a_remark_may_follow_a_known_level_but_not_be_a_part_of_a_cell(shell):
    rows = "x,y,town\n" + "".join(f"{x},{2 * x + 1},Paris\n" for x in range(9))
    assert_allclose(line_of(shell, shell.write(rows + "9,19,Paris,Provisional\n")), [10, 1, 2])
    for row in ("9,19,Paris, Texas", "9,19,Smith,John", "9,000,19,Paris"):
        assert "put quotes around" in shell.error("fit", shell.write(rows + row), "--target", "y")


def test_a_remark_on_every_row_never_shifts_the_names(shell):
    file = as_text(",")(shell, [HEADER, *([*row, "Provisional"] for row in MONTHS)])
    assert "if all but the last, name that too" in shell.error("fit", file, "--target", "x")
    file = as_text(",")(shell, [[*HEADER, "state"], *([*row, "Provisional"] for row in MONTHS)])
    assert_allclose(line_of(shell, file), [12, 1, 2])
