"""Ridge regression that chooses its own penalty."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ridgeback import _core
from ridgeback._base import LinearModel
from ridgeback._diagnosis import Diagnosable
from ridgeback._folds import make_folds
from ridgeback._groups import group_attributes, read_groups
from ridgeback._inference import InferenceMixin
from ridgeback._inputs import Problem, names_or_numbers
from ridgeback._pages import File
from ridgeback._results import warn_of_neighbours
from ridgeback._scoring import Judge
from ridgeback._streaming import StreamingRegressor, StreamingTuned
from ridgeback._tuned import stored_held_out

_NEED_ONE_PENALTY = ("one_standard_error", "store_cv_results", "store_held_out", "store_diagnosis")


class RidgeCV(Diagnosable, InferenceMixin, LinearModel, StreamingRegressor, StreamingTuned):
    """Ridge regression with alpha chosen from the data, in place of scikit-learn's class.

    Parameters
    ----------
    alphas : array-like or None
        The candidates. With None, the search spans the spectrum and finds the optimum.
    fit_intercept : bool
    scoring : str, callable or None
        Choose by this scorer, applied to the held-out predictions. The engine itself computes
        "r2", "neg_mean_squared_error", "neg_mean_absolute_error" and "correlation".
    cv : int, splitter, iterable of splits or None
        Choose on these folds, by R² unless `scoring` is given. With None, by leave-one-out.
    gcv_mode
        Accepted and without effect: the factorisation follows from the data.
    store_cv_results : bool
        Keep `cv_results_`.
    alpha_per_target : bool
    standardize : bool
        Penalise the coefficients of columns scaled to unit weighted deviation. `coef_` stays in
        the units of X.
    criterion : "loo", "gcv" or "evidence"
        What to minimise when there is no `scoring` or `cv`.
    one_standard_error : bool
        Take the largest alpha whose score is within one standard error of the best.
    store_held_out : bool
        Keep `held_out_predictions_`, at the cost of one more pass over X.
    store_diagnosis : bool
        Keep `diagnosis_`, the report on the fit.
    features : feature map, list of them, or None
        Fit on these terms in place of the columns; see `ridgeback.features`.
    penalty_factor : array-like or None
        What each term's penalty is multiplied by; 0 leaves it unpenalised.
    feature_groups : array-like, dict, list of lists or None
        Give each group of columns its own alpha, chosen by the evidence or on `cv`: banded ridge.
        It is a label for each column, or each group's columns as positions, names or a slice.
        With `features`, it groups the terms.
    device : "cpu", "cuda" or None
        Where to compute; None is wherever X is. Results stay on the device of X.

    Attributes
    ----------
    coef_, intercept_, alpha_, best_score_, n_features_in_, feature_names_in_
        As in scikit-learn.
    cv_results_ : ndarray of shape (*y.shape, n_alphas)
        Each row's weighted squared leave-one-out error or, with `scoring`, its prediction.
    lambda_ : float or ndarray of shape (n_targets,)
        `alpha_` over the total weight: the penalty beside the mean squared error.
    validation_curve_ : ValidationCurve
    held_out_predictions_ : ndarray of y's shape
        Each row's prediction at `alpha_` by the model fitted without it, or without its fold.
    degrees_of_freedom_ : float or ndarray of shape (n_targets,)
    rank_ : int
        Of X, centred if there is an intercept.
    report_ : Report
    risk_, risk_curve_ : RiskEstimate
        Noise, bias and variance at `lambda_`, and along the validation curve.
    variance_shares_ : VarianceShares
        The noise and the share that the columns explain, on wide data without `cv`.
    diagnosis_ : Page
    group_names_ : list
        With `feature_groups`, as are the next three: the labels in order of appearance.
    feature_groups_ : ndarray of shape (n_features,)
        Each column's position in `group_names_`.
    group_alphas_, group_degrees_of_freedom_ : ndarray of shape (n_groups,) or (n_targets, n_groups)
        A group that has shrunk to nothing has an infinite alpha. `alpha_` is the least of them.
    """

    held_out_predictions_: np.ndarray
    group_names_: list[Any]
    feature_groups_: np.ndarray
    group_alphas_: np.ndarray
    group_degrees_of_freedom_: np.ndarray

    _fold_scoring = "r2"

    def __init__(
        self,
        alphas: ArrayLike | None = None,
        *,
        fit_intercept: bool = True,
        scoring: str | Callable[..., float] | None = None,
        cv: Any = None,
        gcv_mode: str | None = None,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
        standardize: bool = False,
        criterion: str = "loo",
        one_standard_error: bool = False,
        store_held_out: bool = False,
        store_diagnosis: bool = False,
        features: Any = None,
        penalty_factor: ArrayLike | None = None,
        feature_groups: Any = None,
        device: str | None = None,
    ) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.scoring = scoring
        self.cv = cv
        self.gcv_mode = gcv_mode
        self.store_cv_results = store_cv_results
        self.alpha_per_target = alpha_per_target
        self.standardize = standardize
        self.features = features
        self.penalty_factor = penalty_factor
        self.feature_groups = feature_groups
        self.device = device
        self.criterion = criterion
        self.one_standard_error = one_standard_error
        self.store_held_out = store_held_out
        self.store_diagnosis = store_diagnosis

    def fit(
        self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Chooses alpha and fits with it. `params` are `groups` for the folds, or are routed.

        Without y, X gives batches of (X, y) or (X, y, sample_weight), or is a `Summary`, on which
        GCV stands in for leave-one-out as it does in `partial_fit`.
        """
        if self._fit_apart(X, y, sample_weight, params):
            return self
        problem = self._check(X, y, sample_weight)
        if self.feature_groups is not None:
            return self._fit_groups(problem, params)
        return self._fit_one_penalty(problem, params)

    def _fit_one_penalty(
        self, problem: Problem, params: dict[str, Any], path: _core.Path | None = None
    ) -> Self:
        apart = bool(self.alpha_per_target) and problem.targets > 1
        judge = Judge.of_regression(problem.y, apart=apart)
        fit, found, held_out = self._tune(
            problem, judge, params, hold_out=self.store_held_out, path=path
        )
        if self.cv is None and self.alphas is None:
            warn_of_neighbours(problem, fit)
        if self.store_held_out:
            held_out = held_out.reshape(tuple(problem.y.shape))
            found["held_out_predictions_"] = stored_held_out(held_out, problem)
        return self._adopt(fit, problem, apart=apart, **found)

    def save(self, file: File) -> None:
        """Writes the model, whole or not at all, for `load`, the command line and C++."""
        if not hasattr(self, "group_alphas_"):
            return super().save(file)
        groups = _core.Groups(list(map(str, self.group_names_)), self.feature_groups_.tolist())
        tables = (np.atleast_2d(t).T for t in (self.group_alphas_, self.group_degrees_of_freedom_))
        return _core.GroupedModel(self._engine_model(), groups, *tables).save(file)

    @classmethod
    def load(cls, file: File) -> Self:
        """Reads a model that any interface saved: all that prediction needs, and its penalties."""
        grouped = _core.GroupedModel.load(file)
        return cls._from_groups(grouped) if grouped else super().load(file)

    @classmethod
    def _from_groups(cls, grouped: _core.GroupedModel) -> Self:
        loaded, names = cls._from_model(grouped.model), grouped.groups.names
        loaded.feature_groups = [names[number] for number in grouped.groups.of_terms]
        loaded.alpha_per_target = grouped.alphas.shape[1] > 1
        return loaded._replace_fit(loaded._fitted() | group_attributes(grouped, names))

    def predict_by_group(self, X: ArrayLike) -> np.ndarray:
        """Each group's part of the predictions, without `intercept_`, along a first axis."""
        if not hasattr(self, "group_names_"):
            raise ValueError("The model has no groups; fit it with feature_groups")
        coefficients = self._coefficients()
        rows, order = self._rows_to_predict(X, len(coefficients))
        parts = []
        for group in range(len(self.group_names_)):
            own = np.where(self.feature_groups_ == group, coefficients.T, 0).T
            parts.append(self._predict(rows, own if order is None else own[order], intercept=False))
        return np.stack(parts)

    def _fit_groups(self, problem: Problem, params: dict[str, Any]) -> Self:
        apart = bool(self.alpha_per_target) and problem.targets > 1
        score = self._engine_score(Judge.of_regression(problem.y, apart=apart))
        unused = ["alphas"] * (self.alphas is not None)
        unused += ["scoring"] * (self.scoring is not None and (self.cv is None or score is None))
        unused += [name for name in _NEED_ONE_PENALTY if getattr(self, name)]
        unused += ["criterion"] * (self.criterion not in ("loo", "evidence" * (self.cv is None)))
        if unused or score is None:
            raise ValueError(
                "feature_groups finds its penalties by the evidence, or on `cv` by a score that "
                f"the engine computes, and cannot take {unused}\nhint: leave those out"
            )
        to_splitter = self._route(problem, params)[1]
        folds = _core.Folds() if self.cv is None else make_folds(self.cv, problem, to_splitter)
        objective, count = self._objective(problem), problem.X.shape[1]
        names = [] if problem.feature_names is None else list(problem.feature_names)
        if objective.map:
            names = objective.map.term_names(names_or_numbers(problem.feature_names, count))
        labels, of_terms = read_groups(self.feature_groups, len(names) or count, names)
        groups = _core.Groups(list(map(str, labels)), of_terms)
        result = _core.fit_groups(
            problem.data, objective, groups, self._tuning([], apart, folds, score)
        )
        found = group_attributes(result.grouped, labels)
        found["best_score_"] = -(result.scores if apart else result.joint_score)
        return self._adopt(result.fit, problem, apart=apart, **found)

    def _penalty_choice(self) -> _core.PenaltyChoice:
        groups = self.feature_groups_.tolist() if hasattr(self, "feature_groups_") else []
        return _core.PenaltyChoice(self.alphas is None or np.size(self.alphas) > 1, groups)

    def _fitted_objective(self) -> _core.Objective:
        objective = self._objective()
        if not hasattr(self, "group_alphas_"):
            return objective
        if self.group_alphas_.ndim > 1:
            raise ValueError(
                "Inference needs penalties that the targets share\n"
                "hint: fit the target of interest alone"
            )
        if np.isinf(self.alpha_):
            return objective
        # Any larger factor leaves the coefficients as near to 0 as rounding can tell.
        factors = np.minimum(self.group_alphas_ / self.alpha_, 1e20)[self.feature_groups_]
        given = objective.penalty_factors
        objective.penalty_factors = factors * given if len(given) else factors
        return objective
