"""Seeded problems in which every awkward trait is crossed with every other."""

from dataclasses import dataclass

import numpy as np
from exact import Exact, dead_columns, decimals, floats
from scipy import sparse


def digits(X, in_double, in_float):
    return in_double if X.dtype == np.float64 else in_float


# Each trait takes X, and gives X and weights or None.


def plain(rng, X):
    return X, None


def wild_units(rng, X):
    """Powers of two, which keep dependencies exact."""
    return X * 2.0 ** rng.integers(-17, 18, X.shape[1]), None


def large_offsets(rng, X):
    return X + 10.0 ** rng.uniform(0, digits(X, 10, 2), X.shape[1]), None


def nearly_dependent(rng, X):
    return X[:, :1] + X * 10.0 ** -rng.uniform(1, digits(X, 5, 3)), None


def falling_spectrum(rng, X):
    """No few columns are to blame."""
    turn = np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0]
    return X * np.logspace(0, -rng.uniform(2, digits(X, 10, 3)), X.shape[1]) @ turn, None


def exactly_dependent(rng, X):
    step = 2.0 ** (np.frexp(np.abs(X[:, :2]).max())[1] - digits(X, 48, 20))
    X[:, :2] = np.round(X[:, :2] / step) * step
    if X.shape[1] > 2:
        X[:, -1] = X[:, 0] + 2 * X[:, 1]
    X[:, X.shape[1] // 2] = 3
    return X, None


def repeated_rows(rng, X):
    X[-2:] = X[:2]
    return X, None


def outlying_rows(rng, X):
    X[rng.choice(len(X), 2)] *= 10.0 ** rng.uniform(1, digits(X, 4.5, 3), (2, 1))
    return X, None


def lone_indicators(rng, X):
    X[:, -2:] = np.eye(len(X), min(X.shape[1], 2))
    return X, None


def far_units(rng, X):
    """Up to 1e18 apart, as a share is from a timestamp in nanoseconds."""
    return X * 2.0 ** rng.choice([-30, -15, 0, 0, 15, 30], X.shape[1]), None


def dead_column(rng, X):
    column = X[:, rng.integers(X.shape[1])]
    column *= 2.0 ** (-80 - np.frexp(np.abs(column).max())[1])
    return X, None


def full_indicators(rng, X):
    """With an intercept, they depend on each other exactly."""
    levels = min(X.shape[1], 3)
    X[:, -levels:] = np.eye(levels)[rng.integers(levels, size=len(X))]
    return X, None


def resampled_rows(rng, X):
    return X[rng.integers(len(X), size=len(X))], None


def mild_weights(rng, X):
    return X, rng.uniform(0.1, 30, len(X))


def wild_weights(rng, X):
    return X, 10.0 ** rng.uniform(-4, 4, len(X))


def zero_weights(rng, X):
    return X, rng.permutation(np.arange(1, len(X) + 1) % 4).astype(float)


def everything(rng, X):
    return wild_units(rng, large_offsets(rng, X)[0].astype(X.dtype))[0], wild_weights(rng, X)[1]


# For tests of one trait at a time.
KINDS = [
    plain,
    wild_units,
    large_offsets,
    nearly_dependent,
    exactly_dependent,
    repeated_rows,
    outlying_rows,
    lone_indicators,
    wild_weights,
    zero_weights,
    everything,
]
# In an order in which none undoes an earlier one's exact dependencies.
TRAITS = [
    nearly_dependent,
    falling_spectrum,
    outlying_rows,
    large_offsets,
    exactly_dependent,
    repeated_rows,
    lone_indicators,
    wild_units,
]
# Those of real tables and embeddings, which are drawn on top of the others. Tests name many seeds
# under the first, whose problems have to stay as they are.
REAL_TRAITS = [exactly_dependent, full_indicators, resampled_rows, far_units, dead_column]
FIRST_REAL_SEED = 10_000
WEIGHTS = [plain, plain, mild_weights, wild_weights, zero_weights]
LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "spaced": lambda a: np.repeat(np.repeat(a, 2, axis=0), 3, axis=1)[::2, ::3],
    "backwards": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
}


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def some_shape(rng):
    d = int(rng.integers(3, 8))
    if rng.random() < 0.02:  # Enough for the routes that begin at 32 directions.
        return pick(rng, [(75, 34), (35, 75)])
    usual = [(3 * d, d), (5 * d, d), (d + 2, 3 * d), (d + int(rng.integers(-1, 3)), d)]
    return pick(rng, [*usual, *usual, (1, d), (2, d), (3 * d, 1)])


@dataclass
class Problem:
    """The oracle has X, y and the weights. The product has `given()`, which is the same problem:
    larger, so that it takes the routes of large ones, and scaled by powers of two.
    """

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    objective: dict
    alphas: list
    copies: np.ndarray  # How often each row is given.
    target_units: np.ndarray  # Target k is column k mod 2 of y, times this.
    x_unit: float
    weight_unit: float
    layout: str
    traits: list

    @classmethod
    def draw(cls, seed):
        rng = np.random.default_rng(seed)
        (n, d), dtype = some_shape(rng), pick(rng, [np.float64] * 3 + [np.float32])
        layout = pick(rng, LAYOUTS)
        X = rng.normal(size=(n, d)).astype(dtype)
        if layout in ("csr", "csc"):
            X *= rng.random((n, d)) < 0.6
        traits = [trait for trait in TRAITS if rng.random() < 0.2]
        if seed >= FIRST_REAL_SEED and rng.random() < 0.7:
            traits = [trait for trait in traits if trait is not wild_units]
            traits += [trait for trait in REAL_TRAITS if rng.random() < 0.4]
        traits.append(pick(rng, WEIGHTS))
        for trait in traits:
            X, weights = trait(rng, X)
            X = X.astype(dtype)
        sizes = X.std(0, dtype=float)
        signal = (X - X.mean(0)) / np.where(sizes > 0, sizes, 1) @ rng.normal(size=(d, 2))
        noise = 10.0 ** rng.uniform(pick(rng, [-1, -3, digits(X, -12, -6)]), 0.5)
        objective = {"fit_intercept": rng.random() < 0.7, "standardize": rng.random() < 0.4}
        if not objective["fit_intercept"] and rng.random() < 0.5:
            signal = X / np.maximum(np.abs(X).max(0), 1e-30) @ rng.normal(size=(d, 2))
        else:
            signal += pick(rng, [0, 5, digits(X, 1e6, 100)])
        y = (signal + noise * rng.normal(size=(n, 2))).astype(dtype)
        if rng.random() < 0.1:
            objective["penalty_factor"] = rng.choice([0, 1, 1, 1, 0.01, 1e4], d)
        copies = np.ones(n, int)
        if rng.random() < 0.25:
            copies[2:] = rng.integers(1, pick(rng, [6000, 6000, 60_000]) // n, max(n - 2, 0))
        fills_range = dtype == np.float32 and {far_units, dead_column} & set(traits)
        extreme = rng.random() < 0.2 and not fills_range
        x_unit, y_unit, weight_unit = 2.0 ** (extreme * rng.integers(-1, 2, 3) * digits(X, 250, 25))
        targets = pick(rng, [1, 2, 2, 2, 70 if copies.sum() < 6000 else 3])
        return cls(
            X,
            y,
            weights,
            objective,
            [0, 10.0 ** rng.uniform(-12, -3), 10.0 ** rng.uniform(-2, 3)],
            copies,
            y_unit * 2.0 ** rng.integers(-3, 4, targets),
            x_unit,
            1.0 if weights is None else weight_unit,
            layout,
            [trait.__name__ for trait in traits if trait is not plain],
        )

    def rows(self, chosen=slice(None)):
        """X, y and the weights in the product's units, for the given rows."""
        X, y = self.X[chosen] * self.x_unit, self.of_targets(self.y[chosen]) * self.target_units
        lay_out = LAYOUTS[self.layout]
        X, y = lay_out(X.astype(self.X.dtype)), y.astype(self.y.dtype)
        weights = None if self.weights is None else self.weights[chosen] * self.weight_unit
        return X, y if sparse.issparse(X) else lay_out(y), weights

    def origins(self):
        """The row that each of the given ones is a copy of."""
        return np.random.default_rng(0).permutation(np.repeat(np.arange(len(self.X)), self.copies))

    def given(self):
        return self.rows(self.origins())

    def given_alpha(self, alpha):
        return alpha * self.weight_unit * (1 if self.objective["standardize"] else self.x_unit**2)

    def of_targets(self, values):
        """From the oracle's two targets, on the last axis, to the product's."""
        return values[..., np.arange(len(self.target_units)) % 2]

    def total_weights(self, rows=True):
        """Of each row's copies; 0 outside `rows`."""
        weights = np.ones(len(self.X)) if self.weights is None else self.weights
        return decimals(weights * rows) * self.copies.astype(object)

    def live_columns(self, rows=True, penalty_factor=1):
        """X with zeros for its dead columns."""
        switches = self.objective["fit_intercept"], self.objective["standardize"]
        X = (self.X * self.x_unit).astype(self.X.dtype)
        dead = dead_columns(X, floats(self.total_weights(rows)), *switches)
        return self.X * ~(dead & (penalty_factor > 0))

    def exact(self, rows=True):
        X = self.live_columns(rows, self.objective.get("penalty_factor", 1))
        return Exact(X, self.y, self.total_weights(rows), **self.objective)

    def refitted_rows(self):
        """The sets of rows that leave-one-out fits, where they differ in more than a weight."""
        everyone = np.arange(len(self.X))
        alone = (floats(self.total_weights()) > 0) & (self.copies == 1)
        return [True, *(everyone != i for i in everyone[alone])]

    def __str__(self):
        shape = (*self.X.shape, len(self.target_units))
        traits = [*self.traits, *(name for name, value in self.objective.items() if np.any(value))]
        traits += [f"{self.copies.sum()} rows"] * int(self.copies.max() > 1)
        traits += ["extreme units"] * bool(self.x_unit != 1 or self.weight_unit != 1)
        return f"{shape} {self.X.dtype} {self.layout}: {', '.join(traits)}"
