"""Our defaults on data with the traits of real data, beside a peer with a sensible grid.

Where the penalty is chosen, the answer is the accuracy or the mean R² on further rows.
"""

import importlib
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from answers import OURS, Answer, Prepared

if TYPE_CHECKING:
    from workloads import Workload

TESTS = Path(__file__).resolve().parents[1] / "tests"
EMBEDDINGS = TESTS.parents[1] / "shared/data/real/embeddings.npz"
JOBS = (
    "documents",
    "embeddings",
    "encoding",
    "encoding-one",
    "encoding-bands",
    "text",
    "genotypes",
)
TEST_ROWS, RUNS = 600, 6
ENCODING_GRID = np.logspace(0, 8, 17)


def draw(workload: "Workload") -> tuple[Any, np.ndarray, np.ndarray | None]:
    """X, y and the columns' bands, with the further rows at the end."""
    sys.path.append(str(TESTS))
    make, rng = importlib.import_module("realistic"), np.random.default_rng(0)
    rows, columns = workload.rows + TEST_ROWS, workload.columns
    if workload.job == "embeddings":
        with np.load(EMBEDDINGS) as stored:
            chosen = rng.permutation(len(stored["y"]))[:rows]
            return stored["X"][chosen], stored["y"][chosen], None
    if workload.job == "genotypes":
        counts, _, trait = make.genotypes(rng, rows, columns, founders=40)
        return counts, trait, None
    if workload.job in ("documents", "text"):
        X, labels = make.documents(rng, rows, columns, classes=17, copies=10)
        # The copies and their originals all stay among the fitted rows.
        order = np.roll(np.arange(rows), 10)
        return X[order], labels[order] if workload.job == "documents" else labels[order] % 2.0, None
    widths = columns // 10, columns // 10, columns // 20
    return make.encoding(rng, rows, widths, workload.targets)


def estimator_for(who: str, workload: "Workload", bands: np.ndarray | None) -> Any:
    from sklearn.model_selection import KFold

    is_ours = who == OURS
    module = importlib.import_module(OURS if is_ours else "sklearn.linear_model")
    if workload.job in ("documents", "embeddings"):
        return module.RidgeClassifierCV(None if is_ours else np.logspace(-4, 4, 9))
    if workload.job == "genotypes":
        return module.RidgeCV(None if is_ours else np.logspace(2, 7, 20))
    if workload.job in ("text", "encoding-one"):
        return module.Ridge(1 if workload.job == "text" else 1000, tol=1e-8)
    groups = bands if workload.job == "encoding-bands" else None
    if is_ours:
        return module.RidgeCV(cv=RUNS, alpha_per_target=True, feature_groups=groups)
    from himalaya import kernel_ridge, ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if groups is None:
        tuned = kernel_ridge.KernelRidgeCV if workload.rows < workload.columns else ridge.RidgeCV
        return tuned(alphas=ENCODING_GRID, cv=KFold(RUNS), fit_intercept=True)
    kernels = [(str(g), kernel_ridge.Kernelizer(), np.flatnonzero(groups == g)) for g in range(3)]
    settings = {"alphas": ENCODING_GRID, "progress_bar": False}
    search = kernel_ridge.MultipleKernelRidgeCV(
        "precomputed", solver_params=settings, cv=KFold(RUNS), random_state=0
    )
    centred = StandardScaler(with_std=False)
    return make_pipeline(centred, kernel_ridge.ColumnKernelizer(kernels), search)


def prepare(who: str, workload: "Workload", _folder: Path) -> Prepared:
    warnings.simplefilter("ignore")  # Of copies, and of a peer's precision.
    X, y, bands = draw(workload)
    rows = workload.rows
    fit: Callable[[], Any] = partial(estimator_for(who, workload, bands).fit, X[:rows], y[:rows])
    if workload.job in ("text", "encoding-one"):
        return fit, lambda fitted: Answer(fitted.coef_)

    def read(fitted: Any) -> Answer:
        return Answer(np.empty(0), held_out=float(np.mean(fitted.score(X[rows:], y[rows:]))))

    return fit, read
