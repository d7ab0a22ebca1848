#include "present/csv_output.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ranges>

#include "report/text.hpp"
#include "store/atomic_file.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::present {

void append_row(const Figures& figures, Index row, std::string& text) {
  for (Index column = 0; column < figures.values.cols(); ++column) {
    const double value = figures.values(row, column), size = std::abs(value);
    if (column == 0 && !figures.classes.empty()) {
      text += csv_cell(figures.classes[static_cast<std::size_t>(value)]);
    } else {
      const bool is_plain = size == 0 || (size >= 1e-4 && size < 1e16);
      std::array<char, 32> digits{};
      const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
      text.append(digits.data(),
                  std::to_chars(digits.data(), digits.data() + digits.size(), value, format).ptr);
    }
    text += column + 1 < figures.values.cols() ? ',' : '\n';
  }
}

Figures by_target(const std::vector<std::string>& targets, const std::vector<RowFigure>& figures) {
  Figures all{.values = {figures[0].values.rows(), std::ssize(targets) * std::ssize(figures)}};
  for (Index target = 0; target < std::ssize(targets); ++target) {
    for (const RowFigure& figure : figures) {
      all.values.col(std::ssize(all.names)) = figure.values.col(target);
      all.names.push_back(targets[target] + figure.suffix);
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

std::string csv_header(const std::vector<std::string>& names) {
  std::string line;
  for (const std::string& name : names) line += csv_cell(name) + ',';
  line.back() = '\n';
  return line;
}

void write_csv(const std::string& file, const Figures& figures) {
  constexpr std::size_t bytes_a_write = 1 << 20;
  store::AtomicFile output(file);
  std::string text = (figures.rows ? "row," : "") + csv_header(figures.names);
  for (Index row = 0; row < figures.values.rows(); ++row) {
    if (figures.rows) report::append(text, (*figures.rows)[row] + 1, ",");
    append_row(figures, row, text);
    if (text.size() < bytes_a_write) continue;
    output.write(text);
    text.clear();
  }
  output.write(text);
  output.commit();
}

}  // namespace ridgeback::present
