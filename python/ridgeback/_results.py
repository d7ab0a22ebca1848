"""What a fit reports beside its model."""

import operator
import os
import sys
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np

from ridgeback import _core

if TYPE_CHECKING:
    from ridgeback._inputs import Problem

Found = dict[str, Any]  # Fitted attributes.
_Part = TypeVar("_Part")


class AccuracyWarning(UserWarning):
    """The fit could not reach the promised accuracy."""


class GridEdgeWarning(UserWarning):
    """The best alpha is at an end of the given grid, so a wider grid may do better."""


class OutlierWarning(UserWarning):
    """A target is outlying, or a row with an outlying value would have dictated alpha."""


class DependenceWarning(UserWarning):
    """The rows are not independent: some are copies, or their residuals follow each other."""


class Report(NamedTuple):
    """What ran."""

    side: str  # "columns" (d × d, for tall data) or "rows" (n × n, for wide data).
    method: str
    precision: str  # Of the Gram matrix.
    refinement_steps: int
    threads: int
    accuracy_warning: str  # Empty when the promised accuracy was reached.
    device: str = "cpu"
    converged: bool = True  # If not, the warning says how far the iteration came.

    @classmethod
    def of(cls, report: _core.Report) -> Self:
        return cls._make(_read_report(report))


_read_report = operator.attrgetter(*Report._fields)


class ValidationCurve(NamedTuple):
    """A criterion along the penalty. Lower is better, so a scorer's values are negated.

    `scores` and `standard_errors` have a row for each penalty and, where the targets of a 2-D y
    were scored apart, a column for each target.
    """

    criterion: str  # "loo", "gcv", "evidence", "scoring", "cv" or "holdout".
    alphas: np.ndarray
    lambdas: np.ndarray
    scores: np.ndarray
    standard_errors: np.ndarray | None  # A scorer of leave-one-out predictions has none.

    @classmethod
    def of(cls, curve: _core.Curve, criterion: str, y: np.ndarray) -> Self:
        scores, errors = curve.scores, curve.standard_errors
        if y.ndim == 1:
            scores, errors = scores[:, 0], errors[:, 0]
        if curve.folds:
            criterion = "cv" if curve.folds > 1 else "holdout"
        return cls(criterion, curve.alphas, curve.lambdas, scores, errors)


class HeldOut(NamedTuple):
    """Each row's prediction by the model fitted without it, and its leverage."""

    predictions: np.ndarray  # y's shape, then one axis for the penalties.
    leverages: np.ndarray  # rows × penalties, with the intercept's share.

    @classmethod
    def of(cls, held_out: _core.HeldOut, y: np.ndarray) -> Self:
        by_penalty = held_out.predictions.T.reshape(-1, *y.shape[::-1])
        return cls(by_penalty.T, held_out.leverages)


class VarianceShares(NamedTuple):
    """How y's variance divides if the penalised coefficients are random, by REML.

    Each is a number, or an array with one for each target of a 2-D y.
    """

    noise: Any  # σ²
    explained: Any  # Of what the unpenalised terms leave; for genotypes, the heritability.
    standard_error: Any  # Of that share.

    @classmethod
    def of(cls, shares: _core.VarianceShares, y: np.ndarray) -> Self:
        parts = shares.noise, shares.explained, shares.standard_errors
        return cls._make(part.item() if y.ndim == 1 else part.copy() for part in parts)


def present(part: _Part | None) -> _Part:
    """A part of the engine's result that this kind of fit always has."""
    assert part is not None
    return part


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the line that called the package."""
    package = os.path.dirname(__file__)
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == package:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_shortfall(report: Report) -> None:
    """Warns if an iteration did not converge, or the promised accuracy was not reached."""
    if message := report.accuracy_warning:
        from sklearn.exceptions import ConvergenceWarning

        warn(message, AccuracyWarning if report.converged else ConvergenceWarning)


def warn_of_outliers(
    skipped: list[_core.Outlier], problem: "Problem", matrix: str = "X", looks: bool = True
) -> None:
    """Names the cells whose rows a search `skipped`, and if it `looks`, any outlying targets.

    `matrix` is what to call the terms.
    """

    def name(cell: _core.Outlier) -> str:
        if cell.term >= 0:
            return f"{matrix}[{cell.row}, {cell.term}] is {cell.value:g}"
        column = f", {-1 - cell.term}" if problem.targets > 1 else ""
        return f"y[{cell.row}{column}] is {cell.value:g}"

    cells = skipped + (_core.outlying_targets(problem.data) if looks else [])
    if not cells:
        return
    text = ", ".join(dict.fromkeys(map(name, cells))) + ", far from the rest of the column. "
    if any(cell.term < 0 for cell in cells):
        text += "An outlying target pulls the whole fit, and no alpha undoes that. "
    if skipped:
        text += (
            f"Row(s) {', '.join(str(cell.row) for cell in skipped)} would dictate alpha, so they "
            "were fitted but never held out, and the scores are those of the other rows; a grid of "
            "`alphas` holds out every row. "
        )
    warn(text + "Correct the value if it is a mistake", OutlierWarning)


def warn_of_copies(count: int) -> None:
    if count:
        warn(
            f"{count} row(s) repeat an earlier one, y included, so copies were held out together; "
            "a grid of `alphas` holds out each row by itself",
            DependenceWarning,
        )


def warn_of_neighbours(problem: "Problem", fit: _core.Fit) -> None:
    if correlation := _core.serial_correlation(problem.data, fit):
        warn(
            f"The residuals follow each other, with a correlation of about {correlation:.2f}, so "
            "leave-one-out is likely too hopeful and its alpha too small; set cv to hold out runs "
            "or groups of rows, as cv=5 does",
            DependenceWarning,
        )


def warn_of_search(selection: _core.Selection, problem: "Problem", matrix: str = "X") -> None:
    """The same for the engine's own search, whose losses show whether to look at the targets."""
    warn_of_copies(selection.copies)
    looks = selection.has_dominant_losses or bool(selection.outliers)
    warn_of_outliers(selection.outliers, problem, matrix, looks)
