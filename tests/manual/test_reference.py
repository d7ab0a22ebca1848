"""The manual names all that the product has, and what it names is there."""

import inspect
import re
import subprocess
import sys
from functools import cache

import pytest
from manual_pages import PAGES, ROOT, examples_of, prose_of, text_of
from sklearn import kernel_ridge, linear_model
from sklearn.base import BaseEstimator

import ridgeback
import ridgeback.dask

FLAG = r"(?<![\w-])--[a-z][\w-]*"


def code_in(*pages):
    """The pages' examples, and all that they set between backticks."""
    spans = [span for page in pages for span in re.findall(r"`([^`]+)`", prose_of(page))]
    return spans + [example.code for page in pages for example in examples_of(page)]


def named_in(*pages, pattern=r"\w+"):
    return set(re.findall(pattern, "\n".join(code_in(*pages))))


def help_of(*command):
    return subprocess.check_output(["ridgeback", *command, "--help"], text=True)


@cache
def commands():
    names = re.findall(r"^  (\w+)  ", help_of().partition("SUBCOMMANDS:")[2], re.MULTILINE)
    assert "fit" in names
    return names


@cache
def flags():
    return set(re.findall(FLAG, help_of() + "".join(map(help_of, commands()))))


def test_the_reference_has_every_command_and_flag():
    assert not set(commands()) - named_in("docs/command-line.md")
    assert not flags() - named_in("docs/command-line.md", "docs/options.md", pattern=FLAG)


def test_the_page_of_options_and_the_keywords_types_follow_the_declarations():
    subprocess.run([sys.executable, ROOT / "tools/write_options.py", "--check"], check=True)


@pytest.mark.parametrize("page", PAGES)
def test_the_flags_that_a_page_names_exist(page):
    # A flag by itself is the command's, except on the pages about other programs.
    start = "ridgeback " if re.search("benchmarks|accuracy|contributing", page) else "ridgeback |--"
    ours = [code for code in code_in(page) if re.match(f"{start}|(fit|predict|show) ", code)]
    assert not set(re.findall(FLAG, " ".join(ours))) - flags()


def public(module):
    def is_own(name, value):
        home = getattr(value, "__module__", None)
        return name[0] != "_" and home in (module.__name__, "ridgeback._core")

    names = getattr(
        module, "__all__", [name for name, v in vars(module).items() if is_own(name, v)]
    )
    return {name: getattr(module, name) for name in names if name[0] != "_"}


MODULES = [ridgeback, ridgeback.features, ridgeback.lab, ridgeback.theory, ridgeback.dask]


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_the_reference_has_every_python_name(module):
    pages = ["docs/python.md", *["docs/theory.md"] * (module is ridgeback.theory)]
    assert public(module)
    assert not public(module).keys() - named_in(*pages)


def members(thing):
    """Its parameters that have a default, and its public methods and properties."""
    names = set(dir(thing)) if inspect.isclass(thing) else set()
    if inspect.isfunction(thing) or inspect.isfunction(thing.__init__):
        parameters = inspect.signature(thing).parameters.values()
        names |= {each.name for each in parameters if each.default is not each.empty}
    return {name for name in names if not re.match(r"_|set_\w+_request", name)}


def test_the_manual_has_every_parameter_and_method_that_scikit_learns_lacks():
    known, missing = named_in(*PAGES) | members(BaseEstimator), {}
    known |= {flag[2:].replace("-", "_") for flag in named_in("docs/options.md", pattern=FLAG)}
    known |= {"count", "index", "items", "keys", "values", "get", "of"}  # Tuples and mappings.
    for name, thing in (item for module in MODULES for item in public(module).items()):
        if inspect.ismodule(thing) or (inspect.isclass(thing) and issubclass(thing, Warning)):
            continue
        theirs = getattr(linear_model, name, None) or getattr(kernel_ridge, name, object)
        if lacking := members(thing) - members(theirs) - known:
            missing[name] = sorted(lacking)
    assert not missing, str(missing)


def test_the_reference_has_every_cpp_header_and_name():
    declared = r"^(?:(?:struct|class|enum class|using) (\w+) [{:=]|[\w\[][^(=\n]* (\w+)\()"
    pages = ["docs/cpp.md"]
    for header in (ROOT / "include/ridgeback").iterdir():
        assert header.name in text_of("docs/cpp.md")
        found = {"".join(name) for name in re.findall(declared, header.read_text(), re.MULTILINE)}
        assert found or header.stem == "ridgeback"
        listed = named_in(*pages, *["docs/theory.md"] * (header.stem == "theory"))
        if header.stem != "arrow":  # Those are Arrow's own.
            assert not found - listed, header.name


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_and_paths_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
        file, _, anchor = link.partition("#")
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link
    for path in re.findall(r"`([\w/]+(?:/|\.(?:[ch]pp|py)))`", prose_of(page)):
        assert path == "build/" or any(f"/{path}" in file for file in source_files()), path


@cache
def source_files():
    folders = ("include", "src", "cli", "python", "tests", "bench", "tools", "examples", "docs")
    return [f"/{file.relative_to(ROOT)}" for name in folders for file in (ROOT / name).rglob("*")]


def test_the_readme_lists_every_page():
    assert not [page for page in PAGES[1:] if f"]({page})" not in text_of("README.md")]
