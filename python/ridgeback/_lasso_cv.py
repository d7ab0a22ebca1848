"""The lasso and the elastic net, with the penalty chosen on folds."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.model_selection import check_cv
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import column_or_1d

from ridgeback import _core
from ridgeback._folds import make_folds
from ridgeback._lasso import NetModel, lasso_options, lasso_path
from ridgeback._results import ValidationCurve, present, warn_of_search


class ElasticNetCV(NetModel):
    """`ElasticNet` with alpha and l1_ratio chosen on folds, in place of scikit-learn's class.

    Parameters
    ----------
    l1_ratio : float, or several to choose from
    alphas : array-like or int
        The candidates, or how many to take from the least that leaves every coefficient 0 down
        to `eps` times that.
    eps : float
    cv : int, splitter, iterable of splits or None
        None is 5 folds of neighbouring rows. Centring and scaling are learnt in each fold.
    one_standard_error : bool
        Take the largest alpha whose error is within one standard error of the best.
    fit_intercept, max_iter, tol, positive, standardize
        As in `ElasticNet`.
    precompute, copy_X, verbose, n_jobs, random_state, selection
        Accepted and without effect.

    Attributes
    ----------
    alpha_, l1_ratio_, alphas_, mse_path_, coef_, intercept_, n_iter_, dual_gap_
        As in scikit-learn, and so are `n_features_in_` and `feature_names_in_`.
    lambda_ : float
        Twice `alpha_`: the penalty beside the mean squared error.
    validation_curve_ : ValidationCurve
        The mean error over the folds at `l1_ratio_`.
    report_ : Report
    """

    l1_ratio_: float
    alphas_: np.ndarray
    mse_path_: np.ndarray
    validation_curve_: ValidationCurve

    def __init__(
        self,
        *,
        l1_ratio: ArrayLike = 0.5,
        eps: float = 1e-3,
        alphas: ArrayLike = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        cv: Any = None,
        copy_X: bool = True,
        verbose: bool | int = 0,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        one_standard_error: bool = False,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.eps = eps
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.tol = tol
        self.cv = cv
        self.copy_X = copy_X
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.positive = positive
        self.random_state = random_state
        self.selection = selection
        self.standardize = standardize
        self.one_standard_error = one_standard_error

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Chooses the penalty and fits with it. `params`, such as groups, go to the splitter."""
        problem = self._check(X, y, sample_weight)
        if problem.targets > 1:
            raise ValueError(
                f"y has {problem.targets} columns, and {type(self).__name__} takes one target; "
                "fit each on its own"
            )
        if problem.y.ndim == 2:
            problem = problem._replace(y=column_or_1d(problem.y, warn=True))
        cv = 5 if self.cv is None else self.cv
        # A number of folds cannot ask for groups, and keeps them whole all the same.
        kept_whole = isinstance(cv, Integral) and params.keys() == {"groups"}
        if get_config()["enable_metadata_routing"] and not kept_whole:
            routed = process_routing(self, "fit", sample_weight=sample_weight, **params)
            params = routed["splitter"]["split"]
        folds = make_folds(cv, problem, params)
        options = lasso_options(self, vars(self))
        options.weigh_folds = False  # scikit-learn takes the plain mean of the folds.
        tuned = _core.tune_lasso(problem.data, folds, options, bool(self.one_standard_error))
        fit, grids = tuned.fit, np.array(tuned.alphas)
        selection = present(fit.selection)
        if searches := isinstance(self.alphas, Integral):
            warn_of_search(selection, problem)
        several_grids = searches and len(grids) > 1
        return self._adopt_descent(
            fit,
            problem,
            l1_ratio_=fit.model.l1_ratio,
            alphas_=grids if several_grids else grids[0],
            mse_path_=np.squeeze(tuned.fold_errors),
            validation_curve_=ValidationCurve.of(selection.curve, "cv", problem.y),
        )

    def get_metadata_routing(self) -> MetadataRouter:
        """Routes the metadata of `fit` to the splitter."""
        to_split = MethodMapping().add(caller="fit", callee="split")
        router = MetadataRouter(owner=self).add_self_request(self)
        return router.add(splitter=check_cv(self.cv), method_mapping=to_split)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags


class LassoCV(ElasticNetCV):
    """`ElasticNetCV` with l1_ratio=1, in place of scikit-learn's class of this name."""

    path = staticmethod(lasso_path)

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: ArrayLike = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        cv: Any = None,
        verbose: bool | int = False,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        standardize: bool = False,
        one_standard_error: bool = False,
    ) -> None:
        super().__init__(
            l1_ratio=1.0,
            eps=eps,
            alphas=alphas,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            tol=tol,
            cv=cv,
            copy_X=copy_X,
            verbose=verbose,
            n_jobs=n_jobs,
            positive=positive,
            random_state=random_state,
            selection=selection,
            standardize=standardize,
            one_standard_error=one_standard_error,
        )
