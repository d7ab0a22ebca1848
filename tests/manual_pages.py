"""The manual's pages and examples. As a script, it writes the C++ examples as one program."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]

_FENCE = re.compile(
    r"^(?:<!-- Not run: (?P<excuse>[^\n]+) -->\n)?(?P<indent> *)(?P<mark>```+|~~~+)"
    r"(?P<language>[^\n]*)\n(?P<code>.*?)^ *(?P=mark)$(?:\n+```text\n(?P<output>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)


class Example(NamedTuple):
    name: str  # C++ goes by it. Unlike the line, it outlasts an edit of the prose.
    line: int
    language: str
    code: str
    output: str | None  # What the page says that it prints.
    excuse: str | None  # Why it is not run.


def text_of(page):
    return (ROOT / page).read_text()


def prose_of(page):
    return _FENCE.sub("", text_of(page))


def examples_of(page):
    text, examples = text_of(page), []
    for block in _FENCE.finditer(text):
        language = block["language"]
        number = 1 + sum(earlier.language == language for earlier in examples)
        line = text.count("\n", 0, block.start("code"))
        code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
        name = f"{page}, {language} example {number}"
        examples.append(Example(name, line, language, code, block["output"], block["excuse"]))
    return examples


_PROGRAM = """\
#include <iostream>
#include <ridgeback/ridgeback.hpp>

// Runs the example that its argument names.
int main(int, char** arguments) {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(200, 5), x_new = x.topRows(3);
  const Eigen::VectorXd y = x.rowwise().sum() + Eigen::VectorXd::Random(200);
  const Eigen::VectorXd w = Eigen::VectorXd::LinSpaced(200, 1, 2);
  const std::string wanted = arguments[1];
%s  return 1;
}
"""
_CASE = '  if (wanted == "{0}") {{\n#line 1 "{0}"\n{1}    return 0;\n  }}\n'

if __name__ == "__main__":
    examples = (example for page in PAGES for example in examples_of(page))
    chosen = (each for each in examples if each.language == "cpp" and not each.excuse)
    program = _PROGRAM % "".join(_CASE.format(each.name, each.code) for each in chosen)
    # Left untouched, it is not compiled again.
    if not (file := Path(sys.argv[1])).exists() or file.read_text() != program:
        file.write_text(program)
