"""What the estimators take, and how they refuse the rest."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from refitting import assert_close, problem, solve, weights_for
from scipy import sparse
from sklearn import linear_model

from ridgeback import LinearRegression, Ridge, RidgeCV, RidgePath

X, y = problem(columns=3)
NAMES = ["age", "height", "weight"]


def read_only(array, folder):
    array = array.copy()
    array.flags.writeable = False
    return array


def memory_mapped(array, folder):
    file = folder / f"{array.ndim}-{array.flat[0]}.npy"
    np.save(file, array)
    return np.load(file, mmap_mode="r")


def unaligned(array, folder):
    records = np.zeros(array.shape, [("flag", "i1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


BORROWED = {
    "row-major": lambda array, folder: array.copy(),
    "column-major": lambda array, folder: np.asfortranarray(array),
    "strided": lambda array, folder: np.repeat(array, 3, axis=-1)[..., ::3],
    "reversed": lambda array, folder: np.flip(np.flip(array).copy()),
    "read-only": read_only,
    "memory-mapped": memory_mapped,
    "pandas": lambda array, folder: (pd.Series if array.ndim == 1 else pd.DataFrame)(array),
}
CONVERTED = {
    "list": lambda array, folder: array.tolist(),
    "objects": lambda array, folder: array.astype(object),
    "big-endian": lambda array, folder: array.astype(">f8"),
    "unaligned": unaligned,
}


@pytest.mark.parametrize("layout", BORROWED | CONVERTED)
@pytest.mark.parametrize("shape", [(70, 6), (6, 70)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_layout_gives_the_same_fit_and_stays_untouched(layout, shape, dtype, tmp_path):
    X, y = (array.astype(dtype) for array in problem(*shape))
    plain = (X, y, weights_for(X).astype(dtype))
    given = [(BORROWED | CONVERTED)[layout](array, tmp_path) for array in plain]
    coefficients, intercept = solve(X, y, 2, plain[2].astype(float))
    for estimator in (Ridge(2), RidgeCV([2])):
        predictions = estimator.fit(*given).predict(given[0])
        assert_close(predictions, X @ coefficients + intercept, 1e-5)
    for after, before in zip(given, plain, strict=True):
        np.testing.assert_array_equal(after, before)


@pytest.mark.parametrize("layout", BORROWED)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_python_makes_no_array_of_the_inputs_size(layout, dtype, tmp_path):
    X, y = (array.astype(dtype) for array in problem(20_000, 40))
    given = BORROWED[layout](X, tmp_path)
    RidgeCV().fit(given, y)  # Lazy imports allocate too.
    tracemalloc.start()
    RidgeCV().fit(given, y).predict(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.size / 2  # Even a mask of X would take X.size bytes.


def test_a_broadcast_array_is_taken():
    ridge = Ridge(6).fit(X, y, np.broadcast_to(3.0, len(X)))
    assert_close(ridge.coef_, solve(X, y, 2)[0])
    assert_close(ridge.predict(np.broadcast_to(X[0], (4, 3))), ridge.predict(X[[0] * 4]))


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("targets", [None, 2])
def test_columns_in_another_order_are_matched_by_name(table, targets):
    X, y = problem(columns=3, targets=targets)
    columns = dict(zip(NAMES, X.T.copy(), strict=True))
    ridge = Ridge().fit(table(columns), y)
    assert list(ridge.feature_names_in_) == NAMES
    rotated = table({name: columns[name] for name in NAMES[1:] + NAMES[:1]})
    assert_close(ridge.predict(rotated), X @ ridge.coef_.T + ridge.intercept_)


def test_columns_that_do_not_match_are_named():
    frame = pd.DataFrame(X, columns=NAMES)
    ridge = Ridge().fit(frame, y)
    with pytest.raises(ValueError, match="Did you mean 'height' for 'hieght'"):
        ridge.predict(frame.rename(columns={"height": "hieght"}))
    with pytest.raises(ValueError, match="now missing:\n- age"):
        ridge.predict(frame[NAMES[1:]])
    with pytest.warns(UserWarning, match="X does not have valid feature names"):
        ridge.predict(X)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        ridge.fit(X, y).predict(frame)


def with_cell(array, place, value):
    changed = array.astype(object if isinstance(value, str) else float)
    changed[place] = value
    return changed


ONES = np.ones(len(X))
BAD_DATA = {
    "NaN in X": ((with_cell(X, (7, 1), np.nan), y), "NaN"),
    "infinity in X": ((with_cell(X, (7, 1), -np.inf), y), "inf"),
    "NaN in y": ((X, with_cell(y, 7, np.nan)), "NaN"),
    "NaN weight": ((X, y, with_cell(ONES, 7, np.nan)), "(?i)weight"),
    "negative weight": ((X, y, with_cell(ONES, 7, -1)), "(?i)weight"),
    "zero weights": ((X, y, 0 * ONES), "weight.*zero"),
    "short y": ((X, y[1:]), "X has 40 rows and y has 39"),
    "short weights": ((X, y, ONES[1:]), r"shape \(39,\).*\(40,\)"),
    "no rows": ((X[:0], y[:0]), "0 sample"),
    "no columns": ((X[:, :0], y), "0 feature"),
    "no targets": ((X, X[:, :0]), "0 feature"),
    "vector for X": ((y, y), "Reshape your data"),
    "three axes": ((X, X[..., None]), "dim 3"),
    "complex": ((X + 1j, y), "Complex"),
    "masked": ((np.ma.masked_greater(X, 0), y), "X has masked values"),
    "pandas' NA": ((pd.DataFrame(with_cell(X, 0, np.nan)).astype("Float64"), y), "NaN"),
    "text": (
        (pd.DataFrame(with_cell(X, (7, 1), "tall"), columns=NAMES), y),
        r"X\[7, 1\] \(column 'height'\).*'tall'",
    ),
    "text in y": ((X, with_cell(y, 7, "tall")), r"y\[7\].*'tall'"),
}


@pytest.mark.parametrize("case", BAD_DATA)
def test_bad_data_is_refused(case):
    arguments, message = BAD_DATA[case]
    for fit in (LinearRegression().fit, Ridge().fit, RidgeCV().fit, RidgeCV(cv=3).fit, RidgePath):
        with pytest.raises(ValueError, match=message):
            fit(*arguments)


def test_bad_rows_to_predict_are_refused():
    ridge = Ridge().fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        ridge.predict(with_cell(X, (7, 1), np.nan))
    with pytest.raises(ValueError, match="X has 2 features, but Ridge is expecting 3"):
        ridge.predict(X[:, :2])


def test_a_sparse_target_is_refused_with_a_way_out():
    with pytest.raises(TypeError, match=r"y is sparse.*toarray"):
        Ridge().fit(X, sparse.csr_array(y[:, None]))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        *((Ridge(alpha), "'alpha'") for alpha in (-1, np.nan, np.inf, [], None, "1", [1, [2]])),
        *((RidgeCV(alphas), "'alphas'") for alphas in ([1, -1], [1, np.nan], [], "auto")),
        (Ridge([1, 2]), "2.*1|1.*2"),
        (Ridge(solver="qr"), "one of 'auto'.*Got 'qr'"),
        (Ridge(fit_intercept="no"), "True or False"),
        (Ridge(positive=True, solver="svd"), "leave the solver automatic"),
        (LinearRegression(positive="yes"), "True or False"),
        (RidgeCV(criterion="aic"), "one of 'loo', 'gcv', 'evidence'"),
        (RidgeCV(scoring="r3"), "r3"),
        (RidgeCV(scoring=lambda *arguments: np.nan), "NaN at every alpha"),
        (RidgeCV(cv=1), "'cv'"),
        (RidgeCV(cv=3, store_cv_results=True), "incompatible"),
        (RidgeCV(cv=3, criterion="gcv"), "drop one"),
        (RidgeCV(scoring="explained_variance", one_standard_error=True), "set cv"),
    ],
    ids=lambda value: "" if isinstance(value, str) else type(value).__name__,
)
def test_bad_parameters_are_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)


@pytest.mark.parametrize(
    "types", ["f4 f4 f4", "f4 i1 ?", "f4 i8 f4", "? ? ?", "f2 f2 u1", "Int64 f8 boolean"]
)
def test_a_frame_of_any_numbers_is_converted_as_scikit_learn_does(types):
    frame = pd.DataFrame(np.median(X, axis=0) < X, columns=NAMES)
    frame = frame.astype(dict(zip(NAMES, types.split(), strict=True)))
    ours, theirs = (kind().fit(frame, y) for kind in (Ridge, linear_model.Ridge))
    assert ours.coef_.dtype == theirs.coef_.dtype
    assert_close(ours.predict(frame), theirs.predict(frame), 1e-5)


def test_a_column_of_vectors_gets_a_hint():
    with pytest.raises(ValueError, match=r"np\.stack"):
        Ridge().fit(pd.Series(list(X)), y)


def test_a_parameter_that_passed_is_checked_again_once_changed():
    ridge = Ridge(max_iter=1).fit(X, y)
    with pytest.raises(ValueError, match="max_iter"):
        ridge.set_params(max_iter=1.0).fit(X, y)
