#pragma once

// Columns and options as the user names them.

#include <unordered_map>

#include "ridgeback/table_options.hpp"
#include "table/cells/reading.hpp"
#include "table/source.hpp"

namespace ridgeback::table {

/// An option in a message: --categorical "zip" or categorical="zip"; without a value, its name.
[[nodiscard]] std::string option(const CellOptions& options, std::string_view name,
                                 std::string_view value = {});

/// The option that reads a column in this way: --read "sold=%d/%m/%y" or read={"sold": "%d/%m/%y"}.
[[nodiscard]] std::string read_option(const CellOptions& options, std::string_view column,
                                      std::string_view how);

/// What the options say of the source's columns. Throws InvalidInput.
[[nodiscard]] Readings readings_given(const Source& source, const CellOptions& options);

/// As in: houses.csv, line 1207, column 4 ("lot_area").
[[nodiscard]] std::string describe(const Source& source, Place place, Index column);

/// Finds a source's columns. It borrows the source.
class Names {
 public:
  explicit Names(const Source& source);

  [[nodiscard]] bool has(const std::string& name) const { return positions_.contains(name); }
  /// Throws InvalidInput, suggesting the nearest name. `wanted_by` tells the user who asked.
  [[nodiscard]] Index named(const std::string& name, std::string_view wanted_by) const;
  /// The same, but if no column has the name, the only one that has it in another case, or with its
  /// accents stored in another way.
  [[nodiscard]] Index matching(const std::string& name, std::string_view wanted_by) const;
  /// Each argument is a name, else a position from 1, else a comma-separated list of those.
  [[nodiscard]] std::vector<Index> select(const std::vector<std::string>& arguments,
                                          std::string_view wanted_by) const;
  /// The same for exactly one column.
  [[nodiscard]] Index select_one(const std::string& argument, std::string_view wanted_by) const;

 private:
  [[nodiscard]] std::string advice_on_unknown(const std::string& name) const;

  const Source& source_;
  std::unordered_map<std::string_view, Index> positions_;
  mutable std::unordered_multimap<std::string, Index> folded_;  // Made when first needed.
};

/// The names in arguments for Names::select, without what may be positions.
[[nodiscard]] std::vector<std::string> names_among(const std::vector<std::string>& arguments);

}  // namespace ridgeback::table
