#include "solvers/descent/covariances.hpp"

#include "linalg/products.hpp"
#include "solvers/descent/losses.hpp"
#include "solvers/direct/factors/projection.hpp"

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
    for (Index j = 0; j < both.size(); ++j)
      products_.col(j).array() *= both[j] * both.head(products_.rows()).array();
  }

  [[nodiscard]] const Scaling& scaling() const override { return scaling_; }
  [[nodiscard]] VectorXd correlations(Index target, const VectorXd& u) const override {
    VectorXd found = products_.col(products_.rows() + target);
    if (u.size() > 0) found -= products_.leftCols(u.size()).lazyProduct(u);
    return found;
  }
  [[nodiscard]] const char* method() const override { return "coordinate_descent"; }

  [[nodiscard]] std::vector<PathPoint> solve(const PathRequest& request) const override {
    const auto loss =
        gram_loss(products_.leftCols(products_.rows()), correlations(request.target, {}),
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

/// terms × (terms + targets), in the columns' units.
MatrixXd mean_products(const Scatter& scatter) {
  const Index d = scatter.terms(), t = scatter.targets();
  MatrixXd products(d, d + t);
  products.leftCols(d) = scatter.products.high.topRows(d).selfadjointView<Eigen::Lower>();
  products.rightCols(t) = scatter.products.high.bottomRows(t).transpose();
  products /= scatter.weight;
  return products;
}

}  // namespace

Scatter scatter_of(const Rows& rows) {
  // Gathered beside the Gram matrix, many targets would be multiplied by each other too.
  System system(rows, {}, {.few_targets = rows.targets <= std::max<Index>(rows.terms, 64)});
  system.right = right_sides(system);
  return Scatter::of(system);
}

std::unique_ptr<NetProblem> scatter_problem(Scatter scatter, const Objective& objective,
                                            std::optional<Index> first_unscaled) {
  const Centred centred(std::move(scatter), objective.fit_intercept);
  return std::make_unique<SummaryProblem>(
      Scaling(centred.x, centred.y, objective, centred.scatter.scalar, first_unscaled),
      mean_products(centred.scatter));
}

VectorXd scatter_errors(const Scatter& test, const Scaling& scaling, Index target,
                        const std::vector<PathPoint>& points) {
  // The errors' variance on these rows, plus the square of their mean; all in the scatter's units.
  const Index d = test.terms(), y = d + target;
  const VectorXd& unit = test.unit;
  MatrixXd theta(d, std::ssize(points));
  for (Index l = 0; l < theta.cols(); ++l)
    theta.col(l) = scaling.to_user(points[l].dense(d), target).cwiseProduct(unit.head(d)) / unit[y];
  const MatrixXd products = mean_products(test);
  const MatrixXd images = linalg::product(products.leftCols(d), theta);
  const Columns& fitted_x = scaling.x.columns;
  const Columns& fitted_y = scaling.y.columns;
  const auto& [high, low] = test.means;
  const VectorXd x_means = ((high.topRows(d) - fitted_x.shift) + (low.topRows(d) - fitted_x.offset))
                               .cwiseQuotient(unit.head(d));
  const double y_mean =
      ((high(y) - fitted_y.shift[target]) + (low(y) - fitted_y.offset[target])) / unit[y];
  VectorXd errors(theta.cols());
  for (Index l = 0; l < theta.cols(); ++l) {
    const double variance = test.squares.high(target) / test.weight +
                            theta.col(l).dot(images.col(l) - 2 * products.col(y));
    errors[l] = std::max(variance, 0.0) + std::pow(y_mean - x_means.dot(theta.col(l)), 2);
  }
  return errors * unit[y] * unit[y];
}

}  // namespace ridgeback::engine
