"""Delimited text with quotes and categories, or very many columns, beside Polars reading it."""

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

JOBS = ("csv-text", "csv-quoted", "csv-reading")
LEVELS = (2, 3, 4, 5, 6, 8, 10, 12, 20, 30)
Job = tuple[Callable[[], Any], Callable[[Any], np.ndarray]]


def write_table(job: str, X: np.ndarray, y: np.ndarray, folder: Path) -> None:
    """Text is quoted as R does it. In "csv-quoted" the numbers are too."""
    import polars

    table = polars.DataFrame(X)
    if job != "csv-reading":
        rng = np.random.default_rng(1)
        for count in LEVELS:
            codes = rng.integers(count, size=len(y))
            levels = polars.Series(f"kind{count}", [f"level {k}, of {count}" for k in range(count)])
            table = table.with_columns(levels.gather(codes))
            y = y + rng.standard_normal(count)[codes]
        table = table.with_columns(
            note=polars.Series([f'row {i}, as "noted"' for i in range(len(y))])
        )
    table = table.with_columns(y=polars.Series(y))
    quotes: Literal["always", "non_numeric"] = "always" if job == "csv-quoted" else "non_numeric"
    table.write_csv(folder / "table.csv", float_precision=6, quote_style=quotes)
    table[:20].write_csv(folder / "first.csv", float_precision=6)


def fit(folder: Path, *arguments: str) -> Any:
    output = subprocess.check_output(
        ["ridgeback", "fit", *arguments, "--target", "y", "--json"], cwd=folder
    )
    return json.loads(output)["targets"][0]


def our_fit(folder: Path) -> Job:
    """The answer is the coefficients of the numbers."""

    def read(target: Any) -> np.ndarray:
        (folder / "alpha").write_text(repr(target["alpha"]))
        return np.array([v for k, v in target["coefficients"].items() if k.startswith("column")])

    return partial(fit, folder, "table.csv"), read


def polars_before_fit(folder: Path) -> Job:
    import polars

    def refit(table: polars.DataFrame) -> np.ndarray:
        """Untimed: scikit-learn's fit of what Polars read, at the alpha that we chose."""
        from sklearn.linear_model import Ridge

        X = table.select(polars.col("^column.*$").cast(float)).to_numpy()
        scales = X.std(axis=0)
        indicators = table.select("^kind.*$").to_dummies().drop("kind2_level 0, of 2")
        design = np.hstack([X / scales, indicators.to_numpy()])
        model = Ridge(float((folder / "alpha").read_text())).fit(design, table["y"].cast(float))
        return np.asarray(model.coef_[: len(scales)] / scales)

    return partial(polars.read_csv, folder / "table.csv"), refit


def our_reading(folder: Path) -> Job:
    """The least work that reads every cell: predicting, with a model of the first rows."""
    fit(folder, "first.csv", "-o", "model.rbm")
    command = ["ridgeback", "predict", "model.rbm", "table.csv"]
    return (
        partial(subprocess.check_output, command, cwd=folder, stderr=subprocess.DEVNULL),
        lambda output: np.array(output.split()[1:], float),
    )


def polars_before_prediction(folder: Path) -> Job:
    import polars

    def predict(table: polars.DataFrame) -> np.ndarray:
        target = fit(folder, "first.csv")
        coefficients = np.array(list(target["coefficients"].values()))
        return np.asarray(table.drop("y").to_numpy() @ coefficients + target["intercept"])

    return partial(polars.read_csv, folder / "table.csv"), predict
