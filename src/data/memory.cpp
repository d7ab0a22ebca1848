#include "data/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "ridgeback/error.hpp"

namespace ridgeback::data {

double memory_limit() {
  static const double limit = [] {
    const double machine = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGE_SIZE));
    double container = 0;
    std::ifstream("/sys/fs/cgroup/memory.max") >> container;  // Stays 0 for "max".
    return container > 0 ? std::min(machine, container) : machine;
  }();
  return limit;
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
