#pragma once

#include <functional>

namespace ridgeback::linalg {

/// Every BLAS and LAPACK routine that the engine calls, by its Fortran name.
#define RIDGEBACK_ROUTINES(X) \
  X(sgemm)                    \
  X(dgemm)                    \
  X(sgemv)                    \
  X(dgemv)                    \
  X(strsv)                    \
  X(strsm)                    \
  X(spotrf)                   \
  X(dtrsv)                    \
  X(ssyrk)                    \
  X(dsyrk)                    \
  X(dtrsm)                    \
  X(dpotrf)                   \
  X(dpstrf)                   \
  X(dsyevd)                   \
  X(dsytrd)                   \
  X(dstedc)                   \
  X(dgeqrt)                   \
  X(dgesdd)                   \
  X(dgejsv)                   \
  X(dgeqp3)

/// The BLAS and LAPACK in use. Routines take Fortran's arguments, with 32-bit integers.
struct Library {
#define RIDGEBACK_FIELD(name) void* name = nullptr;
  RIDGEBACK_ROUTINES(RIDGEBACK_FIELD)
#undef RIDGEBACK_FIELD

  /// Read and set the library's process-wide thread limit. The engine serialises its calls to
  /// them, makes none for small problems, and restores the limit that it found.
  std::function<int()> get_threads;
  std::function<void(int)> set_threads;
};

/// Defined outside the core: by linked/openblas.cpp for C++ programs, and by the Python module.
Library& library();

}  // namespace ridgeback::linalg
