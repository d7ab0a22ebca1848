"""Random workloads over the estimators, interfaces, shapes and layouts, and their data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from workloads import FASTRIDGE, HIMALAYA, INTELEX, SKLEARN, Workload, draw_columns

GLMNET = "glmnet"
COUNT = 40
PROBED_ROWS = 500  # The answers are the predictions for these first rows.
MOST_CELLS = 60_000_000
MOST_CELLS_IN_TEXT = 15_000_000
MOST_PRODUCTS = 6e10  # Keeps the peers to seconds.


class Estimator(NamedTuple):
    name: str  # In Python.
    most_targets: int = 1  # Or classes.
    penalties: int = 1
    fits: int = 1  # About how many factorisations' time a peer needs.
    tolerance: float = 1e-3
    takes_sparse: bool = True
    has_command: bool = True


ESTIMATORS = {
    "least-squares": Estimator("LinearRegression", 10_000, fits=3),
    "ridge": Estimator("Ridge", 10_000),
    "loo": Estimator("RidgeCV", 10_000, 20, fits=4, tolerance=1e-2),
    "per-target": Estimator("RidgeCV", 10_000, 20, fits=4, tolerance=1e-2),
    "folds": Estimator("RidgeCV", 10_000, 10, fits=15, tolerance=1e-2),
    "bayesian": Estimator("BayesianRidge", fits=6, takes_sparse=False, has_command=False),
    "classifier": Estimator("RidgeClassifier", 100, has_command=False),
    "classifier-loo": Estimator("RidgeClassifierCV", 100, 10, 4, 1e-2, has_command=False),
    "lasso": Estimator("Lasso", 10, tolerance=3e-2),
    "elastic-net": Estimator("ElasticNet", 10, tolerance=3e-2),
    "lasso-folds": Estimator("LassoCV", penalties=50, fits=20, tolerance=5e-2),
    "elastic-net-folds": Estimator("ElasticNetCV", penalties=50, fits=20, tolerance=5e-2),
    "kernel": Estimator("KernelRidge", 10_000),
    "kernel-folds": Estimator("KernelRidgeCV", 10_000, 10, 15, 1e-2, takes_sparse=False),
    "sgd": Estimator("AveragedSGDRegressor", tolerance=1e-2),
}


@dataclass(frozen=True)
class Drawn(Workload):
    estimator: str = "ridge"
    interface: str = "python"  # Or "command", or "library" for C++.
    entries: int = 0  # In each row, if X is sparse.
    ill_conditioned: bool = False
    seed: int = 0

    @property
    def tolerance(self) -> float:
        return ESTIMATORS[self.estimator].tolerance

    @property
    def is_net(self) -> bool:
        return self.estimator.startswith(("lasso", "elastic-net"))

    @property
    def is_kernel(self) -> bool:
        return self.estimator.startswith("kernel")

    @property
    def has_classes(self) -> bool:
        return self.estimator.startswith("classifier")

    @property
    def l1_ratio(self) -> float:
        return 1 if self.estimator.startswith("lasso") else 0.5

    @property
    def file_type(self) -> str:
        """What the command reads."""
        return "svm" if self.entries else "csv" if self.dtype == "float64" else "npy"

    def describe(self) -> str:
        notes = [f"{self.estimator} by {self.interface}", super().describe()]
        notes += [f"{self.entries} entries a row"] * bool(self.entries)
        return ", ".join(notes + ["ill-conditioned"] * self.ill_conditioned)

    def write(self, folder: Path) -> None:
        write_data(self, folder)


def peers_of(work: Drawn) -> tuple[str, ...]:
    """The peers that do the job. Against the command, only the one that loads quickest."""
    by_folds = work.estimator in ("folds", "kernel-folds")
    plain = not (work.entries or work.weighted)
    applies = {
        SKLEARN: work.estimator != "kernel-folds",
        HIMALAYA: work.estimator == "kernel-folds" or (by_folds and plain),
        INTELEX: work.estimator in ("least-squares", "ridge", "lasso", "elastic-net") and plain,
        FASTRIDGE: work.estimator == "loo" and plain and work.targets == 1,
        GLMNET: work.estimator.startswith("lasso") and work.targets == 1,
    }
    peers = tuple(peer for peer in applies if applies[peer])
    return peers[:1] if work.interface == "command" else peers


def is_affordable(work: Drawn) -> bool:
    estimator = ESTIMATORS[work.estimator]
    rows, targets = work.rows, work.targets
    cells = rows * (2 * work.entries or work.columns) + (rows + work.columns) * targets
    side = rows if work.is_kernel else min(rows, work.columns)
    if work.entries and estimator.penalties == 1 and not work.is_kernel:
        products = 3000 * cells * targets  # The peers iterate.
    else:
        across = max(rows, work.columns)
        products = estimator.fits * side**2 * across + estimator.penalties * side * across * targets
        cells += rows * side if work.entries else 0
    in_text = work.interface == "command" and work.file_type != "npy"
    return cells <= (MOST_CELLS_IN_TEXT if in_text else MOST_CELLS) and products <= MOST_PRODUCTS


def propose(estimator: str, rng: np.random.Generator) -> Drawn:
    def between(low: int, high: int) -> int:
        return round(np.exp(rng.uniform(np.log(low), np.log(high))))

    facts = ESTIMATORS[estimator]
    interface = str(rng.choice(["python", "python", "library", "command"][: 3 + facts.has_command]))
    rows, columns = between(20, 5_000_000), between(1, 50_000)
    several = facts.most_targets > 1 and (estimator == "per-target" or rng.random() < 0.5)
    is_sparse = facts.takes_sparse and columns >= 50 and rng.random() < 0.35
    work = Drawn(
        "",
        "drawn",
        rows,
        columns,
        target=2,
        penalties=facts.penalties,
        targets=between(2, facts.most_targets) if several else 1,
        dtype=str(rng.choice(["float32", "float64"])),
        order="C" if rng.random() < 0.5 else "F",
        weighted=rng.random() < 0.3 and estimator != "kernel-folds",
        estimator=estimator,
        interface=interface,
        entries=between(3, min(100, columns // 10)) if is_sparse else 0,
        ill_conditioned=not is_sparse and columns > 1 and rng.random() < 0.25,
        seed=int(rng.integers(2**31)),
    )
    if work.has_classes:
        work = replace(work, targets=max(2, min(work.targets, rows // 10)))
    if interface == "command" and is_sparse:  # svmlight has one target, and no weights.
        work = replace(work, targets=1, weighted=False, dtype="float64")
    return work


def draw(seed: int) -> Iterator[Drawn]:
    """The estimators take turns. Sizes are even in their logarithms, among those affordable."""
    rng = np.random.default_rng(seed)
    for number, estimator in zip(range(COUNT), cycle(rng.permutation(list(ESTIMATORS)))):
        work = next(filter(is_affordable, (propose(str(estimator), rng) for _ in count())))
        yield replace(work, name=f"drawn-{number + 1:02}", peers=peers_of(work))


def draw_design(work: Drawn, rng: np.random.Generator) -> Any:
    if work.entries:  # Column j comes with a chance in proportion to 1/√j.
        chances = np.arange(1.0, work.columns + 1) ** -0.5
        places = rng.choice(work.columns, work.entries * work.rows, p=chances / chances.sum())
        starts = work.entries * np.arange(work.rows + 1)
        values = (rng.standard_normal(len(places)) + 1).astype(work.dtype)
        X = sparse.csr_matrix((values, places, starts), (work.rows, work.columns))
        X.sum_duplicates()
        return X if work.order == "C" else X.tocsc()
    X = draw_columns(work, work.rows, rng)
    if work.ill_conditioned:  # A few directions, and a trace of the rest.
        rank = max(1, min(work.rows, work.columns) // 4)
        mixing = rng.standard_normal((rank, work.columns)) / rank**0.5
        X = X[:, :rank] @ mixing + (1e-6 if work.dtype == "float64" else 1e-3) * X
    return np.asarray(X, work.dtype, order=work.order)


def write_data(work: Drawn, folder: Path) -> None:
    rng = np.random.default_rng(work.seed)
    X = draw_design(work, rng)
    coefficients = rng.standard_normal((work.columns, work.targets))
    if work.is_net:
        coefficients[rng.permutation(work.columns)[50:]] = 0
    y = X @ coefficients.astype(work.dtype) + 2 * rng.standard_normal((work.rows, work.targets))
    weights = rng.uniform(0.2, 5, work.rows).astype(work.dtype) if work.weighted else None
    alphas = work.alphas if work.penalties > 1 else np.ones(1)
    if work.is_net:
        largest = np.abs(X.T @ (y - y.mean(axis=0))).max() / work.rows / work.l1_ratio
        alphas = largest * np.geomspace(0.01 if work.penalties > 1 else 0.05, 1, work.penalties)
    if work.has_classes:
        y = (y - y.mean(axis=0)).argmax(axis=1, keepdims=True)
        y[: work.targets, 0] = range(work.targets)
    y = np.asarray(y[:, 0] if y.shape[1] == 1 else y, work.dtype, order=work.order)
    np.save(folder / "alphas", alphas)
    np.save(folder / "y", y)
    if weights is not None:
        np.save(folder / "weights", weights)
    (sparse.save_npz(folder / "X", X, False) if work.entries else np.save(folder / "X", X))
    if work.interface == "command":
        write_file(work, folder / f"table.{work.file_type}", X, y, weights)


def write_file(work: Drawn, file: Path, X: Any, y: np.ndarray, weights: np.ndarray | None) -> None:
    """A dense table's columns are the targets, any weights, and the features."""
    if work.entries:
        from sklearn.datasets import dump_svmlight_file

        return dump_svmlight_file(X, y, str(file))
    table = np.column_stack([y, X] if weights is None else [y, weights, X])
    if work.file_type == "npy":
        return np.save(file, np.asarray(table, order=work.order))
    import polars

    polars.DataFrame(table, orient="row").write_csv(file)


def load(work: Drawn, folder: Path) -> tuple[Any, np.ndarray, np.ndarray | None, np.ndarray]:
    """X, y, the weights and the alphas."""
    X = sparse.load_npz(folder / "X.npz") if work.entries else np.load(folder / "X.npy")
    weights = np.load(folder / "weights.npy") if work.weighted else None
    return X, np.load(folder / "y.npy"), weights, np.load(folder / "alphas.npy")
