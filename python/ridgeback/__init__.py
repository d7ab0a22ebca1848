"""Fast, accurate least squares and ridge regression."""

from ridgeback._core import __version__
from ridgeback._path import RidgePath
from ridgeback._results import AccuracyWarning, GridEdgeWarning, HeldOut, Report, ValidationCurve
from ridgeback._ridge import LinearRegression, Ridge
from ridgeback._ridge_cv import RidgeCV

load = Ridge.load

__all__ = [
    "AccuracyWarning",
    "GridEdgeWarning",
    "HeldOut",
    "LinearRegression",
    "Report",
    "Ridge",
    "RidgeCV",
    "RidgePath",
    "ValidationCurve",
    "__version__",
    "load",
]
