"""The split of the error on real data, and the numbers in a fit's report."""

import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse

from ridgeback import OutlierWarning, Ridge, RidgeCV, RidgePath


def table(n, d, noise=1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(2, 1, size=(n, d)) * np.linspace(1, 3, d)
    return X, X @ rng.normal(size=d) + 5 + noise * rng.normal(size=n)


def series(page, chart):
    return page.charts[chart].description["series"]


def leaders(page, chart="influence"):
    return [int(label) - 1 for label in series(page, chart)[1]["labels"]]


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("known", [False, True])
def test_the_estimates_are_unbiased_and_plugging_in_is_not(intercept, weighted, known):
    rng = np.random.default_rng(1)
    n, d, sigma, repeats, lambdas = 25, 6, 1.5, 20_000, [0, 0.3, 5]
    X = rng.normal(1, 1, size=(n, d))
    X[:, 5] = X[:, 4]
    weights = rng.uniform(0.2, 5, n) if weighted else np.ones(n)
    shares = weights / weights.sum()
    # With σ² known, the signal need not even be linear.
    signal = X @ rng.normal(size=d) / 3 + 3 * intercept + known * X[:, 0] ** 2
    deviations = sigma / np.sqrt(n * shares)
    Y = signal[:, None] + deviations[:, None] * rng.laplace(size=(n, repeats)) / np.sqrt(2)
    path = RidgePath(X, Y, weights, fit_intercept=intercept)
    estimate = path.risk(lambdas, unit="lambda", noise=sigma**2 if known else None)

    def unbiased(estimates, truth):
        return abs(estimates.mean() - truth) <= 4 * estimates.std() / np.sqrt(repeats) + 1e-9

    assert unbiased(estimate.noise, sigma**2)
    for k, lam in enumerate(lambdas):
        ridge = Ridge(lam * weights.sum(), fit_intercept=intercept)
        hat = ridge.fit(X, np.eye(n), weights).predict(X)
        bias = shares @ (hat @ signal - signal) ** 2
        variance = shares @ hat**2 @ deviations**2
        assert unbiased(estimate.bias[k], bias)
        assert unbiased(estimate.variance[k], variance)
        assert unbiased(estimate.risk[k], sigma**2 + bias + variance)
    fitted = hat @ Y
    assert not unbiased(shares @ (hat @ fitted - fitted) ** 2, bias)


def test_the_estimate_is_mallows():
    X, y = table(40, 5)
    model = RidgeCV(standardize=True).fit(X, y)
    noise = sm.OLS(y, sm.add_constant(X)).fit().scale
    mallows = np.mean((y - model.predict(X)) ** 2) + 2 * noise * model.degrees_of_freedom_ / 40
    assert_allclose([model.risk_.noise, model.risk_.risk], [noise, mallows])
    curve = model.risk_curve_
    assert_allclose(
        curve.risk, RidgePath(X, y, standardize=True).risk(curve.lambdas, unit="lambda").risk
    )


@pytest.mark.parametrize(
    ("n", "d", "alphas", "phrase"),
    [
        (500, 3, None, "noise dominates"),
        (50, 3, [1e5], "bias dominates"),
        (8, 3, None, "rough: σ² rests on 4 spare rows"),
        (8, 7, None, "σ² cannot be estimated"),
        (8, 30, None, "σ² cannot be estimated"),
    ],
)
def test_the_summary_says_what_dominates(n, d, alphas, phrase):
    model = RidgeCV(alphas, store_diagnosis=True).fit(*table(n, d))
    assert phrase in model.risk_.summary
    assert model.risk_.summary in model.diagnosis_.findings[0]
    assert ("risk" in model.diagnosis_.charts) == (n > d + 1)


@pytest.mark.parametrize(("n", "d"), [(30, 4), (12, 20)])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_charts_hold_real_refits(n, d, standardize):
    X, y = table(n, d)
    X[:, 1] = 7
    weights = np.random.default_rng(2).uniform(0.5, 2, n)
    weights[3] = 0
    page = RidgePath(X, y, weights, standardize=standardize).diagnose(4)
    centred = X - np.average(X, axis=0, weights=weights)
    deviations = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    for line in series(page, "coefficients"):
        if line["name"]:
            j = int(line["name"].removeprefix("term ")) - 1
            for k in (0, 20, 40):
                ridge = Ridge(line["x"][k] * weights.sum(), standardize=standardize)
                effect = ridge.fit(X, y, weights).coef_[j] * deviations[j]
                assert_allclose(line["y"][k], effect, 1e-8, 1e-12)
    scaled = X / np.maximum(deviations, 1e-3) if standardize else X
    refits = [
        Ridge(4).fit(scaled, y, weights * (np.arange(n) != i)).predict(scaled)[i]
        for i in np.flatnonzero(weights)
    ]
    (cloud,) = series(page, "residuals")
    assert_allclose(cloud["x"], refits)
    assert_allclose(cloud["y"], y[weights > 0] - refits)
    assert "sample" not in page.charts["residuals"].description["caption"]


@pytest.mark.parametrize("n", [200, 500_000])
def test_the_most_influential_rows_are_cooks(n):
    X, y = table(n, 12)
    X[:, 5] = X[:, 4] + 1e-3 * X[:, 5]
    X[n // 3, 5] += 1  # Ordinary in every column, and far from all other rows.
    y[n // 2] += 30
    page = RidgePath(X, y).diagnose(0)
    fit = sm.OLS(y, sm.add_constant(X)).fit()
    leverages = np.sum(np.linalg.qr(fit.model.exog)[0] ** 2, axis=1)
    cook = fit.resid**2 * leverages / (1 - leverages) ** 2 / (13 * fit.scale)
    assert leaders(page) == np.argsort(-cook)[:8].tolist()
    assert {n // 3, n // 2} <= set(leaders(page))
    assert f"{cook[n // 2]:.3g}" in page.text
    caption = page.charts["influence"].description["caption"]
    assert ("random sample" in caption) == ("rough pass" in caption) == (n > 200)


def test_sparse_rows_get_the_dense_report():
    X = sparse.random_array((300_000, 30), density=0.05, format="csr", rng=0)
    y = X @ np.ones(30) + np.random.default_rng(0).normal(size=300_000)
    page, dense = (RidgePath(rows, y).diagnose(1) for rows in (X, X.toarray()))
    assert "rough pass" in page.html
    assert page.text == dense.text


def test_a_page_stays_small_with_many_rows_terms_and_targets():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 40)).astype(np.float32)
    Y = X[:, :6] * np.logspace(-2, 2, 6) + rng.normal(size=(60_000, 6))
    Y[[11, 22], [0, 3]] += 500
    with pytest.warns(OutlierWarning, match=r"y\[11, 0\].*y\[22, 3\]"):
        model = RidgeCV(alpha_per_target=True, store_diagnosis=True).fit(X, Y)
    page = pickle.loads(pickle.dumps(model)).diagnosis_
    assert len(page.html.encode()) < 2_000_000
    assert "first 4 of 6 targets" in page.html
    assert (leaders(page)[0], leaders(page, "influence-4")[0]) == (11, 22)
    assert page.charts["risk-4"].description["verticals"][0]["at"] == model.lambda_[3]
    assert model.risk_.summary[3] in page.findings[6]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0]], [2.0]),
        ([[1.0], [2.0]], [2.0, 5.0]),
        (np.ones((5, 2)), np.arange(5.0)),
        (np.eye(6)[:, :2], np.zeros(6)),
        (np.arange(9.0)[:, None], np.arange(9.0)),
        (table(20, 2)[0] * 1e-100, table(20, 2)[1] * 1e100),
    ],
)
@pytest.mark.parametrize("penalty", [0, 1])
def test_degenerate_data_still_gets_a_page(X, y, penalty):
    page = RidgePath(X, y).diagnose(penalty)
    for chart in page.charts.values():
        assert not {"–", "∞"} & set(chart.svg)


@pytest.mark.parametrize(
    ("scoring", "words"), [("r2", "R²"), ("neg_mean_absolute_error", "absolute error")]
)
def test_a_report_names_the_score_that_chose_the_penalty(scoring, words):
    X, y = table(60, 3)
    model = RidgeCV(cv=5, scoring=scoring, store_diagnosis=True).fit(X, y)
    text = " ".join(str(model.diagnosis_).split())
    assert f"The {words} on the folds is {abs(model.best_score_):.4g} ± " in text
    assert "root mean square" not in text
