"""Ridge regression that chooses its own penalty."""

from collections.abc import Callable
from typing import Any, Self

from numpy.typing import ArrayLike

from ridgeback._base import LinearModel
from ridgeback._diagnosis import Diagnosable
from ridgeback._inference import InferenceMixin
from ridgeback._scoring import Judge
from ridgeback._streaming import StreamingRegressor, StreamingTuned
from ridgeback._tuned import stored_held_out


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
    diagnosis_ : Page
    """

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
        self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Chooses alpha and fits with it. `params` are `groups` for the folds, or are routed.

        Without y, X gives batches of (X, y) or (X, y, sample_weight), or is a `Summary`, on which
        GCV stands in for leave-one-out as it does in `partial_fit`.
        """
        if self._fit_apart(X, y, sample_weight, params):
            return self
        problem = self._check(X, y, sample_weight)
        apart = bool(self.alpha_per_target) and problem.targets > 1
        judge = Judge.of_regression(problem.y, apart=apart)
        fit, found, held_out = self._tune(problem, judge, params, hold_out=self.store_held_out)
        if self.store_held_out:
            held_out = held_out.reshape(tuple(problem.y.shape))
            found["held_out_predictions_"] = stored_held_out(held_out, problem)
        return self._adopt(fit, problem, apart=apart, **found)
