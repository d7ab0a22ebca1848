"""`fit` as scikit-learn's estimators, for pipelines, cross-validation and searches."""

from inspect import Parameter, Signature
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ridgeback import _core
from ridgeback._options import OPPOSITES, parameters
from ridgeback._table import fit

# An estimator writes no file and reads none, and has other words for some options.
_ABSENT = {
    *("output", "held_out", "influence", "report", "plot", "chart", "classify"),
    *("delimiter", "decimal", "header", "no_header", "skip", "last_line", "encoding"),
    *("sheet", "format", *OPPOSITES.values()),
}
_PARAMETERS = [
    parameter.replace(name="scoring") if parameter.name == "score" else parameter
    for parameter in parameters("fit")
    if parameter.name not in _ABSENT
]


def _columns(values: Any, stem: str) -> Any:
    """A table in pyarrow's form. An array's columns are numbered as scikit-learn numbers them."""
    import pyarrow as pa

    if hasattr(values, "columns") or hasattr(values, "column_names"):
        return pa.table(values)
    array = np.asarray(values)
    if array.ndim != 2:
        raise ValueError(f"{stem.upper()} has {array.ndim} dimension(s); give a table or a matrix")
    return pa.table({f"{stem}{j}": pa.array(c, from_pandas=True) for j, c in enumerate(array.T)})


def _with_column(table: Any, name: str, values: Any, what: str) -> Any:
    """A column of that name gives way, so that a target is never also a feature."""
    import pyarrow as pa

    if len(values) != len(table):
        raise ValueError(
            f"X has {len(table)} rows and {what} has {len(values)}; give one for each row of X"
        )
    column = pa.array(values, from_pandas=True)
    return table.drop_columns([name] * (name in table.column_names)).append_column(name, column)


def _unused(name: str, table: Any) -> str:
    return _unused(name + "_", table) if name in table.column_names else name


class _TableEstimator(BaseEstimator):
    _classifies = False

    def __init__(self, **keywords: Any) -> None:
        given = Signature(_PARAMETERS).bind(**keywords)
        given.apply_defaults()
        vars(self).update(given.arguments)

    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *_PARAMETERS]
    )

    def fit(self, X: Any, y: ArrayLike | None = None, sample_weight: Any = None) -> Self:
        """Without `y`, the target is the column of X that `target` or the formula names."""
        keywords = self.get_params()
        keywords["score"] = keywords.pop("scoring")
        table = features = _columns(X, "x")
        if y is not None:
            table, keywords["target"] = self._with_targets(table, y, keywords)
        if sample_weight is not None:
            if keywords["weights"] is not None:
                raise ValueError("weights names a column and sample_weight is given; drop one")
            keywords["weights"] = _unused("sample_weight", table)
            table = _with_column(table, keywords["weights"], sample_weight, "sample_weight")
        self.result_ = fit(table, classify=self._classifies, **keywords)
        self.n_features_in_ = X.shape[1] if hasattr(X, "shape") else features.num_columns
        return self

    @staticmethod
    def _with_targets(table: Any, y: Any, keywords: dict[str, Any]) -> tuple[Any, list[str]]:
        if np.ndim(y) == 2 and np.shape(y)[1] > 1:
            given = _columns(y, "y")
            names = list(map(str, getattr(y, "columns", given.column_names)))
            targets = {name: given[name].to_numpy() for name in names}
        else:
            own = _core.target_of(keywords["formula"] or "") or keywords["target"]
            name = own or getattr(y, "name", None)
            name = name if isinstance(name, str) and name else _unused("y", table)
            targets = {name: y if hasattr(y, "iloc") and np.ndim(y) == 1 else np.ravel(y)}
        for name, values in targets.items():
            table = _with_column(table, name, values, "y")
        return table, list(targets)

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return _columns(X, "x")

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.result_.predict(rows)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = False
        return tags


class TableRegressor(RegressorMixin, _TableEstimator):
    """`ridgeback.fit` as a regressor, so that formulas and `auto` work in `cross_val_score`.

    Its parameters are the keywords of `fit`, with `scoring` for `score`. X is a data frame, or an
    array whose columns are then called x0, x1 and so on. `result_` is what `fit` returned.
    """


class TableClassifier(ClassifierMixin, _TableEstimator):
    """The same as `TableRegressor`, with `classify=True`."""

    _classifies = True

    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.result_.classes_)

    def decision_function(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.result_.decision_function(rows)

    def predict_proba(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.result_.predict_proba(rows)
