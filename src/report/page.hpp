#pragma once

#include "ridgeback/chart.hpp"

namespace ridgeback::report {

/// How every renderer draws a mark.
struct MarkStyle {
  const char* name;
  bool joined;
  double width;  ///< Of a line or a point, in pixels.
  double opacity;
};

const MarkStyle& style_of(Mark mark);

/// Throws InvalidInput if the sizes within a series disagree.
void check(const Chart& chart);

/// Up to `count` positions spread over `size`, the first and last among them.
std::vector<Eigen::Index> spread(Eigen::Index size, Eigen::Index count);

/// The horizontal axis of every chart along λ.
inline Axis penalty_axis() { return {"penalty λ (log scale)", Axis::Kind::penalty}; }

/// Labelled bars, from the top down. `errors` are half widths, or empty.
Chart bar_chart(const std::vector<std::string>& labels, const Eigen::VectorXd& values,
                const Eigen::VectorXd& errors);

}  // namespace ridgeback::report
