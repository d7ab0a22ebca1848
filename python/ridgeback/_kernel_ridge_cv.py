"""Kernel ridge regression that chooses its own penalty and bandwidth."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ridgeback import _core
from ridgeback._folds import make_folds
from ridgeback._kernel_ridge import KINDS, KernelModel
from ridgeback._parameters import CRITERIA, check_penalties, refusal
from ridgeback._results import GridEdgeWarning, ValidationCurve, present, warn, warn_of_search
from ridgeback._scoring import REGRESSION_SCORES
from ridgeback._tuned import warn_of_edges

FOLD_SCORES: dict[Any, _core.Score] = REGRESSION_SCORES | {None: _core.Score.r2}


class KernelRidgeCV(KernelModel):
    """`KernelRidge` with alpha and gamma chosen from the data.

    Each gamma costs one eigensystem, which serves every alpha.

    Parameters
    ----------
    alphas : array-like or None
        The candidates. With None, the search spans the spectrum and finds the optimum.
    kernel : "linear", "poly", "polynomial", "rbf", "laplacian" or "precomputed"
    gammas : float, array-like or None
        The candidates. With None, a search starts from the data's own scale.
    cv : int, splitter, iterable of splits or None
        Choose on these folds. With None, by `criterion`.
    scoring : "neg_mean_squared_error", "neg_mean_absolute_error", "r2" or "correlation"
        What the folds are judged by.
    criterion : "loo", "gcv" or "evidence"
    alpha_per_target, one_standard_error : bool
        As in `RidgeCV`. All targets share gamma.
    degree, coef0, fit_intercept, standardize, n_components, random_state
    solver, tol, max_iter, device
        As in `KernelRidge`. Scales and Nyström's rows stay fixed when rows are held out.

    Attributes
    ----------
    alpha_, gamma_
        The choices.
    best_score_ : float or ndarray of shape (n_targets,)
        Their score; higher is better, so an error is negated.
    validation_curve_ : ValidationCurve
        Along alpha, at `gamma_`.
    gammas_, gamma_scores_ : ndarray
        The gammas tried, rising, and the best score of each.
    dual_coef_, X_fit_, intercept_, component_indices_, lambda_, n_iter_, report_
        As in `KernelRidge`.
    degrees_of_freedom_ : float or ndarray of shape (n_targets,)
    """

    best_score_: Any
    validation_curve_: ValidationCurve
    gammas_: np.ndarray
    gamma_scores_: np.ndarray

    def __init__(
        self,
        alphas: ArrayLike | None = None,
        *,
        kernel: str = "rbf",
        gammas: ArrayLike | None = None,
        degree: int = 3,
        coef0: float = 1,
        fit_intercept: bool = False,
        standardize: bool = False,
        cv: Any = None,
        scoring: str = "neg_mean_squared_error",
        criterion: str = "loo",
        alpha_per_target: bool = False,
        one_standard_error: bool = False,
        n_components: int | None = None,
        random_state: Any = None,
        solver: str = "auto",
        tol: float = 1e-4,
        max_iter: int | None = None,
        device: str | None = None,
    ) -> None:
        self.alphas = alphas
        self.kernel = kernel
        self.gammas = gammas
        self.degree = degree
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.cv = cv
        self.scoring = scoring
        self.criterion = criterion
        self.alpha_per_target = alpha_per_target
        self.one_standard_error = one_standard_error
        self.n_components = n_components
        self.random_state = random_state
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.device = device

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Chooses alpha and gamma, and fits with them."""
        problem = self._check(X, y, sample_weight)
        self._check_combination()
        grid = [] if self.alphas is None else check_penalties(self, "alphas", self.alphas)
        gammas = [] if self.gammas is None else check_penalties(self, "gammas", self.gammas)
        apart = bool(self.alpha_per_target) and problem.targets > 1
        cautious = bool(self.one_standard_error)
        tuning = _core.Tuning(
            CRITERIA[self.criterion], _core.Penalties.alphas(grid), apart, cautious
        )
        if self.cv is not None:
            tuning.set_folds(make_folds(self.cv, problem, {}), FOLD_SCORES[self.scoring])
        fit, found = self._fit_kernel(problem, tuning, gammas=gammas)

        selection = present(fit.selection)
        warn_of_edges(grid, selection.targets_at_lowest, selection.targets_at_highest, apart)
        if not grid:
            warn_of_search(selection, problem, "terms(X)" if self.n_components else "kernel")
        if len(set(gammas)) > 1 and fit.gamma in (min(gammas), max(gammas)):
            warn(
                f"The best gamma is {fit.gamma:g}, at an end of those given; widen `gammas`, or "
                "leave it out to search",
                GridEdgeWarning,
            )
        found.update(
            best_score_=-(selection.scores if apart else selection.joint_score),
            validation_curve_=ValidationCurve.of(selection.curve, self.criterion, problem.y),
            gammas_=np.array(fit.gammas),
            gamma_scores_=-fit.gamma_scores,
        )
        return self._adopt(fit, problem, apart=apart, **found)

    def _check_combination(self) -> None:
        for name, choices in (("kernel", KINDS), ("scoring", FOLD_SCORES)):
            value = getattr(self, name)
            if not (isinstance(value, str) and value in choices):
                raise refusal(self, name, f"one of {', '.join(filter(None, choices))}", value)
        if self.cv is None and self.scoring != "neg_mean_squared_error":
            raise ValueError(f"scoring={self.scoring!r} judges folds; set cv, or drop scoring")
        if self.cv is not None and self.criterion != "loo":
            raise ValueError(
                f"criterion={self.criterion!r} and cv each say how to choose alpha; drop one"
            )
