"""Arrays on a GPU: PyTorch's, CuPy's and any other that speaks DLPack. None is copied."""

import sys
from typing import Any

import numpy as np

from ridgeback import _core

_DLPACK_CUDA = 2


def is_on_card(values: Any) -> bool:
    if type(values) is np.ndarray or not hasattr(values, "__dlpack_device__"):
        return False
    try:
        return values.__dlpack_device__()[0] == _DLPACK_CUDA
    except (BufferError, TypeError, ValueError):
        # DLPack cannot describe it, as with Arrow's text, booleans and nulls. NumPy may read it.
        return False


def device_for(setting: str | None, X: Any) -> _core.Device:
    """The device that was asked for or, if none was, the one that holds X."""
    on_card = is_on_card(X) if setting is None else setting == "cuda"
    return _core.Device.cuda if on_card else _core.Device.cpu


def _library_of(array: Any) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    names = (kind.__module__.partition(".")[0] for kind in type(array).__mro__)
    return next(sys.modules[name] for name in names if hasattr(sys.modules[name], "from_dlpack"))


def dtype_of(array: Any) -> np.dtype:
    """NumPy's name for the type of an array, wherever it is."""
    dtype = array.dtype
    return dtype if isinstance(dtype, np.dtype) else np.dtype(str(dtype).rpartition(".")[2])


def result_type(X: Any) -> type[np.floating]:
    """The type of what is computed from X."""
    return np.float32 if dtype_of(X) == np.float32 else np.float64


def card_floats(values: Any, name: str, *, matrix: bool) -> Any:
    """A non-empty float32 or float64 matrix on the card, or vector if allowed."""
    if values.ndim not in ((2,) if matrix else (1, 2)) or 0 in values.shape:
        expected = "2D" if matrix else "1D or 2D"
        raise ValueError(
            f"{name} has shape {tuple(values.shape)}; give a non-empty {expected} array"
        )
    if "complex" in str(values.dtype):
        raise ValueError(f"{name} has the type {values.dtype}; give real numbers")
    if getattr(values, "requires_grad", False):
        values = values.detach()
    library = _library_of(values)
    if values.dtype in (library.float32, library.float64):
        return values
    half = "float" in str(values.dtype)
    return library.asarray(values, dtype=library.float32 if half else library.float64)


def beside(reference: Any, result: Any) -> Any:
    """A result as the same kind of array as `reference`, and on its device."""
    if not is_on_card(reference):
        return result
    if isinstance(result, np.ndarray):
        moved = _library_of(reference).from_dlpack(_core.copy_to(result, _core.Device.cuda))
        return moved[:, 0] if result.ndim == 1 else moved
    return _library_of(reference).from_dlpack(result)


def on_host(values: Any) -> Any:
    """The values as they are, or a NumPy copy if they are floats on a card."""
    if not is_on_card(values):
        return values
    copy = _core.copy_to(values if values.ndim else values[None], _core.Device.cpu)
    return copy.reshape(tuple(values.shape))


def labels_on_host(labels: Any) -> Any:
    """As `on_host`, for labels of any type."""
    if not is_on_card(labels):
        return labels
    floats = on_host(card_floats(labels, "y", matrix=False))
    return floats if "float" in str(labels.dtype) else floats.astype(dtype_of(labels))


def labels_beside(reference: Any, labels: np.ndarray) -> Any:
    """As `beside`, for labels of any type. A card cannot hold text, which stays on the host."""
    if not is_on_card(reference) or labels.dtype.kind not in "biuf":
        return labels
    library = _library_of(reference)
    moved = beside(reference, labels.astype(np.float64))
    return library.asarray(moved, dtype=getattr(library, labels.dtype.name, bool))
