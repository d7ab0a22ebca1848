#include "report/page.hpp"

#include <algorithm>
#include <array>

#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace report {

using Eigen::Index;

const MarkStyle& style_of(Mark mark) {
  static constexpr std::array<MarkStyle, 7> styles{{{"line", true, 2.2, 1},
                                                    {"dashed", true, 1.8, 1},
                                                    {"thin", true, 0.8, 1},
                                                    {"points", false, 5.4, 1},
                                                    {"rings", false, 8, 1},
                                                    {"cloud", false, 4.6, 0.4},
                                                    {"bars", false, 12, 0.8}}};
  return styles[static_cast<std::size_t>(mark)];
}

std::vector<Index> spread(Index size, Index count) {
  count = std::min(size, count);
  std::vector<Index> positions(count);
  for (Index k = 1; k < count; ++k) positions[k] = (k * (size - 1) + (count - 1) / 2) / (count - 1);
  return positions;
}

void check(const Chart& chart) {
  for (const Series& series : chart.series) {
    const Index points = series.x.size();
    const auto fits = [&](Index size) { return size == 0 || size == points; };
    const auto moves_well = [&](const Eigen::MatrixXd& frames) {
      return frames.size() == 0 ||
             (frames.rows() == points && frames.cols() == chart.frames.size());
    };
    if (series.y.size() != points || !fits(series.error.size()) ||
        !fits(std::ssize(series.labels)) || !moves_well(series.x_frames) ||
        !moves_well(series.y_frames)) {
      throw InvalidInput("series \"", printable(series.name), "\" has ", points,
                         " values of x; give it as many of y, and of any errors, labels or frames");
    }
  }
}

namespace {

std::string wrapped(const std::string& paragraph, std::string_view first, std::string_view rest) {
  constexpr std::size_t width = 96;
  std::string text;
  std::string line(first);
  for (std::size_t start = 0; start < paragraph.size();) {
    const std::size_t end = std::min(paragraph.find(' ', start), paragraph.size());
    const std::string word = printable(paragraph.substr(start, end - start));
    if (start > 0 && columns(line) + 1 + columns(word) > width) {
      append(text, line, "\n");
      line = rest;
    } else if (start > 0) {
      line += " ";
    }
    line += word;
    start = end + 1;
  }
  return join(text, line, "\n");
}

std::string aligned(const TextTable& table) {
  std::vector<std::vector<std::string>> rows{table.header};
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t j = 0; j < row.size(); ++j) {
      row[j] = printable(row[j]);
      widths[j] = std::max(widths[j], columns(row[j]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string padding(widths[j] - columns(row[j]), ' ');
      append(text, "  ", j == 0 ? row[j] + padding : padding + row[j]);
    }
    text += "\n";
  }
  return text;
}

}  // namespace
}  // namespace report

const Chart& Page::chart(const std::string& name) const {
  std::string names;
  for (const Section& section : sections) {
    for (const Chart& chart : section.charts) {
      if (name.empty() || chart.name == name) return chart;
      report::append(names, names.empty() ? "" : ", ", chart.name);
    }
  }
  throw InvalidInput("there is no chart named \"", report::printable(name, 60),
                     "\"; choose one of: ", names);
}

std::string to_text(const Page& page) {
  using namespace report;
  std::string text;
  for (const Section& section : page.sections) {
    append(text, text.empty() ? "" : "\n", printable(section.title), "\n",
           wrapped(section.subtitle, "", ""), "\n");
    if (!section.table.rows.empty()) {
      if (!section.table.title.empty()) append(text, printable(section.table.title), "\n");
      append(text, aligned(section.table), "\n");
    }
    for (const std::string& finding : section.findings) text += wrapped(finding, "- ", "  ");
  }
  return text;
}

}  // namespace ridgeback
