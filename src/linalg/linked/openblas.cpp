// The BLAS and LAPACK of C++ programs: the OpenBLAS that they link.

#include "linalg/lapack.hpp"

extern "C" {
#define RIDGEBACK_DECLARE(name) void name##_();
RIDGEBACK_ROUTINES(RIDGEBACK_DECLARE)
int openblas_get_num_threads();
void openblas_set_num_threads(int count);
}

namespace ridgeback::linalg {

Library& library() {
#define RIDGEBACK_ADDRESS(name) reinterpret_cast<void*>(&name##_),
  static Library openblas{RIDGEBACK_ROUTINES(RIDGEBACK_ADDRESS) openblas_get_num_threads,
                          openblas_set_num_threads};
  return openblas;
}

}  // namespace ridgeback::linalg
