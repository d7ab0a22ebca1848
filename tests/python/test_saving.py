"""Saved models, within Python and between it and the command line."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from refitting import assert_close, problem

import ridgeback
from ridgeback import LinearRegression, Ridge, RidgeCV

WINE = Path(__file__).resolve().parents[2].parent / "shared/data/real/winequality-red.csv"


def command(*arguments):
    return subprocess.check_output(["ridgeback", *map(str, arguments)], text=True)


def command_predictions(model, table):
    return pd.read_csv(io.StringIO(command("predict", model, table)))


@pytest.fixture
def frame(tmp_path):
    table = pd.DataFrame(np.column_stack(problem(columns=3)), columns=["a", "größe", "c", "price"])
    table.to_csv(tmp_path / "table.csv", index=False)
    return table


@pytest.mark.parametrize(
    ("estimator", "targets"),
    [
        (LinearRegression(), None),
        (Ridge(3, fit_intercept=False), 3),
        (Ridge([1, 2, 3]), 3),
        (RidgeCV(), None),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_loaded_model_predicts_the_same_bits(estimator, targets, dtype, tmp_path):
    X, y = (array.astype(dtype) for array in problem(targets=targets))
    estimator.fit(X, y).save(tmp_path / "model.rbm")
    loaded = type(estimator).load(str(tmp_path / "model.rbm"))
    assert type(loaded) is type(estimator)
    np.testing.assert_array_equal(loaded.predict(X), estimator.predict(X), strict=True)
    for name in ("coef_", "lambda_", "alpha_", "n_features_in_"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(estimator, name), strict=True)


def test_the_command_line_reads_pythons_model(frame, tmp_path):
    features = frame[["c", "a", "größe"]]
    ridge = Ridge(2).fit(features, frame["price"])
    ridge.intercept_ += 100
    ridge.save(tmp_path / "model.rbm")
    predictions = command_predictions(tmp_path / "model.rbm", tmp_path / "table.csv")
    assert "price" in predictions.columns[0]
    assert_close(predictions.iloc[:, 0], features @ ridge.coef_ + ridge.intercept_)


@pytest.mark.parametrize("degree", [1, 3])
def test_python_reads_the_command_lines_model(frame, degree, tmp_path):
    model, table = tmp_path / "model.rbm", tmp_path / "table.csv"
    command("fit", table, "--target", "price", "--poly", degree, "--alpha", 2, "-o", model)
    loaded = ridgeback.load(model)
    assert loaded.alpha == 2
    assert list(loaded.target_names_) == ["price"]
    expected = command_predictions(model, table).iloc[:, 0]
    assert_close(loaded.predict(frame[["größe", "c", "a"]]), expected)
    loaded.save(tmp_path / "again.rbm")
    assert_close(command_predictions(tmp_path / "again.rbm", table).iloc[:, 0], expected)
    features = frame.drop(columns="price")
    assert loaded.fit(features, frame["price"]).predict(features).shape == (len(frame),)


@pytest.mark.skipif(not WINE.exists(), reason="../shared/data is absent")
def test_python_and_the_command_line_tune_alike():
    (target,) = json.loads(command("fit", WINE, "--target", "quality", "--json"))["targets"]
    wine = pd.read_csv(WINE, sep=None, engine="python")
    with pytest.warns(ridgeback.DependenceWarning, match=f"{wine.duplicated().sum()} row"):
        fitted = RidgeCV(standardize=True).fit(wine.drop(columns="quality"), wine["quality"])
    assert_close(fitted.coef_, list(target["coefficients"].values()), 1e-6)
    assert_close(fitted.lambda_, target["lambda"], 1e-4)
    assert_close(-fitted.best_score_, target["cv_mse"])


def test_files_that_cannot_be_used_are_refused(tmp_path):
    ridge, file = Ridge().fit(*problem()), tmp_path / "model.rbm"
    with pytest.raises(OSError, match=r"model\.rbm"):
        ridgeback.load(file)
    with pytest.raises(OSError, match="absent"):
        ridge.save(tmp_path / "absent" / "model.rbm")
    assert not list(tmp_path.iterdir())
    ridge.save(file)
    file.write_bytes(file.read_bytes()[:-5])
    with pytest.raises(ValueError, match=r"model\.rbm"):
        ridgeback.load(file)
