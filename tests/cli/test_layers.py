"""The check that includes point one way."""

import subprocess
import sys
from pathlib import Path

TOOL = Path(__file__).resolve().parents[2] / "tools/layers.py"


def test_an_include_against_the_order_and_an_unlisted_folder_are_named(tmp_path):
    files = {
        "docs/architecture.md": "| `src/low/` | |\n| `src/high/` | |\n",
        "src/low/a.hpp": '#include <vector>\n#include "high/b.hpp"\n',
        "src/high/b.hpp": '#include "low/a.hpp"\n',
        "src/new/c.cpp": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = subprocess.run([sys.executable, TOOL, tmp_path], capture_output=True, text=True)
    assert result.returncode == 1
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [
        "src/low/a.hpp:2",
        "src/new/c.cpp",
    ]
