"""Least squares, and ridge regression at a given penalty."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ridgeback import _core
from ridgeback._base import LinearModel
from ridgeback._devices import result_type
from ridgeback._inference import InferenceMixin
from ridgeback._inputs import Problem
from ridgeback._parameters import SOLVERS, check_penalties
from ridgeback._streaming import StreamingRegressor
from ridgeback._summary import Summary


def solver_attributes(fit: _core.Fit, problem: Problem) -> dict[str, Any]:
    report = fit.report
    convergence = report.convergence
    solves = convergence.steps if convergence else [1 + report.refinement_steps] * problem.targets
    return {"solver_": report.method, "n_iter_": np.array(solves)}


def solve_ridge(estimator: Any, summary: Summary) -> None:
    """Fits an estimator with `alpha` and `positive` on a summary."""
    problem, alphas = summary._outline(), check_penalties(estimator, "alpha", estimator.alpha)
    penalty = _core.Penalties.alphas(alphas)
    fit = summary._engine.fit(estimator._objective(), penalty, positive=bool(estimator.positive))
    estimator._adopt(fit, problem, apart=len(alphas) > 1, **solver_attributes(fit, problem))


def _padded(values: np.ndarray, size: int, dtype: Any) -> np.ndarray:
    singular = np.zeros(size, dtype)
    singular[: len(values)] = values
    return singular


class LinearRegression(InferenceMixin, LinearModel, StreamingRegressor):
    """Least squares, in place of scikit-learn's class of this name.

    Where the solution is not unique, it is the one of least norm.

    Parameters
    ----------
    fit_intercept : bool
    standardize : bool
        Measure that norm, and `singular_`, on columns scaled to unit deviation.
    copy_X, tol, n_jobs
        Accepted and without effect: X is never written to, the rank follows from the input's
        precision, and threadpoolctl limits the threads.
    positive : bool
        Allow no negative coefficient.
    features : feature map, list of them, or None
        Fit on these terms in place of the columns; see `ridgeback.features`.
    device : "cpu", "cuda" or None
        Where to compute; None is wherever X is. Results stay on the device of X.

    Attributes
    ----------
    coef_, intercept_, n_features_in_, feature_names_in_
        As in scikit-learn.
    rank_ : int
        Of X, centred if there is an intercept.
    singular_ : ndarray of shape (min(X.shape),)
        Its singular values; 0 beyond the rank. Absent for sparse X and with `positive`.
    degrees_of_freedom_ : float
    report_ : Report
    """

    _solved: tuple[_core.LeastSquaresFit, int, Any]

    _flattens_one_column = False

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        positive: bool = False,
        standardize: bool = False,
        features: Any = None,
        device: str | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive
        self.standardize = standardize
        self.features = features
        self.device = device

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fits y, a vector or one column for each target, on the rows of X.

        Without y, X is a `Summary` or gives batches of (X, y) or (X, y, sample_weight).
        """
        if self._fit_apart(X, y, sample_weight):
            return self
        problem = self._check(X, y, sample_weight)
        none = _core.Penalties.alphas([0.0])
        if self.positive or sparse.issparse(problem.X):
            fit = _core.fit(problem.data, self._objective(problem), none, bool(self.positive))
            return self._adopt(fit, problem, apart=False)
        solved = _core.fit_least_squares(problem.data, self._objective(problem))
        form = min(len(problem.y), solved.fit.model.terms), result_type(problem.X)
        return self._adopt(solved.fit, problem, apart=False, _solved=(solved, *form))

    @cached_property
    def singular_(self) -> np.ndarray:
        """Computed when first read, as that can take longer than the fit."""
        if "_solved" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute 'singular_'")
        solved, size, dtype = self._solved
        return _padded(solved.singular_values(), size, dtype)

    def _replace_fit(self, attributes: dict[str, Any]) -> Self:
        self.__dict__.pop("singular_", None)
        return super()._replace_fit(attributes)

    def _solve(self, summary: Summary) -> None:
        problem, objective = summary._outline(), self._objective()
        none = _core.Penalties.alphas([0.0])
        fit = summary._engine.fit(objective, none, positive=bool(self.positive))
        found: dict[str, Any] = {}
        if not self.positive:
            values = summary._engine.singular_values(objective)
            size = min(len(problem.y), fit.model.terms)
            found["singular_"] = _padded(values, size, fit.model.coefficients.dtype)
            found["degrees_of_freedom_"] = float(fit.rank + bool(self.fit_intercept))
        self._adopt(fit, problem, apart=False, **found)


class Ridge(InferenceMixin, LinearModel, StreamingRegressor):
    """Minimises Σ wᵢ(yᵢ − b − xᵢᵀθ)² + alpha‖θ‖², in place of scikit-learn's class of this name.

    Parameters
    ----------
    alpha : float, or one for each target
    fit_intercept : bool
    standardize : bool
        Penalise the coefficients of columns scaled to unit weighted deviation. `coef_` stays in
        the units of X.
    solver : str
        "auto" gives the direct answer by the quickest route, as do "sag", "saga" and "lbfgs".
        "cholesky" and "svd" always factor. "cg", "sparse_cg" and "lsqr" run conjugate gradients.
    tol : float
        The relative residual at which those three stop.
    max_iter : int or None
        An iteration that needs more steps gives a ConvergenceWarning. None is 10,000.
    copy_X, random_state
        Accepted and without effect: X is never written to, and nothing is random.
    positive : bool
        Allow no negative coefficient.
    features : feature map, list of them, or None
        Fit on these terms in place of the columns; see `ridgeback.features`.
    penalty_factor : array-like or None
        What each term's penalty is multiplied by; 0 leaves it unpenalised.
    device : "cpu", "cuda" or None
        Where to compute; None is wherever X is. Results stay on the device of X.

    Attributes
    ----------
    coef_, intercept_, n_features_in_, feature_names_in_
        As in scikit-learn.
    lambda_ : float or ndarray of shape (n_targets,)
        alpha over the total weight: the penalty beside the mean squared error.
    rank_ : int
        Of X, centred if there is an intercept. Absent if the fit did not need it.
    solver_ : str
        The factorisation or iteration that ran.
    n_iter_ : ndarray of shape (n_targets,)
        An iteration's steps; else 1 for the solve, and 1 for each step of refinement.
    report_ : Report
    """

    solver_: str
    n_iter_: np.ndarray

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
        standardize: bool = False,
        features: Any = None,
        penalty_factor: ArrayLike | None = None,
        device: str | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.solver = solver
        self.positive = positive
        self.random_state = random_state
        self.standardize = standardize
        self.features = features
        self.penalty_factor = penalty_factor
        self.device = device

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fits y, a vector or one column for each target, on the rows of X.

        Without y, X is a `Summary` or gives batches of (X, y) or (X, y, sample_weight).
        """
        if self._fit_apart(X, y, sample_weight):
            return self
        problem = self._check(X, y, sample_weight)
        alphas = check_penalties(self, "alpha", self.alpha)
        fit = _core.fit(
            problem.data,
            self._objective(problem, may_factor=True),
            _core.Penalties.alphas(alphas),
            bool(self.positive),
            SOLVERS[self.solver],
            _core.Iteration(float(self.tol), self.max_iter),
        )
        return self._adopt_solve(fit, problem, apart=len(alphas) > 1)

    _solve = solve_ridge

    def _adopt_solve(self, fit: _core.Fit, problem: Problem, *, apart: bool) -> Self:
        return self._adopt(fit, problem, apart=apart, **solver_attributes(fit, problem))


def ridge_regression(
    X: ArrayLike,
    y: ArrayLike,
    alpha: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    solver: str = "auto",
    max_iter: int | None = None,
    tol: float = 1e-4,
    verbose: bool | int = 0,
    positive: bool = False,
    random_state: Any = None,
    return_n_iter: bool = False,
    return_intercept: bool = False,
    check_input: bool = True,
) -> Any:
    """`Ridge`'s coefficients, in place of scikit-learn's function of this name.

    They come in a tuple with the steps and the intercept if those are asked for, and only then is
    an intercept fitted. `verbose` and `check_input` have no effect.
    """
    ridge = Ridge(
        alpha,
        fit_intercept=return_intercept,
        max_iter=max_iter,
        tol=tol,
        solver=solver,
        positive=positive,
        random_state=random_state,
    ).fit(X, y, sample_weight)
    more = [ridge.n_iter_] * bool(return_n_iter) + [ridge.intercept_] * bool(return_intercept)
    return (ridge.coef_, *more) if more else ridge.coef_
