"""Feature maps and kernels from the command line."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.preprocessing import SplineTransformer

import ridgeback

X = np.random.default_rng(0).uniform(-2, 2, (120, 4))
A, B, C, D = X.T
Y = np.sin(2 * A) + B * C + 0.3 * D + 0.05 * np.random.default_rng(1).standard_normal(len(X))
FRAME = pd.DataFrame(X, columns=list("abcd"))


@pytest.fixture
def fit(shell):
    return [shell.table({"y": Y, **FRAME}), "--target", "y", "-o", "model.rbm"]


def test_maps_stand_beside_the_other_features_powers(shell, fit):
    flags = ["--splines", "a", "--knots", 6, "--interactions", "b,c", "--poly", 2]
    (target,) = shell.fit(*fit, *flags, "--alpha", 0.1, "--no-standardize")["targets"]
    splines = SplineTransformer(6, knots="quantile").fit_transform(X[:, :1])
    terms = np.column_stack([splines, B, C, B * B, B * C, C * C, D, D * D])
    theirs = Ridge(0.1).fit(terms, Y)
    assert list(target["coefficients"])[7:] == [
        "spline(a)[7]",
        "b",
        "c",
        "b^2",
        "b*c",
        "c^2",
        "d",
        "d^2",
    ]
    assert_allclose(list(target["coefficients"].values()), theirs.coef_, atol=1e-9)
    assert_allclose(shell.predict("model.rbm", fit[0])[:, 0], theirs.predict(terms))


def test_a_kernel_agrees_with_scikit_learn(shell, fit):
    flags = ["--kernel", "poly", "--degree", 2, "--gamma", 0.3, "--coef0", 2, "--alpha", 0.1]
    result = shell.fit(*fit, *flags, "--no-standardize", "--no-intercept")
    theirs = KernelRidge(0.1, kernel="poly", degree=2, gamma=0.3, coef0=2).fit(X, Y)
    assert result["targets"][0]["selection"] is None
    assert_allclose(shell.predict("model.rbm", fit[0])[:, 0], theirs.predict(X), atol=1e-9)
    assert "polynomial, gamma 0.3, degree 2, coef0 2, over 120 rows" in shell.output(
        "show", "model.rbm"
    )


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ([], {}),
        (["--components", 60, "--seed", 3], {"n_components": 60, "random_state": 3}),
        (
            ["--select", "evidence", "--gamma", "0.01,0.1,1"],
            {"criterion": "evidence", "gammas": [0.01, 0.1, 1]},
        ),
    ],
)
def test_a_kernel_is_tuned_as_in_python(shell, fit, flags, settings):
    result = shell.fit(*fit, "--kernel", "rbf", *flags)
    model = ridgeback.KernelRidgeCV(fit_intercept=True, standardize=True, **settings).fit(FRAME, Y)
    assert result["kernel"]["gamma"] == pytest.approx(model.gamma_, 1e-4)
    assert_allclose(
        ridgeback.load(shell.folder / "model.rbm").predict(FRAME), model.predict(FRAME), atol=1e-4
    )
    model.set_params(alphas=[model.alpha_], gammas=model.gamma_, criterion="loo").fit(FRAME, Y)
    assert result["targets"][0]["cv_mse"] == pytest.approx(-model.best_score_, 1e-3)
    assert json.loads(shell.output("show", "model.rbm", "--json"))["kernel"]["kind"] == "rbf"


def test_a_precomputed_kernel_is_the_tables_columns(shell):
    K = np.exp(-np.abs(A[:20, None] - A[:20]))
    table = shell.table({"y": Y[:20]} | {f"k{j}": column for j, column in enumerate(K)})
    shell.fit(
        table, "--target", "y", "--kernel", "precomputed", "--alpha", 1, "--no-intercept", "-o", "m"
    )
    assert_allclose(shell.predict("m", table)[:, 0], K @ np.linalg.solve(K + np.eye(20), Y[:20]))


def test_fourier_features_beat_a_plane(shell, fit):
    plane, waves = (
        shell.fit(*fit, *flags)["targets"][0]["cv_mse"] for flags in ([], ["--fourier", "all"])
    )
    assert waves < plane / 2


def test_the_summary_of_a_kernel_names_it_and_lists_no_coefficients(shell, fit):
    text = shell.output("fit", *fit, "--kernel", "laplacian")
    assert "laplacian, gamma " in text
    assert "Held-out R²" in text
    assert "Coefficient" not in text


def test_a_report_covers_a_map(shell, fit):
    shell.output("fit", *fit, "--splines", "a", "--report", "page.html")
    assert "spline(a)[" in (shell.folder / "page.html").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--knots", 4], "--knots has no effect without --splines"),
        (["--kernel", "linear", "--gamma", 1], "--gamma has no effect"),
        (["--kernel", "rbf", "--poly", 2], "a kernel takes the place of"),
        (["--kernel", "rbf", "--gamma", "-1"], "gamma is -1"),
        (["--kernel", "rbf", "--report", "page.html"], "--report does not go with --kernel"),
        (["--kernel", "precomputed"], "120 × 4; give a square"),
        (["--splines", "y"], "which is not a feature"),
        (["--splines", "a,a"], "twice"),
        (["--fourier", "all", "--components", 2 * 10**9], "TB of memory"),
    ],
)
def test_says_what_is_wrong(shell, fit, flags, message):
    assert message in shell.error("fit", *fit, *flags)
