"""Makes SciPy's BLAS and LAPACK take 64-bit integers, as a build for ILP64 does.

Run as a program, it does so, and writes the results of some fits to standard output.
"""

import ctypes
import pickle
import re
import sys

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

# The position of each array of pivots, and that of its length. Other arrays are only workspace.
PIVOTS = {"dpstrf": (4, 1), "dgeqp3": (4, 1)}
WORKSPACES = {"dsyevd": 8, "dstedc": 8, "dgesdd": 12, "dgejsv": 17}
ROUTINES = re.compile(r"[sd](gemm|gemv|trsv|trsm|potrf|syrk)|d(pstrf|sy..d|stedc|ge(q..|sdd|jsv))")
CALLED = set()
_kept = []


def _python_api(name, result, *arguments):
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


def _widened(name, capsule):
    signature = _python_api("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)(capsule)
    address_of = _python_api(
        "PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
    )
    types = signature.decode().removeprefix("void (").removesuffix(")").split(", ")
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(types))
    real = prototype(address_of(capsule, signature))
    integers = [k for k, kind in enumerate(types) if kind == "int *" and k != WORKSPACES.get(name)]

    def call(*addresses):
        CALLED.add(name)
        wide = {}
        for k in integers:
            is_array = name in PIVOTS and k == PIVOTS[name][0]
            length = int(wide[PIVOTS[name][1]][0]) if is_array else 1
            wide[k] = np.ctypeslib.as_array((ctypes.c_int64 * length).from_address(addresses[k]))
        narrow = {
            k: values.clip(-(2**31), 2**31 - 1).astype(np.int32) for k, values in wide.items()
        }
        given = {k: values.copy() for k, values in narrow.items()}
        real(*(narrow[k].ctypes.data if k in narrow else a for k, a in enumerate(addresses)))
        for k, values in narrow.items():
            if (values != given[k]).any():
                wide[k][:] = values

    _kept.append(function := prototype(call))
    new = _python_api(
        "PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
    )
    return new(ctypes.cast(function, ctypes.c_void_p), None, None)


def fits():
    """Between them they take every routine that has an array of integers."""
    from ridgeback import LinearRegression, RidgeCV

    draw = np.random.default_rng(0).standard_normal
    X, y = draw((600, 280)), draw(600)
    dependent = np.column_stack([X[:, :9], X[:, 0] - X[:, 1]])
    weak = X[:, :12] * np.logspace(0, -6, 12) @ draw((12, 12))
    graded = dependent * np.logspace(-9, 9, 10)
    designs = [X, X[:, :8], dependent, weak, graded, X[:9, :40] * np.logspace(-9, 9, 40)]
    return [
        estimator.fit(design, y[: len(design)]).predict(design)
        for design in designs
        for estimator in (LinearRegression(), RidgeCV())
    ]


if __name__ == "__main__":
    originals = [dict(module.__pyx_capi__) for module in (cython_blas, cython_lapack)]
    for table in (cython_blas.__pyx_capi__, cython_lapack.__pyx_capi__):
        table.update(
            {name: _widened(name, table[name]) for name in filter(ROUTINES.fullmatch, table)}
        )
    import ridgeback._core  # noqa: F401

    # SciPy's and scikit-learn's own modules still want the 32-bit routines.
    cython_blas.__pyx_capi__.update(originals[0])
    cython_lapack.__pyx_capi__.update(originals[1])
    sys.stdout.buffer.write(pickle.dumps((fits(), CALLED)))
