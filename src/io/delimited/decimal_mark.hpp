#pragma once

#include <optional>
#include <span>
#include <string>

#include "io/header/cell_kinds.hpp"

namespace ridgeback::io {

/// '.' or ',' if these rows of data show which it is, or show none and there is a `usual` one.
/// Throws InvalidInput if they leave it open and give reason to doubt that 1.234 is a fraction.
[[nodiscard]] std::optional<char> find_decimal_mark(std::span<const TextRow> rows, char delimiter,
                                                    std::optional<char> usual,
                                                    const std::string& file);

}  // namespace ridgeback::io
