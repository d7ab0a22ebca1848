"""Reads a saved model as the estimator of its kind."""

import os

from ridgeback import _core
from ridgeback._base import LinearEstimator, LinearModel
from ridgeback._classifier import RidgeClassifier
from ridgeback._kernel_ridge import KernelRidge
from ridgeback._lasso import ElasticNet, Lasso
from ridgeback._ridge import Ridge


def load(file: str | os.PathLike[str]) -> LinearEstimator:
    """Reads a model that any interface saved: all that prediction needs, and its penalty."""
    if classifier := _core.Classifier.load(file):
        return RidgeClassifier._from_classifier(classifier)
    model = _core.Model.load(file)
    kind: type[LinearModel] = Ridge
    if model.l1_ratio is not None:
        kind = Lasso if model.l1_ratio == 1 else ElasticNet
    if model.map and model.map.is_kernel:
        kind = KernelRidge
    return kind._from_model(model)
