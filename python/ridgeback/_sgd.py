"""Least squares by one pass of averaged stochastic gradients."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from ridgeback import _core
from ridgeback._base import LinearModel
from ridgeback._inputs import Problem
from ridgeback._parameters import seed_from


class AveragedSGDRegressor(LinearModel):
    """One pass over the rows, in O(n_features) memory, with nothing to tune.

    Columns are centred and scaled as the rows arrive, and the step follows from them. Averaging the
    iterates takes the place of a penalty.

    Parameters
    ----------
    fit_intercept : bool
    step : float or None
        A given γ runs the textbook's iteration: unscaled columns, and the iterates' plain mean.
    shuffle : bool
        Take each call's rows in a random order, which sorted rows need.
    random_state : int, RandomState or None
        Fixes that order. None is 0, so a fit is repeatable.
    features : a map from ridgeback.features, or None
        It learns from the rows of the first call.

    Attributes
    ----------
    coef_, intercept_, n_features_in_, feature_names_in_
        As in scikit-learn.
    n_samples_seen_ : int
        The rows of positive weight, over all calls of `partial_fit`.
    report_ : Report
    """

    standardize = False  # There is no penalty for it to act on.
    n_samples_seen_: int
    _state: _core.SgdState

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        step: float | None = None,
        shuffle: bool = True,
        random_state: Any = None,
        features: Any = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.step = step
        self.shuffle = shuffle
        self.random_state = random_state
        self.features = features

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Starts anew, and makes one pass. y is a vector or has one column for each target."""
        problem = self._check(X, y, sample_weight)
        return self._advance(_core.SgdState(), problem, self._objective(problem))

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Continues the pass with more rows. If they are refused, nothing changes."""
        if not hasattr(self, "coef_"):
            return self.fit(X, y, sample_weight)
        if not hasattr(self, "_state"):
            raise ValueError(
                "This model has coefficients but no pass to continue, as a saved model holds only "
                "what prediction needs; call fit, or use pickle to keep a pass"
            )
        problem = self._check(X, y, sample_weight)
        validate_data(self, X, reset=False, skip_check_array=True)
        problem = problem._replace(
            feature_names=getattr(self, "feature_names_in_", None),
            target_names=getattr(self, "target_names_", None),
        )
        objective = self._objective()
        if self._map:
            objective.map = self._map
        return self._advance(self._state, problem, objective)

    def _advance(self, state: _core.SgdState, problem: Problem, objective: _core.Objective) -> Self:
        step = None if self.step is None else float(self.step)
        fit, state = _core.partial_fit_sgd(
            state, problem.data, objective, step, bool(self.shuffle), seed_from(self.random_state)
        )
        return self._adopt(fit, problem, apart=False, _state=state, n_samples_seen_=state.rows)
