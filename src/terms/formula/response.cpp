#include "terms/formula/response.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/same_terms.hpp"
#include "terms/formula/basis/margin.hpp"

namespace ridgeback::formula {
namespace {

using Eigen::VectorXd;
using linalg::Range;

class TransformedTargets final : public data::SameTerms {
 public:
  TransformedTargets(std::shared_ptr<const RowSource> source, Transform transform)
      : SameTerms(std::move(source)), transform_(std::move(transform)) {}

  [[nodiscard]] Shape shape() const override { return source_->shape(); }
  MatrixView targets(Range rows, Range targets, data::Buffers& buffers) const override {
    const MatrixView given = source_->targets(rows, targets, buffers);
    const MatrixView result =
        buffers.targets.dense(linalg::plain_backend(Device::cpu), rows.size, 1, Scalar::float64);
    for (Index i = 0; i < rows.size; ++i)
      linalg::doubles(result)[i] = transform_.apply(cell_at(given, i, 0));
    return result;
  }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return with_transformed_targets(source_->subset(std::move(rows)), transform_);
  }

 private:
  Transform transform_;
};

double mean_undone(const Transform& transform, const Sample& rows, const VectorXd& sums,
                   double shift = 0) {
  return rows.mean(sums.unaryExpr([&](double sum) { return transform.invert(sum + shift); }));
}

/// The correction with which the `fitted` sums, once undone, average what the `observed` ones do.
double correction_between(const Transform& transform, const Sample& rows, const VectorXd& fitted,
                          const VectorXd& observed) {
  const double wanted = mean_undone(transform, rows, observed);
  if (const double rate = transform.rate(); rate != 0) {
    const double offset = transform.offset();
    return std::log((wanted - offset) / (mean_undone(transform, rows, fitted) - offset)) / rate;
  }
  if (transform.is_root()) {
    // A mean square is never below the square of the mean.
    const double lack = wanted - mean_undone(transform, rows, fitted);
    return std::isfinite(transform.reach().first) ? std::max(lack, 0.0) : std::min(lack, 0.0);
  }
  // Bisection between the extreme residuals.
  const bool rises = transform.invert(HUGE_VAL) > transform.invert(-HUGE_VAL);
  double low = (observed - fitted).minCoeff(), high = (observed - fitted).maxCoeff();
  for (int step = 0; step < std::numeric_limits<double>::digits; ++step) {
    const double middle = std::midpoint(low, high);
    ((mean_undone(transform, rows, fitted, middle) < wanted) == rises ? low : high) = middle;
  }
  return std::midpoint(low, high);
}

}  // namespace

Response Response::learn(const Transform& transform, const Sample& rows, const VectorXd& sums,
                         double guard) {
  const double least = rows.targets.minCoeff(), most = rows.targets.maxCoeff();
  Response response{transform};
  if (guard > 0) response.hold_near(least, most, guard);
  if (transform.is_linear()) return response;
  if (least >= 0) response.lowest = std::max(response.lowest, 0.0);
  if (transform.has_pole()) return response;
  // On a side where the target has no bound, one row could outweigh all the others once it is
  // undone. So a fit counts as at most the last target, and a target as at most near its fit.
  VectorXd fitted = sums, observed = apply(transform, rows.targets);
  const double reach = 4 * std::sqrt(rows.mean((observed - sums).cwiseAbs2()));
  const double first = observed.minCoeff(), last = observed.maxCoeff();
  if (std::isinf(transform.invert(HUGE_VAL))) {
    fitted = fitted.cwiseMin(last);
    observed = observed.array().min(sums.array() + reach);
  }
  if (std::isinf(transform.invert(-HUGE_VAL))) {
    fitted = fitted.cwiseMax(first);
    observed = observed.array().max(sums.array() - reach);
  }
  response.correction = correction_between(transform, rows, fitted, observed);
  if (!std::isfinite(response.correction)) response.correction = 0;
  return response;
}

/// With pᵢ a row's share of the fitted total, the correction errs by Σ pᵢ(exp(rᵢ) − its mean), less
/// the part Σ (Hp)ᵢrᵢ that the fit has taken up. The projection Hp is taken as a line in the sums.
double Response::correction_error(const Sample& rows, const VectorXd& sums, double share) const {
  const double rate = transform.rate();
  if (rate == 0) return 0;
  using Eigen::ArrayXd;
  const auto centred = [](const ArrayXd& values) -> ArrayXd { return values - values.mean(); };
  const ArrayXd residuals = rate * centred(apply(transform, rows.targets) - sums),
                line = rate * centred(sums);
  const ArrayXd ratios = residuals.min(4 * std::sqrt(residuals.square().mean())).exp();
  const ArrayXd excess = ratios / ratios.mean() - 1;
  ArrayXd p = rows.weights.array() * (line - line.maxCoeff()).exp();
  p /= p.sum();
  const double slope = line.isZero(0) ? 0 : (p * line).sum() / line.square().sum();
  const ArrayXd taken = share * (p.mean() + slope * line);
  const double variance = p.square().sum() * excess.square().mean() -
                          2 * (p * taken).sum() * (excess * residuals).mean() +
                          taken.square().sum() / share * residuals.square().mean();
  return variance > 0 && std::isfinite(variance) ? std::sqrt(variance) / std::abs(rate) : 0;
}

void Response::hold_near(double least, double most, double guard) {
  constexpr double largest = std::numeric_limits<double>::max();
  const double margin = guard * (most - least);
  lowest = std::max(least - margin, least >= 0 ? 0 : -largest);
  highest = std::min(most + margin, most <= 0 ? 0 : largest);
}

Response::Recipe Response::recipe() const {
  const double rate = transform.rate();
  if (transform.is_root()) return {text_of(transform.inverse(0)), 1, correction};
  if (rate == 0) return {text_of(transform.inverse(correction))};
  const Expression sum{"sum"};
  const double base = std::round(std::exp(rate));
  const Expression undone =
      rate == 1 ? call(Operation::exp, {sum})
      : std::abs(std::log(base) / rate - 1) < 1e-15
          ? call(Operation::power, {number(base), sum})
          : call(Operation::exp, {call(Operation::multiply, {number(rate), sum})});
  const double offset = transform.offset() + 0.0;  // Not −0.
  return {text_of(undone), transform.invert(correction) - offset, offset};
}

double Response::operator()(double sum) const {
  const double value =
      transform.is_root() ? transform.invert(sum) + correction : transform.invert(sum + correction);
  return std::clamp(value, lowest, highest);
}

VectorXd Response::operator()(const VectorXd& sums) const {
  return sums.unaryExpr([&](double sum) { return (*this)(sum); });
}

double Response::sum_for(double prediction) const {
  if (!transform.is_root()) return transform.apply(prediction) - correction;
  const auto [least, most] = transform.reach();
  return transform.apply(std::clamp(prediction - correction, least, most));
}

double Response::held(double sum) const {
  const double value = (*this)(sum);
  if (!is_guarded() || (value > lowest && value < highest)) return sum;
  const double nearest = sum_for(value);
  return std::isfinite(nearest) ? nearest : sum;
}

VectorXd apply(const Transform& transform, const VectorXd& values) {
  return values.unaryExpr([&](double value) { return transform.apply(value); });
}

std::shared_ptr<const data::RowSource> with_transformed_targets(
    std::shared_ptr<const data::RowSource> source, const Transform& transform) {
  if (transform == Transform::none) return source;
  return std::make_shared<TransformedTargets>(std::move(source), transform);
}

}  // namespace ridgeback::formula
