"""Validation curves that come from scikit-learn's scorers, applied to held-out predictions."""

import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from ridgeback import _core
from ridgeback._devices import on_host
from ridgeback._inputs import Problem
from ridgeback._results import HeldOut, ValidationCurve, warn

_BATCH_CELLS = 1 << 24  # Held-out predictions in memory at once: 128 MB.

REGRESSION_SCORES = {
    "r2": _core.Score.r2,
    "neg_mean_squared_error": _core.Score.squared_error,
    "neg_mean_absolute_error": _core.Score.absolute_error,
    "correlation": _core.Score.correlation,
}

# From the predictions for some rows, and these rows, to a score or one for each target.
_Verdict = Callable[[np.ndarray, Any], Any]


class _Echo(RegressorMixin, BaseEstimator):
    """Lets a scorer, which wants an estimator and its input, score finished predictions."""

    def predict(self, predictions: np.ndarray) -> np.ndarray:
        return predictions

    decision_function = predict


def _takes_weights(scorer: Callable[..., float]) -> bool:
    function = getattr(scorer, "_score_func", scorer)  # What make_scorer wrapped.
    return any(
        parameter.name == "sample_weight" or parameter.kind is parameter.VAR_KEYWORD
        for parameter in inspect.signature(function).parameters.values()
    )


class Judge(NamedTuple):
    """How an estimator's held-out predictions are scored."""

    truth: Any  # y as splitters and scorers see it.
    engine_scores: dict[str, _core.Score]  # The scorers that the engine computes itself.
    echo: Callable[[Any], BaseEstimator]  # The estimator that a scorer is shown for some rows.
    apart: bool = False  # Each target on its own.

    @classmethod
    def of_regression(cls, y: Any, *, apart: bool) -> Self:
        return cls(y, REGRESSION_SCORES, lambda _: _Echo(), apart)

    def using(self, scorer: Callable[..., float], metadata: dict[str, Any]) -> _Verdict:
        truth = on_host(self.truth)
        metadata = {name: on_host(value) for name, value in metadata.items()}
        if "sample_weight" in metadata and not _takes_weights(scorer):
            warn("The scorer takes no sample_weight, so it counts all rows alike", UserWarning)
            del metadata["sample_weight"]
        by_row = {k: np.asarray(v) for k, v in metadata.items() if np.shape(v)[:1] == (len(truth),)}

        def verdict(predictions: np.ndarray, rows: Any) -> Any:
            echo, y = self.echo(rows), truth[rows]
            given = metadata | {name: values[rows] for name, values in by_row.items()}
            if not self.apart:
                return scorer(echo, predictions, y, **given)
            return [scorer(echo, *pair, **given) for pair in zip(predictions.T, y.T, strict=True)]

        return verdict


def search(
    path: _core.Path, curve_at: Callable[[list[float]], ValidationCurve], *, apart: bool
) -> tuple[ValidationCurve, np.ndarray]:
    """The curve over the engine's own range of penalties, and the points that the engine takes."""
    curves = []

    def evaluate(alphas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        curves.append(curve := curve_at(alphas.tolist()))
        scores = _defined_scores(curve)
        errors = np.zeros_like(scores) if curve.standard_errors is None else curve.standard_errors
        return scores, np.nan_to_num(errors).reshape(scores.shape)

    alphas = path.search(evaluate, apart)
    return curves[0], np.abs(curves[0].alphas[:, np.newaxis] - alphas).argmin(axis=0)


def held_out_predictions(path: _core.Path, alphas: list[float], y: np.ndarray) -> np.ndarray:
    return HeldOut.of(path.held_out(_core.Penalties.alphas(alphas)), y).predictions


def curve_of_scorer(
    path: _core.Path,
    problem: Problem,
    objective: _core.Objective,
    folds: _core.Folds | None,
    outliers: list[_core.Outlier],
    alphas: list[float],
    verdict: _Verdict,
) -> ValidationCurve:
    """The mean of the folds' scores at each alpha or, without folds, leave-one-out's score.

    The outliers' rows are never tested.
    """
    others: Any = slice(None)
    if outliers:
        others = np.delete(np.arange(len(problem.y)), [outlier.row for outlier in outliers])
        folds = None if folds is None else _core.never_testing(folds, outliers)
    tests: list[Any] = [others] if folds is None else folds.tests()
    tested = len(problem.y) if folds is None else sum(map(len, tests))
    batch = max(1, _BATCH_CELLS // (tested * problem.targets))
    scores: list[list[Any]] = [[] for _ in tests]
    for start in range(0, len(alphas), batch):
        some = _core.Penalties.alphas(alphas[start : start + batch])
        if folds is None:
            by_fold = [path.held_out(some).predictions[others]]
        else:
            by_fold = _core.fold_predictions(problem.data, objective, folds, some)
        for own, rows, block in zip(scores, tests, by_fold, strict=True):
            by_alpha = block.T.reshape(-1, *problem.y.shape[1:], len(block))
            own.extend(-np.asarray(verdict(each.T, rows), dtype=float) for each in by_alpha)
    count, grid = len(tests), np.array(alphas)
    name = "scoring" if folds is None else "cv" if count > 1 else "holdout"
    errors = None if folds is None else np.std(scores, axis=0) / math.sqrt(max(1, count - 1))
    return ValidationCurve(name, grid, grid / path.total_weight(), np.mean(scores, axis=0), errors)


def _defined_scores(curve: ValidationCurve) -> np.ndarray:
    """A column for each choice to be made, in which a NaN is the worst score."""
    scores = curve.scores.reshape(len(curve.alphas), -1)
    if np.isnan(scores).all(axis=0).any():
        raise ValueError(
            "The score is NaN at every alpha; check the scorer, and that each fold holds out "
            "enough rows for it"
        )
    return np.where(np.isnan(scores), np.inf, scores)


def best_points(curve: ValidationCurve) -> np.ndarray:
    """The first of the least scores, in each column."""
    return _defined_scores(curve).argmin(axis=0)


def within_one_standard_error(curve: ValidationCurve, best: np.ndarray) -> np.ndarray:
    """In each column, the largest alpha whose score is within one standard error of the best."""
    assert curve.standard_errors is not None
    scores = curve.scores.reshape(len(curve.alphas), -1)
    limits = (scores + curve.standard_errors.reshape(scores.shape))[best, np.arange(len(best))]
    return np.where(scores <= limits, curve.alphas[:, np.newaxis], -np.inf).argmax(axis=0)
