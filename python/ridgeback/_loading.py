"""Reads a saved model as the object of its kind."""

from typing import TYPE_CHECKING

from ridgeback import _core
from ridgeback._pages import File
from ridgeback._table_model import TableModel

if TYPE_CHECKING:
    from ridgeback._base import LinearEstimator


def load(file: File) -> "LinearEstimator | TableModel":
    """Reads a model that any interface saved: all that prediction needs, and its penalty.

    One that was fitted to a table, by `fit` or on the command line, predicts from tables.
    """
    saved = _core.TableModel.load(file)
    if _core.has_encoding(saved.model):
        return TableModel(saved)
    from ridgeback._estimators import estimator_of

    return estimator_of(saved.classifier or _core.GroupedModel.load(file) or saved.model)
