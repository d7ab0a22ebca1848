"""How the ridge estimators fit on summaries and batches, and go on with `partial_fit`."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from ridgeback import _batches, _core
from ridgeback._base import LinearEstimator, LinearModel
from ridgeback._batches import Batch, Batches, Code, as_given
from ridgeback._parameters import check_parameters, check_penalties
from ridgeback._results import Found
from ridgeback._summary import Summary
from ridgeback._tuned import TunedRidge

# With any other value, these parameters need all the rows at once.
_ROWLESS = {
    "features": (None,),
    "feature_groups": (None,),
    "cv": (None,),
    "scoring": (None,),
    "store_cv_results": (False,),
    "store_held_out": (False,),
    "store_diagnosis": (False,),
    "device": (None, "cpu"),
}
_KNOWN_UNSOLVED = ("feature_names_in_", "target_names_", "calibration_")
_Method = TypeVar("_Method")


def only_if(check: Callable[[Any], bool]) -> Callable[[_Method], _Method]:
    """scikit-learn's `available_if`, which by itself hides the method's type."""
    return available_if(check)


def can_go_on(estimator: "Streaming") -> bool:
    return estimator._why_not_go_on() is None


class Streaming(LinearEstimator):
    """Keeps the summary of the rows so far, and solves when a fitted attribute is first read."""

    _summary: Summary

    @property
    def summary_(self) -> Summary:
        """A copy of the summary of the rows so far; not after a fit on arrays."""
        if "_summary" not in self.__dict__:
            raise AttributeError(
                "summary_ comes with partial_fit, or a fit on batches or a summary"
            )
        return self._summary.copy()

    def __getattr__(self, name: str) -> Any:
        if name == "partial_fit" and (reason := self._why_not_go_on()):
            raise AttributeError(f"This {type(self).__name__} has no partial_fit: {reason}")
        is_answer = name == "_risks" or (name[-1:] == "_" and name[0] != "_")
        if is_answer and name not in _KNOWN_UNSOLVED:
            self._solve_if_waiting()
        return object.__getattribute__(self, name)

    def _solve_if_waiting(self) -> None:
        state = self.__dict__
        if (parameters := state.get("_unsolved")) is None:
            return
        found = self._with(parameters)._fitted_on(self._summary)
        # Nothing is taken away, as another thread may be predicting.
        state.update(found, _fitted_names=(*state["_fitted_names"], *found))
        state.pop("_unsolved", None)

    def _parameters(self) -> dict[str, Any]:
        fitted = (*self.__dict__.get("_fitted_names", ()), "_fitted_names")
        return {name: value for name, value in self.__dict__.items() if name not in fitted}

    def _with(self, parameters: dict[str, Any]) -> Self:
        """An unfitted estimator of this class."""
        other = object.__new__(type(self))
        other.__dict__.update(parameters)
        return other

    def _why_rows_are_needed(self) -> str | None:
        for name, harmless in _ROWLESS.items():
            value = self.__dict__.get(name, harmless[0])
            if not (isinstance(value, str | bool | np.bool_ | None) and value in harmless):
                return f"with `{name}` set, a fit needs all the rows at once\nhint: leave it out"
        return None

    def _why_not_go_on(self) -> str | None:
        if "_fitted_names" in self.__dict__ and "_summary" not in self.__dict__:
            return (
                "a fit on arrays or a saved model keeps nothing of its rows to go on from\n"
                "hint: start a new estimator with partial_fit, or with fit([(X, y)])"
            )
        return self._why_rows_are_needed()

    def _check_parameters(self) -> None:
        check_parameters(self, self.__dict__)
        for name in ("alpha", "alphas"):
            if name in self.__dict__ and (name == "alpha" or self.__dict__[name] is not None):
                check_penalties(self, name, self.__dict__[name])

    def _go_on(self, batch: Batch, code: Code, known: Found) -> Self:
        """Takes in a batch. The answer will be that of today's parameters."""
        summary = self.__dict__.get("_summary") or Summary()
        self._take_in(summary, batch, code)
        known = known | {"_summary": summary}
        if summary.n_samples:
            known |= {"_unsolved": self._parameters(), "n_features_in_": summary.n_features}
            names = {
                "feature_names_in_": summary.feature_names,
                "target_names_": summary.target_names,
            }
            known |= {name: value for name, value in names.items() if value is not None}
        return self._replace_fit(known) if summary.n_samples or "classes_" in known else self

    def _take_in(self, summary: Summary, batch: Batch, code: Code) -> None:
        summary.update(*code(batch))

    def _batches_in(self, X: Any, y: Any, sample_weight: Any) -> Batches | None:
        if y is None:
            batches = _batches.given_batches(X)
            if batches and sample_weight is not None:
                raise ValueError("Batches carry their own weights; give each as (X, y, weights)")
            return batches
        if self._why_rows_are_needed() or getattr(self, "probability", False):
            return None
        return _batches.converted_batches(X, y, sample_weight)

    def _fit_apart(self, X: Any, y: Any, sample_weight: Any, params: Any = None) -> bool:
        """Fits if X is a summary or is read in batches, and says whether it was."""
        if type(X) is np.ndarray:
            return False
        is_summary = isinstance(X, Summary)
        batches = None if is_summary else self._batches_in(X, y, sample_weight)
        if not (is_summary or batches):
            return False
        self._check_parameters()
        if params:
            raise ValueError(f"{sorted(params)} need all the rows at once; leave them out")
        if reason := self._why_rows_are_needed():
            raise ValueError(f"{type(self).__name__} cannot fit on batches or a summary: {reason}")
        solver = self._with(self._parameters())
        if batches:
            code, known = solver._coding(batches)
            found = solver._fitted_in(batches, code) | known
        elif isinstance(self, LinearModel) and y is None and sample_weight is None:
            found = solver._fitted_on(X.copy())
        else:
            raise ValueError(
                "A summary holds the targets and weights of a regression; give it alone, to a "
                "regressor"
            )
        self._replace_fit(found)
        return True

    def _coding(self, batches: Batches) -> tuple[Code, Found]:
        """What turns a batch into that of a regression, and the attributes learnt on the way."""
        return as_given, {}

    def _fitted_in(self, batches: Batches, code: Code) -> Found:
        return self._fitted_on(batches.summarise(code))

    def _fitted_on(self, summary: Summary) -> Found:
        """The fitted attributes. This and the last change the estimator, so they run on a copy."""
        self._solve(summary)
        return self._found(summary)

    def _found(self, summary: Summary) -> Found:
        return self._fitted() | {"_summary": summary}

    def _solve(self, summary: Summary) -> None:
        raise NotImplementedError


class StreamingRegressor(Streaming):
    @only_if(can_go_on)
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Takes in more rows, and gives the answer of one fit on all so far when it is asked for.

        If the batch is refused, nothing changes.
        """
        self._check_parameters()
        return self._go_on(Batch(X, y, sample_weight), as_given, {})


class StreamingTuned(Streaming, TunedRidge):
    """Tunes by leave-one-out where the batches can be read again; on a summary GCV stands in."""

    def _fitted_in(self, batches: Batches, code: Code) -> Found:
        if self.criterion != "loo":
            return super()._fitted_in(batches, code)
        batches.require_replay("Leave-one-out", "use criterion='gcv'")
        scorer = batches.factor(self._with(self._parameters())._objective, code)
        self._tune_on(scorer.summary, lambda tuning: _batches.tune(batches, scorer, tuning))
        return self._found(scorer.summary)

    def _solve(self, summary: Summary) -> None:
        if self.criterion == "loo":
            self.criterion = "gcv"
        objective, untold = self._objective(), _core.Penalties()
        self._tune_on(summary, lambda tuning: summary._engine.fit(objective, untold, tuning))

    def _tune_on(self, summary: Summary, tune: Any) -> None:
        problem = summary._outline()
        grid = [] if self.alphas is None else check_penalties(self, "alphas", self.alphas)
        apart = bool(getattr(self, "alpha_per_target", False)) and problem.targets > 1
        fit = tune(self._tuning(grid, apart, _core.Folds(), _core.Score.squared_error))
        self._adopt(
            fit, problem, apart=apart, _risks=None, **self._selected(fit, problem, grid, apart)
        )
