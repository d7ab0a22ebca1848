"""Least squares' tables against statsmodels, and exact arithmetic where that is no oracle."""

import decimal

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from exact import DIGITS, decimals, solve
from numpy.testing import assert_allclose
from refitting import problem, weights_for

from ridgeback import InferenceWarning, LinearRegression

COVS = ["classical", "HC0", "HC1", "HC2", "HC3", "cluster"]
THEIR_NAMES = {
    "coefficients": "params",
    "std_errors": "bse",
    "t_values": "tvalues",
    "p_values": "pvalues",
    "observations": "nobs",
    "df_model": "df_model",
    "df_resid": "df_resid",
    "r_squared": "rsquared",
    "adjusted_r_squared": "rsquared_adj",
    "f_value": "fvalue",
    "f_p_value": "f_pvalue",
    "log_likelihood": "llf",
    "aic": "aic",
    "bic": "bic",
}


def uneven(rows=60, columns=4, seed=0):
    """Noise that grows with the first column, and twelve clusters."""
    X, y = problem(rows, columns, seed=seed)
    rng = np.random.default_rng(seed + 1)
    return X, y + 3 * X[:, 0] * rng.normal(size=rows), rng.permutation(rows) % 12


def ours(X, y, weights=None, cov=None, clusters=None, fit_intercept=True, **more):
    model = LinearRegression(fit_intercept=fit_intercept).fit(X, y, weights)
    clusters = clusters if cov == "cluster" else None
    return model.inference(X, y, weights, cov, clusters=clusters, **more)


def theirs(X, y, weights=None, cov="classical", clusters=None, fit_intercept=True):
    model = sm.WLS(y, sm.add_constant(X) if fit_intercept else X, 1 if weights is None else weights)
    keywords = {"groups": clusters} if cov == "cluster" else {}
    return model.fit(cov_type=cov.replace("classical", "nonrobust"), cov_kwds=keywords, use_t=True)


def assert_agree(result, expected, rtol=1e-8):
    for name, their_name in THEIR_NAMES.items():
        assert_allclose(getattr(result, name), getattr(expected, their_name), rtol, err_msg=name)
    assert_allclose(result.residual_deviation**2, expected.scale, rtol)
    assert_allclose(result.confidence_intervals(0.9), expected.conf_int(0.1), rtol)
    scales = np.outer(expected.bse, expected.bse)
    assert_allclose(result.covariance / scales, expected.cov_params() / scales, atol=rtol)


@pytest.mark.parametrize("cov", COVS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "fit_intercept"), [(60, True), (60, False), (9001, True)])
def test_equals_statsmodels(cov, weighted, rows, fit_intercept):
    X, y, clusters = uneven(rows)
    given = (X, y, 37 * weights_for(X) if weighted else None, cov, clusters, fit_intercept)
    assert_agree(ours(*given), theirs(*given))


@pytest.mark.parametrize("cov", COVS)
@pytest.mark.parametrize("rows", [60, 6000])
def test_counts_give_the_table_of_the_repeated_rows(cov, rows):
    X, y, clusters = uneven(rows)
    counts = np.random.default_rng(2).integers(0, 7, rows)
    X_all, y_all, clusters_all = (np.repeat(a, counts, axis=0) for a in (X, y, clusters))
    result = ours(X, y, counts, cov, clusters, weights_are="counts")
    assert_agree(result, theirs(X_all, y_all, None, cov, clusters_all))
    assert "weights are counts" in str(result)


def test_counts_leave_residual_freedom_where_the_rows_do_not():
    X, y = problem(4, 3)
    y_all = np.repeat(y, 3)
    with pytest.warns(InferenceWarning, match="exact within rounding"):
        result = ours(X, y, np.full(4, 3), weights_are="counts")
    assert (result.df_resid, result.observations) == (len(y_all) - 4, len(y_all))


@pytest.mark.parametrize("cov", COVS)
def test_rows_of_weight_zero_are_not_there(cov):
    X, y, clusters = uneven()
    weights = weights_for(X) * (clusters != 3)
    kept = weights > 0
    expected = theirs(X[kept], y[kept], weights[kept], cov, clusters[kept])
    assert_agree(ours(X, y, weights, cov, clusters), expected)


@pytest.mark.parametrize(("cov", "order"), [("classical", "F"), ("HC2", "C"), ("cluster", "C")])
def test_float_input_with_many_columns(cov, order):
    X, y, _ = uneven(1500, 270)
    X, y, clusters = X.astype(np.float32, order), y.astype(np.float32), np.arange(1500) % 500
    result = ours(X, y, None, cov, clusters)
    expected = theirs(X.astype(float), y.astype(float), None, cov, clusters)
    assert_allclose(result.std_errors, expected.bse, 1e-4)
    assert_allclose(result.f_value, expected.fvalue, 1e-3)


def test_clusters_too_many_for_one_batch():
    X, y = problem(150_000, 60)
    clusters = np.random.default_rng(0).permutation(len(X)) // 2
    result = ours(X, y, None, "cluster", clusters)
    design = sm.add_constant(X)
    scores = design * (y - design @ result.coefficients)[:, None]
    sums = scores[np.argsort(clusters)].reshape(-1, 2, 61).sum(axis=1)
    bread = np.linalg.inv(design.T @ design)
    factor = 75_000 / 74_999 * 149_999 / (150_000 - 61)
    assert_allclose(result.std_errors**2, factor * np.diag(bread @ sums.T @ sums @ bread), 1e-8)


@pytest.mark.parametrize(("rows", "gap"), [(40, 1e-9), (7000, 1e-4), (7000, 1e-8)])
def test_nearly_dependent_columns_far_from_zero(rows, gap):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(rows, 1)) + gap * rng.normal(size=(rows, 3)) + 100
    y = X.sum(axis=1) + rng.normal(size=rows)
    with decimal.localcontext(DIGITS):
        design, targets = decimals(sm.add_constant(X)), decimals(y)
        pseudoinverse = solve(design.T @ design, design.T)
        residuals = targets - design @ (pseudoinverse @ targets)
        room = 1 - (design.T * pseudoinverse).sum(axis=0)
        variances = {
            "classical": (pseudoinverse**2).sum(axis=1) * (residuals @ residuals) / (rows - 4),
            "HC0": pseudoinverse**2 @ residuals**2,
            "HC3": pseudoinverse**2 @ (residuals / room) ** 2,
        }
    for cov, exact in variances.items():
        assert_allclose(ours(X, y, None, cov).std_errors ** 2, exact.astype(float), 1e-9)


def test_each_target_gets_its_own_table():
    X, Y = problem(targets=3)
    result = ours(X, Y, None, "HC1")
    assert result.confidence_intervals().shape == (3, 6, 2)
    for k in range(3):
        expected = theirs(X, Y[:, k], None, "HC1")
        assert_allclose(result.std_errors[k], expected.bse, 1e-9)
        assert_allclose(result.aic[k], expected.aic, 1e-9)
    assert str(result).count("Regression Results") == 3


@pytest.mark.parametrize("cov", ["classical", "HC3", "cluster"])
@pytest.mark.parametrize("rows", [60, 5000])
@pytest.mark.parametrize(
    ("extra", "free"),
    [
        (lambda X: 2 * X[:, 1], [2, 5]),
        (lambda X: X[:, 1] + 5, [0, 2, 5]),
        (lambda X: X[:, 1] * 2.0**-30, [2, 5]),
        (lambda X: X[:, 0] - X[:, 3], [1, 4, 5]),
        (lambda X: np.full(len(X), 3.0), [0, 5]),
        (lambda X: np.zeros(len(X)), [5]),
    ],
)
def test_only_unidentified_coefficients_lose_their_tests(extra, free, rows, cov):
    X, y, clusters = uneven(rows)
    with pytest.warns(InferenceWarning, match=f"do not identify {len(free)} of the 6"):
        result = ours(np.column_stack([X, extra(X)]), y, None, cov, clusters)
    expected = theirs(X, y, None, cov, clusters)
    known = np.flatnonzero(result.identified)
    assert list(np.flatnonzero(~result.identified)) == free
    for values in (result.std_errors, result.p_values, result.confidence_intervals()):
        assert np.isnan(values[free]).all()
    assert_allclose(result.std_errors[known], expected.bse[known], 1e-8)
    assert_allclose([result.df_resid, result.f_value], [expected.df_resid, expected.fvalue], 1e-8)
    assert str(result).count("not identified") == len(free)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_full_set_of_indicators_frees_them_and_the_intercept(dtype):
    X, y, levels = uneven()
    with pytest.warns(InferenceWarning):
        result = ours(np.column_stack([X, np.eye(12)[levels]]).astype(dtype), y)
    assert list(np.flatnonzero(result.identified)) == [1, 2, 3, 4]


def test_more_columns_than_rows_but_of_low_rank():
    X, y = problem(12, 3)
    wide = np.column_stack([X, np.outer(X[:, 2], np.arange(1, 20))])
    with pytest.warns(InferenceWarning):
        result = ours(wide, y, None, "HC2")
    assert list(np.flatnonzero(result.identified)) == [0, 1, 2]
    assert_allclose(result.std_errors[:3], theirs(X, y, None, "HC2").bse[:3], 1e-8)


@pytest.mark.parametrize("weights_are", ["precisions", "counts"])
def test_leverage_and_cooks_distance(weights_are):
    X, y, _ = uneven()
    X[7] *= 30
    weights = np.random.default_rng(2).integers(0, 4, len(X))
    weights[7] = 1
    result = ours(X, y, weights, weights_are=weights_are)
    counted = weights_are == "counts"
    rows = np.repeat(np.arange(len(X)), weights if counted else weights > 0)
    roots = np.ones(len(rows)) if counted else np.sqrt(weights[rows])
    scaled = sm.OLS(y[rows] * roots, sm.add_constant(X[rows]) * roots[:, None])
    expected = scaled.fit().get_influence()
    assert_allclose(result.leverage[rows], expected.hat_matrix_diag, 1e-8)
    assert_allclose(result.cooks_distance[rows], expected.cooks_distance[0], 1e-7)
    assert not result.leverage[weights == 0].any()
    assert not result.cooks_distance[weights == 0].any()


def test_prints_statsmodels_rows_under_the_columns_names():
    X, y, _ = uneven()
    frame = pd.DataFrame(X, columns=["area", "größe", "a\x1b[31m", "age"])
    target = pd.Series(y, name="price")
    result = LinearRegression().fit(frame, target).inference(frame.iloc[:, ::-1], target)
    lines = [line.split() for line in str(result).splitlines()]
    expected = [line.split() for line in str(theirs(frame, target).summary()).splitlines()]
    for name in ("coef", "area", "größe"):
        assert next(cells for cells in expected if cells[:1] == [name]) in lines
    assert lines[2][:3] == ["Dep.", "Variable:", "price"]
    assert "\x1b" not in str(result)


@pytest.mark.parametrize("relabel", [lambda c: c.astype(str), lambda c: c + 2**60, pd.Categorical])
def test_cluster_labels_may_be_of_any_type(relabel):
    X, y, clusters = uneven()
    result = LinearRegression().fit(X, y).inference(X, y, clusters=relabel(clusters))
    assert (result.cov, result.clusters, result.df_tests) == ("cluster", 12, 11)
    assert_allclose(result.std_errors, theirs(X, y, None, "cluster", clusters).bse, 1e-9)


def test_wide_characters_keep_the_columns_aligned():
    X, y = problem(30, 2)
    frame = pd.DataFrame(X, columns=["面积", "area"])
    lines = LinearRegression().fit(frame, y).inference(frame, y).summary().splitlines()
    wide, plain = (next(line for line in lines if line.startswith(name)) for name in frame)
    assert len(wide) + 2 == len(plain)
