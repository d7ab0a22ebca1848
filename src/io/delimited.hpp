#pragma once

#include <string>

#include "io/layout.hpp"
#include "io/records.hpp"
#include "io/row_parser.hpp"
#include "ridgeback/array.hpp"
#include "ridgeback/execution.hpp"

namespace ridgeback::io {

/// A table in delimited text. Opening it learns the columns; read() then takes the rows, once.
class DelimitedFile {
 public:
  /// "-" is standard input.
  DelimitedFile(const std::string& file, const ReadOptions& options);

  /// For messages.
  [[nodiscard]] const std::string& name() const { return reader_.name(); }
  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// rows × requested columns, row-major doubles; at least one row. Beside the result it holds
  /// one block of text a thread. Of several faults, reports the first in the file.
  [[nodiscard]] Array read(const ColumnRequest& request, const Execution& execution = {});

 private:
  bool next_rows(const ColumnRequest& request, Block& block);

  BlockReader reader_;
  Layout layout_;
  Line empty_row_ = 0;  // The first one below the header, if any.
};

}  // namespace ridgeback::io
