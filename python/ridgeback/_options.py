"""Keywords and tables as Python's users give them, in the forms that the engine takes."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from inspect import Parameter
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ridgeback import _core

# scikit-learn's and pandas' words for what the command says with a flag that starts with "no".
OPPOSITES = {"fit_intercept": "no_intercept", "standardize": "no_standardize"}


def _flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_ | Integral):
        raise TypeError
    return bool(value)


def _whole(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or abs(int(value)) >= 2**63:
        raise ValueError
    return int(value)


def _number(value: Any) -> float:
    if not isinstance(value, Real):
        raise TypeError
    return float(value)


def _numbers(values: Any) -> list[float]:
    numbers: list[float] = np.ravel(np.asarray(values, dtype=float)).tolist()
    if not numbers:
        raise ValueError
    return numbers


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Integral | os.PathLike):
        raise TypeError
    if value == "":
        raise ValueError
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _is_list(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str)


def _joined(names: Any) -> str:
    return ",".join(map(str, names)) if _is_list(names) else str(names)


def _texts(values: Any) -> list[str]:
    if isinstance(values, Mapping):
        return [f"{_joined(names)}={value}" for names, value in values.items()]
    return [_joined(value) for value in (values if _is_list(values) else [values])]


class Kind(NamedTuple):
    convert: Callable[[Any], Any]
    wanted: str
    annotation: str


# In the order of the engine's types of field.
KINDS = [
    Kind(_flag, "True or False", "bool"),
    Kind(_whole, "a whole number", "int"),
    Kind(_number, "a number", "float"),
    Kind(_numbers, "a number or a list of them", "ArrayLike"),
    Kind(_text, "a name or some text", "Text"),
    Kind(_texts, "one value or a list of them", "Texts"),
]


class Option(NamedTuple):
    keyword: str
    name: str
    kind: Kind
    placeholder: str
    choices: list[str]
    help: str
    section: str


@cache
def options(command: str) -> dict[str, Option]:
    """Those that the engine declares for a command, by keyword."""
    return {
        keyword: Option(keyword, name, KINDS[kind], placeholder, list(choices), text, section)
        for keyword, name, kind, placeholder, choices, text, section in _core.options(command)
    }


def parameters(command: str) -> list[Parameter]:
    """The options as a signature's keywords, each with the value that leaves it out."""
    defaults: dict[str, Any] = {
        keyword: False if option.kind.convert is _flag and keyword != "header" else None
        for keyword, option in options(command).items()
    }
    defaults |= {word: True for word, opposite in OPPOSITES.items() if opposite in defaults}
    return [Parameter(word, Parameter.KEYWORD_ONLY, default=v) for word, v in defaults.items()]


def converted(command: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that were given, with values of the engine's types."""
    known, found = options(command), {}
    for keyword, value in given.items():
        option = known.get(OPPOSITES.get(keyword, keyword))
        if option is None:
            from difflib import get_close_matches

            near = get_close_matches(keyword, known, 1)
            hint = f"; did you mean {near[0]}?" if near else ""
            raise TypeError(f"{command}() has no keyword {keyword!r}{hint}")
        if value is None:
            continue
        try:
            value = option.kind.convert(value)
        except (TypeError, ValueError) as error:
            shown = repr(value) if np.isscalar(value) else f"a {type(value).__name__}"
            wanted = f"one of {option.choices}" if option.choices else option.kind.wanted
            if option.placeholder in ("CSV", "FILE.html"):
                wanted = f"a file's name, or call the result's {keyword}()"
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{keyword} is {shown}; give {wanted}") from None
        if keyword in OPPOSITES or (keyword == "header" and not value):
            keyword, value = OPPOSITES.get(keyword, "no_header"), not value
        if value is not False:
            found[keyword] = value
    return found


def is_table(table: Any) -> bool:
    """Whether it is a data frame, a path or several paths, and not an array."""
    return hasattr(table, "__arrow_c_stream__") or bool(_paths(table))


def _paths(table: Any) -> list[Any]:
    parts = table if isinstance(table, list | tuple) else [table]
    return list(parts) if all(isinstance(part, str | os.PathLike) for part in parts) else []


def rows_of(table: Any) -> Any:
    if hasattr(table, "__arrow_c_stream__"):
        return table.__arrow_c_stream__()
    if paths := _paths(table):
        return paths
    if hasattr(table, "__dask_graph__"):
        raise TypeError("The table is Dask's; give it to `fit`, or use its map_partitions.")
    raise TypeError(
        f"The table is a {type(table).__name__}; give a path, a list of paths, a pandas, Polars, "
        "pyarrow or DuckDB table, or anything else with __arrow_c_stream__. Collect a lazy frame "
        "first. For arrays, use RidgeCV."
    )
