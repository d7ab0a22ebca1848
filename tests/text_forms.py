"""Ten rows on the line y = 1 + 2x, as people and programs write them."""

import gzip

import pyarrow as pa

ROWS = [["x", "y"], *([str(x), str(2 * x + 1)] for x in range(10))]
HALVES = [["x", "y"], *([f"{x}.25", f"{2 * x + 1}.5"] for x in range(10))]
THOUSANDS = [["x", "y"], *([f"{x}.000,25", f"{2 * x}.001,5"] for x in range(1, 11))]


def text(rows=ROWS, delimiter=",", end="\n", cell="{}"):
    return "".join(delimiter.join(map(cell.format, row)) + end for row in rows)


def beside(name, value):
    """With a first column; {} in its value stands for the row's number."""
    return [[name, *ROWS[0]], *([value.format(i), *row] for i, row in enumerate(ROWS[1:], 1))]


def with_cell(value, delimiter=","):
    return text([*ROWS[:4], [value, "7"], *ROWS[5:]], delimiter)


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


DATA = text(ROWS[1:])
PACKED = gzip.compress(text().encode())
NAMED = text(beside("name", "a"))
PROSE = (
    'Body fat\n\nThe data are from "a study" of 10 men,\nin order\n  1. x\n  2. y in cm\n\nData:\n'
)

# The content, and the flags beside the target. Each is tried with the target's name.
WITH_HEADER = {
    "plain": (text(), ""),
    "semicolons": (text(delimiter=";"), ""),
    "tabs": (text(delimiter="\t"), ""),
    "bars": (text(delimiter="|"), ""),
    "spaces": (text(delimiter=" "), ""),
    "aligned": (text(delimiter="", cell="{:>6}", end=" \r\n"), ""),
    "aligned by tabs": (text(delimiter="\t").replace("\t1", "\t\t1"), ""),
    "aligned, with spaces in cells": (text(beside("home town", "Los Altos Hills"), "  "), ""),
    "ARFF": ("% c\n@relation r\n@attribute x real\n@ATTRIBUTE 'y' real\n@data\n" + DATA, ""),
    "names in apostrophes": ("'x' 'y'\n" + text(ROWS[1:], " "), ""),
    "rules": ("Sizes\n=====\nx y\n-----\n" + text(ROWS[1:], " ") + "-----\nby A. N.\n", ""),
    "header one short, above levels": ("x,y\n" + text(beside("", "a")[1:]), "--header"),
    "colons": (text(delimiter=":"), "--delimiter :"),
    "declared delimiter": ("sep=^\r\n" + text(delimiter="^"), ""),
    "CRLF": (text(end="\r\n"), ""),
    "CR": (text(end="\r"), ""),
    "CR CRLF": (text(end="\r\r\n"), ""),
    "no last line end": (text().rstrip(), ""),
    "DOS end of file": (text() + "\x1a", ""),
    "byte-order mark": ("\ufeff" + text(cell='"{}"'), ""),
    "blank lines": ("\n" + text(end="\n \n"), ""),
    "empty rows": (",\n" + text() + ',\n"",""\n', ""),
    "padding": (text(cell=" {}\t"), ""),
    "padded tabs": (text(delimiter="\t", cell="  {} "), ""),
    "padded quotes": (text(cell=' " {} " '), ""),
    "space after commas": (text(delimiter=", "), ""),
    "trailing columns": (text(end=",,\n"), ""),
    "trailing columns below the header": ("x,y\n" + text(ROWS[1:], end=",\n"), ""),
    "trailing columns in the header": ("x,y,,\n" + DATA, ""),
    "starts in column B": (text([["", *row] for row in ROWS]), ""),
    "bars on both sides": ("|x|y|\n|---|---|\n" + text([["", *r, ""] for r in ROWS[1:]], "|"), ""),
    "signs and exponents": ("x,y\n" + text(ROWS[1:], cell="+{}.E+00"), ""),
    "decimal commas": (text(HALVES, ";").replace(".", ","), ""),
    "decimal commas and tabs": (text(HALVES, "\t").replace(".", ","), ""),
    "decimal commas and spaces": (text(HALVES, " ").replace(".", ","), ""),
    "decimal commas in quotes": (text(HALVES, cell='"{}"').replace(".", ","), ""),
    "decimal commas and thousands": (text(THOUSANDS, ";"), ""),
    "title": ("Report\n" + text(), ""),
    "title with a comma": ("Sales, by year\n\n" + text(), ""),
    "padded title": ("Report,\n,\n" + text(), ""),
    "title with commas above semicolons": ("a, b, c\nd, e, f\n" + text(delimiter=";"), ""),
    "facts above": ("Year,2020,\nUnit,kg,\n,,\n" + NAMED, ""),
    "skipped lines": ('"open\n1,2\n' + text(), "--skip 2"),
    "sentences above": (PROSE + text(delimiter="  "), ""),
    "comments": ("# a, b\n# c\n" + text(ROWS[:5]) + "# d\n# e, f\n" + text(ROWS[5:]), ""),
    "header in a comment": ("# made today\n# " + text(delimiter=" "), ""),
    "header in a comment, commas": ("# " + text(), ""),
    "units": (text([ROWS[0], ["m", "kg"], *ROWS[1:]]), ""),
    "dashes for units": (text([ROWS[0], ["-", "-"], *ROWS[1:]]), ""),
    "fenced": ("```csv\n" + NAMED + "```\n", ""),
    "NUL after text": (NAMED.replace("\na,0", "\na\0,0"), ""),
    "sign last": ("x,y\n" + text([[f"{x}.0-", f"{2 * x - 1}.0-"] for x in range(1, 11)]), ""),
    "one unit": (text([ROWS[0], ["", "2002=100"], *ROWS[1:]]), ""),
    "units, aligned": ("x n y\n   kg\n" + text([[x, "1", y] for x, y in ROWS[1:]], " "), ""),
    "groups above names": (",Sizes,\n" + NAMED, ""),
    "header again": (text(ROWS[:5]) + text([ROWS[0], *ROWS[5:]]), ""),
    "source below": (text() + "Source: a survey, 2020\n", ""),
    "padded notes below": (NAMED + ",,\nFigures are rounded,,\n* provisional,,\n", ""),
    "legend below": (text() + "\nSpecial value\n:,not available\n", ""),
    "count below": (text(delimiter=" | ") + "(10 rows)\n", ""),
    "row names": (text(beside("", "{}")), ""),
    "row names, named": (text(beside("rownames", "{}")), ""),
    "header one short": (text(beside("", "{}")).removeprefix(","), ""),
    "R's write.table": ('"x" "y"\n' + text(beside("", '"car \\"{} b\\""')[1:], " "), ""),
    "quoted delimiter": (text(beside("note", '"a, ""b""; c"')), ""),
    "quoted line breaks": (text(beside("note", '"a\r\n\n1,2,3\n"')), ""),
    "line break in a name": (text(beside('"a\nb"', "c")), ""),
    "inch mark": (text(beside("note", '5" nail')), ""),
    "text after a quote": (text(beside("note", '"Al" Smith'), "\t"), ""),
    "spaces in text": (text(beside("make and model", "Ford 150 2"), "\t"), ""),
    "commas in text": (text(beside("unit,geo", "1,AT"), "\t"), ""),
    "empty column": (text(beside("note", "")), ""),
    "name that starts like a comment": (text(beside("#", "1")), ""),
    "number among the names": (text(beside("2020", "1")), ""),
    "Windows-1252": (text(beside("€", "café")).encode("cp1252"), "--encoding windows-1252"),
    "UTF-16": (text(delimiter="\t").encode("utf-16"), "--encoding utf-16"),
    "gzip": (PACKED, ""),
    "gzip in two members": (gzip.compress(b"x,y\n0") + gzip.compress(DATA[1:].encode()), ""),
    "zstd in two frames": (zstd(b"x,y\n0") + zstd(DATA[1:].encode()), ""),
    "gzip and UTF-16": (gzip.compress(text().encode("utf-16")), "--encoding utf-16"),
}

# The content, the target's position and the flags.
BY_POSITION = {
    "header": (text(), "2"),
    "title and header": ("Report,,\n" + NAMED, "3"),
    "no header": (DATA, "2"),
    "byte-order mark": ("\ufeff" + DATA, "2"),
    "title": ("Report\n" + DATA, "2"),
    "text in the first row": (text(beside("", "abc")[1:]), "3"),
    "decimal commas": (text(HALVES[1:], ";").replace(".", ","), "2"),
    "spaces": (text(ROWS[1:], "", cell="{:>6}"), "2"),
    "spaces, then a tab and quotes": (text(ROWS[1:], "   ", '\t"ford pinto"\n'), "2"),
    "sentences above": (PROSE + text(ROWS[1:], "  "), "2"),
    "numbers as names": (text([["7", "8"], *ROWS[1:]]), "2 --header"),
    "years as names": (
        text([["a", "2019", "2020", "2021"], *(["b", "0", *r] for r in ROWS[1:])]),
        "4",
    ),
    "a year as the target": (text([["2019", "2020"], *ROWS[1:]]), "2020"),
    "pandas' numbering": (",0,1\n" + text(beside("", "{}")[1:]), "3"),
}

# The content, and a part of the message when the target is 2.
REFUSED = {
    "text": (with_cell("abc"), "line 5, column 1"),
    "text, no header": (with_cell("abc")[4:], "line 4, column 1"),
    "text in the first row": (text([["0", "abc"], *ROWS[2:]]), "--no-header"),
    "text in the second row": (text([ROWS[0], ["abc", "1"], *ROWS[2:]]), "line 2, column 1"),
    "text in the last row": (text() + "abc,21\n", "line 12, column 1"),
    "overflow": (with_cell("1e999"), '"1e999"'),
    "hexadecimal": (with_cell("0x10"), '"0x10"'),
    "two signs": (with_cell("+-3"), '"+-3"'),
    "two points": (with_cell("1.2.3"), '"1.2.3"'),
    "text after a quote": (with_cell('"3"4'), "line 5, column 1"),
    "long row": (with_cell("8,450"), "line 5: expected 2 cells as on line 1, found 3"),
    "long second row": ("x,y\n1,2,3\n" + DATA, "line 2: expected 2 cells"),
    "last row cut short": (text() + "10", "line 12: expected 2 cells as on line 1, found 1"),
    "named row cut short": (NAMED + "a,10", "line 12: expected 3 cells"),
    "note in the middle": (text() + "Women\n" + DATA, "line 12: expected 2 cells"),
    "first row short": ("5\n" + DATA, "--skip 1"),
    "header two short": ("x,y\n" + text(ROWS[1:], end=",1,2\n"), "line 1: found 2 cells"),
    "header one short, no row names": ("x,y\n" + text(beside("", "1")[1:]), "line 1: found 2"),
    "rows on two lines": ("1 2 3 4\n5 6\n" * 5, "line 2: expected 4 cells"),
    "open quote": (with_cell('"3'), "line 5: a quote opens and is never closed"),
    "two open quotes": (NAMED + '"a,1,3\n"b,2,5\n', "line 12, column 1: the quote"),
    "numbered columns": ("0,1,2\n0.5,1.5,2.5\n1.5,0.5,3.5\n", "--header"),
    "two years": ("2020,2021\n" + DATA, "--header"),
    "points of thousands": ("x;y\n950;1\n1.250;2\n2.100;3\n", "--decimal"),
    "both marks": ("x;y;z\n1.5e+06;2,5;1.180\n7;3,5;2.570\n", "--decimal"),
    "other delimiter": (text(delimiter="~"), "--delimiter"),
    "empty": ("", "no rows"),
    "header only": ("x,y\n", "no rows"),
    "UTF-16": (text().encode("utf-16"), "--encoding utf-16"),
    "Latin-1 name": (("é" + text()).encode("latin-1"), "line 1: the text is not UTF-8"),
    "Latin-1 cell": ((NAMED * 9000 + "é,1,3\n").encode("latin-1"), "line 99001: the text is not"),
    "gzip cut short": (PACKED[:-3], "damaged gzip file: it is cut short"),
    "gzip with a wrong sum": (PACKED[:-8] + bytes(4) + PACKED[-4:], "damaged gzip"),
    "gzip and more": (PACKED + b"10,21\n", "damaged gzip"),
    "zstd cut short": (zstd(text().encode())[:-3], "damaged zstd file: it is cut short"),
    "too many columns": ("1," * 2_000_000 + "1\n", "2,000,000 columns"),
    "long cell": (NAMED + "a" * (17 << 20) + ",1,3\n", "line 12, column 1: the cell is longer"),
}
