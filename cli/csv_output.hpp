#pragma once

#include <string>
#include <vector>

#include "ridgeback/array.hpp"

namespace ridgeback::cli {

/// A column whose numbers are positions in `texts`, if there are any.
struct TextColumn {
  Index column = 0;
  std::vector<std::string> texts;
};

/// Writes a header and rows of numbers to a file, whole or not at all, or to standard output if it
/// is "-". Each number has the shortest digits that read back as the same double.
void write_csv(const std::string& file, std::vector<std::string> header, const MatrixView& cells,
               TextColumn labels = {});

/// A figure for each row and target, and what it adds to the target's name.
struct RowFigure {
  std::string suffix;
  const Eigen::MatrixXd& values;
};

/// The same with a column for each figure, target after target.
void write_figures(const std::string& file, const std::vector<std::string>& targets,
                   const std::vector<RowFigure>& figures);

}  // namespace ridgeback::cli
