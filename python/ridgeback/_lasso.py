"""The lasso and the elastic net, at one penalty or along a path."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.metadata_routing import UNUSED

from ridgeback import _core
from ridgeback._base import LinearModel, by_target
from ridgeback._devices import result_type
from ridgeback._inputs import Problem, as_floats, check_problem
from ridgeback._parameters import check_parameters, check_penalties
from ridgeback._results import Report, present, warn_of_shortfall

_WITHOUT_EFFECT = {"random_state", "selection"}


def lasso_options(owner: object, settings: Mapping[str, Any]) -> _core.LassoOptions:
    """The engine's options for scikit-learn's parameters, which have been checked."""
    objective = _core.Objective(bool(settings["fit_intercept"]), bool(settings["standardize"]))
    ratios = np.array(settings["l1_ratio"], np.float64).ravel().tolist()
    options = _core.LassoOptions(objective, ratios, bool(settings["positive"]))
    options.iteration = _core.Iteration(float(settings["tol"]), settings["max_iter"])
    name = "alpha" if "alpha" in settings else "alphas"
    if name == "alphas" and isinstance(settings[name], Integral):
        options.grid_size, options.grid_depth = int(settings[name]), float(settings["eps"])
    else:
        options.penalties = _core.Penalties.alphas(check_penalties(owner, name, settings[name]))
    return options


def enet_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    n_alphas: int = 100,
    alphas: ArrayLike | None = None,
    precompute: Any = "auto",
    Xy: ArrayLike | None = None,
    copy_X: bool = True,
    coef_init: ArrayLike | None = None,
    verbose: bool | int = False,
    return_n_iter: bool = False,
    positive: bool = False,
    check_input: bool = True,
    tol: float = 1e-4,
    max_iter: int = 1000,
    sample_weight: ArrayLike | None = None,
    fit_intercept: bool = False,
    standardize: bool = False,
    **params: Any,
) -> tuple[Any, ...]:
    """The elastic net's solutions at falling alphas, in place of scikit-learn's function.

    `alphas` are the penalties, or how many to take from the least that leaves every coefficient 0
    down to `eps` times that. With `fit_intercept`, X and y are centred without a copy, and the
    intercepts are mean(y) − mean(X) @ coefs. The other parameters are those of `ElasticNet`;
    `precompute`, `Xy`, `copy_X`, `verbose` and `check_input` have no effect.

    Returns the alphas, the coefficients (features × alphas), the duality gaps and, with
    `return_n_iter`, the sweeps at each alpha.
    """
    if unknown := sorted(set(params) - _WITHOUT_EFFECT):
        raise ValueError(f"Unexpected parameters in params: {unknown}")
    settings = {
        "l1_ratio": l1_ratio,
        "eps": eps,
        "alphas": n_alphas if alphas is None else alphas,
        "positive": positive,
        "tol": tol,
        "max_iter": max_iter,
        "fit_intercept": fit_intercept,
        "standardize": standardize,
    }
    check_parameters(enet_path, settings | params)
    problem = check_problem(X, y, sample_weight)
    if problem.targets > 1:
        raise ValueError(
            f"y has shape {problem.y.shape}; a path takes one target\nhint: take a path for each "
            "column, or scikit-learn's for the multi-task lasso, whose targets share their support"
        )
    options = lasso_options(enet_path, settings)
    if coef_init is not None:
        options.start_from(as_floats(coef_init, "coef_init").T)
    (path,) = _core.lasso_paths(problem.data, options)
    warn_of_shortfall(Report.of(path.report))
    convergence = present(path.report.convergence)
    coefficients = path.coefficients.astype(result_type(problem.X), copy=False)
    if problem.y.ndim == 2:
        coefficients = coefficients[np.newaxis]
    results = (path.alphas, coefficients, np.array(convergence.reached))
    return (*results, convergence.steps) if return_n_iter else results


def lasso_path(X: ArrayLike, y: ArrayLike, **parameters: Any) -> tuple[Any, ...]:
    """`enet_path` with l1_ratio=1."""
    return enet_path(X, y, l1_ratio=1.0, **parameters)


class NetModel(LinearModel):
    """What the estimators that run coordinate descent share."""

    n_iter_: Any
    dual_gap_: Any

    path = staticmethod(enet_path)

    @property
    def sparse_coef_(self) -> sparse.csr_matrix:
        """`coef_` as a sparse matrix."""
        return sparse.csr_matrix(np.atleast_2d(self.coef_))

    def _adopt_descent(self, fit: _core.Fit, problem: Problem, **more: Any) -> Self:
        convergence, several = present(fit.report.convergence), problem.targets > 1
        more["n_iter_"] = convergence.steps if several else convergence.steps[0]
        more["dual_gap_"] = by_target(np.array(convergence.reached), several)
        return self._adopt(fit, problem, apart=False, **more)


class ElasticNet(NetModel):
    """The elastic net, in place of scikit-learn's class of this name. It minimises

        Σ wᵢ(yᵢ − b − xᵢᵀθ)²/(2W) + alpha·(l1_ratio·‖θ‖₁ + (1 − l1_ratio)·‖θ‖²/2).

    Parameters
    ----------
    alpha, l1_ratio : float
    fit_intercept : bool
    max_iter : int
        Sweeps over the coordinates. A fit that needs more gives a ConvergenceWarning.
    tol : float
        Stop when the duality gap is this share of y's variance. Small problems are solved exactly.
    warm_start : bool
        Start from the last fit's coefficients.
    positive : bool
        Allow no negative coefficient.
    standardize : bool
        Penalise the coefficients of columns scaled to unit weighted deviation. `coef_` stays in
        the units of X.
    precompute, copy_X, random_state, selection
        Accepted and without effect: the method follows from the data's shape, X is never written
        to, and coordinates are taken in order.

    Attributes
    ----------
    coef_, sparse_coef_, intercept_, n_iter_, dual_gap_, n_features_in_, feature_names_in_
        As in scikit-learn.
    lambda_ : float
        Twice alpha: the penalty beside the mean squared error.
    report_ : Report
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: Any = False,
        max_iter: int = 1000,
        copy_X: bool = True,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.copy_X = copy_X
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection
        self.standardize = standardize

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        check_input: bool = True,
    ) -> Self:
        """Fits y, a vector or one column for each target, on the rows of X. It always checks."""
        problem = self._check(X, y, sample_weight)
        options = lasso_options(self, vars(self))
        if self.warm_start and hasattr(self, "coef_"):
            options.start_from(self._coefficients())
        return self._adopt_descent(_core.fit_lasso(problem.data, options), problem)

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        net = super()._from_model(model)
        if model.l1_ratio is not None:
            net.l1_ratio = model.l1_ratio
        return net

    __metadata_request__fit = {"check_input": UNUSED}  # noqa: RUF012


class Lasso(ElasticNet):
    """`ElasticNet` with l1_ratio=1, in place of scikit-learn's class of this name."""

    path = staticmethod(lasso_path)

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: Any = False,
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
    ) -> None:
        super().__init__(
            alpha,
            l1_ratio=1.0,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            copy_X=copy_X,
            tol=tol,
            warm_start=warm_start,
            positive=positive,
            random_state=random_state,
            selection=selection,
            standardize=standardize,
        )
