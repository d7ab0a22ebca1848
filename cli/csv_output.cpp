#include "csv_output.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "io/cells.hpp"
#include "io/text.hpp"
#include "store/atomic_file.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {

void write_csv(const std::string& file, std::vector<std::string> header, const MatrixView& cells,
               TextColumn labels) {
  std::optional<store::AtomicFile> output;
  if (file != "-") output.emplace(file);
  const auto write = [&](std::string_view text) { output ? output->write(text) : print(text); };
  std::ranges::transform(header, header.begin(), io::csv_cell);
  write(fmt::format("{}\n", fmt::join(header, ",")));
  for (std::string& label : labels.texts) {
    if (!io::parse_number(label)) label = io::csv_cell(label);
  }
  constexpr Index cells_a_write = 1 << 15;
  const Index height = cells_a_write / cells.cols + 1;
  fmt::memory_buffer text;
  for (Index first = 0; first < cells.rows; first += height) {
    const Eigen::MatrixXd block =
        cells.middle_rows(first, std::min(height, cells.rows - first)).to_eigen();
    text.clear();
    for (Index row = 0; row < block.rows(); ++row) {
      for (Index column = 0; column < block.cols(); ++column) {
        if (column == labels.column && !labels.texts.empty()) {
          text.append(labels.texts[static_cast<std::size_t>(block(row, column))]);
        } else {
          fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), block(row, column));
        }
        text.push_back(column + 1 < block.cols() ? ',' : '\n');
      }
    }
    write({text.data(), text.size()});
  }
  if (output) output->commit();
}

void write_figures(const std::string& file, const std::vector<std::string>& targets,
                   const std::vector<RowFigure>& figures) {
  std::vector<std::string> header;
  Eigen::MatrixXd cells(figures[0].values.rows(), std::ssize(targets) * std::ssize(figures));
  for (Index target = 0; target < std::ssize(targets); ++target) {
    for (const RowFigure& figure : figures) {
      cells.col(std::ssize(header)) = figure.values.col(target);
      header.push_back(targets[target] + figure.suffix);
    }
  }
  write_csv(file, std::move(header), cells);
}

}  // namespace ridgeback::cli
