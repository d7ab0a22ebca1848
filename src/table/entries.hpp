#pragma once

// Features that a sparse format knows by number. The one with index 7 is called "f7".

#include <boost/unordered/unordered_flat_map.hpp>
#include <charconv>

#include "ridgeback/design.hpp"
#include "table/source.hpp"

namespace ridgeback::table {

/// From a feature's index to its column.
using ColumnsByIndex = boost::unordered_flat_map<std::int64_t, std::int32_t>;

[[nodiscard]] inline std::string name_of_index(std::int64_t index) {
  return 'f' + std::to_string(index);
}

[[nodiscard]] inline std::optional<std::int64_t> index_named(std::string_view name) {
  std::int64_t index = -1;
  if (name.starts_with('f')) std::from_chars(name.data() + 1, name.data() + name.size(), index);
  return index >= 0 && name_of_index(index) == name ? std::optional(index) : std::nullopt;
}

/// A CSR matrix that owns its arrays.
struct SparseRows {
  Index columns = 0;
  std::vector<Index> starts{0};
  std::vector<std::int32_t> indices;
  std::vector<double> values;

  /// Writes those of the entries that have a column, from position `to`. Returns where they end.
  Index write(std::span<const Entry> entries, const ColumnsByIndex& known, Index to) {
    for (const auto& [index, value] : entries) {
      const auto column = known.find(index);
      if (column == known.end()) continue;
      indices[to] = column->second;
      values[to++] = value;
    }
    return to;
  }

  [[nodiscard]] SparseView view() const {
    const Index count = starts.back();
    return {SparseView::Format::csr,
            std::ssize(starts) - 1,
            columns,
            {starts.data(), std::ssize(starts)},
            {indices.data(), count},
            {values.data(), count, 1, 1, count}};
  }
};

}  // namespace ridgeback::table
