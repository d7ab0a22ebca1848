"""A model takes a column in any type and format that holds the same values as it was fitted to."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import ridgeback

CODES = np.arange(24) % 3
FLAGS = pd.Series(CODES == 1)
COUNTS = pd.Series(CODES**2 + 1)
WORDS = pd.Series(np.array(["b", "a", "c"])[CODES])
DAYS = pd.Series(pd.to_datetime(19_000 + 40 * CODES**2, unit="D"))
SPANS = pd.Series(pd.to_timedelta(90 * CODES**2 + 5, unit="min"))

EQUIVALENT = {
    "booleans": [FLAGS, FLAGS.astype(int), FLAGS.astype(float), FLAGS.astype("category")],
    "integers": [COUNTS, *(COUNTS.astype(kind) for kind in ("uint8", "float32", str, "category"))],
    "words": [WORDS, WORDS.astype("category"), WORDS.astype(pd.CategoricalDtype([*"cbaz"], True))],
    "dates": [
        DAYS,
        DAYS.dt.date,
        DAYS.astype(str),
        DAYS.dt.tz_localize("UTC"),
        DAYS.astype("category"),
    ],
    "durations": [SPANS, SPANS.dt.total_seconds()],
}


@pytest.mark.parametrize("kind", EQUIVALENT)
def test_every_form_of_a_column_predicts_as_the_one_that_was_fitted(shell, kind):
    y = CODES % 2 + np.sin(np.arange(24))
    frames = [pd.DataFrame({"x": x, "y": y}) for x in EQUIVALENT[kind]]
    frames[0].to_excel(shell.folder / "0.xlsx", index=False, engine="openpyxl")
    files = ["0.xlsx"] if kind != "durations" else []  # Those, pandas writes as plain days.
    for at, frame in enumerate(frames):
        frame.to_csv(shell.folder / f"{at}.csv", index=False)
        pq.write_table(pa.table(frame), shell.folder / f"{at}.parquet")
        files += [f"{at}.csv", f"{at}.parquet"]

    for file in files:
        shell.output("fit", file, "--target", "y", "--lambda", 0.1, "-o", "model")
        expected = shell.predict("model", file)[:, 0]
        assert np.ptp(expected) > 0.01
        assert_allclose(shell.predict("model", *files)[:, 0], np.tile(expected, len(files)), 1e-5)
        model = ridgeback.load(shell.folder / "model")
        for frame in frames:
            assert_allclose(model.predict(frame), expected, 1e-5)
    for frame in frames:
        model = ridgeback.fit(frame, "y", lambda_=0.1)
        model.save(shell.folder / "model")
        expected = np.tile(model.predict(frame), len(files))
        assert_allclose(shell.predict("model", *files)[:, 0], expected, 1e-5)
