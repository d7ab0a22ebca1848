import re
from pathlib import Path


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    page = (Path(__file__).resolve().parents[2] / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})
