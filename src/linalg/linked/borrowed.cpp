// The BLAS and LAPACK of a host, such as SciPy's in Python.

#include "linalg/lapack.hpp"
#include "ridgeback/front_end.hpp"

namespace ridgeback::linalg {

Library& library() {
  static Library borrowed;
  return borrowed;
}

void borrow_blas(const std::function<void*(const char* name)>& routine,
                 const std::vector<void*>& handles) {
#define RIDGEBACK_BORROW(name) library().name = routine(#name);
  RIDGEBACK_ROUTINES(RIDGEBACK_BORROW)
#undef RIDGEBACK_BORROW
  for (void* handle : handles) library().limits.add_library(handle);
}

}  // namespace ridgeback::linalg
