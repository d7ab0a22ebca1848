"""The engine's control of BLAS threads. It makes these calls one at a time."""

import functools
import os

from threadpoolctl import LibController, ThreadpoolController

# NumPy and SciPy may each bring a BLAS, with a limit of its own to restore.
_found: list[int] = []


@functools.cache
def _libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _least_found() -> int:
    return min(_found) if _found else os.cpu_count() or 1


def blas_threads() -> int:
    _found[:] = [library.num_threads for library in _libraries()]
    return _least_found()


def limit_blas_threads(count: int) -> int:
    """Sets every limit to `count`; the count that `blas_threads` gave restores what it found."""
    restoring = count == _least_found()
    for library, found in zip(_libraries(), _found, strict=True):
        library.set_num_threads(found if restoring else count)
    return count
