"""A frame and the CSV that pandas writes of it give one model."""

import io
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

import ridgeback

pytestmark = pytest.mark.filterwarnings("error::ridgeback.TableWarning")

STEPS = np.arange(60) * 7 % 23 - 5
THIRDS = np.arange(60) % 3
COLUMNS = {
    **{
        f"period {step}": pd.PeriodIndex.from_ordinals(STEPS * 5, freq=step)
        for step in ["Y", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "15min", "us"]
    },
    "durations": pd.to_timedelta(STEPS * 10_000.25, "s"),
    "whole days": pd.to_timedelta(STEPS, "D"),
    "cut": pd.cut(STEPS / 7, 3),
    "cut with a gap": pd.cut(STEPS, [0, 4, 10, 20], right=False),
    "intervals": pd.IntervalIndex.from_arrays(THIRDS, THIRDS + 1, closed="both"),
    "intervals of days": pd.interval_range(pd.Timestamp("2020-01-01"), periods=3)[THIRDS],
    "category of periods": pd.Categorical(pd.PeriodIndex.from_ordinals(THIRDS, freq="M")),
}


@pytest.mark.parametrize("x", COLUMNS.values(), ids=COLUMNS)
def test_a_frames_model_reads_its_csv(x, tmp_path):
    frame = pd.DataFrame({"x": x, "y": STEPS + THIRDS * 9.0})
    frame.to_csv(tmp_path / "frame.csv", index=False)
    model = ridgeback.fit(frame, "y", alpha=1)
    model.save(tmp_path / "m")
    command = ["ridgeback", "predict", "m", "frame.csv"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr == ""
    expected = model.predict(frame)
    assert expected.std() > 1
    assert pd.read_csv(io.StringIO(result.stdout)).y.to_numpy() == pytest.approx(expected)


def test_the_first_category_is_the_reference():
    order = ["u", "a", "B"]
    frame = pd.DataFrame({"g": pd.Categorical(np.array(order)[::-1][THIRDS], order), "y": STEPS})
    expected = dict(smf.ols("y ~ g", frame).fit().params.drop("Intercept"))
    enum = pl.from_pandas(frame).with_columns(pl.col("g").cast(pl.String).cast(pl.Enum(order)))
    for table in (frame, enum):
        found = ridgeback.fit(table, formula="y ~ g", alpha=0).coefficients
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("kind", [str, "category"])
def test_text_codes_of_one_value_stay_apart_with_a_warning(kind):
    frame = pd.DataFrame({"g": np.array(["4.1", "4.10", "beta"])[THIRDS], "y": THIRDS**2})[:18]
    with pytest.warns(ridgeback.TableWarning, match='"4.1" and "4.10"'):
        model = ridgeback.fit(frame.astype({"g": kind}), "y", alpha=0)
    assert model.predict(frame) == pytest.approx(frame.y, abs=1e-9)
