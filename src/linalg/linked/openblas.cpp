// The BLAS and LAPACK of C++ programs: the OpenBLAS that they link.

#include <dlfcn.h>

#include "linalg/lapack.hpp"

extern "C" {
#define RIDGEBACK_DECLARE(name) void name##_();
RIDGEBACK_ROUTINES(RIDGEBACK_DECLARE)
int openblas_get_parallel();
int openblas_get_num_threads();
void openblas_set_num_threads(int count);
}

namespace ridgeback::linalg {
namespace {

/// On OpenMP, which of the two limits counts depends on the version and on the program's own calls.
ThreadLimits linked_limits() {
  ThreadLimits limits;
  limits.add_shared(openblas_get_num_threads, openblas_set_num_threads);
  if (openblas_get_parallel() == openblas_on_openmp) limits.add_openmp(RTLD_DEFAULT);
  return limits;
}

}  // namespace

Library& library() {
#define RIDGEBACK_ADDRESS(name) reinterpret_cast<void*>(&name##_),
  static Library openblas{RIDGEBACK_ROUTINES(RIDGEBACK_ADDRESS) linked_limits()};
  return openblas;
}

}  // namespace ridgeback::linalg
