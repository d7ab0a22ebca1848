#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/cell_decoder.hpp"
#include "io/pieces.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

/// Tells the rows of a piece from its other lines, checks them and reads them.
class RowDecoder {
 public:
  /// The lines of a piece that are no rows.
  struct PassedOver {
    std::optional<Index> comment, header;  ///< The first of each.
    std::string footnotes;                 ///< The note on them.
  };

  /// Borrows the name and the layout.
  RowDecoder(const std::string& file, const TextLayout& layout, std::vector<table::Wanted> columns)
      : file_(file),
        layout_(layout),
        cells_(layout.dialect, layout.decimal_mark.value_or('.'), std::move(columns)) {}

  PassedOver decode(const Piece& piece, table::Batch& batch);

 private:
  using Record = ScannedText::Record;

  [[nodiscard]] bool is_header(std::string_view row) const;
  /// For a record that may be something other than a row. Throws if it is malformed.
  bool is_row(const Piece& piece, const Record& record, PassedOver& passed) const;
  void require_sound_cells(const Piece& piece, const Record& record) const;
  [[noreturn]] void fail_width(const Piece& piece, const Record& record) const;
  std::size_t find_footnotes(const Piece& piece, PassedOver& passed) const;

  const std::string& file_;
  const TextLayout& layout_;
  CellDecoder cells_;
  std::vector<const Record*> rows_;
};

}  // namespace ridgeback::io
