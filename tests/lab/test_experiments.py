"""Each experiment against closed forms, and its simulation against its formula."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from ridgeback import lab, theory


def agrees(result, name, exact, slack=0):
    gap = np.abs(result[name] - exact)
    return np.all(gap <= 4 * result[name + "_se"] + slack * exact)


def xoshiro(seed, purpose, index):
    """The published generators, in Python's exact integers."""
    mask = 2**64 - 1

    def split_mix(counter):
        z = counter = (counter + 0x9E3779B97F4A7C15) & mask
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & mask
        z = (z ^ z >> 27) * 0x94D049BB133111EB & mask
        return counter, z ^ z >> 31

    def rotate(bits, by):
        return (bits << by | bits >> 64 - by) & mask

    counter, s = split_mix(split_mix(seed)[1] ^ purpose)[1] ^ index, []
    for _ in range(4):
        counter, word = split_mix(counter)
        s.append(word)
    while True:
        yield (rotate((s[0] + s[3]) & mask, 23) + s[0]) & mask
        a, b, c, d = s
        s = [a ^ d ^ b, b ^ c ^ a, (c ^ a ^ b << 17) & mask, rotate(d ^ b, 45)]


def test_a_seed_fixes_every_bit_of_the_draws():
    result = lab.run("bias-variance", seed=2**64 - 3, n=5000, repeats=2)
    bits = xoshiro(2**64 - 3, 1, 7)
    assert result.X[:, 7].tolist() == [(next(bits) >> 11) / 2**53 for _ in range(5000)]
    # Pinned, so that a platform or a change that moves a published figure is noticed.
    pinned = {
        "gaussian": 0x7F31B8C1DD9D7F21,
        "uniform": 0x802FCE9EC7689076,
        "laplace": 0x8140E09D13F486F8,
    }
    for noise, checksum in pinned.items():
        y = lab.run("bias-variance", n=5000, repeats=2, noise=noise).y
        assert np.bitwise_xor.reduce(y.view(np.uint64)) == checksum


def test_the_thread_count_changes_no_number():
    with threadpool_limits(1):
        alone = lab.run("all", n=40, d=8, repeats=150)
    for name, result in lab.run("all", n=40, d=8, repeats=150).items():
        for key, value in result.items():
            assert_array_equal(value, alone[name][key], f"{name}: {key}")


@pytest.mark.parametrize("noise", ["gaussian", "uniform", "laplace"])
def test_bias_and_variance(noise):
    result = lab.run("bias-variance", noise=noise, repeats=4000, reuse_noise=True)
    X, theta = result.X, result.theta
    assert (X.shape, result.sigma) == ((100, 10), 0.1)
    assert 0 <= X.min() < X.max() < 1
    for k, lam in enumerate(result.lambda_):
        hat = X @ np.linalg.solve(X.T @ X + 100 * lam * np.eye(10), X.T)
        assert_allclose(result.bias[k], np.mean((hat @ X @ theta - X @ theta) ** 2), 1e-6)
        assert_allclose(result.variance[k], 0.01 * np.sum(hat**2) / 100)
        assert_allclose(result.excess_risk[k] - result.reused_expected[k], 2e-4 * np.trace(hat))
    assert agrees(result, "simulated", result.bias + result.variance)
    assert agrees(result, "reused", result.reused_expected)
    assert result.reused[0] < 0
    assert result.lambda_[0] < result.lambda_best < result.lambda_star < result.lambda_[-1]
    assert f"{result.lambda_star / result.lambda_best:.3g} times the best" in result.findings[1]


def test_the_standard_error_is_the_spread_between_seeds():
    X, theta = np.random.default_rng(0).normal(size=(20, 3)), np.ones(3)
    runs = [
        lab.run("bias-variance", design=X, theta=theta, lambdas=[0.1], repeats=50, seed=seed)
        for seed in range(300)
    ]
    spread = np.std([run.simulated for run in runs])
    assert_allclose(np.mean([run.simulated_se for run in runs]), spread, 0.15)


def test_your_own_design_and_penalties_are_used_as_given():
    X = np.random.default_rng(0).normal(5, 3, size=(8, 20)).astype(np.float32)
    result = lab.run("bias-variance", design=X, theta=np.arange(20), lambdas=[2, 0, 1])
    assert_array_equal(result.X, X)
    assert result.lambda_.tolist() == [0, 1, 2]
    assert_allclose(result.variance[0], 0.01)
    assert agrees(result, "simulated", result.excess_risk)
    ranged = lab.run("bias-variance", lambda_range=(0.01, 100), points=5)
    assert_allclose(ranged.lambda_, [0.01, 0.1, 1, 10, 100])


def test_shrinkage():
    result = lab.run("shrinkage")
    u, s, _ = np.linalg.svd(result.X, full_matrices=False)
    kept = s**2 / (s**2 + 100 * result.lambda_fitted)
    assert_allclose(result.shrinkage, s**2 / (s**2 + 100 * result.lambda_[:, None]))
    assert_allclose(result.measured_shrinkage, kept)
    for way in ("direct", "projected"):
        assert_allclose(result[f"least_squares_{way}"], u @ (u.T @ result.y))
        assert_allclose(result[f"ridge_{way}"], u @ (kept * (u.T @ result.y)))


@pytest.mark.parametrize("d", [30, 60])
def test_training_and_test_error(d):
    result = lab.run("training-error", n=40, d=d, sigma=2, repeats=2000)
    rank = np.minimum(result.features, 40)
    assert_allclose(result.training_error, 4 * (40 - rank) / 40)
    assert_allclose(result.test_error, 4 * (40 + rank) / 40)
    assert agrees(result, "simulated_training", result.training_error)
    assert agrees(result, "simulated_test", result.test_error)
    assert ("rank 40" in result.findings[-1]) == (d > 40)


def test_the_bound_holds_while_least_squares_passes_it():
    result = lab.run("bound")
    assert_allclose(result.bound, 0.5 / np.sqrt(200))
    assert_allclose(result.least_squares, 0.25 * result.features / 200)
    assert np.all((result.risk_best <= result.risk_star) & (result.risk_star <= result.bound / 2))
    assert result.least_squares[0] < result.bound[0] < result.least_squares[-1]
    assert agrees(result, "simulated_star", result.risk_star)
    assert agrees(result, "simulated_best", result.risk_best)


def test_the_bayes_risk_rises_to_the_lower_bound():
    result = lab.run("lower-bound", repeats=3000)
    assert np.all(np.diff(result.bayes_risk) < 0)
    assert_allclose(result.bayes_risk[0], 0.001, 1e-3)
    assert agrees(result, "simulated", result.bayes_risk)
    assert agrees(result, "simulated_least_squares", 0.001)
    assert np.all(result.simulated[5:20] < result.simulated_threefold[5:20])


@pytest.mark.parametrize("own", [False, True])
def test_random_design(own):
    design = np.random.default_rng(0).normal(size=(60, 30)) * np.linspace(1, 2, 30) if own else None
    result = lab.run("random-design", design=design)
    rows = result.rows
    far = rows > 40
    assert_allclose(result.gaussian[far], 0.25 * 30 / (rows[far] - 31))
    assert_allclose(result.fixed_design[far], 0.25 * 30 / rows[far])
    for name in ("simulated_least_squares", "simulated_trace"):
        assert np.all(np.abs(result[name] - result.gaussian)[far] < 4 * result[name + "_se"][far])
    assert rows[result.simulated_least_squares.argmax()] == 30
    assert agrees(result, "simulated", result.excess_risk, slack=0.05)
    assert agrees(result, "simulated_ridge", result.ridge_limit, slack=0.05)
    covariance = design.T @ design / 60 if own else np.eye(30)
    population = theory.from_covariance(covariance, result.theta, 60, 0.5)
    assert_allclose(result.excess_risk, theory.ridge_limit(population, result.lambda_).excess_risk)


ODD_SETTINGS = [
    {"n": 1, "d": 1},
    {"n": 3, "d": 1},
    {"n": 4, "d": 9},
    {"sigma": 0},
    {"sigma": 1e40},
    {"theta": np.zeros(3)},
    {"lambdas": [0]},
    {"lambdas": [0, 1, np.inf]},
    {"lambda_range": (1e-200, 1e200)},
    {"design": np.eye(12)[:, [11, 0, 0, 1]] * [0, 1e-9, 1e-9, 1e9]},
]
MEANINGLESS = r"takes no|needs n > d \+ 1|prior|theta is all 0|finite and"


@pytest.mark.parametrize("name", lab.experiments())
@pytest.mark.parametrize("odd", ODD_SETTINGS)
def test_odd_settings_draw_cleanly_or_say_why_not(name, odd):
    small = {} if {"n", "theta", "design"} & odd.keys() else {"n": 12, "d": 3}
    few = {} if name == "shrinkage" else {"repeats": 4}
    try:
        result = lab.run(name, **odd, **small, **few)
    except ValueError as error:
        assert name != "bias-variance"
        assert pytest.RaisesExc(match=MEANINGLESS).matches(error), error
        return
    assert not any("–" in finding for finding in result.findings)
    for chart in result.charts.values():
        for element in ElementTree.fromstring(chart.svg).iter():
            assert not {"–", "∞"} & set("".join(element.attrib.values()))


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("bias", {}, "no experiment named.*bias-variance"),
        ("bound", {"sigma": -1}, "sigma is -1"),
        ("bound", {"noise": "pink"}, "gaussian, uniform or laplace"),
        ("bound", {"n": 2.5}, "n is 2.5"),
        ("bound", {"n": 0}, "n is 0"),
        ("bound", {"seed": -1}, "seed is -1"),
        ("bound", {"repeats": 1}, "repeats is 1"),
        ("bound", {"lambdas": [1]}, "takes no list of λ"),
        ("bound", {"design": np.eye(3), "n": 4}, "n is 4, but the design has 3 rows"),
        ("bound", {"design": np.eye(3), "theta": [1, 2]}, "theta has 2 entries"),
        ("bound", {"design": np.zeros((3, 2))}, "every entry of the design is 0"),
        ("bound", {"design": [[1, np.nan]]}, "nan in row 1, column 2"),
        ("bound", {"n": 10**8, "d": 1000}, "at most 200000000 cells"),
        ("random-design", {"n": 11, "d": 10}, r"needs n > d \+ 1"),
        ("random-design", {"n": 2000, "d": 1000, "repeats": 10**5}, "limit"),
        ("all", {"n": 11, "d": 10, "repeats": 2}, "in random-design"),
        ("lower-bound", {"sigma": 0}, "positive sigma"),
        ("lower-bound", {"theta": [1]}, "takes no θ"),
        ("bias-variance", {"lambda_range": (1, 0.1)}, "rising"),
        ("bias-variance", {"lambda_range": (0, 1)}, "logarithmic"),
        ("bias-variance", {"lambdas": [-1]}, "lambda is -1"),
        ("bias-variance", {"lambdas": [1], "points": 3}, "give one of them"),
    ],
)
def test_a_setting_without_meaning_says_why(name, settings, message):
    with pytest.raises(ValueError, match=message):
        lab.run(name, **settings)


def test_a_result_prints_and_pickles():
    result = pickle.loads(pickle.dumps(lab.run("all", n=12, d=3, repeats=5)))
    assert list(result) == list(lab.experiments())
    assert "minimises the bound" in repr(result.bias_variance)
    with pytest.raises(AttributeError, match="lambda_best"):
        _ = result.bias_variance.best
