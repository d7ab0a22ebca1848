"""What the first release saved still gives the predictions that it gave then."""

import io
import pickle
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ridgeback

RELEASED = Path(__file__).resolve().parents[3] / "shared" / "released"
ROWS = RELEASED / "rows.csv"
MODELS = sorted(file.stem for file in RELEASED.glob("*.rbm"))
FLAGS = {"classes": ["--probabilities"], "intervals": ["--interval", "classical"]}

pytestmark = pytest.mark.skipif(not MODELS, reason="the files in ../shared/released are absent")


def assert_as_stored(text, name):
    stored = pd.read_csv(RELEASED / f"{name}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(text)), stored, rtol=1e-9, atol=0)


@pytest.mark.parametrize("name", MODELS)
def test_the_command_predicts_what_was_stored(shell, name):
    model = RELEASED / f"{name}.rbm"
    assert_as_stored(shell.output("predict", model, ROWS, *FLAGS.get(name, [])), name)
    assert "(intercept)" in shell.output("show", model)
    assert '"basis"' in shell.output("show", model, "--json")


@pytest.mark.filterwarnings("ignore:1 row has a level not seen")
@pytest.mark.parametrize("name", MODELS)
def test_python_predicts_what_was_stored_and_saves_it_again(name):
    rows, stored = pd.read_csv(ROWS), pd.read_csv(RELEASED / f"{name}.csv")
    loaded = ridgeback.load(RELEASED / f"{name}.rbm")
    if not isinstance(loaded, ridgeback.TableModel):
        rows = rows[loaded.feature_names_in_]
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        if name == "classes":
            assert model.predict(rows).tolist() == stored["class"].tolist()
            assert_allclose(model.predict_proba(rows), stored.iloc[:, 1:], rtol=1e-9)
        else:
            predictions = model.predict(rows).reshape(len(rows), -1)
            assert_allclose(predictions, stored.iloc[:, : predictions.shape[1]], rtol=1e-9)


def test_the_summary_fits_what_was_stored(shell):
    shell.output("fit", RELEASED / "summary.rbs", "--lambda", 0.01, "-o", "m.rbm")
    assert_as_stored(shell.output("predict", "m.rbm", ROWS), "summary")
