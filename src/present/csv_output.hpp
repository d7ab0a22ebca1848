#pragma once

#include <string>
#include <vector>

#include "ridgeback/table_model.hpp"

namespace ridgeback::present {

/// Adds a row's cells and a line end. Each number has the shortest digits that read back as it.
void append_row(const Figures& figures, Index row, std::string& text);

/// A figure for each row and target, and what it adds to the target's name.
struct RowFigure {
  std::string suffix;
  const Eigen::MatrixXd& values;
};
/// A column for each figure, target after target.
[[nodiscard]] Figures by_target(const std::vector<std::string>& targets,
                                const std::vector<RowFigure>& figures);

/// One cell of CSV that a spreadsheet reads as text or a number, never as a formula, and that a
/// terminal only displays.
[[nodiscard]] std::string csv_cell(std::string_view text);

[[nodiscard]] std::string csv_header(const std::vector<std::string>& names);

/// Whole or not at all. If the figures have rows, each line starts with its number, from 1.
void write_csv(const std::string& file, const Figures& figures);

}  // namespace ridgeback::present
