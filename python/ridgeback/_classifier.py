"""Classification by ridge regression on targets of −1 and +1."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from ridgeback import _core
from ridgeback._batches import Batch, Batches, Code
from ridgeback._devices import beside, labels_beside, labels_on_host, on_host
from ridgeback._inputs import Problem, check_weights
from ridgeback._labels import Labels
from ridgeback._pages import File
from ridgeback._parameters import SOLVERS, check_penalties
from ridgeback._ridge import solve_ridge, solver_attributes
from ridgeback._scoring import Judge
from ridgeback._streaming import Streaming, StreamingTuned, can_go_on, only_if
from ridgeback._summary import count_rows
from ridgeback._tuned import stored_held_out


class Calibration(NamedTuple):
    """Probabilities are proportional to exp g(score), for a rising, piecewise linear g.

    A single score, or one of several labels, has the log odds g(score). `knots` and `slopes` have a
    column for each score or one for all. `offsets` holds each column's g(0), or is empty for zeros.
    """

    knots: np.ndarray
    slopes: np.ndarray
    multilabel: bool
    offsets: np.ndarray = np.empty(0)

    @classmethod
    def learn(cls, scores: np.ndarray, targets: np.ndarray, weights: Any, multilabel: bool) -> Self:
        return cls.of(_core.calibrate(scores, targets, weights, multilabel), multilabel)

    @classmethod
    def of(cls, calibration: _core.Calibration, multilabel: bool) -> Self:
        knots, slopes, offsets = calibration.knots, calibration.slopes, calibration.offsets
        return cls(knots.copy(), slopes.copy(), multilabel, offsets.copy())

    def probabilities(self, scores: Any) -> np.ndarray:
        return _core.Calibration(*self).probabilities(scores)


class _Echo(ClassifierMixin, BaseEstimator):
    """Lets a scorer judge held-out scores. Probabilities are calibrated on these same scores."""

    def __init__(self, labels: Labels, targets: np.ndarray, weights: np.ndarray | None) -> None:
        self.labels = labels
        self.targets = targets
        self.weights = weights
        self.classes_ = labels.classes

    def decision_function(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return self.labels.decide(scores)

    def predict_proba(self, scores: np.ndarray) -> np.ndarray:
        calibration = Calibration.learn(scores, self.targets, self.weights, self.labels.multilabel)
        return calibration.probabilities(scores)


def _code_batch(labels: Labels, factors: list[float], batch: Batch) -> Batch:
    if count_rows(batch.y) == 0:
        return batch
    numbers = labels.numbers(batch.y)
    weights = check_weights(batch.sample_weight, len(numbers))
    targets, coded_weights = _core.code_classes(
        numbers, labels.for_engine(), weights, False, factors, is_batch=True
    )
    return Batch(batch.X, targets, coded_weights if len(coded_weights) else None)


def _coding(labels: Labels, class_weight: Any) -> tuple[Code, dict[str, Any]]:
    known = {"classes_": labels.classes, "_multilabel": labels.multilabel}
    return partial(_code_batch, labels, labels.factors(class_weight)), known


class LinearClassifier(ClassifierMixin, Streaming):
    """What the two classifiers share."""

    class_weight: Any
    probability: bool
    classes_: np.ndarray
    calibration_: Calibration
    _multilabel = False

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A score for each class or, with two classes, a vector of the second's."""
        return super().predict(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of the largest score or, with several labels, 1 for each positive score."""
        scores = self.decision_function(X)
        return labels_beside(scores, self._labels().decide(scores))

    def _has_probabilities(self) -> bool:
        if not (hasattr(self, "calibration_") if hasattr(self, "classes_") else self.probability):
            raise AttributeError("predict_proba needs a fit with probability=True, on arrays")
        return True

    @only_if(_has_probabilities)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A probability for each of `classes_`, calibrated on held-out scores.

        The most probable class can differ from `predict`'s, which seldom names a rare class.
        """
        scores = self.decision_function(X)
        return beside(scores, self.calibration_.probabilities(scores))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows whose prediction is right in full."""
        scores = self.decision_function(X)
        predictions = self._labels().decide(scores)
        return accuracy_score(labels_on_host(y), predictions, sample_weight=on_host(sample_weight))

    @only_if(can_go_on)
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Takes in more rows, and gives the answer of one fit on all so far when it is asked for.

        The first call names all `classes`. There is no `predict_proba`, and GCV stands in for
        leave-one-out. If the batch is refused, nothing changes.
        """
        self._check_parameters()
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs the sizes of the classes in advance\nhint: give a "
                "dict of weights, or pass all the batches to fit"
            )
        is_first = "classes_" not in vars(self)
        labels = Labels.declared(classes, y) if is_first else self._labels()
        if not (
            classes is None
            or labels.multilabel
            or np.array_equal(np.unique(classes), labels.classes)
        ):
            raise ValueError(f"classes is {classes}, but on the first call it was {labels.classes}")
        return self._go_on(Batch(X, y, sample_weight), *_coding(labels, self.class_weight))

    def save(self, file: File) -> None:
        """Writes the classifier, whole or not at all, for `load`, the command line and C++."""
        model = self._engine_model()
        calibration = getattr(self, "calibration_", None)
        saved = calibration and _core.Calibration(*calibration)
        _core.Classifier(model, self._labels().for_engine(), saved).save(file)

    @classmethod
    def load(cls, file: File) -> Self:
        """Reads a classifier that any interface saved."""
        if (classifier := _core.Classifier.load(file)) is None:
            raise ValueError(f"{file} holds a regression, with no classes; use ridgeback.load")
        return cls._from_classifier(classifier)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @classmethod
    def _from_classifier(cls, classifier: _core.Classifier) -> Self:
        loaded = cls._from_model(classifier.model)
        attributes = loaded._fitted()
        attributes["classes_"], attributes["_multilabel"] = Labels.of(classifier.classes)
        if calibration := classifier.calibration:
            attributes["calibration_"] = Calibration.of(calibration, attributes["_multilabel"])
        loaded.probability = calibration is not None
        return loaded._replace_fit(attributes)

    def _labels(self) -> Labels:
        return Labels(self.classes_, self._multilabel)

    def _coding(self, batches: Batches) -> tuple[Code, dict[str, Any]]:
        batches.require_replay("Finding the classes", "use partial_fit")
        counts = batches.count_labels()
        balanced = self.class_weight == "balanced"
        return _coding(
            counts.labels(), counts.balancing_weights() if balanced else self.class_weight
        )

    def _code(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Problem, Labels, np.ndarray]:
        """The regression to solve, the classes, and y as an array."""
        labels, truth, numbers = Labels.learn(y)
        problem = self._check(X, numbers, sample_weight)
        targets, weights = _core.code_classes(
            numbers,
            labels.for_engine(),
            problem.weights,
            self.class_weight == "balanced",
            labels.factors(self.class_weight),
        )
        return problem._replace(y=targets, weights=weights if len(weights) else None), labels, truth

    def _class_attributes(self, problem: Problem, labels: Labels, held_out: Any) -> dict[str, Any]:
        attributes = {"classes_": labels.classes, "_multilabel": labels.multilabel}
        if self.probability:
            attributes["calibration_"] = Calibration.learn(
                held_out, problem.y, problem.weights, labels.multilabel
            )
        return attributes


class RidgeClassifier(LinearClassifier):
    """Ridge regression on classes coded as −1 and +1, in place of scikit-learn's class.

    y holds labels of any type or, for several labels a row, a matrix of 0 and 1.

    Parameters
    ----------
    alpha, fit_intercept, copy_X, max_iter, tol, solver, positive, random_state, standardize, device
        As in `Ridge`.
    class_weight : dict, "balanced" or None
        Factors on the rows' weights; "balanced" is inversely proportional to the class's size.
    probability : bool
        Calibrate `predict_proba` on leave-one-out scores, or on five folds if the fit iterates.
        Off by default, as it costs more than the fit does.

    Attributes
    ----------
    classes_, coef_, intercept_, n_features_in_, feature_names_in_, n_iter_, solver_
        As in scikit-learn.
    calibration_ : Calibration
    lambda_, rank_, report_
        As in `Ridge`.
    """

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        class_weight: dict[Any, float] | str | None = None,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
        probability: bool = False,
        standardize: bool = False,
        device: str | None = None,
    ) -> None:
        self.alpha = alpha
        self.class_weight = class_weight
        self.probability = probability
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.positive = positive
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.copy_X = copy_X
        self.random_state = random_state
        self.device = device

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the labels y on the rows of X. Without y, X gives batches, as for `Ridge`."""
        if self._fit_apart(X, y, sample_weight):
            return self
        problem, labels, _ = self._code(X, y, sample_weight)
        alphas = check_penalties(self, "alpha", self.alpha)
        task = problem.data, self._objective(), _core.Penalties.alphas(alphas), bool(self.positive)
        solver = SOLVERS[self.solver], _core.Iteration(float(self.tol), self.max_iter)
        if self.probability:
            fit, held_out = _core.fit_and_hold_out(*task, *solver)
        else:
            fit, held_out = _core.fit(*task, *solver), None
        found = self._class_attributes(problem, labels, held_out) | solver_attributes(fit, problem)
        return self._adopt(fit, problem, apart=len(alphas) > 1, **found)

    _solve = solve_ridge

    def _why_rows_are_needed(self) -> str | None:
        if self.probability:
            return "`probability` needs every row's held-out score at once\nhint: leave it out"
        return super()._why_rows_are_needed()


class RidgeClassifierCV(LinearClassifier, StreamingTuned):
    """`RidgeClassifier` with alpha chosen from the data, in place of scikit-learn's class.

    Parameters
    ----------
    alphas, fit_intercept, store_cv_results, standardize, criterion, one_standard_error, device
        As in `RidgeCV`.
    scoring : str, callable or None
        A scorer of classifiers. With None: the coded classes' squared error or, with `cv`,
        accuracy.
    cv : int, splitter, iterable of splits or None
        A number of folds is stratified by class. With None, leave-one-out.
    class_weight : dict, "balanced" or None
    probability : bool
        Calibrate `predict_proba` on the held-out scores at `alpha_`.
    store_held_out : bool
        Keep those scores.

    Attributes
    ----------
    classes_, coef_, intercept_, alpha_, best_score_, cv_results_, n_features_in_, feature_names_in_
        As in scikit-learn.
    calibration_ : Calibration
    held_out_scores_ : ndarray shaped as `decision_function`'s result
    lambda_, validation_curve_, degrees_of_freedom_, rank_, report_
        As in `RidgeCV`.
    """

    held_out_scores_: np.ndarray

    _fold_scoring = "accuracy"

    def __init__(
        self,
        alphas: ArrayLike | None = None,
        *,
        fit_intercept: bool = True,
        scoring: str | Callable[..., float] | None = None,
        cv: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        store_cv_results: bool = False,
        probability: bool = True,
        standardize: bool = False,
        criterion: str = "loo",
        one_standard_error: bool = False,
        store_held_out: bool = False,
        device: str | None = None,
    ) -> None:
        self.alphas = alphas
        self.class_weight = class_weight
        self.probability = probability
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.cv = cv
        self.scoring = scoring
        self.criterion = criterion
        self.one_standard_error = one_standard_error
        self.store_cv_results = store_cv_results
        self.store_held_out = store_held_out
        self.device = device

    def fit(
        self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Chooses alpha and fits with it. `params` are `groups` for the folds, or are routed.

        Without y, X gives batches, as for `RidgeCV`; that leaves out `predict_proba`.
        """
        if self._fit_apart(X, y, sample_weight, params):
            return self
        problem, labels, truth = self._code(X, y, sample_weight)

        def echo(rows: Any) -> _Echo:
            weights = None if problem.weights is None else problem.weights[rows]
            return _Echo(labels, problem.y[rows], weights)

        # The engine's accuracy takes each row to have one class.
        known = {} if labels.multilabel else {"accuracy": _core.Score.accuracy}
        hold_out = bool(self.probability or self.store_held_out)
        fit, found, scores = self._tune(
            problem, Judge(truth, known, echo), params, hold_out=hold_out
        )
        found |= self._class_attributes(problem, labels, scores)
        if self.store_held_out:
            scores = scores[:, 0] if problem.targets == 1 else scores
            found["held_out_scores_"] = stored_held_out(scores, problem)
        return self._adopt(fit, problem, apart=False, **found)
