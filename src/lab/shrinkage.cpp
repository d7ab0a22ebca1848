#include "report/shrinkage.hpp"

#include <algorithm>
#include <cmath>

#include "lab/present.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::VectorXd;
using namespace report;

/// One estimator's fitted values, reached in two ways.
struct Fitted {
  VectorXd kept;       ///< The share of each direction, by the formula.
  VectorXd projected;  ///< Σ keptⱼ uⱼuⱼᵀy
  VectorXd direct;     ///< Φθ, θ being the solution of the normal equations.
  VectorXd measured;   ///< The share of each direction found in the direct fit.

  [[nodiscard]] double gap() const { return (projected - direct).cwiseAbs().maxCoeff(); }
};

/// The left singular vectors of the design, as uⱼ = Φvⱼ/√(nμⱼ).
struct Basis {
  const Eigen::MatrixXd& x;
  const theory::Problem& problem;
  VectorXd singular_values = (problem.n * problem.eigenvalues).cwiseSqrt();

  [[nodiscard]] VectorXd coordinates(const VectorXd& y) const {
    const VectorXd sums = x.transpose() * y;
    return (problem.directions.transpose() * sums).cwiseQuotient(singular_values);
  }
  [[nodiscard]] VectorXd combine(const VectorXd& coordinates) const {
    return signal_of(x, signal_of(problem.directions, coordinates.cwiseQuotient(singular_values)));
  }
};

Fitted fit_both_ways(const Basis& basis, const VectorXd& y, double lambda,
                     const Execution& execution) {
  const Fit solved = fit({basis.x, y}, {.objective = {.fit_intercept = false},
                                        .penalty = Penalties::lambda({lambda}),
                                        .execution = execution});
  const VectorXd coordinates = basis.coordinates(y);
  Fitted fitted{.kept = stats::Shares(basis.problem.eigenvalues, lambda).kept,
                .direct = signal_of(basis.x, solved.model.coefficients.to_eigen())};
  fitted.projected = basis.combine(fitted.kept.cwiseProduct(coordinates));
  fitted.measured = basis.coordinates(fitted.direct).cwiseQuotient(coordinates);
  return fitted;
}

Chart draw_components(const theory::Problem& problem, const VectorXd& coordinates,
                      const VectorXd& lambdas, double lambda) {
  const std::vector<Index> drawn = spread(problem.rank(), 40);
  const VectorXd mu = problem.eigenvalues(drawn);
  const VectorXd whole = coordinates(drawn).cwiseAbs();
  const VectorXd order = as_vector(drawn).array() + 1;
  const auto kept_at = [&](double at) {
    return VectorXd(whole.array() * stats::Shares(mu, at).kept);
  };
  Series ridge{"what ridge keeps", Mark::bars, palette::blue, order, kept_at(lambda)};
  ridge.y_frames.resize(whole.size(), lambdas.size());
  for (Index l = 0; l < lambdas.size(); ++l) ridge.y_frames.col(l) = kept_at(lambdas[l]);
  return {.name = "components",
          .title = "y, direction by direction",
          .caption =
              "Least squares keeps all of each component. Ridge keeps less the further right "
              "it lies, where y says least about θ*.",
          .x = {"singular direction j, strongest first", Axis::Kind::count},
          .y = {"size of y along it", Axis::Kind::linear, 0},
          .series = {{"in y, and in least squares", Mark::bars, {0xc3c9d2, 0x566070}, order, whole},
                     ridge},
          .frames = lambdas};
}

Chart draw_projections(const VectorXd& y, const Fitted& squares, const Fitted& ridge,
                       double lambda) {
  std::vector<Index> rows = spread(y.size(), 30);
  std::ranges::sort(rows, {}, [&](Index i) { return squares.direct[i]; });
  const VectorXd order = VectorXd::LinSpaced(std::ssize(rows), 1, std::ssize(rows));
  return {
      .name = "projections",
      .title = "Projecting y gives the fit",
      .caption = join("Lines come from solving for θ. Rings come from y's components alone, "
                      "kept whole or shrunk at λ = ",
                      lambda, "."),
      .x = {join(counted(std::ssize(rows), "row"), ", in order of their fit"), Axis::Kind::count},
      .y = {"fitted value"},
      .series = {
          {"least squares, solved", Mark::line, palette::blue, order, squares.direct(rows)},
          {"y projected", Mark::rings, palette::blue, order, squares.projected(rows)},
          {"ridge, solved", Mark::dashed, palette::vermilion, order, ridge.direct(rows)},
          {"y projected and shrunk", Mark::rings, palette::vermilion, order, ridge.projected(rows)},
          {"y", Mark::cloud, palette::ink, order, y(rows)}}};
}

void run_shrinkage(const Settings& settings, Result& result) {
  check_work(result, 3, 1);
  const auto problem =
      theory::from_design(result.x, result.theta, result.sigma, settings.execution);
  const VectorXd& mu = problem.eigenvalues;
  const Index last = problem.rank() - 1;
  const VectorXd lambdas = penalties(settings, mu[last] / 100, mu[0] * 100, 61);
  // The direct fit is at the penalty nearest to the one that halves the middle direction.
  Index nearest = 0;
  (lambdas / mu[last / 2]).array().log().abs().minCoeff(&nearest);
  const double lambda = lambdas[nearest];

  const VectorXd y = draw_y(result.x, result.theta, result);
  const Basis basis{result.x, problem};
  const Fitted squares = fit_both_ways(basis, y, 0, settings.execution);
  const Fitted ridge = fit_both_ways(basis, y, lambda, settings.execution);
  const VectorXd coordinates = basis.coordinates(y);
  result.values = {{"lambda", lambdas},
                   {"eigenvalues", mu},
                   {"shrinkage", theory::shrinkage(problem, lambdas)},
                   {"components", coordinates},
                   {"lambda_fitted", lambda},
                   {"measured_shrinkage", ridge.measured},
                   {"least_squares_direct", squares.direct},
                   {"least_squares_projected", squares.projected},
                   {"ridge_direct", ridge.direct},
                   {"ridge_projected", ridge.projected}};

  Chart shares = shrinkage_chart(mu, lambdas);
  const VectorXd measured = ridge.measured(spread(problem.rank(), shrinkage_lines));
  shares.series.push_back({"measured in a direct fit", Mark::points, palette::ink,
                           VectorXd::Constant(measured.size(), lambda), measured});
  TextTable table{.title = join("The share kept at λ = ", lambda),
                  .header = {"direction", "μ", "μ/(μ+λ)", "in ridge's fit", "in least squares'"}};
  for (const Index j : spread(problem.rank(), shrinkage_lines)) {
    table.rows.push_back({join(j + 1), number(mu[j]), number(ridge.kept[j], 4),
                          number(ridge.measured[j], 4), number(squares.measured[j], 4)});
  }
  result.section = {
      .subtitle = "One draw of y, split along the singular directions of the design.",
      .findings = {join("At λ = ", lambda, " ridge keeps ", percent(ridge.kept[0]),
                        " of the strongest direction and ", percent(ridge.kept[last]),
                        " of the weakest. The shares add up to ", ridge.kept.sum(),
                        " degrees of freedom; least squares uses all ", problem.rank(), "."),
                   join("The projections differ from the direct fits by at most ",
                        number(squares.gap(), 1), " for least squares and ", number(ridge.gap(), 1),
                        " for ridge, where y reaches ", y.cwiseAbs().maxCoeff(), ".")},
      .charts = {shares, draw_components(problem, coordinates, lambdas, lambda),
                 draw_projections(y, squares, ridge, lambda)},
      .table = table,
      .notes = {"Write the design as Φ = USVᵀ. The columns u of U are orthonormal, and Σ̂ = ΦᵀΦ/n "
                "has the eigenvalues μ = s²/n.",
                "Ridge's fitted values are Φ(ΦᵀΦ + nλI)⁻¹Φᵀy = U S²(S² + nλI)⁻¹ Uᵀy: each "
                "component uᵀy is multiplied by s²/(s² + nλ) = μ/(μ + λ).",
                "At λ = 0 every share is 1, and UUᵀy is the orthogonal projection of y on the "
                "columns of Φ. That is least squares."},
      .lambda = lambda};
}

}  // namespace

const Experiment shrinkage{"shrinkage",
                           "Shrinkage",
                           "the share of each direction that ridge keeps, on one draw",
                           {.n = 100, .d = 10, .sigma = 0.1, .repeats = 1},
                           {.repeats = false},
                           run_shrinkage};

}  // namespace ridgeback::lab
