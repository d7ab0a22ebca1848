"""Reads a saved model as the estimator of its kind."""

import os

from ridgeback import _core
from ridgeback._base import LinearEstimator, LinearModel
from ridgeback._classifier import RidgeClassifier
from ridgeback._kernel_ridge import KernelRidge
from ridgeback._lasso import ElasticNet, Lasso
from ridgeback._ridge import Ridge
from ridgeback._ridge_cv import RidgeCV
from ridgeback._table import TableModel


def estimator_of(model: _core.Model) -> LinearModel:
    kind: type[LinearModel] = Ridge
    if model.l1_ratio is not None:
        kind = Lasso if model.l1_ratio == 1 else ElasticNet
    if model.map and model.map.is_kernel:
        kind = KernelRidge
    return kind._from_model(model)


def load(file: str | os.PathLike[str]) -> LinearEstimator | TableModel:
    """Reads a model that any interface saved: all that prediction needs, and its penalty.

    One that was fitted to a table, by `fit` or on the command line, predicts from tables.
    """
    estimator: LinearEstimator
    if saved := _core.Classifier.load(file):
        model, estimator = saved.model, RidgeClassifier._from_classifier(saved)
    elif grouped := _core.GroupedModel.load(file):
        return RidgeCV._from_groups(grouped)
    else:
        saved = model = _core.Model.load(file)
        estimator = estimator_of(model)
    return TableModel(saved, estimator) if _core.has_encoding(model) else estimator
