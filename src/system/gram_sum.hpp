#pragma once

#include "system/rows.hpp"

namespace ridgeback::engine {

/// The lower triangle of Σ blockᵀ·block, kept for each worker and added up in a fixed order.
/// Float products are moved into double before they grow long enough to lose digits.
class GramSum {
 public:
  GramSum(const Backend& backend, Index order, Scalar scalar, int workers);
  void add(const MatrixView& block, int worker, const MatrixView& upcoming = {});
  /// Ends the sum.
  [[nodiscard]] Array total();

 private:
  struct alignas(64) Partial {
    Array exact, recent;
    Index recent_blocks = 0;
  };
  void flush(Partial& partial, Array& exact) const;

  const Backend& backend_;
  Index order_;
  Scalar scalar_;
  std::vector<Partial> partials_;
};

/// Adds up the workers' sums, into the first.
const Array& add_up(const Backend& backend, const std::vector<Array>& sums);

/// One zero matrix for each worker.
std::vector<Array> zeros_for(const Pass& pass, const Backend& backend, Index rows, Index cols);

}  // namespace ridgeback::engine
