#include "report/scale.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "report/text.hpp"

namespace ridgeback::report {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Gathers the values that an axis must show.
class Extent {
 public:
  explicit Extent(const Axis& axis)
      : axis_(axis),
        scale_{axis.kind == Axis::Kind::log || axis.kind == Axis::Kind::penalty,
               axis.kind == Axis::Kind::count} {}

  void include(double value) {
    if (!scale_.can_show(value)) return;
    low_ = std::min(low_, position(value));
    high_ = std::max(high_, position(value));
  }

  /// The axis's own limits where it has usable ones; elsewhere the data's, widened by `margin`.
  [[nodiscard]] Scale scale(double margin) const {
    const bool has_low = axis_.low && scale_.can_show(*axis_.low);
    const bool has_high = axis_.high && scale_.can_show(*axis_.high);
    double low = has_low ? position(*axis_.low) : low_;
    double high = has_high ? position(*axis_.high) : high_;
    if (!std::isfinite(low)) low = std::isfinite(high) ? high : 0;
    if (high - low > 1e-12 * std::max({std::abs(low), std::abs(high), scale_.log ? 1 : 1e-280})) {
      const double room = margin * (high - low);
      low -= has_low ? 0 : room;
      high += has_high ? 0 : room;
    } else {
      const double room = scale_.log || scale_.whole || low == 0 ? 1 : std::abs(low) / 2;
      high = low + room;
      low -= has_low ? 0 : room;
    }
    return {scale_.log, scale_.whole, value(low), value(high)};
  }

 private:
  [[nodiscard]] double position(double value) const {
    return scale_.log ? std::log10(value) : value;
  }
  [[nodiscard]] double value(double position) const {
    return scale_.log ? std::pow(10.0, position) : position;
  }

  const Axis& axis_;
  Scale scale_;
  double low_ = infinity;
  double high_ = -infinity;
};

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
double round_step(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

std::vector<Tick> even_ticks(const Scale& scale, int most) {
  const double step = std::max(round_step((scale.high - scale.low) / most), scale.whole ? 1. : 0.);
  const double largest = std::max({std::abs(scale.low), std::abs(scale.high), step});
  const int digits = 2 + static_cast<int>(std::log10(largest / step));
  std::vector<Tick> ticks;
  const double first = std::ceil(scale.low / step - 1e-9);
  for (int k = 0; k <= most && scale.contains((first + k) * step); ++k) {
    ticks.push_back({(first + k) * step, number((first + k) * step, digits)});
  }
  return ticks;
}

}  // namespace

bool Scale::can_show(double value) const {
  return std::abs(value) < 1e280 && (!log || value > 1e-280);
}

double Scale::fraction(double value) const {
  if (!log) return (value - low) / (high - low);
  if (value <= 0) return -infinity;
  return (std::log(value) - std::log(low)) / (std::log(high) - std::log(low));
}

bool Scale::contains(double value) const { return std::abs(fraction(value) - 0.5) <= 0.5 + 1e-9; }

std::vector<Tick> Scale::ticks(int most) const {
  const double decades = log ? std::log10(high) - std::log10(low) : 0;
  if (decades < 0.9) return even_ticks(*this, most);
  const int stride = static_cast<int>(std::ceil(decades / most));
  const bool subdivide = decades < 2 || decades * 3 <= most;
  const bool plain = subdivide || (low > 2e-4 && high < 5e4);
  std::vector<Tick> ticks;
  for (int power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high) + 1e-9;
       ++power) {
    for (const int factor : {1, 2, 5}) {
      const double value = factor * std::pow(10.0, power);
      if (!contains(value) || power % stride != 0 || (factor > 1 && !subdivide)) continue;
      ticks.push_back(plain || power == 0 || power == 1 ? Tick{value, number(value)}
                                                        : Tick{value, "10", power});
    }
  }
  return ticks;
}

Scale x_scale(const Chart& chart) {
  Extent extent(chart.x);
  for (const Series& series : chart.series) {
    for (Eigen::Index i = 0; series.mark == Mark::across && i < series.x.size(); ++i) {
      const double error = series.error.size() > 0 ? series.error[i] : 0;
      for (const double end : {0.0, series.x[i] - error, series.x[i] + error}) extent.include(end);
    }
    const double half_width = series.mark == Mark::bars ? 0.5 : 0;
    for (const double x : series.x) {
      extent.include(x - half_width);
      extent.include(x + half_width);
    }
  }
  return extent.scale(chart.x.kind == Axis::Kind::penalty ? 0.015 : 0.04);
}

Scale y_scale(const Chart& chart) {
  const Scale across = x_scale(chart);
  Extent extent(chart.y);
  for (const Series& series : chart.series) {
    for (Eigen::Index i = 0; i < series.y.size(); ++i) {
      if (series.mark == Mark::strip || !across.contains(series.x[i])) continue;
      extent.include(series.y[i]);
      if (series.error.size() == 0) continue;
      extent.include(series.y[i] + series.error[i]);
      // On a log axis a bar that nearly reaches 0 would take all the room.
      if (chart.y.kind != Axis::Kind::log || series.error[i] < series.y[i] / 2) {
        extent.include(series.y[i] - series.error[i]);
      }
    }
  }
  for (const Rule& rule : chart.horizontals) extent.include(rule.at);
  return extent.scale(0.07);
}

}  // namespace ridgeback::report
