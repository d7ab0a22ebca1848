"""`ridgeback.fit` on frames. What the columns become is tested on the command line."""

import json
import pickle
import subprocess

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import ridgeback


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    shop = rng.integers(0, 50, 600)
    frame = pd.DataFrame(
        {
            "size": rng.normal(100, 20, 600),
            "shop": pd.Categorical([f"s{k}" for k in shop]),
            "zip": [f"0{k % 7}139" for k in rng.integers(0, 99, 600)],
            "open": rng.random(600) < 0.3,
        }
    )
    return frame.assign(sales=frame["size"] / 10 + np.sin(shop) + rng.normal(size=600))


LIBRARIES = [pd.DataFrame, pl.from_pandas, pa.table, duckdb.from_df]


@pytest.mark.parametrize("convert", LIBRARIES)
def test_equals_scikit_learns_pipeline(frame, convert):
    columns = make_column_transformer(
        (StandardScaler(), ["size"]),
        (OneHotEncoder(drop="if_binary", sparse_output=False), ["shop", "zip", "open"]),
    )
    peer = make_pipeline(columns, Ridge(4)).fit(frame, frame.sales)
    model = ridgeback.fit(convert(frame), target="sales", alpha=4)
    assert_allclose(model.predict(convert(frame.iloc[:, ::-1])), peer.predict(frame), rtol=1e-9)
    assert_allclose(model.coefficients["open=true"], peer[-1].coef_[-1], rtol=1e-9)


def test_agrees_with_the_command_line_and_shares_its_files(frame, tmp_path):
    frame.loc[::9, "size"] = None
    frame.to_csv(table := tmp_path / "table.csv", index=False)
    flags = ["--target", "sales", "--categorical", "zip", "--json", "-o", tmp_path / "cli"]
    (expected,) = json.loads(subprocess.check_output(["ridgeback", "fit", table, *flags]))[
        "targets"
    ]
    model = ridgeback.fit(frame, "sales")
    assert model.coefficients == pytest.approx(expected["coefficients"], rel=1e-6)
    assert model.held_out_mse == pytest.approx(expected["cv_mse"])
    assert "size (67 cells)" in repr(model)
    model.save(tmp_path / "python")
    lines = subprocess.check_output(["ridgeback", "predict", tmp_path / "python", table]).split()
    copies = [ridgeback.load(tmp_path / "cli"), pickle.loads(pickle.dumps(model))]
    for predictions in [np.array(lines[1:], float), *(copy.predict(frame) for copy in copies)]:
        assert_allclose(predictions, model.predict(frame), rtol=1e-7)


def test_loaded_classifier_predicts_labels_from_a_frame(frame, tmp_path):
    frame["band"] = np.where(frame["size"] > 100, "large", "small")
    frame.to_csv(table := tmp_path / "table.csv", index=False)
    flags = ["--target", "band", "--classify", "-o", tmp_path / "m"]
    subprocess.check_output(["ridgeback", "fit", table, *flags])
    model = ridgeback.load(tmp_path / "m")
    assert (model.predict(frame) == frame.band).mean() > 0.9
    assert model.score(frame, frame.band) == (model.predict(frame) == frame.band).mean()
    assert ((model.decision_function(frame) > 0) == (model.predict(frame) == "small")).all()
    assert (model.classes_[model.predict_proba(frame).argmax(axis=1)] == frame.band).mean() > 0.9


@pytest.mark.parametrize("formula", ["log(sales) ~ size", "sqrt(sales) ~ s(size) + shop"])
def test_every_way_to_a_prediction_is_in_the_targets_units(frame, formula, tmp_path):
    model = ridgeback.fit(frame, formula=formula)
    weights = np.arange(600.0)
    errors = np.average((model.predict(frame) - frame.sales) ** 2, weights=weights)
    expected = 1 - errors / np.cov(frame.sales, aweights=weights, ddof=0)
    assert model.score(frame, frame.sales, weights) == pytest.approx(expected)
    assert expected > 0.6
    for name in ("fit", "partial_fit", "inference", "predict_interval"):
        assert not hasattr(model, name)
    if "shop" in formula:
        assert not hasattr(model, "alpha_")
        return
    model.save(tmp_path / "m")
    for estimator in (
        pickle.loads(pickle.dumps(model.estimator)),
        ridgeback.Ridge.load(tmp_path / "m"),
    ):
        assert_allclose(estimator.predict(frame[["size"]]), model.predict(frame))
    with pytest.raises(ValueError, match="only part of a formula's model"):
        model.estimator.save(tmp_path / "part")


def test_several_targets_and_the_report(frame, tmp_path):
    model = ridgeback.fit(frame.assign(twice=2 * frame["size"]), ["sales", "twice"], lambda_=0)
    assert model.coefficients["twice"]["size"] == pytest.approx(2)
    assert model.predict(frame).shape == (600, 2)
    assert model.leaks[0].startswith("twice is an exact function of size")
    assert "shop=s1" in model.report(tmp_path / "report.html").html
    assert (tmp_path / "report.html").exists()


def test_new_rows_are_warned_of(frame):
    model = ridgeback.fit(frame, "sales")
    with pytest.warns(ridgeback.TableWarning, match="600 rows lie far outside"):
        model.predict(frame.assign(size=1e4))
    assert model.predict(frame[:0]).shape == (0,)


def test_rows_beyond_the_memory_go_to_a_temporary_file(frame):
    large = pd.concat([frame] * 300, ignore_index=True)
    expected = ridgeback.fit(large, "sales", alpha=5).coefficients
    assert ridgeback.fit(large, "sales", alpha=5, memory=45_000_000).coefficients == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "sale"}, 'did you mean "sales"'),
        ({}, "no target"),
        ({"target": "shop"}, "classify=True"),
        ({"target": "sales", "missing": "skip"}, "give one of"),
        ({"target": "sales", "alpha": -1}, "alpha is -1"),
        ({"target": "sales", "alpha": 1, "lambda_": 1}, "one penalty in two units"),
    ],
)
def test_bad_arguments(frame, options, message):
    with pytest.raises(ValueError, match=message):
        ridgeback.fit(frame, **options)


def test_stray_cell_is_named_by_its_row_with_pythons_keywords(frame):
    frame["size"] = frame["size"].astype(str).mask(frame.index == 411, "big")
    with pytest.raises(ValueError, match=r'(?s)row 412, column 1 \("size"\).*na="big"'):
        ridgeback.fit(frame, "sales")
    with pytest.raises(TypeError, match="RidgeCV"):
        ridgeback.fit(np.eye(3), 1)
