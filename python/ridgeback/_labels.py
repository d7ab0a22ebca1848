"""Labels of any type, as the class numbers that the engine takes, and back."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils.multiclass import is_multilabel, type_of_target
from sklearn.utils.validation import column_or_1d

from ridgeback import _core
from ridgeback._devices import labels_on_host
from ridgeback._inputs import require_y

_TYPES = _core.LabelType
_TYPE_OF_KIND = {"b": _TYPES.boolean, "i": _TYPES.integer, "u": _TYPES.integer, "f": _TYPES.real}
_READERS: dict[Any, Any] = {_TYPES.boolean: "True".__eq__, _TYPES.integer: int, _TYPES.real: float}


def _refuse_missing(labels: np.ndarray) -> None:
    if labels.dtype.kind == "f":
        missing = np.argwhere(~np.isfinite(labels))
    elif labels.dtype == object and any(isinstance(label, str) for label in labels.flat):
        missing = np.argwhere(~np.vectorize(lambda label: isinstance(label, str))(labels))
    elif labels.dtype == object:
        missing = np.argwhere(np.vectorize(lambda label: label is None, [bool])(labels))
    else:
        return
    if len(missing):
        raise ValueError(
            f"y{missing[0].tolist()} is {labels[tuple(missing[0])]}; labels must be of one type, "
            "with no NaN, infinity or missing value: drop that row or label it"
        )


def _is_text(labels: np.ndarray) -> bool:
    return isinstance(next(labels.flat, None), str)


def as_labels(y: Any) -> np.ndarray:
    require_y(y)
    given = np.asarray(y.toarray() if sparse.issparse(y) else labels_on_host(y))
    _refuse_missing(given)
    if given.dtype == object and not _is_text(given):
        given = np.array(given.tolist())  # Numbers, as a data frame's column can hold them.
    return given


def has_several(labels: Any) -> bool:
    return np.ndim(labels) == 2 and np.shape(labels)[1] > 1


def refuse_continuous(labels: np.ndarray) -> None:
    # scikit-learn's check outlasts a small fit, so it sees only what is in doubt.
    kind = labels.dtype.kind
    if kind in "biu" or _is_text(labels) or (kind == "f" and (labels == np.trunc(labels)).all()):
        return
    # Each twice, as some of its versions warn of classes with a single row.
    if (found := type_of_target(np.repeat(labels, 2))) not in ("binary", "multiclass"):
        raise ValueError(
            f"Unknown label type: {found}; a classifier needs discrete classes\n"
            "hint: label them with whole numbers or text, or fit a regression"
        )


class Labels(NamedTuple):
    """The classes, in order. If `multilabel`, these are the positions of y's columns."""

    classes: np.ndarray
    multilabel: bool

    @classmethod
    def learn(cls, y: Any) -> tuple[Self, np.ndarray, np.ndarray]:
        """Also returns y as an array, and as the engine's labels."""
        given = as_labels(y)
        if has_several(given) and is_multilabel(given):
            return cls(np.arange(given.shape[1]), True), given, (given == 1).astype(np.float64)
        refuse_continuous(given)
        if given.ndim != 1:
            given = column_or_1d(given, warn=True)
        classes, numbers = np.unique(given, return_inverse=True)
        return cls(classes, False), given, numbers.astype(np.float64)

    @classmethod
    def of(cls, classes: _core.Classes) -> Self:
        read = _READERS.get(classes.type, str)
        return cls(np.array([read(name) for name in classes.names]), classes.multilabel)

    @classmethod
    def declared(cls, classes: Any, y: Any) -> Self:
        """The classes of all batches, as the user names them beside the first."""
        if has_several(y):
            return cls(np.arange(np.shape(y)[1]), True)
        if classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        distinct = np.unique(as_labels(classes))
        refuse_continuous(distinct)
        if len(distinct) < 2:
            raise ValueError(f"The classes are {distinct.tolist()}; a classifier needs 2 or more")
        return cls(distinct, False)

    def numbers(self, y: Any) -> np.ndarray:
        """A batch's labels as the engine's."""
        given = as_labels(y)
        if self.multilabel:
            return given.astype(np.float64)
        given = column_or_1d(given, warn=True)
        if len(unknown := given[~np.isin(given, self.classes)]):
            raise ValueError(
                f"y has the label {unknown.tolist()[0]!r}, which is not among the classes "
                f"{self.classes.tolist()}; name them all at the start"
            )
        return np.searchsorted(self.classes, given).astype(np.float64)

    def for_engine(self) -> _core.Classes:
        kind = _TYPE_OF_KIND.get(self.classes.dtype.kind, _TYPES.text)
        return _core.Classes(list(map(str, self.classes.tolist())), kind, self.multilabel)

    def decide(self, scores: Any) -> np.ndarray:
        numbers = _core.decide(scores, self.multilabel).astype(np.int64)
        return numbers if self.multilabel else self.classes[numbers[:, 0]]

    def factors(self, class_weight: Any) -> list[float]:
        """A weight for each class from a dict, which gives 1 to those it leaves out."""
        if not (isinstance(class_weight, dict) and class_weight):
            return []
        classes = self.classes.tolist()
        unknown = [label for label in class_weight if label not in classes]
        # A fold may lack a class, so a surplus is refused only where it looks like a misspelling.
        if unknown and not all(label in class_weight for label in classes):
            raise ValueError(
                f"class_weight names {unknown}, which y does not have; its classes are {classes}"
            )
        return [float(class_weight.get(label, 1)) for label in classes]


class LabelCounts:
    """How many rows each class has, over some batches."""

    def __init__(self) -> None:
        self.classes: np.ndarray = np.empty(0)
        self.counts: np.ndarray = np.empty(0)
        self.columns = 0  # Of a y with several labels a row.

    def update(self, y: Any) -> Self:
        if has_several(given := as_labels(y)):
            self.columns = given.shape[1]
        elif given.size:
            classes, counts = np.unique(given, return_counts=True)
            refuse_continuous(classes)
            self._add(classes, counts)
        return self

    @classmethod
    def merged(cls, parts: list["LabelCounts"]) -> Self:
        total = cls()
        for part in parts:
            total.columns = max(total.columns, part.columns)
            total._add(part.classes, part.counts)
        return total

    def labels(self) -> Labels:
        if self.columns:
            return Labels(np.arange(self.columns), True)
        return Labels.declared(self.classes, [])

    def balancing_weights(self) -> dict[Any, float]:
        if self.columns:
            raise ValueError(
                "class_weight='balanced' with several labels a row needs all the rows at once; "
                "weigh the rows instead"
            )
        return dict(zip(self.classes.tolist(), self.counts.mean() / self.counts, strict=True))

    def _add(self, classes: np.ndarray, counts: np.ndarray) -> None:
        if not len(classes):
            return
        both = np.concatenate([self.classes, classes]) if len(self.classes) else classes
        self.classes = np.unique(both)
        places = np.searchsorted(self.classes, both)
        self.counts = np.bincount(places, np.concatenate([self.counts, counts]))
