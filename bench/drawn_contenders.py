"""How Ridgeback's three interfaces and the peers do a drawn workload."""

import importlib
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import served_peers
from answers import OURS, Answer, Prepared
from drawn import ESTIMATORS, GLMNET, PROBED_ROWS, Drawn, load
from workloads import FASTRIDGE, HIMALAYA, INTELEX, SKLEARN

HERE = Path(__file__).resolve().parent


def recipe(who: str, work: Drawn, alphas: np.ndarray) -> tuple[str, str, dict[str, Any]]:
    """The module, the class and its settings, which are defaults but for what defines the job."""
    name = ESTIMATORS[work.estimator].name
    settings: dict[str, Any] = {"alphas": alphas} if work.penalties > 1 else {"alpha": alphas[0]}
    if work.estimator in ("least-squares", "bayesian", "sgd"):
        settings = {}
    if work.estimator.endswith("folds"):
        settings["cv"] = 5
    if work.estimator == "per-target":
        settings["alpha_per_target"] = True
    if work.estimator.startswith("elastic-net"):
        settings["l1_ratio"] = work.l1_ratio
    if work.is_kernel:
        settings["kernel"] = "rbf"
    if work.estimator == "folds" and who != HIMALAYA:
        settings["scoring"] = "neg_mean_squared_error"
    if work.entries and work.estimator in ("least-squares", "ridge", "classifier"):
        settings["tol"] = 1e-8 if work.dtype == "float64" else 1e-5

    if who == HIMALAYA:
        settings |= {"solver_params": {"local_alpha": False}, "fit_intercept": not work.is_kernel}
        return "himalaya." + ("kernel_ridge" if work.is_kernel else "ridge"), name, settings
    if who == FASTRIDGE:
        return "fastridge", "RidgeLOOCV", settings | {"normalize": False}
    if who == OURS:
        gamma = {"gammas": 1 / work.columns} if work.estimator == "kernel-folds" else {}
        return OURS, name, settings | gamma
    if work.estimator == "sgd":  # At its quickest: no penalty, and no averaging.
        name, settings = "SGDRegressor", {"penalty": None, "max_iter": 1, "tol": None}
    package = "sklearn" if who == SKLEARN else "sklearnex.preview" if work.is_net else "sklearnex"
    return f"{package}.{'kernel_ridge' if work.is_kernel else 'linear_model'}", name, settings


def answer(work: Drawn, predictions: Any, y: np.ndarray) -> Answer:
    """Passes of SGD differ, so they are judged by R²."""
    predictions = np.asarray(predictions, np.float64)
    if work.estimator == "sgd":
        errors = predictions.ravel() - y[:PROBED_ROWS]
        return Answer(np.empty(0), held_out=1 - np.mean(errors**2) / y[:PROBED_ROWS].var())
    if not work.has_classes:
        predictions = predictions.reshape(len(predictions), -1) - y.mean(axis=0, dtype=np.float64)
    return Answer(np.append(predictions, 0.01 * y.std(dtype=np.float64)))


def scores(work: Drawn, fitted: Any, X: Any) -> Any:
    return (fitted.decision_function if work.has_classes else fitted.predict)(X[:PROBED_ROWS])


def in_python(who: str, work: Drawn, folder: Path) -> Prepared:
    X, y, weights, alphas = load(work, folder)
    module, name, settings = recipe(who, work, alphas)
    estimator = getattr(importlib.import_module(module), name)(**settings)
    warnings.simplefilter("ignore")
    labels = y.astype(int) if work.has_classes else y
    fit = partial(
        estimator.fit, X, labels, **({} if weights is None else {"sample_weight": weights})
    )
    return fit, lambda _: answer(work, scores(work, estimator, X), y)


def as_script(who: str, work: Drawn, folder: Path) -> Prepared:
    """Reads the table, fits and saves, in a process of its own, as our command does."""
    X, y, _, alphas = load(work, folder)
    job = (*recipe(who, work, alphas), work.targets, work.weighted, work.columns)
    (folder / "job.pickle").write_bytes(pickle.dumps((sys.path, job)))
    command = [sys.executable, "-Wignore", str(HERE / "fit_a_file.py"), f"table.{work.file_type}"]

    def read(_: None) -> Answer:
        return answer(work, scores(work, pickle.loads((folder / "peer.model").read_bytes()), X), y)

    return partial(subprocess.check_call, command, cwd=folder), read


def flags(work: Drawn, alphas: np.ndarray) -> list[str]:
    given = ["--no-standardize"] + ["--fit-only"] * (work.penalties == 1)
    if not work.entries:
        given += ["--target", ",".join(map(str, range(1, work.targets + 1)))]
    if work.weighted:
        given += ["--weights", str(work.targets + 1)]
    if work.estimator == "sgd":
        return [*given[1:], "--solver", "sgd"]
    given += ["--alpha", "0" if work.estimator == "least-squares" else ",".join(map(str, alphas))]
    if work.estimator.endswith("folds"):
        given += ["--folds", "5", "--fold-order", "blocked"]
    if work.is_net:
        given += ["--l1-ratio", str(work.l1_ratio)]
    if work.is_kernel:
        given += ["--kernel", "rbf", "--gamma", str(1 / work.columns), "--no-intercept"]
    return given + ["--per-target"] * (work.estimator == "per-target")


def by_command(work: Drawn, folder: Path) -> Prepared:
    _, y, _, alphas = load(work, folder)
    table = f"table.{work.file_type}"
    run = partial(subprocess.run, cwd=folder, capture_output=True, text=True)

    def fit() -> None:
        if (done := run([OURS, "fit", table, "-o", "ours.rbm", *flags(work, alphas)])).returncode:
            raise RuntimeError(done.stderr)

    def read(_: None) -> Answer:
        lines = run([OURS, "predict", "ours.rbm", table], check=True).stdout.splitlines()
        return answer(work, np.loadtxt(lines[1 : PROBED_ROWS + 1], delimiter=",", ndmin=2), y)

    return fit, read


def write_arrays(folder: Path, arrays: dict[str, Any], order: Any) -> None:
    for name, array in arrays.items():
        (folder / f"{name}.bin").write_bytes(b"" if array is None else array.tobytes(order))


def served(work: Drawn, folder: Path, command: list[str], y: np.ndarray) -> Prepared:
    fit, fetch = served_peers.start(command, folder)
    return fit, lambda _: answer(work, fetch().reshape(min(work.rows, PROBED_ROWS), -1), y)


def in_cpp(work: Drawn, folder: Path) -> Prepared:
    X, y, weights, alphas = load(work, folder)
    parts = {"X": X.data, "starts": X.indptr, "places": X.indices} if work.entries else {"X": X}
    write_arrays(folder, parts | {"y": y, "weights": weights, "alphas": alphas}, work.order)
    facts = [work.estimator, work.dtype, work.order, "sparse" if work.entries else "dense"]
    sizes = map(str, (work.rows, work.columns, work.targets, min(work.rows, PROBED_ROWS)))
    return served(work, folder, ["ridgeback_serve", *facts, *sizes], y)


def glmnet(work: Drawn, folder: Path) -> Prepared:
    X, y, weights, alphas = load(work, folder)
    if work.entries:
        X = X.tocsc()
        write_arrays(folder, {"starts": X.indptr, "places": X.indices}, "F")
    parts = {"X": X.data if work.entries else X, "y": y, "alphas": alphas[::-1]}
    parts["weights"] = np.ones(work.rows) if weights is None else weights
    write_arrays(folder, {name: part.astype(np.float64) for name, part in parts.items()}, "F")
    sizes = map(str, (work.rows, work.columns, work.penalties, PROBED_ROWS))
    return served(work, folder, [*served_peers.r_server("drawn_glmnet"), *sizes], y)


def ours(work: Drawn, folder: Path) -> Prepared:
    if work.interface == "python":
        return in_python(OURS, work, folder)
    return (by_command if work.interface == "command" else in_cpp)(work, folder)


def peer(who: str, work: Drawn, folder: Path) -> Prepared:
    return (as_script if work.interface == "command" else in_python)(who, work, folder)


CONTENDERS: dict[str, Callable[..., Prepared]] = {
    OURS: ours,
    GLMNET: glmnet,
    **{who: partial(peer, who) for who in (SKLEARN, INTELEX, HIMALAYA, FASTRIDGE)},
}
