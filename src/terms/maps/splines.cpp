#include <algorithm>
#include <array>

#include "ridgeback/error.hpp"
#include "terms/maps/basis.hpp"

namespace ridgeback::features {
namespace {

constexpr int highest_degree = 10;

/// The B-splines of one column.
class SplineBasis final : public Basis {
 public:
  SplineBasis(const VectorXd& inner, Index degree)
      : degree_(degree), origin_(inner[0]), knots_(inner.size() + 2 * degree) {
    // The first and last gaps repeat outward, as in scikit-learn.
    const Index last = degree + inner.size() - 1;
    knots_.segment(degree, inner.size()) = inner.array() - origin_;
    for (Index k = 1; k <= degree; ++k) {
      knots_[degree - k] = -double(k) * knots_[degree + 1];
      knots_[last + k] = knots_[last] + double(k) * (knots_[last] - knots_[last - 1]);
    }
    inverse_spans_.setZero(degree + 1, knots_.size());
    for (Index k = 1; k < knots_.size(); ++k) {
      for (Index width = 1; width <= std::min(k, degree); ++width) {
        inverse_spans_(width, k) = 1 / (knots_[k] - knots_[k - width]);
      }
    }
    if (!knots_.allFinite() || !inverse_spans_.allFinite() || !std::ranges::is_sorted(knots_)) {
      throw InvalidInput("the splines' knots, from ", inner[0], " to ", inner[inner.size() - 1],
                         ", do not rise in steps that a double can hold; rescale the column");
    }
  }

  [[nodiscard]] Index terms() const override { return knots_.size() - degree_ - 1; }

  [[nodiscard]] std::string name(Index term, const Names& columns) const override {
    return "spline(" + columns[0] + ")[" + std::to_string(term) + "]";
  }

  void write(const MatrixView& x, Range terms, linalg::Scratch& /*scratch*/,
             const linalg::Output& target) const override {
    auto out = on_host(target);
    out.setZero();
    const double* t = knots_.data();
    const Index last = this->terms();
    for (Index i = 0; i < x.rows; ++i) {
      const double value = std::clamp(linalg::doubles(x)[i] - origin_, t[degree_], t[last]);
      // Bisection without branches, to t[span] ≤ value ≤ t[span + 1].
      Index span = degree_;
      for (Index left = last - degree_; left > 1; left -= left / 2) {
        span += t[span + left / 2] <= value ? left / 2 : 0;
      }
      // Cox and de Boor's recurrence, for the degree + 1 splines that are not 0 there.
      std::array<double, highest_degree + 1> splines{1};
      for (Index width = 1; width <= degree_; ++width) {
        double carried = 0;
        for (Index r = 0; r < width; ++r) {
          const Index end = span + r + 1;
          const double share = splines[r] * inverse_spans_(width, end);
          splines[r] = carried + (t[end] - value) * share;
          carried = (value - t[end - width]) * share;
        }
        splines[width] = carried;
      }
      for (Index r = 0; r <= degree_; ++r) {
        const Index j = span - degree_ + r - terms.first;
        if (j >= 0 && j < terms.size) out(i, j) = splines[r];
      }
    }
  }

 private:
  Index degree_;
  double origin_;
  VectorXd knots_;          // From the origin.
  MatrixXd inverse_spans_;  // (width, k): 1/(knot k − knot k−width)
};

}  // namespace

std::unique_ptr<Basis> spline_basis(const TermGroup& group, const Backend& /*backend*/) {
  const MatrixXd& knots = matrix_in(group, "knots", any_size, 1);
  if (group.columns.size() != 1 || knots.size() < 2) {
    throw InvalidInput("a group of splines needs one column and two knots or more");
  }
  return std::make_unique<SplineBasis>(knots, whole_number_in(group, "degree", 0, highest_degree));
}

}  // namespace ridgeback::features
