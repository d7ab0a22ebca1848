#include "inference/intervals/intervals.hpp"

#include <algorithm>
#include <cmath>

#include "inference/distributions.hpp"
#include "inference/intervals/uncertainty.hpp"
#include "inference/null_space.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/predict.hpp"
#include "terms/maps/mapped_rows.hpp"

namespace ridgeback {
namespace {

using namespace stats;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Jackknife+ (Barber, Candès, Ramdas and Tibshirani, 2021). With ŷ₋ᵢ the prediction without
/// observation i and Rᵢ that one's held-out error, the upper end is the ⌈level·(m + 1)⌉-th smallest
/// of the m values ŷ₋ᵢ + Rᵢ, and the lower end mirrors it.
class Jackknife {
 public:
  Jackknife(const Uncertainty& uncertainty, double level)
      : errors_(uncertainty.held_out_errors),
        shifts_(uncertainty.held_out_shifts),
        rank_(Index(std::ceil(level * double(errors_.size() + 1) * (1 - 1e-14))) - 1) {
    if (rank_ >= errors_.size()) {
      throw InvalidInput("a jackknife interval at the level ", level, " needs the held-out errors ",
                         "of ", std::ceil(level / (1 - level) * (1 - 1e-12)), " rows, and the ",
                         "model has ", errors_.size(), "; lower the level or use another kind");
    }
    largest_shift_ = shifts_.colwise().stableNorm().maxCoeff();
  }

  /// How far the interval reaches below and above the prediction, for noise of this scale.
  [[nodiscard]] std::pair<double, double> reach(const VectorXd& u, double scale) const {
    // No refit moves the prediction by more than ‖u‖ times the largest shift, so only errors
    // within twice that of the one at the rank can take its place.
    const double margin = 2 * u.norm() * largest_shift_ / scale, pivot = errors_[rank_];
    const Index first = std::ranges::lower_bound(errors_, pivot - margin) - errors_.begin();
    const Index size = std::ranges::upper_bound(errors_, pivot + margin) - errors_.begin() - first;
    const VectorXd falls = shifts_.middleCols(first, size).transpose().lazyProduct(u);
    const auto select = [&](double sign) {
      VectorXd ends = scale * errors_.segment(first, size) + sign * falls;
      std::ranges::nth_element(ends, ends.begin() + (rank_ - first));
      return ends[rank_ - first];
    };
    return {select(1), select(-1)};
  }

 private:
  const VectorXd& errors_;
  const MatrixXd& shifts_;
  Index rank_;
  double largest_shift_ = 0;
};

/// The deviation of each new row's noise, over that of a row of weight 1.
VectorXd noise_scales(const IntervalOptions& options, Index rows, double typical_weight) {
  if (options.of_mean && options.kind == IntervalKind::jackknife) {
    throw InvalidInput("the jackknife gives intervals for new observations, not for their mean; ",
                       "use the classical or the Bayesian kind");
  }
  if (options.of_mean || options.weights.empty()) {
    return VectorXd::Constant(rows, options.of_mean ? 0 : 1 / std::sqrt(typical_weight));
  }
  if (options.weights.rows != rows || options.weights.cols != 1) {
    throw InvalidInput("X has ", rows, " rows but there are ",
                       options.weights.rows * options.weights.cols,
                       " weights; give one for each row");
  }
  const VectorXd weights = options.weights.to_eigen();
  for (Index row = 0; row < rows; ++row) {
    if (weights[row] > 0 && std::isfinite(weights[row])) continue;
    throw InvalidInput("the weight of new row ", row, " (counting from 0) is ", weights[row],
                       "; a precision must be positive and finite");
  }
  return weights.cwiseSqrt().cwiseInverse();
}

/// The variance of the prediction of each row's mean, over that of the noise.
Eigen::ArrayXd relative_variances(const Uncertainty& uncertainty, const MatrixXd& centred,
                                  const MatrixXd& u, bool bayesian) {
  Eigen::ArrayXd variances =
      bayesian ? u.colwise().squaredNorm().eval()
               : (uncertainty.shrinkage.asDiagonal() * u.cwiseAbs2()).colwise().sum().eval();
  if (!bayesian && uncertainty.alpha > 0) return variances;
  // Outside the span of the training rows, the prior alone speaks. Without one, nothing does.
  const Eigen::ArrayXd free = free_norms(uncertainty, centred);
  if (uncertainty.alpha > 0) return variances + free.square() / uncertainty.alpha;
  return (free > 0).select(infinity, variances);
}

/// How far each row's interval is centred above the model's prediction, if it belongs to a fit
/// with other coefficients. With an intercept, all fits agree at the centre.
VectorXd offsets_of(const VectorXd& coefficients, const Model& model, Index target,
                    const MatrixXd& centred) {
  if (coefficients.size() == 0) return {};
  return centred.lazyProduct(
      VectorXd(coefficients - model.coefficients.middle_cols(target, 1).to_eigen()));
}

void require_matching(const Model& model, const std::vector<Uncertainty>& uncertainties) {
  const auto fits = [&](const Uncertainty& u) {
    return u.centre.size() == model.coefficients.rows;
  };
  if (std::ssize(uncertainties) != model.targets() || !std::ranges::all_of(uncertainties, fits)) {
    throw InvalidInput("the uncertainties are not this model's; give one for each of its targets");
  }
}

}  // namespace

Intervals stats::intervals_of_sums(const Model& model,
                                   const std::vector<Uncertainty>& uncertainties, const Design& x,
                                   const IntervalOptions& options, const Execution& execution) {
  require_matching(model, uncertainties);
  require_level(options.level);
  const VectorXd scales = noise_scales(options, x.rows, uncertainties.at(0).typical_weight);
  Intervals result{.predictions = sum_terms(model, x, execution).to_eigen()};
  result.lower = result.upper = result.predictions;
  if (options.kind != IntervalKind::jackknife) result.std_errors.resizeLike(result.predictions);

  const Index terms = model.coefficients.rows;
  const auto backend =
      linalg::make_backend({.threads = execution.threads, .interrupted = execution.interrupted},
                           double(x.rows) * double(terms) * double(terms + 100));
  const Rows rows(
      backend, features::term_rows(data::array_rows({.x = x}), model.degree, model.map, backend));
  const Pass pass(*rows.backend, x.rows, std::clamp<Index>((Index{1} << 20) / terms, 1, 480));
  std::vector<Reader> readers(pass.workers(), Reader(rows));
  for (Index target = 0; target < model.targets(); ++target) {
    const Uncertainty& uncertainty = uncertainties[target];
    std::optional<Jackknife> jackknife;
    if (options.kind == IntervalKind::jackknife) jackknife.emplace(uncertainty, options.level);
    // A sampling variance at a fixed penalty cannot allow for that penalty's having been chosen.
    const bool bayesian =
        options.kind == IntervalKind::bayesian || uncertainty.posterior_mean.size() > 0;
    const double deviation =
        bayesian ? uncertainty.posterior_deviation : uncertainty.noise_deviation;
    const double critical =
        critical_t(options.level, bayesian ? uncertainty.posterior_df : uncertainty.noise_df);
    pass.run([&](Range block, int worker) {
      const MatrixXd centred =
          centred_terms(uncertainty, readers[worker].read(Part::terms, block, {0, terms}));
      const MatrixXd u = coordinates(uncertainty, centred);
      const Eigen::ArrayXd variances =
          jackknife ? Eigen::ArrayXd() : relative_variances(uncertainty, centred, u, bayesian);
      const VectorXd offsets =
          offsets_of(jackknife ? uncertainty.jackknife_coefficients : uncertainty.posterior_mean,
                     model, target, centred);
      for (Index i = 0; i < block.size; ++i) {
        const Index row = block.first + i;
        const double prediction = result.predictions(row, target);
        std::pair reach{infinity, infinity};
        if (!jackknife) {
          const double size = std::sqrt(variances[i] + scales[row] * scales[row]);
          const double error =
              std::isfinite(size)
                  ? std::hypot(deviation * size, options.of_mean ? uncertainty.mean_deviation : 0)
                  : infinity;
          result.std_errors(row, target) = error;
          reach = {critical * error, critical * error};
        } else if (std::isfinite(u.col(i).norm() / scales[row])) {
          reach = jackknife->reach(u.col(i), scales[row] * uncertainty.scale_at(prediction));
        }
        if (offsets.size() > 0 && std::isfinite(offsets[i])) {
          reach = {std::max(reach.first - offsets[i], 0.0),
                   std::max(reach.second + offsets[i], 0.0)};
        }
        if (jackknife && uncertainty.is_never_negative > 0) {
          reach.first = std::min(reach.first, std::max(prediction, 0.0));
        }
        result.lower(row, target) -= reach.first;
        result.upper(row, target) += reach.second;
      }
    });
  }
  return result;
}

}  // namespace ridgeback
