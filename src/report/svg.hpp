#pragma once

#include <string>

#include "ridgeback/chart.hpp"

namespace ridgeback::report {

/// The axes and marks of a chart as an <svg> element, without title or legend. `id` must be
/// unique on the page. Its data-area attribute holds the plot's left, top, width and height.
std::string svg_plot(const Chart& chart, double width, double height, const std::string& id);

/// A small <svg> element that shows how a series is drawn.
std::string svg_swatch(const Series& series);

}  // namespace ridgeback::report
