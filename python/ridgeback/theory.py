"""The exact risk of least squares and ridge regression, when θ* and σ are known.

The model is y = Φθ* + ε, with independent centred noise of deviation σ. The estimator is
θ_λ = (Σ̂ + λI)⁻¹Φᵀy/n with Σ̂ = ΦᵀΦ/n: no intercept, no scaling, and λ = alpha/n.

    problem = theory.from_design(X, theta, sigma=0.1)
    theory.excess_risk(problem, [0, 0.01, 0.1])

`lambdas` is a number or an array of any shape, from 0 (least squares) to infinity, and the result
has its shape. A setting with no meaning raises ValueError.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ridgeback import _core
from ridgeback._inputs import as_floats

Problem: TypeAlias = _core.Problem


class Limit(NamedTuple):
    """Ridge's expected excess risk in random design, as n and d grow."""

    kappa: Any  # The penalty in effect: it solves λ = κ(1 − df₁(κ)/n).
    bias: Any
    variance: Any
    excess_risk: Any


def _vector(values: ArrayLike, name: str) -> np.ndarray:
    array = as_floats(np.atleast_1d(values), name)
    if array.size != max(array.shape):
        raise ValueError(f"{name} has shape {array.shape}; give a vector")
    return array.ravel().astype(np.float64)


def _flat(lambdas: ArrayLike) -> np.ndarray:
    return np.array(lambdas, dtype=np.float64).ravel()


def _along(formula: Callable[..., np.ndarray], problem: Problem, lambdas: ArrayLike) -> Any:
    values = formula(problem, _flat(lambdas))
    return values.reshape(np.shape(lambdas) + values.shape[1:])[()]


def _excess(formula: Callable[..., Any], matrix: Any, theta: ArrayLike, star: ArrayLike) -> Any:
    thetas = as_floats(theta, "theta")
    risks = formula(matrix, thetas.T, _vector(star, "theta_star"))
    return risks[0] if thetas.ndim == 1 else risks


def from_design(design: ArrayLike, theta: ArrayLike, sigma: float) -> Problem:
    """The problem of a design of any shape and rank, which is factorised once."""
    return _core.from_design(
        as_floats(design, "design", matrix=True), _vector(theta, "theta"), sigma
    )


def from_spectrum(eigenvalues: ArrayLike, components: ArrayLike, n: int, sigma: float) -> Problem:
    """The problem with these eigenvalues of Σ̂ (or Σ), and θ*'s components on their vectors."""
    return _core.from_spectrum(
        _vector(eigenvalues, "eigenvalues"), _vector(components, "components"), n, sigma
    )


def from_covariance(covariance: ArrayLike, theta: ArrayLike, n: int, sigma: float) -> Problem:
    """The random-design problem of Σ = E φφᵀ, given as a matrix or as its diagonal."""
    return _core.from_covariance(
        as_floats(covariance, "covariance"), _vector(theta, "theta"), n, sigma
    )


def bias(problem: Problem, lambdas: ArrayLike) -> Any:
    """λ²θ*ᵀ(Σ̂+λI)⁻²Σ̂θ*"""
    return _along(_core.bias, problem, lambdas)


def variance(problem: Problem, lambdas: ArrayLike) -> Any:
    """σ²df₂/n"""
    return _along(_core.variance, problem, lambdas)


def excess_risk(problem: Problem, lambdas: ArrayLike) -> Any:
    """The expected excess risk in fixed design: bias + variance."""
    return _along(_core.excess_risk, problem, lambdas)


def df1(problem: Problem, lambdas: ArrayLike) -> Any:
    """Σ μⱼ/(μⱼ+λ)"""
    return _along(_core.df1, problem, lambdas)


def df2(problem: Problem, lambdas: ArrayLike) -> Any:
    """Σ μⱼ²/(μⱼ+λ)²"""
    return _along(_core.df2, problem, lambdas)


def shrinkage(problem: Problem, lambdas: ArrayLike) -> np.ndarray:
    """μⱼ/(μⱼ+λ), the share of each direction that ridge keeps, along a last axis."""
    return _along(_core.shrinkage, problem, lambdas)


def training_error(problem: Problem, lambdas: ArrayLike) -> Any:
    """The expected training error: bias + σ²(n − 2df₁ + df₂)/n."""
    return _along(_core.training_error, problem, lambdas)


def optimism(problem: Problem, lambdas: ArrayLike) -> Any:
    """2σ²df₁/n: how far the training error falls below the error on fresh noise, on average."""
    return _along(_core.optimism, problem, lambdas)


def bound(problem: Problem, lambdas: ArrayLike) -> Any:
    """λ‖θ*‖²/2 + σ² tr Σ̂/(2nλ). Half of it bounds the excess risk too."""
    return _along(_core.bound, problem, lambdas)


def bayes_risk(problem: Problem, lambdas: ArrayLike) -> Any:
    """σ²df₁/n: the least mean excess risk if θ* ~ N(0, σ²/(nλ)·I) and the noise is Gaussian."""
    return _along(_core.bayes_risk, problem, lambdas)


def lambda_star(problem: Problem) -> float:
    """σ√(tr Σ̂)/(‖θ*‖√n), where the bound is least."""
    return _core.lambda_star(problem)


def lambda_best(problem: Problem) -> float:
    """The λ of least excess risk: 0 without noise, infinite if no fit beats predicting 0."""
    return _core.lambda_best(problem)


def covariance(problem: Problem, lambda_: float = 0.0) -> np.ndarray:
    """The covariance of θ_λ, (σ²/n)(Σ̂+λI)⁻²Σ̂; in the eigenbasis for a problem from a spectrum."""
    return _core.covariance(problem, lambda_)


def fixed_design_excess(design: ArrayLike, theta: ArrayLike, theta_star: ArrayLike) -> Any:
    """(θ−θ*)ᵀΣ̂(θ−θ*), for one θ or for each row of a matrix."""
    matrix = as_floats(design, "design", matrix=True)
    return _excess(_core.fixed_design_excess, matrix, theta, theta_star)


def random_design_excess(covariance: ArrayLike, theta: ArrayLike, theta_star: ArrayLike) -> Any:
    """(θ−θ*)ᵀΣ(θ−θ*), for one θ or for each row of a matrix. Σ may be given as its diagonal."""
    matrix = as_floats(covariance, "covariance")
    return _excess(_core.random_design_excess, matrix, theta, theta_star)


def least_squares_risk(drawn: Problem, covariance: ArrayLike) -> float:
    """(σ²/n) tr(ΣΣ̂⁻¹): least squares' risk on new rows, given the problem of the rows drawn."""
    return _core.least_squares_risk(drawn, as_floats(covariance, "covariance"))


def gaussian_least_squares_risk(n: int, d: int, sigma: float) -> float:
    """σ²d/(n−d−1): the mean of `least_squares_risk` over centred Gaussian rows; needs n > d + 1."""
    return _core.gaussian_least_squares_risk(n, d, sigma)


def ridge_limit(population: Problem, lambdas: ArrayLike) -> Limit:
    """Ridge's risk on new rows for large n and d. It is infinite at λ = 0 when n is Σ's rank."""
    limit = _core.ridge_limit(population, _flat(lambdas))
    shape = np.shape(lambdas)
    return Limit._make(np.array(getattr(limit, name)).reshape(shape)[()] for name in Limit._fields)
