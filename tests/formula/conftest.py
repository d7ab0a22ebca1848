import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def draw():
    """Makes a table of numbers, categories and codes, with a positive target y."""

    def table_of(rows=300, seed=0):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(
            {
                "x": random.uniform(1, 5, rows),
                "z": random.normal(size=rows),
                "lot area": random.lognormal(size=rows),
                "g": random.choice(list("abc"), rows),
                "h": random.choice(["no", "yes"], rows),
                "code": random.choice([3, 10, 200], rows),
            }
        )
        signal = 0.4 * table.x + 0.2 * table.z * (table.g == "a") + 0.3 * (table.code == 10)
        return table.assign(y=np.exp(signal + 0.3 * random.normal(size=rows)))

    return table_of
