"""Fast, accurate least squares and ridge regression."""

from ridgeback import features, lab, theory
from ridgeback._bayesian import BayesianRidge
from ridgeback._classifier import Calibration, RidgeClassifier, RidgeClassifierCV
from ridgeback._constrained import ConstrainedRidge
from ridgeback._core import __version__
from ridgeback._diagnosis import RiskEstimate
from ridgeback._inference import Inference, InferenceWarning, Intervals
from ridgeback._kernel_ridge import KernelRidge
from ridgeback._kernel_ridge_cv import KernelRidgeCV
from ridgeback._lasso import ElasticNet, Lasso, enet_path, lasso_path
from ridgeback._lasso_cv import ElasticNetCV, LassoCV
from ridgeback._loading import load
from ridgeback._pages import Chart, Page
from ridgeback._path import RidgePath
from ridgeback._results import AccuracyWarning, GridEdgeWarning, HeldOut, Report, ValidationCurve
from ridgeback._ridge import LinearRegression, Ridge
from ridgeback._ridge_cv import RidgeCV
from ridgeback._sgd import AveragedSGDRegressor
from ridgeback._summary import Summary
from ridgeback._table import TableFit, TableModel, TableWarning, fit

__all__ = [
    "AccuracyWarning",
    "AveragedSGDRegressor",
    "BayesianRidge",
    "Calibration",
    "Chart",
    "ConstrainedRidge",
    "ElasticNet",
    "ElasticNetCV",
    "GridEdgeWarning",
    "HeldOut",
    "Inference",
    "InferenceWarning",
    "Intervals",
    "KernelRidge",
    "KernelRidgeCV",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "Page",
    "Report",
    "Ridge",
    "RidgeCV",
    "RidgeClassifier",
    "RidgeClassifierCV",
    "RidgePath",
    "RiskEstimate",
    "Summary",
    "TableFit",
    "TableModel",
    "TableWarning",
    "ValidationCurve",
    "__version__",
    "enet_path",
    "features",
    "fit",
    "lab",
    "lasso_path",
    "load",
    "theory",
]
