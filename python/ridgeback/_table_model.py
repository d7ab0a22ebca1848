"""Models of tables with text, dates and missing values, as the command line saves them."""

import html
import json
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from ridgeback import _core
from ridgeback._keywords import InputKeywords
from ridgeback._options import converted, is_table, rows_of
from ridgeback._pages import File, Page
from ridgeback._results import warn

if TYPE_CHECKING:
    from pandas import DataFrame

    from ridgeback._base import LinearEstimator

Interval = Literal["classical", "bayesian", "jackknife"]


class TableWarning(UserWarning):
    """Something about a table needs a look, such as rows far outside the training data."""


class Effect(NamedTuple):
    """What the terms in the same columns add to a prediction, on the transformed target's scale."""

    name: str
    columns: list[str]
    share: float
    deviation: float
    degrees_of_freedom: float


def warn_of(messages: Iterable[str]) -> None:
    for message in messages:
        warn(message, TableWarning)


def index_of(table: Any) -> Any:
    """The labels of a pandas frame's rows; None for any other table."""
    return table.index if hasattr(table, "iloc") else None


def as_bytes(save: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save(file := Path(folder, "saved"))
        return file.read_bytes()


def from_bytes(load: Callable[[Path], Any], content: bytes) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "saved")).write_bytes(content)
        return load(file)


class TableModel:
    """A model together with the way from a table's columns to its terms.

    A table is a data frame, a path or several paths, and the keywords that say how to read it are
    those of `fit`. The fitted attributes of its `estimator`, such as `coef_` and `classes_`, can be
    read here too.
    """

    def __init__(self, saved: _core.TableModel) -> None:
        self._saved = saved
        self._model = saved.model
        self._is_classifier = saved.classifier is not None

    @cached_property
    def estimator(self) -> "LinearEstimator":
        """The same model on the encoded features, as a scikit-learn estimator."""
        from ridgeback._estimators import estimator_of

        return estimator_of(self._saved.classifier or self._model)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("estimator", "summary"):
            raise AttributeError(name)
        if name in ("held_out", "influence", "importance", "regression_table"):
            raise AttributeError(f"{name} needs the training rows, which a saved model lacks")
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

    @cached_property
    def summary(self) -> str:
        """What the command prints: `ridgeback fit` after a fit, and else `ridgeback show`."""
        return self._saved.text()

    def to_dict(self) -> dict[str, Any]:
        """The same as `--json` prints it."""
        return dict(json.loads(self._saved.json()))

    def _figures(
        self, work: Callable[..., _core.Figures], table: Any, keywords: Mapping[str, Any]
    ) -> _core.Figures:
        found = work(rows_of(table), converted("predict", keywords))
        warn_of(found.notes)
        return found

    def _frame(self, figures: _core.Figures, index: Any) -> "DataFrame":
        """Its rows are labelled as a pandas frame's were, or else by their positions from 0."""
        from pandas import DataFrame

        if (rows := figures.rows) is not None:
            index = rows if index is None else index[rows]
        frame = DataFrame(figures.values, index, figures.names)
        if figures.classes:
            frame["class"] = self.classes_[figures.values[:, 0].astype(int)]
        return frame

    def _scores(self, table: Any, keywords: Mapping[str, Any]) -> np.ndarray:
        values = self._figures(_core.TableModel(self._model).predict, table, keywords).values
        return values[:, 0] if values.shape[1] == 1 else values

    def _with_intervals(self) -> _core.TableModel:
        return self._saved

    @overload
    def predict(
        self, table: Any, *, interval: None = None, **reading: Unpack[InputKeywords]
    ) -> np.ndarray: ...

    @overload
    def predict(
        self,
        table: Any,
        *,
        interval: Interval,
        level: float | None = None,
        mean: bool = False,
        weights: str | None = None,
        **reading: Unpack[InputKeywords],
    ) -> "DataFrame": ...

    def predict(self, table: Any, *, interval: Interval | None = None, **keywords: Any) -> Any:
        """A prediction for every row, in order. Columns are matched by name.

        It warns of rows that lie far outside the training data, have an unknown level, or lack a
        value that no training row lacked. A model of plain numbers also takes an array.

        With an `interval`, it gives a DataFrame with each target's prediction and its lower and
        upper end at `level`, by default 0.95. `mean=True` is for the row's expected value, and
        `weights` names a column of the new rows' precisions.
        """
        if interval is not None:
            saved = self._saved if self._is_classifier else self._with_intervals()
            found = self._figures(saved.predict, table, {**keywords, "interval": interval})
            return self._frame(found, index_of(table))
        if not is_table(table) and _core.takes_arrays(self._model):
            return self.estimator.predict(table)
        for keyword, method in (("probabilities", "predict_proba"), ("explain", "explain")):
            if keyword in keywords:
                raise TypeError(f"predict() has no keyword {keyword!r}; call {method}")
        scores = self._scores(table, keywords)
        return self.estimator._labels().decide(scores) if self._is_classifier else scores

    def decision_function(self, table: Any, **reading: Unpack[InputKeywords]) -> np.ndarray:
        """For a classifier: a score for each class or, with two classes, the second's."""
        if not self._is_classifier:
            raise AttributeError("decision_function needs a classifier; use predict")
        if not is_table(table) and _core.takes_arrays(self._model):
            return np.asarray(self.__getattr__("decision_function")(table))
        return self._scores(table, reading)

    def predict_proba(self, table: Any, **reading: Unpack[InputKeywords]) -> np.ndarray:
        """For a classifier: a probability for each of `classes_`."""
        if not hasattr(self.estimator, "predict_proba"):
            raise AttributeError("predict_proba needs a classifier that was calibrated")
        return np.asarray(self.calibration_.probabilities(self.decision_function(table, **reading)))

    def explain(self, table: Any, **reading: Unpack[InputKeywords]) -> dict[str, np.ndarray]:
        """A "(baseline)" and each effect's share of each prediction, to which they add up."""
        found = self._figures(self._saved.predict, table, {**reading, "explain": True})
        return dict(zip(found.names[1:], found.values.T[1:], strict=True))

    def design_matrix(self, table: Any, **reading: Unpack[InputKeywords]) -> "DataFrame":
        """Each row's terms, which the `coefficients` multiply."""
        return self._frame(self._figures(self._saved.design, table, reading), index_of(table))

    def scores(
        self,
        table: Any,
        *,
        target: Any = None,
        weights: str | None = None,
        **reading: Unpack[InputKeywords],
    ) -> list[dict[str, Any]]:
        """For each target, what `ridgeback score --json` prints: RMSE, MAE and R², or accuracy.

        The table has the true values, in the columns that the model was fitted to or in `target`.
        """
        keywords = converted("score", {**reading, "target": target, "weights": weights})
        text, notes = self._saved.score(rows_of(table), keywords)
        warn_of(notes)
        return list(json.loads(text)["scores"])

    def score(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **keywords: Any,
    ) -> float:
        """R² of `predict` on the table X, in the target's own units; or a classifier's accuracy.

        Without `y`, the true values are in the table and the keywords are those of `scores`.
        """
        if y is None:
            if sample_weight is not None:
                raise TypeError("sample_weight goes with y; give weights= the name of a column")
            key = "accuracy" if self._is_classifier else "r2"
            values = [line[key] for line in self.scores(X, **keywords)]
            return float(np.mean(np.array(values, dtype=float)))
        from sklearn.metrics import accuracy_score, r2_score

        judge = accuracy_score if self._is_classifier else r2_score
        return float(judge(y, self.predict(X, **keywords), sample_weight=sample_weight))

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

    def save(self, file: File) -> None:
        """Writes the model, whole or not at all, for `load`, the command line and C++."""
        self._saved.save(file)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (as_bytes(self.save),)

    def __repr__(self) -> str:
        terms = len(_core.term_names(self._model))
        return f"<TableModel of {len(self.columns)} columns and {terms} terms>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.summary)}</pre>"


def _unpickle(content: bytes) -> TableModel:
    saved = from_bytes(_core.TableModel.load, content)
    saved.name = "the model"
    return TableModel(saved)
