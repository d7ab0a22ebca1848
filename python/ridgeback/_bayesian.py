"""Ridge regression as a Bayesian model, with both precisions estimated from the data."""

from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d

from ridgeback import _core
from ridgeback._base import LinearModel
from ridgeback._devices import result_type
from ridgeback._inference import InferenceMixin, rows_in_fitted_order
from ridgeback._results import warn


class BayesianRidge(InferenceMixin, LinearModel):
    """In place of scikit-learn's class of this name, with the same iteration and results.

    Weights count observations. As in scikit-learn, and unlike elsewhere in this package, `alpha_`
    and `lambda_` are precisions; the ridge penalty is `lambda_ / alpha_`.

    Parameters
    ----------
    max_iter : int
    tol : float
        Stop once the coefficients' absolute changes add up to less.
    alpha_1, alpha_2, lambda_1, lambda_2 : float
        Shape and rate of the Gamma priors on the precisions of the noise and the coefficients.
    alpha_init, lambda_init : float or None
        Where they start; by default at 1 over y's variance, and at 1.
    compute_score : bool
        Keep `scores_`, the log marginal likelihood at each iteration.
    fit_intercept : bool
    copy_X
        Accepted and without effect: X is never written to.
    verbose : bool
    standardize : bool
        Put the prior on the coefficients of columns scaled to unit weighted deviation.

    Attributes
    ----------
    coef_, intercept_, alpha_, lambda_, scores_, n_iter_, X_offset_, X_scale_
        As in scikit-learn.
    sigma_ : ndarray of shape (n_features, n_features)
        The posterior covariance, computed each time that it is read.
    degrees_of_freedom_, rank_, report_
    """

    alpha_: float
    lambda_: float
    n_iter_: int
    _uncertainties: _core.Uncertainties
    _ridge_penalties: tuple[float, float]

    def __init__(
        self,
        *,
        max_iter: int = 300,
        tol: float = 1e-3,
        alpha_1: float = 1e-6,
        alpha_2: float = 1e-6,
        lambda_1: float = 1e-6,
        lambda_2: float = 1e-6,
        alpha_init: float | None = None,
        lambda_init: float | None = None,
        compute_score: bool = False,
        fit_intercept: bool = True,
        copy_X: bool = True,
        verbose: bool = False,
        standardize: bool = False,
    ) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.alpha_1 = alpha_1
        self.alpha_2 = alpha_2
        self.lambda_1 = lambda_1
        self.lambda_2 = lambda_2
        self.alpha_init = alpha_init
        self.lambda_init = lambda_init
        self.compute_score = compute_score
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.verbose = verbose
        self.standardize = standardize

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the vector y on the rows of X."""
        problem = self._check(X, y, sample_weight)
        if problem.y.ndim > 1:
            problem = problem._replace(y=column_or_1d(problem.y, warn=True))
        found = _core.fit_bayesian(
            _core.Path(problem.data, self._objective()),
            _core.PrecisionPrior(self.alpha_1, self.alpha_2, self.alpha_init),
            _core.PrecisionPrior(self.lambda_1, self.lambda_2, self.lambda_init),
            self.max_iter or 300,
            self.tol,
        )
        if not found.converged:
            message = f"The precisions did not settle in {found.iterations} iterations"
            warn(f"{message}; raise max_iter or tol", ConvergenceWarning)
        elif self.verbose:
            print(f"Convergence after {found.iterations - 1} iterations")
        uncertainties, dtype, model = found.uncertainties, result_type(problem.X), found.fit.model
        return self._adopt(
            found.fit,
            problem,
            apart=False,
            alpha_=found.noise_precision,
            lambda_=found.coefficient_precision,
            n_iter_=found.iterations,
            scores_=np.array(found.scores) if self.compute_score else [],
            X_offset_=uncertainties.centre.astype(dtype),
            X_scale_=np.ones(model.features, dtype),
            _uncertainties=uncertainties,
            _ridge_penalties=(model.lambdas.item(), model.alphas.item()),
        )

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> np.ndarray: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[np.ndarray, np.ndarray]: ...
    @overload
    def predict(self, X: ArrayLike, return_std: bool) -> Any: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The predictive distribution's mean and, with `return_std`, its deviation.

        As in scikit-learn, that takes the intercept and the precisions as known.
        """
        means = super().predict(X)
        if not return_std:
            return means
        rows, kind = rows_in_fitted_order(self, X), _core.IntervalKind.bayesian
        found = _core.predict_intervals(self._engine_model(), self._uncertainties, rows, kind)
        return means, found.std_errors[:, 0].astype(means.dtype)

    @property
    def sigma_(self) -> np.ndarray:
        return self._uncertainties.posterior_covariance().astype(self.coef_.dtype, copy=False)

    def _penalty_choice(self) -> _core.PenaltyChoice:
        return _core.PenaltyChoice(was_chosen=True, groups=[])

    def _penalties(self) -> tuple[Any, Any]:
        return getattr(self, "_ridge_penalties", super()._penalties())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags
