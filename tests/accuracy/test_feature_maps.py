"""A fit on a feature map equals the fit on the matrix that independent code makes of it."""

import itertools

import exact
import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.spatial.distance import cdist
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer

from ridgeback import LinearRegression, Ridge, RidgeCV
from ridgeback.features import Columns, Fourier, Function, Polynomial, Splines

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")


def problem(rows, columns=4):
    rng = np.random.default_rng(rows)
    X = rng.standard_normal((rows, columns))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, -1] + 0.1 * rng.standard_normal(rows)
    return X, y, rng.uniform(0.2, 3, rows), 2 * rng.standard_normal((50, columns))


def assert_close(ours, theirs, tolerance=1e-9):
    assert np.shape(ours) == np.shape(theirs)
    assert np.linalg.norm(ours - theirs) <= tolerance * np.linalg.norm(theirs)


@pytest.mark.parametrize(("degree", "powers"), [*itertools.product([1, 2, 3, 6], [True, False])])
def test_polynomials_are_scikit_learns(degree, powers):
    X, y, _, new = problem(30)
    model = Ridge(features=Polynomial(degree, powers=powers), **exact.ON_DEVICE).fit(X, y)
    theirs = PolynomialFeatures(degree, interaction_only=not powers, include_bias=False).fit(X)
    assert_close(model.terms(new), theirs.transform(new), 1e-15)
    assert model.term_names() == [n.replace(" ", "*") for n in theirs.get_feature_names_out()]


@pytest.mark.parametrize(("knots", "degree"), [*itertools.product([2, 5, 12], [1, 2, 3, 5])])
def test_splines_are_scikit_learns(knots, degree):
    X, y, _, new = problem(101)
    model = Ridge(features=Splines(knots, degree), **exact.ON_DEVICE).fit(X, y)
    theirs = SplineTransformer(knots, degree, knots="quantile").fit(X)
    for rows in (X, new):
        assert_close(model.terms(rows), theirs.transform(rows), 1e-13)


def test_tied_knots_merge_and_rows_without_weight_place_none():
    X = np.array([[0, 0, 0, 0, 0, 0, 1, 2, 4, 99], [7] * 10], dtype=float).T
    model = Ridge(features=Splines(5, 2), **exact.ON_DEVICE).fit(X, np.arange(10), [1] * 9 + [0])
    splines = BSpline.design_matrix(X[:, 0].clip(0, 4), [-2, -1, 0, 1, 4, 7, 10], 2).toarray()
    assert_close(model.terms(X), np.column_stack([splines, X[:, 1]]), 1e-15)


def test_fourier_features_approach_the_kernel_wherever_the_data_lies():
    X, y, _, _ = problem(20)
    X = np.round(X * 1024) / 1024
    model = Ridge(features=Fourier(20_000, gamma=0.2), **exact.ON_DEVICE)
    terms = model.fit(X, y).terms(X)
    assert np.abs(terms @ terms.T - np.exp(-0.2 * cdist(X, X, "sqeuclidean"))).max() < 0.03
    shifted = model.fit(X + 2.0**40, y).terms(X + 2.0**40)
    assert_close(shifted @ shifted.T, terms @ terms.T, 1e-5)  # The mean, and so b, is rounded.


@pytest.mark.parametrize(("rows", "degree"), [(3000, 3), (40, 3), (40, 10)])
@pytest.mark.parametrize(
    "make",
    [
        lambda **more: Ridge(0.3, **more),
        lambda **more: RidgeCV([0.01, 1, 100], standardize=True, **more),
        lambda **more: RidgeCV([0.01, 1, 100], cv=3, fit_intercept=False, **more),
    ],
)
def test_a_combined_map_fits_as_its_matrix_does(rows, degree, make):
    X, y, weights, new = problem(rows, 5)
    X, new = np.tanh(X), np.tanh(new)
    features = [
        Splines(4, columns=[0, 2]),
        Polynomial(degree, columns=[4, 1, 2, 3]),
        Function(np.exp, columns=[3, 0]),
        Fourier(7, columns=[0, 1]),
    ]
    model = make(features=features, **exact.ON_DEVICE).fit(X, y, weights)
    splines = SplineTransformer(4, knots="quantile").fit(X[:, [0, 2]])

    def matrix(rows):
        products = PolynomialFeatures(degree, include_bias=False).fit_transform(
            rows[:, [4, 1, 2, 3]]
        )
        waves = model.terms(rows)[:, -7:]
        return np.hstack(
            [splines.transform(rows[:, [0, 2]]), products, np.exp(rows[:, [3, 0]]), waves]
        )

    plain = make().fit(matrix(X), y, weights)
    assert_close(model.coef_, plain.coef_)
    assert_close(model.predict(new), plain.predict(matrix(new)))
    if hasattr(plain, "validation_curve_"):
        assert_close(model.validation_curve_.scores, plain.validation_curve_.scores, 1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_least_squares_recovers_a_function_in_the_span(dtype):
    X = problem(500)[0].astype(dtype)
    y = X[:, 0] ** 3 - X[:, 0] + 2 * X[:, 3]
    model = LinearRegression(
        features=[Splines(6, columns=0), Columns(columns=-1)], **exact.ON_DEVICE
    ).fit(X, y)
    assert model.rank_ == 8  # The splines sum to the intercept.
    assert_close(model.predict(X), y, 100 * np.finfo(dtype).eps)
