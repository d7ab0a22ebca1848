#pragma once

#include <cmath>

#include "linalg/backend.hpp"
#include "linalg/extended.hpp"

namespace ridgeback::linalg {

constexpr Extended operator-(Extended a) { return {-a.high, -a.low}; }

/// 1/√a, by one step of Newton's method from the double.
inline Extended inverse_root(Extended a) {
  const Extended guess{1 / std::sqrt(a.high)};
  const double shortfall = normalised(Extended{1} + -(a * guess * guess)).high;
  return exact_sum(guess.high, guess.high * shortfall / 2);
}

inline Extended root_of(Extended a) { return a.high > 0 ? normalised(a * inverse_root(a)) : a; }

inline Pair block_of(const Pair& pair, Index row, Index col, Index height, Index width) {
  return {pair.high.block(row, col, height, width), pair.low.block(row, col, height, width)};
}

/// Double-double numbers on the host.
struct ExtendedMatrix {
  Eigen::MatrixXd high, low;

  static ExtendedMatrix zeros(Index rows, Index cols) {
    return exactly(Eigen::MatrixXd::Zero(rows, cols));
  }
  static ExtendedMatrix exactly(Eigen::MatrixXd values) {
    Eigen::MatrixXd none = Eigen::MatrixXd::Zero(values.rows(), values.cols());
    return {std::move(values), std::move(none)};
  }

  [[nodiscard]] Extended operator()(Index i, Index j = 0) const { return {high(i, j), low(i, j)}; }
  void set(Index i, Index j, Extended value) {
    value = normalised(value);
    high(i, j) = value.high;
    low(i, j) = value.low;
  }
  void add(Index i, Index j, Extended value) { set(i, j, (*this)(i, j) + value); }

  [[nodiscard]] Pair view() const { return {high, low}; }
  [[nodiscard]] Pair block(Index row, Index col, Index height, Index width) const {
    return block_of(view(), row, col, height, width);
  }
};

}  // namespace ridgeback::linalg
