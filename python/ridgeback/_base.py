"""What the linear estimators share: fitted attributes, prediction and saved models."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from ridgeback import _core
from ridgeback._devices import beside, device_for, dtype_of, on_host
from ridgeback._inputs import (
    Problem,
    as_floats,
    check_problem,
    check_rows_to_predict,
    check_weights,
    names_or_numbers,
)
from ridgeback._pages import File
from ridgeback._parameters import check_parameters
from ridgeback._results import Found, Report, warn, warn_of_shortfall
from ridgeback._scoring import REGRESSION_SCORES
from ridgeback.features import learn


def by_target(values: np.ndarray, apart: bool) -> Any:
    """An array if each target has its own value, else the shared number."""
    return values.copy() if apart else values.item(0)


def _vector(values: ArrayLike) -> np.ndarray:
    if isinstance(values, float):
        return np.array((values,))
    return np.array(on_host(values), dtype=np.float64).ravel()


def _model_attributes(
    model: _core.Model, X: Any = None, factors: Any = None, *, flat: bool, apart: bool
) -> dict[str, Any]:
    if factors:
        like = beside(X, factors.left)
        weights = {"_factors": (like, beside(X, factors.right)), "n_features_in_": len(like)}
    else:
        like = beside(X, model.coefficients)
        weights = {"coef_": like[:, 0] if flat else like.T, "n_features_in_": model.features}
    intercepts = beside(X, model.intercepts.astype(dtype_of(like)))
    return {
        **weights,
        "intercept_": intercepts[0] if flat else intercepts,
        "lambda_": by_target(model.lambdas, apart),
        "alpha_": by_target(model.alphas, apart),
        "_l1_ratio": model.l1_ratio,
        "_map": model.map,
    }


class LinearEstimator(BaseEstimator):
    """Predicts from `coef_` and `intercept_`, whoever set them."""

    fit_intercept: bool
    standardize: bool
    intercept_: Any
    lambda_: Any
    alpha_: Any
    n_features_in_: int
    feature_names_in_: np.ndarray
    target_names_: np.ndarray
    degrees_of_freedom_: Any
    rank_: int
    report_: Report
    _fitted_names: tuple[str, ...]

    # Above 1 only in a loaded model, whose coef_ then holds each feature's powers in turn.
    _degree = 1
    # The fitted feature map or kernel. Estimators that take maps have `features` as a parameter.
    _map: _core.FeatureMap | None = None
    features: Any = None
    penalty_factor: Any = None
    # On wide data with many targets, two matrices whose product is coef_.T.
    _factors: tuple[Any, Any] | None = None
    _coefficients_name = "coef_"
    # Estimators that can run on a GPU have this as a parameter.
    device: str | None = None
    # None unless the fitted penalty is the lasso's or the elastic net's.
    _l1_ratio: float | None = None
    # In a model of a formula: the way from the sum of the terms to the target's units.
    _response: tuple[str, float, float, float] | None = None
    # scikit-learn's ridge classes drop the targets' axis of coef_ for a y of one column.
    _flattens_one_column = True

    @cached_property
    def coef_(self) -> np.ndarray:
        """Set by the fit or, if that kept it as a product, formed when first read."""
        if not self._factors:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute 'coef_'")
        return beside(self._factors[0], _core.Factors(*self._factors).coefficients()).T

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predictions for the rows of X. The columns of a data frame are matched by name."""
        if self._factors and "coef_" not in self.__dict__:
            left, right = self._factors
            rows, order = self._rows_to_predict(X, len(left))
            factors = _core.Factors(left if order is None else left[order], right)
            intercepts = np.resize(_vector(self.intercept_), right.shape[1])
            return beside(rows, factors.predict(rows, intercepts, device_for(self.device, rows)))
        coefficients = self._coefficients()
        terms = len(coefficients)
        rows, order = self._rows_to_predict(X, terms)
        if order is not None:
            # Reordering the coefficients spares a copy of X.
            coefficients = coefficients[np.arange(terms).reshape(-1, self._degree)[order].ravel()]
        return self._predict(rows, coefficients)

    def terms(self, X: ArrayLike) -> np.ndarray:
        """The terms that `features` makes from the rows of X, a column for each coefficient."""
        fitted = self._fitted_map()
        return fitted.transform(self._rows_to_predict(X, 0)[0])

    def term_names(self) -> list[str]:
        """The names of those terms."""
        fitted = self._fitted_map()
        return fitted.term_names(
            names_or_numbers(vars(self).get("feature_names_in_"), fitted.features)
        )

    def _fitted_map(self) -> _core.FeatureMap:
        self._coefficients()
        if not self._map:
            raise ValueError("The model has no feature map, so its terms are the columns of X")
        return self._map

    def _rows_to_predict(self, X: ArrayLike, terms: int) -> tuple[Any, list[int] | None]:
        """X and, if its columns are left in another order, the feature that each is."""
        rows, order = check_rows_to_predict(self, X)
        features = self.n_features_in_ if self._map else terms // self._degree
        if rows.shape[1] != features:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{features} features as input."
            )
        if self._map and order is not None:
            return rows[:, np.argsort(order)], None
        return rows, order

    def _predict(
        self, rows: Any, coefficients: np.ndarray, *, intercept: bool = True
    ) -> np.ndarray:
        model = _core.Model(
            coefficients, self._degree, _vector(self.intercept_ if intercept else 0.0)
        )
        if self._map:
            model.map = self._map
        predictions = beside(rows, model.predict(rows, device_for(self.device, rows)))
        if self._response:
            return beside(rows, _core.respond(self._response, predictions))
        return predictions[:, 0] if coefficients.ndim == 1 else predictions

    def save(self, file: File) -> None:
        """Writes the model, whole or not at all, for `load`, the command line and C++."""
        self._engine_model().save(file)

    def _penalties(self) -> tuple[Any, Any]:
        """λ and alpha."""
        return getattr(self, "lambda_", 0), getattr(self, "alpha_", 0)

    def _engine_model(self) -> _core.Model:
        if self._response:
            raise ValueError(
                "The estimator is only part of a formula's model; save the whole, as `fit` or "
                "`ridgeback.load` returned it"
            )
        model = _core.Model(
            self._coefficients(),
            self._degree,
            _vector(self.intercept_),
            *map(_vector, self._penalties()),
        )
        model.feature_names = list(getattr(self, "feature_names_in_", ()))
        model.target_names = list(getattr(self, "target_names_", ()))
        model.l1_ratio = self._l1_ratio
        model.map = self._map
        return model

    @classmethod
    def load(cls, file: File) -> Self:
        """Reads a model that any interface saved: all that prediction needs, and its penalty."""
        return cls._from_model(_core.Model.load(file))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        alphas = model.alphas
        attributes = _model_attributes(model, flat=len(alphas) == 1, apart=len(set(alphas)) > 1)
        attributes["_degree"] = model.degree
        attributes["_response"] = _core.response_of(model)
        # The one column of `y ~ 1` stands in for no feature, and has no name to show.
        if model.feature_names and (not _core.formula_of(model) or _core.term_names(model)):
            attributes["feature_names_in_"] = np.array(model.feature_names, dtype=object)
        if model.target_names:
            attributes["target_names_"] = np.array(model.target_names, dtype=object)
        loaded = cls()._replace_fit(attributes)
        if "alpha" in vars(loaded):
            loaded.alpha = loaded.alpha_
        return loaded

    def _coefficients(self) -> np.ndarray:
        """terms × targets, or a vector."""
        if (coefficients := getattr(self, name := self._coefficients_name, None)) is None:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )
        return as_floats(coefficients, name).T

    def _check(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Problem:
        check_parameters(self, self.__dict__)
        return check_problem(X, y, sample_weight, self.device)

    def _objective(
        self, problem: Problem | None = None, *, may_factor: bool = False
    ) -> _core.Objective:
        """Estimators with `features` give the problem, from which the map learns."""
        objective = _core.Objective(bool(self.fit_intercept), bool(self.standardize))
        if may_factor:
            objective.may_factor_coefficients = True
        if self.penalty_factor is not None:
            objective.penalty_factors = _vector(self.penalty_factor)
        if problem and self.features is not None:
            objective.map = learn(self.features, problem)
        return objective

    def _fitted_objective(self) -> _core.Objective:
        """The one that gives the fitted model at its own penalty."""
        return self._objective()

    def _adopt(self, fit: _core.Fit, problem: Problem, *, apart: bool, **more: Any) -> Self:
        """Sets the fitted attributes from `fit` and `more`; `apart` if targets differ in alpha."""
        attributes = _model_attributes(
            fit.model, problem.X, fit.factors, flat=problem.y.ndim == 1, apart=apart
        )
        if problem.y.shape[1:] == (1,) and self._flattens_one_column:
            attributes["coef_"] = attributes["coef_"][0]
        if not self.fit_intercept:
            attributes["intercept_"] = 0.0
        if len(degrees_of_freedom := fit.degrees_of_freedom):
            attributes["degrees_of_freedom_"] = by_target(degrees_of_freedom, apart)
        if problem.feature_names is not None:
            attributes["feature_names_in_"] = problem.feature_names
        if problem.target_names is not None:
            attributes["target_names_"] = problem.target_names
        if fit.rank >= 0:  # Not every fit finds it.
            attributes["rank_"] = fit.rank
        report = Report.of(fit.report)
        attributes.update(more, report_=report)
        warn_of_shortfall(report)
        if problem.y.ndim == 2 and len(empty := np.flatnonzero(np.isnan(fit.model.intercepts))):
            warn(
                f"Target(s) {empty[:10].tolist()} have too few values, and predict NaN", UserWarning
            )
        return self._replace_fit(attributes)

    def _fitted(self) -> Found:
        """The attributes that the last fit set."""
        return {name: getattr(self, name) for name in self._fitted_names}

    def _replace_fit(self, attributes: dict[str, Any]) -> Self:
        """The one step that changes the estimator, so a failed fit leaves the last one whole."""
        state = self.__dict__
        for name in state.get("_fitted_names", ()):
            state.pop(name, None)
        state.update(attributes, _fitted_names=(*attributes, "coef_"))
        return self


class LinearModel(MultiOutputMixin, RegressorMixin, LinearEstimator):
    """A linear regressor."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², averaged over the targets."""
        predictions, y = on_host(self.predict(X)), on_host(y)
        if np.shape(y)[1:] > (1,) and (
            np.isnan(predictions[0]).any() or np.isnan(np.asarray(y, float)).any()
        ):
            return float(np.nanmean(self.score_targets(X, y, sample_weight)))
        return r2_score(y, predictions, sample_weight=on_host(sample_weight))

    def score_targets(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        scoring: str = "r2",
    ) -> np.ndarray:
        """Each target's "r2", "correlation" or negated error, on the rows where it is not NaN."""
        if scoring not in REGRESSION_SCORES:
            raise ValueError(f"scoring is {scoring!r}; give one of {list(REGRESSION_SCORES)}")
        truth = as_floats(on_host(y), "y")
        weights = check_weights(on_host(sample_weight), len(truth))
        predictions = on_host(self.predict(X))
        return _core.score_targets(truth, predictions, weights, REGRESSION_SCORES[scoring])
