#pragma once

#include "linalg/backend.hpp"

namespace ridgeback::linalg {

/// Turns LAPACK's compact storage of reflectors, one a column, into the vectors themselves.
void spell_out_reflectors(const Output& stored);

/// The orthogonal matrix Q = H₀H₁⋯ with Hₖ = I − τₖvₖvₖᵀ, in the host's memory.
class Reflectors {
 public:
  /// vₖ starts with a 1 in row k + `shift`, and goes on below that in column k of `stored`, which
  /// is overwritten and stays borrowed. `scales` are the τₖ.
  Reflectors(const Backend& backend, const Output& stored, const Eigen::VectorXd& scales,
             Index shift);

  /// vectors ← Q·vectors, or Qᵀ·vectors. They are column-major.
  void apply(const Output& vectors, bool transposed = false) const;
  /// Writes Q over a column-major matrix of zeros, computing in its scalar type.
  void form(const Output& zeros) const;

 private:
  /// Successive reflectors as I + V·T·Vᵀ, on the rows from `first` on.
  struct Block {
    Index first = 0;
    MatrixView v;
    Eigen::MatrixXd t;
  };
  void reflect(const MatrixView& v, const MatrixView& t, const Output& vectors) const;

  const Backend& backend_;
  std::vector<Block> blocks_;
};

}  // namespace ridgeback::linalg
