"""Fits to tables with text, dates and missing values, as the command line makes them."""

import json
import threading
from collections.abc import Callable
from functools import cached_property
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

import numpy as np

from ridgeback import _core
from ridgeback._keywords import FitKeywords, InputKeywords, Texts
from ridgeback._options import converted, options, parameters, rows_of
from ridgeback._table_model import TableModel, index_of, warn_of
from ridgeback._table_model import _unpickle as _unpickle  # Older pickles look for it here.

if TYPE_CHECKING:
    from pandas import DataFrame

Answer = TypeVar("Answer")


class TableFit(TableModel):
    """What `fit` returns. It prints as its summary, and holds the used cells.

    Its tables are pandas DataFrames. Their rows are labelled as those of a pandas frame that was
    fitted, or else by their positions from 0.
    """

    def __init__(self, result: _core.Result, index: Any = None) -> None:
        super().__init__(result.model)
        self._result = result
        self._index = index
        self._lock = threading.Lock()  # The engine answers one thread at a time.
        self.summary = result.text()
        self.rows: int = result.rows
        errors = np.ravel(result.held_out_errors).tolist()
        self.held_out_mse: Any = None if self._is_classifier else self._by_target(errors)
        self.leaks: list[str] = result.leaks

    def _ask(self, question: Callable[..., Answer], *arguments: Any) -> Answer:
        with self._lock:
            told = len(self._result.notes)
            answer = question(*arguments)
            notes = self._result.notes[told:]
        warn_of(notes)
        return answer

    def to_dict(self) -> dict[str, Any]:
        """What `ridgeback fit --json` prints."""
        return dict(json.loads(self._ask(self._result.json)))

    @cached_property
    def routes(self) -> dict[str, str]:
        """The way that the fit took: its terms, solver, tuning, validation and more."""
        return dict(self.to_dict()["routes"])

    def held_out(self) -> "DataFrame":
        """Each row's prediction by a model fitted without it, and for classes their probabilities.

        A row that was dropped, or never held out, is absent.
        """
        return self._frame(self._ask(self._result.held_out), self._index)

    def influence(self) -> "DataFrame":
        """Each row's leverage and Cook's distance."""
        return self._frame(self._ask(self._result.influence), self._index)

    def importance(self) -> "DataFrame":
        """How far the held-out mean squared error rises without each column, largest first."""
        import pandas as pd

        frames = [
            pd.DataFrame(rows, columns=["column", "mse_increase", "se"]).set_index("column")
            for rows in self._ask(self._result.importance)
        ]
        return self._stacked(frames)

    def _stacked(self, frames: list["DataFrame"]) -> "DataFrame":
        import pandas as pd

        names = self._model.target_names
        return frames[0] if len(frames) == 1 else pd.concat(frames, keys=names, names=["target"])

    def design_matrix(self, table: Any = None, **reading: Unpack[InputKeywords]) -> "DataFrame":
        """The terms of each row that was fitted, or of each row of a new table."""
        if table is not None:
            return super().design_matrix(table, **reading)
        return self._frame(self._ask(self._result.design), self._index)

    def regression_table(self, cov: str | None = None, level: float | None = None) -> "DataFrame":
        """Each term's coefficient, standard error, test and confidence interval.

        `cov` and `level` are as in `fit`, whose own are the defaults. Where the penalty was chosen,
        the tests are of the unshrunk `tested_coefficient`. The frame's `attrs` hold the figures of
        the whole model, and the tests of its smooth terms. With several targets, the rows and the
        `attrs` go by target first.
        """
        import pandas as pd

        tables = json.loads(self._ask(self._result.regression_tables, cov or "", level))
        frames = []
        for table in tables:
            warn_of(table["warnings"])
            frame = pd.DataFrame(table.pop("terms")).set_index("name").rename_axis("term")
            frame[["lower", "upper"]] = frame["interval"].tolist()
            tested = ["tested_coefficient"] if table["tests_unshrunk"] else []
            shown = ["coefficient", *tested, "std_error", "t", "p", "lower", "upper"]
            frames.append(frame[shown].astype(float))
        whole = self._stacked(frames)
        whole.attrs = self._by_target(tables)
        return whole

    def _with_intervals(self) -> _core.TableModel:
        return self._ask(self._result.with_intervals)

    def _page(self) -> _core.Page:
        return self._ask(self._result.report)

    def __reduce__(self) -> tuple[Any, ...]:
        kept = ("summary", "rows", "held_out_mse", "leaks", "routes")
        return *super().__reduce__(), {name: getattr(self, name) for name in kept}

    def __repr__(self) -> str:
        return self.summary


def fit(table: Any, target: Texts | None = None, **keywords: Unpack[FitKeywords]) -> TableFit:
    """Fits a linear model to a table as it is, and tunes its penalty by exact leave-one-out.

    Text becomes indicators, dates become numbers, and missing values are filled; the result's
    summary says what was done. Every flag of `ridgeback fit` is a keyword. One that may be repeated
    takes a list, and one of the form COLUMN=VALUE takes a dict.

    Parameters
    ----------
    table
        A path, a list of paths, a pandas, Polars, pyarrow, DuckDB or Dask table, or anything else
        with `__arrow_c_stream__`.
    fit_intercept, standardize
        False is the same as no_intercept=True, and as no_standardize=True.
    """
    if getattr(target, "shape", None) == getattr(table, "shape", ())[:1]:
        raise TypeError("target takes the name of a column; for X and y, use TableRegressor")
    if (
        isinstance(target, str)
        and "~" in target
        and target not in getattr(table, "columns", [target])
    ):
        raise ValueError(f"the table has no column {target!r}\nhint: give a formula to formula=")
    given = converted("fit", {**keywords, "target": target})
    if hasattr(table, "__dask_graph__") and hasattr(table, "columns"):
        from ridgeback.dask import _summarize_table

        result, index = _core.fit_table(*_summarize_table(table, given)), None
    else:
        result, index = _core.fit_table(rows_of(table), given), index_of(table)
    warn_of(result.notes + result.warnings)
    return TableFit(result, index)


fit.__signature__ = Signature(  # type: ignore[attr-defined]
    [
        Parameter("table", Parameter.POSITIONAL_OR_KEYWORD),
        Parameter("target", Parameter.POSITIONAL_OR_KEYWORD, default=None),
        *(parameter for parameter in parameters("fit") if parameter.name != "target"),
    ]
)
fit.__doc__ = (fit.__doc__ or "").rstrip() + "".join(
    f"\n    {keyword}\n        {_core.with_keywords(option.help)}"
    for keyword, option in options("fit").items()
)
