#include "solvers/direct/solution.hpp"

#include <cmath>

#include "linalg/extended.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/check.hpp"
#include "system/kernel_form.hpp"
#include "system/sparse_dual.hpp"

namespace ridgeback::engine {
namespace {

using linalg::Extended;

/// ȳ − x̄ᵀθ in double-double, as its terms may be far larger than it is.
VectorXd exact_intercepts(const System& system, const Refined& refined) {
  const Columns& x = system.x;
  const Columns& y = system.y;
  VectorXd intercepts(refined.high.cols());
  for (Index k = 0; k < intercepts.size(); ++k) {
    Extended sum = linalg::exact_sum(y.shift[k] / y.unit[k], y.offset[k] / y.unit[k]) +
                   Extended{refined.mean_residuals[k]};
    for (Index j = 0; j < refined.high.rows(); ++j) {
      sum = sum + linalg::exact_sum(-x.shift[j] / x.unit[j], -x.offset[j] / x.unit[j]) *
                      Extended{refined.high(j, k), refined.low(j, k)};
    }
    intercepts[k] = normalised(sum).high * y.unit[k];
  }
  return intercepts;
}

Array at_home(const System& system, const Array& result) {
  if (system.rows.home == result.device) return result;
  Array moved =
      linalg::plain_backend(system.rows.home).matrix(result.rows, result.cols, result.scalar);
  system.backend().copy(result, moved);
  return moved;
}

/// Whether the coefficients are best left as A times z.
bool factors_pay(const System& system, double condition) {
  const Rows& rows = system.rows;
  if (!system.objective.may_factor_coefficients || !system.wide() || rows.targets <= 64 ||
      is_small(rows) || rows.is_mapped || rows.has_low_parts || rows.sparse_entries ||
      !system.covariates.span.empty()) {
    return false;
  }
  // Factors that are rounded to the input's precision leave up to ε√κ/2 in their product.
  if (epsilon(rows.scalar) * std::sqrt(condition) / 2 > promise(rows.scalar).coefficients)
    return false;
  // Predictions multiply A by uncentred rows, which costs digits if the means are large.
  const bool centred_enough = system.x.magnitude.cwiseProduct(system.term_metric).norm() <=
                              30 * system.x.spread.cwiseProduct(system.term_metric).norm();
  return centred_enough &&
         2 * system.order() * (rows.terms + rows.targets) < rows.terms * rows.targets;
}

void state_factors(const System& system, const Array& z, Fit& fit) {
  const Backend& backend = system.backend();
  const Scalar scalar = system.rows.scalar;
  const Array left = backend.matrix(system.rows.terms, system.order(), scalar);
  const Array to_user = backend.clone(system.term_metric.cwiseQuotient(system.x.unit).eval());
  Reader reader(system.rows);
  Pass(backend, left.rows, backend.granularity(left.cols).block_rows, 1).run([&](Range block, int) {
    system.read(reader, block, left.middle_rows(block.first, block.size));
  });
  backend.transform(left, {.row_scale = doubles(to_user)}, left);
  const Array right = z.scalar == scalar ? z : backend.matrix(z.rows, z.cols, scalar);
  backend.transform(z, {.column_scale = doubles(backend.clone(system.y.unit))}, right);
  const Array centres = backend.clone((system.x.shift + system.x.offset).eval());
  const Array centre_scores =
      backend.clone(column_sums(backend, left, doubles(centres)).col(0).eval());
  fit.model.intercepts =
      system.y.shift +
      (system.y.offset - column_sums(backend, right, doubles(centre_scores)).col(0));
  fit.factors = {at_home(system, left), at_home(system, right)};
}

}  // namespace

std::string accuracy_warning(const char* what, double error, double promised) {
  if (error <= promised) return {};
  return std::string("the terms are so nearly dependent that ") + what +
         " may have a relative error of 1e" +
         std::to_string(std::lround(std::ceil(std::log10(error < 1 ? error : 1)))) +
         "; raise the penalty or drop a term";
}

Array terms_from_rows(const System& system, const MatrixView& z, bool in_units) {
  const Backend& backend = system.backend();
  const Array metric = backend.clone(system.term_metric);
  if (Array theta = sparse_terms_from_rows(system, z); !theta.empty()) {
    if (in_units) backend.transform(theta, {.row_scale = doubles(metric)}, theta);
    return theta;
  }
  Array theta = backend.matrix(system.rows.terms, z.cols, z.scalar);
  const Pass pass = system.pass();
  std::vector<Reader> readers(pass.workers(), Reader(system.rows));
  std::vector<Scratch> scratch(pass.workers());
  pass.run([&](Range block, int worker) {
    const MatrixView a = system.room_for(scratch[worker], block.size, z.scalar);
    const MatrixView part = theta.middle_rows(block.first, block.size);
    system.read(readers[worker], block, a);
    backend.multiply(a, z, part, false);
    if (in_units) backend.transform(part, {.row_scale = doubles(metric) + block.first}, part);
  });
  return theta;
}

void convert(const System& system, const Array& theta, Scalar scalar, Model& model) {
  const Backend& backend = system.backend();
  const Array centres =
      backend.clone((system.x.shift + system.x.offset).cwiseQuotient(system.x.unit).eval());
  const MatrixXd sums = column_sums(backend, theta, doubles(centres));
  if (model.intercepts.size() == 0) {
    model.intercepts = system.y.shift + (system.y.offset - sums.col(0).cwiseProduct(system.y.unit));
  }
  model.coefficients =
      theta.scalar == scalar ? theta : backend.matrix(theta.rows, theta.cols, scalar);
  const Array target_units = backend.clone(system.y.unit);
  const Array inverse_term_units = backend.clone(system.x.unit.cwiseInverse().eval());
  backend.transform(
      theta, {.column_scale = doubles(target_units), .row_scale = doubles(inverse_term_units)},
      model.coefficients);
  model.coefficients = at_home(system, model.coefficients);
  // Only units far apart can overflow, so the coefficients are seldom read again.
  const double widest = system.y.unit.maxCoeff() / system.x.unit.minCoeff();
  if (!model.intercepts.allFinite() ||
      (widest > 1e20 && !model.coefficients.to_eigen().allFinite())) {
    throw InvalidInput("the coefficients overflow; bring X and y to more similar scales");
  }
}

Fit outline(const System& system, std::string method, Index rank) {
  const Rows& rows = system.rows;
  Fit fit{.rows = rows.positive_rows,
          .total_weight = rows.user_weight(),
          .rank = rank,
          .term_deviations = system.x.deviation.cwiseProduct(system.x.unit),
          .target_variances = system.y.spread.cwiseProduct(system.y.unit).cwiseAbs2(),
          .report = {.side = system.wide() ? "rows" : "columns",
                     .method = std::move(method),
                     .precision = system.plan.gram,
                     .device = system.backend().device(),
                     .threads = system.backend().workers()}};
  fit.model.degree = system.objective.degree;
  fit.model.map = system.objective.map;
  return fit;
}

Fit finish(const System& system, Estimate estimate, Index rank) {
  const Rows& rows = system.rows;
  Fit fit = outline(system, std::move(estimate.method), rank);
  if (system.is_kernel()) {
    convert(system, dual_coefficients(system, estimate.z), rows.scalar, fit.model);
    fit.report.accuracy_warning = kernel_warning(system, estimate.z, estimate.alphas.minCoeff());
    return fit;
  }
  const auto refinement_at = [&](double error) {
    return refinement_for(rows, error, estimate.condition, estimate.alphas.isZero(0));
  };
  if (rank != 0 && refinement_at(estimate.error) == Refinement::none)
    estimate.error = std::max(estimate.error, measured_error(system, estimate));
  const Refinement refinement = refinement_at(estimate.error);
  if (refinement == Refinement::none && factors_pay(system, estimate.condition)) {
    state_factors(system, estimate.z, fit);
    return fit;
  }
  const auto state = [&](const Array& theta) {
    system.covariates.complete(system.backend(), theta);
    convert(system, theta, estimate.stays_double ? float64 : rows.scalar, fit.model);
  };
  if (refinement == Refinement::none || rank == 0) {
    state(system.wide() ? terms_from_rows(system, estimate.z, true) : estimate.z);
    return fit;
  }
  const auto refine_in = [&](Refinement arithmetic) {
    return refine(system, estimate.z, estimate.alphas, estimate.solve, arithmetic, estimate.error);
  };
  Refined refined = refine_in(refinement);
  if (refinement == Refinement::checked &&
      !(refined.error <= promise(rows.scalar).coefficients / 2))
    refined = refine_in(Refinement::extended);
  if (system.covariates.span.empty()) fit.model.intercepts = exact_intercepts(system, refined);
  state(system.backend().clone(refined.high));
  fit.report.refinement_steps = refined.steps;
  // Refinement cannot see what the route's own solver misses. With a float Gram matrix that solver
  // is Cholesky's method, which drops no direction.
  const double proven =
      system.plan.gram == float64 ? proven_error(system, fit.model, estimate.alphas) : 0;
  fit.report.accuracy_warning = accuracy_warning(
      "the coefficients", std::max(refined.error, proven), promise(rows.scalar).coefficients);
  return fit;
}

VectorXd user_alphas(const Rows& rows, const Penalties& penalties) {
  const bool as_lambda = penalties.unit == Penalties::Unit::lambda;
  if (penalties.values.empty()) throw InvalidInput("no penalty was given; give at least one");
  const double factor = as_lambda ? rows.user_weight() : 1;
  VectorXd alphas(std::ssize(penalties.values));
  for (Index l = 0; l < alphas.size(); ++l) {
    alphas[l] = penalties.values[l] * factor;
    if (std::isfinite(penalties.values[l]) && std::isinf(alphas[l])) {
      throw InvalidInput(
          "lambda is ", penalties.values[l],
          ", which overflows when multiplied by the total weight; give a smaller one");
    }
    if (!std::isfinite(alphas[l]) || alphas[l] < 0) {
      throw InvalidInput(as_lambda ? "lambda" : "alpha", " is ", penalties.values[l],
                         "; a penalty must be finite and not negative");
    }
  }
  return alphas;
}

VectorXd alphas_by_target(const Rows& rows, const Penalties& penalties) {
  const VectorXd alphas = user_alphas(rows, penalties);
  if (alphas.size() != 1 && alphas.size() != rows.targets) {
    throw InvalidInput("there are ", alphas.size(), " penalties for ", rows.targets,
                       " targets; give one, or one for each target");
  }
  return alphas.replicate(rows.targets / alphas.size(), 1);
}

void state_penalties(const Rows& rows, const Penalties& penalties, Index count, VectorXd& lambdas,
                     VectorXd& alphas) {
  const Eigen::Map<const VectorXd> given(penalties.values.data(), std::ssize(penalties.values));
  const double weight = rows.user_weight();
  lambdas = alphas = given.replicate(count / given.size(), 1);
  if (penalties.unit == Penalties::Unit::lambda) {
    alphas *= weight;
  } else {
    lambdas /= weight;
  }
}

}  // namespace ridgeback::engine
