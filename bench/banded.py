"""Banded ridge on simulated voxels, beside himalaya. The answer is the mean R² on further rows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

GROUP_SHARES = (0.05, 0.15, 0.3, 0.5)
TEST_ROWS = 2000

Make = Callable[[int, np.ndarray], Any]  # An estimator, for so many rows and these labels.


def labels_for(columns: int) -> np.ndarray:
    return np.searchsorted(np.cumsum(GROUP_SHARES) * columns, np.arange(columns) + 0.5)


def write_voxels(rows: int, columns: int, targets: int, dtype: str, folder: Path) -> None:
    """Feature spaces that overlap, and voxels that each depend on a few of them, or on none.

    Each space has a falling spectrum and its own units. A voxel's signal takes up to 60% of its
    variance.
    """
    rng, total = np.random.default_rng(0), rows + TEST_ROWS
    labels, groups = labels_for(columns), len(GROUP_SHARES)
    common = rng.standard_normal((total, 10))
    shares = rng.dirichlet(np.ones(groups), targets) * (rng.random((targets, groups)) < 0.45)
    shares *= rng.uniform(0, 0.6, (targets, 1)) / np.maximum(shares.sum(1, keepdims=True), 1e-9)
    y = rng.standard_normal((total, targets)) * np.sqrt(1 - shares.sum(axis=1))
    spaces = []
    for group, size in enumerate(np.bincount(labels)):
        space = rng.standard_normal((total, size)) + common @ rng.standard_normal((10, size)) / 5
        space *= np.arange(1.0, size + 1) ** -0.3 * 2.0 ** rng.uniform(-1, 1)
        signal = space @ rng.standard_normal((size, targets))
        y += signal / signal.std(axis=0) * np.sqrt(shares[:, group])
        spaces.append(space)
    for name, array in (("X", np.hstack(spaces)), ("y", y)):
        np.save(folder / name, array[:rows].astype(dtype))
        np.save(folder / f"{name}_test", array[rows:].astype(dtype))


def ours(_rows: int, labels: np.ndarray) -> Any:
    from ridgeback import RidgeCV

    return RidgeCV(feature_groups=labels, alpha_per_target=True)


def himalaya(alphas: np.ndarray | None, rows: int, labels: np.ndarray) -> Any:
    """At its defaults, which try the one alpha 1, or with a grid; on kernels if X is wide."""
    from himalaya.kernel_ridge import ColumnKernelizer, Kernelizer, MultipleKernelRidgeCV
    from himalaya.ridge import GroupRidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    settings = {"progress_bar": False} | ({} if alphas is None else {"alphas": alphas})
    if rows > len(labels):
        return GroupRidgeCV(labels, solver_params=settings, fit_intercept=True, random_state=0)
    kernels = [(str(g), Kernelizer(), np.flatnonzero(labels == g)) for g in np.unique(labels)]
    model = MultipleKernelRidgeCV("precomputed", solver_params=settings, random_state=0)
    return make_pipeline(StandardScaler(with_std=False), ColumnKernelizer(kernels), model)


def prepare(make: Make, folder: Path) -> tuple[Callable[[], Any], Callable[[Any], float]]:
    X, y, new, truth = (np.load(folder / f"{name}.npy") for name in ("X", "y", "X_test", "y_test"))
    estimator = make(len(X), labels_for(X.shape[1]))

    def held_out(fitted: Any) -> float:
        return float(np.mean(1 - np.mean((truth - fitted.predict(new)) ** 2, 0) / truth.var(0)))

    return lambda: estimator.fit(X, y), held_out
