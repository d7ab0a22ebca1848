"""Reads a saved model as the object of its kind."""

from typing import TYPE_CHECKING

from ridgeback import _core
from ridgeback._pages import File
from ridgeback._table import TableModel

if TYPE_CHECKING:
    from ridgeback._base import LinearEstimator


def load(file: File) -> "LinearEstimator | TableModel":
    """Reads a model that any interface saved: all that prediction needs, and its penalty.

    One that was fitted to a table, by `fit` or on the command line, predicts from tables.
    """
    saved = _core.Classifier.load(file) or _core.GroupedModel.load(file) or _core.Model.load(file)
    if not isinstance(saved, _core.GroupedModel):
        table_model = TableModel(saved)
        if _core.has_encoding(table_model._model):
            return table_model
    from ridgeback._estimators import estimator_of

    return estimator_of(saved)
