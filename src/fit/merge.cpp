// The summary of a union of rows, from the summaries of its parts.

#include <cmath>

#include "fit/system.hpp"

namespace ridgeback::engine {
namespace {

struct Merged {
  Columns columns;
  MatrixXd gaps;  ///< From the union's mean to each part's, in the union's units: columns × parts.
  VectorXd means;
};

Merged merge(const std::vector<const System*>& parts, Columns System::* which,
             const VectorXd& shares, bool centred) {
  Index heaviest = 0;
  shares.maxCoeff(&heaviest);
  const VectorXd& shift = (parts[heaviest]->*which).shift;
  Merged merged{.gaps = MatrixXd(shift.size(), shares.size())};
  VectorXd range = centred ? VectorXd::Zero(shift.size()) : shift.cwiseAbs().eval();
  for (Index p = 0; p < shares.size(); ++p) {
    const Columns& part = parts[p]->*which;
    merged.gaps.col(p) = (part.shift - shift) + part.offset;
    range = range.cwiseMax(merged.gaps.col(p).cwiseAbs())
                .cwiseMax(part.deviation.cwiseProduct(part.unit));
  }
  const VectorXd unit =
      (range.array() > 0).select(range.unaryExpr(&power_of_two), (parts[heaviest]->*which).unit);
  merged.gaps = unit.cwiseInverse().asDiagonal() * merged.gaps;
  const VectorXd drift = merged.gaps.lazyProduct(shares);
  merged.gaps.colwise() -= drift;
  VectorXd variance = merged.gaps.cwiseAbs2().lazyProduct(shares);
  for (Index p = 0; p < shares.size(); ++p) {
    const Columns& part = parts[p]->*which;
    variance += shares[p] * part.deviation.cwiseProduct(part.unit).cwiseQuotient(unit).cwiseAbs2();
  }
  merged.means = shift.cwiseQuotient(unit) + drift;
  merged.columns = Columns::from_moments(shift, unit, drift, variance, centred);
  return merged;
}

}  // namespace

System::System(const Rows& all_rows, const Objective& objective,
               const std::vector<const System*>& parts)
    : rows(all_rows), objective(objective) {
  VectorXd weights(parts.size());
  for (Index p = 0; p < weights.size(); ++p) {
    weights[p] = parts[p]->rows.total_weight * (parts[p]->rows.weight_unit / rows.weight_unit);
  }
  const bool centred = objective.fit_intercept;
  const Merged terms = merge(parts, &System::x, weights / rows.total_weight, centred);
  const Merged targets = merge(parts, &System::y, weights / rows.total_weight, centred);
  x = terms.columns;
  y = targets.columns;

  // Each part's products about its own mean, plus those of the means about the union's centre.
  const auto between = [&](const Merged& merged) {
    MatrixXd result(merged.gaps.rows(), weights.size() + 1);
    result << merged.gaps * weights.cwiseSqrt().asDiagonal(),
        merged.means * (centred ? 0 : std::sqrt(rows.total_weight));
    return backend().clone(result);
  };
  const Array term_means = between(terms);
  gram = backend().zeros(rows.terms, rows.terms);
  backend().add_gram(term_means.transposed(), 1, gram, {});
  right = backend().product(term_means, between(targets).transposed());
  for (const System* part : parts) {
    const double root = std::sqrt(part->rows.weight_unit / rows.weight_unit);
    const Array down = backend().clone((root * part->x.unit.cwiseQuotient(x.unit)).eval());
    const Array across = backend().clone((root * part->y.unit.cwiseQuotient(y.unit)).eval());
    constexpr auto add = Transform::Store::add;
    backend().transform(part->gram,
                        {.column_scale = doubles(down), .row_scale = doubles(down), .store = add},
                        gram);
    backend().transform(part->right,
                        {.column_scale = doubles(across), .row_scale = doubles(down), .store = add},
                        right);
  }
  adopt_columns();
  gram_diagonal = backend().download(linalg::diagonal(gram));
}

}  // namespace ridgeback::engine
