"""Automatic terms beside the Explainable Boosting Machine and gradient boosting, on real tables.

Each is fitted once at its defaults, and judged on rows 1, 6, 11 and so on. Ours is timed with the
folds that give its reported error.
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

import ridgeback

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "real"
SPEED_TARGET = 50


class RealTable(NamedTuple):
    file: str
    target: str
    separator: str = ","
    dropped: tuple[str, ...] = ()


TABLES = {
    "auto-concrete": RealTable("concrete.csv", "strength"),
    "auto-insurance": RealTable("insurance.csv", "charges"),
    "auto-airfoil": RealTable("airfoil_self_noise.dat", "TARGET", "\t"),
    "auto-houses": RealTable("kc_house_data.csv", "price", dropped=("id", "date")),
}


def contenders(target: str, with_peers: bool) -> dict[str, Callable[[pd.DataFrame], Any]]:
    ours: dict[str, Callable[[pd.DataFrame], Any]] = {
        "plain ridge": lambda rows: ridgeback.fit(rows, target),
        "ours": lambda rows: ridgeback.fit(rows, target, auto=True),
    }
    if not with_peers:
        return ours
    from interpret.glassbox import ExplainableBoostingRegressor

    def on_columns(estimator: Any) -> Callable[[pd.DataFrame], Any]:
        return lambda rows: estimator.fit(rows.drop(columns=target), rows[target])

    return {
        **ours,
        "gradient boosting": on_columns(HistGradientBoostingRegressor(random_state=0)),
        "EBM": on_columns(ExplainableBoostingRegressor()),
    }


def compare(name: str, with_peers: bool) -> dict[str, tuple[float, float]]:
    """Each contender's held-out RMSE and the seconds of its fit."""
    file, target, separator, dropped = TABLES[name]
    table = pd.read_csv(DATA / file, sep=separator).drop(columns=list(dropped))
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    tested = np.arange(len(table)) % 5 == 0
    train, test = table[~tested].reset_index(drop=True), table[tested].reset_index(drop=True)
    print(f"{name}: {file}, {len(train)} rows to fit and {len(test)} to test", flush=True)
    results = {}
    for contender, fit in contenders(target, with_peers).items():
        start = time.perf_counter()
        model = fit(train)
        seconds = time.perf_counter() - start
        errors = model.predict(test.drop(columns=target)) - test[target]
        results[contender] = (rmse := float(np.sqrt(np.mean(errors**2))), seconds)
        print(f"  {contender:21}RMSE {rmse:<10.6g}{seconds:8.3f} s", flush=True)
    return results


def run(names: list[str], library: Path | None) -> list[str]:
    """The lines of the summary. `library` has the peers; without it, only ours run."""
    if not DATA.is_dir():
        return ["auto: skipped, since the reference data in ../shared/data is absent"]
    if with_peers := library is not None:
        sys.path.append(str(library))
    warnings.simplefilter("ignore", ridgeback.TableWarning)
    results = {name: compare(name, with_peers) for name in names}
    if not with_peers:
        return []
    lines, ratios = [], []
    for name, found in results.items():
        (ours, seconds), (theirs, their_seconds) = found["ours"], found["EBM"]
        ratios.append(ours / theirs)
        speed = their_seconds / seconds
        reached = ratios[-1] <= 1.15 and ours <= 1.02 * found["plain ridge"][0]
        lines.append(
            f"{name:24}RMSE {ratios[-1]:.3f} of the EBM's, {'reached' if reached else 'MISSED'}; "
            f"{speed:.0f}× as fast, {'reached' if speed >= SPEED_TARGET else 'MISSED'}"
        )
    mean = float(np.exp(np.mean(np.log(ratios))))
    verdict = "reached" if mean <= 1 else "MISSED"
    return [*lines, f"{'auto':24}RMSE {mean:.3f} of the EBM's in geometric mean, {verdict}"]
