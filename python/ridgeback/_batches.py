"""Rows that come in batches, and the passes that a fit makes over them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ridgeback import _core
from ridgeback._inputs import FLOATS
from ridgeback._labels import LabelCounts
from ridgeback._summary import Summary, count_rows

_CELLS_A_BATCH = 1 << 22


class Batch(NamedTuple):
    X: Any
    y: Any
    sample_weight: Any = None


# Turns a batch into that of a regression. Workers get it by pickling.
Code = Callable[[Batch], Batch]


def as_given(batch: Batch) -> Batch:
    return batch


@contextmanager
def naming(kind: str, number: int) -> Iterator[None]:
    """Says in which batch a fault lies."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in {kind} {number} (counting from 0): {error}") from error


class Scorer:
    """Leave-one-out for batches. A pickle has the spectrum, which is so found only once."""

    def __init__(
        self, summary: Summary, objective: Callable[[], _core.Objective], code: Code, threads: int
    ) -> None:
        self.summary, self.objective, self.code, self.threads = summary, objective, code, threads
        self.spectrum: tuple[Any, ...] | None = None

    @cached_property
    def engine(self) -> _core.LeaveOneOut:
        return _core.LeaveOneOut(
            self.summary._engine, self.objective(), self.threads, self.spectrum
        )

    def score(self, batch: Batch, alphas: np.ndarray, set_aside: bool) -> _core.HeldOutSums:
        if (problem := self.summary._check(*self.code(batch))) is None:
            return _core.HeldOutSums()
        return self.engine.score(problem.data, alphas, set_aside, self.threads)

    def refit(self, sums: _core.HeldOutSums, alphas: np.ndarray) -> _core.HeldOutSums:
        return self.engine.refit(sums, alphas)

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"spectrum": self.spectrum or self.engine.spectrum()}
        state.pop("engine", None)
        return state


class Batches:
    """The passes over a source of batches in this process."""

    def __init__(self, source: Callable[[], Iterable[Any]] | Iterable[Any]) -> None:
        self._source = source

    def require_replay(self, purpose: str, otherwise: str) -> None:
        if isinstance(self._source, Iterator):
            raise ValueError(
                f"{purpose} reads the batches again, and an iterator gives them only once\n"
                f"hint: pass a list of them or a function that starts them anew, or {otherwise}"
            )

    def count_labels(self) -> LabelCounts:
        counts = LabelCounts()
        self._visit(lambda batch: counts.update(batch.y))
        return counts

    def summarise(self, code: Code) -> Summary:
        summary = Summary()
        self._visit(lambda batch: summary.update(*code(batch)))
        return summary

    def factor(self, objective: Callable[[], _core.Objective], code: Code) -> Scorer:
        """Summarises the rows, and readies `score`."""
        self._scorer = Scorer(self.summarise(code), objective, code, 0)
        return self._scorer

    def score(self, alphas: np.ndarray, set_aside: bool) -> _core.HeldOutSums:
        """The sums of all batches; with `set_aside`, those of the refitted rows too."""
        scorer, sums = self._scorer, _core.HeldOutSums()
        self._visit(lambda batch: sums.merge(scorer.score(batch, alphas, set_aside), 0))
        return scorer.refit(sums, alphas) if set_aside else sums

    def _visit(self, visit: Callable[[Batch], Any]) -> None:
        source = self._source
        for number, batch in enumerate(source if isinstance(source, Iterable) else source()):
            with naming("batch", number):
                if not _is_batch(batch):
                    raise ValueError(
                        "expected (X, y) or (X, y, sample_weight) with a 2D X, found a "
                        f"{type(batch).__name__}; y may be left out of a fit only if X gives these"
                    )
                visit(Batch(*batch))


def _is_batch(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) in (2, 3) and np.ndim(item[0]) == 2


def given_batches(X: Any) -> Batches | None:
    """If X, which came without y, is a source of batches."""
    if isinstance(X, list | tuple):
        return Batches(X) if X and _is_batch(X[0]) else None
    is_matrix = hasattr(X, "shape") or hasattr(X, "__array__") or isinstance(X, str | dict)
    return Batches(X) if not is_matrix and (callable(X) or isinstance(X, Iterable)) else None


def converted_batches(X: Any, y: Any, sample_weight: Any) -> Batches | None:
    """If X is a large, tall memory map that the engine cannot borrow, and so would copy whole."""
    if not isinstance(X, np.memmap) or X.ndim != 2 or (X.dtype in FLOATS and X.flags.aligned):
        return None
    rows, step = len(X), max(_CELLS_A_BATCH // max(X.shape[1], 1), 2 * X.shape[1])
    by_row = count_rows(sample_weight) is not None
    if rows <= step or count_rows(y) != rows or (by_row and len(sample_weight) != rows):
        return None
    parts = (slice(first, first + step) for first in range(0, rows, step))
    return Batches([(X[at], y[at], sample_weight[at] if by_row else sample_weight) for at in parts])


def tune(batches: Batches, scorer: Scorer, tuning: _core.Tuning) -> _core.Fit:
    """Chooses the penalty by leave-one-out. Rows of extreme leverage cost one more pass."""
    set_aside = False

    def score_all(alphas: np.ndarray) -> _core.HeldOutSums:
        nonlocal set_aside
        sums = batches.score(alphas, set_aside)
        if sums.extreme_rows:
            set_aside = True
            return batches.score(alphas, set_aside)
        return sums

    return scorer.engine.tune(tuning, score_all)
