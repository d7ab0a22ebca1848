"""Where a fit's error comes from, and its report."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from ridgeback import _core
from ridgeback._inputs import Problem, names_or_numbers
from ridgeback._pages import Chart, Page, plot_charts
from ridgeback._results import ValidationCurve

_SCORES = {"loo": "leave-one-out error", "gcv": "GCV error", "evidence": "evidence score"}


class RiskEstimate(NamedTuple):
    """The error to expect on the same rows with fresh noise: noise + bias + variance.

    It assumes that y's mean is linear in X, that the noise is independent with one variance (or
    one inversely proportional to the weights), and that λ was not chosen on these rows. Then each
    part is unbiased, so a small bias can be negative. Without `spare_rows`, σ² cannot be estimated
    and the parts are NaN. Arrays have an axis for the penalties of a curve, then one for the
    targets of a 2-D y.
    """

    lambdas: Any
    noise: Any
    bias: Any
    variance: Any
    spare_rows: int  # The rows less the rank and the intercept.
    new_rows: Any = 0.0  # A tuned fit's held-out squared error, less `risk`.

    @classmethod
    def of(cls, parts: tuple[Any, ...], lambdas: Any, *, flat: bool, curve: bool) -> Self:
        """From `_core.estimate_risk`."""
        table, spare_rows = parts
        table = table[:, 0] if flat else table
        bias, variance, new_rows = np.split(table[1:], 3) if curve else table[1:]
        return cls(lambdas, table[0], bias, variance, spare_rows, new_rows)

    @property
    def risk(self) -> Any:
        """Mallows' estimate."""
        return self.noise + self.bias + self.variance

    @property
    def summary(self) -> Any:
        """A line that says which part dominates, for each entry of `bias`."""
        say = np.frompyfunc(_core.dominant_error, 5, 1)
        with np.errstate(invalid="ignore"):
            return say(self.noise, self.bias, self.variance, self.spare_rows, self.new_rows)


def diagnose(path: _core.Path, problem: Problem, fit: _core.Fit) -> Page:
    given = (problem.feature_names, problem.target_names)
    terms, targets = ([] if names is None else list(names) for names in given)
    if mapping := fit.model.map:
        terms = mapping.term_names(names_or_numbers(problem.feature_names, mapping.features))
    return Page.of(_core.diagnose(path, problem.data, fit, terms, targets))


class Diagnosable:
    """What a tuned estimator offers beside its model. Arrays are shaped only when asked for."""

    lambda_: Any
    validation_curve_: ValidationCurve
    diagnosis_: Page
    coef_: np.ndarray
    _risks: tuple[Any, Any] | None  # None where the fit did not work them out.

    def _risk(self, lambdas: Any, *, curve: bool) -> RiskEstimate:
        if hasattr(self, "group_alphas_"):
            raise AttributeError("The split of the error needs one penalty; drop feature_groups")
        if self._risks is None:
            raise AttributeError(
                "A fit that iterates, has folds or over 64 targets, is large and wide or is in "
                "batches leaves out the split of the error; fit on arrays with "
                "store_diagnosis=True to get it"
            )
        return RiskEstimate.of(self._risks[curve], lambdas, flat=self.coef_.ndim == 1, curve=curve)

    @property
    def risk_(self) -> RiskEstimate:
        """The split of the error at `lambda_`."""
        return self._risk(self.lambda_, curve=False)

    @property
    def risk_curve_(self) -> RiskEstimate:
        """The same at each penalty of `validation_curve_`."""
        return self._risk(self.validation_curve_.lambdas, curve=True)

    def plot(self, chart: str | None = None, ax: Any = None) -> Any:
        """Returns a matplotlib figure of all charts or, given a name or axes, one chart's axes.

        These are the charts of `diagnosis_`, if it was stored; otherwise the first target's
        validation curve and split of the error.
        """
        if hasattr(self, "diagnosis_"):
            return self.diagnosis_.plot(chart, ax)
        if hasattr(self, "group_alphas_"):
            raise ValueError("A fit with feature_groups has no curve; see its group_alphas_")
        if not hasattr(self, "_risks"):
            raise NotFittedError("There is nothing to plot before a fit. Call 'fit' first.")
        curve = self.validation_curve_
        order = np.argsort(curve.lambdas)
        lambdas, fitted = curve.lambdas[order], np.ravel(self.lambda_)[0]

        def first(values: np.ndarray | None) -> np.ndarray:
            return np.empty(0) if values is None else values.reshape(len(order), -1)[order, 0]

        name = _SCORES.get(curve.criterion, "held-out loss")
        scores, errors = first(curve.scores), first(curve.standard_errors)
        charts = [_core.validation_chart(name, lambdas, scores, errors, fitted)]
        if self._risks and (risk := self.risk_curve_).spare_rows:
            parts = first(risk.bias), first(risk.variance), first(risk.new_rows)
            charts.append(_core.risk_chart(lambdas, np.ravel(risk.noise)[0], *parts, fitted))
        return plot_charts({each.name: each for each in map(Chart.of, charts)}, chart, ax)
