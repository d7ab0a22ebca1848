#pragma once

#include <functional>

#include "ridgeback/execution.hpp"

namespace ridgeback::cli {

/// Draws long work's current pass on standard error. Null unless that is a terminal.
[[nodiscard]] std::function<void(const Progress&)> progress_bar();

/// Takes the bar off its line, before anything else is written.
void clear_progress();

}  // namespace ridgeback::cli
