"""Averaged stochastic gradients against the plain recursion, least squares and their bound."""

import pickle

import numpy as np
import pytest
from refitting import assert_close, problem, solve, weights_for
from scipy import sparse
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import ridgeback
from ridgeback import AveragedSGDRegressor

TWO_STEPS = "two steps on a row are not one step of twice the length, as in SGDRegressor"


@parametrize_with_checks(
    [AveragedSGDRegressor()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": TWO_STEPS for kind in ("dense", "sparse")
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def shortfall(model, X, y, weights=None):
    """Least squares' R² less the model's."""
    scaled = (X - X.mean(0)) / X.std(0)
    coefficients, intercept = solve(scaled, y, 0, weights)
    best = r2_score(y, scaled @ coefficients + intercept, sample_weight=weights)
    return best - model.score(X, y, weights)


def in_chunks(X, y, size, **parameters):
    model = AveragedSGDRegressor(**parameters)
    for first in range(0, len(y), size):
        model.partial_fit(X[first : first + size], y[first : first + size])
    return model


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_a_given_step_runs_the_textbooks_recursion(form):
    X, y = problem(2500, 5, targets=2)
    X[X < 0] = 0
    weights, step = weights_for(X), 0.004
    thetas = [np.zeros((5, 2))]
    for x, target, weight in zip(X, y, weights, strict=True):
        length = min(step * weight, 1 / max(x @ x, 1e-300))
        thetas.append(thetas[-1] - length * np.outer(x, x @ thetas[-1] - target))
    model = AveragedSGDRegressor(fit_intercept=False, step=step, shuffle=False)
    for rows in (slice(0, 3), slice(3, None)):
        model.partial_fit(form(X[rows]), y[rows], weights[rows])
    assert_close(model.coef_, np.mean(thetas, 0).T, 1e-12)


@pytest.mark.parametrize(("rows", "sigma"), [(100, 0.1), (3000, 0.1), (3000, 3)])
def test_the_excess_risk_keeps_bach_and_moulines_bound(rows, sigma):
    rng = np.random.default_rng(0)
    scales, theta = 1 / np.arange(1.0, 9), rng.normal(size=8)
    radius = np.linalg.norm(scales)
    model = AveragedSGDRegressor(fit_intercept=False, step=1 / (4 * radius**2))
    risks = []
    for _ in range(30):
        X = rng.choice([-1, 1], (rows, 8)) * scales
        model.fit(X, X @ theta + sigma * rng.normal(size=rows))
        risks.append(np.sum((scales * (model.coef_ - theta)) ** 2))
    assert np.mean(risks) < 4 / rows * (sigma * np.sqrt(8) + radius * np.linalg.norm(theta)) ** 2


@pytest.mark.parametrize("kind", ["gaussian", "correlated", "lognormal", "cauchy", "dummies"])
def test_one_pass_matches_least_squares_in_any_units_and_order(kind):
    rng = np.random.default_rng(1)
    Z = rng.standard_normal((200_000, 20))
    Z = {
        "gaussian": lambda: Z,
        "correlated": lambda: Z + 3 * Z[:, :1],
        "lognormal": lambda: np.exp(2 * Z),
        "cauchy": lambda: rng.standard_cauchy(Z.shape),
        "dummies": lambda: 1.0 * (np.linspace(0, 3.2, 20) < Z),
    }[kind]()
    signal = Z / Z.std(0) @ rng.normal(size=20)
    y = 1e6 + signal + 0.7 * signal.std() * rng.standard_t(4, len(Z))
    X = (Z + 1e6 * (np.arange(20) % 3 == 0)) * np.logspace(-100, 100, 20)
    for order in (slice(None), np.argsort(y), np.argsort(X[:, 0])):
        model = AveragedSGDRegressor().fit(X[order], y[order])
        assert shortfall(model, X, y) < 0.01
    assert shortfall(in_chunks(X[order], y[order], 5000), X, y) < 0.01


def test_a_column_that_wakes_up_late_does_no_harm():
    X, y = problem(40_000, 5)
    X = np.column_stack([X, np.random.default_rng(5).normal(size=(len(X), 2))])
    X[:20_000, 5] *= 1e-9
    X[:20_000, 6] = 0
    y += 3 * X[:, 5] - 2 * X[:, 6]
    assert shortfall(in_chunks(X, y, 1000), X, y) < 1e-3


def test_single_rows_are_enough():
    X, y = problem(2000, 3)
    model = in_chunks(X, y, 1)
    assert model.n_samples_seen_ == 2000
    assert shortfall(model, X, y) < 0.01


def test_units_offsets_and_constant_columns_change_no_prediction():
    X, y = problem(3000, 5)
    moved = np.column_stack([(X + 1e4) * np.logspace(-9, 9, 5), np.full(len(X), 0.1)])
    model = AveragedSGDRegressor().fit(moved, y)
    assert_close(model.predict(moved), AveragedSGDRegressor().fit(X, y).predict(X))
    assert model.coef_[-1] == 0


def test_weights_choose_the_objective_at_any_scale():
    X, y = problem(50_000, 3)
    weights = np.where(np.arange(len(X)) % 2, 10.0, 1.0)
    y += 4 * X[:, 0] * (weights > 1)
    weights[::5], y[::5] = 0, 1e9
    model = AveragedSGDRegressor().fit(X, y, weights)
    assert_close(model.coef_, solve(X, y, 0, weights)[0], 0.01)
    assert_close(AveragedSGDRegressor().fit(X, y, weights * 1e200).coef_, model.coef_)
    assert model.n_samples_seen_ == 40_000


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_sparse_rows_give_the_dense_answer(form, fit_intercept):
    X, y = problem(5003, 9, targets=2)
    X[np.random.default_rng(2).random(X.shape) < np.linspace(0, 1, 9)] = 0
    X[:, 0] += 1e8
    model = AveragedSGDRegressor(fit_intercept=fit_intercept)
    dense = model.fit(X, y, weights_for(X)).predict(X)
    assert_close(model.fit(form(X), y, weights_for(X)).predict(X), dense, 1e-6)


def test_sparse_rows_cost_their_entries():
    """At O(d) a row, this would be 10¹¹ operations."""
    rng = np.random.default_rng(0)
    rows, columns = 200_000, 500_000
    indices = np.minimum(rng.zipf(1.5, 5 * rows), columns) - 1
    X = sparse.csr_array((np.ones(5 * rows), indices, 5 * np.arange(rows + 1)), (rows, columns))
    y = X @ rng.normal(size=columns)
    assert AveragedSGDRegressor().fit(X, y).score(X, y) > 0.9


def test_rare_columns_with_small_entries_do_not_spoil_new_rows():
    rng = np.random.default_rng(0)
    rows, chances = 60_000, 1 / np.arange(1.0, 10_001)
    indices = rng.choice(len(chances), 10 * rows, p=chances / chances.sum())
    entries = (rng.normal(size=10 * rows) + 1, indices, 10 * np.arange(rows + 1))
    X = sparse.csr_array(entries, (rows, len(chances)))
    y = X @ rng.normal(size=len(chances)) + rng.normal(size=rows)
    model = AveragedSGDRegressor().fit(X[:50_000], y[:50_000])
    assert model.score(X[50_000:], y[50_000:]) > 0.65


def test_a_feature_map_learns_from_the_first_rows_and_is_kept():
    x = np.random.default_rng(0).uniform(-3, 3, (20_000, 1))
    model = in_chunks(x, np.sin(x[:, 0]), 4000, features=ridgeback.features.Splines())
    assert model.score(x, np.sin(x[:, 0])) > 0.99


def test_the_seed_alone_fixes_the_bits():
    X, y = problem(3000)
    first, again, other = (
        AveragedSGDRegressor(random_state=seed).fit(rows, y).coef_.tolist()
        for seed, rows in [(None, X), (0, np.asfortranarray(X)), (1, X)]
    )
    assert first == again != other


def test_a_pass_survives_pickling_and_refused_rows(tmp_path):
    X, y = problem(6000)
    model = pickle.loads(pickle.dumps(AveragedSGDRegressor().fit(X[:3000], y[:3000])))
    spoilt = X.copy()
    spoilt[5432, 3] = np.nan
    with pytest.raises(ValueError, match=r"X\[5432, 3\] is NaN"):
        model.partial_fit(spoilt, y)
    with pytest.raises(ValueError, match="2 targets, but the earlier ones had 5 and 1"):
        model.partial_fit(X, X[:, :2])
    with pytest.raises(ValueError, match="cannot change between"):
        model.set_params(step=0.1).partial_fit(X, y)
    model.set_params(step=None).partial_fit(X[3000:], y[3000:])
    assert model.coef_.tolist() == in_chunks(X, y, 3000).coef_.tolist()
    model.save(tmp_path / "model.rbm")
    loaded = AveragedSGDRegressor.load(tmp_path / "model.rbm")
    assert_close(loaded.predict(X), model.predict(X))
    with pytest.raises(ValueError, match="no pass to continue"):
        loaded.partial_fit(X, y)


def test_columns_out_of_range_are_named():
    X, y = problem()
    with pytest.raises(ValueError, match=r"column 2 of X .* rescale"):
        AveragedSGDRegressor().fit(X * [1, 1, 1e200, 1, 1], y)
    with pytest.warns(ridgeback.AccuracyWarning, match=r"column 1 of X .* too small"):
        AveragedSGDRegressor().fit(X * [1, 1e-200, 1, 1, 1], y)
    with pytest.raises(ValueError, match="step"):
        AveragedSGDRegressor(step=0).fit(X, y)
