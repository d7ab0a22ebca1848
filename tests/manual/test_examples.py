"""Runs every example in the manual; docs/contributing.md has the rules."""

import contextlib
import doctest
import io
import shutil
import subprocess
import sys

import pytest
from manual_pages import PAGES, ROOT, examples_of
from matplotlib import pyplot


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    shutil.copytree(ROOT / "examples", folder / "examples")
    for seed, name in enumerate(["houses.csv", "new-houses.csv"], 1):
        table = output_of(sys.executable, ROOT / "examples/make_table.py", str(seed))
        (folder / name).write_text(table)
    return folder


def output_of(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
    return done.stdout


def run(page, example, variables):
    """Returns what it prints."""
    match example.language:
        case "sh":
            return output_of("bash", "-euo", "pipefail", "-c", example.code)
        case "cpp":
            return output_of("ridgeback_manual", example.name)
        case "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile("\n" * example.line + example.code, ROOT / page, "exec"), variables)
            return printed.getvalue()
    pytest.fail(
        f"{page}:{example.line}: a {example.language!r} block can be neither run nor output"
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)])
def test_the_examples_run_and_print_what_the_page_shows(page, samples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "page"))
    variables = {"__name__": "__main__"}
    for example in examples_of(page):
        if example.excuse:
            continue
        printed = run(page, example, variables)
        if example.output is not None:
            loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            agrees = doctest.OutputChecker().check_output(example.output, printed, loosely)
            assert agrees, f"{page}:{example.line} prints:\n{printed}"
    pyplot.close("all")
    for picture in (tmp_path / "page").glob("*.svg"):
        if (shown := ROOT / "docs" / picture.name).exists():
            assert picture.read_text() == shown.read_text(), (
                f"{page} now draws another {shown.name}"
            )


def test_what_is_not_run_at_least_parses():
    excused = [example for page in PAGES for example in examples_of(page) if example.excuse]
    assert excused
    for example in excused:
        if example.language == "python":
            compile(example.code, example.name, "exec")
        elif example.language == "sh":
            output_of("bash", "-n", "-c", example.code)
