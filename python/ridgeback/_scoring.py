"""Validation curves that come from scikit-learn's scorers and splitters, not from the engine."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from ridgeback import _core
from ridgeback._results import HeldOut, ValidationCurve

_BATCH_CELLS = 1 << 24  # Held-out predictions in memory at once: 128 MB.
_POINTS_A_DECADE = 5


class _Echo(RegressorMixin, BaseEstimator):
    """Lets a scorer, which wants an estimator and its input, score finished predictions."""

    def predict(self, predictions: np.ndarray) -> np.ndarray:
        return predictions

    decision_function = predict


def spanning_alphas(path: _core.Path) -> list[float]:
    """A grid that runs from no shrinkage of any direction to nearly all shrinkage of every one."""
    squares = path.eigenvalues() * path.total_weight()
    if not len(squares):
        return [1.0]
    first = math.floor(_POINTS_A_DECADE * (math.log10(squares[-1]) - 5))
    last = math.ceil(_POINTS_A_DECADE * (math.log10(squares[0]) + 3))
    return [10 ** (step / _POINTS_A_DECADE) for step in range(first, last + 1)]


def held_out_predictions(path: _core.Path, alphas: list[float], y: np.ndarray) -> np.ndarray:
    return HeldOut.of(path.held_out(_core.Penalties.alphas(alphas)), y).predictions


def score_held_out(
    path: _core.Path,
    alphas: list[float],
    y: np.ndarray,
    scorer: Callable[..., float],
    metadata: dict[str, Any],
    *,
    apart: bool,
) -> ValidationCurve:
    """Scores the leave-one-out predictions at each alpha; each target's on their own if `apart`."""

    def score(predictions: np.ndarray, truth: np.ndarray) -> float:
        return scorer(_Echo(), predictions, truth, **metadata)

    scores: list[Any] = []
    batch = max(1, _BATCH_CELLS // y.size)
    for start in range(0, len(alphas), batch):
        held_out = held_out_predictions(path, alphas[start : start + batch], y)
        for predictions in np.moveaxis(held_out, -1, 0):
            scores.append(list(map(score, predictions.T, y.T)) if apart else score(predictions, y))
    grid = np.array(alphas)
    return ValidationCurve("scoring", grid, grid / path.total_weight(), -np.array(scores), None)


def curve_of_search(search: Any, total_weight: float) -> ValidationCurve:
    """The curve of a fitted GridSearchCV over alpha."""
    grid, results = np.array(search.param_grid["alpha"]), search.cv_results_
    errors = results["std_test_score"] / math.sqrt(max(1, search.n_splits_ - 1))
    return ValidationCurve("cv", grid, grid / total_weight, -results["mean_test_score"], errors)


def best_points(curve: ValidationCurve) -> np.ndarray:
    """The first of the least scores, in each column."""
    scores = curve.scores.reshape(len(curve.alphas), -1)
    if np.isnan(scores).all(axis=0).any():
        raise ValueError(
            "The score is NaN at every alpha; check the scorer, and that each fold holds out "
            "enough rows for it"
        )
    return np.nanargmin(scores, axis=0)


def within_one_standard_error(curve: ValidationCurve, best: int) -> int:
    """The largest alpha whose score is within one standard error of the best."""
    assert curve.standard_errors is not None
    near = curve.scores <= curve.scores[best] + curve.standard_errors[best]
    return int(np.where(near, curve.alphas, -np.inf).argmax())
