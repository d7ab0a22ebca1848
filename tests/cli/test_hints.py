"""Doing what the hint on a file says gives the right model: ten rows on the line y = 1 + 2x."""

import io
import re
import shlex

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from text_forms import DATA, HALVES, ROWS, beside, text

X = np.arange(10.0)


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def with_lists(file):
    pq.write_table(pa.table({"x": X, "y": 2 * X + 1, "tag list": [["a"]] * 10}), file)


def with_bytes(file):
    np.save(file, np.rec.fromarrays([X, 2 * X + 1, [b"\xff"] * 10], names=["x", "y", "raw id"]))


THOUSANDS = [["x", "y"], *([f"{x}.000", f"{2 * x}.001"] for x in range(1, 11))]
THOUSANDTHS = [["x", "y"], *([f"{x}.125", f"{2 * x + 1}.250"] for x in range(1, 11))]

# The content, the target, and which of the flags in the hint suits the file.
FLAGS = {
    "UTF-16": (text().encode("utf-16"), "y", "--encoding"),
    "Windows-1252": (text(beside("€", "café")).encode("cp1252"), "y", "--encoding"),
    "thousands": (text(THOUSANDS, ";"), "y", "--decimal ,"),
    "thousandths": (text(THOUSANDTHS, ";"), "y", "--decimal ."),
    "years for names": ("2020,2021\n" + DATA, "2", "--header"),
    "a title with numbers": ("2020\n" + DATA, "2", "--skip"),
    "header one short": ("x,y\n" + text(beside("", "1")[1:]), "y", "--header"),
    "a second table": (text() + "Women\n" + text(HALVES[1:]), "y", "--last-line"),
    "lists": (saved(with_lists), "y", "--ignore"),
    "bytes": (saved(with_bytes), "y", "--ignore"),
    "formulas": (workbook([r[1:] + r[:1] for r in beside("a sum", "=A2")]), "y", "--ignore"),
}


def assert_line(shell, *arguments, rows=10):
    result = shell.fit(*arguments, "--lambda", 0)
    (line,) = result["targets"]
    assert result["rows"]["used"] == rows
    assert [line["intercept"], *line["coefficients"].values()] == pytest.approx([1, 2])


@pytest.mark.parametrize("form", FLAGS)
def test_the_flag_in_a_hint_can_be_pasted(shell, form):
    content, target, start = FLAGS[form]
    job = [shell.write(content), "--target", target]
    hint = shell.error("fit", *job).split("hint:")[1]
    offered = re.findall(r'--(?:header|decimal [.,]|[a-z-]+ (?:"[^"]*"|[\w-]+))', hint)
    (flag,) = (flag for flag in offered if flag.startswith(start))
    assert_line(shell, *job, *shlex.split(flag))


@pytest.mark.parametrize("delimiter", "~^:!")
def test_any_delimiter_can_be_named(shell, delimiter):
    job = [shell.write(text(delimiter=delimiter)), "--target", "y"]
    assert "name the --delimiter" in shell.error("fit", *job)
    assert_line(shell, *job, "--delimiter", delimiter)


@pytest.mark.parametrize("other", ["2020\n" + DATA, text() + "\n" + text(HALVES)])
def test_a_flag_for_one_of_several_files_comes_with_its_catch(shell, other):
    job = [shell.write(text(), "a.csv"), shell.write(other, "b.csv"), "--target", "y"]
    assert "a flag applies to every file" in shell.error("fit", *job)
    assert "takes one file" in shell.error("fit", *job, "--last-line", 5)


def test_a_name_that_the_first_sheet_lacks_points_to_the_others(shell):
    job = [shell.write(workbook([["Exported today"]], ROWS), "book.xlsx"), "--target", "y"]
    (sheet,) = re.findall(r'--sheet chooses "(\w+)"', shell.error("fit", *job))
    assert_line(shell, *job, "--sheet", sheet)


def test_a_sheet_can_be_chosen_beside_files_that_have_none(shell):
    book = shell.write(workbook([["x", "y"], [1, 1], [2, 0]], ROWS), "book.xlsx")
    assert_line(shell, book, shell.write(text()), "--target", "y", "--sheet", 2, rows=20)
    assert "drop --sheet" in shell.error("fit", "table.csv", "--target", "y", "--sheet", 2)
