#pragma once

// The limits that a container, Slurm or systemd sets. `root` is that of the file system.

#include <filesystem>
#include <functional>
#include <string>

namespace ridgeback::linalg {

/// The least of limit_in(folder) over this process's control groups for a controller, such as
/// "memory", and those above them, in both versions of the interface; infinite if there are none.
double least_in_control_groups(const std::filesystem::path& root, const std::string& controller,
                               const std::function<double(const std::filesystem::path&)>& limit_in);

/// How many cores' time the process may use, rounded up; 0 if there is no such quota. A higher
/// count in `asked`, the text of OMP_NUM_THREADS if that is set, takes its place.
int processor_quota(const std::filesystem::path& root, const char* asked = nullptr);

}  // namespace ridgeback::linalg
