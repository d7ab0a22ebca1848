"""Turns what a user passes into arrays that the engine can borrow.

Values are not looked at here: the engine finds non-finite values and unusable weights in the pass
that it makes anyway. Plain numbers skip scikit-learn's checks, which outlast a small fit, and
scikit-learn is imported only for other input.
"""

import copy
import difflib
import sys
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ridgeback import _core
from ridgeback._devices import card_floats, device_for, is_on_card

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_NARROW = tuple(map(np.dtype, ("bool", "int8", "uint8", "int16", "float16")))
_NAMELESS = (np.ndarray, list)


class Problem(NamedTuple):
    """Checked training data."""

    X: Any  # An array, or a CSR or CSC matrix.
    y: np.ndarray
    weights: np.ndarray | None
    feature_names: np.ndarray | None
    target_names: np.ndarray | None
    device: _core.Device = _core.Device.cpu

    @property
    def data(self) -> _core.Input:
        return _core.Input(self.X, self.y, self.weights, self.device)

    @property
    def targets(self) -> int:
        return 1 if self.y.ndim == 1 else self.y.shape[1]


def is_missing(label: Any) -> bool:
    """A missing value does not equal itself, and pandas' own does not say."""
    same = label == label
    return label is None or not (isinstance(same, bool | np.bool_) and same)


def _is_pandas(values: Any, kind: str) -> bool:
    return type(values) is getattr(sys.modules.get("pandas"), kind, None)


def _plain_floats(values: Any) -> np.ndarray | None:
    """As floats, if they are NumPy's real numbers in an array, a list or a pandas object."""
    if type(values) is np.ndarray or _is_pandas(values, "Series"):
        types = {values.dtype}
    elif _is_pandas(values, "DataFrame"):
        types = set(values.dtypes.array)
    elif type(values) is list:
        try:
            values = np.asarray(values)
        except ValueError:
            return None
        return values.astype(np.float64, copy=False) if values.dtype.kind in "biuf" else None
    else:
        return None
    if not (types and all(isinstance(each, np.dtype) and each.kind in "biuf" for each in types)):
        return None
    dtype = FLOATS[np.result_type(*types) == np.float32]
    return np.asarray(values, dtype) if type(values) is np.ndarray else values.to_numpy(dtype)


def as_floats(values: Any, name: str, *, matrix: bool = False) -> np.ndarray:
    """A non-empty float32 or float64 matrix, or vector if allowed; copied only if it is not one."""
    is_ready = type(values) is np.ndarray and values.dtype in FLOATS
    plain = values if is_ready else _plain_floats(values)
    if plain is not None and plain.size and (plain.ndim == 2 or (plain.ndim == 1 and not matrix)):
        return plain if plain.flags.aligned else plain.copy("K")
    if is_on_card(values):
        return card_floats(values, name, matrix=matrix)
    if sparse.issparse(values):
        raise TypeError(f"{name} is sparse, which only X may be; pass {name}.toarray()")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values; drop those rows or fill them in")
    from sklearn.utils.validation import check_array

    try:
        array = check_array(
            values, dtype=FLOATS, ensure_2d=matrix, ensure_all_finite=False, input_name=name
        )
    except ValueError as error:
        if "could not convert" in str(error):
            _refuse_first_text(values, name)
        if "with a sequence" in str(error):
            error.args = (
                f"{name} has cells that are arrays, or rows of unlike length: {error}\n"
                "hint: for a column that holds a vector in each row, pass np.stack(column)",
            )
        raise
    return np.require(array, requirements="A")


def as_design(X: Any) -> Any:
    """X as a dense matrix of floats or narrow numbers, CSR or CSC; copied only if it is not one."""
    if type(X) in (np.ndarray, np.memmap) and X.dtype in _NARROW and X.ndim == 2 and X.size:
        return np.require(X, requirements=["A", "E"])
    if type(X) is np.ndarray or not sparse.issparse(X):
        return as_floats(X, "X", matrix=True)
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "biuf":
        raise ValueError(
            f"X is sparse, with shape {X.shape} and type {X.dtype}; give a 2D matrix of real "
            "numbers with at least one row and one column"
        )
    # The shallow copy keeps the arrays alive, whatever becomes of the caller's matrix.
    held = copy.copy(X) if X.format in ("csr", "csc") else X.tocsr()
    dtype = np.dtype(X.dtype if X.dtype in FLOATS else np.float64)
    held.data = np.require(held.data, dtype, ["C", "A"])
    for part in ("indices", "indptr"):
        array = getattr(held, part)
        dtype = np.dtype(np.int32 if array.itemsize <= 4 else np.int64)
        setattr(held, part, np.require(array, dtype, ["C", "A"]))
    return held


def _refuse_first_text(values: Any, name: str) -> None:
    for place, cell in np.ndenumerate(np.asarray(values, dtype=object)):
        try:
            float(cell if isinstance(cell, str | bytes) else 0)
        except ValueError as error:
            names = column_names(values)
            column = "" if names is None else f" (column {names[place[-1]]!r})"
            raise ValueError(
                f"{name}{list(place)}{column}: {error}; encode it as a number or leave it out"
            ) from None


def column_names(table: Any) -> np.ndarray | None:
    """The names that scikit-learn would record for a data frame."""
    if isinstance(table, _NAMELESS) or is_on_card(table):
        return None
    if _is_pandas(table, "DataFrame"):
        names = table.columns.tolist()
        if set(map(type, names)) == {str} and len(set(names)) == len(names):
            return np.array(names, dtype=object)
    from sklearn.base import BaseEstimator
    from sklearn.utils.validation import validate_data

    recorder = BaseEstimator()
    validate_data(recorder, table, skip_check_array=True, ensure_2d=False)
    return getattr(recorder, "feature_names_in_", None)


def names_or_numbers(names: np.ndarray | None, count: int) -> list[str]:
    """The columns' names or, if they have none, x0, x1 and so on."""
    return [f"x{j}" for j in range(count)] if names is None else list(names)


def position_of(column: Any, count: int, places: Mapping[str, int], whose: str) -> int:
    """That of a column which `whose` gives by position or by name."""
    if isinstance(column, str) and column in places:
        return places[column]
    is_whole = isinstance(column, Integral) and not isinstance(column, bool)
    if is_whole and -count <= int(column) < count:
        return int(column) % count
    known = f" or one of the names {list(places)[:20]}" if places else ""
    raise ValueError(
        f"{whose} asks for column {column!r}\nhint: give a position from 0 to {count - 1}{known}"
    )


def require_y(y: Any) -> None:
    if y is None:
        raise ValueError("A fit requires y to be passed, but the target y is None")


def _target_names(y: Any, array: np.ndarray) -> np.ndarray | None:
    if array.ndim == 2:
        return column_names(y)
    name = getattr(y, "name", None)
    return np.array([name], dtype=object) if isinstance(name, str) and name else None


def check_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        return np.full(rows, sample_weight, dtype=np.float64)
    weights = as_floats(sample_weight, "sample_weight")
    if weights.shape != (rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; give one weight for each row of X, "
            f"in shape {(rows,)}"
        )
    return weights


def check_problem(
    X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, device: str | None = None
) -> Problem:
    require_y(y)
    features = as_design(X)
    targets = as_floats(y, "y")
    rows = features.shape[0]
    if len(targets) != rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {rows} rows and y "
            f"has {len(targets)}; give one row of y for each row of X"
        )
    weights = check_weights(sample_weight, rows)
    names = column_names(X), _target_names(y, targets)
    return Problem(features, targets, weights, *names, device_for(device, features))


def check_rows_to_predict(estimator: object, X: ArrayLike) -> tuple[Any, list[int] | None]:
    """X as a matrix and, if its named columns are in another order, the feature that each is."""
    fitted = vars(estimator).get("feature_names_in_")
    order = None
    if fitted is not None or not (isinstance(X, _NAMELESS) or is_on_card(X)):
        order = match_names(estimator, X, fitted)
    return as_design(X), order


def match_names(estimator: object, X: ArrayLike, fitted: np.ndarray | None) -> list[int] | None:
    given = column_names(X)
    hint = ""
    if fitted is not None and given is not None:
        if list(fitted) == list(given):
            return None
        position = {name: index for index, name in enumerate(fitted)}
        if len(given) == len(fitted) == len(position) and set(given) == set(position):
            return [position[name] for name in given]
        missing = sorted(set(fitted) - set(given))
        for unknown in sorted(set(given) - set(fitted))[:5]:
            for nearest in difflib.get_close_matches(unknown, missing, n=1):
                hint += f"Did you mean {nearest!r} for {unknown!r}?\n"
    from sklearn.utils.validation import validate_data

    try:
        validate_data(estimator, X, reset=False, skip_check_array=True, ensure_2d=False)
    except ValueError as error:
        raise ValueError(f"{error}{hint}") from None
    return None
