"""Experiments that set the risk theory beside simulations, which draw noise and really fit.

result = lab.run("bias-variance", sigma=0.5)
result.lambda_best, result["simulated"]
result.plot()
"""

import operator
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ridgeback import _core
from ridgeback._inputs import as_floats
from ridgeback._pages import Chart, File, Page


class Result(Mapping[str, Any]):
    """What an experiment computed, by key or as attributes; `lambda_` stands for "lambda".

    The keys are those of `ridgeback lab NAME --json`, and "X", "y" and "theta" for the draws. The
    result of "all" maps each experiment's name to its own result. Printing one shows its table and
    findings, and a notebook shows its page.
    """

    def __init__(self, results: list[_core.LabResult]) -> None:
        self._results = results
        if len(results) > 1:
            self._values: dict[str, Any] = {one.experiment: Result([one]) for one in results}
            return
        (one,) = results
        n, d = one.x.shape
        self._values = one.values | {"n": n, "d": d, "X": one.x}
        for name in ("experiment", "sigma", "repeats", "seed", "y", "theta"):
            self._values[name] = getattr(one, name)

    @cached_property
    def page(self) -> Page:
        return Page.of(_core.page_of_experiments(self._results))

    @property
    def findings(self) -> list[str]:
        return self.page.findings

    @property
    def charts(self) -> dict[str, Chart]:
        return self.page.charts

    def plot(self, chart: str | None = None, ax: Any = None) -> Any:
        """Returns a matplotlib figure of all charts or, given a name or axes, one chart's axes."""
        return self.page.plot(chart, ax)

    def save(self, file: File) -> None:
        """Writes the page as one .html file, or the first chart as .svg; whole or not at all."""
        self.page.save(file)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __getattr__(self, name: str) -> Any:
        values = self.__dict__.get("_values", {})
        for key in (name.removesuffix("_"), name.replace("_", "-")):
            if key in values:
                return values[key]
        raise AttributeError(f"The result has no {name!r}; it has {', '.join(values)}")

    def __getstate__(self) -> dict[str, Any]:
        return {"_values": self._values, "page": self.page}

    def __repr__(self) -> str:
        return self.page.text

    def _repr_html_(self) -> str:
        return self.page._repr_html_()


def _whole(value: Any, name: str, bits: int = 63) -> int | None:
    if value is None:
        return None
    if not hasattr(value, "__index__") or not 0 <= operator.index(value) < 2**bits:
        raise ValueError(f"{name} is {value!r}; give a whole number from 0 to 2**{bits} - 1")
    return operator.index(value)


def experiments() -> dict[str, str]:
    """Each experiment's name, and what it shows."""
    return _core.experiments()


def run(
    name: str,
    *,
    n: int | None = None,
    d: int | None = None,
    sigma: float | None = None,
    repeats: int | None = None,
    seed: int = 0,
    noise: str = "gaussian",
    lambda_range: tuple[float, float] | None = None,
    points: int | None = None,
    lambdas: ArrayLike | None = None,
    design: ArrayLike | None = None,
    theta: ArrayLike | None = None,
    reuse_noise: bool = False,
) -> Result:
    """Runs one of `experiments()`, or "all". What is left out takes the experiment's default.

    Parameters
    ----------
    n, d : int
        Rows and features; where an experiment lets d grow, the most features.
    sigma : float
        The noise's standard deviation.
    repeats : int
        Draws of the noise.
    seed : int
        Gives the same draws on every platform and thread count, and on the command line.
    noise : "gaussian", "uniform" or "laplace"
    lambda_range, points
        The ends and the number of penalties, evenly spaced in log λ.
    lambdas : array-like
        A list of penalties in their place.
    design : array-like of shape (n, d)
        Used as given, with no intercept or scaling.
    theta : array-like of shape (d,)
        The true coefficients θ*.
    reuse_noise : bool
        In "bias-variance", also score each fit on the noise that it was fitted to.
    """
    if lambda_range is not None and np.shape(lambda_range) != (2,):
        raise ValueError(f"lambda_range is {lambda_range!r}; give its two ends")
    low, high = (None, None) if lambda_range is None else map(float, lambda_range)
    listed = [] if lambdas is None else as_floats(np.ravel(lambdas), "lambdas").tolist()
    results = _core.run_experiment(
        name,
        n=_whole(n, "n"),
        d=_whole(d, "d"),
        sigma=None if sigma is None else float(sigma),
        repeats=_whole(repeats, "repeats"),
        seed=_whole(seed, "seed", 64) or 0,
        noise=noise,
        lambda_min=low,
        lambda_max=high,
        points=_whole(points, "points"),
        lambdas=listed,
        design=None if design is None else as_floats(design, "design", matrix=True),
        theta=None if theta is None else as_floats(theta, "theta"),
        reuse_noise=bool(reuse_noise),
    )
    return Result(results)
