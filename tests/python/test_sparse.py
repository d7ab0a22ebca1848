"""Sparse X gives the dense answer, and a malformed matrix an error."""

import numpy as np
import pytest
from exact import Exact
from numpy.testing import assert_allclose
from refitting import assert_close, assert_same_attributes, weights_for
from scipy import sparse

import ridgeback
from ridgeback import ElasticNet, Lasso, LassoCV, LinearRegression, Ridge, RidgeCV

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")


def sparse_problem(rows, columns, density=0.3, seed=0):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((rows, columns), density=density, format="csr", rng=rng)
    return X, X @ rng.normal(size=columns) + 100 + 0.3 * rng.normal(size=rows)


def stored_as(X, layout, index_type=np.int32):
    X = X.asformat(layout, copy=True)
    X.indices, X.indptr = X.indices.astype(index_type), X.indptr.astype(index_type)
    return X


@pytest.mark.parametrize("columns", [10, 59, 90])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_default_settings_give_the_dense_answer(columns, weighted, layout, index_type):
    X, y = sparse_problem(60, columns)
    X, dense = stored_as(X, layout, index_type), X.toarray()
    weights = weights_for(y) if weighted else None
    for make in (
        LinearRegression,
        Ridge,
        RidgeCV,
        lambda: Ridge(positive=True),
        lambda: Lasso(0.01),
        lambda: ElasticNet(0.01, standardize=True, fit_intercept=False),
        lambda: LassoCV(alphas=10, eps=0.03),
    ):
        ours, expected = make().fit(X, y, weights), make().fit(dense, y, weights)
        assert_same_attributes(ours, expected)
        assert_close(ours.predict(X), expected.predict(dense))


@pytest.mark.parametrize("columns", [10, 59])
@pytest.mark.parametrize("alpha", [0, 1])
def test_the_answer_is_the_exact_one(columns, alpha):
    X, y = sparse_problem(60, columns)
    ours = Ridge(alpha).fit(X, y, weights_for(y))
    assert Exact(X.toarray(), y, weights_for(y)).coefficient_error(ours.coef_, alpha) < 1e-10


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "bsr"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64, bool])
def test_other_formats_and_types(layout, dtype):
    X, y = sparse_problem(50, 8)
    X = (9 * X).astype(dtype).asformat(layout)
    y = np.column_stack([y * k for k in range(1, 16)])
    ours, expected = Ridge().fit(X, y), Ridge().fit(X.toarray(), y)
    assert ours.predict(X).dtype == expected.predict(X.toarray()).dtype
    assert_close(ours.coef_, expected.coef_, 1e-5)
    assert_close(ours.predict(X), expected.predict(X.toarray()), 1e-5)


def test_unsorted_and_repeated_entries_add_up_and_are_left_alone():
    rng = np.random.default_rng(0)
    indices = rng.integers(6, size=200).astype(np.int32)
    X = sparse.csr_array((rng.normal(size=200), indices.copy(), np.arange(41) * 5), shape=(40, 6))
    y = rng.normal(size=40)
    for estimator in (Ridge(), Ridge(solver="cg", tol=1e-12), Lasso(0.01)):
        assert_close(estimator.fit(X, y).coef_, estimator.fit(X.toarray(), y).coef_)
    np.testing.assert_array_equal(X.indices, indices)


def test_a_matrix_without_entries_predicts_the_mean():
    X, y = sparse.csr_array((7, 3)), np.arange(7.0)
    for estimator in (Ridge(), Ridge(solver="cg"), Ridge(positive=True), Lasso(), LassoCV()):
        assert_close(estimator.fit(X, y).predict(X), np.full(7, 3.0))


@pytest.mark.parametrize(
    ("part", "place", "value", "message"),
    [
        ("indices", 2, 3, r"entry at \[1, 3\].*3 columns"),
        ("indices", 0, -1, r"entry at \[0, -1\]"),
        ("indptr", 0, 1, "first index pointer is 1"),
        ("indptr", 1, 5, "row 1 .* starts at entry 5 but ends at 4"),
        ("indptr", 3, 60, "60 entries, but it has 6 indices"),
        ("data", 3, np.nan, r"X\[1, 2\] is NaN"),
        ("data", 4, np.inf, r"X\[2, 0\] is infinity"),
    ],
)
def test_a_malformed_matrix_is_refused_by_its_place(part, place, value, message):
    X, y = sparse.csr_array([[1.0, 2, 0], [0, 3, 4], [5, 0, 6]]), np.arange(3.0)
    fitted = Ridge().fit(X, y)
    getattr(X, part)[place] = value
    for call in (lambda: Ridge().fit(X, y), lambda: Lasso().fit(X, y), lambda: fitted.predict(X)):
        with pytest.raises(ValueError, match=message):
            call()


def test_a_short_index_pointer_is_refused():
    X, y = sparse_problem(9, 4)
    X.indptr = X.indptr[:-1]
    with pytest.raises(ValueError, match="9 rows but 9 index pointers"):
        Ridge().fit(X, y)


def too_large_to_factor(rows, columns):
    """Its dense form would take over 9 GB."""
    rng = np.random.default_rng(0)
    indices = (columns * rng.random(4 * rows) ** 3).astype(np.int32)
    entries = (rng.normal(size=4 * rows), indices, 4 * np.arange(rows + 1))
    X = sparse.csr_array(entries, shape=(rows, columns))
    return X, X @ rng.normal(size=columns) + 100 + 2 * rng.normal(size=rows)


def test_data_too_large_to_factor_meets_the_normal_equations():
    X, y = too_large_to_factor(40_000, 33_000)
    ours = Ridge(2.0).fit(X, y)
    residuals = y - ours.predict(X)
    assert ours.solver_ == "cg"
    assert abs(residuals.mean()) < 1e-10
    assert_close(X.T @ residuals, 2 * ours.coef_, 1e-8)


@pytest.mark.parametrize(("rows", "criterion"), [(34_000, "cv"), (100_000, "holdout")])
def test_data_too_large_to_factor_is_tuned_on_folds_and_says_so(rows, criterion):
    X, y = too_large_to_factor(rows, 33_000)
    X = X.astype(np.float32)
    ours = RidgeCV([0.4, 4, 40, 400]).fit(X, y)
    assert ours.validation_curve_.criterion == criterion
    assert ours.alpha_ == 4  # The noise's variance over the coefficients'.
    assert 4 < -ours.best_score_ < y.var()
    assert_close(ours.coef_, Ridge(4).fit(X, y).coef_, 1e-5)
    with pytest.raises(ValueError, match="need a factorisation"):
        RidgeCV(criterion="gcv").fit(X, y)


def test_a_path_reads_sparse_rows():
    X, y = sparse_problem(70, 12)
    ours, dense = ridgeback.RidgePath(X.tocsc(), y), ridgeback.RidgePath(X.toarray(), y)
    assert_close(ours.held_out([0.1, 3]).predictions, dense.held_out([0.1, 3]).predictions)


@pytest.mark.parametrize("seed", range(16))
def test_passes_over_the_entries_alone_give_the_dense_answer(seed):
    rng = np.random.default_rng(seed)
    rows, levels = rng.choice([700, 9000]), rng.choice([40, 300])
    scales = 10.0 ** rng.uniform(-2, 2, 24) * (1e-150 if seed == 5 else 1)
    others = rng.normal(size=(rows, 24)) * (rng.random((rows, 24)) < 0.05) * scales
    if seed % 4 == 3:
        others[:, 0] = 1e6 + rng.normal(size=rows)  # Too far from 0 to be centred late.
    X = np.hstack([np.eye(levels)[rng.integers(0, levels, rows)], others])
    y = X @ (rng.normal(size=(X.shape[1], 2)) / np.r_[np.ones(levels), scales][:, None])
    y += 50 + rng.normal(size=y.shape)
    weights = rng.integers(0, 4, rows) if seed % 2 else None
    settings = {"fit_intercept": seed % 8 != 2, "standardize": seed % 3 == 2}
    found, dense = (
        RidgeCV(alphas=[0.01, 1, 30], **settings).fit(design, y, weights)
        for design in (sparse.csr_array(X), X)
    )
    assert found.rank_ == dense.rank_
    assert_allclose(found.best_score_, dense.best_score_, rtol=1e-8)
    assert_allclose(found.predict(X), dense.predict(X), rtol=1e-8)


def test_repeated_entries_that_overflow_are_refused():
    model = Ridge().fit([[0.0], [1.0]], [0.0, 1.0])
    with pytest.raises(ValueError, match="infinity"):
        model.predict(sparse.csr_array(([1e308, 1e308], [0, 0], [0, 2]), shape=(1, 1)))
