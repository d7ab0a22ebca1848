"""Turns scikit-learn's `cv` into the engine's folds."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from ridgeback import _core
from ridgeback._devices import is_on_card, labels_on_host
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


def make_folds(
    cv: Any, problem: Problem, metadata: dict[str, Any], *, stratify: bool = False
) -> _core.Folds:
    """For a number of folds, a splitter or an iterable of splits. `metadata` is the splitter's.

    A number of folds keeps any groups whole and, with `stratify`, spreads y's classes evenly.
    """
    rows = len(problem.y)
    if rows == 1:
        raise ValueError("Folds need 2 rows or more, and X has 1 sample")
    stratify = stratify and problem.y.ndim == 1
    if isinstance(cv, Integral):
        if metadata.get("groups") is not None:
            cv = (StratifiedGroupKFold if stratify else GroupKFold)(int(cv))
        elif not (stratify or metadata) or int(cv) > rows:
            return _core.Folds.blocked(rows, int(cv))
    X = np.empty((rows, 0)) if is_on_card(problem.X) else problem.X
    y = labels_on_host(problem.y)
    metadata = {name: labels_on_host(value) for name, value in metadata.items()}
    folds = _core.Folds()
    for train, test in check_cv(cv, y, classifier=stratify).split(X, y, **metadata):
        folds.add(_row_numbers(train), _row_numbers(test))
    folds.check(rows)
    return folds
