#include "system/gram_sum.hpp"

namespace ridgeback::engine {
namespace {

constexpr Transform adding{.store = Transform::Store::add};

}  // namespace

GramSum::GramSum(const Backend& backend, Index order, Scalar scalar, int workers)
    : backend_(backend), order_(order), scalar_(scalar), partials_(workers) {}

void GramSum::add(const MatrixView& block, int worker, const MatrixView& upcoming) {
  constexpr Index longest_float_sum = 16;
  Partial& partial = partials_[worker];
  if (partial.recent_blocks == longest_float_sum && scalar_ == float32) {
    flush(partial, partial.exact);
    backend_.set_zero(partial.recent);
  }
  Array& sum = scalar_ == float32 ? partial.recent : partial.exact;
  if (sum.empty()) sum = backend_.zeros(order_, order_, scalar_);
  backend_.add_gram(block, 1, sum, upcoming);
  ++partial.recent_blocks;
}

void GramSum::flush(Partial& partial, Array& exact) const {
  if (exact.empty()) {
    exact = backend_.clone(partial.recent);
  } else {
    backend_.transform(partial.recent, adding, exact);
  }
  partial.recent_blocks = 0;
}

Array GramSum::total() {
  Array sum;
  for (Partial& partial : partials_) {
    if (sum.empty()) {
      sum = partial.exact;
    } else if (!partial.exact.empty()) {
      backend_.transform(partial.exact, adding, sum);
    }
    if (!partial.recent.empty()) flush(partial, sum);
    partial = {};
  }
  return sum;
}

const Array& add_up(const Backend& backend, const std::vector<Array>& sums) {
  for (std::size_t k = 1; k < sums.size(); ++k) backend.transform(sums[k], adding, sums[0]);
  return sums[0];
}

std::vector<Array> zeros_for(const Pass& pass, const Backend& backend, Index rows, Index cols) {
  std::vector<Array> sums(pass.workers());
  for (Array& sum : sums) sum = backend.zeros(rows, cols);
  return sums;
}

}  // namespace ridgeback::engine
