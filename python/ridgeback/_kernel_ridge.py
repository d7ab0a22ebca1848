"""Ridge regression in a kernel's space of functions."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils import Tags

from ridgeback import _core
from ridgeback._base import LinearModel
from ridgeback._devices import is_on_card, result_type
from ridgeback._inputs import Problem
from ridgeback._pages import File
from ridgeback._parameters import SOLVERS, check_penalties, seed_from

KINDS = dict(_core.KernelKind.__members__, poly=_core.KernelKind.polynomial)


def _in_floats(X: Any) -> Any:
    """A kernel's own arithmetic would overflow in a narrow type."""
    return X.astype(result_type(X), copy=False) if isinstance(X, np.ndarray) else X


class KernelModel(LinearModel):
    """Predicts `intercept_` + Σⱼ `dual_coef_`[j]·k(x, `X_fit_`[j])."""

    kernel: str | Callable[..., float]
    degree: int
    coef0: float
    n_components: int | None
    random_state: Any
    solver: str
    tol: float
    max_iter: int | None
    dual_coef_: np.ndarray
    X_fit_: Any
    gamma_: float | None
    component_indices_: np.ndarray
    n_iter_: int

    _coefficients_name = "dual_coef_"
    _flattens_one_column = False
    # The arguments of `pairwise_kernels`, for a kernel that only scikit-learn computes.
    _borrowed_kernel: dict[str, Any] | None = None
    _was_single = False

    def save(self, file: File) -> None:
        """Writes the model, whole or not at all, for `load`, the command line and C++."""
        if self._borrowed_kernel:
            raise ValueError(
                f"The kernel {self.kernel!r} is not the engine's own, and a model file holds no "
                f"code; use one of {', '.join(KINDS)}, or pickle the estimator"
            )
        super().save(file)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _predict(
        self, rows: Any, coefficients: np.ndarray, *, intercept: bool = True
    ) -> np.ndarray:
        if self._borrowed_kernel:
            rows = pairwise_kernels(
                _in_floats(rows), _in_floats(self.X_fit_), **self._borrowed_kernel
            )
        predictions = super()._predict(rows, coefficients, intercept=intercept)
        # The coefficients cancel, so they are in double whatever X was.
        if self._was_single and not is_on_card(rows):
            return predictions.astype(result_type(rows), copy=False)
        return predictions

    def _coefficients(self) -> np.ndarray:
        return super()._coefficients().T

    def _replace_fit(self, attributes: dict[str, Any]) -> Self:
        attributes["dual_coef_"] = attributes.pop("coef_").T
        return super()._replace_fit(attributes)

    def _fit_kernel(
        self,
        problem: Problem,
        penalty: _core.Penalties | _core.Tuning,
        gamma: float | None = None,
        gammas: list[float] | None = None,
    ) -> tuple[_core.KernelFit, dict[str, Any]]:
        """The fit and its own attributes. Unless None, `gammas` are tried, or searched if empty."""
        kind = KINDS[self.kernel]  # type: ignore[index]
        kernel = _core.Kernel(kind, gamma, int(self.degree), float(self.coef0))
        tuned = gammas is not None and (bool(gammas) or kernel.has_gamma)
        components = int(self.n_components or 0)
        seed = seed_from(self.random_state) if components else 0
        return self._solve(
            problem, _core.KernelOptions(kernel, tuned, gammas or [], components, seed), penalty
        )

    def _solve(
        self, problem: Problem, kernel: _core.KernelOptions, penalty: _core.Penalties | _core.Tuning
    ) -> tuple[_core.KernelFit, dict[str, Any]]:
        iteration = _core.Iteration(float(self.tol), self.max_iter)
        solver = SOLVERS[self.solver]
        fit = _core.fit_kernel(problem.data, kernel, self._objective(), solver, iteration, penalty)
        steps = fit.report.convergence
        found = {
            "X_fit_": problem.X,
            "gamma_": fit.gamma,
            "n_iter_": max(steps.steps) if steps else 1,
            "_was_single": result_type(problem.X) == np.float32,
        }
        if landmarks := fit.landmarks:
            found.update(X_fit_=problem.X[landmarks], component_indices_=np.array(landmarks))
        return fit, found


class KernelRidge(KernelModel):
    """Minimises Σ wᵢ(yᵢ − b − f(xᵢ))² + alpha‖f‖², in place of scikit-learn's class of this name.

    Parameters
    ----------
    alpha : float, or one for each target
    kernel : str or callable
        "linear", "poly" or "polynomial", "rbf", "laplacian" or "precomputed". A callable or another
        of scikit-learn's names is computed by its `pairwise_kernels`. It must be positive
        semidefinite.
    gamma : float or None
        None is 1 over the number of features.
    degree : int
    coef0 : float
        The polynomial kernel is (gamma·xᵀx′ + coef0)^degree.
    kernel_params : dict or None
        Keywords for a callable.
    fit_intercept : bool
        Fit b, without a penalty.
    standardize : bool
        Scale the columns to unit weighted deviation before the kernel sees them.
    n_components : int or None
        Use Nyström's approximation on this many rows, drawn at random. Memory then grows with
        their square, and not with that of the rows.
    random_state : int, RandomState or None
        For that draw. None is 0.
    solver, tol, max_iter
        As in `Ridge`. Conjugate gradients need `n_components`.
    device : "cpu", "cuda" or None
        Where to compute; None is wherever X is. Results stay on the device of X.

    Attributes
    ----------
    dual_coef_, X_fit_, n_features_in_, feature_names_in_
        As in scikit-learn. With `n_components`, the first two are for the rows drawn.
    intercept_ : float or ndarray of shape (n_targets,)
    gamma_ : float or None
    component_indices_ : ndarray of shape (n_components,)
        The rows drawn.
    lambda_ : float or ndarray of shape (n_targets,)
        alpha over the total weight: the penalty beside the mean squared error.
    n_iter_ : int
    report_ : Report
    """

    def __init__(
        self,
        alpha: ArrayLike = 1,
        *,
        kernel: str | Callable[..., float] = "linear",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        fit_intercept: bool = False,
        standardize: bool = False,
        n_components: int | None = None,
        random_state: Any = None,
        solver: str = "auto",
        tol: float = 1e-4,
        max_iter: int | None = None,
        device: str | None = None,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.n_components = n_components
        self.random_state = random_state
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.device = device

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits y, a vector or one column for each target, on the rows of X."""
        problem = self._check(X, y, sample_weight)
        alphas = check_penalties(self, "alpha", self.alpha)
        penalty = _core.Penalties.alphas(alphas)
        if isinstance(self.kernel, str) and self.kernel in KINDS:
            fit, found = self._fit_kernel(problem, penalty, self.gamma)
        else:
            fit, found = self._fit_borrowed(problem, penalty)
        return self._adopt(fit, problem, apart=len(alphas) > 1, **found)

    def _fit_borrowed(
        self, problem: Problem, penalty: _core.Penalties
    ) -> tuple[_core.KernelFit, dict[str, Any]]:
        if self.n_components or self.standardize:
            raise ValueError(
                f"n_components and standardize need one of the kernels {', '.join(KINDS)}, and "
                f"the kernel is {self.kernel!r}; drop them, or choose one of those"
            )
        _core.require_room_for_kernel(len(problem.y), True)
        named = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        arguments = dict(
            (self.kernel_params or {}) if callable(self.kernel) else named,
            metric=self.kernel,
            filter_params=True,
        )
        if arguments.get("gamma", 0) is None:
            del arguments["gamma"]
        matrix = pairwise_kernels(_in_floats(problem.X), **arguments)
        given = _core.Kernel(_core.KernelKind.precomputed, None, 1, 0.0)
        fit, found = self._solve(
            problem._replace(X=matrix), _core.KernelOptions(given, False, [], 0, 0), penalty
        )
        features = problem.X.shape[1]
        found.update(X_fit_=problem.X, n_features_in_=features, _borrowed_kernel=arguments)
        return fit, found

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        if not (model.map and model.map.is_kernel):
            raise ValueError("The file holds a model without a kernel; read it with ridgeback.load")
        ridge = super()._from_model(model)
        ridge.set_params(kernel="precomputed")
        for kind, _, numbers, _ in model.map.__getstate__()[1]:
            given = {
                name: numbers[name].item()
                for name in ("gamma", "coef0", "degree")
                if name in numbers
            }
            ridge.set_params(kernel=kind.split()[0], standardize="scales" in numbers, **given)
        return ridge.set_params(
            fit_intercept=bool(model.intercepts.any()), degree=int(ridge.degree)
        )
