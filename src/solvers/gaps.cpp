#include "solvers/gaps.hpp"

#include <cmath>
#include <map>

#include "solvers/direct/solution.hpp"
#include "system/input.hpp"
#include "validation/tuning.hpp"

namespace ridgeback::engine {
namespace gaps {

using Eigen::indexing::all;

/// A curve's table at other penalties: linear in log α between its points, and level beyond them.
MatrixXd resampled(const MatrixXd& table, const VectorXd& rising, const VectorXd& alphas) {
  if (rising.size() == alphas.size() && rising == alphas) return table;
  MatrixXd result(alphas.size(), table.cols());
  for (Index l = 0; l < alphas.size(); ++l) {
    const Index next = std::ranges::lower_bound(rising, alphas[l]) - rising.begin();
    const Index low = std::max<Index>(next - 1, 0), high = std::min(next, rising.size() - 1);
    const double share =
        low == high ? 0 : std::log(alphas[l] / rising[low]) / std::log(rising[high] / rising[low]);
    result.row(l) = (1 - share) * table.row(low) + share * table.row(high);
  }
  return result;
}

/// The targets, sorted by their gaps. A gap is a row of weight 0.
class Patterns {
 public:
  Patterns(const Data& data, const Options& options)
      : data_(data),
        rows_(checked_rows(data, options.objective, options.execution)),
        weights_(data.weights.empty() ? VectorXd::Ones(data.y.rows).eval()
                                      : VectorXd(data.weights.to_eigen())) {
    if (!options.tuning.folds.splits.empty()) options.tuning.folds.check(data.y.rows);
    for (Index k = 0; k < data.y.cols; ++k) {
      const VectorXd y = data.y.middle_cols(k, 1).to_eigen();
      std::vector<Index> key;
      for (Index i = 0; i < y.size(); ++i) {
        if (std::isinf(y[i])) throw InvalidInput("y[", i, ", ", k, "] is infinite; give a number, or NaN for a gap");
        if (std::isnan(y[i]) || weights_[i] == 0) key.push_back(i);
      }
      const bool has_rows = y.size() - std::ssize(key) > Index{options.penalty.values.empty()};
      (has_rows ? targets_[key] : empty_).push_back(k);
    }
    if (targets_.empty()) throw InvalidInput("y is NaN nearly throughout; give some target two values or more");
  }

  [[nodiscard]] const Rows& rows() const { return rows_; }

  /// Each pattern's own fit, joined. Without a grid, the curve is interpolated from theirs.
  [[nodiscard]] Fit fit(const Options& options) const {
    const Index count = rows_.targets;
    const VectorXd zeros = VectorXd::Zero(count), unknown = VectorXd::Constant(count, NAN);
    Fit whole{.rows = rows_.positive_rows, .total_weight = rows_.user_weight(), .rank = Fit::unknown_rank,
              .target_variances = zeros, .degrees_of_freedom = zeros};
    Model& model = whole.model;
    model.coefficients = linalg::plain_backend(Device::cpu).zeros(rows_.terms, count, rows_.scalar);
    model.intercepts = unknown;
    model.alphas = model.lambdas = zeros;
    model.degree = options.objective.degree;
    model.map = options.objective.map;
    std::vector<Selection> selections;
    for (const auto& [missing, targets] : targets_) {
      Fit part = fit_pattern(missing, targets, options);
      for (Index k = 0; k < std::ssize(targets); ++k) {
        linalg::plain_backend(Device::cpu).copy(part.model.coefficients.middle_cols(k, 1),
                                                model.coefficients.middle_cols(targets[k], 1));
      }
      model.intercepts(targets) = part.model.intercepts;
      model.alphas(targets) = part.model.alphas;
      model.lambdas(targets) = part.model.lambdas;
      whole.target_variances(targets) = part.target_variances;
      if (part.degrees_of_freedom.size() == 0) whole.degrees_of_freedom.resize(0);
      if (whole.degrees_of_freedom.size() > 0) whole.degrees_of_freedom(targets) = part.degrees_of_freedom;
      whole.term_deviations = part.term_deviations;
      if (whole.report.accuracy_warning.empty()) whole.report = part.report;
      if (part.selection) selections.push_back(*std::move(part.selection));
    }
    model.alphas(empty_).setConstant(model.alphas.maxCoeff());
    model.lambdas(empty_).setConstant(model.lambdas.maxCoeff());
    if (!selections.empty()) whole.selection = joined(selections, options.tuning.grid.values.empty());
    return whole;
  }

 private:
  [[nodiscard]] Fit fit_pattern(const std::vector<Index>& missing, const std::vector<Index>& targets,
                                Options options) const {
    MatrixXd y(data_.y.rows, targets.size());
    for (Index k = 0; k < y.cols(); ++k) y.col(k) = data_.y.middle_cols(targets[k], 1).to_eigen();
    y(missing, all).setZero();
    VectorXd weights = weights_;
    weights(missing).setZero();
    std::vector<double>& penalties = options.penalty.values;
    if (penalties.size() > 1) {
      const VectorXd own = VectorXd::Map(penalties.data(), std::ssize(penalties))(targets);
      penalties.assign(own.begin(), own.end());
    }
    options.objective.may_factor_coefficients = false;
    std::vector<Split>& splits = options.tuning.folds.splits;
    const Index fewest_tested = options.tuning.score == Score::r2 || options.tuning.score == Score::correlation ? 2 : 1;
    const bool had_folds = !splits.empty();
    std::erase_if(splits, [&](const Split& split) {
      return weights(split.train).sum() == 0 || (weights(split.test).array() > 0).count() < fewest_tested;
    });
    if (had_folds && splits.empty()) {
      throw InvalidInput("no fold has values of target ", targets[0],
                         " (counting from 0) both to fit and to test; take other folds, or drop that target");
    }
    return ridgeback::fit({data_.x, y, weights}, options);
  }

  /// An empty target has zeros, which leave the choice of a shared penalty as it is.
  [[nodiscard]] Selection joined(const std::vector<Selection>& parts, bool searched) const {
    const Index count = rows_.targets;
    const VectorXd zeros = VectorXd::Zero(count);
    Selection whole{parts[0].curve, zeros, zeros, zeros, zeros, std::vector(count, Edge::inside)};
    Curve& curve = whole.curve;
    if (searched) {
      double low = INFINITY, high = 0;
      for (const Selection& part : parts) {
        low = std::min(low, part.curve.alphas.minCoeff());
        high = std::max(high, part.curve.alphas.maxCoeff());
      }
      const Index points = std::lround(4 * std::log10(high / low)) + 2;
      curve.alphas = Eigen::ArrayXd::LinSpaced(points, std::log(low), std::log(high)).exp();
    }
    curve.lambdas = curve.alphas / rows_.user_weight();
    curve.scores = curve.standard_errors = MatrixXd::Zero(curve.alphas.size(), count);
    for (auto part = parts.begin(); const auto& [missing, targets] : targets_) {
      const Curve& own = part->curve;
      curve.scores(all, targets) = resampled(own.scores, own.alphas, curve.alphas);
      curve.standard_errors(all, targets) = resampled(own.standard_errors, own.alphas, curve.alphas);
      for (const auto member : {&Selection::scores, &Selection::standard_errors, &Selection::best_lambdas, &Selection::one_se_lambdas})
        (whole.*member)(targets) = *part.*member;
      for (std::size_t k = 0; k < targets.size(); ++k) whole.edges[targets[k]] = part->edges[k];
      ++part;
    }
    return whole;
  }

  const Data& data_;
  Rows rows_;
  VectorXd weights_;
  std::map<std::vector<Index>, std::vector<Index>> targets_;  // By the rows that they lack.
  std::vector<Index> empty_;
};

}  // namespace gaps

bool has_gaps(const Data& data) {
  const MatrixView& y = data.y;
  return y.cols > 1 && y.data != nullptr && y.device == Device::cpu && data.x.device == Device::cpu &&
         column_sums(linalg::plain_backend(Device::cpu), y).col(0).hasNaN();
}

Fit fit_with_gaps(const Data& data, const Options& options) {
  const gaps::Patterns patterns(data, options);
  if (!options.penalty.values.empty()) {
    static_cast<void>(alphas_by_target(patterns.rows(), options.penalty));  // Checks their number.
    return patterns.fit(options);
  }
  // One alpha is another λ for each pattern.
  Options own = options;
  Penalties& grid = own.tuning.grid;
  const auto set_grid = [&](const VectorXd& alphas) { grid = Penalties::alpha({alphas.begin(), alphas.end()}); };
  const bool searches = grid.values.empty();
  if (!searches) set_grid(user_alphas(patterns.rows(), grid));
  Fit fit = patterns.fit(own);
  if (options.tuning.per_target) return fit;
  if (searches) {
    // The interpolated curve shows where to look, and a grid there gives exact scores.
    const Curve& rough = fit.selection.value().curve;
    const double middle = best_point(rough, false).alphas[0];
    set_grid(middle * Eigen::pow(10.0, Eigen::ArrayXd::LinSpaced(25, -1, 2)));
    fit = patterns.fit(own);
  }
  fit = fit_at_best(std::move(fit.selection.value().curve), own.tuning, [&](const VectorXd& alphas) {
    own.penalty = Penalties::alpha({alphas[0]});
    return patterns.fit(own);
  });
  if (searches) std::ranges::fill(fit.selection.value().edges, Edge::inside);
  return fit;
}

}  // namespace ridgeback::engine
