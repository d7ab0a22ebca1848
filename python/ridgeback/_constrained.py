"""Least squares under a bound on the coefficients' norm."""

from typing import Any, Self

from numpy.typing import ArrayLike

from ridgeback import _core
from ridgeback._base import LinearModel


class ConstrainedRidge(LinearModel):
    """Minimises Σ wᵢ(yᵢ − b − xᵢᵀθ)² under ‖θ‖₂ ≤ max_norm, for each target.

    Parameters
    ----------
    max_norm : float
        Above 0. The intercept does not count.
    fit_intercept : bool
    standardize : bool
        Bound the coefficients of columns scaled to unit weighted deviation. `coef_` stays in the
        units of X.
    features : a map from ridgeback.features, or None

    Attributes
    ----------
    coef_, intercept_, n_features_in_, feature_names_in_
        As in scikit-learn.
    lambda_, alpha_ : float or ndarray of shape (n_targets,)
        The penalty at which Ridge gives this model; 0 if least squares meets the bound.
    rank_ : int
    degrees_of_freedom_ : float or ndarray of shape (n_targets,)
        Ridge's, at that penalty.
    report_ : Report
    """

    def __init__(
        self,
        max_norm: float = 1.0,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        features: Any = None,
    ) -> None:
        self.max_norm = max_norm
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.features = features

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits y, a vector or one column for each target, on the rows of X."""
        problem = self._check(X, y, sample_weight)
        fit = _core.fit_constrained(problem.data, float(self.max_norm), self._objective(problem))
        return self._adopt(fit, problem, apart=problem.targets > 1)
