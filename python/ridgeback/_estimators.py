"""All that needs scikit-learn. As one module, it is imported by one thread at a time."""

from ridgeback import _core
from ridgeback._base import LinearEstimator, LinearModel
from ridgeback._bayesian import BayesianRidge as BayesianRidge
from ridgeback._classifier import Calibration as Calibration
from ridgeback._classifier import RidgeClassifier as RidgeClassifier
from ridgeback._classifier import RidgeClassifierCV as RidgeClassifierCV
from ridgeback._constrained import ConstrainedRidge as ConstrainedRidge
from ridgeback._diagnosis import RiskEstimate as RiskEstimate
from ridgeback._inference import Inference as Inference
from ridgeback._inference import InferenceWarning as InferenceWarning
from ridgeback._inference import Intervals as Intervals
from ridgeback._kernel_ridge import KernelRidge as KernelRidge
from ridgeback._kernel_ridge_cv import KernelRidgeCV as KernelRidgeCV
from ridgeback._lasso import ElasticNet as ElasticNet
from ridgeback._lasso import Lasso as Lasso
from ridgeback._lasso import enet_path as enet_path
from ridgeback._lasso import lasso_path as lasso_path
from ridgeback._lasso_cv import ElasticNetCV as ElasticNetCV
from ridgeback._lasso_cv import LassoCV as LassoCV
from ridgeback._path import RidgePath as RidgePath
from ridgeback._ridge import LinearRegression as LinearRegression
from ridgeback._ridge import Ridge as Ridge
from ridgeback._ridge import ridge_regression as ridge_regression
from ridgeback._ridge_cv import RidgeCV as RidgeCV
from ridgeback._sgd import AveragedSGDRegressor as AveragedSGDRegressor
from ridgeback._summary import Summary as Summary
from ridgeback._table_estimators import TableClassifier as TableClassifier
from ridgeback._table_estimators import TableRegressor as TableRegressor


def estimator_of(saved: _core.Model | _core.Classifier | _core.GroupedModel) -> LinearEstimator:
    """The estimator of a saved model's kind."""
    if isinstance(saved, _core.Classifier):
        return RidgeClassifier._from_classifier(saved)
    if isinstance(saved, _core.GroupedModel):
        return RidgeCV._from_groups(saved)
    kind: type[LinearModel] = Ridge
    if saved.l1_ratio is not None:
        kind = Lasso if saved.l1_ratio == 1 else ElasticNet
    if saved.map and saved.map.is_kernel:
        kind = KernelRidge
    return kind._from_model(saved)
