"""A clean table, and the comparison of its model with that of the same table written otherwise."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

FIT = ["--target", "y", "--lambda", 0.01]


def draw(rows=60):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(1, 9000, rows).round(2), "z": rng.normal(size=rows)})
    return frame.assign(y=(frame.x / 3000 + frame.z + rng.normal(size=rows)).round(3))


def save(shell, frame, name="table.csv", **options):
    return shell.write(frame.to_csv(index=False, **options), name)


def assert_same_model(shell, clean, written, **options):
    first, second = save(shell, clean, "clean.csv"), save(shell, written, **options)
    expected = shell.coefficients(first, *FIT, "-o", "clean")
    assert shell.coefficients(second, *FIT, "-o", "written") == pytest.approx(expected, rel=1e-9)
    assert_allclose(shell.predict("written", second), shell.predict("clean", first), rtol=1e-9)
