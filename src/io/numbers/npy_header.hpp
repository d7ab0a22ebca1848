#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/file.hpp"
#include "table/arrow/typed_cells.hpp"

namespace ridgeback::io {

using table::Index;

constexpr std::string_view npy_start = "\x93NUMPY";

/// One of NumPy's scalar types.
struct NpyType {
  char kind = 'f';  ///< NumPy's letter: one of "biufMmSUV".
  Index bytes = 8;
  bool is_swapped = false;  ///< Its bytes are not in this machine's order.
  table::TimeUnit unit;
  int months = 0;  ///< In the unit of a date, if that is years or months.
};

struct NpyColumn {
  std::string name;  ///< Empty unless the array is structured.
  NpyType type;
  Index offset = 0;  ///< Of its first cell in the file.
};

struct NpyHeader {
  Index rows = 0;
  std::vector<NpyColumn> columns;
  Index data_offset = 0;
  Index row_bytes = 0;
  bool is_by_columns = false;
  bool has_names = false;
};

/// Throws InvalidInput unless the header describes a table, and exactly the bytes that follow it.
[[nodiscard]] NpyHeader read_npy_header(const File& file);

}  // namespace ridgeback::io
