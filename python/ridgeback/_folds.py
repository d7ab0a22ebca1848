"""Turns scikit-learn's `cv` into the engine's folds."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv

from ridgeback import _core
from ridgeback._inputs import Problem


def _row_numbers(rows: ArrayLike) -> np.ndarray:
    array = np.asarray(rows)
    if array.dtype == bool:
        return np.flatnonzero(array)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(
            f"cv gave {array.dtype} rows of shape {array.shape}; a split must be two vectors of "
            "row numbers"
        )
    return np.ascontiguousarray(array, dtype=np.int64)


def make_folds(cv: Any, problem: Problem, metadata: dict[str, Any]) -> _core.Folds:
    """For a number of folds, a splitter or an iterable of splits. `metadata` is the splitter's."""
    rows = len(problem.y)
    if rows == 1:
        raise ValueError("Folds need 2 rows or more, and X has 1 sample")
    if isinstance(cv, Integral) and not metadata:
        return _core.Folds.blocked(rows, int(cv))
    folds = _core.Folds()
    for train, test in check_cv(cv).split(problem.X, problem.y, **metadata):
        folds.add(_row_numbers(train), _row_numbers(test))
    return folds
