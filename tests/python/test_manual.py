import re
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "name",
    [
        "python",
        "tables",
        "formulas",
        "validation",
        "classification",
        "theory",
        "lab",
        "reports",
        "lasso",
        "sparse",
        "sgd",
        "scale",
        "features-and-kernels",
    ],
)
def test_the_examples_in_the_manual_run(name, tmp_path, monkeypatch):
    page = (Path(__file__).resolve().parents[2] / f"docs/{name}.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})
