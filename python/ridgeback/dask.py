"""Least squares and ridge regression on Dask arrays and DataFrames.

Each worker summarises its partitions, and the summaries merge in a tree. For leave-one-out the
spectrum goes out once and a second map scores the rows. The answer is that of one process, and no
row comes to the client. Dask schedules all of it, on whichever scheduler or client is current.
"""

import sys
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import r2_score

try:
    import dask.array as da
    from dask.base import compute, is_dask_collection
    from dask.delayed import Delayed, delayed
except ImportError as error:
    raise ImportError(
        "ridgeback.dask needs Dask\nhint: pip install 'ridgeback[dask]'", name="dask"
    ) from error

import ridgeback
from ridgeback import _core
from ridgeback._batches import Batch, Batches, Code, Scorer, as_given, naming
from ridgeback._inputs import require_y
from ridgeback._labels import LabelCounts
from ridgeback._options import options, rows_of
from ridgeback._streaming import Streaming
from ridgeback._summary import Summary, count_rows
from ridgeback._table_model import as_bytes, from_bytes

__all__ = ["LinearRegression", "Ridge", "RidgeCV", "RidgeClassifierCV", "summarize"]

_BRANCHES = 8  # Of the tree of merges.
_THREADS = 1  # A task is one of its worker's threads.


def _blocks(collection: Any) -> list[Delayed]:
    if not isinstance(collection, da.Array):
        # Optimised apart, X and y may be read twice and come in different partitions.
        return collection.to_delayed(optimize_graph=False)
    whole_rows = collection.rechunk({1: -1}) if collection.ndim == 2 else collection
    return whole_rows.to_delayed(optimize_graph=False).ravel().tolist()


def _heights(collection: Any) -> tuple[int, ...] | None:
    """The rows of each partition, if they are known."""
    is_known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if is_known else None


def _measured(collection: Any) -> tuple[int, ...]:
    return _heights(collection) or compute(*map(delayed(len), _blocks(collection)))


def _cut_like(X: Any, values: Any, name: str) -> list[Any]:
    """`values` in partitions with the same rows as those of X."""
    count = X.numblocks[0] if isinstance(X, da.Array) else X.npartitions
    is_lazy = is_dask_collection(values)
    if not is_lazy and count_rows(values) is None:
        return [values] * count
    blocks = _blocks(values) if is_lazy else []
    if len(blocks) == count and _heights(X) is None:
        return blocks  # They are taken to match; the workers check that they do.
    heights, own = _measured(X), _measured(values) if is_lazy else (len(values),)
    if sum(heights) != sum(own):
        raise ValueError(
            f"X has {sum(heights)} rows and {name} has {sum(own)}; give one for each row of X"
        )
    if not is_lazy:
        return np.split(np.asarray(values), np.cumsum(heights[:-1], dtype=int))
    if heights == own:
        return blocks
    pieces = [
        da.from_delayed(delayed(np.asarray)(block), (rows, *values.shape[1:]), dtype=object)
        for block, rows in zip(blocks, own, strict=True)
    ]
    return _blocks(da.concatenate(pieces).rechunk({0: heights}, method="tasks"))


def _on_partition(
    visit: Callable[..., Any], number: int, X: Any, y: Any, weights: Any, *rest: Any
) -> Any:
    with naming("partition", number):
        return visit(Batch(X, y, weights), *rest)


def _summarise(batch: Batch, code: Code) -> Summary:
    summary = Summary()._update(*code(batch), _THREADS)
    summary._engine.settle(_THREADS)
    return summary


def _count_labels(y: Any) -> LabelCounts:
    return LabelCounts().update(y)


def _score(batch: Batch, scorer: Scorer, alphas: np.ndarray, set_aside: bool) -> Any:
    return scorer.score(batch, alphas, set_aside)


def _merge_summaries(parts: list[Summary]) -> Summary:
    return Summary().merge(*parts)


def _merge_sums(parts: list[_core.HeldOutSums]) -> _core.HeldOutSums:
    total = _core.HeldOutSums()
    for part in parts:
        total.merge(part, _THREADS)
    return total


def _factored(summary: Summary, objective: Callable[[], _core.Objective], code: Code) -> Scorer:
    scorer = Scorer(summary, objective, code, _THREADS)
    scorer.spectrum = scorer.engine.spectrum()
    return scorer


def _tree(parts: list[Delayed], merge: Callable[[list[Any]], Any]) -> Delayed:
    while len(parts) > 1:
        parts = [delayed(merge)(parts[k : k + _BRANCHES]) for k in range(0, len(parts), _BRANCHES)]
    return parts[0]


def _summarise_rows(number: int, table: Any, keywords: dict[str, Any]) -> bytes:
    with naming("partition", number):
        return as_bytes(_core.TableSummary.of(rows_of(table), keywords).save)


def _merge_tables(parts: list[bytes]) -> bytes:
    summaries = (from_bytes(_core.TableSummary.load, part) for part in parts)
    return as_bytes(reduce(_core.TableSummary.merged, summaries).save)


def _summarize_table(table: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """For `ridgeback.fit`: the summary of a DataFrame, and the keywords that are left to fit it."""
    reading = options("summarize").keys() - {"output", "threads"}
    keywords = {word: given[word] for word in reading & given.keys()} | {"threads": _THREADS}
    left = {word: given[word] for word in given.keys() - reading}
    _core.check_for_summary(left)
    summarise = delayed(partial(_summarise_rows, keywords=keywords))
    parts = [summarise(number, block) for number, block in enumerate(_blocks(table))]
    return from_bytes(_core.TableSummary.load, _tree(parts, _merge_tables).compute()), left


class _Partitions(Batches):
    """The passes over a collection, as Dask's tasks."""

    def __init__(self, X: Any, y: Any, sample_weight: Any) -> None:
        require_y(y)
        if X.ndim != 2:
            raise ValueError(f"X has {X.ndim} dimension(s); give a 2D array or a DataFrame")
        self._targets = _cut_like(X, y, "y")
        weights = _cut_like(X, sample_weight, "sample_weight")
        self._parts = list(zip(_blocks(X), self._targets, weights, strict=True))

    def require_replay(self, purpose: str, otherwise: str) -> None:
        """Dask computes a partition as often as it is needed."""

    def count_labels(self) -> LabelCounts:
        return _tree(list(map(delayed(_count_labels), self._targets)), LabelCounts.merged).compute()

    def summarise(self, code: Code) -> Summary:
        return self._summary(code).compute()

    def factor(self, objective: Callable[[], _core.Objective], code: Code) -> Scorer:
        # Kept on the cluster with its recipe, so that Dask can make it again if a worker is lost.
        self._shared = delayed(_factored)(self._summary(code), objective, code).persist()
        return self._shared.compute()

    def score(self, alphas: np.ndarray, set_aside: bool) -> _core.HeldOutSums:
        sums = _tree(self._map(_score, self._shared, alphas, set_aside), _merge_sums)
        return (delayed(Scorer.refit)(self._shared, sums, alphas) if set_aside else sums).compute()

    def _summary(self, code: Code) -> Delayed:
        return _tree(self._map(_summarise, code), _merge_summaries)

    def _map(self, visit: Callable[..., Any], *rest: Any) -> list[Delayed]:
        task = delayed(_on_partition)
        return [task(visit, number, *part, *rest) for number, part in enumerate(self._parts)]


def summarize(X: Any, y: Any, sample_weight: Any = None) -> Summary:
    """The `Summary` of a Dask array's or DataFrame's rows."""
    return _Partitions(X, y, sample_weight).summarise(as_given)


def _apply(X: Any, model: Streaming, method: str, blank: np.ndarray) -> Any:
    """A partition's results, as the same kind of thing. `blank` is the result for no rows."""
    values = getattr(model, method)(X).astype(blank.dtype, copy=False) if X.shape[0] else blank
    if not hasattr(X, "columns"):
        return values
    pandas = sys.modules["pandas"]
    return (pandas.Series if values.ndim == 1 else pandas.DataFrame)(values, index=X.index)


def _compare(batch: Batch, model: Streaming) -> Summary:
    """Summarises what a score is made of: hits, or residuals beside the targets."""
    if count_rows(batch.X) == 0 == count_rows(batch.y):
        return Summary()
    predicted = model.predict(batch.X)
    predicted = predicted.reshape(len(predicted), -1)
    observed = np.asarray(batch.y).reshape(len(batch.y), -1)
    if observed.shape != predicted.shape:
        raise ValueError(f"y has the shape {observed.shape}, and the predictions {predicted.shape}")
    if is_classifier(model):
        hits = (predicted == observed).all(axis=1, keepdims=True)
        return _summarise(Batch(hits, hits, batch.sample_weight), as_given)
    columns = np.hstack([observed - predicted, observed], dtype=np.float64)
    return _summarise(Batch(columns[:, :1], columns, batch.sample_weight), as_given)


class _Distributed(Streaming):
    """Takes Dask collections wherever the estimator takes X, and all else as that does."""

    _local_name: str

    def predict(self, X: Any) -> Any:
        """Lazy for a Dask collection: an array for an array, a Series or DataFrame for a frame."""
        return self._lazily("predict", X) if is_dask_collection(X) else self._local().predict(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² averaged over the targets or, for a classifier, accuracy; computed on the workers."""
        if not is_dask_collection(X):
            return self._local().score(X, y, sample_weight)
        parts = _Partitions(X, y, sample_weight)._map(_compare, delayed(self._local()))
        summary = _tree(parts, _merge_summaries).compute()
        if not summary.n_samples:
            raise ValueError("X has no rows of positive weight; a score needs some")
        means, deviations = summary.means[1:], summary.deviations[1:]
        if is_classifier(self):
            return float(means[0])
        # Two rows with these moments have the same R², and scikit-learn's rules apply to them.
        residuals, observed = np.hsplit(np.array([means - deviations, means + deviations]), 2)
        observed -= means[len(means) // 2 :]
        return r2_score(observed, observed - residuals)

    def _batches_in(self, X: Any, y: Any, sample_weight: Any) -> Batches | None:
        if is_dask_collection(X):
            return _Partitions(X, y, sample_weight)
        return super()._batches_in(X, y, sample_weight)

    def _take_in(self, summary: Summary, batch: Batch, code: Code) -> None:
        if is_dask_collection(batch.X):
            summary.merge(_Partitions(*batch).summarise(code))
        else:
            super()._take_in(summary, batch, code)

    def _local(self) -> Any:
        """The plain estimator with the same model, and without the summary."""
        self._coefficients()
        model = object.__new__(getattr(ridgeback, self._local_name))
        vars(model).update(vars(self))
        vars(model).pop("_summary", None)
        return model

    def _lazily(self, method: str, X: Any) -> Any:
        model = self._local()
        # Rows of zeros show the result's type, and any fault in the columns, at once.
        if isinstance(X, da.Array):
            zeros = np.zeros((1, *X.shape[1:]), X.dtype)
        else:
            zeros = (
                sys.modules["pandas"].DataFrame(0, index=[0], columns=X.columns).astype(X.dtypes)
            )
        blank = getattr(model, method)(zeros)[:0]
        task = partial(_apply, method=method, blank=blank)
        if not isinstance(X, da.Array):
            return X.map_partitions(task, delayed(model), meta=task(X._meta, model))
        X = X.rechunk({1: -1})
        if blank.ndim == 1:
            return X.map_blocks(task, delayed(model), drop_axis=1, meta=blank)
        return X.map_blocks(task, delayed(model), chunks=(X.chunks[0], blank.shape[1:]), meta=blank)


class LinearRegression(_Distributed, ridgeback.LinearRegression):
    """`ridgeback.LinearRegression` for Dask arrays and DataFrames, in one pass."""

    _local_name = "LinearRegression"


class Ridge(_Distributed, ridgeback.Ridge):
    """`ridgeback.Ridge` for Dask arrays and DataFrames, in one pass."""

    _local_name = "Ridge"


class RidgeCV(_Distributed, ridgeback.RidgeCV):
    """`ridgeback.RidgeCV` for Dask arrays and DataFrames.

    Exact leave-one-out usually takes two passes, so persist X if it is costly to compute. GCV and
    the evidence take one.
    """

    _local_name = "RidgeCV"


class RidgeClassifierCV(_Distributed, ridgeback.RidgeClassifierCV):
    """`ridgeback.RidgeClassifierCV` for Dask arrays and DataFrames.

    One more pass, over y alone, finds the classes. It has no `predict_proba`, whose calibration
    needs every row's held-out score in one place.
    """

    _local_name = "RidgeClassifierCV"

    def decision_function(self, X: Any) -> Any:
        """Lazy for a Dask collection."""
        if is_dask_collection(X):
            return self._lazily("decision_function", X)
        return super().decision_function(X)
