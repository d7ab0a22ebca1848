#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "io/delimited/scanned_text.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

/// Reads the wanted cells of rows that have been checked.
class CellDecoder {
 public:
  using Rows = std::span<const ScannedText::Record* const>;

  CellDecoder(const Dialect& dialect, char decimal_mark, std::vector<table::Wanted> columns)
      : dialect_(dialect),
        mark_(decimal_mark),
        columns_(std::move(columns)),
        habits_(columns_.size()) {}

  [[nodiscard]] const std::vector<table::Wanted>& columns() const { return columns_; }
  /// The batch has been started with as many rows.
  void decode(const ScannedText& text, Rows rows, table::Batch& batch);

 private:
  /// What a column had last, and so what to try first.
  enum class Habit : char { other, short_number, wrapped_short_number };

  template <class Vectors>
  void decode_four_rows(const ScannedText& text, Rows rows, table::Index first,
                        table::Batch& batch);
  template <class Vectors>
  double decode_cell(std::string_view cell, bool as_text, table::Batch& batch) const;

  Dialect dialect_;
  char mark_;
  std::vector<table::Wanted> columns_;
  std::vector<Habit> habits_;
};

}  // namespace ridgeback::io
