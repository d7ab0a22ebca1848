"""One factorisation that answers for every penalty."""

import copy
import threading
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ridgeback import _core
from ridgeback._diagnosis import RiskEstimate, diagnose
from ridgeback._inputs import check_problem
from ridgeback._pages import Page
from ridgeback._parameters import CRITERIA, check_parameters, check_penalties
from ridgeback._results import AccuracyWarning, HeldOut, ValidationCurve, VarianceShares, warn
from ridgeback._ridge import Ridge
from ridgeback._ridge_cv import RidgeCV


class RidgePath:
    """Factors the data once, then gives the exact fit or validation error at any penalty.

    The data stays borrowed: do not change it while the path is in use. Penalties are
    scikit-learn's alphas or, with `unit="lambda"`, alphas over the total weight.

    Attributes
    ----------
    rank : int
        Of X, centred if there is an intercept.
    total_weight : float
    eigenvalues : ndarray of shape (rank,)
        Of the weighted covariance of the columns as the penalty sees them, falling.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        fit_intercept: bool = True,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        device: str | None = None,
    ) -> None:
        self._settings = {
            "fit_intercept": fit_intercept,
            "standardize": standardize,
            "penalty_factor": penalty_factor,
            "device": device,
        }
        check_parameters(self, self._settings)
        self._problem = check_problem(X, y, sample_weight, device)
        objective = Ridge(**self._settings)._objective()  # type: ignore[arg-type]
        self._path = _core.Path(self._problem.data, objective)
        self._lock = threading.Lock()  # The engine's path serves one thread at a time.
        self.rank: int = self._path.rank()
        self.total_weight: float = self._path.total_weight()
        self.eigenvalues: np.ndarray = self._path.eigenvalues()

    def fit(self, penalty: ArrayLike, *, unit: str = "alpha") -> Ridge:
        """The fitted estimator at one penalty, or at one for each target."""
        with self._lock:
            fit = self._path.fit(self._penalties("penalty", penalty, unit))
        ridge = Ridge(**self._settings)  # type: ignore[arg-type]
        ridge._adopt_solve(fit, self._problem, apart=np.size(penalty) > 1)
        return ridge.set_params(alpha=ridge.alpha_)

    def with_targets(self, y: ArrayLike) -> Self:
        """The path of the same X for another y, without factoring again.

        The paths made so also share the factorisations of the folds that they `tune` on.
        """
        other, old = copy.copy(self), self._problem
        other._problem = check_problem(old.X, y, old.weights, self._settings["device"])._replace(  # type: ignore[arg-type]
            feature_names=old.feature_names
        )
        with self._lock:
            other._path = self._path.with_targets(other._problem.y)
        return other

    def tune(
        self, alphas: ArrayLike | None = None, *, groups: Any = None, **options: Any
    ) -> RidgeCV:
        """The fitted `RidgeCV`. `options` are its own, such as `cv` and `alpha_per_target`."""
        if refused := {"features", "feature_groups"} & set(options):
            raise ValueError(
                f"A path has factored the plain columns, and cannot take {sorted(refused)}"
            )
        model = RidgeCV(alphas, **self._settings, **options)  # type: ignore[arg-type]
        check_parameters(model, model.__dict__)
        if alphas is None and model.cv is None and _core.count_copies(self._problem.data):
            # Holding them out together takes another factorisation.
            return model._fit_one_penalty(self._problem, {"groups": groups})
        with self._lock:
            return model._fit_one_penalty(self._problem, {"groups": groups}, self._path)

    def variance_shares(self) -> VarianceShares:
        """The noise, and the share that the penalised columns explain, by REML."""
        if copies := _core.count_copies(self._problem.data):
            raise ValueError(
                f"{copies} row(s) repeat an earlier one, y included, which would pass for an "
                "absence of noise\nhint: drop them, or read RidgeCV().variance_shares_"
            )
        with self._lock:
            return VarianceShares.of(self._path.variance_shares(), self._problem.y)

    def validate(
        self, penalties: ArrayLike, criterion: str = "loo", *, unit: str = "alpha"
    ) -> ValidationCurve:
        """The criterion ("loo", "gcv" or "evidence") at each of the penalties."""
        check_parameters(self, {"criterion": criterion})
        grid = self._penalties("penalties", penalties, unit)
        with self._lock:
            curve = self._path.validate(CRITERIA[criterion], grid)
        if curve.accuracy_warning:
            warn(curve.accuracy_warning, AccuracyWarning)
        return ValidationCurve.of(curve, criterion, self._problem.y)

    def held_out(self, penalties: ArrayLike, *, unit: str = "alpha") -> HeldOut:
        """Exact leave-one-out, row by row, at each of the penalties."""
        with self._lock:
            held_out = self._path.held_out(self._penalties("penalties", penalties, unit))
        return HeldOut.of(held_out, self._problem.y)

    def risk(
        self, penalties: ArrayLike, *, unit: str = "alpha", noise: float | None = None
    ) -> RiskEstimate:
        """Noise, bias and variance at each of the penalties. `noise` is σ², if it is known."""
        check_parameters(self, {"unit": unit})
        values = np.array(check_penalties(self, "penalties", penalties))
        lambdas = values / self.total_weight if unit == "alpha" else values
        with self._lock:
            parts = _core.estimate_risk(self._path, lambdas, noise)
        return RiskEstimate.of(parts, lambdas, flat=self._problem.y.ndim == 1, curve=True)

    def diagnose(self, penalty: ArrayLike, *, unit: str = "alpha") -> Page:
        """The report on the fit at one penalty, or at one for each target."""
        with self._lock:
            fit = self._path.fit(self._penalties("penalty", penalty, unit))
            return diagnose(self._path, self._problem, fit)

    def _penalties(self, name: str, penalties: ArrayLike, unit: str) -> _core.Penalties:
        check_parameters(self, {"unit": unit})
        make = _core.Penalties.alphas if unit == "alpha" else _core.Penalties.lambdas
        return make(check_penalties(self, name, penalties))
