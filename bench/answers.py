"""What a contender hands to the benchmark, and how two answers are compared."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

OURS = "ridgeback"


class Answer(NamedTuple):
    values: np.ndarray  # Coefficients or predictions.
    alpha: float | None = None  # Where it was chosen.
    score: float | None = None  # Of that choice.
    gap: float | None = None  # The largest duality gap along a path, over y's variance.
    held_out: float | None = None  # R² or accuracy on further rows, where the methods differ.


Prepared = tuple[Callable[[], Any], Callable[[Any], Answer]]


def result_file(folder: Path, contender: str) -> Path:
    return folder / f"{contender}.pickle"


def difference(ours: Answer, theirs: Answer) -> tuple[float, str]:
    """How far apart two answers are, and in what. Different alphas must tie in their scores."""
    if ours.held_out is not None and theirs.held_out is not None:
        return max(theirs.held_out - ours.held_out, 0), "our held-out score below theirs"
    if ours.gap is not None and theirs.gap is not None and ours.gap > theirs.gap:
        return ours.gap / theirs.gap, "our duality gap over theirs"
    if ours.score and theirs.score and not np.isclose(ours.alpha or 0, theirs.alpha or 0, 1e-6, 0):
        return abs(ours.score / theirs.score - 1), "score at another alpha"
    mine, other = (np.asarray(answer.values, np.float64) for answer in (ours, theirs))
    return float(np.linalg.norm(mine - other) / np.linalg.norm(other)), "answer"
