"""Fast, accurate least squares and ridge regression."""

# ruff: noqa: F405

from typing import TYPE_CHECKING, Any

from ridgeback import _core, features, lab, theory
from ridgeback._loading import load
from ridgeback._pages import Chart, Page
from ridgeback._results import (
    AccuracyWarning,
    DependenceWarning,
    GridEdgeWarning,
    HeldOut,
    OutlierWarning,
    Report,
    ValidationCurve,
    VarianceShares,
)
from ridgeback._table import TableFit, fit
from ridgeback._table_model import Effect, TableModel, TableWarning

__version__: str = _core.version()

# scikit-learn takes three times as long to import as all of the above, so what is built on it is
# imported when it is first asked for.
if TYPE_CHECKING:
    from ridgeback._estimators import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'ridgeback' has no attribute {name!r}")
        from ridgeback import _estimators

        return globals().setdefault(name, getattr(_estimators, name))

    def __dir__() -> list[str]:
        return sorted(__all__)


__all__ = [
    "AccuracyWarning",
    "AveragedSGDRegressor",
    "BayesianRidge",
    "Calibration",
    "Chart",
    "ConstrainedRidge",
    "DependenceWarning",
    "Effect",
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
    "OutlierWarning",
    "Page",
    "Report",
    "Ridge",
    "RidgeCV",
    "RidgeClassifier",
    "RidgeClassifierCV",
    "RidgePath",
    "RiskEstimate",
    "Summary",
    "TableClassifier",
    "TableFit",
    "TableModel",
    "TableRegressor",
    "TableWarning",
    "ValidationCurve",
    "VarianceShares",
    "__version__",
    "enet_path",
    "features",
    "fit",
    "lab",
    "lasso_path",
    "load",
    "ridge_regression",
    "theory",
]
