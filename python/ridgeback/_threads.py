"""Finds the BLAS libraries whose threads the engine limits.

The engine calls their own functions. threadpoolctl's setter reaches the process, the calling thread
or nothing, depending on its version, the library and the thread that calls it.
"""

from threadpoolctl import ThreadpoolController


def blas_handles() -> list[int]:
    """NumPy and SciPy may each bring a BLAS, and a user's feature function may call either."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [library.dynlib._handle for library in libraries]
