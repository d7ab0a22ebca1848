"""What each parameter may be. A name means the same in every estimator."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ridgeback import _core

CRITERIA = dict(_core.Criterion.__members__)
SOLVERS = {
    **dict.fromkeys(("auto", "sag", "saga", "lbfgs"), _core.Solver.automatic),
    **dict.fromkeys(("svd", "cholesky"), _core.Solver.direct),
    **dict.fromkeys(("cg", "sparse_cg", "lsqr"), _core.Solver.conjugate_gradients),
}

_Meaning = TypeVar("_Meaning")
_Rule = tuple[Callable[[Any], bool], str]


class InvalidParameterError(ValueError, TypeError):
    """Both kinds of error, as scikit-learn's is."""


def _one_of(*choices: str | None) -> _Rule:
    return (
        lambda value: (value is None or isinstance(value, str)) and value in choices,
        "one of " + ", ".join(map(repr, choices)),
    )


def _whole(least: int, *, optional: bool = False) -> _Rule:
    return (
        lambda value: (
            (optional and value is None)
            or (isinstance(value, Real) and least <= float(value) < 2**31 and float(value) % 1 == 0)
        ),
        "None or " * optional + f"a whole number from {least} to 2**31 - 1",
    )


def _are_shares(value: Any) -> bool:
    values = np.asarray(value, dtype=object).ravel()
    return values.size > 0 and all(isinstance(v, Real) and 0 <= float(v) <= 1 for v in values)


_FLAGS = (bool, np.bool_)
_FLAG: _Rule = (lambda value: isinstance(value, _FLAGS), "True or False")
_RULES: dict[str, _Rule] = {
    "alpha_per_target": _FLAG,
    "class_weight": (
        lambda value: (
            all(isinstance(weight, Real) for weight in value.values())
            if isinstance(value, dict)
            else _one_of(None, "balanced")[0](value)
        ),
        "None, 'balanced' or a dict from class to weight",
    ),
    "coef0": (lambda value: isinstance(value, Real) and math.isfinite(value), "a finite number"),
    "copy_X": _FLAG,
    "criterion": _one_of(*CRITERIA),
    "cv": (
        lambda value: (
            value is None
            or (isinstance(value, Integral) and int(value) >= 2)
            or (
                not isinstance(value, str)
                and (hasattr(value, "split") or isinstance(value, Iterable))
            )
        ),
        "None, a number of folds from 2, a splitter or an iterable of splits",
    ),
    "device": _one_of(None, "cpu", "cuda"),
    "degree": _whole(0),
    "eps": (
        lambda value: isinstance(value, Real) and 0 < float(value) <= 1,
        "a number above 0 and at most 1",
    ),
    "fit_intercept": _FLAG,
    "gamma": (
        lambda value: value is None or (isinstance(value, Real) and 0 <= float(value) < math.inf),
        "None or a finite number, 0 or more",
    ),
    "gcv_mode": _one_of(None, "auto", "svd", "eigen"),
    "interactions": _FLAG,
    "kernel": (lambda value: isinstance(value, str) or callable(value), "a name or a callable"),
    "kernel_params": (lambda value: value is None or isinstance(value, dict), "None or a dict"),
    "l1_ratio": (_are_shares, "one or more numbers from 0 to 1"),
    "max_iter": (
        lambda value: value is None or (isinstance(value, Integral) and 0 < int(value) < 2**31),
        "None or a whole number from 1 to 2**31 - 1",
    ),
    "n_components": _whole(1, optional=True),
    "max_norm": (lambda value: isinstance(value, Real) and float(value) > 0, "a number above 0"),
    "n_jobs": (lambda value: value is None or isinstance(value, Integral), "None or an integer"),
    "n_knots": _whole(2),
    "one_standard_error": _FLAG,
    "positive": _FLAG,
    "powers": _FLAG,
    "probability": _FLAG,
    "precompute": (
        lambda value: (
            value == "auto" if isinstance(value, str) else np.ndim(value) == 2 or _FLAG[0](value)
        ),
        "True, False, 'auto' or a matrix",
    ),
    "random_state": (
        lambda value: value is None or isinstance(value, Integral | np.random.RandomState),
        "None, an integer or a RandomState",
    ),
    "scoring": (
        lambda value: value is None or isinstance(value, str) or callable(value),
        "None, a scorer's name or a callable",
    ),
    "selection": _one_of("cyclic", "random"),
    "shuffle": _FLAG,
    "solver": _one_of(*SOLVERS),
    "standardize": _FLAG,
    "step": (
        lambda value: value is None or (isinstance(value, Real) and 0 < float(value) < math.inf),
        "None or a finite number above 0",
    ),
    "store_cv_results": _FLAG,
    "store_diagnosis": _FLAG,
    "store_held_out": _FLAG,
    "tol": (
        lambda value: isinstance(value, (float, Real)) and 0 <= float(value) < math.inf,
        "a finite number, 0 or more",
    ),
    "unit": _one_of("alpha", "lambda"),
    "warm_start": _FLAG,
}
# The last value that passed each rule. It is usually the default, and a tiny fit notices the rules.
_passed: dict[str, Any] = {}
_UNCHANGING = (type(None), bool, int, float, str)


def refusal(owner: object, name: str, expected: str, value: Any) -> InvalidParameterError:
    whose = getattr(owner, "__name__", type(owner).__name__)
    return InvalidParameterError(
        f"The {name!r} parameter of {whose} must be {expected}. Got {value!r} instead."
    )


def choice(name: str, value: Any, choices: Mapping[Any, _Meaning]) -> _Meaning:
    """What an argument's value stands for."""
    if value not in list(choices):
        raise ValueError(f"{name} is {value!r}; give one of {', '.join(map(repr, choices))}")
    return choices[value]


def check_parameters(owner: object, values: dict[str, Any]) -> None:
    """Checks those of `values` that have a rule."""
    for name, value in values.items():
        if name not in _RULES or _passed.get(name, _RULES) is value:
            continue
        holds, expected = _RULES[name]
        if not holds(value):
            raise refusal(owner, name, expected, value)
        if type(value) in _UNCHANGING:
            _passed[name] = value


def seed_from(random_state: Any) -> int:
    """The engine's seed for scikit-learn's `random_state`. None is 0, so that fits repeat."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32, dtype=np.uint64))
    return int(random_state or 0) % 2**64


def check_penalties(owner: object, name: str, penalties: ArrayLike) -> list[float]:
    if type(penalties) is float and 0 <= penalties < math.inf:
        return [penalties]
    expected = "one or more finite numbers, each 0 or more"
    try:
        array = np.asarray(penalties)
    except ValueError:
        raise refusal(owner, name, expected, penalties) from None
    numeric = array.dtype.kind in "fiu" or all(isinstance(value, Real) for value in array.flat)
    values = array.astype(np.float64, copy=False).ravel().tolist() if numeric else []
    # The sum carries any NaN or infinity.
    if not values or min(values) < 0 or not math.isfinite(sum(values)):
        raise refusal(owner, name, expected, penalties)
    return values
