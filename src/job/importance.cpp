// Dropping the terms S is the fit under the constraint θ_S = 0. With G the inverse of the penalised
// Gram matrix and z = G_S·φ for a centred row φ, its prediction falls by zᵀG_SS⁻¹θ_S and its
// leverage by w·zᵀG_SS⁻¹z. The penalty stays as it is.

#include "job/importance.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "inference/intervals/uncertainty.hpp"
#include "inference/null_space.hpp"
#include "linalg/products.hpp"
#include "report/page.hpp"
#include "system/input.hpp"
#include "terms/formula/record.hpp"
#include "validation/outlying_rows.hpp"

namespace ridgeback::job {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// One target's fit, ready to lose any column.
class Dropping {
 public:
  Dropping(const Path& path, double alpha, Index target, const std::vector<ColumnTerms>& columns)
      : columns_(columns), posterior_(stats::null_space(path.decomposition())) {
    // Least squares on dependent terms is the limit of a vanishing penalty.
    if (path.rank() > 0 && !posterior_.free_scales.isZero(0))
      alpha = std::max(alpha, 1e-9 * path.eigenvalues().minCoeff() * path.total_weight());
    penalty = Penalties::alpha({alpha});
    stats::set_penalty(path.decomposition(), alpha, posterior_);
    posterior_.posterior_deviation = 1;
    inverse_ = posterior_.posterior_covariance();
    const Model model = path.fit(penalty).model;
    theta_ = model.coefficients.middle_cols(target, 1).to_eigen();
    intercept_ = model.intercepts[target];
    for (const auto& [name, terms] : columns) {
      MatrixXd block = inverse_(terms, terms);
      for (double& entry : block.diagonal()) entry = entry > 0 ? entry * (1 + 1e-13) : 1;
      pulls_.emplace_back(factors_.emplace_back(block).matrixL().solve(theta_(terms)));
    }
  }

  [[nodiscard]] VectorXd predictions(const MatrixXd& terms) const {
    return linalg::product(terms, theta_).array() + intercept_;
  }

  /// Calls visit(column, fall of each row's prediction, fall of its leverage per unit of weight).
  void for_each(const MatrixXd& terms, int threads,
                const std::function<void(Index, const ArrayXd&, const ArrayXd&)>& visit) const {
    const MatrixXd z = linalg::product(stats::centred_terms(posterior_, terms), inverse_, threads);
    for (Index c = 0; c < std::ssize(columns_); ++c) {
      const MatrixXd whitened =
          factors_[c].matrixL().solve(z(Eigen::indexing::all, columns_[c].terms).transpose());
      visit(c, pulls_[c].transpose().lazyProduct(whitened).transpose(),
            whitened.colwise().squaredNorm().transpose());
    }
  }

  Penalties penalty;

 private:
  const std::vector<ColumnTerms>& columns_;
  Uncertainty posterior_;
  MatrixXd inverse_;
  VectorXd theta_;
  double intercept_ = 0;
  std::vector<Eigen::LLT<MatrixXd>> factors_;
  std::vector<VectorXd> pulls_;
};

/// The rise in each judged row's squared error, summed as Σ wd, Σ w²d and Σ w²d² for each column.
class Rises {
 public:
  Rises(const TableJob& job, const Outcome& outcome, const std::vector<ColumnTerms>& columns,
        Index target)
      : job_(job),
        outcome_(outcome),
        columns_(columns),
        target_(target),
        observed_(job.table->target_cells().middle_cols(target, 1).to_eigen()),
        fitted_(job.data.y.middle_cols(target, 1).to_eigen()),
        weights_(job.data.weights.empty() ? VectorXd::Ones(observed_.size()).eval()
                                          : VectorXd(job.data.weights.to_eigen())),
        sums_(Eigen::Array3Xd::Zero(3, std::ssize(columns))) {}

  /// `left_out` says that the path was fitted to these rows, which are then left out one by one.
  void add(const Path& path, std::vector<Index> rows, bool left_out) {
    const std::vector<Outlier> wild = outcome_.never_held_out();
    std::erase_if(rows, [&](Index i) { return weights_[i] == 0 || engine::is_among(wild, i); });
    const Dropping dropping(path, outcome_.fit.model.alphas[target_], target_, columns_);
    const auto most = static_cast<Index>(std::max(2e4, 2e7 / job_.terms()));
    const std::vector<Index> places = report::spread(std::ssize(rows), most);
    const auto step = static_cast<Index>(std::max(100.0, 4e6 / job_.terms()));
    for (Index first = 0; first < std::ssize(places); first += step) {
      std::vector<Index> some;
      for (Index k = first; k < std::min(first + step, std::ssize(places)); ++k)
        some.push_back(rows[places[k]]);
      add_block(path, dropping, some, left_out);
    }
  }

  [[nodiscard]] std::vector<Importance> ranked() const {
    std::vector<Importance> all;
    for (Index c = 0; c < sums_.cols(); ++c) {
      const double mean = sums_(0, c) / weight_;
      const double squares = sums_(2, c) - 2 * mean * sums_(1, c) + mean * mean * squared_weight_;
      all.push_back({columns_[c].name, mean, std::sqrt(std::max(squares, 0.0)) / weight_});
    }
    std::ranges::stable_sort(all, std::greater{}, [](const Importance& one) {
      return std::isnan(one.mse_increase) ? -INFINITY : one.mse_increase;
    });
    return all;
  }

 private:
  void add_block(const Path& path, const Dropping& dropping, const std::vector<Index>& some,
                 bool left_out) {
    const Execution& execution = job_.options.execution;
    const engine::Rows part = engine::checked_rows(job_.part(some), path.objective(), execution);
    const MatrixXd terms = part.backend->download(
        engine::Reader(part).read(data::Part::terms, {0, part.rows}, {0, part.terms}));
    const ArrayXd w = weights_(some), y = fitted_(some);
    const ArrayXd residuals = y - dropping.predictions(terms).array();
    ArrayXd errors = residuals, slack = ArrayXd::Ones(y.size());
    if (left_out) {
      const HeldOut held_out = path.held_out_rows(dropping.penalty, some);
      errors = y - held_out.predictions.col(target_).array();
      slack -= held_out.leverages.col(0).array();
    }
    const auto losses = [&](const ArrayXd& of) -> ArrayXd {
      VectorXd predictions = y - of;
      if (job_.encoding->record) predictions = job_.encoding->record->response(predictions);
      return (observed_(some) - predictions).array().square();
    };
    const ArrayXd before = losses(errors);
    dropping.for_each(
        terms, part.backend->workers(), [&](Index c, const auto& fall, const auto& gain) {
          const ArrayXd left = slack + double(left_out) * w * gain;
          // A row that the other terms still fit exactly keeps its error.
          const ArrayXd rise =
              w * (losses((left > 1e-7).select((residuals + fall) / left, errors)) - before);
          sums_.col(c) += Eigen::Array3d(rise.sum(), (w * rise).sum(), rise.square().sum());
        });
    weight_ += w.sum();
    squared_weight_ += w.square().sum();
  }

  const TableJob& job_;
  const Outcome& outcome_;
  const std::vector<ColumnTerms>& columns_;
  Index target_;
  VectorXd observed_, fitted_, weights_;  // The second is on the scale of the terms.
  Eigen::Array3Xd sums_;
  double weight_ = 0, squared_weight_ = 0;
};

}  // namespace

std::vector<std::vector<Importance>> importance_of(TableJob& job, const Outcome& outcome,
                                                   const std::vector<ColumnTerms>& columns) {
  job.table->require_memory(4 * 8 * job.terms() * job.terms(), "the columns' importance",
                            "leave out columns");
  job.hold_targets();
  const Path& whole = job.path.value();
  std::vector<Rises> rises;
  rises.reserve(job.data.y.cols);
  for (Index k = 0; k < job.data.y.cols; ++k) rises.emplace_back(job, outcome, columns, k);
  const std::vector<Split>& splits = job.options.tuning.folds.splits;
  for (const auto& [train, test] : splits) {
    const Path path(job.part(train), whole.objective(), job.options.execution);
    for (Rises& own : rises) own.add(path, test, false);
  }
  std::vector<std::vector<Importance>> all;
  for (Rises& own : rises) {
    if (splits.empty()) own.add(whole, report::spread(job.data.y.rows, job.data.y.rows), true);
    all.push_back(own.ranked());
  }
  return all;
}

}  // namespace ridgeback::job
