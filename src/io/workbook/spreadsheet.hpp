#pragma once

#include <memory>

#include "io/input.hpp"
#include "io/open.hpp"

namespace ridgeback::io {

/// Whether these first eight bytes are those of a zip archive or of Excel's older container.
[[nodiscard]] bool is_workbook(std::string_view start);

/// One sheet of an xlsx or ods workbook, held in memory at 16 bytes a filled cell.
[[nodiscard]] std::unique_ptr<table::Source> open_spreadsheet(Input& input,
                                                              const OpenOptions& options);

}  // namespace ridgeback::io
