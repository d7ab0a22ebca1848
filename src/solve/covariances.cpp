#include "solve/covariances.hpp"

#include "fit/system.hpp"
#include "linalg/products.hpp"
#include "solve/losses.hpp"

namespace ridgeback::engine {
namespace {

/// Descends on every term at once.
class SummaryProblem final : public NetProblem {
 public:
  /// `products` holds the mean products about the centres, in the columns' units.
  SummaryProblem(Scaling scaling, MatrixXd products)
      : scaling_(std::move(scaling)), products_(std::move(products)) {
    const auto factors = [](const Scaling::Side& side) -> VectorXd {
      return side.inverse_spreads.cwiseProduct(side.columns.unit);
    };
    VectorXd both(products_.cols());
    both << factors(scaling_.x), factors(scaling_.y);
    products_ = both.head(products_.rows()).asDiagonal() * products_ * both.asDiagonal();
  }

  [[nodiscard]] const Scaling& scaling() const override { return scaling_; }
  [[nodiscard]] VectorXd correlations(Index target) const override {
    return products_.col(products_.rows() + target);
  }
  [[nodiscard]] const char* method() const override { return "coordinate_descent"; }

  [[nodiscard]] std::vector<PathPoint> solve(const PathRequest& request) const override {
    const auto loss = gram_loss(products_.leftCols(products_.rows()), correlations(request.target),
                                scaling_.y.spreads[request.target] > 0 ? 1 : 0);
    std::vector<PathPoint> points;
    VectorXd last = request.scaled_start(scaling_), earlier = last;
    for (Index l = 0; l < std::ssize(request.strengths); ++l) {
      VectorXd u = request.predict(l, earlier, last);
      const Descended how = descend(*loss, request.penalty(scaling_, l), request.goal, u);
      points.emplace_back(how, u);
      earlier = std::exchange(last, std::move(u));
    }
    return points;
  }

 private:
  Scaling scaling_;
  MatrixXd products_;
};

}  // namespace

Covariances::Covariances(const Rows& rows)
    : weight_(rows.total_weight * rows.weight_unit), input_(rows.scalar) {
  const System system(rows, {}, {.side = Side::columns, .gram = float64, .few_targets = true});
  const Index d = rows.terms, size = d + rows.targets;
  const auto stacked = [&](VectorXd Columns::* part) {
    return (VectorXd(size) << system.x.*part, system.y.*part).finished();
  };
  shift_ = stacked(&Columns::shift);
  offset_ = stacked(&Columns::offset);
  unit_ = stacked(&Columns::unit);
  variances_ = stacked(&Columns::deviation).cwiseAbs2();
  with_terms_.resize(d, size);
  with_terms_.leftCols(d) = system.gram.to_eigen().selfadjointView<Eigen::Lower>();
  with_terms_.rightCols(rows.targets) = system.right.to_eigen();
  with_terms_ /= rows.total_weight;
  variances_.head(d) = with_terms_.diagonal().cwiseMax(0);
}

void Covariances::merge(const Covariances& other) {
  if (other.weight_ == 0) return;
  if (weight_ == 0) {
    *this = other;
    return;
  }
  // The covariance of a mixture is the mean of its parts' plus that of their means.
  const Index d = with_terms_.rows();
  const double total = weight_ + other.weight_;
  const double mine = weight_ / total, theirs = other.weight_ / total;
  const VectorXd apart = (other.shift_ - shift_) + (other.offset_ - offset_);
  const VectorXd unit = unit_.cwiseMax(other.unit_);
  const VectorXd a = std::sqrt(mine) * unit_.cwiseQuotient(unit);
  const VectorXd b = std::sqrt(theirs) * other.unit_.cwiseQuotient(unit);
  const VectorXd c = std::sqrt(mine * theirs) * apart.cwiseQuotient(unit);
  for (Index j = 0; j < unit.size(); ++j) {
    with_terms_.col(j) = a[j] * a.head(d).cwiseProduct(with_terms_.col(j)) +
                         b[j] * b.head(d).cwiseProduct(other.with_terms_.col(j)) + c[j] * c.head(d);
    variances_[j] = a[j] * a[j] * variances_[j] + b[j] * b[j] * other.variances_[j] + c[j] * c[j];
  }
  offset_ += theirs * apart;
  unit_ = unit;
  weight_ = total;
}

std::unique_ptr<NetProblem> Covariances::problem(const Objective& objective) const {
  const Index d = with_terms_.rows();
  const auto part = [&](Index first, Index count) {
    const auto cut = [&](const VectorXd& all) -> VectorXd { return all.segment(first, count); };
    return columns_from(cut(shift_), cut(offset_), cut(unit_), cut(variances_),
                        objective.fit_intercept);
  };
  MatrixXd products = with_terms_;
  if (!objective.fit_intercept) {
    const VectorXd means = (shift_ + offset_).cwiseQuotient(unit_);
    products += means.head(d).lazyProduct(means.transpose());
  }
  return std::make_unique<SummaryProblem>(
      Scaling(part(0, d), part(d, shift_.size() - d), objective, input_), std::move(products));
}

VectorXd Covariances::errors(const Scaling& scaling, Index target,
                             const std::vector<PathPoint>& points) const {
  // The errors' variance on these rows, plus the square of their mean; all in this summary's units.
  const Index d = with_terms_.rows(), y = d + target;
  MatrixXd theta(d, std::ssize(points));
  for (Index l = 0; l < theta.cols(); ++l) {
    theta.col(l) =
        scaling.to_user(points[l].dense(d), target).cwiseProduct(unit_.head(d)) / unit_[y];
  }
  const MatrixXd images = linalg::product(with_terms_.leftCols(d), theta);
  const Columns& fitted_x = scaling.x.columns;
  const Columns& fitted_y = scaling.y.columns;
  const VectorXd x_means = ((shift_.head(d) - fitted_x.shift) + (offset_.head(d) - fitted_x.offset))
                               .cwiseQuotient(unit_.head(d));
  const double y_mean =
      ((shift_[y] - fitted_y.shift[target]) + (offset_[y] - fitted_y.offset[target])) / unit_[y];
  VectorXd errors(theta.cols());
  for (Index l = 0; l < theta.cols(); ++l) {
    const double variance =
        variances_[y] + theta.col(l).dot(images.col(l) - 2 * with_terms_.col(y));
    errors[l] = std::max(variance, 0.0) + std::pow(y_mean - x_means.dot(theta.col(l)), 2);
  }
  return errors * unit_[y] * unit_[y];
}

}  // namespace ridgeback::engine
