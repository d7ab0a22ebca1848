#include "formula/response.hpp"

#include <algorithm>
#include <cmath>

#include "data/same_terms.hpp"
#include "formula/margin.hpp"

namespace ridgeback::formula {
namespace {

using Eigen::VectorXd;
using linalg::Range;

class TransformedTargets final : public data::SameTerms {
 public:
  TransformedTargets(std::shared_ptr<const RowSource> source, Transform transform)
      : SameTerms(std::move(source)), transform_(transform) {}

  [[nodiscard]] Shape shape() const override { return source_->shape(); }
  MatrixView targets(Range rows, Range targets, data::Buffers& buffers) const override {
    const MatrixView given = source_->targets(rows, targets, buffers);
    const MatrixView result =
        buffers.targets.dense(linalg::plain_backend(Device::cpu), rows.size, 1, Scalar::float64);
    for (Index i = 0; i < rows.size; ++i)
      linalg::doubles(result)[i] = apply(transform_, cell_at(given, i, 0));
    return result;
  }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return with_transformed_targets(source_->subset(std::move(rows)), transform_);
  }

 private:
  Transform transform_;
};

}  // namespace

Response Response::learn(Transform transform, const Sample& rows, const VectorXd& sums,
                         double guard) {
  const double least = rows.targets.minCoeff(), most = rows.targets.maxCoeff();
  Response response{transform};
  if (guard > 0) response.hold_near(least, most, guard);
  if (transform == Transform::none) return response;
  // A row that is fitted far too high is not to pull all the others down.
  const double fitted =
      rows.mean(sums.unaryExpr([&](double sum) { return std::min(invert(transform, sum), most); }));
  // Nor is one far above its fit to lift them: undone, its residual could outweigh all of theirs.
  const VectorXd observed = apply(transform, rows.targets);
  const double reach = 4 * std::sqrt(rows.mean((observed - sums).cwiseAbs2()));
  const double wanted =
      rows.mean(observed.cwiseMin((sums.array() + reach).matrix()).unaryExpr([&](double value) {
        return invert(transform, value);
      }));
  if (least >= 0) response.lowest = std::max(response.lowest, 0.0);
  const double shift = transform == Transform::log1p ? 1 : 0;
  response.correction = transform == Transform::sqrt
                            ? std::max(wanted - fitted, 0.0)
                            : std::log((wanted + shift) / (fitted + shift));
  return response;
}

/// With pᵢ a row's share of the fitted total, the correction errs by Σ pᵢ(exp(rᵢ) − its mean), less
/// the part Σ (Hp)ᵢrᵢ that the fit has taken up. The projection Hp is taken as a line in the sums.
double Response::correction_error(const Sample& rows, const VectorXd& sums, double share) const {
  if (transform != Transform::log && transform != Transform::log1p) return 0;
  using Eigen::ArrayXd;
  const auto centred = [](const ArrayXd& values) -> ArrayXd { return values - values.mean(); };
  const ArrayXd residuals = centred(apply(transform, rows.targets) - sums), line = centred(sums);
  const ArrayXd ratios = residuals.min(4 * std::sqrt(residuals.square().mean())).exp();
  const ArrayXd excess = ratios / ratios.mean() - 1;
  ArrayXd p = rows.weights.array() * (line - line.maxCoeff()).exp();
  p /= p.sum();
  const double slope = line.isZero(0) ? 0 : (p * line).sum() / line.square().sum();
  const ArrayXd taken = share * (p.mean() + slope * line);
  const double variance = p.square().sum() * excess.square().mean() -
                          2 * (p * taken).sum() * (excess * residuals).mean() +
                          taken.square().sum() / share * residuals.square().mean();
  return variance > 0 && std::isfinite(variance) ? std::sqrt(variance) : 0;
}

void Response::hold_near(double least, double most, double guard) {
  constexpr double largest = std::numeric_limits<double>::max();
  const double margin = guard * (most - least);
  lowest = std::max(least - margin, least >= 0 ? 0 : -largest);
  highest = std::min(most + margin, most <= 0 ? 0 : largest);
}

double Response::operator()(double sum) const {
  const double value = transform == Transform::sqrt ? invert(transform, sum) + correction
                                                    : invert(transform, sum + correction);
  return std::clamp(value, lowest, highest);
}

VectorXd Response::operator()(const VectorXd& sums) const {
  return sums.unaryExpr([&](double sum) { return (*this)(sum); });
}

double Response::sum_for(double prediction) const {
  return transform == Transform::sqrt ? std::sqrt(std::max(prediction - correction, 0.0))
                                      : apply(transform, prediction) - correction;
}

double Response::held(double sum) const {
  const double value = (*this)(sum);
  if (!is_guarded() || (value > lowest && value < highest)) return sum;
  return transform == Transform::sqrt || is_in_domain(transform, value) ? sum_for(value) : sum;
}

VectorXd apply(Transform transform, const VectorXd& values) {
  return values.unaryExpr([&](double value) { return apply(transform, value); });
}

std::shared_ptr<const data::RowSource> with_transformed_targets(
    std::shared_ptr<const data::RowSource> source, Transform transform) {
  if (transform == Transform::none) return source;
  return std::make_shared<TransformedTargets>(std::move(source), transform);
}

}  // namespace ridgeback::formula
