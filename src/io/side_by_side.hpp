#pragma once

#include <memory>

#include "table/source.hpp"

namespace ridgeback::io {

/// The columns of `table` and then those of `side`, row by row, without the latter's row names.
/// `side` is held in memory, and a reader throws InvalidInput unless both have as many rows.
///
/// Columns without names become a vector (see table/vectors.hpp) that is called after its file:
/// those of `side` always, and those of `table` if `names_all`.
[[nodiscard]] std::unique_ptr<table::Source> side_by_side(std::unique_ptr<table::Source> table,
                                                          std::unique_ptr<table::Source> side,
                                                          bool names_all);

}  // namespace ridgeback::io
