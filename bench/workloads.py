"""The workloads and the data that they run on."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import banded
import mixed_tables
import numpy as np
import real_traits
import text_tables
from scipy import sparse

SKLEARN = "scikit-learn"
INTELEX = "scikit-learn-intelex"
FASTRIDGE = "fastridge"
HIMALAYA = "himalaya"
SPARSE_PIPELINE = "scikit-learn, sparse"
HIMALAYA_GRID = "himalaya, 10 alphas"
NO_REPORT = "the fit alone"
IN_MEMORY = "our fit in memory"
ONE_FIT = "our fit on arrays"
DASK_ML = "dask-ml"
DASK_LSTSQ = "dask.array lstsq"

# Some contender on these jobs stops short of the exact answer.
ITERATIVE_TOLERANCES = {
    "sparse-ridge": 1e-4,
    "text": 1e-4,
    "lasso-cv": 1e-2,
    "lasso-path": 3e-2,
    "ridge-cv": 3e-2,
    "dask": 1e-2,
    "parquet": 1e-3,
    "frame": 1e-3,
    "sgd": 1e-2,
    "sgd-in-order": 1e-2,
}


@dataclass(frozen=True)
class Workload:
    name: str
    job: str  # A key of contenders.JOBS.
    rows: int
    columns: int
    peers: tuple[str, ...] = (SKLEARN,)
    target: float | None = None  # The fastest peer's time over ours.
    memory_limit_mb: float | None = None
    penalties: int = 1
    targets: int = 1
    dtype: str = "float64"
    order: Literal["C", "F"] = "C"
    weighted: bool = False
    decay: float = 0.5  # Column j is scaled by j to the minus this.

    @property
    def alphas(self) -> np.ndarray:
        return np.logspace(-2, 5, self.penalties)

    @property
    def tolerance(self) -> float:
        """How far two answers may differ. It allows for the peers' own rounding and stopping."""
        if self.job in ITERATIVE_TOLERANCES:
            return ITERATIVE_TOLERANCES[self.job]
        if self.job in ("documents", "embeddings"):
            return 0.01  # Of accuracy, on 600 rows.
        if self.job in ("encoding", "encoding-bands", "genotypes"):
            return 1e-3  # Of R².
        if self.job == "simulate":
            return 0.06  # Three standard errors of the difference, at ten columns.
        return 1e-3 if self.dtype == "float32" else 1e-5 if self.job == "evidence" else 1e-6

    def describe(self) -> str:
        notes = {
            f"{self.rows}×{self.columns} {self.dtype}": True,
            "column-major": self.order == "F",
            "weighted": self.weighted,
            f"decay {self.decay}": self.decay != Workload.decay,
            f"{self.targets} targets": self.targets > 1,
            f"{self.penalties} penalties": self.penalties > 1,
        }
        return ", ".join(note for note, applies in notes.items() if applies)

    def write(self, folder: Path) -> None:
        write_data(self, folder)

    def shrunk(self, factor: float) -> Self:
        """The same workload with about `factor` times fewer cells, and no targets to reach."""
        if factor == 1:
            return self
        # A very tall table loses only rows; a squarer one keeps its proportions.
        across = 1 if self.columns <= 100 else factor**0.5
        rows = max(round(self.rows * across / factor), min(self.rows, 100))
        columns = max(1, round(self.columns / across))
        return replace(self, rows=rows, columns=columns, target=None, memory_limit_mb=None)


LOO_PEERS = (SKLEARN, FASTRIDGE)
RIDGE_PEERS = (SKLEARN, INTELEX)
M = 1_000_000

# fmt: off
TARGETS = [
    Workload("loo-tiny", "loo", 100, 10, LOO_PEERS, target=20, penalties=50),
    Workload("loo-narrow", "loo", 2 * M, 20, LOO_PEERS, target=60, penalties=50),
    Workload("loo-tall", "loo", M, 100, LOO_PEERS, target=45, penalties=50, memory_limit_mb=100),
    Workload("loo-embeddings", "loo", 100_000, 768, target=15, penalties=10, targets=10,
             dtype="float32"),
    Workload("loo-large", "loo", 30_000, 2000, target=8, penalties=10),
    Workload("loo-wide", "loo", 2000, 30_000, target=2, penalties=50),
    Workload("ridge-narrow", "ridge", 2 * M, 20, RIDGE_PEERS, target=4),
    Workload("ridge-tall", "ridge", M, 100, RIDGE_PEERS, target=2.5, memory_limit_mb=100),
    Workload("ridge-large", "ridge", 30_000, 2000, RIDGE_PEERS, target=2),
    Workload("ridge-wide", "ridge", 2000, 30_000, target=2),
    Workload("evidence-tall", "evidence", M, 100, target=50, memory_limit_mb=100),
    Workload("folds-tall", "ridge-cv", M, 100, ("glmnet",), target=100, penalties=50),
    Workload("per-target-loo", "per-target-loo", 3600, 1000, target=12, penalties=20,
             targets=10_000, dtype="float32"),
    Workload("per-target-folds", "per-target-cv", 3600, 1000, (HIMALAYA,), target=10, penalties=20,
             targets=10_000, dtype="float32"),
    Workload("banded", "banded", 700, 300, (HIMALAYA, HIMALAYA_GRID), target=10, targets=2000,
             dtype="float32"),
    Workload("classifier-wide", "classifier", 5000, 10_000, target=2, penalties=10, targets=10,
             dtype="float32"),
    Workload("sparse-ridge", "sparse-ridge", 500_000, 50_000, target=5),
    Workload("lasso-tall", "lasso-cv", M, 100, target=30, penalties=100),
    Workload("lasso-wide", "lasso-path", 2000, 20_000, ("glmnet", "adelie"), target=2,
             penalties=100, order="F"),
    Workload("sgd-shuffled", "sgd", 200_000, 20, target=2),
    Workload("sgd-in-order", "sgd-in-order", 200_000, 20, target=2),
    Workload("robust-narrow", "robust", 2 * M, 20, ("fixest", "statsmodels"), target=25),
    Workload("kernel-folds", "kernel-cv", 3000, 20, (HIMALAYA,), target=5, penalties=20),
    Workload("kernel-nystrom", "nystrom", 200_000, 20, memory_limit_mb=2000),
    Workload("csv-tall", "csv", 500_000, 100, ("polars",), target=1),
    Workload("csv-categories", "csv-text", M, 40, ("polars",), target=1),
    Workload("csv-quoted", "csv-quoted", 500_000, 90, ("polars",), target=1),
    Workload("csv-wide", "csv-reading", 5000, 10_000, ("polars",), target=1),
    # An 8 GB file, read again for each pass, keeps 40% of the rate.
    Workload("csv-streamed", "streamed", 8_850_000, 100, (IN_MEMORY,), target=0.4,
             memory_limit_mb=300),
    # Forty columns of numbers, and ten of text.
    Workload("table-parquet", "parquet", M, 40, (SKLEARN, SPARSE_PIPELINE), target=10),
    Workload("table-frame", "frame", M, 40, (SKLEARN, SPARSE_PIPELINE), target=10),
    Workload("predict-narrow", "predict", 2 * M, 20, ("numpy",), target=1),
    Workload("predict-tall", "predict", M, 100, ("numpy",), target=1),
    Workload("predict-embeddings", "predict", 100_000, 768, ("numpy",), target=1, targets=10,
             dtype="float32"),
    Workload("simulate-tiny", "simulate", 100, 10, ("numpy",), target=3, penalties=100),
    Workload("simulate-tall", "simulate", 10_000, 200, ("numpy",), target=3, penalties=100),
    # Batches may take 1.3 times as long as one fit, and a cluster 1.5 times.
    Workload("batches-tall", "batches", M, 100, (ONE_FIT,), target=0.77),
    Workload("dask-overhead", "dask", 10 * M, 100, (ONE_FIT,), target=0.667),
    Workload("dask-lstsq", "dask", 10 * M, 100, (DASK_LSTSQ,), target=3),
    Workload("dask-ml", "dask", 10 * M, 100, (DASK_ML,), target=10),
    Workload("start-import", "import", 1, 1),
    Workload("start-estimator", "import-estimator", 1, 1),
    Workload("start-command", "command", 1, 1),
    Workload("start-row", "predict", 1, 30, ("numpy", SKLEARN)),
    # A report may add 20% to a fit of a second or more.
    Workload("report-tall", "report", 2 * M, 100, (NO_REPORT,), target=0.834),
    Workload("report-wide", "report", 2000, 30_000, (NO_REPORT,), target=0.834),
]

TARGETS += [
    Workload("real-documents", "documents", 2000, 6500, target=3),
    Workload("real-encoding-wide", "encoding", 1200, 3000, (HIMALAYA,), target=3, targets=2000,
             dtype="float32"),
    Workload("real-encoding-tall", "encoding", 3600, 1000, (HIMALAYA,), target=10, targets=2000,
             dtype="float32"),
    Workload("real-encoding-one", "encoding-one", 3600, 1000, target=2, targets=2000,
             dtype="float32"),
    Workload("real-bands", "encoding-bands", 1200, 3000, (HIMALAYA,), target=10, targets=2000,
             dtype="float32"),
    Workload("real-text", "text", 4000, 65_000, target=2),
    Workload("real-genotypes", "genotypes", 3000, 50_000, target=6, dtype="int8",
             memory_limit_mb=400),
]
if real_traits.EMBEDDINGS.exists():
    TARGETS += [
        Workload("real-embeddings", "embeddings", 5000, 384, target=3, dtype="float32"),
        Workload("real-few-embeddings", "embeddings", 480, 384, target=2, dtype="float32"),
    ]

# Shapes, orders, types and spectra that the engine was not tuned on.
UNTUNED = [
    Workload("untuned-loo-small", "loo", 1500, 37, penalties=13),
    Workload("untuned-loo-columns", "loo", 310_000, 53, penalties=25, order="F"),
    Workload("untuned-loo-weights", "loo", 700_000, 7, penalties=30, weighted=True),
    Workload("untuned-loo-float", "loo", 45_000, 333, penalties=20, dtype="float32", order="F"),
    Workload("untuned-loo-square", "loo", 1100, 1300, penalties=15, targets=40),
    Workload("untuned-loo-steep", "loo", 90_000, 150, penalties=20, decay=2.5),
    Workload("untuned-banded-wide", "banded", 520, 2400, (HIMALAYA, HIMALAYA_GRID), targets=1500,
             dtype="float32"),
    Workload("untuned-classifier", "classifier", 2300, 3100, penalties=7, targets=4, order="F"),
    Workload("untuned-target-folds", "per-target-cv", 5200, 430, (HIMALAYA,), penalties=12,
             targets=2500, decay=0.2),
    Workload("untuned-ridge-small", "ridge", 400, 23, RIDGE_PEERS),
    Workload("untuned-ridge-columns", "ridge", 640_000, 45, RIDGE_PEERS, order="F"),
    Workload("untuned-ridge-float", "ridge", 150_000, 290, RIDGE_PEERS, dtype="float32", decay=0),
    Workload("untuned-ridge-wide", "ridge", 650, 21_000, targets=6, order="F", weighted=True),
    Workload("untuned-least-squares", "least-squares", 250_000, 64, RIDGE_PEERS),
    Workload("untuned-batches-narrow", "batches", 2 * M, 20, (ONE_FIT,)),
    Workload("untuned-batches-broad", "batches", 120_000, 450, (ONE_FIT,), targets=3),
    Workload("untuned-dask-loo", "dask", 4 * M, 100, (ONE_FIT,), penalties=50),
    Workload("untuned-predict-columns", "predict", 800_000, 33, ("numpy",), order="F"),
]
# fmt: on


def write_sparse_data(workload: Workload, folder: Path, rng: np.random.Generator) -> None:
    """30 draws a row, of column j with a chance in proportion to 1/j, as words are."""
    chances = 1 / np.arange(1.0, workload.columns + 1)
    columns = rng.choice(workload.columns, 30 * workload.rows, p=chances / chances.sum())
    starts = 30 * np.arange(workload.rows + 1)
    entries = (rng.standard_normal(len(columns)) + 1, columns, starts)
    X = sparse.csr_matrix(entries, shape=(workload.rows, workload.columns))
    X.sum_duplicates()
    y = X @ rng.standard_normal(workload.columns) + 2 * rng.standard_normal(workload.rows)
    sparse.save_npz(folder / "X", X, compressed=False)
    np.save(folder / "y", y)


def draw_columns(workload: Workload, rows: int, rng: np.random.Generator) -> np.ndarray:
    X = rng.standard_normal((rows, workload.columns))
    X *= np.arange(1.0, workload.columns + 1) ** -workload.decay
    X[:, 1:] += 0.5 * X[:, :-1]
    X += 1
    return X


def write_data(workload: Workload, folder: Path) -> None:
    """Writes X, y, the weights and the true coefficients, or for the job "csv" the table."""
    rng = np.random.default_rng(0)
    if workload.job == "sparse-ridge":
        return write_sparse_data(workload, folder, rng)
    if workload.job == "banded":
        sizes = workload.rows, workload.columns, workload.targets
        return banded.write_voxels(*sizes, workload.dtype, folder)
    if workload.job in ("dask", *real_traits.JOBS):  # Each process draws its own.
        return
    if workload.job == "streamed":  # The same rows again and again.
        write_data(replace(workload, job="csv", rows=workload.rows // 20), folder)
        rows = (table := folder / "table.csv").read_bytes().partition(b"\n")[2]
        with table.open("ab") as file:
            return file.writelines([rows] * 19)
    X = draw_columns(workload, workload.rows, rng)
    shape = () if workload.targets == 1 else (workload.targets,)
    coefficients = rng.standard_normal((workload.columns, *shape))
    if workload.job == "lasso-path":  # Standardised columns, of which 50 matter.
        X /= X.std(axis=0)
        coefficients[rng.permutation(workload.columns)[50:]] = 0
    y = X @ coefficients + 2 * rng.standard_normal((workload.rows, *shape))
    if workload.job in text_tables.JOBS:
        return text_tables.write_table(workload.job, X, y, folder)
    if workload.job in ("parquet", "frame"):
        return mixed_tables.write_table(X, y, folder, rng)
    if workload.job == "csv":
        import polars

        frame = polars.DataFrame(X).with_columns(y=polars.Series(y))
        frame.write_csv(folder / "table.csv", float_precision=6)
        return
    arrays = {"X": X, "y": y, "coefficients": coefficients}
    if workload.weighted:
        arrays["weights"] = rng.uniform(0.2, 5, workload.rows)
    for name, array in arrays.items():
        np.save(folder / name, np.asarray(array, workload.dtype, order=workload.order))
