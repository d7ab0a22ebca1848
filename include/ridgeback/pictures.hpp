#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ridgeback/chart.hpp"

namespace ridgeback {

/// Files to which a page is drawn. Each may be empty.
struct Pictures {
  std::string report;  ///< Every chart, in one HTML page.
  std::string plot;    ///< One chart, as SVG.
  std::string chart;   ///< Which one.

  [[nodiscard]] bool are_wanted() const { return !report.empty() || !plot.empty(); }
  /// Refuses, before any work is done, what cannot be drawn or would replace an input. The other
  /// outputs, each a flag and its file, are checked along with these.
  void check(const std::vector<std::string>& inputs,
             std::vector<std::pair<std::string, std::string>> others = {}) const;
  void write(const Page& page) const;
};

}  // namespace ridgeback
