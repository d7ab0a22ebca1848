"""The kernel estimators as scikit-learn's users meet them. Their numerics are in tests/accuracy."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from refitting import problem
from scipy import sparse
from sklearn import kernel_ridge
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import ridgeback
from ridgeback import KernelRidge, KernelRidgeCV


@pytest.mark.filterwarnings(
    "ignore::ridgeback.GridEdgeWarning", "ignore::ridgeback.AccuracyWarning"
)
@parametrize_with_checks([KernelRidge(), KernelRidgeCV([1.0], gammas=0.1, fit_intercept=True)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_takes_scikit_learns_parameters_with_its_defaults():
    ours = inspect.signature(KernelRidge).parameters
    for theirs in inspect.signature(kernel_ridge.KernelRidge).parameters.values():
        assert (ours[theirs.name].kind, ours[theirs.name].default) == (theirs.kind, theirs.default)


@pytest.mark.parametrize("targets", [None, 1, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kernel": "rbf"},
        {"kernel": "laplacian", "gamma": 0.4},
        {"kernel": "polynomial", "degree": 2, "coef0": 0.5},
        {"kernel": "cosine"},
        {
            "kernel": lambda a, b, floor: np.minimum(a, b).sum() - floor,
            "kernel_params": {"floor": -1e3},
        },
    ],
)
def test_agrees_with_scikit_learn(settings, targets):
    X, y = problem(targets=targets)
    ours, theirs = (
        kind(**settings).fit(X[5:], y[5:]) for kind in (KernelRidge, kernel_ridge.KernelRidge)
    )
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-7, strict=True)
    assert_allclose(ours.predict(X[:5]), theirs.predict(X[:5]), atol=1e-7, strict=True)
    assert_array_equal(ours.X_fit_, theirs.X_fit_)


@pytest.mark.parametrize("components", [None, 12])
@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_array, np.asfortranarray])
def test_any_layout_gives_the_same_model(layout, components):
    X, y = problem()
    model = KernelRidge(kernel="rbf", standardize=True, n_components=components)
    assert_allclose(model.fit(layout(X), y).predict(layout(X)), model.fit(X, y).predict(X))


def test_standardize_scales_the_columns_before_the_kernel():
    X, y = problem()
    scaled = (X - X.mean(0)) / X.std(0)
    ours = KernelRidge(kernel="rbf", standardize=True).fit(X, y)
    assert_allclose(
        ours.predict(X), kernel_ridge.KernelRidge(kernel="rbf").fit(scaled, y).predict(scaled)
    )


@pytest.mark.parametrize(
    "model",
    [
        KernelRidge(fit_intercept=True),
        KernelRidge([1, 2], kernel="poly", degree=2, gamma=0.1, standardize=True),
        KernelRidgeCV(kernel="laplacian", n_components=15, fit_intercept=True),
    ],
)
def test_saved_and_pickled_models_predict_the_same_bits(model, tmp_path):
    X, y = problem(targets=2)
    frame = pd.DataFrame(X).add_prefix("c")
    model.fit(frame, y).save(tmp_path / "model.rbm")
    loaded = ridgeback.load(tmp_path / "model.rbm")
    assert type(loaded) is KernelRidge
    assert loaded.kernel.startswith(model.kernel)
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(frame.iloc[:, ::-1]), model.predict(frame))


def test_the_seed_sets_the_landmarks():
    X, y = problem()
    draws = [
        KernelRidge(n_components=9, random_state=seed).fit(X, y).component_indices_
        for seed in (None, 0, 1)
    ]
    assert list(draws[0]) == list(draws[1]) != list(draws[2])


def test_conjugate_gradients_reach_the_direct_answer_in_few_steps():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((4000, 3))
    y, weights = np.sin(X).sum(1) + 0.1 * rng.standard_normal(4000), rng.uniform(0.5, 2, 4000)
    settings = {"kernel": "rbf", "n_components": 100, "fit_intercept": True}
    direct = KernelRidge(0.1, **settings).fit(X, y, weights)
    model = KernelRidge(0.1, solver="cg", tol=1e-9, **settings).fit(X, y, weights)
    assert model.report_.method == "cg"
    assert model.n_iter_ < 100
    assert_allclose(model.predict(X), direct.predict(X), atol=1e-6)
    with pytest.warns(ConvergenceWarning, match="relative residual"):
        model.set_params(max_iter=2).fit(X, y)
    tuned = [
        KernelRidgeCV([0.1, 1, 1e3], gammas=0.3, cv=3, solver=solver, tol=1e-9, **settings)
        for solver in ("cg", "auto")
    ]
    with pytest.warns(ridgeback.GridEdgeWarning):
        assert_allclose(*(each.fit(X, y).validation_curve_.scores for each in tuned), rtol=1e-5)


def test_warns_of_a_best_gamma_at_the_edge():
    with pytest.warns(ridgeback.GridEdgeWarning, match="best gamma is 100, at an end"):
        KernelRidgeCV([1e-3], gammas=[100, 1000]).fit(np.linspace(0, 1, 12)[:, None], np.arange(12))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KernelRidge(kernel="rbf"), r"1000000 rows and its factors would need 16 TB.*n_components"),
        (KernelRidge(kernel="cosine"), r"would need 40 TB.*n_components"),
        (KernelRidgeCV(), r"would need 40 TB.*n_components"),
        (KernelRidge(n_components=900_000), r"900000 components.*TB.*ask for fewer"),
    ],
)
def test_refuses_what_memory_cannot_hold(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.zeros((10**6, 1)), np.zeros(10**6))


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (KernelRidge(kernel="precomputed"), np.ones((3, 2)), "3 × 2; give a square"),
        (KernelRidge(kernel="precomputed"), np.tri(3), "not symmetric"),
        (KernelRidge(0.1, kernel="precomputed"), 1 - np.eye(3), "not positive semidefinite"),
        (KernelRidge(kernel="precomputed", n_components=2), np.eye(3), "no rows to standardise"),
        (KernelRidge(kernel="rbf"), [[0], [np.inf], [1]], r"X\[1, 0\]"),
        (KernelRidge(kernel="poly", degree=50), [[0], [1e9], [1]], r"polynomial\[1\] of row 1"),
        (KernelRidge(kernel="poly", degree=0), np.eye(3), "degree is 0"),
        (KernelRidge(kernel="poly", degree=2.5), np.eye(3), "'degree' parameter"),
        (KernelRidge(gamma=-1), np.eye(3), "'gamma' parameter"),
        (KernelRidge(kernel="gauss"), np.eye(3), "gauss"),
        (KernelRidge(solver="cg"), np.eye(3), "give n_components"),
        (KernelRidgeCV(kernel="linear", gammas=[1, 2]), np.eye(3), "no gamma to tune"),
        (KernelRidgeCV(kernel="cosine"), np.eye(3), "'kernel' parameter"),
        (KernelRidgeCV(scoring="r2"), np.eye(3), "set cv"),
    ],
)
def test_says_what_is_wrong(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, [1, 2, 4])


def test_an_infinite_row_is_not_predicted_as_a_distant_one():
    model = KernelRidge(kernel="rbf").fit(np.eye(3), [1, 2, 4])
    with pytest.raises(ValueError, match=r"X\[0, 2\]"):
        model.predict([[0, 0, np.inf]])
