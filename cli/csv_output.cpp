#include "csv_output.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "report/text.hpp"
#include "table/meaning.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {

void Figures::append_row(Index row, std::string& text) const {
  for (Index column = 0; column < cells.cols(); ++column) {
    if (column == text_column) {
      text += csv_cell(texts[static_cast<std::size_t>(cells(row, column))]);
    } else {
      std::array<char, 32> digits{};
      text.append(digits.data(),
                  fmt::format_to(digits.data(), FMT_COMPILE("{}"), cells(row, column)));
    }
    text += column + 1 < cells.cols() ? ',' : '\n';
  }
}

void Figures::number_rows(const std::vector<Index>& positions) {
  Eigen::MatrixXd numbered(cells.rows(), 1 + cells.cols());
  numbered << Eigen::ArrayX<Index>::Map(positions.data(), cells.rows()).cast<double>() + 1, cells;
  cells = std::move(numbered);
  header.insert(header.begin(), "row");
  if (text_column >= 0) ++text_column;
}

Figures by_target(const std::vector<std::string>& targets, const std::vector<RowFigure>& figures) {
  Figures all{.cells = {figures[0].values.rows(), std::ssize(targets) * std::ssize(figures)}};
  for (Index target = 0; target < std::ssize(targets); ++target) {
    for (const RowFigure& figure : figures) {
      all.cells.col(std::ssize(all.header)) = figure.values.col(target);
      all.header.push_back(targets[target] + figure.suffix);
    }
  }
  return all;
}

std::string csv_cell(std::string_view text) {
  const auto is_tame = [](char c) {
    return c >= '0' && c <= 'z' && c != ';' && c != '=' && c != '@';
  };
  if (std::ranges::all_of(text, is_tame) || table::plain_number(text)) return std::string(text);
  std::string cell;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part.begin(), part.end());
    if (line.data() != text.data()) cell += '\n';
    cell += report::printable(line) == line ? std::string(line) : report::spelled(line);
  }
  const std::size_t first = cell.find_first_not_of(" \n");
  if (first != std::string::npos && cell.find_first_of("=+-@") == first) cell.insert(0, "'");
  if (cell.find_first_of(",;\"\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

CsvFile::CsvFile(const std::string& file) {
  if (file != "-") output_.emplace(file);
}

void CsvFile::write_header(const std::vector<std::string>& names) {
  std::string line;
  for (const std::string& name : names) line += csv_cell(name) + ',';
  line.back() = '\n';
  write(line);
}

void CsvFile::write(std::string_view text) { output_ ? output_->write(text) : print(text); }

void CsvFile::commit() {
  if (output_) output_->commit();
}

void write_csv(const std::string& file, const Figures& figures) {
  constexpr std::size_t bytes_a_write = 1 << 20;
  CsvFile output(file);
  output.write_header(figures.header);
  std::string text;
  for (Index row = 0; row < figures.cells.rows(); ++row) {
    figures.append_row(row, text);
    if (text.size() < bytes_a_write) continue;
    output.write(text);
    text.clear();
  }
  output.write(text);
  output.commit();
}

}  // namespace ridgeback::cli
