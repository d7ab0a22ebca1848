"""Tables that do not fit in `--memory` give the answer of those that do."""

import gzip
import json
import os
import re
import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

SMALL = ["--memory", "50MB"]
ROWS = 60_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, 14)).round(3)
    level = rng.integers(0, 40, ROWS)
    frame = pd.DataFrame(x).add_prefix("x")
    frame["kind"] = np.where(level < 20, level.astype(str), np.char.add("k", level.astype(str)))
    frame["day"] = [f"{k % 28 + 1}/{k % 11 + 1}/2020" for k in np.sort(rng.integers(0, 27, ROWS))]
    frame["y"] = (x.sum(axis=1) + level / 20 + rng.normal(size=ROWS)).round(3)
    for name in ["x1", "y"]:
        frame[name] = frame[name].mask(rng.random(ROWS) < 0.01)
    frame["w"] = rng.integers(0, 4, ROWS)
    folder = tmp_path_factory.mktemp("large")
    text = pl.from_pandas(frame).write_csv()
    (folder / "table.csv").write_text(text)
    (folder / "table.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    return folder


def figures(result):
    (target,) = result["targets"]
    errors = [term["std_error"] for term in target.get("inference", {}).get("terms", [])]
    held_out = target.get("cv_mse", result.get("cv_accuracy"))
    return [held_out, target["intercept"], *target["coefficients"].values(), *errors]


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--weights w --missing drop --lambda 0 --cov HC1",
        "--folds 2 --lambda 0.01",
        "--group kind --folds 2 --lambda 0.01",
        "--report report.html --select gcv",
    ],
)
def test_file_that_is_read_again(shell, folder, flags):
    arguments = [folder / "table.csv", "--target", "y", *flags.split()]
    # Without a temporary folder, nothing can have been kept there.
    found = shell.fit(*arguments, *SMALL, env=os.environ | {"TMPDIR": "absent"})
    expected = shell.fit(*arguments)
    assert_allclose(figures(found), figures(expected), rtol=1e-6, atol=1e-9)
    assert found["rows"] == expected["rows"]


def test_compressed_file_and_pipe(shell, folder):
    arguments = ["--target", "y", "--missing", "drop", "--lambda", 0.01, "--held-out"]
    expected = figures(shell.fit(folder / "table.csv", *arguments, "expected.csv"))
    spill = shell.folder / "spill"
    spill.mkdir()
    text = (folder / "table.csv").read_text()
    for file in [folder / "table.csv.gz", "-"]:
        environment = os.environ | {"TMPDIR": str(spill)}
        found = shell.fit(file, *arguments, "found.csv", *SMALL, input=text, env=environment)
        assert_allclose(figures(found), expected, rtol=1e-8)
        assert_allclose(
            *(pd.read_csv(shell.folder / f"{n}.csv") for n in ("found", "expected")), atol=1e-8
        )
    assert not list(spill.iterdir())


def test_full_disk_is_a_clear_error(shell, folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    text = (folder / "table.csv").read_text()
    message = shell.error("fit", "-", "--target", "y", *SMALL, input=text, preexec_fn=limit)
    assert "do not fit in memory, and cannot be kept in" in message


def peak_bytes(*arguments):
    """Of a run that a small process starts, since a child inherits its parent's peak."""
    script = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", script, "ridgeback", *map(str, arguments)]
    return 1024 * json.loads(subprocess.check_output(command))


def test_fit_and_predict_stay_under_the_limit(shell, folder):
    files, model = [folder / "table.csv"] * 8, shell.folder / "m"
    assert peak_bytes("fit", *files, "--target", "y") > 70e6
    assert peak_bytes("fit", *files, "--target", "y", "-o", model, *SMALL) < 50e6
    assert peak_bytes("predict", model, *files, *SMALL) < 50e6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--memory 1MB", "needs about"),
        ("--memory 50MB --categorical x0", "factoring"),
        ("--memory 50MB --folds 200", "listing the rows of the folds"),
        ("--memory 50MB --kernel rbf", "the kernel needs"),
        ("--memory lots", "give a size such as"),
    ],
)
def test_too_little_memory_is_refused(shell, folder, flags, message):
    assert message in shell.error("fit", folder / "table.csv", "--target", "y", *flags.split())


@pytest.mark.parametrize(
    "flags",
    [
        "--target kind --classify --lambda 1 --features x0,x1 --threads 2",
        "--target y --folds 20 --lambda 1 --features x0,x1,w --influence out.csv",
        "--target y --kernel rbf --components 400 --gamma 1 --lambda 1 --folds 2 --ignore kind",
    ],
)
def test_the_memory_that_an_error_asks_for_is_enough(shell, folder, flags):
    arguments = ["fit", folder / "table.csv", *flags.split(), "--memory"]
    (asked,) = re.findall(r"needs about (.*) of memory", shell.error(*arguments, "40MB"))
    shell.output(*arguments, asked)


def test_file_that_changes_between_passes(shell, folder):
    """The influence goes to a pipe, which holds the command between two passes."""
    table = shell.folder / shell.write((folder / "table.csv").read_bytes())
    os.mkfifo(influence := shell.folder / "influence.csv")
    arguments = ["--target", "y", "--influence", influence, "--held-out", "out.csv", *SMALL]
    command = ["ridgeback", "fit", table, *arguments]
    with subprocess.Popen(command, cwd=shell.folder, stderr=subprocess.PIPE, text=True) as process:
        with influence.open() as stream:
            table.write_bytes(table.read_bytes().replace(b"1", b"2"))
            stream.read()
        assert "changed" in process.stderr.read()
    assert process.returncode == 1
    assert not (shell.folder / "out.csv").exists()
