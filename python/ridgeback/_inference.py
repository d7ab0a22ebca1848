"""Standard errors, tests, intervals and influence for a fitted linear model."""

import threading
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from ridgeback import _core
from ridgeback._inputs import as_floats, check_problem, check_rows_to_predict, is_missing
from ridgeback._parameters import choice
from ridgeback._results import warn


class InferenceWarning(UserWarning):
    """Some figures of an inference are missing or mean little."""


class Intervals(NamedTuple):
    """Each has the shape of the model's predictions."""

    predictions: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    std_errors: np.ndarray | None  # The jackknife has none.


def _cluster_numbers(clusters: ArrayLike) -> np.ndarray:
    """Labels of any type as floats that are equal where they are, and NaN where missing."""
    labels = np.asarray(clusters)
    if labels.ndim != 1:
        raise ValueError(f"clusters has shape {labels.shape}; give one label for each row")
    if labels.dtype.kind in "biuf" and not np.any(np.abs(labels) >= 2**53):
        return labels.astype(np.float64)
    numbers: dict[Any, int] = {}
    return np.array(
        [
            np.nan if is_missing(label) else numbers.setdefault(label, len(numbers))
            for label in labels.tolist()
        ],
        dtype=np.float64,
    )


def rows_in_fitted_order(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    rows, order = check_rows_to_predict(estimator, X)
    return rows if order is None else rows[:, np.argsort(order)]


def _figure(name: str) -> Any:
    return property(lambda self: self._by_target([getattr(t, name) for t in self._tables]))


class Inference:
    """The result of `model.inference`. It prints as a regression table.

    With a given penalty, the errors and tests are those of a biased estimator about its own mean,
    and `credible_intervals` speak of the true coefficients. With a penalty that the rows chose,
    the errors and tests are least squares', and the posterior allows for the choice. Where `coef_`
    has an axis of targets, so has each attribute. The result borrows X and y, so leave them
    unchanged while it is in use.

    Attributes
    ----------
    names, coefficients, std_errors, t_values, p_values
        The intercept comes first, if there is one.
    tested_coefficients : ndarray
        What the errors and tests belong to: least squares' if the penalty was chosen, and
        otherwise `coefficients`.
    identified : ndarray of bool
        False where the data cannot tell the coefficient from others. It then has no t or p value.
    posterior_means, posterior_errors : ndarray
        The centres and scales of the posterior's Student distributions.
    observations, clusters, df_model, df_resid, df_tests
    residual_deviation, r_squared, adjusted_r_squared, f_value, f_p_value, log_likelihood, aic, bic
    covariance : ndarray
    leverage, cooks_distance : ndarray of y's shape
        These three are computed when first used.
    """

    coefficients: np.ndarray = _figure("coefficients")
    tested_coefficients: np.ndarray = _figure("tested_coefficients")
    identified: np.ndarray = _figure("identified")
    std_errors: np.ndarray = _figure("std_errors")
    t_values: np.ndarray = _figure("t_values")
    p_values: np.ndarray = _figure("p_values")
    posterior_means: np.ndarray = _figure("posterior_means")
    posterior_errors: np.ndarray = _figure("posterior_errors")
    observations = _figure("observations")
    clusters = _figure("clusters")
    df_model = _figure("df_model")
    df_resid = _figure("df_resid")
    df_tests = _figure("df_tests")
    residual_deviation = _figure("residual_deviation")
    r_squared = _figure("r_squared")
    adjusted_r_squared = _figure("adjusted_r_squared")
    f_value = _figure("f_value")
    f_p_value = _figure("f_p_value")
    log_likelihood = _figure("log_likelihood")
    aic = _figure("aic")
    bic = _figure("bic")

    def __init__(
        self,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        cov: str | None,
        clusters: ArrayLike | None,
        weights_are: str,
    ) -> None:
        if estimator._response:
            raise ValueError(
                "This model's formula transforms its target or guards its predictions; use "
                "`ridgeback fit --formula FORMULA --inference`"
            )
        self._model = estimator._engine_model()
        if self._model.degree > 1:
            raise ValueError("This model has powers; use `ridgeback fit --poly N --inference`")
        if getattr(estimator, "positive", False):
            raise ValueError("These errors do not hold under a constraint; fit with positive=False")
        # An iteration stops short of the exact solution, which the table then describes.
        self._iterated = hasattr(estimator, "report_") and estimator.report_.method in ("cg", "sgd")
        # The estimator may be fitted anew while this result lives.
        self._estimator = clone(estimator)
        if hasattr(estimator, "feature_names_in_"):
            self._estimator.feature_names_in_ = estimator.feature_names_in_
        self._flat = np.ndim(estimator.coef_) == 1
        problem = check_problem(rows_in_fitted_order(self._estimator, X), y, sample_weight)
        weight_kind = choice("weights_are", weights_are, _core.WeightKind.__members__)
        self.cov = cov or ("classical" if clusters is None else "cluster")
        self._clusters = None if clusters is None else _cluster_numbers(clusters)
        objective = estimator._fitted_objective()
        if self._model.map:
            objective.map = self._model.map
        path = _core.Path(problem.data, objective)
        # The penalty is infinite if every group of columns has shrunk to nothing.
        alphas = np.nan_to_num(self._model.alphas, posinf=1e150).tolist()
        self._fit = (path, _core.Penalties.alphas(alphas), weight_kind)
        self._choice: _core.PenaltyChoice = estimator._penalty_choice()
        self._lock = threading.Lock()  # The engine's path serves one thread at a time.
        self._tables = self._infer(with_matrix=False)

        features = [f"x{j + 1}" for j in range(self._model.features)]
        self.names = ["Intercept"] if estimator.fit_intercept else []
        features = self._model.feature_names or features
        self.names += self._model.map.term_names(features) if self._model.map else features
        targets = ["y"] if problem.targets == 1 else [f"y{k + 1}" for k in range(problem.targets)]
        self._target_names = self._model.target_names or targets
        for message in dict.fromkeys(text for table in self._tables for text in table.warnings):
            warn(message, InferenceWarning)

    def confidence_intervals(self, level: float = 0.95) -> np.ndarray:
        """The lower and upper end for each coefficient, from `std_errors`."""
        return self._by_target([table.confidence_intervals(level) for table in self._tables])

    def credible_intervals(self, level: float = 0.95) -> np.ndarray:
        """The same from the posterior, with the penalty as the prior."""
        return self._by_target([table.credible_intervals(level) for table in self._tables])

    def prediction_intervals(
        self,
        X: ArrayLike,
        kind: str = "classical",
        level: float = 0.95,
        *,
        sample_weight: ArrayLike | None = None,
        of_mean: bool = False,
    ) -> Intervals:
        """Intervals for new observations at the rows of X, or with `of_mean` for their means.

        `kind` is "classical", "bayesian" or "jackknife", which assumes nothing of the noise's
        distribution. `sample_weight` holds the new rows' precisions, by default the median of the
        training rows'. `cov` has no effect here.
        """
        rows = rows_in_fitted_order(self._estimator, X)
        weights = None
        if sample_weight is not None:
            scalar = np.ndim(sample_weight) == 0
            each = np.full(rows.shape[0], sample_weight) if scalar else sample_weight
            weights = as_floats(each, "sample_weight")
        chosen = choice("kind", kind, _core.IntervalKind.__members__)
        found = _core.predict_intervals(
            self._model, self._uncertainties, rows, chosen, level, bool(of_mean), weights
        )
        ends = map(self._by_row, (found.predictions, found.lower, found.upper))
        errors = self._by_row(found.std_errors) if found.std_errors.size else None
        return Intervals._make([*ends, errors])

    def summary(self, level: float = 0.95) -> str:
        """The table, with intervals at this level."""
        pairs = zip(self._tables, self._target_names, strict=True)
        return "\n".join(table.table(target, self.names, level) for table, target in pairs)

    def __repr__(self) -> str:
        return self.summary().rstrip()

    @cached_property
    def covariance(self) -> np.ndarray:
        return self._by_target([table.covariance_matrix for table in self._infer(with_matrix=True)])

    @property
    def leverage(self) -> np.ndarray:
        return self._by_row(self._influence.leverages)

    @property
    def cooks_distance(self) -> np.ndarray:
        return self._by_row(self._influence.cooks_distances)

    @cached_property
    def _influence(self) -> _core.RowInfluence:
        with self._lock:
            return _core.influence(*self._fit)

    @cached_property
    def _uncertainties(self) -> _core.Uncertainties:
        with self._lock:
            return _core.uncertainties(*self._fit, self._choice)

    def _infer(self, *, with_matrix: bool) -> list[_core.Inference]:
        to_match = None if self._iterated else self._model
        with self._lock:
            return _core.infer(
                *self._fit, str(self.cov), self._clusters, to_match, with_matrix, self._choice
            )

    def _by_target(self, values: list[Any]) -> Any:
        return np.array(values)[0] if self._flat else np.array(values)

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        return values[:, 0] if self._flat else values


class InferenceMixin:
    """For the estimators whose fit is least squares or ridge regression."""

    def _penalty_choice(self) -> _core.PenaltyChoice:
        return _core.PenaltyChoice(was_chosen=False, groups=[])

    def inference(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        cov: str | None = None,
        *,
        clusters: ArrayLike | None = None,
        weights_are: str = "precisions",
    ) -> Inference:
        """Standard errors, tests and intervals, given the data that the model was fitted on.

        Parameters
        ----------
        cov : "classical", "HC0", "HC1", "HC2", "HC3" or "cluster"
            By default classical, or clustered if there are `clusters`.
        clusters : array-like
            A label of any type for each row.
        weights_are : "precisions" or "counts"
            Whether a row of weight w is one observation with 1/w of the noise's variance, or
            stands for w equal observations.
        """
        return Inference(self, X, y, sample_weight, cov, clusters, weights_are)
