#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/layout.hpp"

namespace ridgeback::io {

/// What to read from a table. Positions count from 0.
struct ColumnRequest {
  std::vector<std::ptrdiff_t> columns;  ///< Distinct, in the order wanted.
  /// How many of the first could be left out with --ignore, which a message then suggests.
  std::ptrdiff_t ignorable = 0;
  std::optional<std::ptrdiff_t> weights;  ///< One of `columns`, which may not be negative.
  /// Those of `columns` that hold labels. Equal text gives equal numbers, in no fixed order.
  std::vector<std::ptrdiff_t> labels;
  /// If given, receives each label's text at the position of its number.
  std::vector<std::string>* label_texts = nullptr;
  /// Refuse empty rows between the others, because results are matched to rows by position.
  bool keeps_row_positions = false;
};

/// Turns a record into the numbers of the requested columns. Threads can share one.
class RowParser {
 public:
  /// Borrows its arguments.
  RowParser(const std::string& file, const Layout& layout, const ColumnRequest& request);

  /// Throws InvalidInput, by line and column, unless each requested cell is a finite number.
  void parse(const Record& record, double* row) const;

 private:
  const char* parse_any_cell(const Record& record, const char* first, std::size_t column,
                             double* row) const;
  /// `whole` is the cell with its quotes and padding.
  double number_of_label(const Record& record, std::size_t column, std::string_view text,
                         std::string_view whole) const;
  void require_nothing_more(const Record& record, const char* delimiter) const;
  [[noreturn]] void fail_width(const Record& record) const;
  [[noreturn]] void fail(const Record& record, std::size_t column, const std::string& fault,
                         const std::string& advice) const;

  static constexpr std::ptrdiff_t unused = -1;

  const std::string& file_;
  const Layout& layout_;
  const ColumnRequest& request_;
  std::vector<std::ptrdiff_t> slots_;        // Where in the row each of the file's columns goes.
  std::vector<std::ptrdiff_t> label_slots_;  // The same for labels, which `slots_` leaves unused.
  mutable std::mutex labelling_;
  mutable std::unordered_map<std::string, double> label_numbers_;
};

}  // namespace ridgeback::io
