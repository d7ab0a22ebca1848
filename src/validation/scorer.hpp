#pragma once

#include "system/columns.hpp"
#include "validation/bands.hpp"

namespace ridgeback::engine {

/// Sums over rows for each penalty and target: the three of a linalg::Loss, in rows 3l to 3l + 2.
using ErrorSums = MatrixXd;

/// The errors e = (y + U·diag(G[:, l])·C)·(1 + inflation) of every penalty l and target, reduced
/// tile by tile while they are in cache. Leave-one-out and folds differ only in what they feed it.
struct Scorer {
  /// What one worker knows of a block of rows.
  struct Block {
    MatrixView operand;    ///< U, or X if `basis` is folded into the products.
    MatrixView inflation;  ///< rows × penalties, or empty.
    const double* weights = nullptr;
    /// Column-major X times the folded factors, in place of the operand; or empty.
    MatrixView corrections;
  };

  /// The rows to score. Each worker's calls come from one thread at a time.
  class Feed {
   public:
    virtual ~Feed() = default;
    /// Told first, if `basis` is folded in, of the factors that multiply X.
    virtual void expect(const MatrixView& /*factors*/) {}
    virtual Block prepare(Range rows, int worker) = 0;
    /// Column-major y for some targets, in the scorer's scalar type; empty for 0.
    virtual MatrixView targets(Range rows, Range targets, int worker) = 0;
  };

  /// Whether products for so few columns are cheaper than rotating the rows.
  static bool folds_basis(Index penalties, Index targets, Index directions);

  [[nodiscard]] ErrorSums run(Index rows, Feed& feed) const;

  const Backend& backend;
  Scalar scalar = float64;
  MatrixView projections;  ///< C
  MatrixView basis;        ///< In double, with U = X·basis; empty if the operand is U.
  Bands filter;
  /// Penalty k goes with target k alone, and the sums have a single penalty.
  bool paired = false;
  linalg::Loss loss = linalg::Loss::squared;
  /// If given, receives every error: rows × (penalties · targets), on the host.
  MatrixXd* errors = nullptr;
};

}  // namespace ridgeback::engine
