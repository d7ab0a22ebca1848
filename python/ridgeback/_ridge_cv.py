"""Ridge regression that chooses its own penalty."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.metrics import check_scoring, get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from ridgeback import _core, _scoring
from ridgeback._base import LinearModel, by_target
from ridgeback._devices import dtype_of, on_host
from ridgeback._diagnosis import Diagnosable, diagnose
from ridgeback._folds import make_folds
from ridgeback._inference import InferenceMixin
from ridgeback._inputs import Problem
from ridgeback._parameters import CRITERIA, check_penalties
from ridgeback._results import GridEdgeWarning, ValidationCurve, warn
from ridgeback._ridge import Ridge

FOLD_SCORES = {
    None: _core.Score.r2,
    "r2": _core.Score.r2,
    "neg_mean_squared_error": _core.Score.squared_error,
    "neg_mean_absolute_error": _core.Score.absolute_error,
    "correlation": _core.Score.correlation,
}


def _routing_enabled() -> bool:
    return get_config()["enable_metadata_routing"]


def warn_of_edges(grid: list[float], at_lowest: int, at_highest: int, apart: bool) -> None:
    for count, end, pick in ((at_lowest, "smallest", min), (at_highest, "largest", max)):
        if count:
            whose = f" for {count} target(s)" if apart else ""
            warn(
                f"The best alpha{whose} is {pick(grid):g}, the {end} of those given; widen "
                "`alphas`, or leave it out to search the whole spectrum",
                GridEdgeWarning,
            )


class RidgeCV(Diagnosable, InferenceMixin, LinearModel):
    """Ridge regression with alpha chosen from the data, in place of scikit-learn's class.

    Parameters
    ----------
    alphas : array-like or None
        The candidates. With None, the search spans the spectrum and finds the optimum.
    fit_intercept : bool
    scoring : str, callable or None
        Choose by this scorer, applied to the held-out predictions.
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
        Each row's prediction at `alpha_` by the model fitted without it, in y's units.
    degrees_of_freedom_ : float or ndarray of shape (n_targets,)
    rank_ : int
        Of X, centred if there is an intercept.
    report_ : Report
    risk_, risk_curve_ : RiskEstimate
        Noise, bias and variance at `lambda_`, and along the validation curve.
    diagnosis_ : Page
    """

    best_score_: Any
    validation_curve_: ValidationCurve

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
        self.device = device
        self.criterion = criterion
        self.one_standard_error = one_standard_error
        self.store_held_out = store_held_out
        self.store_diagnosis = store_diagnosis

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Chooses alpha and fits with it. `params` are routed to the scorer and the splitter."""
        problem = self._check(X, y, sample_weight)
        self._check_combination(problem, params)
        grid = [] if self.alphas is None else check_penalties(self, "alphas", self.alphas)
        apart = bool(self.alpha_per_target) and problem.targets > 1
        if (
            self.cv is not None
            and not (params or callable(self.scoring) or self.store_diagnosis)
            and self.scoring in FOLD_SCORES
        ):
            tuning = self._tuning(grid, apart)
            tuning.set_folds(make_folds(self.cv, problem, {}), FOLD_SCORES[self.scoring])
            fit, _ = _core.tune(problem.data, self._objective(problem, may_factor=True), tuning)
            found = self._read_selection(fit, problem, grid, apart)
            return self._adopt(fit, problem, apart=apart, _risks=None, **found)
        by_criterion = self.scoring is None and self.cv is None
        stores = self.store_cv_results or self.store_held_out or self.store_diagnosis
        if by_criterion and not (stores or params):
            fit, risks = _core.tune(
                problem.data, self._objective(problem, may_factor=True), self._tuning(grid, apart)
            )
            found = self._read_selection(fit, problem, grid, apart)
            return self._adopt(fit, problem, apart=apart, _risks=risks, **found)

        path = _core.Path(problem.data, self._objective(problem))
        # Scorers and stored rows work on the host.
        problem = problem._replace(y=on_host(problem.y), weights=on_host(problem.weights))
        if problem.weights is not None:
            params["sample_weight"] = problem.weights
        if by_criterion:
            self._scorer_metadata(params)  # Refuses metadata that nothing asked for.
            fit = path.tune(self._tuning(grid, apart))
            found = self._read_selection(fit, problem, grid, apart)
        else:
            curve = self._score(
                path, problem, grid or _scoring.spanning_alphas(path), params, apart
            )
            alphas, best_score = self._choose(curve, grid, apart)
            fit = path.fit(_core.Penalties.alphas(alphas))
            found = {"validation_curve_": curve, "best_score_": best_score}
        found |= self._stored_rows(path, problem, fit, found["validation_curve_"])
        found["_risks"] = _core.estimate_risks(path, fit, found["validation_curve_"].lambdas)
        if self.store_diagnosis:
            found["diagnosis_"] = diagnose(path, problem, fit)
        return self._adopt(fit, problem, apart=apart, **found)

    def get_metadata_routing(self) -> MetadataRouter:
        """Routes the metadata of `fit` to the scorer and the splitter."""
        to_score = MethodMapping().add(caller="fit", callee="score")
        to_split = MethodMapping().add(caller="fit", callee="split")
        return (
            MetadataRouter(owner=self)
            .add_self_request(self)
            .add(scorer=self._scorer(), method_mapping=to_score)
            .add(splitter=self.cv, method_mapping=to_split)
        )

    def _check_combination(self, problem: Problem, params: dict[str, Any]) -> None:
        if params and not _routing_enabled():
            raise ValueError(
                f"RidgeCV.fit got {sorted(params)}, which is only supported after "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        if len(problem.y) == 1:
            raise ValueError("Choosing alpha needs 2 rows or more, and X has 1 sample; use Ridge")
        if self.cv is not None:
            for name in ("store_cv_results", "store_held_out"):
                if getattr(self, name):
                    raise ValueError(f"cv!=None and {name}=True are incompatible; drop one")
        elif self.scoring is not None and self.one_standard_error:
            raise ValueError(
                "one_standard_error=True needs a standard error, and a scorer gives one only "
                "across folds; set cv, or drop scoring"
            )
        if self.criterion != "loo" and (self.cv is not None or self.scoring is not None):
            raise ValueError(
                f"criterion={self.criterion!r} and scoring or cv each say how to choose alpha; "
                "drop one"
            )

    def _tuning(self, grid: list[float], apart: bool) -> _core.Tuning:
        candidates = _core.Penalties.alphas(grid)
        return _core.Tuning(
            CRITERIA[self.criterion], candidates, apart, bool(self.one_standard_error)
        )

    def _read_selection(
        self, fit: _core.Fit, problem: Problem, grid: list[float], apart: bool
    ) -> dict[str, Any]:
        selection = fit.selection
        warn_of_edges(grid, selection.targets_at_lowest, selection.targets_at_highest, apart)
        score = selection.scores if apart else selection.joint_score
        if self.criterion != "evidence" and self.cv is None:
            # scikit-learn divides a weighted error by the rows, not by the total weight.
            score = score * (fit.total_weight / len(problem.y))
        curve = ValidationCurve.of(selection.curve, self.criterion, problem.y)
        return {"validation_curve_": curve, "best_score_": -score}

    def _scorer(self) -> Any:
        if self.scoring is None and _routing_enabled():
            return get_scorer("r2").set_score_request(sample_weight=True)
        return check_scoring(self, self.scoring)

    def _scorer_metadata(self, params: dict[str, Any]) -> dict[str, Any]:
        if not _routing_enabled():
            return params
        return process_routing(self, "fit", **params)["scorer"]["score"]

    def _score(
        self,
        path: _core.Path,
        problem: Problem,
        alphas: list[float],
        params: dict[str, Any],
        apart: bool,
    ) -> ValidationCurve:
        if self.cv is None:
            metadata = self._scorer_metadata(params)
            return _scoring.score_held_out(
                path, alphas, problem.y, self._scorer(), metadata, apart=apart
            )
        if apart:
            raise ValueError("alpha_per_target=True with cv needs one of the built-in scores")
        ridge = Ridge(
            fit_intercept=self.fit_intercept,
            standardize=self.standardize,
            features=self.features,
            device=self.device,
        )
        if _routing_enabled():
            ridge.set_fit_request(sample_weight=True)
        search = GridSearchCV(
            ridge,
            {"alpha": alphas},
            scoring=self._scorer(),
            cv=self.cv,
            refit=False,
            error_score="raise",
        )
        search.fit(problem.X, problem.y, **params)
        return _scoring.curve_of_search(search, path.total_weight())

    def _choose(
        self, curve: ValidationCurve, grid: list[float], apart: bool
    ) -> tuple[list[float], Any]:
        """The alphas to fit with, and their score."""
        points = _scoring.best_points(curve)
        if len(set(grid)) > 1:
            best = curve.alphas[points]
            at_lowest = np.sum((best == min(grid)) & (best > 0))
            warn_of_edges(grid, int(at_lowest), int(np.sum(best == max(grid))), apart)
        if self.one_standard_error:
            points[0] = _scoring.within_one_standard_error(curve, points[0])
        scores = curve.scores[points, np.arange(len(points))] if apart else curve.scores[points]
        return curve.alphas[points].tolist(), by_target(-scores, apart)

    def _stored_rows(
        self, path: _core.Path, problem: Problem, fit: _core.Fit, curve: ValidationCurve
    ) -> dict[str, np.ndarray]:
        stored = {}
        y, dtype = problem.y, dtype_of(problem.X)
        if self.store_held_out:
            chosen = _core.Penalties.alphas(fit.model.alphas.tolist())
            predictions = path.held_out_per_target(chosen).reshape(y.shape)
            stored["held_out_predictions_"] = predictions.astype(dtype, copy=False)
        if self.store_cv_results:
            results = _scoring.held_out_predictions(path, curve.alphas.tolist(), y)
            if self.scoring is None:
                results -= y[..., np.newaxis]
                results **= 2
                if problem.weights is not None:
                    np.multiply(results.T, problem.weights, out=results.T)
            stored["cv_results_"] = results.astype(dtype, copy=False)
        return stored
