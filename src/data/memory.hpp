#pragma once

#include <filesystem>
#include <string>

namespace ridgeback::data {

/// The least limit of this process's control group and those above it, as a container, Slurm or
/// systemd sets them; infinite if there is none. `root` is that of the file system.
double container_limit(const std::filesystem::path& root);

/// The bytes that this process can hope for: the least of the machine's, its container's, and what
/// is left under a limit on its address space.
double memory_limit();

/// As in "3.2 GB".
std::string size_text(double bytes);

/// Throws InvalidInput if `what` needs more than the limit, with its size and the advice.
void require_memory(double bytes, const std::string& what, const char* advice);

}  // namespace ridgeback::data
