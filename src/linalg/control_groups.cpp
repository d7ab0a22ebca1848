#include "linalg/control_groups.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>

namespace ridgeback::linalg {

namespace fs = std::filesystem;

double least_in_control_groups(const fs::path& root, const std::string& controller,
                               const std::function<double(const fs::path&)>& limit_in) {
  double least = HUGE_VAL;
  std::ifstream groups(root / "proc/self/cgroup");
  // Lines such as "0::/job/step" in version 2, and "4:cpu,cpuacct:/job/step" in version 1.
  for (std::string id, names, path; getline(getline(getline(groups, id, ':'), names, ':'), path);) {
    fs::path folder = root / "sys/fs/cgroup";
    if (!names.empty()) {
      if (("," + names + ",").find("," + controller + ",") == std::string::npos) continue;
      folder /= controller;
    }
    for (const auto& part : fs::path(path)) {
      folder /= part.relative_path();
      least = std::min(least, limit_in(folder));
    }
  }
  return least;
}

int processor_quota(const fs::path& root, const char* asked) {
  const double cores = least_in_control_groups(root, "cpu", [](const fs::path& folder) {
    // Microseconds in each period. No quota is written as "max" in version 2, and -1 in version 1.
    double quota = 0, period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? std::ceil(quota / period) : HUGE_VAL;
  });
  const double most = std::max(cores, asked == nullptr ? 0 : std::strtod(asked, nullptr));
  return most < std::numeric_limits<int>::max() ? static_cast<int>(most) : 0;
}

}  // namespace ridgeback::linalg
