#include "solvers/gaps.hpp"

#include <cmath>
#include <map>

#include "solvers/direct/solution.hpp"
#include "system/input.hpp"
#include "validation/outlying_rows.hpp"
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

/// Those with rows of positive weight both to fit and to score.
Folds usable_folds(const Tuning& tuning, const VectorXd& weights) {
  const Index fewest = tuning.score == Score::r2 || tuning.score == Score::correlation ? 2 : 1;
  Folds folds;
  std::ranges::copy_if(tuning.folds.splits, std::back_inserter(folds.splits),
                       [&](const Split& split) {
                         return weights(split.train).sum() > 0 &&
                                (weights(split.test).array() > 0).count() >= fewest;
                       });
  return folds;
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
        if (std::isinf(y[i]))
          throw InvalidInput("y[", i, ", ", k, "] is infinite; give a number, or NaN for a gap");
        if (std::isnan(y[i]) || weights_[i] == 0) key.push_back(i);
      }
      targets_[key].push_back(k);
    }
    std::erase_if(targets_, [&](const auto& pattern) {
      const auto& [missing, targets] = pattern;
      const bool is_tuned = options.penalty.values.empty();
      const bool lacks_folds =
          is_tuned && !options.tuning.folds.splits.empty() &&
          usable_folds(options.tuning, weights_without(missing)).splits.empty();
      if (!lacks_folds && data.y.rows - std::ssize(missing) > Index{is_tuned}) return false;
      empty_.insert(empty_.end(), targets.begin(), targets.end());
      return true;
    });
    if (targets_.empty())
      throw InvalidInput(
          "y is NaN nearly throughout; give some target values both to fit and to test");
  }

  [[nodiscard]] const Rows& rows() const { return rows_; }

  /// Each pattern's own fit, joined. Without a grid, the curve is interpolated from theirs.
  [[nodiscard]] Fit fit(const Options& options) const {
    const Index count = rows_.targets;
    const VectorXd zeros = VectorXd::Zero(count), unknown = VectorXd::Constant(count, NAN);
    Fit whole{.rows = rows_.positive_rows,
              .total_weight = rows_.user_weight(),
              .rank = Fit::unknown_rank,
              .target_variances = zeros,
              .degrees_of_freedom = zeros};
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
        linalg::plain_backend(Device::cpu)
            .copy(part.model.coefficients.middle_cols(k, 1),
                  model.coefficients.middle_cols(targets[k], 1));
      }
      model.intercepts(targets) = part.model.intercepts;
      model.alphas(targets) = part.model.alphas;
      model.lambdas(targets) = part.model.lambdas;
      whole.target_variances(targets) = part.target_variances;
      if (part.degrees_of_freedom.size() == 0) whole.degrees_of_freedom.resize(0);
      if (whole.degrees_of_freedom.size() > 0)
        whole.degrees_of_freedom(targets) = part.degrees_of_freedom;
      whole.term_deviations = part.term_deviations;
      if (whole.report.accuracy_warning.empty()) whole.report = part.report;
      if (part.selection) selections.push_back(*std::move(part.selection));
    }
    model.alphas(empty_).setConstant(model.alphas.maxCoeff());
    model.lambdas(empty_).setConstant(model.lambdas.maxCoeff());
    if (!selections.empty())
      whole.selection = joined(selections, options.tuning.grid.values.empty());
    return whole;
  }

 private:
  [[nodiscard]] VectorXd weights_without(const std::vector<Index>& missing) const {
    VectorXd weights = weights_;
    weights(missing).setZero();
    return weights;
  }

  [[nodiscard]] Fit fit_pattern(const std::vector<Index>& missing,
                                const std::vector<Index>& targets, Options options) const {
    MatrixXd y(data_.y.rows, targets.size());
    for (Index k = 0; k < y.cols(); ++k) y.col(k) = data_.y.middle_cols(targets[k], 1).to_eigen();
    y(missing, all).setZero();
    const VectorXd weights = weights_without(missing);
    std::vector<double>& penalties = options.penalty.values;
    if (penalties.size() > 1) {
      const VectorXd own = VectorXd::Map(penalties.data(), std::ssize(penalties))(targets);
      penalties.assign(own.begin(), own.end());
    }
    options.objective.may_factor_coefficients = false;
    options.tuning.folds = usable_folds(options.tuning, weights);
    return ridgeback::fit({data_.x, y, weights}, options);
  }

  /// In the curve an empty target has the others' mean, which leaves their joint score as it is.
  [[nodiscard]] Selection joined(const std::vector<Selection>& parts, bool searched) const {
    const Index count = rows_.targets;
    const VectorXd zeros = VectorXd::Zero(count);
    Selection whole{parts[0].curve, VectorXd::Constant(count, NAN),  zeros, zeros,
                    zeros,          std::vector(count, Edge::inside)};
    Curve& curve = whole.curve;
    if (searched) {
      double low = INFINITY, high = 0;
      for (const Selection& part : parts) {
        low = std::min(low, part.curve.alphas.minCoeff());
        high = std::max(high, part.curve.alphas.maxCoeff());
      }
      const Index points = std::lround(8 * std::log10(high / low)) + 2;
      curve.alphas = Eigen::ArrayXd::LinSpaced(points, std::log(low), std::log(high)).exp();
    }
    curve.lambdas = curve.alphas / rows_.user_weight();
    curve.scores = curve.standard_errors = MatrixXd::Zero(curve.alphas.size(), count);
    for (auto part = parts.begin(); const auto& [missing, targets] : targets_) {
      const Curve& own = part->curve;
      curve.scores(all, targets) = resampled(own.scores, own.alphas, curve.alphas);
      curve.standard_errors(all, targets) =
          resampled(own.standard_errors, own.alphas, curve.alphas);
      for (const auto member : {&Selection::scores, &Selection::standard_errors,
                                &Selection::best_lambdas, &Selection::one_se_lambdas})
        (whole.*member)(targets) = *part.*member;
      for (std::size_t k = 0; k < targets.size(); ++k) whole.edges[targets[k]] = part->edges[k];
      for (Outlier outlier : part->outliers) {
        if (outlier.term < 0) outlier.term = -1 - targets[-1 - outlier.term];
        if (!is_among(whole.outliers, outlier.row)) whole.outliers.push_back(outlier);
      }
      whole.copies = std::max(whole.copies, part->copies);
      ++part;
    }
    const VectorXd means = curve.scores.rowwise().sum() / double(count - std::ssize(empty_));
    for (const Index k : empty_) curve.scores.col(k) = means;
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
  return y.cols > 1 && y.data != nullptr && y.device == Device::cpu &&
         data.x.device == Device::cpu &&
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
  const bool searches = grid.values.empty();
  if (!searches) {
    const VectorXd alphas = user_alphas(patterns.rows(), grid);
    grid = Penalties::alpha({alphas.begin(), alphas.end()});
  }
  Fit apart = patterns.fit(own);
  if (options.tuning.per_target) return apart;
  Selection& theirs = apart.selection.value();
  Fit fit = fit_at_best(std::move(theirs.curve), own.tuning, [&](const VectorXd& alphas) {
    own.penalty = Penalties::alpha({alphas[0]});
    return patterns.fit(own);
  });
  Selection& shared = fit.selection.value();
  shared.outliers = std::move(theirs.outliers);
  shared.copies = theirs.copies;
  if (searches) std::ranges::fill(shared.edges, Edge::inside);
  return fit;
}

}  // namespace ridgeback::engine
