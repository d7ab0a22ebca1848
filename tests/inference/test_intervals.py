"""Prediction intervals against their definitions, and their coverage by simulation."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from refitting import problem, solve, weights_for

from ridgeback import LinearRegression, Ridge

pytestmark = pytest.mark.filterwarnings("ignore:The data do not identify")


def coverage(lower, values, upper):
    return np.mean((lower <= values) & (values <= upper))


@pytest.mark.parametrize("kind", ["classical", "bayesian"])
@pytest.mark.parametrize("of_mean", [False, True])
def test_least_squares_equals_statsmodels(kind, of_mean):
    (X, y), (new, _) = problem(), problem(700, seed=1)
    weights, new_weights = 9 * weights_for(X), weights_for(new)
    result = LinearRegression().fit(X, y, weights).inference(X, y, weights)
    ours = result.prediction_intervals(new, kind, 0.9, sample_weight=new_weights, of_mean=of_mean)
    fitted = sm.WLS(y, sm.add_constant(X), weights).fit()
    theirs = fitted.get_prediction(sm.add_constant(new), weights=new_weights)
    assert_allclose([ours.lower, ours.upper], theirs.conf_int(not of_mean, 0.1).T, 1e-8)


@pytest.mark.parametrize("unit", [1e-3, 1, 1000])
def test_a_new_row_takes_the_median_weight_whatever_its_unit(unit):
    (X, y), (new, _) = problem(), problem(50, seed=1)
    weights = weights_for(X) * (np.arange(len(X)) >= 9)
    median = np.median(weights[9:])
    peer = sm.WLS(y[9:], sm.add_constant(X[9:]), weights[9:]).fit()
    theirs = peer.get_prediction(sm.add_constant(new), weights=median).conf_int(obs=True)
    scaled, given = (
        LinearRegression().fit(X, y, w).inference(X, y, w) for w in (unit * weights, weights)
    )
    ours = scaled.prediction_intervals(new)
    assert_allclose([ours.lower, ours.upper], theirs.T, 1e-8)
    assert_allclose(
        scaled.prediction_intervals(new, "jackknife").upper,
        given.prediction_intervals(new, "jackknife", sample_weight=median).upper,
    )


def test_a_new_row_is_one_observation_where_weights_are_counts():
    X, y = problem()
    result = LinearRegression().fit(X, y).inference(X, y, np.full(len(X), 3), weights_are="counts")
    peer = sm.OLS(y.repeat(3), sm.add_constant(X).repeat(3, axis=0)).fit()
    theirs = peer.get_prediction(sm.add_constant(X)).conf_int(obs=True)
    assert_allclose(result.prediction_intervals(X).upper, theirs[:, 1])


def test_least_squares_knows_nothing_off_the_span_of_its_rows():
    X, y = problem(40, 2)
    X = np.column_stack([X * [1e9, 1], 2 * X[:, 1]])
    result = LinearRegression().fit(X, y).inference(X, y)
    ends = result.prediction_intervals([[3e9, 1, 2], [3e9, 1, 2.01]])
    assert np.isfinite([ends.lower[0], ends.upper[0]]).all()
    assert (ends.lower[1], ends.upper[1]) == (-np.inf, np.inf)


@pytest.mark.parametrize(("shape", "alpha"), [((39, 4), 0), ((400, 2), 3), ((25, 40), 10)])
@pytest.mark.parametrize("weights_are", ["precisions", "counts"])
def test_jackknife_equals_real_refits(shape, alpha, weights_are):
    (X, y), (new, _) = problem(*shape), problem(6, shape[1], seed=1)
    weights = np.random.default_rng(2).integers(0, 4, len(X))
    result = Ridge(alpha).fit(X, y, weights).inference(X, y, weights, weights_are=weights_are)
    ours = result.prediction_intervals(new, "jackknife", 0.8, sample_weight=2)
    counted = weights_are == "counts"
    rows = np.repeat(np.arange(len(X)), weights if counted else weights > 0)
    X, y, w = X[rows], y[rows], np.ones(len(rows)) if counted else weights[rows]
    lower, upper = [], []
    for i in range(len(X)):
        slopes, intercept = solve(X, y, alpha, w * (np.arange(len(X)) != i))
        error = abs(y[i] - X[i] @ slopes - intercept) * np.sqrt(w[i] / 2)
        lower.append(new @ slopes + intercept - error)
        upper.append(new @ slopes + intercept + error)
    rank = -(-4 * (len(X) + 1) // 5)
    assert_allclose(ours.lower, np.sort(lower, axis=0)[-rank], 1e-7)
    assert_allclose(ours.upper, np.sort(upper, axis=0)[rank - 1], 1e-7)


def simulated(rows, columns, slopes_deviation, noise, runs=4000, seed=0):
    """One design; for each run its own slopes, targets and 50 new observations."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows + 50, columns))
    slopes = slopes_deviation * rng.normal(size=(columns, runs))
    Y = 3 + X @ slopes + noise(rng, (rows + 50, runs))
    return X[:rows], Y[:rows], X[rows:], Y[rows:], slopes


def gaussian(rng, size):
    return 2 * rng.normal(size=size)


def test_classical_intervals_cover_with_few_rows():
    X, Y, new, outcomes, slopes = simulated(10, 4, 1, gaussian)
    result = LinearRegression().fit(X, Y).inference(X, Y)
    ends = result.prediction_intervals(new, "classical", 0.9)
    assert coverage(ends.lower, outcomes, ends.upper) == pytest.approx(0.9, abs=0.01)
    lower, upper = result.confidence_intervals(0.9)[:, 1:].T
    assert coverage(lower, slopes, upper) == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("shape", [(12, 6), (12, 40)])
def test_bayesian_intervals_cover_under_their_prior(shape):
    X, Y, new, outcomes, slopes = simulated(*shape, 2 / np.sqrt(5), gaussian)
    result = Ridge(5).fit(X, Y).inference(X, Y)
    ends = result.prediction_intervals(new, "bayesian", 0.9)
    assert coverage(ends.lower, outcomes, ends.upper) == pytest.approx(0.9, abs=0.01)
    lower, upper = result.credible_intervals(0.9)[:, 1:].T
    assert coverage(lower, slopes, upper) == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize(("rows", "columns", "alpha"), [(59, 3, 0), (39, 60, 1)])
def test_jackknife_covers_a_wrong_model_with_skewed_noise(rows, columns, alpha):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        X = rng.normal(size=(rows + 100, columns))
        y = X[:, 0] + X[:, 1] ** 2 + np.abs(X[:, 2]) * rng.lognormal(size=len(X))
        result = Ridge(alpha).fit(X[:rows], y[:rows]).inference(X[:rows], y[:rows])
        ends = result.prediction_intervals(X[rows:], "jackknife", 0.8)
        covered.append(coverage(ends.lower, y[rows:], ends.upper))
    assert 0.79 <= np.mean(covered) <= 0.84


def test_jackknife_samples_all_parts_of_a_large_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2, 60_000, 2))
    # The noise grows along the rows, and every sixth row has more.
    y = X[..., 0] + rng.laplace(size=(2, 60_000)) * np.arange(60_000) * np.tile(
        [5, *[1] * 5], 10_000
    )
    result = LinearRegression().fit(X[0], y[0]).inference(X[0], y[0])
    ends = result.prediction_intervals(X[1], "jackknife", 0.9)
    assert coverage(ends.lower, y[1], ends.upper) == pytest.approx(0.9, abs=0.01)
