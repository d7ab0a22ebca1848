#pragma once

// A symmetric matrix as Q·B·Qᵀ with B block tridiagonal, in the host's memory.
//
// An eigensystem makes B diagonal, at three to four times the cost: half of LAPACK's reduction
// waits for memory, while this one is all matrix products. B + αI still factors in linear time.

#include <optional>

#include "linalg/reflectors.hpp"

namespace ridgeback::linalg {

class BlockTridiagonal {
 public:
  /// The blocks' order. Wide ones speed up the reduction, and make each α dearer.
  static Index width_for(Index order);

  /// Reads the lower triangle.
  BlockTridiagonal(const Backend& backend, const MatrixView& matrix);

  [[nodiscard]] const Reflectors& q() const { return q_; }
  /// B·vectors
  [[nodiscard]] Eigen::MatrixXd times(const Eigen::MatrixXd& vectors) const;

 private:
  friend class ShiftedInverse;
  Reflectors reduce(const Backend& backend, const MatrixView& matrix);

  Index width_;
  Scratch memory_;
  /// Block row J of B is (beside_[J], diagonal_[J], beside_[J + 1]ᵀ). beside_[0] has no columns.
  std::vector<Eigen::MatrixXd> diagonal_, beside_;
  Reflectors q_;
};

/// scale·(B + αI)⁻¹ = SᵀS, where s = S·y follows from s_J = own[J]ᵀ·y_J + carried[J]ᵀ·s_(J−1).
class ShiftedInverse {
 public:
  /// Absent unless B + αI is positive definite.
  static std::optional<ShiftedInverse> of(const BlockTridiagonal& b, double alpha, double scale);

  [[nodiscard]] Eigen::MatrixXd times(Eigen::MatrixXd vectors) const;
  [[nodiscard]] double trace() const;
  [[nodiscard]] double log_determinant() const;
  /// The diagonal of rows·SᵀS·rowsᵀ, computed in the scalar type of the column-major `rows`.
  [[nodiscard]] Eigen::VectorXd forms(const Backend& backend, const MatrixView& rows) const;

 private:
  std::vector<Eigen::MatrixXd> own_, carried_;
};

}  // namespace ridgeback::linalg
