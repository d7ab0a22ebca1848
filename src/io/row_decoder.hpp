#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/pieces.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

/// Turns the records of a piece into the cells of the wanted columns.
class RowDecoder {
 public:
  /// The lines of a piece that are no rows.
  struct PassedOver {
    std::optional<Index> comment, header;  ///< The first of each.
    std::string footnotes;                 ///< The note on them.
  };

  /// Borrows the name and the layout.
  RowDecoder(const std::string& file, const TextLayout& layout, std::vector<table::Wanted> columns)
      : file_(file), layout_(layout), columns_(std::move(columns)) {}

  PassedOver decode(const Piece& piece, table::Batch& batch) const;

 private:
  using Record = ScannedText::Record;

  template <class Vectors>
  void decode_rows(const Piece& piece, std::span<const Record> records, table::Batch& batch,
                   PassedOver& passed) const;
  template <class Vectors>
  double decode_cell(std::string_view cell, bool as_text, table::Batch& batch) const;
  /// For a record that may be something other than a row. Throws if it is malformed.
  bool is_row(const Piece& piece, const Record& record, PassedOver& passed) const;
  void require_sound_cells(const Piece& piece, const Record& record) const;
  [[noreturn]] void fail_width(const Piece& piece, const Record& record) const;
  std::size_t find_footnotes(const Piece& piece, PassedOver& passed) const;

  const std::string& file_;
  const TextLayout& layout_;
  std::vector<table::Wanted> columns_;
};

}  // namespace ridgeback::io
