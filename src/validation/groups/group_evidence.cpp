#include "validation/groups/group_evidence.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/blas.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The range of log(alpha / scale). Below it the Gram matrix's rounding would count as data, and
// above it df is lost in 1 − (1 − df).
constexpr double lowest = -26, highest = 21;
constexpr double longest_step = 4;

/// A place in the search, with the step that the stationarity condition suggests from it.
struct Point {
  ArrayXd position;  // log(alpha / scale)
  ArrayXd degrees_of_freedom;
  ArrayXd step;
  VectorXd noise;
  double log_evidence = -std::numeric_limits<double>::infinity();
};

Point visit(const GroupProblem& problem, const GroupSearch& search, const ArrayXd& scales,
            const ArrayXd& wanted) {
  Point point{.position = wanted.max(lowest).min(highest)};
  const ArrayXd alphas = scales * point.position.exp();
  const std::optional<GroupFit> fit = problem.fit_at(alphas.matrix());
  if (!fit) return point;

  const ArrayXd squares = problem.target_squares.array();
  const ArrayXd misfits = fit->misfits.array().max(1e-14 * squares);
  const double targets = static_cast<double>((squares > 0).count());  // A constant has no say.
  point.noise = misfits / problem.rows;
  point.degrees_of_freedom = fit->degrees_of_freedom.array().max(0.0);
  point.log_evidence = -(targets * fit->log_determinant +
                         problem.rows * (squares > 0).select((misfits / squares).log(), 0).sum()) /
                       2;
  const VectorXd precisions = (squares > 0).select(point.noise.array().inverse(), 0);
  ArrayXd sizes = alphas * (fit->squared_norms * precisions).array();
  if (search.references.size() > 0) {
    // In log alpha, its log has the slope h − shape·(1 − h), and the evidence's (df − size)/2.
    const ArrayXd references = search.references.array();
    const ArrayXd h = references / (references + alphas), rest = alphas / (references + alphas);
    point.log_evidence += (search.shapes.array() * h.log() + rest.log()).sum();
    point.degrees_of_freedom += 2 * h / std::max(targets, 1.0);
    sizes += 2 * search.shapes.array() * rest;
  }
  const ArrayXd step = (sizes > 0).select(
      (targets * point.degrees_of_freedom.max(1e-15) / sizes).log(), longest_step);
  point.step = step.max(lowest - point.position).min(highest - point.position);
  return point;
}

/// The slope is df·(1 − e^(−step))/2. It is also small for a group that is all but gone, so one
/// that wants to come back counts as if it had a tenth of a degree of freedom.
bool is_stationary(const Point& point, double tolerance) {
  const ArrayXd& df = point.degrees_of_freedom;
  const ArrayXd slopes = (point.step < 0).select(df.max(0.1), df) * (1 - (-point.step).exp()).abs();
  return (slopes < 2 * tolerance).all();
}

/// L⁻¹ by panels, each of which needs only the part of L below and right of its corner.
MatrixXd inverse_of_lower(const MatrixXd& factor) {
  constexpr Index panel = 48;
  const Index size = factor.rows();
  MatrixXd inverse = MatrixXd::Identity(size, size);
  for (Index first = 0; first < size; first += panel) {
    const Index rest = size - first;
    linalg::blas::solve_lower(factor.bottomRightCorner(rest, rest), false,
                              inverse.block(first, first, rest, std::min(panel, rest)));
  }
  return inverse;
}

}  // namespace

GroupPenalties tune_groups(const GroupProblem& problem, const GroupSearch& search) {
  const Index groups = problem.scales.size();
  const ArrayXd scales = (problem.scales.array() > 0).select(problem.scales.array(), 1);
  ArrayXd start = ArrayXd::Constant(groups, -std::log(std::max(problem.rows, 1.0)) / 2);
  if (search.start.size() > 0) start = (search.start.array() / scales).log();
  Point best = visit(problem, search, scales, start);
  if (best.step.size() < groups) best = visit(problem, search, scales, start.max(0.0));
  if (best.step.size() < groups) {
    throw InvalidInput("the terms' products are too large to factor\nhint: rescale the columns");
  }

  // The plain step crawls where the evidence is flat, as it is for a useless group. So a group
  // that keeps its direction lengthens its stride, and a step that loses evidence is taken back.
  GroupPenalties result;
  ArrayXd strides = ArrayXd::Ones(groups), earlier = best.position;
  while (!(result.converged = is_stationary(best, search.tolerance)) &&
         result.steps < search.most_steps) {
    linalg::poll(search.execution.interrupted);
    // Steps zigzag along a ridge, as where few rows let all penalties fall together. A long search
    // therefore follows the way that it has lately come, for as far as that gains.
    constexpr int long_search = 40, lately = 10;
    if (++result.steps % lately == 0) {
      for (ArrayXd leap = best.position - earlier; result.steps >= long_search; leap *= 2) {
        Point far = visit(problem, search, scales, best.position + leap);
        if (!(far.log_evidence > best.log_evidence)) break;
        best = std::move(far);
      }
      earlier = best.position;
    }
    Point next = visit(problem, search, scales,
                       best.position + (strides * best.step).max(-longest_step).min(longest_step));
    if (next.log_evidence >= best.log_evidence) {
      strides =
          (next.step * best.step > 0).select((1.7 * strides).min(1e3), (strides / 3).max(1.0));
      best = std::move(next);
    } else if (strides.maxCoeff() > 1) {
      strides = (strides / 4).max(1.0);
    } else if (strides.maxCoeff() > 0.04) {
      strides /= 4;
    } else {
      result.converged = true;  // What is left to gain is below the evidence's rounding.
      break;
    }
  }

  const auto is_gone =
      (best.degrees_of_freedom < std::min(10 * search.tolerance, 0.01) && best.step >= 0).eval();
  result.alphas =
      is_gone.select(std::numeric_limits<double>::infinity(), scales * best.position.exp());
  result.degrees_of_freedom = is_gone.select(0, best.degrees_of_freedom);
  result.noise = best.noise;
  result.log_evidence = best.log_evidence;
  return result;
}

std::optional<GroupFactor> factor_groups(const GroupedSummary& summary, const VectorXd& alphas,
                                         int threads) {
  const Index terms = summary.gram.rows();
  GroupFactor result{.deviations = alphas(summary.groups).cwiseInverse().cwiseSqrt(),
                     .projections = MatrixXd(terms, summary.cross.cols()),
                     .coefficients = MatrixXd(terms, summary.cross.cols())};
  if (terms == 0) return result;
  const auto prior = result.deviations.asDiagonal();
  MatrixXd factor(terms, terms);
  factor.triangularView<Eigen::Lower>() = prior * summary.gram * prior;
  factor.diagonal().array() += 1;

  const linalg::LapackThreads scope(terms, threads);
  if (!linalg::blas::potrf(factor)) return {};
  result.log_determinant = 2 * factor.diagonal().array().log().sum();
  if (!std::isfinite(result.log_determinant)) return {};
  result.inverse = inverse_of_lower(factor);
  result.projections = prior * summary.cross;
  linalg::blas::solve_lower(factor, false, result.projections);
  result.coefficients = result.projections;
  linalg::blas::solve_lower(factor, true, result.coefficients);
  result.coefficients = prior * result.coefficients;
  return result;
}

GroupPenalties tune_groups(const GroupedSummary& summary, const GroupSearch& search) {
  const Index groups = summary.groups.empty() ? 0 : std::ranges::max(summary.groups) + 1;
  const auto by_group = [&](const MatrixXd& values) {
    MatrixXd sums = MatrixXd::Zero(groups, values.cols());
    for (Index j = 0; j < values.rows(); ++j) sums.row(summary.groups[j]) += values.row(j);
    return sums;
  };
  const int threads = linalg::thread_count(search.execution);
  const auto fit_at = [&](const VectorXd& alphas) -> std::optional<GroupFit> {
    const std::optional<GroupFactor> factor = factor_groups(summary, alphas, threads);
    if (!factor) return {};
    return GroupFit{
        by_group(1 - factor->inverse.colwise().squaredNorm().transpose().array()),
        by_group(factor->coefficients.cwiseAbs2()),
        summary.target_squares - factor->projections.colwise().squaredNorm().transpose(),
        factor->log_determinant};
  };
  const VectorXd sizes = by_group(VectorXd::Ones(summary.gram.rows())).cwiseMax(1);
  return tune_groups({fit_at, by_group(summary.gram.diagonal()).cwiseQuotient(sizes),
                      summary.target_squares, summary.rows},
                     search);
}

}  // namespace ridgeback::engine
