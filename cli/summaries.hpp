#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "job/outcome.hpp"

namespace ridgeback::cli {

/// `summarize` and `merge`.
void add_summaries(Command& program);

/// Whether any of the files begins as a summary does, and no table could.
[[nodiscard]] bool has_summary(const std::vector<std::string>& files);

/// Merges the files and fits. `flags` are all that `fit` was given, and `targets` may repeat those
/// of the summaries. Throws InvalidInput for a flag that needs the rows.
[[nodiscard]] job::Outcome fit_summaries(const std::vector<std::string>& files,
                                         const std::vector<std::string>& flags,
                                         const std::vector<std::string>& targets,
                                         const Options& options);

}  // namespace ridgeback::cli
