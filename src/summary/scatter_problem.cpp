#include "summary/scatter_problem.hpp"

#include <cmath>
#include <mutex>
#include <numeric>

#include "data/exact_targets.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/solution.hpp"
#include "system/input.hpp"

namespace ridgeback::engine {
namespace {

/// The rounding of double-double products and their factorisation, on columns of norm 1.
constexpr double extended_noise = 2e-32;

/// L with LLᵀ = half the products, by pivoted Cholesky in double-double. A last column holds the
/// roots of what the terms leave of the targets.
struct Triangle {
  Triangle(const Scatter& scatter, const Backend& backend)
      : lower(ExtendedMatrix::zeros(scatter.unit.size(), scatter.terms() + 1)),
        columns(scatter.unit.size()),
        places(scatter.unit.size()) {
    const Index d = scatter.terms(), size = scatter.unit.size();
    const VectorXd whole = scatter.diagonal() / 2;
    const auto half = [&](Index i, Index j) {
      const Extended product = scatter.product(i, j);
      return Extended{product.high / 2, product.low / 2};
    };
    std::iota(columns.begin(), columns.end(), 0);
    ExtendedMatrix left = ExtendedMatrix::zeros(size, 1), negated = ExtendedMatrix::zeros(d, 1);
    for (Index c = 0; c < size; ++c) left.set(c, 0, half(c, c));
    const auto share = [&](Index c) { return whole[c] > 0 ? left.high(c) / whole[c] : 0; };
    for (Index j = 0; j < std::min(d, scatter.rows); ++j) {
      const Index best =
          std::ranges::max_element(columns.begin() + j, columns.begin() + d, {}, share) -
          columns.begin();
      // The rank is the engine's to decide; this is well below what it keeps.
      if (!(share(columns[best]) > std::pow(rank_threshold(float64) / 2, 2))) break;
      std::swap(columns[j], columns[best]);
      lower.high.row(j).swap(lower.high.row(best));
      lower.low.row(j).swap(lower.low.row(best));
      pivots.push_back(share(columns[j]));
      for (Index k = 0; k < j; ++k) negated.set(k, 0, -lower(j, k));
      const Extended inverse = inverse_root(left(columns[j]));
      lower.set(j, j, left(columns[j]) * inverse);
      const Index below = size - j - 1;
      Pass(backend, below, below * j < 50'000 ? below : 1 + below / backend.workers())
          .run([&](Range some, int) {
            const Index first = j + 1 + some.first, end = first + some.size;
            for (Index i = first; i < end; ++i) lower.set(i, j, half(columns[i], columns[j]));
            backend.multiply_extended(lower.block(first, 0, some.size, j),
                                      negated.block(0, 0, j, 1),
                                      lower.block(first, j, some.size, 1));
            for (Index i = first; i < end; ++i) {
              lower.set(i, j, lower(i, j) * inverse);
              left.add(columns[i], 0, -(lower(i, j) * lower(i, j)));
            }
          });
    }
    for (Index c = 0; c < size; ++c) {
      places[columns[c]] = c;
      if (c >= d) lower.high(c, d) = std::sqrt(std::max(left.high(c), 0.0));
      if (!(share(c) > -0.01))
        throw InvalidInput("the summary's products are not those of any rows; make it again");
    }
  }

  ExtendedMatrix lower;
  std::vector<Index> columns;  // The scatter's, in the order of L's rows.
  std::vector<Index> places;   // The inverse of that order.
  std::vector<double> pivots;  // On columns of norm 1.
};

std::shared_ptr<const Centred> centred_for(Scatter scatter, const Objective& objective) {
  if (scatter.rows == 0) {
    throw InvalidInput("the summary has no rows of positive weight; a fit needs at least one");
  }
  check_penalty_factors(objective.penalty_factors, double(scatter.terms()));
  return std::make_shared<Centred>(std::move(scatter), objective.fit_intercept);
}

}  // namespace

/// The rows of Lᵀ and of −Lᵀ, whose means are 0. They are in the engine's units, and are made when
/// first read, which a well-conditioned problem never needs.
class FactorRows final : public data::ExactTargets {
 public:
  FactorRows(std::shared_ptr<const Centred> centred, std::shared_ptr<const Backend> backend)
      : centred_(std::move(centred)), scatter_(centred_->scatter), backend_(std::move(backend)) {}

  [[nodiscard]] Shape shape() const override {
    return {.rows = 2 * (scatter_.terms() + 1),
            .terms = scatter_.terms(),
            .targets = scatter_.targets(),
            .scalar = scatter_.scalar,
            .first_unscaled = scatter_.first_unscaled};
  }
  Pair terms(Range rows, Range terms, data::Buffers& buffers) const override {
    return read(rows, terms, buffers.terms);
  }
  Pair exact_targets(Range rows, Range targets, data::Buffers& buffers) const override {
    return read(rows, {scatter_.terms() + targets.first, targets.size}, buffers.targets);
  }
  MatrixView weights(Range /*rows*/, data::Buffers& /*buffers*/) const override { return {}; }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(
      std::vector<Index> /*rows*/) const override {
    throw std::logic_error("a summary has no rows to choose from");
  }
  [[nodiscard]] std::string name_term(Index /*row*/, Index term) const override {
    return "the summary of feature " + std::to_string(term);
  }
  [[nodiscard]] Index original_row(Index row) const override { return row; }

  /// Empty if the rows were never read.
  [[nodiscard]] std::vector<double> pivots() const {
    const std::lock_guard lock(mutex_);
    return triangle_ ? triangle_->pivots : std::vector<double>();
  }

 private:
  const Triangle& triangle() const {
    const std::lock_guard lock(mutex_);
    if (!triangle_) triangle_.emplace(scatter_, *backend_);
    return *triangle_;
  }

  Pair read(Range rows, Range cols, Scratch& scratch) const {
    const Triangle& factor = triangle();
    const MatrixView both = scratch.get(*backend_, rows.size, 2 * cols.size);
    const Pair block{both.middle_cols(0, cols.size), both.middle_cols(cols.size, cols.size)};
    for (Index i = 0; i < rows.size; ++i) {
      const Index row = rows.first + i;
      for (Index j = 0; j < cols.size; ++j) {
        const Extended value = factor.lower(factor.places[cols.first + j], row / 2);
        doubles(block.high)[i + j * both.col_stride] = row % 2 == 0 ? value.high : -value.high;
        doubles(block.low)[i + j * both.col_stride] = row % 2 == 0 ? value.low : -value.low;
      }
    }
    return block;
  }

  std::shared_ptr<const Centred> centred_;
  const Scatter& scatter_;
  std::shared_ptr<const Backend> backend_;
  mutable std::mutex mutex_;
  mutable std::optional<Triangle> triangle_;
};

ScatterProblem::ScatterProblem(Scatter scatter, const Objective& objective,
                               const Execution& execution)
    : objective_(objective), centred_(centred_for(std::move(scatter), objective)), rows_([&] {
        const Scatter& all = centred_->scatter;
        const auto backend = linalg::make_backend(
            execution, std::pow(double(all.terms()), 2) * double(all.unit.size()));
        factor_ = std::make_shared<FactorRows>(centred_, backend);
        Rows rows(backend, factor_);
        rows.positive_rows = all.rows;
        rows.weight_unit = all.weight_unit;
        rows.total_weight = all.weight;
        rows.total_squared_weight = all.squared_weight;
        return rows;
      }()) {}

System ScatterProblem::system(VectorXd scales) const {
  System system(rows_, objective_, *centred_, std::move(scales));
  const auto as_they_are = [&](Index count) {
    return Packing(system.backend(), VectorXd::Zero(count), VectorXd::Zero(count),
                   VectorXd::Ones(count));
  };
  system.x_packing = as_they_are(rows_.terms);
  system.y_packing = as_they_are(rows_.targets);
  return system;
}

void ScatterProblem::qualify(Fit& fit) const {
  const Promise promised = promise(rows_.scalar);
  double error = centred_->scatter.error, in_fit = 0;
  const std::vector<double> pivots = factor_->pivots();
  if (const Index rank = std::min<Index>(fit.rank, std::ssize(pivots)); rank > 0) {
    // A penalty lifts each scaled eigenvalue by at least its share of the largest column.
    const VectorXd sizes = centred_->x.spread.cwiseProduct(centred_->x.unit);
    const double factor =
        objective_.penalty_factors.size() > 0 ? objective_.penalty_factors.minCoeff() : 1;
    const VectorXd relative = (fit.term_deviations.array() * double(objective_.standardize) > 0)
                                  .select(sizes.cwiseQuotient(fit.term_deviations), sizes);
    const double lift = factor * fit.model.lambdas.minCoeff() / std::pow(relative.maxCoeff(), 2);
    in_fit = extended_noise / (pivots[rank - 1] + lift);
    // The least norm magnifies the error of a dependency by the ratio of its terms' sizes.
    // Which terms those are is not known here, so only an error that is already large counts.
    const double least = (relative.array() > 0).select(relative, relative.maxCoeff()).minCoeff();
    if (rank < sizes.size() && in_fit > 1e-22)
      in_fit *= std::min(100 * relative.maxCoeff() / least, 1e11);
    error = std::max(error, in_fit);
  }
  if (fit.report.accuracy_warning.empty())
    fit.report.accuracy_warning =
        accuracy_warning("the coefficients", error, promised.coefficients);
  if (!fit.selection) return;
  // The products' rounding reaches each residual through its fitted value, and their sum of squares
  // by subtraction. Leave-one-out reads its residuals off the rows.
  Curve& curve = fit.selection->curve;
  const double in_squares = curve.criterion == Criterion::leave_one_out ? 0 : extended_noise;
  const auto warning_for = [&](const Eigen::ArrayXd& scores) -> std::string {
    const double least =
        std::max(in_squares / promised.validation, std::pow(in_fit / promised.validation, 2));
    if (curve.score != Score::squared_error ||
        !(scores < least * fit.target_variances.array()).any())
      return {};
    return "the fit is so nearly exact that a summary has too few digits for the smallest scores";
  };
  if (curve.accuracy_warning.empty())
    curve.accuracy_warning = warning_for(curve.scores.colwise().minCoeff());
  // Scores within the rounding of y have no digits to lose.
  const Eigen::ArrayXd rounding = std::pow(epsilon(rows_.scalar), 2) * fit.target_variances;
  if (fit.report.accuracy_warning.empty())
    fit.report.accuracy_warning = warning_for(fit.selection->scores.array().max(1e8 * rounding));
}

}  // namespace ridgeback::engine
