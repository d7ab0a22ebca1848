#include "terms/formula/basis/margin.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "report/text.hpp"

namespace ridgeback::formula {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Kind = Margin::Kind;

double place_of(const Margin& margin, double x) {
  if (margin.period > 0) {
    const double turn = std::fmod(x, margin.period) / margin.period;
    return turn < 0 ? turn + 1 : turn;
  }
  const std::vector<double>& knots = margin.knots;
  x = std::clamp(x, knots.front(), knots.back());
  Index k = 0;  // Bisection without branches.
  for (Index left = std::ssize(knots) - 1; left > 1; left -= left / 2)
    k += Index{knots[k + left / 2] <= x} * (left / 2);
  const double share = (x / 2 - knots[k] / 2) / (knots[k + 1] / 2 - knots[k] / 2);
  return margin.places[k] + (share > 0 ? share : 0) * (margin.places[k + 1] - margin.places[k]);
}

/// Each has a root mean square near 0.7 where u is uniform. With a penalty that grows as the square
/// of the frequency, the line and the sines are a random walk in u.
void write_waves(const Margin& margin, const ArrayXd& x, MatrixXd& waves) {
  const ArrayXd u =
      x.unaryExpr([&](double value) { return std::isnan(value) ? 0 : place_of(margin, value); });
  const bool is_cyclic = margin.period > 0;
  ArrayXd sine(u.size()), cosine(u.size());
  for (Index i = 0; i < u.size(); ++i) {
    const double angle = (is_cyclic ? 2 : 1) * std::numbers::pi * u[i];
    sine[i] = std::sin(angle);
    cosine[i] = std::cos(angle);
  }
  // sin(k + 1)t = 2 cos t · sin kt − sin(k − 1)t, and likewise for the cosine.
  const Index step = is_cyclic ? 2 : 1;
  if (is_cyclic) {
    waves.col(0).setZero();
    waves.col(1) = cosine;
  } else {
    // Beyond the knots the trend goes on, and the sines rest at 0.
    const double first = margin.knots.front(), last = margin.knots.back();
    const ArrayXd beyond = (x / 2 - x.max(first).min(last) / 2) / (last / 2 - first / 2);
    waves.col(0) = (x - first) * margin.line_scale;
    waves.col(1) = 2.4 * (u + (margin.knots.size() > 2 ? 0.5 : 1) * beyond);
  }
  for (Index k = 2; k < margin.width; ++k) {
    if (k == 2) {
      waves.col(k) = sine;
    } else {
      waves.col(k) = 2 * cosine * waves.col(k - step).array();
      if (k - 2 * step >= (is_cyclic ? 1 : 2)) waves.col(k) -= waves.col(k - 2 * step);
      if (is_cyclic && k == 3) waves.col(k).array() -= 1;
    }
  }
}

MatrixXd functions_of(const Margin& margin, const ArrayXd& x) {
  MatrixXd result(x.size(), margin.width);
  if (margin.kind == Kind::waves) {
    write_waves(margin, x, result);
    result.rowwise() -= Eigen::RowVectorXd::Map(margin.means.data(), margin.width);
  } else if (margin.kind == Kind::powers) {
    result.col(0) = x;
    for (int power = 1; power < margin.first_power; ++power) result.col(0).array() *= x;
    for (Index k = 1; k < margin.width; ++k) result.col(k) = result.col(k - 1).array() * x;
  } else {
    ArrayXd before = ArrayXd::Zero(x.size()), last = before + 1 / margin.places[0];
    for (Index k = 0; k < margin.width; ++k) {
      result.col(k) =
          ((x - margin.knots[k]) * last - margin.places[k] * before) / margin.places[k + 1];
      before.swap(last);
      last = result.col(k);
    }
  }
  for (Index i = 0; i < x.size(); ++i) {
    if (!std::isnan(x[i])) continue;
    for (Index k = 0; k < margin.width; ++k)
      result(i, k) = margin.kind == Kind::waves ? 0 : margin.means[k];
  }
  return result;
}

void add_hats(const Margin& margin, double x, Values& values) {
  if (std::isnan(x)) return;
  const Index steps = margin.period > 0 ? margin.width : margin.width - 1;
  const double position = place_of(margin, x) * double(steps);
  const Index left = std::clamp<Index>(static_cast<Index>(position), 0, steps - 1);
  // At a knot, the rounding of its place is not to wake the next hat.
  const double share = std::round((position - double(left)) * 0x1p40) * 0x1p-40;
  const bool wraps = left + 1 == margin.width;
  if (wraps && share > 0) values.add(0, share);
  if (share < 1) values.add(left, 1 - share);
  if (!wraps && share > 0) values.add(left + 1, share);
}

}  // namespace

void Values::make_dense() {
  if (!is_sparse()) return;
  dense.setZero(std::ssize(starts) - 1, width);
  for (Index i = 0; i < dense.rows(); ++i) {
    for (Index e = starts[i]; e < starts[i + 1]; ++e) dense(i, indices[e]) = entries[e];
  }
  *this = {.dense = std::move(dense), .width = width};
}

Eigen::VectorXd Values::squared_norms() const {
  if (!is_sparse()) return dense.colwise().squaredNorm();
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(width);
  for (std::size_t e = 0; e < entries.size(); ++e) sums[indices[e]] += entries[e] * entries[e];
  return sums;
}

MatrixXd Values::times(const MatrixXd& matrix) const {
  if (!is_sparse()) return linalg::product(dense, matrix);
  MatrixXd result = MatrixXd::Zero(std::ssize(starts) - 1, matrix.cols());
  for (Index j = 0; j < result.cols(); ++j) {
    for (Index i = 0; i < result.rows(); ++i) {
      for (Index e = starts[i]; e < starts[i + 1]; ++e)
        result(i, j) += entries[e] * matrix(indices[e], j);
    }
  }
  return result;
}

MatrixXd Values::transposed_times(const Eigen::Ref<const MatrixXd>& matrix, int threads) const {
  if (!is_sparse()) return linalg::product(MatrixView(dense).transposed(), matrix, threads);
  // Eight columns at a time, so that an entry is read once for a vector of sums.
  constexpr Index panel = 8;
  MatrixXd result(width, matrix.cols());
  const auto sum_panel = [&](Index task, int) {
    const Index first = task * panel, count = std::min(panel, matrix.cols() - first);
    std::array<const double*, panel> c{};
    for (Index j = 0; j < panel; ++j) c[j] = matrix.col(first + std::min(j, count - 1)).data();
    Eigen::Matrix<double, panel, Eigen::Dynamic> sums = MatrixXd::Zero(panel, width);
    for (Index i = 0; i < matrix.rows(); ++i) {
      const Eigen::Matrix<double, panel, 1> row{c[0][i], c[1][i], c[2][i], c[3][i],
                                                c[4][i], c[5][i], c[6][i], c[7][i]};
      for (Index e = starts[i], end = starts[i + 1]; e < end; ++e)
        sums.col(indices[e]) += entries[e] * row;
    }
    result.middleCols(first, count) = sums.topRows(count).transpose();
  };
  linalg::parallel_for((matrix.cols() + panel - 1) / panel, matrix.rows() > 2000 ? threads : 1,
                       sum_panel);
  return result;
}

Index Margin::level_of(double x) const {
  const auto found = std::ranges::lower_bound(knots, x);
  return found != knots.end() && *found == x ? found - knots.begin() : -1;
}

std::optional<Refusal> Margin::refusal(const MatrixView& cells, Index row) const {
  if (input.is_column()) return {};
  const double x = evaluate(input, cells, row);
  if (x == undefined) return refusal_of(input, cells, row);
  if (kind != Kind::levels || std::isnan(x) || level_of(x) >= 0) return {};
  return Refusal{row, columns_in(input).back()->column,
                 report::join(text_of(input), " is ", report::general(x, 15),
                              ", which is no level of the training rows\nhint: mend the value, or "
                              "fit with the outer levels held by pmin() and pmax()")};
}

Values Margin::on(const MatrixView& cells) const {
  ArrayXd x(cells.rows);
  for (Index i = 0; i < cells.rows; ++i) {
    x[i] = input.is_column() ? cell_at(cells, i, input.column) : evaluate(input, cells, i);
    x[i] = std::clamp(x[i], lowest, highest);
  }
  Values values{.width = width};
  if (kind == Kind::is_missing) {
    values.dense = x.isNaN().cast<double>();
  } else if (!is_sparse()) {
    values.dense = functions_of(*this, x);
  } else {
    values.end_row();
    for (const double value : x) {
      if (kind == Kind::hats) {
        add_hats(*this, value, values);
      } else if (const Index level = level_of(value); level >= 0) {
        values.add(level, 1);
      } else {
        for (Index k = 0; k < width; ++k) values.add(k, means[k]);
      }
      values.end_row();
    }
  }
  return values;
}

bool Margin::is_sound() const {
  if (width < 1 || first_power < 1 || first_power > 100 || !(lowest <= highest) || period < 0)
    return false;
  if (kind == Kind::is_missing) return width == 1;
  if (std::ssize(means) != width) return false;
  if (kind == Kind::powers) return true;
  if (kind == Kind::orthogonal)
    return std::ssize(knots) == width && std::ssize(places) == width + 1;
  if (!std::ranges::is_sorted(knots)) return false;
  if (kind == Kind::levels) return std::ssize(knots) == width;
  const bool has_warp = knots.size() >= 2 && places.size() == knots.size() &&
                        std::ranges::all_of(places, [](double u) { return u >= 0 && u <= 1; });
  return width >= 2 && (period > 0 || has_warp);
}

}  // namespace ridgeback::formula
