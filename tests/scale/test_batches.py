"""partial_fit, sources of batches, memory maps and Summary, as a user meets them."""

import copy
import json
import pickle
import struct
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from refitting import assert_close, assert_same_attributes, held_out, problem, weights_for
from scipy import sparse
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from summary_files import rewrite

import ridgeback
from ridgeback import LinearRegression, Ridge, RidgeClassifier, RidgeClassifierCV, RidgeCV, Summary

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")


def in_batches(size, *arrays):
    return [tuple(a[k : k + size] for a in arrays) for k in range(0, len(arrays[0]), size)]


def fed(estimator, batches, **more):
    for X, y, *weights in batches:
        estimator.partial_fit(X, y, sample_weight=weights[0] if weights else None, **more)
    return estimator


def frame(X):
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(X.shape[1])])


@pytest.mark.parametrize("size", [7, 1500])
@pytest.mark.parametrize("targets", [None, 1, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(),
        LinearRegression(positive=True),
        Ridge(30, standardize=True),
        Ridge(30, fit_intercept=False),
        RidgeCV(criterion="gcv", alpha_per_target=True),
        RidgeCV([0.1, 10, 1000], criterion="evidence", one_standard_error=True),
    ],
    ids=repr,
)
def test_partial_fit_has_the_attributes_of_one_fit(estimator, targets, size):
    X, y = problem(2000, targets=targets, noise=20)
    whole = clone(estimator).fit(X, y, weights_for(X))
    model = fed(clone(estimator), in_batches(size, X, y, weights_for(X)))
    names = {name for name in vars(whole) if name.endswith("_")}
    names -= {"report_", "solver_", "n_iter_", "validation_curve_"}
    for name in names:
        assert_close(
            getattr(model, name),
            getattr(whole, name),
            1e-6 if "alpha" in name or "lambda" in name else 1e-8,
        )
    assert_close(model.predict(X), whole.predict(X))


def test_single_rows_give_scikit_learns_answer_whenever_it_is_asked_for():
    X, y = problem(1100)
    model = Ridge(2.0)
    for row in range(len(X)):
        model.partial_fit(X[[row]], y[[row]])
        if row in (2, 40, 1099):
            assert_same_attributes(model, linear_model.Ridge(2.0).fit(X[: row + 1], y[: row + 1]))


def test_it_solves_once_and_only_when_asked(monkeypatch):
    solves, solve = [], Ridge._solve
    monkeypatch.setattr(Ridge, "_solve", lambda *arguments: solves.append(solve(*arguments)))
    X, y = problem()
    model = pickle.loads(pickle.dumps(fed(Ridge(5.0), in_batches(10, frame(X), y))))
    assert (model.n_features_in_, model.summary_.n_samples, repr(model)) == (
        5,
        40,
        "Ridge(alpha=5.0)",
    )
    assert not solves
    model.set_params(alpha=1e6).predict(frame(X))
    assert_same_attributes(model, linear_model.Ridge(5.0).fit(X, y))
    assert len(solves) == 1


def test_gcv_stands_in_for_leave_one_out_on_a_summary():
    X, y = problem(noise=5)
    model = fed(RidgeCV(), in_batches(9, X, y))
    assert (model.validation_curve_.criterion, model.criterion) == ("gcv", "loo")
    assert model.alpha_ == pytest.approx(RidgeCV(criterion="gcv").fit(X, y).alpha_)


def test_a_refused_batch_changes_nothing():
    X, y = problem(3000)
    model = Ridge().partial_fit(X[:1500], y[:1500]).partial_fit(X[1500:], y[1500:])
    for rows in (3, 3000):
        bad = X[:rows].copy()
        bad[2, 1] = np.nan
        for weights in (None, np.zeros(rows)):
            with pytest.raises(ValueError, match=r"X\[2, 1\] is NaN"):
                model.partial_fit(bad, y[:rows], weights)
        with pytest.raises(ValueError, match="negative"):
            model.partial_fit(X[:rows], y[:rows], -np.ones(rows))
        with pytest.raises(ValueError, match="4 features"):
            model.partial_fit(X[:rows, :4], y[:rows])
        with pytest.raises(ValueError, match="2 target"):
            model.partial_fit(X[:rows], X[:rows, :2])
    model.partial_fit(X[:0], y[:0]).partial_fit(X, -y, np.zeros(3000))
    assert_same_attributes(model, linear_model.Ridge().fit(X, y))
    with pytest.raises(ValueError, match="at most 32000 terms"):
        Ridge().partial_fit(sparse.eye_array(1000, 2**20, format="csr"), y[:1000])
    with pytest.raises(NotFittedError):
        Ridge().partial_fit(X[:0], y[:0]).predict(X)


def test_rows_are_never_dropped_in_silence():
    X, y = problem()
    with pytest.raises(AttributeError, match="keeps nothing of its rows"):
        Ridge().fit(X, y).partial_fit(X, y)
    with pytest.raises(AttributeError, match="`cv`"):
        RidgeCV(cv=3).partial_fit(X, y)
    model = Ridge().fit([(X[:20], y[:20])]).partial_fit(X[20:], y[20:])
    assert_same_attributes(model, linear_model.Ridge().fit(X, y))
    assert_same_attributes(model.fit(X[:9], y[:9]), linear_model.Ridge().fit(X[:9], y[:9]))


@pytest.mark.parametrize("names", [["no", "yes"], [3, 5, 9]])
def test_classifiers_take_batches_of_a_single_class(names):
    X, y = problem(1200, noise=3)
    labels = np.array(names)[np.digitize(y, np.quantile(y, [0.2, 0.5][: len(names) - 1]))]
    batches = in_batches(100, X[np.argsort(y)], labels[np.argsort(y)])
    weights = {names[0]: 3.0}
    model = fed(RidgeClassifier(class_weight=weights), batches, classes=names)
    theirs = linear_model.RidgeClassifier(class_weight=weights).fit(X, labels)
    assert_same_attributes(model, theirs)
    np.testing.assert_array_equal(model.predict(X), theirs.predict(X))
    tuned = fed(RidgeClassifierCV(), batches, classes=names)
    assert_close(tuned.coef_, RidgeClassifierCV(criterion="gcv").fit(X, labels).coef_, 1e-7)
    assert not hasattr(tuned, "predict_proba")
    ours, theirs = (
        library.RidgeClassifierCV([1, 30, 1000], class_weight="balanced")
        for library in (ridgeback, linear_model)
    )
    assert_same_attributes(ours.fit(batches), theirs.fit(X, labels), "alpha_", "best_score_")
    with pytest.raises(ValueError, match="classes must be passed"):
        RidgeClassifier().partial_fit(X, labels)
    with pytest.raises(ValueError, match="not among the classes"):
        model.partial_fit(X[:1], [7])


def test_several_labels_a_row():
    X, y = problem(targets=3)
    labels = (y > np.median(y, axis=0)).astype(int)
    theirs = linear_model.RidgeClassifier().fit(X, labels)
    batches = in_batches(15, X, labels)
    for model in (fed(RidgeClassifier(), batches), RidgeClassifier().fit(batches)):
        assert_same_attributes(model, theirs)
        np.testing.assert_array_equal(model.predict(X), theirs.predict(X))


def test_replayed_batches_give_exact_leave_one_out_in_any_order():
    X, y = problem(60, noise=3)
    X[7] *= 1e5
    rng, passes = np.random.default_rng(0), []

    def shuffled():
        passes.append(order := rng.permutation(len(X)))
        yield from in_batches(11, X[order], y[order])

    curve = RidgeCV([0.01, 100]).fit(shuffled).validation_curve_
    expected = [np.mean((y - held_out(X, y, alpha)) ** 2) for alpha in curve.alphas]
    np.testing.assert_allclose(curve.scores, expected, rtol=1e-8)
    assert (curve.criterion, len(passes)) == ("loo", 3)
    X[7] /= 1e5
    assert_close(RidgeCV().fit(shuffled).alpha_, RidgeCV().fit(X, y).alpha_, 1e-6)
    assert len(passes) == 5


def test_batches_that_cannot_be_replayed_are_refused():
    X, y = problem()
    batches = in_batches(10, X, y)
    assert_same_attributes(Ridge().fit(iter(batches)), linear_model.Ridge().fit(X, y))
    with pytest.raises(ValueError, match="gives them only once"):
        RidgeCV().fit(iter(batches))
    once, rng = iter(batches), np.random.default_rng(0)
    for source in (lambda: once, lambda: [(X, rng.normal(size=40))]):
        with pytest.raises(ValueError, match="changed between passes"):
            RidgeCV().fit(source)
    with pytest.raises(ValueError, match=r"batch 4 .* expected \(X, y\)"):
        Ridge().fit([*batches, X])
    with pytest.raises(ValueError, match="`cv`"):
        RidgeCV(cv=3).fit(batches)
    with pytest.raises(ValueError, match="no rows"):
        Ridge().fit(lambda: [])


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_a_memory_map_is_not_copied(tmp_path, dtype, monkeypatch):
    monkeypatch.setattr("ridgeback._batches._CELLS_A_BATCH", 50_000)
    X, y = problem(40_000, 25, noise=9)
    np.save(tmp_path / "X", X := (100 * X).astype(dtype))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    tracemalloc.start()
    model = RidgeCV().fit(mapped, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.size * 2
    assert_close(model.best_score_, RidgeCV().fit(X, y).best_score_)


def test_summaries_merge_by_name():
    X, y = problem(targets=2)
    X, y = frame(X), pd.DataFrame(y, columns=["u", "v"])
    first = Summary(X[:15], y[:15]).update(X.iloc[15:25, ::-1], y.iloc[15:25, ::-1])
    both = first + Summary(X.iloc[25:, [2, 0, 1, 4, 3]], y.iloc[25:, ::-1])
    assert (first.n_samples, both.n_samples, both.total_weight) == (25, 40, 40)
    assert_close(both.means, np.r_[X.mean(), y.mean()])
    assert_close(both.deviations, np.r_[X.std(ddof=0), y.std(ddof=0)])
    model = Ridge().fit(both)
    assert_same_attributes(model, linear_model.Ridge().fit(X, y))
    assert list(model.feature_names_in_) == list(X)
    for other, cause in [
        (Summary(X.rename(columns={"x3": "z"}), y), '"x3" is only in the first'),
        (Summary(X.assign(z=1), y), '"z" is only in the second'),
        (Summary(X, y[["u"]]), 'target "v"'),
        (Summary(X.to_numpy(), y), "only one has a name"),
    ]:
        with pytest.raises(ValueError, match=cause):
            both.merge(first, other)
    assert both.n_samples == 40


def test_a_summary_is_saved_pickled_and_copied_to_the_bit(tmp_path):
    X, y = problem(1500)
    summary = Summary(frame(X), y, weights_for(X))
    summary.save(tmp_path / "s")
    copies = Summary.load(tmp_path / "s"), pickle.loads(pickle.dumps(summary)), copy.copy(summary)
    expected = Ridge().fit(summary).partial_fit(frame(X), y).coef_
    for other in copies:
        np.testing.assert_array_equal(Ridge().fit(other.update(frame(X), y)).coef_, expected)
        assert list(other.feature_names) == list(frame(X))
    assert summary.n_samples == 1500
    Summary().save(tmp_path / "empty")
    assert (Summary.load(tmp_path / "empty") + summary).n_samples == 1500


def test_threads_may_share_a_summary():
    X, y = problem(30_000)
    summary = Summary()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda batch: summary.update(*batch), in_batches(700, X, y)))
    assert_same_attributes(Ridge().fit(summary), linear_model.Ridge().fit(X, y))


@pytest.mark.filterwarnings("ignore::ridgeback.AccuracyWarning")
def test_a_damaged_file_is_refused_or_gives_a_finite_fit(tmp_path):
    file, rng = tmp_path / "s", np.random.default_rng(0)
    Summary(*problem(columns=3)).save(file)
    whole = file.read_bytes()
    end = 8 + struct.unpack("<Q", whole[:8])[0]
    for content in (whole[:-1], whole[:-9] + b"\xff" + whole[-8:], b""):
        file.write_bytes(content)
        with pytest.raises(ValueError, match="damaged or is not a Ridgeback summary"):
            Summary.load(file)
    refused = 0
    for _ in range(400):
        header, values = json.loads(whole[8:end]), np.frombuffer(whole[end:]).copy()
        if rng.random() < 0.1:
            key = rng.choice(["features", "targets", "feature_names", "format_version"])
            header["__metadata__"][key] = rng.choice(["0", "2", "2147483647", '["a"]', "x"])
        else:
            odd = [0, -1, 3, 1e-320, 2.0**-1000, 2.0**1000, 1e308, np.nan, np.inf]
            values[rng.integers(len(values))] = rng.choice(odd)
        file.write_bytes(rewrite(header, values.tobytes()))
        try:
            summary = Summary.load(file)
            for model in (Ridge(0), RidgeCV(standardize=True, fit_intercept=False)):
                assert np.isfinite(model.fit(summary + summary).coef_).all()
        except ValueError:
            refused += 1
    assert 250 < refused < 400
