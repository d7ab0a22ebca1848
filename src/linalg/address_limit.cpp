// OpenBLAS reserves room for a thread on every core as it is loaded, before main() can say how
// many fit under a limit on the address space. So that is settled before any library starts.

#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "linalg/address_space.hpp"
#include "ridgeback/front_end.hpp"

namespace ridgeback::linalg {

void fit_threads_under_limit(int /*count*/, char** arguments, char** environment) {
  const double left = address_space_left();
  if (std::isinf(left)) return;
  // One buffer as OpenBLAS is loaded, one for the first call, and a little to work in.
  if (const double lacking = 2.2 * blas_buffer_bytes - left; lacking > 0) {
    dprintf(STDERR_FILENO,
            "error: out of memory under the limit of %.0f MB\nhint: raise ulimit -v and -d to %.0f "
            "MB or more, most of which is only reserved\n",
            address_space_limit() / 1e6, std::ceil((address_space_limit() + lacking) / 1e7) * 10);
    _exit(1);
  }
  const double threads = std::max(1.0, left / 2 / (blas_buffer_bytes + reserved_bytes_a_thread));
  if (threads >= get_nprocs()) return;
  constexpr std::string_view variable = "OPENBLAS_NUM_THREADS=";
  std::vector<const char*> entries;
  for (; *environment != nullptr; ++environment) {
    if (std::string_view(*environment).starts_with(variable)) return;
    entries.push_back(*environment);
  }
  // setenv() would be undone when the C library starts.
  const std::string entry = std::string(variable) + std::to_string(static_cast<int>(threads));
  entries.insert(entries.end(), {entry.c_str(), nullptr});
  execve("/proc/self/exe", arguments, const_cast<char**>(entries.data()));
}

}  // namespace ridgeback::linalg
