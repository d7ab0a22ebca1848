"""A table of numbers and categories to a tuned model, from Parquet and from a DataFrame.

The answer is the predictions for the first rows, since each side codes levels its own way.
"""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from text_tables import Job

LEVELS = (2, 3, 5, 8, 10, 12, 20, 30, 50, 100)
CHECKED_ROWS = 2000


def write_table(X: np.ndarray, y: np.ndarray, folder: Path, rng: np.random.Generator) -> None:
    """Adds a column of text for each of LEVELS, and writes Parquet as pandas does by default."""
    import pandas as pd

    table = pd.DataFrame(X).add_prefix("x")
    for count in LEVELS:
        codes = rng.integers(count, size=len(y))
        table[f"kind{count}"] = pd.Index([f"level {k}" for k in range(count)])[codes]
        y = y + rng.standard_normal(count)[codes]
    table["y"] = y
    table.to_parquet(folder / "table.parquet")
    table[:CHECKED_ROWS].to_parquet(folder / "first.parquet")


def command_line(folder: Path) -> Job:
    def predict(_: Any) -> np.ndarray:
        command = ["ridgeback", "predict", "model.rbm", "first.parquet"]
        return np.array(subprocess.check_output(command, cwd=folder).split()[1:], float)

    command = ["ridgeback", "fit", "table.parquet", "--target", "y", "-o", "model.rbm"]
    return lambda: subprocess.check_output(command, cwd=folder), predict


def in_python(folder: Path, fit: Callable[[Any], Any], times_reading: bool) -> Job:
    import pandas as pd

    file = folder / "table.parquet"
    table = None if times_reading else pd.read_parquet(file)
    first = pd.read_parquet(folder / "first.parquet").drop(columns="y")
    return (
        lambda: fit(pd.read_parquet(file) if table is None else table),
        lambda model: model.predict(first),
    )


def package(folder: Path) -> Job:
    import ridgeback

    return in_python(folder, lambda table: ridgeback.fit(table, "y"), times_reading=False)


def pipeline(job: str, folder: Path, dense: bool) -> Job:
    """It tries RidgeCV's three default penalties, where we search the whole range."""
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    columns = make_column_transformer(
        (StandardScaler(), make_column_selector("^x")),
        (OneHotEncoder(sparse_output=not dense), make_column_selector("^kind")),
    )
    model = make_pipeline(columns, RidgeCV())
    return in_python(folder, lambda table: model.fit(table, table["y"]), job == "parquet")
