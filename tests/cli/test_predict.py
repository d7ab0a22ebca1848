"""`ridgeback predict` and `show`, and how the commands write."""

import csv
import json
import os
import resource
import signal
import stat

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ridgeback import LinearRegression

PLANE = "a,b,y\n0,0,1\n1,0,3\n0,1,11\n2,3,35\n"  # y = 1 + 2a + 10b
FIT = ["fit", "-", "--target", "y", "--lambda", "0"]


@pytest.fixture
def model(shell):
    shell.output(*FIT, "-o", "model.rbm", input=PLANE)
    return "model.rbm"


@pytest.mark.parametrize(
    "table",
    [
        "a,b\n1,2\n3,4\n",
        "b,a\n2,1\n4,3\n",
        "y;b;note;a\n;2;text;1\n\nNA;4;;3\n\n",
        "1,2\n3,4\n",
    ],
)
def test_columns_are_matched_by_name_or_else_by_position(shell, model, table):
    assert_allclose(shell.predict(model, "-", input=table), [[23], [47]])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,bb\n1,2\n", 'no column "b", which the model asks for\nhint: the nearest name is'),
        ("1,2,3\n", "the model has 2 features and the table has 3 columns"),
        ("a,b\n1,2\n3,x\n", 'line 3, column 2 ("b")'),
        ("a,b\n", "no rows"),
    ],
)
def test_table_that_does_not_suit_the_model(shell, model, table, message):
    assert message in shell.error("predict", model, "-", "-o", "out.csv", input=table)


@pytest.mark.parametrize("table", ["0,1,2\n0,3,4\n", "1,2\n3,4\n"])
def test_model_of_a_headerless_file_takes_it_with_or_without_the_target(shell, table):
    shell.output("fit", "-", "--target", 1, "--lambda", 0, "-o", "m", input="1,0,0\n3,1,0\n11,0,1")
    assert_allclose(shell.predict("m", "-", input=table), [[23], [47]])


def test_model_without_names_goes_by_position(shell):
    LinearRegression().fit([[0, 0], [1, 0], [0, 1]], [1, 3, 11]).save(shell.folder / "m")
    assert "by position" in shell.run("predict", "m", "-", input="p,q\n1,2\n").stderr
    assert "no feature names" in shell.error("predict", "m", "-", input=PLANE)
    assert_allclose(shell.predict("m", "-", "--ignore", "y", input=PLANE)[:, 0], [1, 3, 11, 35])


def test_several_targets_and_powers(shell):
    x = np.arange(6.0)
    table = shell.table({"u": x**2, "x": x, "v": 1 - x})
    shell.output("fit", table, "--target", "v,u", "--poly", 2, "--lambda", 0, "-o", "m")
    assert shell.output("predict", "m", table).startswith("v,u\n")
    assert_allclose(shell.predict("m", "-", input="x\n10\n"), [[-9, 100]])


def test_show_prints_what_was_fitted(shell):
    (fitted,) = shell.fit("-", "--target", "y", "--lambda", 0.1, "-o", "m", input=PLANE)["targets"]
    (shown,) = json.loads(shell.output("show", "m", "--json"))["targets"]
    assert shown == {key: fitted[key] for key in shown}
    lines = [line.split() for line in shell.output("show", "m").splitlines()]
    assert lines[-2:] == [[name, f"{value:.6g}"] for name, value in shown["coefficients"].items()]


def test_names_stay_text_in_a_terminal_and_a_spreadsheet(shell):
    table = shell.write('\x1b[2Ja\u009b,größe,"=SUM(1,""2"")"' + PLANE[5:])
    outputs = [
        shell.output("fit", table, "--target", 3, "-o", "m"),
        shell.output("fit", table, "--target", 3, "--json"),
        shell.output("show", "m"),
        shell.error("fit", table, "--target", "\x1b[2Jb"),
        shell.error("fit", table, "--target", 3, "--\x1b[2J"),
        shell.error("show", "\x1b[2J"),
    ]
    assert not set("".join(outputs)) & {"\x1b", "\u009b"}
    assert "größe" in outputs[0]
    assert "\x1b[2Ja\u009b" in json.loads(outputs[1])["targets"][0]["coefficients"]
    assert next(csv.reader(shell.output("predict", "m", table).splitlines())) == ['\'=SUM(1,"2")']


def test_replacing_keeps_the_link_and_the_permissions(shell, model):
    real = shell.folder / shell.write("old", "real.csv")
    real.chmod(0o640)
    (shell.folder / "link.csv").symlink_to("real.csv")
    assert shell.output("predict", model, "-", "-o", "link.csv", input=PLANE) == ""
    assert real.read_text() == shell.output("predict", model, "-", input=PLANE)
    assert (shell.folder / "link.csv").is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_standard_output_by_name_is_appended_to(shell, model):
    log = shell.folder / shell.write("earlier\n", "log")
    with log.open("a") as output:
        shell.output("predict", model, "-", "-o", "/dev/stdout", input=PLANE, stdout=output)
    assert log.read_text().startswith("earlier\ny\n")


def test_failed_write_keeps_the_old_file(shell, model):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    old = (shell.folder / model).read_bytes()
    assert "cannot write" in shell.error(*FIT, "-o", model, input=PLANE, preexec_fn=limit_file_size)
    assert (shell.folder / model).read_bytes() == old
    assert "No such file" in shell.error(*FIT, "-o", "absent/model.rbm", input=PLANE)
    with open("/dev/full", "w") as full:
        assert "No space left" in shell.error(*FIT, input=PLANE, stdout=full)


def test_output_never_replaces_an_input(shell, model):
    table = shell.write(PLANE)
    assert "replace the input" in shell.error("fit", table, "--target", "y", "-o", f"./{table}")
    assert "replace the input" in shell.error("predict", model, table, "-o", model)


def test_closed_pipe_ends_quietly(shell, model):
    reading, writing = os.pipe()
    os.close(reading)
    result = shell.run("predict", model, "-", input=PLANE, stdout=writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, "")
