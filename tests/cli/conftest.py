import csv
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"


class Shell:
    """Runs the real binary in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, content, name="table.csv"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def table(self, columns, name="table.csv"):
        rows = np.column_stack(list(columns.values())).tolist()
        lines = [",".join(columns), *(",".join(map(repr, row)) for row in rows)]
        return self.write("\n".join(lines) + "\n", name)

    def run(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": "", **options}
        command = ["ridgeback", *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, text=True, timeout=60, **options)

    def output(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def fit(self, *arguments, **options):
        return json.loads(self.output("fit", *arguments, "--json", **options))

    def predict(self, *arguments, **options):
        lines = self.output("predict", *arguments, **options).splitlines()
        return np.array([[float(cell) for cell in line.split(",")] for line in lines[1:]])

    def coefficients(self, *arguments, **options):
        (target,) = self.fit(*arguments, **options)["targets"]
        return {"intercept": target["intercept"], **target["coefficients"]}

    def cells(self, file, columns):
        """The columns as they were read, by way of `predict --keep`. The file has a column x."""
        training = self.table({"x": [1.0, 2, 4], "y": [1.0, 3, 2]}, "x.csv")
        self.output("fit", training, "--target", "y", "-o", "x.rbm")
        text = self.output("predict", "x.rbm", file, "--keep", ",".join(columns))
        _, *rows = csv.reader(io.StringIO(text))
        return {name: tuple(row[at] for row in rows) for at, name in enumerate(columns)}

    def error(self, *arguments, **options):
        """The message of a run that must fail cleanly: no crash, no result and no new file."""
        before = set(self.folder.iterdir())
        result = self.run(*arguments, **options)
        assert result.returncode in (1, 2), result
        assert not result.stdout
        assert set(self.folder.iterdir()) == before
        assert "error: " in result.stderr
        return result.stderr


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared/data is absent")
    return SHARED
