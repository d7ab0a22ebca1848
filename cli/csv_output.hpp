#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ridgeback/array.hpp"
#include "store/atomic_file.hpp"

namespace ridgeback::cli {

/// Rows of numbers under a header. In one column they may be positions in `texts`.
struct Figures {
  std::vector<std::string> header;
  Eigen::MatrixXd cells;
  Index text_column = -1;
  std::vector<std::string> texts;

  /// Adds a row's cells and a line end. Each number has the shortest digits that read back as it.
  void append_row(Index row, std::string& text) const;
  /// Puts each row's position, from 0, in front as its number from 1.
  void number_rows(const std::vector<Index>& positions);
};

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

/// A file that is written whole or not at all, or standard output for "-".
class CsvFile {
 public:
  explicit CsvFile(const std::string& file);
  void write_header(const std::vector<std::string>& names);
  void write(std::string_view text);
  void commit();

 private:
  std::optional<store::AtomicFile> output_;
};

void write_csv(const std::string& file, const Figures& figures);

}  // namespace ridgeback::cli
