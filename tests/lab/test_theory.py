"""The theory's functions against dense formulas, 50-digit arithmetic and real fits."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

from ridgeback import theory

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def draw(n, d, seed=0, repeat_column=False):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, d)) * np.logspace(0, -1, d)
    if repeat_column:
        X[:, -1] = X[:, 0]
    return X, rng.normal(size=d)


@st.composite
def problems(draw):
    size = draw(st.integers(1, 6))
    logs = st.lists(st.floats(-6, 4), min_size=size, max_size=size)
    mu, theta = 10 ** np.array(draw(logs)), 10 ** (np.array(draw(logs)) / 2)
    return theory.from_spectrum(mu, theta, draw(st.integers(6, 1000)), draw(st.floats(0.01, 10)))


@pytest.mark.parametrize("shape", [(40, 6, 0, False), (40, 6, 1, True), (5, 12, 2, False)])
@pytest.mark.parametrize("lam", [0, 1e-3, 0.7])
def test_fixed_design_matches_the_hat_matrix(shape, lam):
    X, theta = draw(*shape)
    (n, d), sigma = X.shape, 0.3
    solve = np.linalg.solve(X.T @ X + n * lam * np.eye(d), X.T) if lam else np.linalg.pinv(X)
    hat = X @ solve
    rest = np.eye(n) - hat
    bias = np.sum((rest @ X @ theta) ** 2) / n
    variance = sigma**2 * np.sum(hat**2) / n
    training = bias + sigma**2 * np.sum(rest**2) / n
    expected = {
        theory.bias: bias,
        theory.variance: variance,
        theory.excess_risk: bias + variance,
        theory.df1: np.trace(hat),
        theory.df2: np.sum(hat**2),
        theory.training_error: training,
        theory.optimism: sigma**2 + bias + variance - training,
        theory.shrinkage: np.linalg.eigvalsh(hat)[::-1][: np.linalg.matrix_rank(X)],
        theory.covariance: sigma**2 * solve @ solve.T,
    }
    problem = theory.from_design(X, theta, sigma)
    for function, value in expected.items():
        assert_allclose(function(problem, lam), value, 1e-9, 1e-12, err_msg=function.__name__)


def test_an_ill_conditioned_design_matches_fifty_digits():
    X = np.vander(np.linspace(0, 1, 30), 10)
    theta = np.random.default_rng(0).normal(size=10)
    problem = theory.from_design(X, theta, 0.1)
    with mpmath.workdps(50):
        moments = mpmath.matrix(X).T * mpmath.matrix(X) / 30
        for lam in (1e-16, 1e-11, 1e-3):
            inverse = (moments + lam * mpmath.eye(10)) ** -1
            mistake = lam * inverse * mpmath.matrix(theta)
            df2 = sum(((inverse * moments) ** 2)[j, j] for j in range(10))
            assert_allclose(
                theory.bias(problem, lam), float((mistake.T * moments * mistake)[0]), 1e-7
            )
            assert_allclose(theory.df2(problem, lam), float(df2), 1e-8)


def test_results_take_the_shape_of_the_penalties():
    X, theta = draw(20, 3)
    problem = theory.from_design(X.tolist(), theta[:, None], 1)
    assert isinstance(theory.bias(problem, 1), float)
    assert theory.bias(problem, []).shape == (0,)
    assert theory.ridge_limit(problem, np.ones((2, 4))).kappa.shape == (2, 4)
    assert theory.shrinkage(problem, np.ones((2, 4))).shape == (2, 4, 3)
    assert_allclose(theory.excess_risk(problem, [0, np.inf]), [3 / 20, np.mean((X @ theta) ** 2)])


@seeded
@given(problems())
def test_the_best_penalty_beats_a_dense_scan_and_half_the_bound_holds(problem):
    lambdas = np.logspace(-14, 14, 3000)
    risks = theory.excess_risk(problem, lambdas)
    assert theory.excess_risk(problem, theory.lambda_best(problem)) <= risks.min() * (1 + 1e-12)
    bounds = theory.bound(problem, lambdas)
    assert np.all(risks <= bounds / 2 * (1 + 1e-12))
    least = problem.sigma * np.sqrt(problem.eigenvalues.sum() / problem.n) * problem.theta_norm
    assert_allclose(theory.bound(problem, theory.lambda_star(problem)), least)
    assert least <= bounds.min() * (1 + 1e-12)


@pytest.mark.parametrize(("weak", "first_wins"), [(300, True), (50, False)])
def test_the_best_penalty_is_the_deeper_of_two_dips(weak, first_wins):
    problem = theory.from_spectrum([1e-5] + [1] * 30, [weak] + [0.1] * 30, 100, 1)
    scan = np.logspace(-9, 3, 5000)
    risks = theory.excess_risk(problem, scan)
    assert np.sum(np.diff(np.sign(np.diff(risks))) > 0) == 2
    assert (scan[risks.argmin()] < 1e-3) == first_wins
    assert_allclose(theory.lambda_best(problem), scan[risks.argmin()], 0.01)


def test_penalties_at_the_extremes():
    assert theory.lambda_best(theory.from_spectrum([2, 1], [3, 3], 10, 1)) == pytest.approx(1 / 90)
    noiseless, empty = (theory.from_spectrum([1], [t], 5, s) for t, s in ((1, 0), (0, 1)))
    assert theory.lambda_best(noiseless) == theory.lambda_star(noiseless) == 0
    assert theory.lambda_best(empty) == theory.lambda_star(empty) == np.inf
    assert theory.bound(noiseless, 0) == theory.bound(empty, np.inf) == 0


def test_the_bound_counts_the_part_of_theta_that_the_design_cannot_see():
    X, theta = draw(5, 12)
    star = 0.3 * np.sqrt(np.sum(X**2) / 5) / (np.linalg.norm(theta) * np.sqrt(5))
    assert_allclose(theory.lambda_star(theory.from_design(X, theta, 0.3)), star)


def test_bayes_risk_is_the_posterior_spread():
    X, theta = draw(30, 4)
    posterior = 0.25 * np.linalg.inv(X.T @ X + 30 * 0.02 * np.eye(4))
    risk = theory.bayes_risk(theory.from_design(X, theta, 0.5), [0.02, 0])
    assert_allclose(risk, [np.trace(X.T @ X / 30 @ posterior), 0.25 * 4 / 30])


def test_the_risk_of_given_coefficients():
    X, star = draw(1300, 4)
    thetas = np.random.default_rng(1).normal(size=(3, 4))
    expected = np.mean((X @ (thetas - star).T) ** 2, axis=0)
    assert_allclose(theory.fixed_design_excess(X, thetas, star), expected)
    assert_allclose(theory.random_design_excess(X.T @ X / 1300, thetas[1], star), expected[1])
    variances = [1, 2, 0, 4]
    assert_allclose(
        theory.random_design_excess(variances, thetas, star), (thetas - star) ** 2 @ variances
    )


def test_random_design_matches_real_fits():
    rng = np.random.default_rng(3)
    n, d, sigma = 20, 5, 0.5
    root, star = rng.normal(size=(d, d)), rng.normal(size=d)
    covariance = root.T @ root
    X = rng.normal(size=(20_000, n, d)) @ root
    y = X @ star + sigma * rng.normal(size=(20_000, n))
    thetas = np.linalg.solve(X.mT @ X, X.mT @ y[..., None])[..., 0]
    risks = theory.random_design_excess(covariance, thetas, star)
    expected = theory.gaussian_least_squares_risk(n, d, sigma)
    assert abs(risks.mean() - expected) < 4 * risks.std() / np.sqrt(len(risks))
    given_rows = theory.least_squares_risk(theory.from_design(X[0], star, sigma), covariance)
    assert_allclose(given_rows, sigma**2 * np.trace(covariance @ np.linalg.inv(X[0].T @ X[0])))


@pytest.mark.parametrize(("n", "lam"), [(300, 0.05), (100, 0.05), (75, 1e-9)])
@threadpool_limits.wrap(1)
def test_the_limit_formula_matches_real_fits(n, lam):
    rng = np.random.default_rng(4)
    d, sigma = 150, 0.5
    root = np.linalg.qr(rng.normal(size=(d, d)))[0] * np.linspace(0.3, 1.5, d)
    star = rng.normal(size=d) / np.sqrt(d)
    X = rng.normal(size=(60, n, d)) @ root.T
    y = X @ star + sigma * rng.normal(size=(60, n))
    thetas = np.linalg.solve(X.mT @ X + n * lam * np.eye(d), X.mT @ y[..., None])[..., 0]
    limit = theory.ridge_limit(theory.from_covariance(root @ root.T, star, n, sigma), lam)
    assert_allclose(np.mean(np.sum(((thetas - star) @ root) ** 2, axis=1)), limit.excess_risk, 0.07)


@seeded
@given(problems(), st.integers(1, 12), st.floats(-12, 6))
def test_kappa_solves_its_equation(problem, n, power):
    population = theory.from_spectrum(problem.eigenvalues, problem.components, n, 1)
    kappa = theory.ridge_limit(population, 10**power).kappa
    assert abs(kappa * (1 - theory.df1(population, kappa) / n) - 10**power) < 1e-13 * kappa


def test_double_descent_has_its_closed_form_for_equal_eigenvalues():
    def limit(n):
        return theory.ridge_limit(theory.from_covariance(np.ones(40), np.ones(40), n, 2), 0)

    assert_allclose(limit(10), (3, 30, 4 / 3, 30 + 4 / 3))
    assert limit(40).excess_risk == np.inf
    assert_allclose(limit(60), (0, 0, 8, 8))


ONE = theory.from_spectrum([1], [1], 5, 1)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (theory.from_design, (np.eye(2), [1, 1], -1), "sigma is -1.*standard deviation"),
        (theory.from_design, (np.eye(2), [1, 1, 1], 1), "3 entries.*2 features"),
        (theory.from_design, (np.eye(2), [1, np.nan], 1), "theta has nan in row 2"),
        (theory.from_design, ([[1, np.inf]], [1, 1], 1), "inf"),
        (theory.from_design, (np.eye(4), np.eye(2), 1), "give a vector"),
        (theory.from_spectrum, ([1, -1], [1, 1], 5, 1), "eigenvalue 2 is -1"),
        (theory.from_spectrum, ([1], [1], 0, 1), "n is 0"),
        (theory.from_covariance, ([[1, 2], [2, 1]], [1, 1], 5, 1), "semi-definite"),
        (theory.from_covariance, ([[1, 0], [1, 1]], [1, 1], 5, 1), "not symmetric"),
        (theory.from_covariance, (np.ones((3, 2)), [1, 1], 5, 1), "square"),
        (theory.bias, (ONE, [1, -2]), "lambda is -2"),
        (theory.bound, (ONE, np.nan), "lambda is nan"),
        (theory.ridge_limit, (ONE, -1), "lambda is -1"),
        (theory.training_error, (theory.from_spectrum([1, 1], [1, 1], 1, 1), 0), "1 rows"),
        (theory.gaussian_least_squares_risk, (11, 10, 1), r"needs n > d \+ 1"),
        (theory.least_squares_risk, (ONE, [1]), "not a spectrum"),
        (
            theory.least_squares_risk,
            (theory.from_design([[1, 1]], [1, 1], 1), [1, 1]),
            "no inverse",
        ),
        (theory.fixed_design_excess, (np.eye(2), [1], [1, 1]), "1 entries"),
    ],
)
def test_a_setting_without_meaning_says_why(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
