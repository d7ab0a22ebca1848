"""Rows in batches and on a Dask cluster. Each contender returns a call that gives coefficients."""

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from workloads import DASK_LSTSQ, DASK_ML, ONE_FIT, Workload, draw_columns

BATCH_ROWS = 10_000
PARTITION_CELLS = 12_500_000  # 100 MB

# The call to time, and what to do after the last.
Job = tuple[Callable[[], np.ndarray], Callable[[], Any]]


def in_batches(who: str, workload: Workload, folder: Path) -> Job:
    from ridgeback import Ridge

    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")

    def feed() -> np.ndarray:
        model = Ridge()
        for first in range(0, len(X), BATCH_ROWS):
            model.partial_fit(X[first : first + BATCH_ROWS], y[first : first + BATCH_ROWS])
        return model.coef_

    return (lambda: Ridge().fit(X, y).coef_) if who == ONE_FIT else feed, lambda: None


def partitions(workload: Workload) -> list[range]:
    step = PARTITION_CELLS // workload.columns
    return [range(workload.rows)[first : first + step] for first in range(0, workload.rows, step)]


def draw_partition(workload: Workload, rows: range) -> tuple[np.ndarray, np.ndarray]:
    """Drawn where it is used, as the whole is too large to write and send."""
    rng = np.random.default_rng([1, rows.start])
    X = draw_columns(workload, len(rows), rng)
    coefficients = np.random.default_rng(0).standard_normal(workload.columns)
    return X, X @ coefficients + 2 * rng.standard_normal(len(rows))


def in_one_process(workload: Workload, estimator: Any) -> Job:
    X, y = np.empty((workload.rows, workload.columns)), np.empty(workload.rows)
    for rows in partitions(workload):
        X[rows.start : rows.stop], y[rows.start : rows.stop] = draw_partition(workload, rows)
    return lambda: estimator.fit(X, y).coef_, lambda: None


def least_squares_by_qr(X: Any, y: Any) -> np.ndarray:
    import dask.array as da

    ones = da.ones((len(X), 1), chunks=(X.chunks[0], 1))
    return da.linalg.lstsq(da.hstack([X, ones]).rechunk({1: -1}), y)[0].compute()[:-1]


def on_cluster(who: str, workload: Workload, _: Path) -> Job:
    """One worker process for each core, with the data already in their memory."""
    import dask
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    import ridgeback.dask

    settings = {"alphas": workload.alphas} if workload.penalties > 1 else {}
    name = "RidgeCV" if settings else "Ridge"
    if who == ONE_FIT:
        return in_one_process(workload, getattr(ridgeback, name)(**settings))
    client = Client(
        LocalCluster(
            n_workers=len(os.sched_getaffinity(0)),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=logging.ERROR,
        )
    )
    features, targets = [], []
    for rows in partitions(workload):
        X, y = dask.delayed(partial(draw_partition, workload, rows), nout=2)()
        features.append(da.from_delayed(X, (len(rows), workload.columns), np.float64))
        targets.append(da.from_delayed(y, (len(rows),), np.float64))
    X, y = dask.persist(da.concatenate(features), da.concatenate(targets))
    wait([X, y])
    if who == DASK_LSTSQ:
        return partial(least_squares_by_qr, X, y), client.shutdown
    if who == DASK_ML:
        from dask_ml.linear_model import LinearRegression

        return lambda: LinearRegression().fit(X, y).coef_, client.shutdown
    return lambda: getattr(ridgeback.dask, name)(**settings).fit(X, y).coef_, client.shutdown
