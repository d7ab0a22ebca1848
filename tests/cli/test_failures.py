"""A full disk, a signal and a limit on memory lose nothing, and end in a clear message."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

FIT = "fit table.csv --target y"
LAB = "lab bias-variance --repeats 3"
WRITERS = [
    *(f"{FIT} {flag} old" for flag in ("-o", "--report", "--plot", "--held-out", "--influence")),
    "fit table.csv --target class --classify -o old",
    "fit part.rbs -o old",
    "predict model.rbm table.csv -o old",
    "summarize table.csv --target y -o old",
    "merge part.rbs -o old",
    f"{LAB} --report old",
    f"{LAB} --export .",
]
PRINTERS = [
    "--help",
    "--version",
    FIT,
    "predict model.rbm table.csv",
    "score model.rbm table.csv",
    "show model.rbm",
    "merge part.rbs -o /dev/null",
    LAB,
]


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def python(shell, script):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=shell.folder, capture_output=True, text=True, timeout=300)


@pytest.fixture
def shell(shell):
    x, y = np.random.default_rng(0).normal(size=(2, 40))
    shell.table({"x": x, "y": x + y, "class": y > 0})
    shell.output(*FIT.split(), "-o", "model.rbm")
    shell.output("summarize", "table.csv", "--target", "y", "-o", "part.rbs")
    for name in ("old", "X.csv"):
        shell.write("earlier", name)
    return shell


def test_full_disk_keeps_every_old_file(shell):
    before = contents(shell.folder)
    for command in WRITERS:
        message = shell.error(*command.split(), preexec_fn=limited(resource.RLIMIT_FSIZE, 200))
        assert "cannot write" in message and "what was there is unchanged" in message
        assert contents(shell.folder) == before


def test_full_standard_output_is_an_error(shell):
    with open("/dev/full", "w") as full:
        for command in PRINTERS:
            assert "No space left" in shell.error(*command.split(), stdout=full)


@pytest.mark.parametrize("command", ["fit", "summarize"])
def test_output_that_cannot_be_written_is_refused_before_any_work(shell, command):
    message = shell.error(command, "absent.csv", "--target", "y", "-o", "absent/file")
    assert "cannot write absent/file: No such file" in message


def is_writing(process, folder):
    with contextlib.suppress(FileNotFoundError):
        files = Path(f"/proc/{process.pid}/fd").iterdir()
        return any(file.readlink().parent == folder and file.stat().st_size > 1e4 for file in files)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_signal_while_writing_leaves_only_the_old_file(shell, ending):
    if ending == signal.SIGKILL:
        try:
            os.close(os.open(shell.folder, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            pytest.skip("this file system has no files without names")
    before = contents(shell.folder)
    with subprocess.Popen(
        ["ridgeback", "predict", "model.rbm", "-", "-o", "old"],
        cwd=shell.folder,
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"x,class\n" + b"0.123456789,1\n" * 100_000)
        while not is_writing(process, shell.folder):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(ending)
        assert process.wait() == -ending
    assert contents(shell.folder) == before


PYTHON_WRITERS = """
import resource, signal, numpy as np, pandas as pd, ridgeback
x = np.random.default_rng(0).normal(size=(40, 3))
y = x.sum(axis=1) + np.sin(np.arange(40))
table = ridgeback.fit(pd.DataFrame({"x": x[:, 0], "y": y}), "y")
page = table.report()
things = [table, page, ridgeback.Summary().update(x, y), ridgeback.RidgeClassifier().fit(x, y > 0)]
things += [ridgeback.RidgeCV(feature_groups="a a b".split()).fit(x, y)]
things += [ridgeback.KernelRidge().fit(x, y)]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
for thing in things:
    try:
        thing.save("old")
    except OSError as error:
        print(error, flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # The next write kills the process.
table.save("old")
"""


def test_python_keeps_the_old_file_on_a_full_disk_and_when_killed(shell):
    result = python(shell, PYTHON_WRITERS)
    assert result.returncode == -signal.SIGXFSZ, result.stderr
    assert result.stdout.count("cannot write old: File too large") == 6
    assert (shell.folder / "old").read_text() == "earlier"


@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_any_limit_on_the_address_space_gives_the_fit_or_says_so(shell, kind):
    np.save(shell.folder / "wide.npy", np.random.default_rng(0).normal(size=(1500, 300)))
    arguments = ["fit", "wide.npy", "--target", "1", "--lambda", "1", "--threads", "4"]
    expected = shell.output(*arguments).splitlines()[-5:]
    for megabytes in [*range(120, 400, 30), *range(400, 1700, 250)]:
        result = shell.run(*arguments, preexec_fn=limited(kind, megabytes << 20))
        if result.returncode == 0 or megabytes >= 400:
            assert result.stdout.splitlines()[-5:] == expected, (megabytes, result.stderr)
        else:
            assert result.returncode == 1
            assert result.stderr.startswith("error: ") and "memory" in result.stderr, megabytes


PYTHON_UNDER_LIMITS = """
import resource, numpy as np, ridgeback
x = np.random.default_rng(0).normal(size=(3000, 300))
model = ridgeback.Ridge()
for spare in [2, 20, 60, 135, 150, 200, 400, 800]:
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (spare << 20), resource.RLIM_INFINITY))
    try:
        print(model.fit(x, 2 * x[:, 0]).coef_[0].round(2))
    except MemoryError:
        print("refused")
"""


def test_python_survives_any_limit_on_the_address_space(shell):
    result = python(shell, PYTHON_UNDER_LIMITS)
    assert result.returncode == 0, result.stderr
    outcomes = result.stdout.split()
    assert (outcomes[0], outcomes[-1], set(outcomes)) == ("refused", "2.0", {"refused", "2.0"})
