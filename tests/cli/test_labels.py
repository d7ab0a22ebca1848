"""The columns of --group and --cluster: which of them the model keeps, and as what."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

FIT = ("train.csv", "--target", "y")


def cities(shell, slope=0.0, names=tuple(range(100, 112))):
    """Writes a table in which the city explains about 70% of y, and returns it and more rows."""
    rng = np.random.default_rng(0)
    effects = rng.normal(size=len(names))
    city, x = np.arange(1200) % len(names), rng.normal(size=1200)
    y = 1.55 * (effects / effects.std())[city] + slope * x + rng.normal(size=1200)
    table = pd.DataFrame({"same": 1, "city": np.array(names)[city], "x": x, "y": y})
    shell.write(table[:600].to_csv(index=False), "train.csv")
    shell.write(table[600:].to_csv(index=False), "test.csv")
    return table[:600], table[600:]


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--lasso"],
        ["--solver", "cg"],
        ["--auto"],
        ["--formula", "y ~ ."],
        ["--formula", "y ~ x + city"],
        ["--features", "x,city"],
        ["--score", "mae"],
        ["--cluster", "city"],
        ["--max-norm", 10],
        ["--l1-ratio", "0.1,1"],
        ["--one-se"],
        ["--one-se", "--lasso"],
        ["--one-se", "--solver", "cg"],
        ["--one-se", "--score", "correlation"],
        ["--one-se", "--formula", "y ~ x + city"],
        ["--lambda", "0.001,0.01,1,1000"],
    ],
)
def test_a_group_that_matters_stays_in_the_model(shell, flags):
    train, test = cities(shell)
    (target,) = shell.fit(*FIT, "--group", "city", *flags, "-o", "m")["targets"]
    by_means = r2_score(test.y, test.city.map(train.groupby("city").y.mean()))
    # The rule gives up one standard error of the squared error, which is 0.02 of R² here.
    bar = by_means - (0.04 if "--one-se" in flags else 0.02)
    assert r2_score(test.y, shell.predict("m", "test.csv")) > bar > 0.63
    assert target["cv_r2"] < 0.05  # That is still the error on new cities.


@pytest.mark.parametrize("count", [2, 4])
def test_few_groups_get_a_fold_each(shell, count):
    train, _ = cities(shell, slope=1, names=list("abcd")[:count])
    flags = [*FIT, "--group", "city"]
    found = shell.fit(*flags, "--ignore", "city", "--no-standardize")
    (target,) = found["targets"]
    peer, folds = Ridge(target["alpha"]), LeaveOneGroupOut()
    held_out = cross_val_predict(peer, train[["x"]], train.y, groups=train.city, cv=folds)
    assert target["cv_mse"] == pytest.approx(np.mean((held_out - train.y) ** 2))
    assert found["folds"] == shell.fit(*flags)["folds"] == count
    assert "more folds (5) than groups" in shell.error("fit", *flags, "--folds", 5)
    assert "two groups or more" in shell.error("fit", *FIT, "--group", "same")


def test_the_model_and_its_error_are_those_of_refits_at_its_penalty(shell):
    train, _ = cities(shell, names=list("abcdef"))
    flags = ["--group", "city", "--folds", 6, "--no-standardize", "-o", "m"]
    (target,) = shell.fit(*FIT, *flags)["targets"]
    X, peer = (
        pd.get_dummies(train[["x", "city"]], dtype=float),
        Ridge(target["alpha"], solver="svd"),
    )
    held_out = cross_val_predict(peer, X, train.y, groups=train.city, cv=LeaveOneGroupOut())
    assert target["cv_mse"] == pytest.approx(np.mean((held_out - train.y) ** 2), rel=1e-4)
    assert_allclose(
        shell.predict("m", "train.csv")[:, 0], peer.fit(X, train.y).predict(X), atol=1e-4
    )


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--formula", "y ~ x + city"],
        ["--interactions", "x", "--degree", 1],
        ["--penalty-factor", "x=0"],
        ["--solver", "cg", "--tolerance", 1e-12],
    ],
)
def test_least_squares_judges_a_new_group_at_the_average_level(shell, flags):
    train, _ = cities(shell, slope=0.5, names=list("abcdef"))
    written = [] if "cg" in flags else ["--held-out", "out.csv"]
    flags = ["--group", "city", "--folds", 6, "--lambda", 0, *flags, *written]
    (target,) = shell.fit(*FIT, *flags)["targets"]
    X, expected = pd.get_dummies(train[["x", "city"]], dtype=float), np.empty(600)
    for kept, tested in LeaveOneGroupOut().split(X, groups=train.city):
        slope, *levels = np.linalg.lstsq(X.iloc[kept], train.y[kept])[0]
        expected[tested] = slope * train.x[tested] + sum(levels) / 5
    assert target["cv_mse"] == pytest.approx(np.mean((expected - train.y) ** 2))
    if written:
        assert_allclose(pd.read_csv(shell.folder / "out.csv").y, expected)


@pytest.mark.parametrize(
    "flags",
    [["--classify"], ["--positive"], ["--splines", "x"], ["--formula", "log(y) ~ x + city"]],
)
def test_the_names_of_the_groups_do_not_change_the_error(shell, flags):
    errors = []
    for first in "az":
        train, _ = cities(shell, slope=0.5, names=[first, *"bcdef"])
        y = 1 * (train.y > train.y.median()) if "--classify" in flags else train.y + 10
        shell.write(train.assign(y=y).to_csv(index=False), "train.csv")
        text = shell.output("fit", *FIT, "--group", "city", "--folds", 6, "--lambda", 0, *flags)
        errors.append([line for line in text.splitlines() if line.startswith("Held-out")])
    assert errors[0] == errors[1] != []


@pytest.mark.parametrize("terms", [[], ["--formula", "y ~ x + city"]])
def test_a_group_leaves_the_table_of_least_squares_as_it_is(shell, terms):
    train, _ = cities(shell, slope=0.5, names=list("abcdef"))
    (target,) = shell.fit(*FIT, *terms, "--group", "city", "--lambda", 0, "--inference")["targets"]
    peer = pytest.importorskip("statsmodels.formula.api").ols("y ~ x + city", train).fit()
    for key, expected in (("std_error", peer.bse), ("p", peer.pvalues)):
        found = [term[key] for term in target["inference"]["terms"]]
        assert_allclose(sorted(found), sorted(expected), rtol=1e-6)


def test_each_target_keeps_its_own_penalty(shell):
    train, test = cities(shell, names=list("abcdefghijkl"))
    noise = np.random.default_rng(1).normal(size=600)
    shell.write(train.assign(z=noise).to_csv(index=False), "train.csv")
    flags = ["--target", "z", "--per-target", "--solver", "cg", "--tolerance", 1e-10]
    flags += ["--group", "city", "--folds", 12, "--no-standardize", "-o", "m"]
    targets = shell.fit(*FIT, *flags)["targets"]
    assert r2_score(test.y, shell.predict("m", "test.csv")[:, 0]) > 0.65
    X = pd.get_dummies(train[["x", "city"]], dtype=float)
    for target, y in zip(targets, (train.y, noise), strict=True):
        peer = Ridge(target["alpha"], solver="svd")
        held_out = cross_val_predict(peer, X, y, groups=train.city, cv=LeaveOneGroupOut())
        assert target["cv_mse"] == pytest.approx(np.mean((held_out - y) ** 2), rel=1e-4)


def test_a_kernel_keeps_the_gamma_of_new_groups_and_serves_the_known_ones(shell):
    _, test = cities(shell)
    flags = [*FIT, "--group", "city", "--kernel", "rbf"]
    assert shell.fit(*flags, "-o", "m")["kernel"] == shell.fit(*flags, "--one-se")["kernel"]
    assert r2_score(test.y, shell.predict("m", "test.csv")) > 0.5


def test_a_classifier_keeps_its_group_and_is_calibrated_for_it(shell):
    train, test = cities(shell, slope=0.3)
    known, new = (1 * (rows.y > train.y.median()) for rows in (train, test))
    shell.write(train.assign(y=known).to_csv(index=False), "train.csv")
    shell.fit(*FIT, "--classify", "--group", "city", "-o", "m")
    found = shell.predict("m", "test.csv", "--probabilities")
    assert np.mean(found[:, 0] == new) > 0.75
    X, X_new = (pd.get_dummies(rows[["x", "city"]], columns=["city"]) for rows in (train, test))
    peer = LogisticRegression().fit(X, known)
    assert log_loss(new, found[:, 1:]) < log_loss(new, peer.predict_proba(X_new)) + 0.03


@pytest.mark.parametrize("terms", [["--formula", "y ~ s(x) + city"], ["--auto"]])
def test_intervals_have_the_width_of_the_noise_in_known_groups(shell, terms):
    cities(shell, slope=1)
    shell.fit(*FIT, *terms, "--group", "city", "--intervals", "-o", "m")
    text = shell.output("predict", "m", "test.csv", "--interval", "classical")
    ends = pd.read_csv(io.StringIO(text))
    assert np.mean(ends.y_upper - ends.y_lower) == pytest.approx(2 * 1.96, rel=0.1)


def test_a_group_can_be_left_out_or_given_a_curve(shell):
    cities(shell)
    for flags in (["--ignore", "city"], ["--features", "x"], ["--formula", "y ~ . - city"]):
        assert list(shell.coefficients(*FIT, "--group", "city", *flags)) == ["intercept", "x"]
    as_numbers = shell.coefficients(*FIT, "--group", "city", "--formula", "y ~ log(city)")
    assert list(as_numbers) == ["intercept", "log(city)"]


def test_a_group_that_is_left_out_as_names_still_makes_the_folds(shell):
    train, _ = cities(shell, slope=1)
    shell.write(train.assign(city=np.arange(600) * 0.8 // 1).to_csv(index=False), "train.csv")
    flags = [*FIT, "--group", "city", "--lambda", 1]
    found, ignored = shell.fit(*flags), shell.fit(*flags, "--ignore", "city")
    assert {"column": "city", "reason": "nearly unique"} in found["table"]["left_out"]
    assert found["targets"] == ignored["targets"]


def test_a_cluster_stays_out_unless_it_is_named(shell):
    train, _ = cities(shell, slope=1)
    flags = [*FIT, "--cluster", "city", "--lambda", 0]
    assert "city (labels the clusters)" in shell.output("fit", *flags)
    assert list(shell.coefficients(*flags)) == ["intercept", "x"]
    assert "city=101" in shell.coefficients(*flags, "--categorical", "city")
    statsmodels = pytest.importorskip("statsmodels.formula.api")
    peer = statsmodels.ols("y ~ city + x", train).fit("pinv", "cluster", {"groups": train.city})
    for named in (["--features", "city,x"], ["--formula", "y ~ . + city"]):
        terms = shell.fit(*flags, *named)["targets"][0]["inference"]["terms"]
        errors = {term["name"]: term["std_error"] for term in terms}
        assert_allclose([errors["city"], errors["x"]], peer.bse[["city", "x"]])
