#include "validation/leave_one_out/reduction.hpp"

#include <cmath>

#include "ridgeback/error.hpp"
#include "solvers/direct/decomposition.hpp"
#include "solvers/direct/factors/hidden_rank.hpp"
#include "solvers/direct/factors/unreflect.hpp"
#include "system/positions.hpp"
#include "validation/scores.hpp"
#include "validation/variance_shares.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::indexing::all;
using linalg::BlockTridiagonal;
using linalg::ShiftedInverse;

}  // namespace

bool Reduction::pays(const Rows& rows, const Objective& objective, const Tuning& tuning) {
  const bool searches = tuning.grid.values.empty();
  // Only a smooth score's optimum is the same wherever the search's lattice lies.
  const bool smooth = tuning.score == Score::squared_error || tuning.score == Score::r2;
  if (rows.backend->device() != Device::cpu || rows.is_kernel ||
      plan(rows, objective.fit_intercept, Purpose::path).form != Form::dual ||
      (objective.penalty_factors.array() == 0).any() || !tuning.folds.splits.empty() ||
      tuning.criterion != Criterion::leave_one_out || (searches && !smooth)) {
    return false;
  }
  // In operations over the order squared: what the penalties cost, and what the form saves.
  const Index penalties = searches ? 45 : std::ssize(tuning.grid.values);
  const Index each =
      4 * BlockTridiagonal::width_for(rows.positive_rows) * size_of(rows.scalar) / 8 +
      3 * rows.targets;
  return rows.positive_rows >= 150 && (penalties + 2) * each < 7 * (rows.positive_rows - 30);
}

Reduction::Reduction(const System& system, double scaled_condition, double least_alpha)
    : system_(system),
      backend_(system.backend()),
      scaled_condition_(scaled_condition),
      form_(backend_, system.gram) {
  const auto largest_of = [&](const auto& map) {
    return largest_eigenvalue(backend_, system.order(), float64, [&](const MatrixView& vector) {
      backend_.copy(map.times(backend_.download(vector)), vector);
    });
  };
  largest_ = largest_of(form_);
  if (const auto inverse = ShiftedInverse::of(form_, 0, 1)) smallest_ = 1 / largest_of(*inverse);
  constexpr double margin = 4;  // Both estimates err on the inside.
  if (smallest_ * widest_for_eigensolver(system.rows) > margin * largest_ &&
      clear_of_rounding(system, VectorXd::Constant(system.order(), smallest_ / margin))) {
    rank_ = system.order();
    return;
  }
  smallest_ = 0;
  rank_ = rank_under_penalty(system, margin / 2 * largest_,
                             system.internal_alphas(VectorXd::Constant(1, least_alpha))[0]);
}

ShiftedInverse Reduction::inverse_at(double alpha) const {
  auto inverse = ShiftedInverse::of(form_, alpha, alpha + smallest_);
  if (!inverse) throw Error("a penalty made a positive definite matrix indefinite");
  return *std::move(inverse);
}

double Reduction::spread(double alpha) const { return (largest_ + alpha) / (smallest_ + alpha); }

const Array& Reduction::basis_for(double alpha) const {
  // Gᵢᵢ is the squared length of a row of Q·L⁻ᵀ, and L's condition number is the root of the
  // spread.
  const bool rounds_well =
      epsilon(float32) * std::sqrt(spread(alpha)) <= promise(system_.rows.scalar).validation;
  if (basis_.empty() || (basis_.scalar == float32 && !rounds_well)) {
    basis_ = {};
    basis_ = backend_.zeros(system_.rows.rows, system_.order(), rounds_well ? float32 : float64);
    form_.q().form(basis_.middle_rows(0, system_.order()));
    unreflect(system_, basis_);
  }
  return basis_;
}

MatrixXd Reduction::errors(const VectorXd& alphas) const {
  const Index rows = system_.rows.rows, order = system_.order(), targets = system_.rows.targets;
  const Array& basis = basis_for(alphas.minCoeff());
  const MatrixXd rotated = backend_.download(system_.right);
  form_.q().apply(rotated, true);
  MatrixXd result = MatrixXd::Zero(rows, alphas.size() * targets), diagonals(rows, alphas.size());
  const auto evaluate = [&](Index l, int /*worker*/) {
    const ShiftedInverse inverse = inverse_at(alphas[l]);
    result.block(0, l * targets, order, targets) = inverse.times(rotated);
    diagonals.col(l) = inverse.forms(backend_, basis);
  };
  // Workers take whole penalties, and share the rows of those that are left over.
  const Index whole = alphas.size() / backend_.workers() * backend_.workers();
  backend_.for_each(whole, backend_.workers(), evaluate);
  for (Index l = whole; l < alphas.size(); ++l) evaluate(l, 0);
  form_.q().apply(result.topRows(order));
  unreflect(system_, result);
  diagonals.array().colwise() *= system_.host_roots().array();
  for (Index l = 0; l < alphas.size(); ++l)
    result.middleCols(l * targets, targets).array().colwise() /= diagonals.col(l).array();
  return result;
}

Curve Reduction::validate(const VectorXd& alphas, Score score) const {
  Averages scores = Judged{system_.rows, system_.y}.scores_of_errors(
      score, errors(system_.internal_alphas(alphas)));
  return {.alphas = alphas,
          .scores = std::move(scores.means),
          .standard_errors = std::move(scores.standard_errors)};
}

MatrixXd Reduction::paired_errors(const VectorXd& alphas) const {
  MatrixXd result(system_.rows.rows, alphas.size());
  for (const auto& [alpha, targets] : positions_of(system_.internal_alphas(alphas)))
    result(all, targets) = errors(VectorXd::Constant(1, alpha))(all, targets);
  return result;
}

Array Reduction::solve(const MatrixView& right, const VectorXd& alphas) const {
  MatrixXd z = backend_.download(right);
  form_.q().apply(z, true);
  for (const auto& [alpha, targets] : positions_of(alphas))
    z(all, targets) = inverse_at(alpha).times(z(all, targets)) / (alpha + smallest_);
  form_.q().apply(z);
  return backend_.clone(z);
}

VarianceShares Reduction::variance_shares() const {
  const MatrixXd y = backend_.download(system_.right);
  form_.q().apply(y, true);
  return engine::variance_shares(system_, system_.gram_diagonal.sum(), 0, [&](double alpha) {
    const ShiftedInverse inverse = ShiftedInverse::of(form_, alpha, alpha).value();
    return Likelihood{y.cwiseProduct(inverse.times(y)).colwise().sum(), -inverse.log_determinant()};
  });
}

Fit Reduction::fit(const VectorXd& user_alphas) const {
  const VectorXd alphas = system_.internal_alphas(user_alphas);
  const double widest = spread(alphas.minCoeff()), condition = std::min(widest, scaled_condition_);
  const double error =
      std::max(gram_noise(system_.plan.gram) * condition, gram_noise(float64) * widest);
  const auto correct = [&](const MatrixView& right, Range targets) {
    return solve(right, alphas.segment(targets.first, targets.size));
  };
  const Array z = solve(system_.right, alphas);
  const Index rank = rank_.value_or(Fit::unknown_rank);
  if (rank == Fit::unknown_rank && !rank_is_moot_on_rows(system_, alphas, z))
    return Decomposition(System(system_)).fit(user_alphas);
  Fit result = finish(system_, {z, alphas, error, condition, correct, "tridiagonal"}, rank);
  if (!result.report.accuracy_warning.empty())
    return Decomposition(System(system_)).fit(user_alphas);
  result.degrees_of_freedom.resize(alphas.size());
  for (const auto& [alpha, targets] : positions_of(alphas)) {
    const double lost = inverse_at(alpha).trace() * (alpha / (alpha + smallest_));
    result.degrees_of_freedom(targets).setConstant(std::max(double(system_.order()) - lost, 0.0) +
                                                   double(system_.objective.fit_intercept));
  }
  return result;
}

}  // namespace ridgeback::engine
