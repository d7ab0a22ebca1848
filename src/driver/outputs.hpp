#pragma once

#include <string>
#include <utility>
#include <vector>

namespace ridgeback::driver {

/// Refuses to write a result over the file that it comes from.
void protect_input(const std::string& input, const std::string& output);

/// The same for several outputs, each a flag and its file, which is empty if it is not asked for.
/// Each also has to be writable and a file of its own, which standard output is not.
void keep_apart(const std::vector<std::string>& inputs,
                const std::vector<std::pair<std::string, std::string>>& outputs);

}  // namespace ridgeback::driver
