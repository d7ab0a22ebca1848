#pragma once

// A column of vectors, such as embeddings, is a column for each of their entries.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/source.hpp"

namespace ridgeback::table {

/// An entry of a column of vectors. Its name holds their length, as in "embedding[3 of 768]", so
/// that a model never takes the start of longer vectors for its own.
struct VectorEntry {
  std::string_view vector;
  Index place = 0;  ///< From 0.
  Index length = 0;

  [[nodiscard]] std::string name() const;
  /// Absent for any other name. It borrows from the name.
  [[nodiscard]] static std::optional<VectorEntry> named(std::string_view name);
};

/// The columns of the vector that has this name, if there is one.
[[nodiscard]] std::vector<Index> entries_of(const std::vector<Heading>& headings,
                                            std::string_view vector);

}  // namespace ridgeback::table
