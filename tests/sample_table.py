"""A small table with numbers, a category, gaps, weights and several kinds of target."""

import numpy as np
import pandas as pd


def sample_table(seed, rows=90):
    rng = np.random.default_rng(seed)
    a, b, c, d = rng.normal(size=(4, rows))
    kind = rng.choice(["flat", "loft", "villa"], rows)
    signal = a - 0.7 * b + 0.4 * a * a + (kind == "loft")
    noise = rng.normal(size=(4, rows))
    return pd.DataFrame(
        {
            **{"a": a, "b": b, "c": c, "d": np.where(rng.random(rows) < 0.1, np.nan, d)},
            "kind": kind,
            "site": [f"s{row % 6}" for row in range(rows)],
            "w": rng.uniform(0.5, 2, rows),
            "y": signal + noise[0],
            "z": c + 2 * noise[1],
            "price": np.exp(0.3 * (signal + noise[2])),
            "sold": np.where(signal + noise[3] > 0.7, "yes", "no"),
            "grade": np.array(["low", "mid", "top"])[np.digitize(signal + noise[3], [0, 1.4])],
        }
    )
