"""`fit` as scikit-learn's estimators, for pipelines, cross-validation and searches."""

from inspect import Parameter, Signature
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.validation import check_is_fitted

from ridgeback import _core
from ridgeback._labels import as_labels, has_several, refuse_continuous
from ridgeback._options import OPPOSITES, options, parameters
from ridgeback._table import fit
from ridgeback._table_model import index_of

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


_NAMING_COLUMNS = [
    word for word, option in options("fit").items() if option.placeholder in ("COLUMN", "COLUMNS")
]


def _columns(values: Any, stem: str, names: Any = None) -> Any:
    """A table in pyarrow's form. An array's columns get the names, or are numbered from 0."""
    import pyarrow as pa

    if sparse.issparse(values) or hasattr(values, "__dask_graph__"):
        raise TypeError("X is sparse or Dask's; give the table itself, with its categories as text")
    if hasattr(values, "iloc"):
        return pa.Table.from_pandas(values.rename(columns=str), preserve_index=False)
    if hasattr(values, "columns"):
        return pa.table(values)
    array = np.asarray(values)
    if array.ndim != 2:
        raise ValueError(f"{stem.upper()} has {array.ndim} dimension(s); give a table or a matrix")
    if names is None:
        names = [f"{stem}{j}" for j in range(array.shape[1])]
    elif len(names) != array.shape[1]:
        raise ValueError(f"X has {array.shape[1]} columns, but the fit had {len(names)}")
    return pa.table([pa.array(column, from_pandas=True) for column in array.T], list(names))


def _named(given: Any, names: list[str]) -> Any:
    """As in scikit-learn, a number that is no column's name is a position from 0."""
    if isinstance(given, list | tuple | np.ndarray):
        return [_named(one, names) for one in given]
    if not isinstance(given, Integral) or str(given) in names:
        return given
    if not -len(names) <= int(given) < len(names):
        raise ValueError(f"X has no column {given}; its positions run from 0 to {len(names) - 1}")
    return names[int(given)]


def _column(values: Any, table: Any, what: str) -> Any:
    import pyarrow as pa

    if len(values) != len(table):
        raise ValueError(
            f"X has {len(table)} rows and {what} has {len(values)}; give one for each row of X"
        )
    column = pa.chunked_array([pa.array(values, from_pandas=True)])
    return column.cast("int8") if pa.types.is_boolean(column.type) else column


def _unused(name: str, table: Any) -> str:
    return _unused(name + "_", table) if name in table.column_names else name


def _with_targets(table: Any, y: Any, own: Any) -> tuple[Any, list[str]]:
    """`own` is the name that the formula or `target` gives to y, if there is one."""
    if np.ndim(y) == 2 and np.shape(y)[1] > 1:
        given = _columns(y, "y")
        targets = {name: given[name].to_numpy() for name in given.column_names}
    else:
        name = own or getattr(y, "name", None)
        name = name if isinstance(name, str) and name else "y"
        targets = {name: y if hasattr(y, "iloc") and np.ndim(y) == 1 else np.ravel(y)}
    names = []
    for name, values in targets.items():
        column = _column(values, table, "y")
        if name in table.column_names and own:
            if not table[name].equals(column):
                raise ValueError(f"{name!r} is to be predicted, but in X it is not y; rename it")
            table = table.drop_columns(name)
        names.append(_unused(name, table))
        table = table.append_column(names[-1], column)
    return table, names


class _TableEstimator(BaseEstimator):
    def __init__(self, **keywords: Any) -> None:
        given = Signature(_PARAMETERS).bind(**keywords)
        given.apply_defaults()
        self.__dict__.update(given.arguments)

    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *_PARAMETERS]
    )

    def fit(self, X: Any, y: ArrayLike | None = None, sample_weight: Any = None) -> Self:
        """Without `y`, the target is the column of X that `target` or the formula names."""
        keywords = self.get_params()
        keywords["score"] = keywords.pop("scoring")
        table = _columns(X, "x")
        names = table.column_names
        keywords |= {word: _named(keywords[word], names) for word in _NAMING_COLUMNS}
        if y is not None:
            own = _core.target_of(keywords["formula"] or "") or keywords["target"]
            table, keywords["target"] = _with_targets(table, y, own)
        if sample_weight is not None:
            if keywords["weights"] is not None:
                raise ValueError("weights names a column and sample_weight is given; drop one")
            keywords["weights"] = _unused("sample_weight", table)
            weights = _column(sample_weight, table, "sample_weight")
            table = table.append_column(keywords["weights"], weights)
        self.result_ = fit(table, classify=is_classifier(self), **keywords)
        self.result_._index = index_of(X)
        self._names, self.n_features_in_ = names, len(names)
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(X, "columns"):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return _columns(X, "x", self._names)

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
    """The same as `TableRegressor`, with `classify=True`.

    Given y, `result_` knows each class by its position in `classes_`.
    """

    def fit(self, X: Any, y: ArrayLike | None = None, sample_weight: Any = None) -> Self:
        """Without `y`, the labels are the column of X that `target` or the formula names."""
        classes = None
        if y is not None and not has_several(labels := as_labels(y)):
            refuse_continuous(labels.ravel())
            classes, y = np.unique(labels.ravel(), return_inverse=True)
        super().fit(X, y, sample_weight)
        self._is_coded = classes is not None
        if classes is not None and len(self.result_.classes_) < len(classes):
            raise ValueError(
                "a class of y has no row left to fit; drop its rows, or give it weight"
            )
        self.classes_ = np.asarray(self.result_.classes_ if classes is None else classes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        found = super().predict(X)
        return self.classes_[found] if self._is_coded else found

    def decision_function(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.result_.decision_function(rows)

    def predict_proba(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.result_.predict_proba(rows)
