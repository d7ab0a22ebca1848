#include "data/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <sstream>

#include "linalg/address_space.hpp"
#include "linalg/control_groups.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::data {

double container_limit(const std::filesystem::path& root) {
  return linalg::least_in_control_groups(root, "memory", [](const std::filesystem::path& folder) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {  // Versions 2 and 1.
      if (double limit = 0; std::ifstream(folder / name) >> limit) return limit;
    }
    return HUGE_VAL;
  });
}

double memory_limit() {
  static const double limit = std::min(
      double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGE_SIZE)), container_limit("/"));
  return std::min(limit, linalg::address_space_left());
}

std::string size_text(double bytes) {
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  std::ostringstream text;
  text.precision(3);
  text << bytes << ' ' << units[unit];
  return text.str();
}

void require_memory(double bytes, const std::string& what, const char* advice) {
  if (bytes <= memory_limit()) return;
  throw InvalidInput(what, " would need ", size_text(bytes), " of memory, and there is ",
                     size_text(memory_limit()), "; ", advice);
}

}  // namespace ridgeback::data
