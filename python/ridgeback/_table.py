"""Models of tables with text, dates and missing values, as the command line makes them."""

import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ridgeback import _core
from ridgeback._pages import File, Page
from ridgeback._parameters import choice
from ridgeback._results import warn

if TYPE_CHECKING:
    from ridgeback._base import LinearEstimator

Columns = str | int | Iterable[str | int] | None


class TableWarning(UserWarning):
    """Something about a table needs a look, such as rows far outside the training data."""


class Effect(NamedTuple):
    """What the terms in the same columns add to a prediction, on the transformed target's scale."""

    name: str
    columns: list[str]
    share: float
    deviation: float
    degrees_of_freedom: float


def _texts(values: Any) -> list[str]:
    if values is None:
        return []
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return [str(value) for value in ([values] if is_one else values)]


def _is_table(table: Any) -> bool:
    return hasattr(table, "__arrow_c_stream__")


def _stream(table: Any) -> Any:
    if not _is_table(table):
        raise TypeError(
            f"The table is a {type(table).__name__}; give a pandas, Polars, pyarrow or DuckDB "
            "table, or anything else with __arrow_c_stream__. Collect a lazy frame first. "
            "For arrays, use RidgeCV."
        )
    return table.__arrow_c_stream__()


def _cells(
    na: Any, missing: str, date_order: str | None, read: Mapping[str, str] | None, may_drop: bool
) -> _core.CellOptions:
    ways = {
        name: way for name, way in _core.Missing.__members__.items() if may_drop or name != "drop"
    }
    orders = {None: None, "dmy": True, "mdy": False}
    cells = _core.CellOptions(
        _texts(na), choice("missing", missing, ways), choice("date_order", date_order, orders)
    )
    if not isinstance(read, Mapping | None):
        raise TypeError(
            f'read is a {type(read).__name__}; give a dict such as {{"price": "number"}}'
        )
    cells.read = {str(name): str(how) for name, how in (read or {}).items()}
    return cells


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        warn(message, TableWarning)


class TableModel:
    """A model together with the way from a table's columns to its terms.

    The fitted attributes of its `estimator`, such as `coef_` and `classes_`, can be read here too.
    """

    def __init__(self, saved: _core.Model | _core.Classifier) -> None:
        self._saved = saved
        self._model = saved.model if isinstance(saved, _core.Classifier) else saved

    @cached_property
    def estimator(self) -> "LinearEstimator":
        """The same model on the encoded features, as a scikit-learn estimator."""
        from ridgeback._estimators import estimator_of

        return estimator_of(self._saved)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "estimator":
            raise AttributeError(name)
        if name in ("alpha", "alpha_", "lambda_") and _core.has_own_penalties(self._model):
            raise AttributeError(f"The model has a penalty for each term, and so no {name}")
        value = getattr(self.estimator, name)
        if callable(value) and not _core.takes_arrays(self._model):
            raise AttributeError(
                f"A model of a table has no {name}; that of its `estimator` takes encoded features"
            )
        return value

    def _by_target(self, values: Any) -> Any:
        names = self._model.target_names or range(len(values))
        return values[0] if len(values) == 1 else dict(zip(names, values, strict=True))

    @property
    def columns(self) -> list[str]:
        """The columns that the fit kept. A formula needs only those that it uses."""
        return list(_core.column_names(self._model))

    @property
    def coefficients(self) -> Any:
        """By the terms' names, in the data's units. With several targets, by target first."""
        names = _core.term_names(self._model)
        columns = np.asarray(self._model.coefficients)[: len(names)].T.tolist()
        return self._by_target([dict(zip(names, column, strict=True)) for column in columns])

    @property
    def intercept(self) -> Any:
        return self._by_target(np.ravel(self._model.intercepts).tolist())

    @property
    def formula(self) -> str | None:
        """The formula that was given or found."""
        return _core.formula_of(self._model) or None

    @property
    def effects(self) -> list[Effect]:
        """A formula's terms, ranked by what they explain."""
        return [Effect(*fields) for fields in _core.effects_of(self._model)]

    def explain(
        self,
        table: Any,
        *,
        na: Any = None,
        missing: Literal["fill", "error"] = "fill",
        date_order: Literal["dmy", "mdy"] | None = None,
        read: Mapping[str, str] | None = None,
    ) -> dict[str, np.ndarray]:
        """A "(baseline)" and each effect's share of each prediction, to which they add up."""
        found = self._apply(_core.explain_table, table, na, missing, date_order, read)
        return dict(zip(found.names[1:], found.values.T[1:], strict=True))

    def _page(self) -> _core.Page:
        return _core.draw_effects(self._model)

    def report(self, file: File | None = None) -> Page:
        """A formula's curves and maps, and after a fit, the charts of where the error comes from.

        It is also written to `file`, if one is given.
        """
        page = Page.of(self._page())
        if file is not None:
            page.save(file)
        return page

    def _apply(
        self,
        work: Callable[..., _core.TablePredictions],
        table: Any,
        na: Any = None,
        missing: str = "fill",
        date_order: str | None = None,
        read: Mapping[str, str] | None = None,
    ) -> _core.TablePredictions:
        cells = _cells(na, missing, date_order, read, may_drop=False)
        found = work(self._model, _stream(table), cells)
        _warn(found.notes)
        return found

    def _scores(self, table: Any, *cells: Any) -> np.ndarray:
        values = self._apply(_core.predict_table, table, *cells).values
        return values[:, 0] if values.shape[1] == 1 else values

    def predict(
        self,
        table: Any,
        *,
        na: Any = None,
        missing: Literal["fill", "error"] = "fill",
        date_order: Literal["dmy", "mdy"] | None = None,
        read: Mapping[str, str] | None = None,
    ) -> np.ndarray:
        """A prediction for every row, in order. Columns are matched by name.

        It warns of rows that lie far outside the training data, have an unknown level, or lack a
        value that no training row lacked. A model of plain numbers also takes an array.
        """
        if not _is_table(table) and _core.takes_arrays(self._model):
            return self.estimator.predict(table)
        scores = self._scores(table, na, missing, date_order, read)
        if isinstance(self._saved, _core.Classifier):
            return self.estimator._labels().decide(scores)
        return scores

    def decision_function(self, table: Any) -> np.ndarray:
        """For a classifier: a score for each class or, with two classes, the second's."""
        if not isinstance(self._saved, _core.Classifier):
            raise AttributeError("decision_function needs a classifier; use predict")
        if not _is_table(table) and _core.takes_arrays(self._model):
            return np.asarray(self.__getattr__("decision_function")(table))
        return self._scores(table)

    def predict_proba(self, table: Any) -> np.ndarray:
        """For a classifier: a probability for each of `classes_`."""
        if not hasattr(self.estimator, "predict_proba"):
            raise AttributeError("predict_proba needs a classifier that was calibrated")
        return np.asarray(self.calibration_.probabilities(self.decision_function(table)))

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of `predict` on the table X, in the target's own units; or a classifier's accuracy."""
        from sklearn.metrics import accuracy_score, r2_score

        judge = accuracy_score if isinstance(self._saved, _core.Classifier) else r2_score
        return float(judge(y, self.predict(X), sample_weight=sample_weight))

    def save(self, file: File) -> None:
        """Writes the model, whole or not at all, for `load`, the command line and C++."""
        self._saved.save(file)

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            self.save(file := Path(folder, "model"))
            return _unpickle, (file.read_bytes(),)

    def __repr__(self) -> str:
        terms = len(_core.term_names(self._model))
        return f"<TableModel of {len(self.columns)} columns and {terms} terms>"


def _unpickle(content: bytes) -> Any:
    from ridgeback._loading import load

    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "model")).write_bytes(content)
        return load(file)


class TableFit(TableModel):
    """What `fit` returns. It prints as its summary, and holds the used cells for `report`."""

    def __init__(self, fit: _core.TableFit) -> None:
        super().__init__(fit.model)
        self._fit = fit
        self._lock = threading.Lock()  # The engine reports to one thread at a time.
        errors = np.ravel(fit.held_out_errors)
        self.summary: str = fit.summary
        self.rows: int = fit.rows
        self.held_out_mse: Any = self._by_target(errors.tolist())
        self.leaks: list[str] = fit.leaks

    def _page(self) -> _core.Page:
        with self._lock:
            return self._fit.report()

    def __repr__(self) -> str:
        return self.summary


def fit(
    table: Any,
    target: Columns = None,
    *,
    formula: str | None = None,
    auto: bool = False,
    features: Columns = None,
    ignore: Columns = None,
    categorical: Columns = None,
    weights: str | None = None,
    na: Any = None,
    missing: Literal["fill", "drop", "error"] = "fill",
    date_order: Literal["dmy", "mdy"] | None = None,
    read: Mapping[str, str] | None = None,
    keep_totals: bool = False,
    alpha: ArrayLike | None = None,
    lambda_: ArrayLike | None = None,
    fit_intercept: bool = True,
    standardize: bool = True,
    memory: int | None = None,
    seed: int = 0,
) -> TableFit:
    """Fits ridge regression to a table as it is, and tunes the penalty by exact leave-one-out.

    Text becomes indicators, dates become numbers, and missing values are filled; the result's
    summary says what was done.

    Parameters
    ----------
    table
        A pandas, Polars, pyarrow or DuckDB table, or anything else with `__arrow_c_stream__`.
    target
        The name of the column to predict, or a list of them.
    formula
        The target and the terms, as in "log(price) ~ s(area) + C(zip) + a*b". Unless a penalty is
        given, each term gets its own.
    auto
        Find the target's transform, curves, codes, cycles and pairs. See the result's `formula`.
    features, ignore
        The columns to predict from, by default all others; or those to leave out.
    categorical
        Columns whose numbers are codes.
    weights
        The name of a column of weights.
    na
        More values that mean missing, such as -999.
    missing
        For a row that lacks a feature: "fill", "drop" or "error".
    date_order
        "dmy" or "mdy", for text such as 01/02/2024 if no cell settles it.
    read
        How to read some columns, as in {"price": "number", "sold": "%d/%m/%y", "region": "text"}.
        It is saved with the model.
    keep_totals
        Fit the rows that sum up others too.
    alpha, lambda_
        A penalty, in either unit, or a grid to choose from. 0 is least squares.
    fit_intercept, standardize
        Standardising applies to numbers and dates, and leaves indicators as they are.
    memory
        The bytes to stay under. Rows that do not fit go to a private temporary file.
    seed
        For the folds that judge `formula` and `auto`, and the sample of a large table.
    """
    if formula is not None and not (isinstance(formula, str) and formula):
        raise ValueError(f'formula is {formula!r}; give text such as "y ~ s(x) + C(group)"')
    if not (isinstance(seed, Integral) and 0 <= seed < 2**63):
        raise ValueError(f"seed is {seed!r}; give a whole number, 0 or more")
    terms = _core.FormulaOptions(formula or "", bool(auto), int(seed))
    if alpha is not None and lambda_ is not None:
        raise ValueError("alpha and lambda_ are one penalty in two units; give only one")
    given = lambda_ if alpha is None else alpha
    penalties = [] if given is None else np.ravel(np.asarray(given, dtype=float)).tolist()
    if memory is not None and memory <= 0:
        raise ValueError(f"memory is {memory}; give a positive number of bytes")
    columns = _core.TableOptions()
    columns.targets = _texts(target)
    columns.features = _texts(features)
    columns.ignored = _texts(ignore)
    columns.categorical = _texts(categorical)
    if not isinstance(weights, str | int | None):
        raise TypeError(f"weights is a {type(weights).__name__}; give the name of a column")
    columns.weights = "" if weights is None else str(weights)
    columns.cells = _cells(na, missing, date_order, read, may_drop=True)
    columns.keep_totals = bool(keep_totals)
    columns.memory = int(memory or 0)
    found = _core.fit_table(
        _stream(table), columns, fit_intercept, standardize, penalties, alpha is not None, terms
    )
    _warn(found.warnings)
    return TableFit(found)
