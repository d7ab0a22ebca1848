#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/delimited/cell_decoder.hpp"
#include "io/delimited/pieces.hpp"
#include "io/header/interruptions.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

/// Tells the rows of a piece from its other lines, checks them and reads them.
class RowDecoder {
 public:
  /// The lines of a piece that are no rows.
  struct PassedOver {
    std::optional<Index> comment, header, remark;  ///< The first of each.
    std::string footnotes;                         ///< The note on them.
    /// The lines above its first row are judged with those that end the piece before.
    std::vector<TextRow> head;
    std::optional<Interruptions> tail;  ///< Unless it has no row.
  };

  /// Borrows the name and the layout.
  RowDecoder(const std::string& file, const TextLayout& layout, std::vector<table::Wanted> columns)
      : file_(file),
        layout_(layout),
        fresh_(layout.header, file),
        cells_(layout.dialect, layout.decimal_mark.value_or('.'), std::move(columns)) {}

  PassedOver decode(const Piece& piece, table::Batch& batch);

 private:
  using Record = ScannedText::Record;

  [[nodiscard]] bool may_be_header(const ScannedText& text, const Record& record) const;
  [[nodiscard]] bool is_plain_row(const Piece& piece, const Record& record) const;
  [[nodiscard]] TextRow text_row(const Piece& piece, const Record& record) const;
  enum class Line { row, no_row, misfit };
  /// For a record that may be something other than a row. Throws if a cell is malformed.
  Line kind_of(const Piece& piece, const Record& record, PassedOver& passed) const;
  [[nodiscard]] bool ends_in_remark(const Piece& piece, const Record& record) const;
  void require_sound_cells(const Piece& piece, const Record& record) const;
  [[noreturn]] void fail_width(const Piece& piece, const Record& record) const;
  /// The piece's records, up to where the table ends.
  std::span<const Record> records_in_table(const Piece& piece, PassedOver& passed) const;

  const std::string& file_;
  const TextLayout& layout_;
  Interruptions fresh_;  // Before any line.
  CellDecoder cells_;
  std::vector<const Record*> rows_;
};

}  // namespace ridgeback::io
