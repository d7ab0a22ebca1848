"""Feature maps, for the `features` parameter. The fit applies them block by block.

    RidgeCV(features=[Splines(columns=["age"]), Polynomial(2, columns=["length", "width"])])

A list sets its maps' terms side by side, and a column that none of them names takes no part.
`columns` holds positions or a data frame's names; None is all of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ridgeback import _core
from ridgeback._devices import on_host
from ridgeback._inputs import Problem, as_floats, position_of
from ridgeback._parameters import check_parameters, seed_from

__all__ = ["Columns", "Fourier", "Function", "Polynomial", "Splines", "delayed"]


@dataclass(frozen=True)
class _Expansion:
    _: KW_ONLY
    columns: Sequence[int | str] | int | str | None = None

    def _kind(self, problem: Problem, columns: list[int]) -> Any:
        raise NotImplementedError

    def _positions(self, problem: Problem) -> list[int]:
        count = problem.X.shape[1]
        if self.columns is None:
            return list(range(count))
        names = () if problem.feature_names is None else problem.feature_names
        places = {name: j for j, name in enumerate(names)}
        given: list[Any] = np.array(self.columns, dtype=object).ravel().tolist()
        if not given:
            raise ValueError(f"{self!r} has no columns; name some, or give None for all")
        return [position_of(column, count, places, type(self).__name__) for column in given]


@dataclass(frozen=True)
class Columns(_Expansion):
    """The columns themselves."""

    def _kind(self, problem: Problem, columns: list[int]) -> Any:
        return _core.Polynomial(1, False, False)


@dataclass(frozen=True)
class Polynomial(_Expansion):
    """All products of 1 to `degree` columns, in the order of scikit-learn's PolynomialFeatures.

    `interactions` keeps the products of different columns, and `powers` those that repeat one.
    """

    degree: int = 2
    _: KW_ONLY
    interactions: bool = True
    powers: bool = True

    def _kind(self, problem: Problem, columns: list[int]) -> Any:
        return _core.Polynomial(int(self.degree), bool(self.interactions), bool(self.powers))


@dataclass(frozen=True)
class Splines(_Expansion):
    """For each column, `n_knots + degree − 1` B-splines, constant beyond the data.

    The knots are at quantiles of the rows of positive weight, and equal ones merge.
    """

    n_knots: int = 5
    degree: int = 3

    def _kind(self, problem: Problem, columns: list[int]) -> Any:
        return _core.Splines(int(self.n_knots), int(self.degree))


@dataclass(frozen=True)
class Fourier(_Expansion):
    """Random Fourier features, whose inner products approach exp(−gamma‖x − x′‖²).

    The default gamma is 1 over the sum of the columns' variances. `standardize` first scales the
    columns to unit deviation. A `random_state` of None is 0.
    """

    n_components: int = 100
    _: KW_ONLY
    gamma: float | None = None
    standardize: bool = False
    random_state: Any = None

    def _kind(self, problem: Problem, columns: list[int]) -> Any:
        seed = seed_from(self.random_state)
        return _core.Fourier(int(self.n_components or 0), self.gamma, seed, bool(self.standardize))


@dataclass(frozen=True)
class Function(_Expansion):
    """Your own terms. A model with them can be pickled, but not saved.

    `function` takes a float64 block of rows of the columns, and returns a row of terms for each,
    from that row alone. It is called from several threads, and more than once for a row.
    """

    function: Callable[[np.ndarray], ArrayLike]

    def _kind(self, problem: Problem, columns: list[int]) -> Any:
        X = problem.X
        first = X[:2].toarray() if sparse.issparse(X) else on_host(X[:2])
        return _core.Custom(self(first[:, columns].astype(np.float64)).shape[1], self)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        terms = np.asarray(self.function(rows))
        if terms.ndim not in (1, 2) or len(terms) != len(rows) or terms.dtype.kind not in "biuf":
            raise ValueError(
                f"The feature function gave {terms.dtype} of shape {terms.shape} for {len(rows)} "
                "rows; return real numbers, with a row of terms for each row"
            )
        return np.require(terms, np.float64, "A").reshape(len(rows), -1)


def learn(features: Any, problem: Problem) -> _core.FeatureMap:
    """The engine's map for the `features` parameter, with its knots and scales from the data."""
    expansions = []
    for item in features if isinstance(features, list | tuple) else [features]:
        if not (isinstance(item, _Expansion) or (callable(item) and not isinstance(item, type))):
            raise TypeError(
                f"`features` holds {item!r}; give instances of the classes in ridgeback.features, "
                "a function, or a list of those"
            )
        wanted = item if isinstance(item, _Expansion) else Function(item)
        check_parameters(wanted, vars(wanted))
        columns = wanted._positions(problem)
        expansions.append(_core.Expansion(wanted._kind(problem, columns), columns))
    return _core.FeatureMap.learn(problem.data, expansions)


def delayed(X: ArrayLike, delays: Sequence[int], runs: ArrayLike | None = None) -> np.ndarray:
    """Copies of X side by side, each so many rows later; a negative delay looks ahead.

    `runs` has a label for each row, and each run is delayed by itself. What would come from beyond
    its ends is 0.
    """
    numbers = [] if runs is None else np.unique(runs, return_inverse=True)[1].tolist()
    return _core.delayed(as_floats(X, "X", matrix=True), list(delays), numbers)
