#include "linalg/address_space.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

namespace ridgeback::linalg {
namespace {

double limit_of(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? HUGE_VAL : static_cast<double>(limit.rlim_cur);
}

}  // namespace

double address_space_limit() { return std::min(limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA)); }

double address_space_left() {
  if (std::isinf(address_space_limit())) return HUGE_VAL;
  // In pages. Without streams, since the command line asks before the C++ library has started.
  std::array<char, 256> text{};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<double, 6> counts{};
  if (char* next = text.data(); read(file, text.data(), text.size() - 1) > 0) {
    for (double& count : counts) count = static_cast<double>(std::strtol(next, &next, 10));
  }
  close(file);
  const double all = counts[0], data = counts[5];
  const auto page = static_cast<double>(sysconf(_SC_PAGE_SIZE));
  return std::max(0.0,
                  std::min(limit_of(RLIMIT_AS) - all * page, limit_of(RLIMIT_DATA) - data * page));
}

}  // namespace ridgeback::linalg
