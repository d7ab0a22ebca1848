"""The types of the keywords. tools/write_options.py writes this file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

Text = str | int | PathLike[str]
Texts = Text | float | Iterable[Any] | Mapping[Any, Any]


class InputKeywords(TypedDict, total=False):
    ignore: Texts | None
    na: Texts | None
    read: Texts | None
    missing: Literal["fill", "error"] | None
    date_order: Literal["dmy", "mdy"] | None
    delimiter: Text | None
    decimal: Literal[".", ","] | None
    header: bool | None
    no_header: bool | None
    skip: int | None
    last_line: int | None
    encoding: Text | None
    sheet: Text | None
    format: Text | None
    threads: int | None
    device: Literal["cpu", "cuda"] | None
    memory: Text | None


class FitKeywords(TypedDict, total=False):
    output: Text | None
    auto: bool | None
    formula: Text | None
    features: Texts | None
    categorical: Texts | None
    weights: Text | None
    classify: bool | None
    balance: bool | None
    poly: int | None
    no_intercept: bool | None
    no_standardize: bool | None
    seed: int | None
    splines: Texts | None
    knots: int | None
    interactions: Texts | None
    fourier: Texts | None
    kernel: Literal["laplacian", "linear", "poly", "precomputed", "rbf"] | None
    gamma: ArrayLike | None
    degree: int | None
    coef0: float | None
    components: int | None
    lambda_: ArrayLike | None
    alpha: ArrayLike | None
    penalty_factor: Texts | None
    penalty_group: Texts | None
    max_norm: float | None
    select: Literal["loo", "gcv", "evidence"] | None
    one_se: bool | None
    per_target: bool | None
    fit_only: bool | None
    folds: int | None
    fold_order: Literal["shuffled", "blocked", "time"] | None
    time: Text | None
    group: Text | None
    score: Literal["mse", "mae", "r2", "correlation", "accuracy"] | None
    held_out: Text | None
    lasso: bool | None
    l1_ratio: ArrayLike | None
    positive: bool | None
    solver: Literal["direct", "cg", "sgd"] | None
    tolerance: float | None
    max_iterations: int | None
    report: Text | None
    plot: Text | None
    chart: Text | None
    inference: bool | None
    cov: Text | None
    cluster: Text | None
    weights_are: Literal["precisions", "counts"] | None
    level: float | None
    influence: Text | None
    importance: bool | None
    intervals: bool | None
    ignore: Texts | None
    na: Texts | None
    read: Texts | None
    missing: Literal["fill", "drop", "error"] | None
    keep_totals: bool | None
    date_order: Literal["dmy", "mdy"] | None
    delimiter: Text | None
    decimal: Literal[".", ","] | None
    header: bool | None
    no_header: bool | None
    skip: int | None
    last_line: int | None
    encoding: Text | None
    sheet: Text | None
    format: Text | None
    threads: int | None
    device: Literal["cpu", "cuda"] | None
    memory: Text | None
    fit_intercept: bool | None
    standardize: bool | None
