#pragma once

#include "linalg/thread_limits.hpp"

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

/// The BLAS and LAPACK in use. Routines take Fortran's arguments.
struct Library {
#define RIDGEBACK_FIELD(name) void* name = nullptr;
  RIDGEBACK_ROUTINES(RIDGEBACK_FIELD)
#undef RIDGEBACK_FIELD

  /// The engine changes them only while it works, and restores what it found.
  ThreadLimits limits;
};

/// Defined outside the core: by linked/openblas.cpp for C++ programs, or by linked/borrowed.cpp.
Library& library();

}  // namespace ridgeback::linalg
