#pragma once

#include <optional>
#include <string>

#include "table/schema.hpp"

namespace ridgeback::table {

/// A note on the first two levels that look like one level typed in two ways. They stay apart,
/// since codes such as "mA" and "MA" can differ in just that way.
[[nodiscard]] std::optional<std::string> note_on_near_levels(const Schema& schema);

}  // namespace ridgeback::table
