#pragma once

// What pandas says in a schema's metadata: its index, and its periods and intervals, which reach
// Arrow as extension types. Those become the text that pandas writes to CSV, so that a frame and
// its file give one model.

#include <set>
#include <string_view>

#include "ridgeback/arrow.hpp"
#include "table/source.hpp"

namespace ridgeback::table {

/// The value under a key of the schema's metadata, if it has one.
[[nodiscard]] std::optional<std::string_view> metadata_of(const ArrowSchema& schema,
                                                          std::string_view key);

/// A text among the parameters of an extension type; empty unless the column is of that type.
[[nodiscard]] std::string parameter_of(const ArrowSchema& schema, std::string_view type,
                                       const char* name);

/// The names of a table's fields that hold a frame's index.
[[nodiscard]] std::set<std::string> index_fields(const ArrowSchema& table);

/// As in "M" and "W-SUN"; empty unless the column holds periods.
[[nodiscard]] std::string frequency_of(const ArrowSchema& schema);
/// The period of this number, as text. Throws InvalidInput for an unknown frequency.
[[nodiscard]] double period_cell(std::string_view frequency, std::int64_t ordinal, Batch& batch);

/// The two brackets of a column of intervals, as in "(]".
[[nodiscard]] std::string brackets_of(const ArrowSchema& schema);

}  // namespace ridgeback::table
