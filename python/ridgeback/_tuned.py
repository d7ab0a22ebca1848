"""How the ridge regressor and the ridge classifier choose their penalty."""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import check_scoring, get_scorer
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from ridgeback import _core, _scoring
from ridgeback._base import LinearEstimator, by_target
from ridgeback._devices import on_host, result_type
from ridgeback._diagnosis import diagnose
from ridgeback._folds import make_folds
from ridgeback._inputs import Problem
from ridgeback._parameters import CRITERIA, check_penalties
from ridgeback._results import (
    Found,
    GridEdgeWarning,
    ValidationCurve,
    VarianceShares,
    present,
    warn,
    warn_of_copies,
    warn_of_outliers,
    warn_of_search,
)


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


def stored_held_out(predictions: np.ndarray, problem: Problem) -> np.ndarray:
    """Held-out predictions in X's type, with a warning if some rows have none."""
    if untested := int(np.isnan(predictions.reshape(len(predictions), -1)[:, 0]).sum()):
        warn(f"No fold tests {untested} row(s), so what is held out for them is NaN", UserWarning)
    return predictions.astype(result_type(problem.X), copy=False)


class TunedRidge(LinearEstimator):
    """Tunes in the engine if it knows the score, else by a scorer on its held-out predictions."""

    alphas: Any
    scoring: str | Callable[..., float] | None
    cv: Any
    store_cv_results: bool
    one_standard_error: bool
    criterion = "loo"
    store_diagnosis = False
    best_score_: Any
    cv_results_: np.ndarray
    validation_curve_: ValidationCurve

    _fold_scoring: str  # What folds judge by when there is no `scoring`.

    @property
    def _classifies(self) -> bool:
        return isinstance(self, ClassifierMixin)

    @property
    def _terms_name(self) -> str:
        return "X" if self.features is None else "terms(X)"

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

    def _tune(
        self,
        problem: Problem,
        judge: _scoring.Judge,
        params: dict[str, Any],
        *,
        hold_out: bool = False,
        path: _core.Path | None = None,
    ) -> tuple[_core.Fit, Found, Any]:
        """The fit, its attributes and, if asked for, its held-out predictions: rows × targets.

        `path` is the problem's, if there is one already.
        """
        to_scorer, to_splitter = self._route(problem, params)
        # The engine's scores are weighted, and routing may keep the weights from the scorer.
        is_weighted_alike = problem.weights is None or "sample_weight" in to_scorer
        score, apart = self._engine_score(judge) if is_weighted_alike else None, judge.apart
        self._check_combination(problem, score)
        grid = [] if self.alphas is None else check_penalties(self, "alphas", self.alphas)
        folds = _core.Folds()
        if self.cv is not None:
            split = problem._replace(y=judge.truth)
            folds = make_folds(self.cv, split, to_splitter, stratify=self._classifies)
            if self.scoring is None and score == _core.Score.r2 and folds.tests_single_rows():
                warn(
                    "R² is not defined on a fold of one row, so alpha is chosen by the squared "
                    "error; to do so without this warning, set scoring='neg_mean_squared_error'",
                    UndefinedMetricWarning,
                )
                score = _core.Score.squared_error

        # With the factorisation at hand, the regressor also gets the split of its error.
        for_risks = hold_out and self.cv is None and not self._classifies
        needs_path = self.store_cv_results or self.store_diagnosis or for_risks
        if score is not None and path is None and not needs_path:
            objective = self._objective(problem, may_factor=not self._classifies)
            tuning = self._tuning(grid, apart, folds, score)
            held_out = None
            found: Found = {"_risks": None}
            if hold_out:
                fit, held_out = _core.tune_and_hold_out(problem.data, objective, tuning)
            else:
                fit, found["_risks"], shares = _core.tune(problem.data, objective, tuning)
                if len(shares.noise) and not self._classifies:
                    found["variance_shares_"] = VarianceShares.of(shares, problem.y)
            return fit, found | self._selected(fit, problem, grid, apart), held_out

        objective = self._objective(problem)
        if path is None:
            path = _core.Path(problem.data, objective, merge_copies=not grid and self.cv is None)
        if score is None:
            outliers = [] if grid else path.dictating_rows(folds)
            if not grid:
                warn_of_copies(path.copies)
                warn_of_outliers(outliers, problem, self._terms_name)
            curve_at = partial(
                _scoring.curve_of_scorer,
                path,
                problem,
                objective,
                None if self.cv is None else folds,
                outliers,
                verdict=judge.using(self._scorer(), to_scorer),
            )
            if grid:
                curve = curve_at(grid)
                points = _scoring.best_points(curve)
            else:
                curve, points = _scoring.search(path, curve_at, apart=apart)
            alphas, best_score = self._choose(curve, points, grid, apart)
            fit = path.fit(_core.Penalties.alphas(alphas))
            found = {"validation_curve_": curve, "best_score_": best_score}
        else:
            fit = path.tune(self._tuning(grid, apart, _core.Folds(folds), score))
            found = self._selected(fit, problem, grid, apart)
            outliers = present(fit.selection).outliers
        found |= self._stored(path, problem, fit, found["validation_curve_"])
        if not hold_out:
            return fit, found, None
        chosen = _core.Penalties.alphas(fit.model.alphas.tolist())
        if self.cv is None:
            held_out = path.held_out_per_target(chosen)
        else:
            held_out = _core.held_out_on_folds(problem.data, objective, folds, chosen)
        held_out[[outlier.row for outlier in outliers]] = np.nan
        return fit, found, held_out

    def _engine_score(self, judge: _scoring.Judge) -> _core.Score | None:
        if self.scoring is None and self.cv is None:
            return _core.Score.squared_error
        name = self._fold_scoring if self.scoring is None else self.scoring
        return judge.engine_scores.get(name) if isinstance(name, str) else None

    def _check_combination(self, problem: Problem, score: _core.Score | None) -> None:
        if len(problem.y) == 1:
            raise ValueError("Choosing alpha needs 2 rows or more, and X has 1 sample; use Ridge")
        if self.cv is not None and self.store_cv_results:
            raise ValueError(
                "cv!=None and store_cv_results=True are incompatible; store_held_out=True keeps "
                "the folds' predictions at the chosen alpha"
            )
        if self.cv is None and self.one_standard_error and score in (None, _core.Score.correlation):
            raise ValueError(
                "one_standard_error=True needs a standard error, and this scorer gives one only "
                "across folds; set cv, or drop scoring"
            )
        if self.criterion != "loo" and (self.cv is not None or self.scoring is not None):
            raise ValueError(
                f"criterion={self.criterion!r} and scoring or cv each say how to choose alpha; "
                "drop one"
            )

    def _route(self, problem: Problem, params: dict[str, Any]) -> tuple[Found, Found]:
        """The scorer's metadata and the splitter's."""
        if params.get("groups", 0) is None:
            del params["groups"]
        if "groups" in params and self.cv is None:
            raise ValueError("groups keep rows together in folds, and there are none; set cv")
        routing = _routing_enabled()
        groups = {}
        if "groups" in params and (not routing or isinstance(self.cv, Integral)):
            groups["groups"] = params.pop("groups")
        if params and not routing:
            raise ValueError(
                f"{type(self).__name__}.fit got {sorted(params)}, which is only supported after "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        if problem.weights is not None:
            params["sample_weight"] = problem.weights
        if not routing:
            return params, groups
        routed = process_routing(self, "fit", **params)
        return routed["scorer"]["score"], groups or routed["splitter"]["split"]

    def _scorer(self) -> Any:
        if self.scoring is not None and self.scoring != "correlation":
            return check_scoring(self, self.scoring)
        if self.scoring is not None and self._classifies:
            raise ValueError("scoring='correlation' is for regression; try 'roc_auc'")
        scorer = get_scorer(self._fold_scoring)
        return scorer.set_score_request(sample_weight=True) if _routing_enabled() else scorer

    def _tuning(
        self, grid: list[float], apart: bool, folds: _core.Folds, score: _core.Score
    ) -> _core.Tuning:
        """It takes the splits out of `folds`."""
        candidates = _core.Penalties.alphas(grid)
        cautious = bool(self.one_standard_error)
        tuning = _core.Tuning(CRITERIA[self.criterion], candidates, apart, cautious)
        tuning.set_folds(folds, score)
        return tuning

    def _selected(self, fit: _core.Fit, problem: Problem, grid: list[float], apart: bool) -> Found:
        selection = present(fit.selection)
        warn_of_edges(grid, selection.targets_at_lowest, selection.targets_at_highest, apart)
        if not grid:
            warn_of_search(selection, problem, self._terms_name)
        score = selection.scores if apart else selection.joint_score
        if self.criterion != "evidence" and self.cv is None and self.scoring is None:
            # scikit-learn divides a weighted error by the rows, not by the total weight.
            score = score * (fit.total_weight / len(problem.y))
        criterion = self.criterion if self.scoring is None else "scoring"
        curve = ValidationCurve.of(selection.curve, criterion, problem.y)
        return {"validation_curve_": curve, "best_score_": -score}

    def _choose(
        self, curve: ValidationCurve, points: np.ndarray, grid: list[float], apart: bool
    ) -> tuple[list[float], Any]:
        """The alphas to fit with, and their score."""
        if len(set(grid)) > 1:
            best = curve.alphas[points]
            at_lowest = np.sum((best == min(grid)) & (best > 0))
            warn_of_edges(grid, int(at_lowest), int(np.sum(best == max(grid))), apart)
        if self.one_standard_error:
            points = _scoring.within_one_standard_error(curve, points)
        scores = curve.scores[points, np.arange(len(points))] if apart else curve.scores[points]
        return curve.alphas[points].tolist(), by_target(-scores, apart)

    def _stored(
        self, path: _core.Path, problem: Problem, fit: _core.Fit, curve: ValidationCurve
    ) -> Found:
        stored: Found = {}
        problem = problem._replace(y=on_host(problem.y), weights=on_host(problem.weights))
        if not self._classifies:
            stored["_risks"] = _core.estimate_risks(path, fit, curve.lambdas)
            is_wide = (
                fit.model.features + 1 >= len(problem.y) - path.copies and problem.targets <= 64
            )
            if is_wide and (path.copies or not _core.count_copies(problem.data)):
                stored["variance_shares_"] = VarianceShares.of(path.variance_shares(), problem.y)
        if self.store_diagnosis:
            stored["diagnosis_"] = diagnose(path, problem, fit)
        if self.store_cv_results:
            results = _scoring.held_out_predictions(path, curve.alphas.tolist(), problem.y)
            if self.scoring is None:
                results -= problem.y[..., np.newaxis]
                results **= 2
                if problem.weights is not None:
                    np.multiply(results.T, problem.weights, out=results.T)
            stored["cv_results_"] = results.astype(result_type(problem.X), copy=False)
        return stored
