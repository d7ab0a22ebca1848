#pragma once

#include <algorithm>

#include "table/account.hpp"
#include "table/plain_terms.hpp"

namespace ridgeback::formula {
struct Record;
}

namespace ridgeback::table {

/// All that turns a table's columns into a model's features.
struct Encoding {
  Schema schema;
  std::shared_ptr<const Terms> terms;
  std::vector<std::string> targets;               ///< The columns that it was fitted to.
  std::shared_ptr<const formula::Record> record;  ///< Null unless the terms are a formula's.

  /// Null unless the terms are of that kind.
  [[nodiscard]] const PlainTerms* plain() const {
    return dynamic_cast<const PlainTerms*>(terms.get());
  }
  /// Whether the features are the training rows' numbers as they stood.
  [[nodiscard]] bool is_identity() const {
    return plain() != nullptr && std::ranges::all_of(schema.columns, [](const Column& column) {
             return column.kind == Column::Kind::number && column.missing == 0;
           });
  }
};

}  // namespace ridgeback::table
