// The summary of a union of rows, from the summaries of its parts.

#include <cmath>

#include "ridgeback/error.hpp"
#include "system/scatter.hpp"

namespace ridgeback::engine {
namespace {

/// What takes each column to a new unit. A constant column's own unit means nothing.
VectorXd factors_to(const Scatter& scatter, const VectorXd& unit) {
  return (scatter.diagonal().array() > 0).select(scatter.unit.cwiseQuotient(unit), 0);
}

/// Calls visit(member, column, first row, factors of its rows) for each stored run of products.
template <class Visit>
void visit_runs(const Scatter& shape, const VectorXd& factors, double scale, Visit visit) {
  VectorXd run(factors.size());
  for (Index j = 0; j < shape.terms(); ++j) {
    const Index length = factors.size() - j;
    run.head(length) = factors.tail(length) * (factors[j] * scale);
    visit(&Scatter::products, j, j, run.head(length));
  }
  run.head(shape.targets()) = factors.tail(shape.targets()).cwiseAbs2() * scale;
  visit(&Scatter::squares, 0, 0, run.head(shape.targets()));
}

void add_products(Scatter& sum, const Scatter& other) {
  const auto add_run = [&](auto member, Index j, Index first, const auto& factors) {
    ExtendedMatrix& to = sum.*member;
    const ExtendedMatrix& from = other.*member;
    if (!sum.has_low_parts()) {
      to.high.col(j).tail(factors.size()) +=
          from.high.col(j).tail(factors.size()).cwiseProduct(factors);
      return;
    }
    for (Index i = 0; i < factors.size(); ++i) {
      const Extended value = from(first + i, j);
      to.add(first + i, j, {value.high * factors[i], value.low * factors[i]});
    }
  };
  visit_runs(other, factors_to(other, sum.unit), other.weight_unit / sum.weight_unit, add_run);
}

/// factor · values/unit
ExtendedMatrix in_units(ExtendedMatrix values, const VectorXd& unit, Extended factor) {
  for (Index j = 0; j < unit.size(); ++j)
    values.set(j, 0, Extended{values.high(j) / unit[j], values.low(j) / unit[j]} * factor);
  return values;
}

VectorXd units_for(const VectorXd& range, const VectorXd& otherwise) {
  return (range.array() > 0).select(range.unaryExpr(&power_of_two), otherwise);
}

Centred merged(const std::vector<const System*>& parts, bool fit_intercept) {
  Scatter whole;
  for (const System* part : parts) {
    whole.rows == 0 ? void(whole = Scatter::of(*part)) : whole.merge(Scatter::of(*part));
  }
  return {std::move(whole), fit_intercept};
}

}  // namespace

Scatter Scatter::of(const System& system) {
  const Rows& rows = system.rows;
  const Index d = rows.terms, t = rows.targets;
  Scatter scatter{.rows = rows.positive_rows,
                  .weight_unit = rows.weight_unit,
                  .weight = rows.total_weight,
                  .squared_weight = rows.total_squared_weight,
                  .scalar = rows.scalar,
                  .means = ExtendedMatrix::zeros(d + t, 1),
                  .unit = VectorXd(d + t),
                  .products = {MatrixXd(d + t, d)},
                  .squares = {system.y.deviation.cwiseAbs2() * rows.total_weight}};
  scatter.unit << system.x.unit, system.y.unit;
  for (Index j = 0; j < d + t; ++j) {
    const Columns& side = j < d ? system.x : system.y;
    scatter.means.set(j, 0, {side.shift[j < d ? j : j - d], side.offset[j < d ? j : j - d]});
  }
  system.backend().copy(system.gram, scatter.products.high.topRows(d));
  system.backend().copy(system.right.transposed(), scatter.products.high.bottomRows(t));
  return scatter;
}

VectorXd Scatter::diagonal() const {
  VectorXd all(unit.size());
  all << products.high.diagonal(), squares.high;
  return all.cwiseMax(0.0);
}

VectorXd Scatter::deviations() const {
  return (diagonal() / weight).cwiseSqrt().cwiseProduct(unit);
}

void Scatter::change_units(const VectorXd& new_unit, double new_weight_unit) {
  if (new_unit == unit && new_weight_unit == weight_unit) return;
  const double scale = weight_unit / new_weight_unit;
  const auto scale_run = [&](auto member, Index j, Index /*first*/, const auto& factors) {
    (this->*member).high.col(j).tail(factors.size()).array() *= factors.array();
    if (has_low_parts()) (this->*member).low.col(j).tail(factors.size()).array() *= factors.array();
  };
  visit_runs(*this, factors_to(*this, new_unit), scale, scale_run);
  unit = new_unit;
  weight_unit = new_weight_unit;
  weight *= scale;
  squared_weight *= scale * scale;
}

void Scatter::add_outer(const ExtendedMatrix& v) {
  const Backend& host = linalg::plain_backend(Device::cpu);
  for (Index j = 0; j < terms(); ++j) {
    const Index length = unit.size() - j;
    if (has_low_parts()) {
      host.multiply_extended(v.block(j, 0, length, 1), v.block(j, 0, 1, 1),
                             products.block(j, j, length, 1));
    } else {
      products.high.col(j).tail(length) += v.high(j) * v.high.bottomRows(length);
    }
  }
  for (Index k = 0; k < targets(); ++k) {
    const Extended square = v(terms() + k) * v(terms() + k);
    has_low_parts() ? squares.add(k, 0, square) : void(squares.high(k) += square.high);
  }
}

// Each part's products about its own means, plus W₁W₂/W times those of the gap between the means.
// No term cancels, so no direction loses more than it had lost in a part.
void Scatter::merge(const Scatter& other) {
  if (other.rows == 0) return;
  if (rows == 0) {
    *this = other;
    return;
  }
  const double common_unit = std::max(weight_unit, other.weight_unit);
  const double their_scale = other.weight_unit / common_unit;
  const double mine = weight * (weight_unit / common_unit), theirs = other.weight * their_scale;
  const double total = mine + theirs;
  if (!std::isfinite(total * common_unit))
    throw InvalidInput("the weights' sum overflows; rescale them");
  ExtendedMatrix gap = other.means;
  for (Index j = 0; j < unit.size(); ++j) gap.add(j, 0, -means(j));
  if (!gap.high.allFinite())
    throw InvalidInput("the data holds values whose differences overflow; rescale them");

  const Extended inverse = inverse_root(linalg::exact_sum(mine, theirs));
  const Extended lighter_share = Extended{std::min(mine, theirs)} * inverse * inverse;
  const Extended root = root_of(lighter_share * Extended{std::max(mine, theirs)});
  const VectorXd range = (gap.high.col(0).cwiseAbs() * (root.high * inverse.high))
                             .cwiseMax(deviations() * std::sqrt(mine / total))
                             .cwiseMax(other.deviations() * std::sqrt(theirs / total));
  change_units(units_for(range, unit), common_unit);
  add_products(*this, other);
  add_outer(in_units(gap, unit, root));
  // From the heavier part's means, as the lighter one's share keeps its digits.
  if (theirs > mine) means = other.means;
  const Extended step = theirs > mine ? -lighter_share : lighter_share;
  for (Index j = 0; j < unit.size(); ++j) means.add(j, 0, gap(j) * step);
  rows += other.rows;
  weight = total;
  squared_weight += other.squared_weight * their_scale * their_scale;
  if (other.scalar == float64) scalar = float64;
  error = std::max(error, other.error);
}

Centred::Centred(Scatter about_means, bool fit_intercept) : scatter(std::move(about_means)) {
  const ExtendedMatrix& means = scatter.means;
  if (!fit_intercept) {
    const VectorXd range = scatter.deviations().cwiseMax(means.high.col(0).cwiseAbs());
    scatter.change_units(units_for(range, scatter.unit), scatter.weight_unit);
  }
  const VectorXd variances = scatter.diagonal() / scatter.weight;
  const auto columns = [&](Index first, Index count) {
    const VectorXd unit = scatter.unit.segment(first, count);
    return Columns::from_moments(means.high.middleRows(first, count), unit,
                                 means.low.middleRows(first, count).cwiseQuotient(unit),
                                 variances.segment(first, count), fit_intercept);
  };
  x = columns(0, scatter.terms());
  y = columns(scatter.terms(), scatter.targets());
  if (!fit_intercept)
    scatter.add_outer(in_units(means, scatter.unit, root_of(Extended{scatter.weight})));
}

System::System(const Rows& all_rows, const Objective& objective, const Centred& summary,
               VectorXd scales)
    : rows(all_rows), objective(objective), x(summary.x), y(summary.y), scales(std::move(scales)) {
  const MatrixXd& products = summary.scatter.products.high;
  gram = backend().clone(products.topRows(rows.terms));
  right = backend().clone(MatrixView(products.bottomRows(rows.targets)).transposed());
  if (const double ratio = summary.scatter.weight_unit / rows.weight_unit; ratio != 1) {
    const Array ratios = backend().clone(VectorXd::Constant(rows.terms, ratio).eval());
    for (const Array& sums : {gram, right})
      backend().transform(sums, {.row_scale = doubles(ratios)}, sums);
  }
  adopt_columns();
  gram_diagonal = backend().download(linalg::diagonal(gram));
}

System::System(const Rows& all_rows, const Objective& objective,
               const std::vector<const System*>& parts)
    : System(all_rows, objective, merged(parts, objective.fit_intercept)) {}

}  // namespace ridgeback::engine
