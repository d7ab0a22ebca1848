#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ridgeback {

/// A colour, as 0xRRGGBB, on a light and on a dark background.
struct Color {
  std::uint32_t light = 0;
  std::uint32_t dark = 0;
};

/// `across` is a bar from 0 to x, whose error also runs along x. A `strip` is an area along the
/// bottom, for which y runs from 0 to 1 whatever the axis says. A `band` has no line.
enum class Mark { line, dashed, thin, points, rings, cloud, bars, across, strip, band };

/// A point that is not finite, or not positive on a log axis, is left out.
struct Series {
  std::string name;  ///< Empty keeps the series out of the legend.
  Mark mark = Mark::line;
  Color color;
  Eigen::VectorXd x;
  Eigen::VectorXd y;
  Eigen::VectorXd error;  ///< Half the height of a line's band or a point's bar; or empty.
  std::vector<std::string> labels;  ///< One beside each point; or empty.
  /// Where the points lie at each of the chart's `frames`: points × frames, or empty.
  Eigen::MatrixXd x_frames;
  Eigen::MatrixXd y_frames;
};

struct Axis {
  enum class Kind {
    linear,
    log,
    count,    ///< Linear, with ticks at whole numbers.
    penalty,  ///< Logarithmic, and moves with the other charts of its section.
  };
  std::string label;
  Kind kind = Kind::linear;
  std::optional<double> low;  ///< Left out, the limits follow the data.
  std::optional<double> high;
  std::vector<std::string> names;  ///< If there are any, they stand at 1, 2 and so on.
};

/// A straight line across a chart.
struct Rule {
  std::string label;
  double at = 0;
};

/// What a chart shows. SVG, HTML and matplotlib all draw from this. Its strings are plain text.
struct Chart {
  std::string name;  ///< What a user calls it when choosing one.
  std::string title;
  std::string caption;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::vector<Rule> verticals;
  std::vector<Rule> horizontals;
  Eigen::VectorXd frames;  ///< The penalties, rising, at which moving series are known.
};

struct TextTable {
  std::string title;
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;
};

struct Section {
  std::string title;
  std::string subtitle;
  std::vector<std::string> findings;  ///< Sentences worked out from the numbers.
  std::vector<Chart> charts;
  TextTable table;
  std::string notes_title;
  std::vector<std::string> notes;  ///< A derivation, or what the numbers assume.
  double lambda = 0;               ///< Where the cursor that links the charts starts.
};

struct Page {
  std::string title;
  std::string subtitle;
  std::vector<Section> sections;
  std::string main_chart;  ///< Its name; empty for the first of all.

  /// The first chart of that name, or the main one for an empty name.
  /// Throws InvalidInput, listing the names, if there is none.
  [[nodiscard]] const Chart& chart(const std::string& name = "") const;
};

/// One chart on white, with its title and legend.
[[nodiscard]] std::string to_svg(const Chart& chart);
/// The description, with the axes' limits worked out. Numbers that are not finite become null.
[[nodiscard]] std::string to_json(const Chart& chart);
/// One file that needs no other.
[[nodiscard]] std::string to_html(const Page& page);
/// The tables and findings, for a terminal.
[[nodiscard]] std::string to_text(const Page& page);

}  // namespace ridgeback
