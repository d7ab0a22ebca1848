"""Kernel ridge against its optimality conditions, real refits and 60-digit arithmetic."""

import decimal
import warnings

import exact
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold, ShuffleSplit

import ridgeback
from ridgeback import KernelRidge, KernelRidgeCV

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
GAMMA = 0.3
KERNELS = {
    "linear": lambda a, b: a @ b.T,
    "poly": lambda a, b: (GAMMA * a @ b.T + 1) ** 3,
    "rbf": lambda a, b: np.exp(-GAMMA * cdist(a, b, "sqeuclidean")),
    "laplacian": lambda a, b: np.exp(-GAMMA * cdist(a, b, "cityblock")),
}
ALPHAS = [0.003, 0.2, 30.0]


@pytest.fixture(autouse=True)
def one_blas_thread():
    with exact.THREADS.limit(limits=1, user_api="blas"):
        yield


def problem(rows=47, columns=3, targets=2, seed=0, weighted=True):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns)) + 0.5
    y = np.sin(X @ rng.standard_normal((columns, targets))) + 4
    y += 0.1 * rng.standard_normal(y.shape)
    weights = rng.uniform(0.1, 30, rows) if weighted else np.ones(rows)
    return X, y, weights, rng.standard_normal((9, columns))


def solve(K, y, weights, alpha, intercept):
    """From W(y − b − Ka) = alpha·a and, with an intercept, Σa = 0."""
    n = len(K)
    matrix = np.block(
        [
            [weights[:, None] * K + alpha * np.eye(n), intercept * weights[:, None]],
            [np.full((1, n), float(intercept)), 1.0 - intercept],
        ]
    )
    solution = np.linalg.solve(matrix, np.vstack([weights[:, None] * y, 0 * y[0]]))
    return solution[:n], solution[n]


def held_out_losses(K, y, weights, alpha, intercept, train, test):
    dual, b = solve(K[np.ix_(train, train)], y[train], weights[train], alpha, intercept)
    return weights[test] @ (y[test] - K[np.ix_(test, train)] @ dual - b) ** 2


def assert_close(ours, theirs, tolerance=1e-8):
    assert np.linalg.norm(ours - theirs) <= tolerance * np.linalg.norm(theirs)


def gammas_for(kernel):
    return None if kernel in ("linear", "precomputed") else GAMMA


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(
    ("rows", "targets", "alpha"), [(47, 2, 0.1), (47, 2, [0.1, 3]), (150, 170, 2)]
)
def test_solves_the_optimality_conditions(kernel, intercept, rows, targets, alpha):
    X, y, weights, new = problem(rows, targets=targets)
    weights[[0, 5, -1]] = 0
    model = KernelRidge(
        alpha, kernel=kernel, gamma=GAMMA, fit_intercept=intercept, **exact.ON_DEVICE
    )
    model.fit(X, y, weights)
    K, predictions = KERNELS[kernel](X, X), model.predict(new)
    for target, penalty in zip((0, -1), np.resize(alpha, 2), strict=True):
        dual, b = solve(K, y[:, [target]], weights, penalty, intercept)
        assert_close(model.dual_coef_[:, [target]], dual)
        assert_close(predictions[:, [target]], KERNELS[kernel](new, X) @ dual + b)
        assert_close(np.resize(model.intercept_, targets)[target], b[0])


@pytest.mark.parametrize("kernel", [*KERNELS, "precomputed"])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "cv", [None, KFold(4), ShuffleSplit(3, train_size=0.6, test_size=0.2, random_state=0)]
)
def test_held_out_errors_match_refits(kernel, intercept, weighted, cv):
    X, y, weights, _ = problem(24, weighted=weighted)
    K = KERNELS.get(kernel, KERNELS["rbf"])(X, X)
    model = KernelRidgeCV(
        ALPHAS,
        kernel=kernel,
        gammas=gammas_for(kernel),
        fit_intercept=intercept,
        cv=cv,
        **exact.ON_DEVICE,
    )
    model.fit(K if kernel == "precomputed" else X, y, weights if weighted else None)
    splits = list((cv or KFold(len(X))).split(X))
    for alpha, scores in zip(ALPHAS, model.validation_curve_.scores, strict=True):
        losses = np.array([held_out_losses(K, y, weights, alpha, intercept, *s) for s in splits])
        sizes = np.array([[weights[test].sum()] for _, test in splits])
        assert_close(scores, (losses / sizes).mean(0) if cv else losses.sum(0) / weights.sum())
    assert_close(model.dual_coef_, solve(K, y, weights, model.alpha_, intercept)[0])


def test_many_folds_and_penalties_match_refits():
    X, y, weights, _ = problem(420, 6, targets=1)
    alphas = np.logspace(-3, 4, 15)
    model = KernelRidgeCV(alphas, gammas=GAMMA, fit_intercept=True, cv=5, **exact.ON_DEVICE)
    model.fit(X, y, weights)
    K = KERNELS["rbf"](X, X)
    for alpha, scores in zip(alphas[::2], model.validation_curve_.scores[::2], strict=True):
        errors = [
            held_out_losses(K, y, weights, alpha, True, train, test) / weights[test].sum()
            for train, test in KFold(5).split(X)
        ]
        assert_close(scores, np.mean(errors))


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "linear"])
@pytest.mark.parametrize("components", [None, 20])
def test_an_offset_costs_no_digits(kernel, components):
    X, y, _, new = problem()
    X, new = (np.round(rows * 1024) / 1024 for rows in (X, new))  # Shifted exactly.
    offset = 2.0**20 if kernel == "linear" else 2.0**40
    model = KernelRidge(
        0.1, kernel=kernel, fit_intercept=True, n_components=components, **exact.ON_DEVICE
    )
    near = model.fit(X, y).predict(new)
    assert_close(
        model.fit(X + offset, y).predict(new + offset), near, 1e-7 if kernel == "linear" else 1e-13
    )


def test_distant_clusters_cost_no_digits():
    X, y, weights, _ = problem()
    X[::2] += 1e9
    model = KernelRidge(0.1, kernel="rbf", gamma=GAMMA, **exact.ON_DEVICE).fit(X, y, weights)
    assert_close(model.dual_coef_, solve(KERNELS["rbf"](X, X), y, weights, 0.1, False)[0], 1e-11)


@pytest.mark.parametrize("alpha", [1e-3, 1e-6, 1e-9, 1e-12])
def test_a_smooth_kernel_is_accurate_or_says_that_it_is_not(alpha):
    X, y, _, _ = problem(40, 1, targets=1)
    with decimal.localcontext(prec=60):
        x, identity = exact.decimals(X), exact.decimals(np.eye(len(X)))
        K = np.exp(-((x - x.T) ** 2) / 4)
        table = np.hstack([K + decimal.Decimal(alpha) * identity, identity])
        for i in range(len(X)):
            pivot = table[i] / table[i, i]
            table -= np.outer(table[:, i], pivot)
            table[i] = pivot
        inverse = table[:, len(X) :]
        dual = inverse @ exact.decimals(y[:, 0])
        fitted, loo = (K @ dual).astype(float), float(np.mean((dual / inverse.diagonal()) ** 2))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ridgeback.AccuracyWarning)
        model = KernelRidgeCV([alpha], gammas=0.25, **exact.ON_DEVICE).fit(X, y[:, 0])
    assert bool(caught) == bool(model.report_.accuracy_warning)
    assert not (caught and alpha >= 1e-3)
    # Rounding the kernel's entries leaves a score open by some hundred ε over alpha.
    assert_close(model.predict(X), fitted, exact.CAP if caught else 1e-8)
    assert_close(-model.best_score_, loo, 5e-14 / alpha if caught else 1e-8)


def test_the_search_stays_where_the_fit_is_accurate():
    # For a polynomial the best kernel is ever flatter, and the best alpha ever smaller.
    X, y, _, _ = problem(150, targets=1)
    y = X[:, 0] * X[:, 1] + 0.05 * y[:, 0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ridgeback.AccuracyWarning)
        fits = [KernelRidgeCV(**exact.ON_DEVICE).fit(X[::step], y[::step]) for step in (1, -1)]
    assert_close(fits[0].predict(X), fits[1].predict(X), 1e-6)


def test_without_a_penalty_it_interpolates_or_takes_the_least_norm():
    X, y, _, new = problem(20)
    assert_close(KernelRidge(0, kernel="laplacian", **exact.ON_DEVICE).fit(X, y).predict(X), y)
    model = KernelRidge(0, **exact.ON_DEVICE).fit(X, y)
    assert model.rank_ == 3
    assert_close(model.predict(new), new @ np.linalg.lstsq(X, y)[0])


@pytest.mark.parametrize("criterion", ["loo", "gcv", "evidence"])
def test_the_linear_kernel_tunes_as_ridge_does(criterion):
    X, y, weights, new = problem(60, 8)
    settings = {
        "fit_intercept": True,
        "standardize": True,
        "criterion": criterion,
        **exact.ON_DEVICE,
    }
    ridge = ridgeback.RidgeCV(**settings).fit(X, y, weights)
    model = KernelRidgeCV(kernel="linear", **settings).fit(X, y, weights)
    assert_close(model.alpha_, ridge.alpha_, 1e-4)
    assert_close(model.predict(new), ridge.predict(new), 1e-5)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly"])
def test_the_search_finds_the_best_gamma_in_any_units(kernel):
    X, y, _, _ = problem(90, 2, targets=1)
    unit = 1e3 if kernel == "laplacian" else 1e6
    settings = {"kernel": kernel, "fit_intercept": True, **exact.ON_DEVICE}
    fine = KernelRidgeCV(gammas=np.geomspace(3e-3, 10, 25), **settings).fit(X, y)
    searched = KernelRidgeCV(**settings).fit(1e3 * X, y)
    assert searched.best_score_ >= 1.01 * fine.best_score_
    assert searched.best_score_ == searched.gamma_scores_.max()
    assert len(searched.gammas_) <= 12
    again = KernelRidgeCV(gammas=searched.gamma_ * unit, **settings).fit(X, y)
    assert_close(again.best_score_, searched.best_score_, 1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly"])
@pytest.mark.parametrize("intercept", [False, True])
def test_nystrom_is_the_best_function_on_its_landmarks(kernel, intercept):
    X, y, weights, new = problem(300, 4)
    weights[::3] = 0
    model = KernelRidge(
        0.5, kernel=kernel, gamma=GAMMA, n_components=25, fit_intercept=intercept, **exact.ON_DEVICE
    )
    model.fit(X, y, weights)
    chosen = model.component_indices_
    assert len(set(chosen)) == 25
    assert weights[chosen].all()
    sections = KERNELS[kernel](X, X[chosen])
    residuals = weights[:, None] * (y - model.predict(X))
    assert_close(sections.T @ residuals, 0.5 * sections[chosen] @ model.dual_coef_, 1e-6)
    assert (np.abs(residuals.sum(0)).max() < 1e-7) == intercept
    assert_close(
        model.predict(new), KERNELS[kernel](new, model.X_fit_) @ model.dual_coef_ + model.intercept_
    )


def test_nystrom_on_every_row_is_exact():
    X, y, weights, new = problem()
    settings = {"kernel": "laplacian", "gammas": GAMMA, "fit_intercept": True, **exact.ON_DEVICE}
    whole = KernelRidgeCV(ALPHAS, **settings).fit(X, y, weights)
    model = KernelRidgeCV(ALPHAS, n_components=1000, **settings).fit(X, y, weights)
    assert_close(model.validation_curve_.scores, whole.validation_curve_.scores)
    assert_close(model.predict(new), whole.predict(new))


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
@pytest.mark.parametrize("targets", [1, 70])
def test_float_input(kernel, targets):
    X, y, weights, _ = problem(targets=targets, weighted=False)
    X, y = X.astype(np.float32), y.astype(np.float32)
    K = KERNELS["rbf"](X, X)
    given = K.astype(np.float32) if kernel == "precomputed" else X
    model = KernelRidgeCV(
        ALPHAS[1:], kernel=kernel, gammas=gammas_for(kernel), **exact.ON_DEVICE
    ).fit(given, y)
    assert model.predict(given).dtype == np.float32
    assert_close(model.predict(given), K @ solve(K, y, weights, model.alpha_, False)[0], 1e-5)


@pytest.mark.parametrize("apart", [0, 1e6])
def test_distances_from_products_lose_nothing_to_clusters_far_apart(apart):
    X, y, weights, new = problem(rows=90, columns=14)
    X, new = X / 3, new / 3
    X[::2] += apart
    X[1], new[0] = X[3] + 1e-7, X[0] + 1e-3
    dual, b = solve(KERNELS["rbf"](X, X), y, weights, 0.01, True)
    model = KernelRidge(0.01, kernel="rbf", gamma=GAMMA, fit_intercept=True).fit(X, y, weights)
    assert_close(model.predict(new), KERNELS["rbf"](new, X) @ dual + b)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
def test_sparse_centres_give_the_dense_model(kernel, standardize, intercept, tmp_path):
    X, y, weights, new = problem(columns=120)
    rng = np.random.default_rng(0)
    X, new = (rows * (rng.random(rows.shape) < 0.05) for rows in (X, new))
    X[:, 0] = 40 * (X[:, 0] != 0)
    X[5] = X[6] * (1 + 1e-9)
    settings = {"kernel": kernel, "gamma": 0.02, "standardize": standardize}
    dense, thin = (
        KernelRidge(0.5, fit_intercept=intercept, **settings).fit(rows, y, weights)
        for rows in (X, sparse.csc_array(X))
    )
    thin.save(tmp_path / "model.rbm")
    for rows in (new, sparse.csr_array(new)):
        assert_close(ridgeback.load(tmp_path / "model.rbm").predict(rows), dense.predict(new))


def test_a_sparse_kernel_model_keeps_only_the_entries(tmp_path):
    X = sparse.random_array((300, 20_000), density=1e-3, rng=0, format="csr")
    KernelRidge(kernel="rbf").fit(X, np.arange(300.0)).save(tmp_path / "model.rbm")
    assert (tmp_path / "model.rbm").stat().st_size < 1e6
