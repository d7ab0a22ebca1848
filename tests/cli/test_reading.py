"""Delimited text as people save it gives the clean result, or a message that names the cause."""

import csv
import gzip
import io
import os
import random
import subprocess
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from text_forms import BY_POSITION, DATA, REFUSED, ROWS, WITH_HEADER, beside, text, zstd

from ridgeback import LinearRegression


def assert_line(shell, *arguments, rows=10, **options):
    result = shell.fit(*arguments, "--lambda", 0, **options)
    (line,) = result["targets"]
    assert result["rows"] == {"used": rows, "dropped": 0}
    assert_allclose([line["intercept"], *line["coefficients"].values()], [1, 2], 1e-9)
    return line


@pytest.mark.parametrize("form", WITH_HEADER)
def test_ten_rows_on_a_line(shell, form):
    content, flags = WITH_HEADER[form]
    line = assert_line(shell, shell.write(content), "--target", "y", *flags.split())
    assert list(line["coefficients"]) == ["x"]


@pytest.mark.parametrize("form", BY_POSITION)
def test_header_is_found_without_a_name_to_look_for(shell, form):
    content, target = BY_POSITION[form]
    assert_line(shell, shell.write(content), "--target", *target.split())


@pytest.mark.parametrize("form", REFUSED)
def test_refusal_names_the_cause(shell, form):
    content, message = REFUSED[form]
    assert message in shell.error("fit", shell.write(content), "--target", 2, "-o", "model.rbm")


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "the table starts on line 2"),
        ("units", 'line 2, "m kg"'),
        ("comments", "comments such as line 8"),
        ("header again", "comes again on line 6"),
        ("source below", "the table ends above line 12"),
        ("header one short", "one name short"),
    ],
)
def test_lines_that_are_passed_over_are_told(shell, form, note):
    result = shell.run("fit", shell.write(WITH_HEADER[form][0]), "--target", "y")
    assert note in result.stdout + result.stderr


def test_repeated_names_are_numbered(shell):
    table = shell.write(text(beside("y", "1")))
    assert_line(shell, table, "--target", "y_2")
    result = shell.run("fit", table, "--target", "y_2")
    assert 'column 3 repeats the name "y"' in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("other", "is_near"),
    [("Café", True), ("café.", True), ("Cafe\u0301", True), ("cafè", False), ("cafe", False)],
)
def test_level_typed_in_two_ways_gets_a_note(shell, other, is_near):
    table = shell.write(text(beside("shop", "café")) + text(beside("", other)[1:]))
    assert ("are two levels" in shell.run("fit", table, "--target", "y").stderr) == is_near


def test_first_row_of_levels_is_data(shell):
    rows = [[doors, size, kind] for doors in ["more", "2", "4"] for size in "sl" for kind in "ab"]
    assert shell.fit(shell.write(text(rows * 2)), "--target", 3, "--categorical", 1, "--classify")[
        "rows"
    ] == {"used": 24, "dropped": 0}


@pytest.mark.parametrize(("mark", "slope"), [(".", 1000), (",", 1)])
def test_decimal_flag_settles_a_point(shell, mark, slope):
    table = shell.write("x;y\n0;0\n1.250;1250\n2.100;2100\n")
    (line,) = shell.fit(table, "--target", "y", "--lambda", 0, "--decimal", mark)["targets"]
    assert_allclose(line["coefficients"]["x"], slope)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("absent.csv", "No such file"),
        (".", "without Parquet files"),
        ("/dev/zero", "not UTF-8 text"),
    ],
)
def test_unreadable_file(shell, file, message):
    assert message in shell.error("fit", file, "--target", 2)


@pytest.mark.parametrize(
    ("encoding", "message"), [("klingon", "is unknown"), ("ascii", "line 12: the text is not in")]
)
def test_wrong_encoding(shell, encoding, message):
    table = shell.write(text() + "é,1\n")
    assert message in shell.error("fit", table, "--target", 2, "--encoding", encoding)


def test_endless_row_is_refused_at_the_limit(shell):
    table = text() + '"' + "a" * 80_000_000
    message = "line 12: no row ends within 64 MiB"
    assert message in shell.error("fit", "-", "--target", 2, input=table)
    assert message in shell.error("fit", shell.write(table), "--target", 2)


def test_several_files_are_one_table(shell):
    files = [
        shell.write(text(), "a.csv"),
        shell.write(gzip.compress(text([row[::-1] for row in ROWS], ";").encode()), "b.csv.gz"),
        shell.write("y,x\n", "c.csv"),
        shell.write(DATA, "d.csv"),
    ]
    assert_line(shell, *files, "-", "--target", "y", rows=40, input=text())


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("z,y\n" + DATA, 'b.csv has no column "x", which a.csv has'),
        (text(beside("z", "1")), 'a.csv has no column "z", which b.csv has'),
        ("y,x\n1,0\n3,abc\n5,2\n7,3\n", "b.csv, line 3"),
    ],
)
def test_fault_in_one_of_several_files(shell, other, message):
    files = shell.write(text(), "a.csv"), shell.write(other, "b.csv")
    assert message in shell.error("fit", *files, "--target", "y")


def in_random_dialect(rows, draw):
    """Python's csv module writes the rows; what surrounds them is drawn too."""
    delimiter, end = draw.choice(",;\t| "), draw.choice(["\n", "\r\n", "\r"])
    mark, padding = draw.choice(".,"), delimiter * draw.randrange(3) * (delimiter != " ")
    quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    lines = []
    for row in rows:
        line = io.StringIO()
        cells = [repr(c).replace(".", mark) if isinstance(c, float) else c for c in row]
        csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(cells)
        lines.append(line.getvalue().removesuffix("\r\n") + padding + end)
    lines.insert(draw.randrange(1, len(lines)), end * draw.randrange(2))
    above = draw.choice(["", f"Prices, 2020{padding}{end}{end}", f"# made by hand{end}"])
    below = draw.choice(["", f"{end}Source: a survey{end}"])
    content = draw.choice(["", "\ufeff"]) + above + "".join(lines) + below
    encoding = draw.choice(["utf-8", "utf-16le"])
    pack = draw.choice([bytes, gzip.compress, zstd])
    return pack(content.encode(encoding)), [] if encoding == "utf-8" else ["--encoding", encoding]


@pytest.mark.parametrize("seed", range(8))
def test_every_dialect_gives_the_same_fit(shell, seed):
    draw = np.random.default_rng(seed)
    levels = ["plain", "a, b; c|d", 'say "hi"', "two\nlines", "Zürich"]
    count = draw.integers(30, 80)
    x = np.round(draw.normal(size=(count, 3)) * 10.0 ** draw.integers(-2, 5, 3), 6)
    groups = np.arange(count) % len(levels)
    y = x.sum(axis=1) + groups + draw.normal(size=count)
    rows = [["a", "kind of thing", "b", "c", "y"]]
    rows += [
        [a, levels[g], b, c, v]
        for (a, b, c), g, v in zip(x.tolist(), groups, y.tolist(), strict=True)
    ]
    expected = np.linalg.lstsq(np.column_stack([x, np.eye(len(levels))[groups]]), y)[0][:3]
    for dialect in range(8):
        content, flags = in_random_dialect(rows, random.Random(8 * seed + dialect))
        result = shell.fit(shell.write(content), "--target", "y", "--lambda", 0, *flags)
        coefficients = result["targets"][0]["coefficients"]
        assert result["rows"] == {"used": count, "dropped": 0}
        assert_allclose([coefficients[name] for name in "abc"], expected, 1e-8)


@pytest.fixture
def identity(shell):
    """A model that predicts its one feature exactly, and so shows what was read."""
    model = LinearRegression(fit_intercept=False).fit([[1.0]], [1.0])
    model.save(shell.folder / "identity.rbm")
    return "identity.rbm"


@pytest.mark.parametrize("vectors", ["baseline", "avx2"])
def test_numbers_are_correctly_rounded(shell, identity, vectors):
    draw = np.random.default_rng(0)
    cells = ["9007199254740993", "9007199254740993.0000000000000000001", "1e23", "1e-400", ".5"]
    cells += ["2.2250738585072011e-308", "760.", "0." + "0" * 300 + "123456789" * 50]
    cells += [f"{draw.integers(10**18)}{k % 97}e{draw.integers(-300, 250)}" for k in range(2000)]
    doubles = (draw.normal(size=2000) * 10.0 ** draw.integers(-20, 20, 2000)).tolist()
    cells += [form.format(value) for form in ("{!r}", "{:.18e}") for value in doubles]
    for whole, decimals, sign in product(range(1, 18), range(18), ["", "-"] * 8):
        digits = "".join(draw.choice(list("0123456789"), whole + decimals))
        cells.append(f"{sign}{digits[:whole]}.{digits[whole:]}".rstrip("."))
    cells += [f'"{cell}"' for cell in cells]
    table = shell.write("\n".join(["x", *cells]))
    values = shell.predict(identity, table, env=os.environ | {"RIDGEBACK_SIMD": vectors})
    assert_array_equal(values[:, 0], [float(cell.strip('"')) for cell in cells])


def long_table(rows, end):
    """Many pieces, whose borders fall inside numbers, quotes and line ends."""
    notes = ["", "plain", f'"two{end}lines, 1"', '"a ""b"", c"', '5" nail']
    return end.join(["note,x", *(f"{notes[row % 5]},{row}" for row in range(rows))]) + end


@pytest.mark.parametrize(("end", "threads"), [("\n", 1), ("\r\n", 2), ("\r", 7)])
@pytest.mark.parametrize("pack", [bytes, zstd])
def test_rows_keep_their_order_across_pieces(shell, identity, end, threads, pack):
    table = shell.write(pack(long_table(150_000, end).encode()))
    values = shell.output("predict", identity, table, "--ignore", "note", "--threads", threads)
    assert_array_equal(np.array(values.split()[1:], float), np.arange(150_000))


def test_cell_that_spans_pieces_and_looks_like_rows(shell, identity):
    table = shell.write(long_table(50, "\n") + '"' + "a,7\n" * 300_000 + '",50\nb,51\n')
    values = shell.predict(identity, table, "--ignore", "note", "--threads", 4)
    assert_array_equal(values[:, 0], np.arange(52))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_first_of_many_faults_is_reported_by_its_line(shell, identity, end):
    table = shell.write(long_table(200_000, end) + f"a,1,2{end}" * 200_000)
    message = shell.error("predict", identity, table, "--ignore", "note", "--threads", 4, "-o", "p")
    assert "line 240002: expected 2 cells" in message


@pytest.mark.parametrize("pack", [bytes, zstd, lambda data: gzip.compress(data, 1)])
def test_later_passes_read_the_same_rows(shell, pack):
    x = np.random.default_rng(0).integers(10, size=(4000, 30))
    rows = text(x.tolist(), end="\r\n").encode() * 12
    files = shell.write(pack(rows.rstrip()), "a"), shell.write(pack(rows + b"\nSource: us"), "b")
    held, streamed = (
        shell.fit(*files, "--target", 1, "--lambda", 0.1, "--threads", 3, *flags)
        for flags in ([], ["--memory", "40MB"])
    )
    assert held["rows"] == streamed["rows"] == {"used": 96_000, "dropped": 0}
    assert_allclose(
        *(list(fit["targets"][0]["coefficients"].values()) for fit in (held, streamed)), 1e-6
    )


def test_rows_longer_than_a_piece(shell):
    x = np.random.default_rng(0).normal(size=(4, 60_000))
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


def test_file_that_changes_after_it_is_opened(shell):
    shell.write(text(), "a.csv")
    os.mkfifo(shell.folder / "b.csv")
    command = ["ridgeback", "fit", "a.csv", "b.csv", "--target", "y"]
    with subprocess.Popen(command, cwd=shell.folder, stderr=subprocess.PIPE, text=True) as process:
        with (shell.folder / "b.csv").open("w") as pipe:  # Waits until a.csv is open.
            shell.write(text() + DATA, "a.csv")
            pipe.write(text())
        assert "a.csv changed while it was being read" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
