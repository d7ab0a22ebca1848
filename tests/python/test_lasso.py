"""The elastic net and positive coefficients, against their conditions, exact answers and peers."""

import inspect
from pathlib import Path

import numpy as np
import pytest
import sklearn
from refitting import assert_close, assert_same_attributes, problem, weights_for
from scipy import optimize, sparse
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from sklearn.utils.estimator_checks import parametrize_with_checks

import ridgeback
from ridgeback import ElasticNet, ElasticNetCV, Lasso, LassoCV, LinearRegression, Ridge

DIABETES = Path(__file__).resolve().parents[3] / "shared/data/real/diabetes.tsv"
NAMES = ["Lasso", "ElasticNet", "LassoCV", "ElasticNetCV"]
TIGHT = {"tol": 1e-13, "max_iter": 100_000}


def few_true(rows, columns, seed=0, density=1.0):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(rows, columns)) + 1) * rng.uniform(0.5, 2, columns)
    X[:, 1:] += 0.6 * X[:, :-1]
    X *= rng.random(X.shape) < density
    return X, X[:, :8] @ (rng.normal(size=8) + 0.7) + 5 + rng.normal(size=rows)


def duality_gap(X, y, theta, alpha):
    """The lasso's, for centred data, as a share of y's variance."""
    residuals, n = y - X @ theta, len(y)
    dual = residuals * min(1, n * alpha / np.abs(X.T @ residuals).max())
    primal = residuals @ residuals / 2 + n * alpha * np.abs(theta).sum()
    return (primal - dual @ y + dual @ dual / 2) / (y @ y)


@parametrize_with_checks([getattr(ridgeback, name)() for name in NAMES] + [Ridge(positive=True)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", NAMES)
def test_has_scikit_learns_parameters_and_attributes(name):
    ours, theirs = getattr(ridgeback, name), getattr(linear_model, name)
    assert theirs().get_params().items() <= ours().get_params().items()
    for parameter in inspect.signature(theirs).parameters.values():
        assert inspect.signature(ours).parameters[parameter.name].kind == parameter.kind
    for targets in [None] if name.endswith("CV") else [None, 1, 3]:
        X, y = problem(targets=targets)
        fitted, peer = ours().fit(X, y), theirs().fit(X, y)
        for attribute in (key for key in vars(peer) if key.endswith("_")):
            assert np.shape(getattr(fitted, attribute)) == np.shape(getattr(peer, attribute))


@pytest.mark.parametrize("seed", range(40))
def test_random_problems_meet_the_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    rows, columns = [(200, 30), (40, 300), (30, 900), (1500, 900)][seed % 4]
    is_sparse = seed % 4 == 3 or seed % 5 == 0
    X, y = few_true(rows, columns, seed, 0.05 if is_sparse else 1)
    X[:, 9], X[:, 10] = X[:, 0], 3  # A repeated and a constant column.
    ratio, alpha = rng.choice([1, 0.5, 0.02, 0]), 10 ** rng.uniform(-3, -1)
    positive, centred, standardize = rng.random(3) < 0.5
    weights = rng.integers(0, 4, rows).astype(float)
    ours = ElasticNet(
        alpha,
        l1_ratio=ratio,
        positive=positive,
        fit_intercept=centred,
        standardize=standardize,
        **TIGHT,
    ).fit(sparse.csr_array(X) if is_sparse else X, y, weights)

    shares = weights / weights.sum()
    scales = np.sqrt(shares @ (X - shares @ X) ** 2) if standardize else np.ones(columns)
    scales[10] = 3 if standardize else 1
    scales[scales == 0] = 1
    residuals, theta = shares * (y - ours.predict(X)), ours.coef_ * scales
    slopes = X.T @ residuals / scales - alpha * (1 - ratio) * theta
    active = theta != 0
    assert active.any() and not (positive and theta.min() < 0)
    assert not centred or abs(residuals.sum()) < 1e-10
    np.testing.assert_allclose(slopes[active], alpha * ratio * np.sign(theta[active]), atol=2e-6)
    assert np.all((slopes if positive else np.abs(slopes))[~active] <= alpha * ratio + 2e-6)


def test_orthogonal_columns_give_soft_thresholds():
    X = np.linalg.qr(problem(50, 6)[0])[0] * np.sqrt(50)
    y = X @ np.array([3, -2, 0.5, -0.2, 0, 1.1])
    ours = ElasticNet(2, l1_ratio=0.5, fit_intercept=False).fit(X, y)
    assert_close(ours.coef_, np.array([2, -1, 0, 0, 0, 0.1]) / 2, 1e-13)
    assert ours.sparse_coef_.nnz == 3


@pytest.mark.parametrize("units", [1e-100, 1e100])
def test_units_only_rescale_the_answer(units):
    for X, y in (few_true(80, 12), few_true(12, 80)):
        expected = Lasso(0.1).fit(X, y).coef_
        assert_close(Lasso(0.1 * units).fit(X * units, y).coef_ * units, expected)
        assert_close(Lasso(0.1).fit(X + 1e6, y).coef_, expected, 1e-7)


@pytest.mark.parametrize("tol", [1e-4, 1e-9])
def test_a_wide_path_reports_its_true_gaps_within_the_tolerance(tol):
    X, y = few_true(300, 2500)
    alphas, coefs, gaps = ridgeback.lasso_path(X, y, eps=0.01, tol=tol, fit_intercept=True)
    X, y = X - X.mean(0), y - y.mean()
    true = np.array([duality_gap(X, y, *point) for point in zip(coefs.T, alphas, strict=True)])
    assert not coefs[:, 0].any() and coefs[:, 1].any()
    assert true.max() <= tol
    np.testing.assert_allclose(gaps / y.var(), true, atol=1e-12)


@pytest.mark.skipif(not DIABETES.exists(), reason="../shared/data is absent")
def test_the_path_of_the_diabetes_data():
    table = np.loadtxt(DIABETES, skiprows=1)
    X, y = table[:, :10] - table[:, :10].mean(0), table[:, 10] - table[:, 10].mean()
    X /= np.linalg.norm(X, axis=0)
    kinks, _, exact = linear_model.lars_path(X, y, method="lasso")
    assert_close(ridgeback.lasso_path(X, y, alphas=kinks)[1], exact, 1e-9)
    # Efron, Hastie, Johnstone and Tibshirani (2004): the order of entry, with S3 leaving once.
    active = ridgeback.lasso_path(X, y, alphas=(kinks[1:] + kinks[:-1]) / 2)[1] != 0
    assert list(np.argsort(active.argmax(axis=1)) + 1) == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1]
    assert list(active[6, -3:]) == [True, False, True]


@pytest.mark.parametrize("shape", [(90, 12), (30, 50)])
@pytest.mark.parametrize("cv", [None, KFold(4, shuffle=True, random_state=0), TimeSeriesSplit(2)])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_cross_validation_equals_scikit_learns(shape, cv, fit_intercept):
    X, y = few_true(*shape)
    settings = {"l1_ratio": [0.3, 0.9], "alphas": 8, "eps": 0.01, "fit_intercept": fit_intercept}
    ours = ElasticNetCV(cv=cv, **settings).fit(X, y, weights_for(X))
    theirs = linear_model.ElasticNetCV(cv=cv, **settings, **TIGHT).fit(X, y, weights_for(X))
    assert_same_attributes(ours, theirs, "alpha_", "l1_ratio_", "alphas_", "mse_path_")


def test_folds_learn_their_own_scales_and_take_groups():
    X, y = few_true(60, 9)
    X[:20] *= 7
    groups, alphas = np.arange(60) // 10, [0.3, 0.03]
    ours = LassoCV(alphas=alphas, cv=GroupKFold(3), standardize=True).fit(X, y, groups=groups)
    for fold, (train, test) in enumerate(GroupKFold(3).split(X, y, groups)):
        for alpha, error in zip(alphas, ours.mse_path_[:, fold], strict=True):
            refit = Lasso(alpha, standardize=True).fit(X[train], y[train])
            assert_close(error, np.mean((y[test] - refit.predict(X[test])) ** 2))
    with sklearn.config_context(enable_metadata_routing=True):
        assert_close(sklearn.clone(ours).fit(X, y, groups=groups).mse_path_, ours.mse_path_)


def test_the_one_standard_error_rule():
    X, y = few_true(60, 30)
    best, cautious = LassoCV().fit(X, y), LassoCV(one_standard_error=True).fit(X, y)
    means, errors = best.mse_path_.mean(1), best.mse_path_.std(1, ddof=1) / np.sqrt(5)
    within = means <= means.min() + errors[means.argmin()]
    assert cautious.alpha_ == best.alphas_[within].max() > best.alpha_


@pytest.mark.parametrize("shape", [(100, 30), (400, 200), (20, 60), (25, 1200)])
@pytest.mark.parametrize("alpha", [0, 0.1, 50])
@pytest.mark.filterwarnings("ignore::ridgeback.AccuracyWarning")  # Wide, it is not unique at 0.
def test_positive_ridge_is_non_negative_least_squares(shape, alpha):
    X, y = few_true(*shape)
    ours = (Ridge(alpha, positive=True) if alpha else LinearRegression(positive=True)).fit(X, y)
    design = np.vstack([X - X.mean(0), np.sqrt(alpha) * np.eye(shape[1])])
    expected = optimize.nnls(design, np.append(y - y.mean(), np.zeros(shape[1])))[0]
    assert ours.coef_.min() == 0
    assert_close(design @ ours.coef_, design @ expected, 1e-10)


def test_running_out_of_sweeps_is_said_with_the_gap():
    X, y = few_true(50, 40)
    with pytest.warns(ConvergenceWarning, match="after 1 iteration the duality gap is"):
        ours = Lasso(0.01, max_iter=1).fit(X, y)
    gap = duality_gap(X - X.mean(0), y - y.mean(), ours.coef_, 0.01) * y.var()
    assert not ours.report_.converged
    assert_close(ours.dual_gap_, gap)
    for call, message in (
        (lambda: LassoCV(max_iter=1).fit(X, y), r"on the folds.* in \d+ of 500 runs"),
        (lambda: ridgeback.lasso_path(X, y, max_iter=1), "of 100 runs"),
        (lambda: Ridge(positive=True, max_iter=1).fit(X, y), "did not converge"),
    ):
        with pytest.warns(ConvergenceWarning, match=message):
            call()


def test_a_warm_start_resumes():
    X, y = few_true(300, 900)
    ours = Lasso(0.01, warm_start=True).fit(X, y)
    assert ours.n_iter_ > 10
    assert ours.fit(X, y).n_iter_ <= 3
    with pytest.raises(ValueError, match="starting coefficients are for 900 terms"):
        ours.fit(X[:, :5], y)


def test_a_saved_model_keeps_its_kind(tmp_path):
    X, y = few_true(40, 10)
    for fitted in (Lasso(0.2).fit(X, y), ElasticNet(0.3, l1_ratio=0.7).fit(X, y)):
        fitted.save(tmp_path / "model.rbm")
        loaded = ridgeback.load(tmp_path / "model.rbm")
        assert (type(loaded), loaded.get_params()) == (type(fitted), fitted.get_params())
        assert loaded.lambda_ == 2 * fitted.alpha
        np.testing.assert_array_equal(loaded.predict(X), fitted.predict(X))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (Lasso(-1), "'alpha'"),
        (Lasso([1, 2]), "2 penalties for one fit"),
        (ElasticNet(l1_ratio=1.5), "'l1_ratio'"),
        (ElasticNet(l1_ratio=[0.1, 0.2]), "2 values of l1_ratio"),
        (ElasticNetCV(l1_ratio=0), "no automatic grid"),
        (LassoCV(alphas=0), "0 penalties"),
        (LassoCV(eps=0), "'eps'"),
        (LassoCV(cv=41), "41"),
        (LassoCV(cv=[([0, 1], [40])]), "40"),
        (LassoCV(cv=[([0.5], [1.5])]), "row numbers"),
    ],
)
def test_bad_parameters_are_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*problem())


def test_a_path_takes_one_target_also_as_a_column():
    X, y = problem(targets=2)
    theirs = linear_model.lasso_path(X, y[:, :1], alphas=5, tol=1e-12)[1]
    assert_close(ridgeback.lasso_path(X, y[:, :1], alphas=5)[1], theirs, 1e-6)
    with pytest.raises(ValueError, match="multi-task"):
        ridgeback.lasso_path(X, y)


@pytest.mark.parametrize("routing", [False, True])
def test_a_number_of_folds_keeps_groups_whole(routing):
    X, y = problem()
    groups = np.arange(len(y)) % 7
    splits = list(GroupKFold(3).split(X, y, groups))
    theirs = linear_model.LassoCV(alphas=5, cv=splits, tol=1e-12).fit(X, y)
    with sklearn.config_context(enable_metadata_routing=routing):
        ours = ridgeback.LassoCV(alphas=5, cv=3).fit(X, y, groups=groups)
    assert_close(ours.mse_path_, theirs.mse_path_, 1e-6)
