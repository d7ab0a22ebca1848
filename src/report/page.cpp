#include "report/page.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "report/palette.hpp"
#include "report/text.hpp"
#include "report/wrapped.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace report {

using Eigen::Index;

const MarkStyle& style_of(Mark mark) {
  static constexpr std::array<MarkStyle, 10> styles{{{"line", true, 2.2, 1},
                                                     {"dashed", true, 1.8, 1},
                                                     {"thin", true, 0.8, 1},
                                                     {"points", false, 5.4, 1},
                                                     {"rings", false, 8, 1},
                                                     {"cloud", false, 4.6, 0.4},
                                                     {"bars", false, 12, 0.8},
                                                     {"across", false, 12, 0.8},
                                                     {"strip", false, 12, 0.3},
                                                     {"band", true, 0, 1}}};
  return styles[static_cast<std::size_t>(mark)];
}

std::vector<Index> spread(Index size, Index count) {
  count = std::min(size, count);
  std::vector<Index> positions(count);
  for (Index k = 1; k < count; ++k) positions[k] = (k * (size - 1) + (count - 1) / 2) / (count - 1);
  return positions;
}

Chart bar_chart(const std::vector<std::string>& labels, const Eigen::VectorXd& values,
                const Eigen::VectorXd& errors) {
  const auto count = double(values.size());
  Chart chart{.y = {"", Axis::Kind::count, 0.4, count + 0.6},
              .series = {{"", Mark::across, palette::blue, values,
                          Eigen::VectorXd::LinSpaced(values.size(), count, 1), errors}},
              .verticals = {{"", 0}}};
  for (const std::string& label : labels | std::views::reverse)
    chart.y.names.push_back(printable(label, 18));
  return chart;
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

}  // namespace report

const Chart& Page::chart(const std::string& name) const {
  std::string names;
  for (const Section& section : sections) {
    for (const Chart& chart : section.charts) {
      if (name.empty() ? main_chart.empty() || chart.name == main_chart : chart.name == name)
        return chart;
      report::append(names, names.empty() ? "" : ", ", chart.name);
    }
  }
  throw InvalidInput("there is no chart named \"", report::printable(name, 60),
                     "\"; choose one of: ", names);
}

std::string to_text(const Page& page) {
  using namespace report;
  constexpr std::size_t width = 96;
  std::string text;
  for (const Section& section : page.sections) {
    append(text, text.empty() ? "" : "\n", printable(section.title), "\n",
           wrapped(section.subtitle, "", width), "\n");
    if (!section.table.rows.empty()) {
      if (!section.table.title.empty()) append(text, printable(section.table.title), "\n");
      std::vector<std::vector<std::string>> rows{section.table.header};
      rows.insert(rows.end(), section.table.rows.begin(), section.table.rows.end());
      for (auto& row : rows) {
        for (std::string& cell : row) cell = printable(cell);
      }
      append(text, aligned(rows), "\n");
    }
    for (const std::string& finding : section.findings) text += wrapped(finding, "- ", width);
  }
  return text;
}

}  // namespace ridgeback
