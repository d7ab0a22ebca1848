"""What a fit needs of its rows, in memory that does not grow with their number."""

import threading
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ridgeback import _core
from ridgeback._inputs import Problem, check_problem, match_names
from ridgeback._pages import File

# scikit-learn's messages about column names need an estimator to speak of.
_Named = type("Summary", (BaseEstimator,), {})


def count_rows(values: Any) -> int | None:
    shape = getattr(values, "shape", None)
    return shape[0] if shape else len(values) if isinstance(values, list | tuple) else None


def _listed(names: np.ndarray | None) -> list[str]:
    return [] if names is None else list(names)


def _array_of(names: list[str]) -> np.ndarray | None:
    return np.array(names, dtype=object) if names else None


class Summary:
    """The weight, means and centred products of some rows.

    `Ridge`, `LinearRegression` and `RidgeCV` take one in place of X and y, and give the fit on all
    its rows, however those were divided and merged. It can be pickled, copied and saved.

    Parameters
    ----------
    X, y, sample_weight
        A first batch, as for `update`.
    """

    _engine: _core.Summary
    _flat: bool
    _given: int
    _lock: threading.Lock

    def __init__(
        self,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self.__setstate__((_core.Summary(), True, 0))
        if X is not None:
            self.update(X, y, sample_weight)

    def update(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """Takes in a batch, which may be empty. If it is refused, nothing changes.

        The columns of a data frame are matched by name to those of the first batch.
        """
        return self._update(X, y, sample_weight, 0)

    def merge(self, *others: "Summary") -> Self:
        """Takes in other summaries' rows; `a + b` leaves both as they are. Names are matched.

        If one is refused, nothing changes.
        """
        for other in others:
            if not isinstance(other, Summary):
                raise TypeError(f"merge takes summaries, and got a {type(other).__name__}")
        states = [other.__getstate__() for other in others]
        with self._lock:
            engine, flat, given = _core.Summary(self._engine), self._flat, self._given
            for their_engine, their_flat, their_given in states:
                flat = flat if engine.rows else their_flat
                engine.merge(their_engine, 0)
                given += their_given
            self._engine, self._flat, self._given = engine, flat, given
        return self

    def __add__(self, other: "Summary") -> Self:
        return self.copy().merge(other) if isinstance(other, Summary) else NotImplemented

    def copy(self) -> Self:
        """One that changes apart from this."""
        return self._of(self.__getstate__())

    def save(self, file: File) -> None:
        """Writes the summary, whole or not at all, for `load`, the command line and C++."""
        with self._lock:
            self._engine.save(file)

    @classmethod
    def load(cls, file: File) -> Self:
        """Reads a summary that Python or C++ saved."""
        engine = _core.Summary.load(file)
        return cls._of((engine, engine.targets <= 1, engine.rows))

    @property
    def n_samples(self) -> int:
        """The rows of positive weight."""
        return self._engine.rows

    @property
    def n_features(self) -> int:
        return self._engine.features

    @property
    def n_targets(self) -> int:
        return self._engine.targets

    @property
    def total_weight(self) -> float:
        return self._engine.total_weight

    @property
    def feature_names(self) -> np.ndarray | None:
        return _array_of(self._engine.feature_names)

    @property
    def target_names(self) -> np.ndarray | None:
        return _array_of(self._engine.target_names)

    @property
    def means(self) -> np.ndarray:
        """Of the features and then the targets, weighted."""
        with self._lock:
            return self._engine.means()

    @property
    def deviations(self) -> np.ndarray:
        """The same columns' weighted standard deviations, with the total weight as divisor."""
        with self._lock:
            return self._engine.deviations()

    def __repr__(self) -> str:
        return (
            f"Summary(n_samples={self.n_samples}, n_features={self.n_features}, "
            f"n_targets={self.n_targets})"
        )

    def __sizeof__(self) -> int:
        return 16 * self.n_features * (self.n_features + self.n_targets)

    def __getstate__(self) -> tuple[_core.Summary, bool, int]:
        """A copy of the engine's summary, whether y was a vector, and the rows of any weight."""
        with self._lock:
            return _core.Summary(self._engine), self._flat, self._given

    def __setstate__(self, state: tuple[_core.Summary, bool, int]) -> None:
        self._engine, self._flat, self._given = state
        self._lock = threading.Lock()  # The engine works without the GIL.

    @classmethod
    def _of(cls, state: tuple[_core.Summary, bool, int]) -> Self:
        summary = cls.__new__(cls)
        summary.__setstate__(state)
        return summary

    def _update(self, X: Any, y: Any, sample_weight: Any, threads: int) -> Self:
        with self._lock:
            if (problem := self._check(X, y, sample_weight)) is None:
                return self
            engine = self._engine
            is_first = not engine.rows
            engine.update(problem.data, threads)
            if is_first and engine.rows:
                engine.feature_names = _listed(problem.feature_names)
                engine.target_names = _listed(problem.target_names)
                self._flat = problem.y.ndim == 1
            self._given += len(problem.y)
        return self

    def _check(self, X: Any, y: Any, sample_weight: Any) -> Problem | None:
        """A batch with its columns in the summary's order; None if it is empty."""
        if count_rows(X) == 0 and count_rows(y) == 0:
            return None
        problem = check_problem(X, y, sample_weight)
        engine = self._engine
        if not engine.rows:
            return problem
        if (names := self.feature_names) is not None or problem.feature_names is not None:
            named = _Named()
            if names is not None:
                named.feature_names_in_ = names
            if (order := match_names(named, X, names)) is not None:
                problem = problem._replace(X=problem.X[:, np.argsort(order)])
        if problem.X.shape[1] != engine.features:
            raise ValueError(
                f"X has {problem.X.shape[1]} features, but Summary is expecting "
                f"{engine.features} features as input; give every batch the same columns"
            )
        if problem.target_names is None or engine.targets == 1:
            return problem
        wanted, given = engine.target_names, list(problem.target_names)
        if not wanted or wanted == given:
            return problem
        if sorted(wanted) != sorted(given):
            raise ValueError(f"y has the columns {given}, but earlier batches had {wanted}")
        return problem._replace(y=problem.y[:, [given.index(name) for name in wanted]])

    def _outline(self) -> Problem:
        """The shapes and names of all the rows, without their values."""
        targets = () if self._flat else (self.n_targets,)
        X = np.broadcast_to(0.0, (self._given, self.n_features))
        y = np.broadcast_to(0.0, (self._given, *targets))
        return Problem(X, y, None, self.feature_names, self.target_names)
