"""Writes the keywords' types and docs/options.md from the engine's declarations of its options."""

import sys
from pathlib import Path

from ridgeback import _core
from ridgeback._options import OPPOSITES, Option, options

ROOT = Path(__file__).resolve().parent.parent

TYPES = '''"""The types of the keywords. tools/write_options.py writes this file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

Text = str | int | PathLike[str]
Texts = Text | float | Iterable[Any] | Mapping[Any, Any]
'''

INTRODUCTION = """# Options

<!-- tools/write_options.py writes this page. -->

Each option is a flag of the command, a keyword in Python, and a field of the C++ `Spec` or `Query`.
The keyword and the field have underscores in place of hyphens, so `--fold-order time` is
`fold_order="time"`. Python has `lambda_` for `--lambda`, and C++ has `automatic` for `--auto`.

In Python, an option that may be repeated takes a list, and one of the form `COLUMN=VALUE` takes a
dict. `fit_intercept=False`, `standardize=False` and `header=False` mean the same as the three flags
whose names start with "no".
"""

CONFLICTS = """
## What does not go together

`fit` refuses any option in the first column together with any in the second, before it reads a row.
It also refuses an option that would have no effect, such as `--knots` without `--splines`. A
[summary](scale.md) takes only the options that need no row.

| These | Do not go with these | Because |
|---|---|---|
"""


def annotation(option: Option) -> str:
    choices = ", ".join(f'"{choice}"' for choice in option.choices)
    return f"Literal[{choices}]" if choices else option.kind.annotation


def typed_dict(name: str, types: dict[str, str]) -> str:
    fields = "".join(f"    {keyword}: {kind} | None\n" for keyword, kind in types.items())
    return f"\n\nclass {name}(TypedDict, total=False):\n{fields}"


def keywords() -> str:
    fitting = {word: annotation(option) for word, option in options("fit").items()}
    del fitting["target"]
    reading = {
        word: annotation(option)
        for word, option in options("predict").items()
        if word in options("score") and word != "weights"
    }
    fitting |= dict.fromkeys(OPPOSITES, "bool")
    return TYPES + typed_dict("InputKeywords", reading) + typed_dict("FitKeywords", fitting)


def table(title: str, some: list[Option]) -> str:
    text = f"\n{title}\n\n| Option | Meaning |\n|---|---|\n"
    for option in some:
        value = r"\|".join(option.choices) or option.placeholder
        meaning = option.help.replace("*", r"\*").replace("~", r"\~")
        text += f"| `{f'--{option.name} {value}'.strip()}` | {meaning} |\n"
    return text


def reference() -> str:
    text = INTRODUCTION + "\n## fit\n"
    fitting = list(options("fit").values())
    for section in dict.fromkeys(option.section for option in fitting):
        text += table(f"### {section}", [one for one in fitting if one.section == section])
    shared = options("predict").keys() & options("score").keys() - {"weights"}
    for command in ("predict", "score"):
        own = [option for word, option in options(command).items() if word not in shared]
        text += table(f"## {command}\n\nIt also takes the options for reading a table.", own)
    text += CONFLICTS
    for *sides, reason in _core.conflicts():
        these, those = (", ".join(f"`{f}`" if f[0] == "-" else f for f in side) for side in sides)
        text += f"| {these} | {those} | {reason[0].upper()}{reason[1:]}. |\n"
    return text


if __name__ == "__main__":
    files = {"python/ridgeback/_keywords.py": keywords(), "docs/options.md": reference()}
    for name, content in files.items():
        if sys.argv[1:] != ["--check"]:
            (ROOT / name).write_text(content)
        elif (ROOT / name).read_text() != content:
            sys.exit(f"{name} is out of date; run ./dev exec python tools/write_options.py")
