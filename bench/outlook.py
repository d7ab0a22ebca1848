"""Judges the forecast for more rows, and the jackknife's coverage, on public tables and embeddings.

A model is fitted to a fifth of the rows and another to four fifths, and both predict the rest.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import ridgeback

SHARED = Path(__file__).resolve().parents[2] / "shared"
MOST_ROWS, REPEATS = 3000, 4


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Each has its target in `y`."""
    sys.path.append(str(SHARED))
    listed = __import__("real_tables")
    for name, about in listed.TABLES.items():
        if not about["classes"]:
            table = listed.load(name, about)
            yield name, table.rename(columns={"y": "y_"} | {about["target"]: "y"})


def embeddings() -> Iterator[pd.DataFrame]:
    with np.load(SHARED / "data/real/embeddings.npz") as stored:
        entries, labels = pd.DataFrame(stored["X"], dtype=float).add_prefix("x"), stored["y"]
    yield entries.assign(y=np.unique(labels, return_inverse=True)[1] % 2)
    for column in entries.columns[:3]:
        yield entries.rename(columns={column: "y"})


def judge_forecast(table: pd.DataFrame, most: int) -> dict[str, float]:
    """The misses are in percent of the RMSE, for the mean change over the repeats."""
    rows, found = min(len(table), most) // 5, []
    for seed in range(REPEATS):
        dealt = table.sample(min(len(table), MOST_ROWS), random_state=seed)
        fits, new = [ridgeback.fit(dealt[:n], "y") for n in (rows, 4 * rows)], dealt[4 * rows :]
        before, after = (np.mean((fit.predict(new) - new["y"]) ** 2) for fit in fits)
        if ahead := fits[0].to_dict()["targets"][0]["more_rows"]:
            covered = ahead[1]["low"] <= after <= ahead[1]["high"]
            changes = np.log([ahead[1]["mse"] / fits[0].held_out_mse, after / before]) * 50
            found.append([*changes, covered, len(fits[0].coefficients) > rows])
    forecast, change, covered, wide = np.mean(found, 0)
    misses = {"forecast misses": abs(forecast - change), "no change misses": abs(change)}
    return {"wide": wide > 0.5, **misses, "band covers": covered}


def coverage_by_fifth(table: pd.DataFrame) -> list[float]:
    parts = []
    for train, test in __import__("real_tables").splits(table):
        new = table.iloc[test]
        found = ridgeback.fit(table.iloc[train], "y").predict(new, interval="jackknife", level=0.9)
        predictions, lower, upper = found.to_numpy().T
        parts.append(pd.DataFrame({"at": predictions, "in": new["y"].between(lower, upper)}))
    every = pd.concat(parts).sort_values("at")["in"].to_numpy()
    return [round(float(fifth.mean()), 3) for fifth in np.array_split(every, 5)]


def main() -> None:
    if not SHARED.is_dir():
        sys.exit("the reference data in ../shared is absent")
    warnings.simplefilter("ignore")
    judged = []
    for name, table in tables():
        print(f"{name:28} 90% intervals cover {coverage_by_fifth(table)}", flush=True)
        judged += [{"data": "tables", **judge_forecast(table, n)} for n in (250, MOST_ROWS)]
    for table in embeddings():
        judged += [{"data": "embeddings", **judge_forecast(table, n)} for n in (500, MOST_ROWS)]
    kinds = pd.DataFrame(judged).groupby(["data", "wide"])
    summary = {"forecast misses": "median", "no change misses": "median", "band covers": "mean"}
    print(kinds.agg(summary).assign(cases=kinds.size()).round(2))


if __name__ == "__main__":
    main()
