#include "data/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <sstream>

#include "linalg/address_space.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::data {

double container_limit(const std::filesystem::path& root) {
  double least = HUGE_VAL;
  std::ifstream groups(root / "proc/self/cgroup");
  // Lines such as "0::/job/step" in version 2, and "4:memory:/job/step" in version 1.
  for (std::string id, controller, path;
       getline(getline(getline(groups, id, ':'), controller, ':'), path);) {
    if (!controller.empty() && controller != "memory") continue;
    const char* name = controller.empty() ? "memory.max" : "memory.limit_in_bytes";
    std::filesystem::path folder = root / "sys/fs/cgroup" / controller;
    for (const auto& part : std::filesystem::path(path)) {
      folder /= part.relative_path();
      if (double limit = 0; std::ifstream(folder / name) >> limit) least = std::min(least, limit);
    }
  }
  return least;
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
