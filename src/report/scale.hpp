#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ridgeback/chart.hpp"

namespace ridgeback::report {

struct Tick {
  double value = 0;
  std::string label;
  std::optional<int> exponent;  ///< Written raised, after the label.
};

/// An axis with its limits worked out; low < high.
struct Scale {
  bool log = false;
  bool whole = false;
  double low = 0;
  double high = 1;

  [[nodiscard]] bool can_show(double value) const;
  /// 0 at `low` and 1 at `high`. A value too small for a log axis is at minus infinity.
  [[nodiscard]] double fraction(double value) const;
  [[nodiscard]] bool contains(double value) const;
  /// Round values, no more than about `most` of them.
  [[nodiscard]] std::vector<Tick> ticks(int most) const;
};

Scale x_scale(const Chart& chart);
/// Spans the points that lie within the x scale.
Scale y_scale(const Chart& chart);

}  // namespace ridgeback::report
