"""A sample of the sweep over real data, and tests of its oracle and its verdicts."""

import numpy as np
import pytest
import realistic
from exact import Exact
from real.cases import Case, names, seeded
from real.judge import Finding, Judge, call
from real.oracle import Oracle, rank_threshold
from real.run import describe, findings
from threadpoolctl import threadpool_limits

import ridgeback

THRESHOLD = rank_threshold(float)
TABLES = [name for name in names() if not name.startswith("embeddings/")]
SAMPLE = [*seeded("sample").permutation(TABLES)[:40].tolist(), "business/0", "embeddings/square-32"]


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.mark.parametrize("name", SAMPLE)
def test_no_check_fails(name):
    if name not in names():
        pytest.skip("../shared/data is absent")
    assert not [describe(label, found) for label, found in findings(name) if found.fails]


@pytest.mark.parametrize("rows", [9, 18, 40])
@pytest.mark.parametrize(
    "objective",
    [{}, {"standardize": True}, {"fit_intercept": False}, {"penalty_factor": np.arange(18) % 7}],
)
def test_the_oracle_agrees_with_exact_arithmetic(rows, objective):
    rng = np.random.default_rng(rows)
    X, y = (a[rng.choice(rows, rows)] for a in realistic.business(rng, rows))
    weights = rng.integers(4, size=rows)
    oracle, exact = Oracle(X, y, weights, THRESHOLD, **objective), Exact(X, y, weights, **objective)
    for alpha in (0, 1e-6, 3):
        assert exact.coefficient_error(oracle.fit(alpha).coefficients.T, alpha) < 1e-14
        errors = exact.errors_on(X, y[:, None], alpha)
        assert oracle.errors(alpha, slice(None)) == pytest.approx(errors, rel=1e-13, abs=1e-13)
        fitted = (y[:, None] - errors)[weights > 0]
        assert oracle.fit(alpha).fitted == pytest.approx(fitted, rel=1e-13, abs=1e-13)
        expected = exact.criteria(alpha)
        for criterion, score in oracle.criteria(alpha).items():
            assert score == pytest.approx(expected[criterion], rel=1e-12)


@pytest.mark.parametrize("misprint", [0, 9])
def test_the_oracle_takes_a_rounded_total_as_dependent(misprint):
    """In cents the sums are exact. A misprint makes them so only where its row is left out."""
    rng = np.random.default_rng(0)
    cents, y = rng.integers(1000, size=(12, 2)) @ [[1, 0, 1], [0, 1, 1]], rng.normal(size=12)
    cents[0, 2] += misprint
    oracle, exact = Oracle(cents / 100, y, None, THRESHOLD), Exact(cents, y)
    assert oracle.is_truncated == (not misprint)
    assert pytest.approx(exact.fit(0)[0], rel=1e-12) == oracle.fit(0).coefficients.T / 100
    assert oracle.criteria(0)["loo"] == pytest.approx(exact.leave_one_out(0), rel=1e-12)


def test_the_oracle_holds_out_a_lone_level_beside_a_rounded_total():
    rng = np.random.default_rng(0)
    cents, y = rng.integers(1000, size=(12, 2)) @ [[1, 0, 1], [0, 1, 1]], rng.normal(size=12)
    X = np.c_[cents, np.eye(12, 1)]
    score = Oracle(X / 100, y, None, THRESHOLD).criteria(0)["loo"]
    assert score == pytest.approx(Exact(X, y).leave_one_out(0), rel=1e-12)


def test_small_faults_are_misses_even_beside_a_rounded_total():
    rng = np.random.default_rng(1)
    X = np.c_[rng.integers(1000, size=(30, 2)) @ [[1, 0, 1], [0, 1, 1]] / 100, np.zeros(30)]
    judge = Judge(Case(X, X[:, 0] + rng.normal(size=30)))
    answer = call(ridgeback.Ridge().fit, *judge.case.given)
    score = ridgeback.RidgePath(*judge.case.given).validate([1]).scores.item()

    def verdicts(score):
        found = [*judge.model("", answer, 1.0), judge.score("", answer, 1.0, score, "loo")]
        return [finding.verdict for finding in found]

    assert verdicts(score) == ["right"] * 4
    answer.value.coef_ = answer.value.coef_ * (1 + 1e-9) + [0, 0, 0, 1]
    assert verdicts(score * (1 + 1e-7)) == ["silent miss"] * 4


@pytest.mark.parametrize(("error", "fails"), [(1e-4, False), (1e-2, True), (np.nan, True)])
def test_a_warning_excuses_an_error_up_to_the_cap(error, fails):
    assert Finding("", "loo", "", error, 1e-8, "inexact").fails == fails
