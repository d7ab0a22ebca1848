"""The `feature_groups` parameter, and the attributes of a fit with a penalty for each group."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ridgeback import _core
from ridgeback._inputs import is_missing, position_of

_HINT = "give a label for each column, or a dict or list of the groups' columns"


def _is_collection(value: Any) -> bool:
    return isinstance(value, slice | set | frozenset) or np.ndim(np.array(value, dtype=object)) > 0


def _positions(group: Any, columns: Any, count: int, places: dict[str, int]) -> list[int]:
    """Those of a group's columns, which are a slice, a mask, positions or names."""
    if isinstance(columns, slice):
        return list(range(count)[columns])
    given = list(columns) if _is_collection(columns) else [columns]
    if len(given) == count and all(isinstance(entry, bool | np.bool_) for entry in given):
        return np.flatnonzero(given).tolist()
    whose = f"The group {group!r} of feature_groups"
    return [position_of(column, count, places, whose) for column in given]


def _from_columns(groups: Mapping[Any, Any], count: int, names: Sequence[str]) -> list[int]:
    places, labels = {name: j for j, name in enumerate(names)}, list(groups)
    of_terms = [-1] * count
    for number, (group, columns) in enumerate(groups.items()):
        for j in _positions(group, columns, count, places):
            if of_terms[j] not in (-1, number):
                raise ValueError(
                    f"feature_groups has the column {names[j] if names else j!r} in both "
                    f"{labels[of_terms[j]]!r} and {group!r}\nhint: keep it in one"
                )
            of_terms[j] = number
    if left := [names[j] if names else j for j, number in enumerate(of_terms) if number < 0]:
        raise ValueError(
            f"feature_groups leaves out {len(left)} column(s): {left[:20]}\n"
            "hint: put them in a group, or drop them from X"
        )
    return of_terms


def read_groups(given: Any, count: int, names: Sequence[str]) -> tuple[list[Any], list[int]]:
    """The groups' labels, and the position among them of each of `count` terms' group."""
    if isinstance(given, Mapping):
        return list(given), _from_columns(given, count, names)
    if isinstance(given, str | bytes | set | frozenset) or not hasattr(given, "__len__"):
        raise TypeError(f"feature_groups is {given!r}\nhint: {_HINT}")
    entries = given.tolist() if hasattr(given, "tolist") else list(given)
    if entries and all(map(_is_collection, entries)):
        return list(range(len(entries))), _from_columns(dict(enumerate(entries)), count, names)
    if len(entries) != count:
        raise ValueError(
            f"feature_groups has {len(entries)} labels for {count} columns\nhint: {_HINT}"
        )
    numbers: dict[Any, int] = {}
    for j, label in enumerate(entries):
        if _is_collection(label) or is_missing(label):
            raise ValueError(f"feature_groups has {label!r} for column {j}\nhint: {_HINT}")
        numbers.setdefault(label, len(numbers))
    return list(numbers), [numbers[label] for label in entries]


def group_attributes(grouped: _core.GroupedModel, labels: list[Any]) -> dict[str, Any]:
    def by_target(values: np.ndarray) -> np.ndarray:
        return np.array(values[:, 0] if values.shape[1] == 1 else values.T)

    return {
        "group_names_": labels,
        "feature_groups_": np.array(grouped.groups.of_terms),
        "group_alphas_": by_target(grouped.alphas),
        "group_degrees_of_freedom_": by_target(grouped.degrees_of_freedom),
    }
