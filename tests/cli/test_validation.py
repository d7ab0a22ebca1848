"""Folds, scores, held-out predictions and classes on the command line."""

import csv
import json

import numpy as np
import pytest
from refitting import assert_close, held_out, problem, solve
from sklearn import linear_model
from sklearn.model_selection import KFold, LeaveOneGroupOut, TimeSeriesSplit

import ridgeback

X, Y = problem(60, 3, noise=3)
SITES = np.arange(60) % 4
FRUIT = np.array(["pear", '=a,"b"', "fig"])[np.digitize(Y, np.quantile(Y, [0.3, 0.6]))]
FIT = ("table.csv", "--features", "a,b,c", "--no-standardize")


@pytest.fixture(autouse=True)
def table(shell):
    columns = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": Y, "fruit": FRUIT, "one": ["x"] * 60}
    columns |= {"site": [f"s{site}" for site in SITES], "high": (Y.mean() < Y) * 1}
    columns |= {"sign": np.where(X[:, 0] > X[:, 0].mean(), "1", ["-1", "-1.0"] * 30)}
    columns |= {"low": (X[:, 1].mean() > X[:, 1]) * 1}
    with (shell.folder / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def written(shell):
    return np.loadtxt(shell.folder / "out.csv", delimiter=",", skiprows=1).T


@pytest.mark.parametrize(
    ("flags", "splitter"),
    [
        (("--fold-order", "blocked"), KFold(4)),
        (("--fold-order", "time"), TimeSeriesSplit(4)),
        (("--group", "site"), LeaveOneGroupOut()),
    ],
)
@pytest.mark.parametrize("penalty", [("--alpha", "1,30,900"), ("--alpha", 30, "--score", "mae")])
def test_folds_equal_refits(shell, flags, splitter, penalty):
    result = shell.fit(
        *FIT, "--target", "y", "--folds", 4, *flags, *penalty, "--held-out", "out.csv"
    )
    (target,) = result["targets"]
    expected = np.full(60, np.nan)
    for train, test in splitter.split(X, groups=SITES if "--group" in flags else None):
        coefficients, intercept = solve(X[train], Y[train], target["alpha"])
        expected[test] = X[test] @ coefficients + intercept
    rows, predictions = written(shell)
    assert_close(rows - 1, np.flatnonzero(np.isfinite(expected)))
    assert_close(predictions, expected[np.isfinite(expected)])
    assert (result["cv_method"], result["folds"]) == ("folds", 4)
    assert target["cv_mse"] == pytest.approx(np.nanmean((expected - Y) ** 2))
    if "--score" in penalty:
        assert target["cv_score"] == pytest.approx(np.nanmean(np.abs(expected - Y)))


@pytest.mark.parametrize("kind", [(), ("--lasso",), ("--solver", "cg")])
def test_shuffled_folds_follow_the_seed(shell, kind):
    results = [
        shell.fit(*FIT, "--target", "y", *kind, "--folds", 3, "--seed", s) for s in (1, 1, 2)
    ]
    assert results[0] == results[1] != results[2]
    assert results[0]["folds"] == 3


def test_the_lasso_weighs_unequal_folds_as_ridge_does(shell):
    shell.table({"a": X[:, 0], "b": X[:, 1], "y": Y, "w": 1 + np.arange(60) ** 2}, "w.csv")
    flags = ["--target", "y", "--weights", "w", "--folds", 4, "--fold-order", "blocked"]
    flags += ["--no-standardize", "--lasso", "--alpha", 0.1, "--tolerance", 1e-12]
    weights, errors = 1.0 + np.arange(60) ** 2, np.empty(60)
    for train, test in KFold(4).split(X):
        peer = linear_model.Lasso(0.1, tol=1e-12).fit(X[train, :2], Y[train], weights[train])
        errors[test] = peer.predict(X[test, :2]) - Y[test]
    (target,) = shell.fit("w.csv", *flags)["targets"]
    assert target["cv_mse"] == pytest.approx(np.average(errors**2, weights=weights))


def test_conjugate_gradients_take_five_folds_for_any_seed(shell):
    np.save(shell.folder / "long.npy", np.random.default_rng(0).random((100_000, 2)))
    flags = ["long.npy", "--target", 2, "--lambda", 1]
    for seed in (0, 1):
        iterated = shell.fit(*flags, "--solver", "cg", "--seed", seed)
        (direct,) = shell.fit(*flags, "--folds", 5, "--seed", seed)["targets"]
        assert iterated["folds"] == 5
        assert iterated["targets"][0]["cv_mse"] == pytest.approx(direct["cv_mse"], rel=1e-7)


def test_leave_one_out_chooses_by_correlation(shell):
    flags = ("--target", "y", "--alpha", "1,30,900", "--score", "correlation")
    (target,) = shell.fit(*FIT, *flags, "--held-out", "out.csv")["targets"]
    best = max(np.corrcoef(held_out(X, Y, alpha), Y)[0, 1] for alpha in (1, 30, 900))
    assert target["cv_score"] == pytest.approx(best)
    assert_close(written(shell)[1], held_out(X, Y, target["alpha"]))
    assert f"correlation {best:.4g}" in shell.output("fit", *FIT, *flags)


def test_a_classifier_serves_every_interface(shell):
    flags = ("--target", "fruit", "--classify", "--alpha", 2)
    result = shell.fit(*FIT, *flags, "-o", "m.rbm", "--held-out", "out.csv")
    names, numbers = np.unique(FRUIT, return_inverse=True)
    guesses = held_out(X, 2.0 * np.eye(3)[numbers] - 1, 2).argmax(axis=1)
    assert result["classes"] == names.tolist()
    assert result["cv_accuracy"] == pytest.approx(np.mean(guesses == numbers))
    assert result["baseline_accuracy"] == pytest.approx(np.bincount(numbers).max() / 60)
    (scored,) = json.loads(shell.output("score", "m.rbm", "table.csv", "--json"))["scores"]
    assert scored["baseline_accuracy"] == pytest.approx(result["baseline_accuracy"])
    assert_close(result["cv_recalls"], [np.mean(guesses[numbers == k] == k) for k in range(3)])
    cells = np.char.replace(names, "=", "'=")  # No formula reaches a spreadsheet.
    lines = csv.DictReader((shell.folder / "out.csv").read_text().splitlines())
    assert [line["class"] for line in lines] == cells[guesses].tolist()

    output = shell.output("predict", "m.rbm", "table.csv", "--probabilities")
    header, *lines = csv.reader(output.splitlines())
    assert header == ["class", *(f"P({name})" for name in names)]
    theirs = linear_model.RidgeClassifier(2).fit(X, numbers)
    assert [line[0] for line in lines] == cells[theirs.predict(X)].tolist()
    ours = ridgeback.RidgeClassifierCV([2.0]).fit(X, FRUIT)
    assert_close(np.array(lines)[:, 1:].astype(float), ours.predict_proba(X))
    assert ridgeback.load(shell.folder / "m.rbm").classes_.tolist() == names.tolist()
    ours.save(shell.folder / "python.rbm")
    assert json.loads(shell.output("show", "python.rbm", "--json"))["classes"] == names.tolist()
    assert "pear" in shell.output("show", "m.rbm")
    assert "Held-out accuracy" in shell.output("fit", *FIT, *flags, "--folds", 3)


@pytest.mark.parametrize("targets", ["sign", "high,low"])
def test_numbers_and_several_labels_are_classes(shell, targets):
    flags = ("--target", targets, "--classify", "--balance", "--alpha", 2)
    shell.fit(*FIT, *flags, "-o", "m.rbm")
    y = np.where(X[:, :1] > X[:, 0].mean(), 1, -1).ravel()
    if targets != "sign":
        y = np.column_stack([Y.mean() < Y, X[:, 1].mean() > X[:, 1]]) * 1
    theirs = linear_model.RidgeClassifier(2, class_weight="balanced").fit(X, y)
    assert_close(shell.predict("m.rbm", "table.csv").squeeze(), theirs.predict(X))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("y --folds 61", "more folds (61) than rows (60)"),
        ("y --group site --folds 5", "more folds (5) than groups (4)"),
        ("y --folds 2 --group high --weights high", "give it only once"),
        ("y --folds 30 --weights high", "rows of fold"),
        ("y --folds 3 --select gcv", "--select gcv does not go with --folds"),
        ("y --score accuracy", "without --classify"),
        ("y --held-out table.csv", "would replace the input"),
        ("y --balance", "without --classify"),
        ("y --classify", "not a whole number"),
        ("one --classify", 'only one class: every row has the label "x"'),
        ("fruit --classify --inference", "--classify"),
    ],
)
def test_bad_requests_are_named(shell, flags, message):
    assert message in shell.error("fit", *FIT, "--target", *flags.split())


def test_a_regression_has_no_probabilities(shell):
    shell.fit(*FIT, "--target", "y", "--device", "cpu", "-o", "m.rbm")
    assert "--classify" in shell.error("predict", "m.rbm", "table.csv", "--probabilities")


@pytest.mark.parametrize("order", ["time", "blocked"])
def test_folds_that_no_memory_could_list_are_refused(shell, order):
    rows = np.random.default_rng(0).random((1_000_000, 2), np.float32)
    np.save(shell.folder / "long.npy", rows)
    flags = ["--target", 2, "--folds", 999_000, "--fold-order", order]
    assert "of memory" in shell.error("fit", "long.npy", *flags)
