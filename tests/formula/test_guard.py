"""What a model of a formula does with rows beyond its training data."""

import numpy as np
import pandas as pd
import pytest

import ridgeback
from ridgeback import TableWarning


def trend():
    t = np.arange(100.0)
    return pd.DataFrame({"t": t, "y": 50 + t + np.sin(t * t)})


@pytest.mark.parametrize(
    ("side", "widths"),
    [
        ("t", None),
        ("t + guard()", 0.75),
        ("t + guard(2)", 2),
        ("s(t)", 0.75),
        ("s(t) - guard()", None),
    ],
)
def test_the_formula_says_how_far_predictions_go(side, widths):
    table = trend()
    model = ridgeback.fit(table, formula=f"y ~ {side}")
    with pytest.warns(TableWarning) as caught:
        near, far = model.predict(pd.DataFrame({"t": [110, 1000]}))
    cap = table.y.max() + np.ptp(table.y) * widths if widths else 1050
    assert (near, far) == pytest.approx((160, cap), rel=0.02)
    notes = [str(warning.message) for warning in caught if "capped" in str(warning.message)]
    assert len(notes) == (widths is not None)
    assert all("1 prediction," in note and "row 2" in note for note in notes)


@pytest.mark.parametrize("method", ["predict", "explain"])
def test_a_prediction_that_overflows_is_refused_by_its_row(method):
    model = ridgeback.fit(trend(), formula="log(y) ~ t")
    with pytest.raises(ValueError, match="row 2: the prediction is too large"):
        getattr(model, method)(pd.DataFrame({"t": [1, 1e6]}))


def test_a_code_that_training_lacked_is_pointed_out():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"zip": rng.integers(50, 80, 600) * 2})
    table["y"] = rng.normal(size=200)[table.zip] + rng.normal(0, 0.2, 600)
    model = ridgeback.fit(table, formula="y ~ zip + C(zip)")
    with pytest.warns(
        TableWarning, match=r'1 row has a level not seen in training in "zip".*row 2'
    ):
        model.predict(pd.DataFrame({"zip": [130, 131]}))
