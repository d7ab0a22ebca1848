"""Delimited text as people save it gives the clean result, or a message that names the cause."""

import gzip
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ridgeback import LinearRegression

ROWS = [["x", "y"], *([str(x), str(2 * x + 1)] for x in range(10))]


def text(rows=ROWS, delimiter=",", end="\n", cell="{}"):
    return "".join(delimiter.join(map(cell.format, row)) + end for row in rows)


def beside(name, value):
    return [[name, *ROWS[0]], *([value, *row] for row in ROWS[1:])]


def with_cell(value, delimiter=","):
    return text([*ROWS[:4], [value, "7"], *ROWS[5:]], delimiter)


CLEAN = {
    "header": (text(), ""),
    "no header": (text(ROWS[1:]), ""),
    "semicolons": (text(delimiter=";"), ""),
    "tabs": (text(delimiter="\t"), ""),
    "bars": (text(delimiter="|"), "--delimiter |"),
    "CRLF": (text(end="\r\n"), ""),
    "CR": (text(end="\r"), ""),
    "no last line end": (text().rstrip(), ""),
    "byte-order mark": ("\ufeff" + text(cell='"{}"'), "--features x"),
    "byte-order mark, no header": ("\ufeff" + text(ROWS[1:]), ""),
    "blank lines": ("\n" + text(end="\n \n"), ""),
    "rows of separators": (text() + ',\n"",""\n', ""),
    "padding": (text(cell=" {}\t"), "--features x"),
    "padded tabs": (text(delimiter="\t", cell="  {} "), ""),
    "padded quotes": (text(cell=' " {} " '), ""),
    "trailing separators": (text(end=",\n"), ""),
    "trailing separators below the header": ("x,y\n" + text(ROWS[1:], end=",\n"), ""),
    "signs and exponents": ("x,y\n" + text(ROWS[1:], cell="+{}.E+00"), ""),
    "title": ("Report\n\n" + text(), "--skip 2"),
    "numbers as names": (text([["2020", "2021"], *ROWS[1:]]), "--header"),
}
WITH_TEXT = {
    "row names": (text(beside("", "7")), ""),
    "quoted delimiter": (text(beside("note", '"a, ""b""; c"')), "--ignore note"),
    "quoted line breaks": (text(beside("note", '"a\r\n\n1,2,3\n"')), "--ignore note"),
    "inch mark": (text(beside("note", '5" nail')), "--ignore note"),
    "empty column": (text(beside("note", "")), "--features x"),
    "other encoding": (text(beside("note", "café")).encode("latin-1"), "--ignore note"),
    "text and no header": (text(beside("note", "abc")[1:]), "--ignore 1"),
    "a number among the names": (text(beside("2020", "1")), "--features x"),
}


@pytest.mark.parametrize("form", [*CLEAN, *WITH_TEXT])
def test_ten_rows_on_a_line(shell, form):
    content, flags = (CLEAN | WITH_TEXT)[form]
    target = 2 if form in CLEAN else 3
    result = shell.fit(shell.write(content), "--target", target, "--lambda", 0, *flags.split())
    (line,) = result["targets"]
    assert result["rows"] == {"used": 10, "dropped": 0}
    assert_allclose([line["intercept"], *line["coefficients"].values()], [1, 2])


REFUSED = {
    "text": (with_cell("abc"), 'line 5, column 1 ("x"): expected a number, found "abc"'),
    "text, no header": (with_cell("abc")[4:], "line 4, column 1: expected a number"),
    "text in the first row": (text([["0", "abc"], *ROWS[2:]]), "line 1, column 2"),
    "text in the second row": (text([ROWS[0], ["abc", "1"], *ROWS[2:]]), "line 2, column 1"),
    "missing in the first row": (text([["NA", "1"], *ROWS[2:]]), "line 1, column 1"),
    "empty cell": (with_cell(""), "an empty cell"),
    "nan": (with_cell("nan"), "missing value"),
    "infinity": (with_cell("-inf"), "finite"),
    "overflow": (with_cell("1e999"), "finite"),
    "unit": (with_cell("3 kg"), "without units"),
    "hexadecimal": (with_cell("0x10"), '"0x10"'),
    "two signs": (with_cell("+-3"), '"+-3"'),
    "thousands": (with_cell('"8,450"'), "thousands separator"),
    "decimal comma": (with_cell("3,5", ";"), "decimal comma"),
    "decimal commas, no header": (text(ROWS[1:], ";", cell="{},5"), "decimal comma"),
    "long row": (with_cell("8,450"), "line 5: expected 2 cells as on line 1, found 3"),
    "short row": (text() + "10", "line 12: expected 2 cells as on line 1, found 1"),
    "header one short": ("y\n" + text(ROWS[1:]), "line 1: found 1 cell"),
    "open quote": (with_cell('"3'), "line 5: a quote opens and is never closed"),
    "text after a quote": (with_cell('"3"4'), "closing quote"),
    "title": ("Report\n" + text(), "--skip 1"),
    "padded title": ("Report,\n,\n" + text(), "--skip 2"),
    "units": (text([ROWS[0], ["m", "kg"], *ROWS[1:]]), "row of units"),
    "header again": (text() + text(), "repeated header"),
    "numbered columns": ("0,1,2\n0.5,1.5,2.5\n1.5,0.5,3.5\n", "--header"),
    "one name twice": (text(beside("y", "1")), 'columns 1 and 3 are both named "y"'),
    "spaces": (text(delimiter=" "), "--delimiter"),
    "empty": ("", "no rows"),
    "header only": ("x,y\n", "no rows"),
    "UTF-16": (text().encode("utf-16"), "UTF-16"),
    "Latin-1 name": (("é" + text()).encode("latin-1"), "not UTF-8"),
    "gzip": (gzip.compress(text().encode()), "compressed"),
    "too many columns": ("1," * 1_000_000 + "1\n", "1,000,000 columns"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_refusal_names_the_cause(shell, form):
    content, message = REFUSED[form]
    assert message in shell.error("fit", shell.write(content), "--target", 2, "-o", "model.rbm")


@pytest.mark.parametrize(
    ("file", "message"),
    [("absent.csv", "No such file"), (".", "Is a directory"), ("/dev/zero", "not UTF-8 text")],
)
def test_unreadable_file(shell, file, message):
    assert message in shell.error("fit", file, "--target", 2)


def test_endless_row_is_refused_at_the_limit(shell):
    table = text() + '"' + "a" * 70_000_000
    assert "line 12: no row ends within 64 MiB" in shell.error(
        "fit", "-", "--target", 2, input=table
    )


def test_row_of_totals_gets_a_warning(shell):
    table = shell.write(text(beside("name", "a")) + "Total,45,100\n")
    assert "totals" in shell.run("fit", table, "--target", "y", "--ignore", "name").stderr


@pytest.fixture
def identity(shell):
    """A model that predicts its one feature exactly, and so shows what was read."""
    model = LinearRegression(fit_intercept=False).fit([[1.0]], [1.0])
    model.save(shell.folder / "identity.rbm")
    return "identity.rbm"


def test_numbers_are_correctly_rounded(shell, identity):
    draw = np.random.default_rng(0)
    cells = ["9007199254740993", "9007199254740993.0000000000000000001", "1e23", "1e-400", ".5"]
    cells += ["2.2250738585072011e-308", "760.", "0." + "0" * 300 + "123456789" * 50]
    cells += [f"{draw.integers(10**18)}{k % 97}e{draw.integers(-300, 250)}" for k in range(5000)]
    for whole, decimals, sign in product(range(1, 11), range(11), ["", "-"] * 20):
        digits = "".join(draw.choice(list("0123456789"), whole + decimals))
        cells.append(f"{sign}{digits[:whole]}.{digits[whole:]}".rstrip("."))
    cells += [f'"{cell}"' for cell in cells]
    table = shell.write("\n".join(["x", *cells]))
    assert_array_equal(shell.predict(identity, table)[:, 0], [float(c.strip('"')) for c in cells])


def long_table(rows, end):
    """Many blocks, whose borders fall inside numbers, quotes and line ends."""
    notes = ["", "plain", f'"two{end}lines"', '"a ""b"", c"', '5" nail']
    return end.join(["note,x", *(f"{notes[row % 5]},{row}" for row in range(rows))]) + end


@pytest.mark.parametrize(("end", "threads"), [("\n", 1), ("\r\n", 2), ("\r", 5)])
def test_rows_keep_their_order_across_blocks(shell, identity, end, threads):
    table = long_table(300_000, end)
    values = shell.predict(identity, "-", "--ignore", "note", "--threads", threads, input=table)
    assert_array_equal(values[:, 0], np.arange(300_000))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_first_of_many_faults_is_reported_by_its_line(shell, identity, end):
    table = shell.write(long_table(200_000, end) + f"a,bad{end}" * 200_000)
    message = shell.error("predict", identity, table, "--ignore", "note", "--threads", 4)
    assert "line 240002, column 2" in message


def test_rows_longer_than_a_block(shell):
    x = np.random.default_rng(0).normal(size=(4, 40_000))
    table = shell.table({f"c{j}": column for j, column in enumerate(x.T)})
    flags = ["--lambda", 0, "--no-intercept", "--no-standardize"]
    (target,) = shell.fit(table, "--target", 1, *flags)["targets"]
    expected = np.linalg.lstsq(x[:, 1:], x[:, 0])[0]
    assert_allclose(list(target["coefficients"].values()), expected, atol=1e-14)


def test_table_with_row_names_and_padded_numbers(shell, shared):
    file = shared / "real/prostate.data"
    (target,) = shell.fit(file, "--target", "lpsa", "--ignore", "train", "--lambda", 0)["targets"]
    cells = np.loadtxt(file, skiprows=1, usecols=range(1, 10))
    expected = np.linalg.lstsq(np.column_stack([cells[:, :-1], np.ones(97)]), cells[:, -1])[0]
    assert_allclose([*target["coefficients"].values(), target["intercept"]], expected)
