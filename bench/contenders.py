"""How Ridgeback and each peer do each job, through the interface that a user would call.

A contender takes the workload and its data's folder and does all set-up. It returns the call to
time, and a function that reads the answer from that call's result. Each imports its own library,
so that no process holds another's.
"""

import importlib
import json
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import banded
import drawn_contenders
import mixed_tables
import numpy as np
import real_traits
import scale
import served_peers
import simulation
import text_tables
from answers import OURS, Answer, Prepared, result_file
from scipy import sparse
from workloads import (
    DASK_LSTSQ,
    DASK_ML,
    FASTRIDGE,
    HIMALAYA,
    HIMALAYA_GRID,
    IN_MEMORY,
    INTELEX,
    NO_REPORT,
    ONE_FIT,
    SKLEARN,
    SPARSE_PIPELINE,
    Workload,
)

Contender = Callable[[Workload, Path], Prepared]


def fitting(estimator: Any, workload: Workload, folder: Path) -> Callable[[], Any]:
    names = ["X", "y", "weights"] if workload.weighted else ["X", "y"]
    return partial(estimator.fit, *(np.load(folder / f"{name}.npy") for name in names))


def estimator_fit(
    module: str, name: str, workload: Workload, folder: Path, **parameters: Any
) -> Prepared:
    estimator = getattr(importlib.import_module(module), name)(**parameters)
    return fitting(estimator, workload, folder), lambda fitted: Answer(fitted.coef_)


def leave_one_out(module: str, workload: Workload, folder: Path) -> Prepared:
    fit, _ = estimator_fit(module, "RidgeCV", workload, folder, alphas=workload.alphas)
    return fit, lambda fitted: Answer(fitted.coef_, fitted.alpha_, -fitted.best_score_)


def ridge_folds(who: str, workload: Workload, folder: Path) -> Prepared:
    if who == OURS:
        settings = {"alphas": workload.alphas, "cv": 5, "scoring": "neg_mean_squared_error"}
        fit, _ = estimator_fit(OURS, "RidgeCV", workload, folder, **settings)
        return fit, lambda fitted: Answer(fitted.coef_, fitted.alpha_, -fitted.best_score_)
    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    server = served_peers.r_server("cv_glmnet")
    fit, fetch = served_peers.serve(server, folder, X, y, workload.alphas[::-1])

    def read(_: None) -> Answer:
        coefficients, (alpha, score, *_zeros) = fetch().T
        return Answer(coefficients, alpha, score)

    return fit, read


def per_target(module: str, cv: int | None, workload: Workload, folder: Path) -> Prepared:
    """The answer is each target's least error, since near ties may go to either alpha."""
    settings: dict[str, Any] = {"alphas": workload.alphas, "fit_intercept": True, "cv": cv}
    if module == "himalaya.ridge":
        fit, _ = estimator_fit(module, "RidgeCV", workload, folder, **settings)
        return fit, lambda fitted: Answer(fitted.cv_scores_)
    settings |= {"alpha_per_target": True, "scoring": "neg_mean_squared_error" if cv else None}
    fit, _ = estimator_fit(module, "RidgeCV", workload, folder, **settings)
    return fit, lambda fitted: Answer(fitted.best_score_)


def classifier(module: str, workload: Workload, folder: Path) -> Prepared:
    """A row's class is its largest centred target. Our time includes the calibration."""
    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    estimator = importlib.import_module(module).RidgeClassifierCV(alphas=workload.alphas)
    fit = partial(estimator.fit, X, (y - y.mean(axis=0)).argmax(axis=1))
    return fit, lambda fitted: Answer(fitted.coef_, fitted.alpha_, -fitted.best_score_)


def banded_ridge(make: banded.Make, _: Workload, folder: Path) -> Prepared:
    fit, held_out = banded.prepare(make, folder)
    return fit, lambda fitted: Answer(np.empty(0), held_out=held_out(fitted))


def fastridge_leave_one_out(workload: Workload, folder: Path) -> Prepared:
    fit, _ = estimator_fit(
        "fastridge", "RidgeLOOCV", workload, folder, alphas=workload.alphas, normalize=False
    )
    # Its leverages lack the intercept's share of 1/n.
    correction = (workload.rows / (workload.rows - 1)) ** 2
    return fit, lambda fitted: Answer(
        fitted.coef_, fitted.alpha_, fitted.sigma_square_ * correction
    )


def command_line(_: Workload, folder: Path, memory: str | None = None) -> Prepared:
    def read(output: bytes) -> Answer:
        (target,) = json.loads(output)["targets"]
        return Answer(np.array(list(target["coefficients"].values())), target["alpha"])

    command = ["ridgeback", "fit", str(folder / "table.csv"), "--target", "y", "--json"]
    command += ["--memory", memory] if memory else []
    return partial(subprocess.check_output, command), read


def on_text(job: Callable[[Path], text_tables.Job], _: Workload, folder: Path) -> Prepared:
    call, read = job(folder)
    return call, lambda result: Answer(read(result))


def polars_reading(_: Workload, folder: Path) -> Prepared:
    import polars

    def refit(table: polars.DataFrame) -> Answer:
        """Untimed: scikit-learn's fit of what Polars read, at the alpha that we chose."""
        from sklearn.linear_model import Ridge

        alpha = pickle.loads(result_file(folder, OURS).read_bytes()).answer.alpha
        X = table.drop("y").to_numpy()
        scales = X.std(axis=0)
        return Answer(Ridge(alpha).fit(X / scales, table["y"].to_numpy()).coef_ / scales, alpha)

    return partial(polars.read_csv, folder / "table.csv"), refit


def prediction(module: str | None, _: Workload, folder: Path) -> Prepared:
    X, coefficients = np.load(folder / "X.npy"), np.load(folder / "coefficients.npy")
    intercept = X.dtype.type(3)
    if module is None:
        return lambda: X @ coefficients + intercept, Answer
    estimator = importlib.import_module(module).Ridge()
    estimator.coef_, estimator.intercept_ = coefficients.T, intercept
    return partial(estimator.predict, X), Answer


def sparse_ridge(module: str, _: Workload, folder: Path) -> Prepared:
    X, y = sparse.load_npz(folder / "X.npz"), np.load(folder / "y.npy")
    estimator = importlib.import_module(module).Ridge(tol=1e-8)
    return partial(estimator.fit, X, y), lambda fitted: Answer(fitted.coef_)


def lasso_folds(module: str, workload: Workload, folder: Path) -> Prepared:
    fit, _ = estimator_fit(module, "LassoCV", workload, folder, alphas=workload.penalties, cv=5)
    return fit, lambda cv: Answer(cv.coef_, cv.alpha_, cv.mse_path_.mean(axis=1).min())


def lasso_path(server: Callable[[], list[str]] | None, work: Workload, folder: Path) -> Prepared:
    """The peers stop at their defaults, and ours has to reach a gap no larger than theirs."""
    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    centred = y - y.mean()
    alphas = np.abs(X.T @ centred).max() / len(y) * np.geomspace(1, 0.01, work.penalties)

    def judged(path: np.ndarray) -> Answer:
        residuals = centred[:, None] - X @ path
        residuals -= residuals.mean(axis=0)
        weights = len(y) * alphas
        duals = residuals * np.minimum(1, weights / np.abs(X.T @ residuals).max(axis=0))
        squares = (residuals**2 + duals**2).sum(axis=0) / 2
        gaps = squares + weights * np.abs(path).sum(axis=0) - centred @ duals
        return Answer(path, gap=gaps.max() / (centred @ centred))

    if server:
        fit, coefficients = served_peers.serve(server(), folder, X, y, alphas)
        return fit, lambda _: judged(coefficients())
    ours = importlib.import_module(OURS).lasso_path
    call = partial(ours, X, y, alphas=alphas, fit_intercept=True, tol=9e-4)
    return call, lambda result: judged(result[1])


def one_pass(who: str, shuffle: bool, _: Workload, folder: Path) -> Prepared:
    """The answer is R². The peer is at its quickest: no penalty, and no averaging."""
    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    module = importlib.import_module(MODULES[who])
    estimator = (
        module.AveragedSGDRegressor(shuffle=shuffle)
        if who == OURS
        else module.SGDRegressor(
            penalty=None, max_iter=1, tol=None, shuffle=shuffle, random_state=0
        )
    )
    return partial(estimator.fit, X, y), lambda fitted: Answer(np.array([fitted.score(X, y)]))


def simulating(
    module: str, simulate: simulation.Simulate, workload: Workload, folder: Path
) -> Prepared:
    """The draws differ, so the answers are compared as shares of the exact risk."""
    importlib.import_module(module)
    inputs = simulation.inputs(workload, folder)
    return partial(simulate, *inputs), lambda risks: Answer(
        risks[0] / simulation.exact_risks(*inputs)
    )


def reporting(report: bool, workload: Workload, folder: Path) -> Prepared:
    return estimator_fit("ridgeback", "RidgeCV", workload, folder, store_diagnosis=report)


def robust_errors(who: str, _: Workload, folder: Path) -> Prepared:
    """Least squares and its HC1 errors. The answer is those of the slopes."""
    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    if who == "fixest":
        fit, errors = served_peers.serve(served_peers.r_server(who), folder, X, y, np.empty(0))
        return fit, lambda _: Answer(errors().ravel())
    if who == OURS:
        model = importlib.import_module(OURS).LinearRegression()
        return (
            lambda: model.fit(X, y).inference(X, y, cov="HC1").std_errors,
            lambda errors: Answer(errors[1:]),
        )
    sm = importlib.import_module("statsmodels.api")
    design = sm.add_constant(X)
    return lambda: sm.OLS(y, design).fit(cov_type="HC1").bse, lambda errors: Answer(errors[1:])


def kernel_folds(module: str, workload: Workload, folder: Path) -> Prepared:
    gamma = 1 / workload.columns
    settings = {"gammas": gamma} if module == OURS else {"kernel_params": {"gamma": gamma}}
    fit, _ = estimator_fit(
        module,
        "KernelRidgeCV",
        workload,
        folder,
        alphas=workload.alphas,
        kernel="rbf",
        cv=5,
        **settings,
    )
    return fit, lambda fitted: Answer(fitted.dual_coef_)


def nystrom(who: str, workload: Workload, folder: Path) -> Prepared:
    """The peer maps the rows that we drew, so that the answers can agree."""
    settings = {"kernel": "rbf", "gamma": 1 / workload.columns, "n_components": 1000}
    X = np.load(folder / "X.npy")
    ours = importlib.import_module(OURS).KernelRidge(**settings)
    if who == OURS:
        return partial(ours.fit, X, np.load(folder / "y.npy")), lambda fitted: Answer(
            fitted.predict(X[:1000])
        )
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import Ridge

    y = np.load(folder / "y.npy")
    landmarks = X[ours.set_params(kernel="linear").fit(X[:, :1], y).component_indices_]

    def fit() -> tuple[Nystroem, Ridge]:
        mapping = Nystroem(**settings).fit(landmarks)
        return mapping, Ridge(fit_intercept=False).fit(mapping.transform(X), y)

    return fit, lambda both: Answer(both[1].predict(both[0].transform(X[:1000])))


def in_parts(job: Callable[..., scale.Job], who: str, workload: Workload, folder: Path) -> Prepared:
    call, finish = job(who, workload, folder)

    def read(coefficients: np.ndarray) -> Answer:
        finish()
        return Answer(coefficients)

    return call, read


def starting(command: list[str], _: Workload, __: Path) -> Prepared:
    call = partial(subprocess.run, command, capture_output=True, check=True)
    return call, lambda done: Answer(np.array([1.0 + done.returncode]))


def importing(statement: str) -> Contender:
    return partial(starting, [sys.executable, "-c", statement])


THEIR_IMPORT = importing("from sklearn.linear_model import Ridge")
MODULES = {OURS: "ridgeback", SKLEARN: "sklearn.linear_model", INTELEX: "sklearnex.linear_model"}


def by_class(name: str) -> dict[str, Contender]:
    return {who: partial(estimator_fit, module, name) for who, module in MODULES.items()}


JOBS: dict[str, dict[str, Contender]] = {
    "drawn": drawn_contenders.CONTENDERS,
    **{
        job: {who: partial(real_traits.prepare, who) for who in (OURS, SKLEARN, HIMALAYA)}
        for job in real_traits.JOBS
    },
    "ridge": by_class("Ridge"),
    "least-squares": by_class("LinearRegression"),
    "loo": {
        OURS: partial(leave_one_out, MODULES[OURS]),
        SKLEARN: partial(leave_one_out, MODULES[SKLEARN]),
        FASTRIDGE: fastridge_leave_one_out,
    },
    "ridge-cv": {who: partial(ridge_folds, who) for who in (OURS, "glmnet")},
    "per-target-loo": {who: partial(per_target, MODULES[who], None) for who in (OURS, SKLEARN)},
    "per-target-cv": {
        OURS: partial(per_target, OURS, 5),
        HIMALAYA: partial(per_target, "himalaya.ridge", 5),
    },
    "banded": {
        OURS: partial(banded_ridge, banded.ours),
        HIMALAYA: partial(banded_ridge, partial(banded.himalaya, None)),
        HIMALAYA_GRID: partial(banded_ridge, partial(banded.himalaya, np.logspace(0, 4.5, 10))),
    },
    "classifier": {who: partial(classifier, MODULES[who]) for who in (OURS, SKLEARN)},
    "evidence": {
        OURS: partial(estimator_fit, MODULES[OURS], "RidgeCV", criterion="evidence"),
        SKLEARN: partial(estimator_fit, MODULES[SKLEARN], "BayesianRidge"),
    },
    "sparse-ridge": {who: partial(sparse_ridge, MODULES[who]) for who in (OURS, SKLEARN)},
    "lasso-cv": {who: partial(lasso_folds, MODULES[who]) for who in (OURS, SKLEARN)},
    "lasso-path": {
        OURS: partial(lasso_path, None),
        "glmnet": partial(lasso_path, served_peers.glmnet_server),
        "adelie": partial(lasso_path, served_peers.adelie_server),
    },
    "sgd": {who: partial(one_pass, who, True) for who in (OURS, SKLEARN)},
    "sgd-in-order": {who: partial(one_pass, who, False) for who in (OURS, SKLEARN)},
    "robust": {who: partial(robust_errors, who) for who in (OURS, "fixest", "statsmodels")},
    "kernel-cv": {
        OURS: partial(kernel_folds, OURS),
        HIMALAYA: partial(kernel_folds, "himalaya.kernel_ridge"),
    },
    "nystrom": {who: partial(nystrom, who) for who in (OURS, SKLEARN)},
    "streamed": {
        OURS: partial(command_line, memory="300MB"),
        IN_MEMORY: partial(command_line, memory="20GB"),
    },
    "csv": {OURS: command_line, "polars": polars_reading},
    **{
        job: {OURS: partial(on_text, ours), "polars": partial(on_text, theirs)}
        for job, ours, theirs in [
            ("csv-text", text_tables.our_fit, text_tables.polars_before_fit),
            ("csv-quoted", text_tables.our_fit, text_tables.polars_before_fit),
            ("csv-reading", text_tables.our_reading, text_tables.polars_before_prediction),
        ]
    },
    **{
        job: {
            OURS: partial(on_text, ours),
            SKLEARN: partial(on_text, partial(mixed_tables.pipeline, job, dense=True)),
            SPARSE_PIPELINE: partial(on_text, partial(mixed_tables.pipeline, job, dense=False)),
        }
        for job, ours in [("parquet", mixed_tables.command_line), ("frame", mixed_tables.package)]
    },
    "batches": {who: partial(in_parts, scale.in_batches, who) for who in (OURS, ONE_FIT)},
    "dask": {
        who: partial(in_parts, scale.on_cluster, who)
        for who in (OURS, ONE_FIT, DASK_LSTSQ, DASK_ML)
    },
    "simulate": {
        OURS: partial(simulating, OURS, simulation.in_the_lab),
        "numpy": partial(simulating, "numpy", simulation.in_numpy),
    },
    "import": {OURS: importing("import ridgeback"), SKLEARN: THEIR_IMPORT},
    "import-estimator": {OURS: importing("from ridgeback import Ridge"), SKLEARN: THEIR_IMPORT},
    "command": {OURS: partial(starting, [OURS, "--version"]), SKLEARN: THEIR_IMPORT},
    "report": {OURS: partial(reporting, True), NO_REPORT: partial(reporting, False)},
    "predict": {
        OURS: partial(prediction, MODULES[OURS]),
        SKLEARN: partial(prediction, MODULES[SKLEARN]),
        "numpy": partial(prediction, None),
    },
}
