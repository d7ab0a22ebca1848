"""The lab's simulation, and the same in vectorised NumPy on one SVD."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from workloads import Workload

REPEATS = 1000
SIGMA = 2.0

Simulate = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def in_the_lab(
    X: np.ndarray, theta: np.ndarray, lambdas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from ridgeback import lab

    result = lab.run(
        "bias-variance", design=X, theta=theta, sigma=SIGMA, lambdas=lambdas, repeats=REPEATS
    )
    return result.simulated, result.simulated_se


def in_numpy(
    X: np.ndarray, theta: np.ndarray, lambdas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Multiplies the squares out into matrix products, which is faster than broadcasting them."""
    n = len(X)
    u, s, vt = np.linalg.svd(X, full_matrices=False)
    noise = u.T @ np.random.default_rng(0).standard_normal((n, REPEATS)) * SIGMA
    kept = s**2 / (s**2 + n * lambdas[:, None])
    lost = (1 - kept) * (s * (vt @ theta))
    risks = (kept**2 @ noise**2 - 2 * kept * lost @ noise + np.sum(lost**2, 1, keepdims=True)) / n
    return risks.mean(axis=1), risks.std(axis=1, ddof=1) / np.sqrt(REPEATS)


def inputs(workload: Workload, folder: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    lambdas = workload.alphas / workload.rows
    return np.load(folder / "X.npy"), np.load(folder / "coefficients.npy"), lambdas


def exact_risks(X: np.ndarray, theta: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
    mu, vectors = np.linalg.eigh(X.T @ X / len(X))
    kept = mu / (mu + lambdas[:, None])
    return (1 - kept) ** 2 @ (mu * (theta @ vectors) ** 2) + SIGMA**2 * np.sum(kept**2, 1) / len(X)
