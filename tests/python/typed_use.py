"""The types that a user's program sees. mypy checks this file; nothing runs it."""

from typing import assert_type

import numpy as np

import ridgeback
from ridgeback import RidgeCV, theory


def use(X: np.ndarray, y: np.ndarray) -> None:
    model = assert_type(RidgeCV().fit(X, y).partial_fit(X, y), RidgeCV)
    assert_type(model.coef_, np.ndarray)
    assert_type(model.predict(X), np.ndarray)
    assert_type(model.validation_curve_.alphas, np.ndarray)
    assert_type(model.report_.threads, int)
    assert_type(model.inference(X, y).p_values, np.ndarray)
    assert_type(ridgeback.RidgeClassifierCV().predict_proba(X), np.ndarray)
    assert_type(ridgeback.BayesianRidge().predict(X, True), tuple[np.ndarray, np.ndarray])
    assert_type(ridgeback.fit(X, "y").effects[0].share, float)
    assert_type(ridgeback.load("model").predict(X), np.ndarray)
    assert_type(ridgeback.lab.run("all").findings, list[str])
    assert_type(theory.from_design(X, y, 1).rank, int)
    assert_type(ridgeback.__version__, str)
    ridgeback.Rigde()  # type: ignore[attr-defined]
    ridgeback.Ridge(max_iter="many")  # type: ignore[arg-type]
