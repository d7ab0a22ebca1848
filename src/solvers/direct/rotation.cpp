#include "solvers/direct/rotation.hpp"

#include <cmath>

#include "linalg/products.hpp"
#include "solvers/direct/basis_on_rows.hpp"
#include "solvers/direct/check.hpp"
#include "solvers/direct/factors/precision.hpp"
#include "solvers/direct/rotated_rows.hpp"
#include "solvers/direct/starting_residuals.hpp"
#include "system/gram_sum.hpp"

namespace ridgeback::engine {

struct Rotation {
  OwnedPair basis;
  std::shared_ptr<const data::RowSource> fitted_source;
  Decomposition columns;
  std::optional<Decomposition> rows;
};

namespace {

/// The spectrum's directions among the terms, in the engine's units, each with a penalty of 1.
MatrixXd unit_directions(const Decomposition& decomposition) {
  const System& system = decomposition.system;
  const Index rank = decomposition.spectrum.rank;
  if (const auto& directions = decomposition.spectrum.directions)
    return system.full_metric.asDiagonal() * *directions;
  MatrixXd basis =
      system.x.unit.asDiagonal() *
      decomposition.coefficients_of(MatrixXd::Identity(rank, rank) / metric_unit(system));
  if (!system.wide()) return basis;
  // There they come from a product, which leaves ε√κ of the strong directions in the weak ones.
  // Two rounds of Cholesky QR take that out.
  const int threads = system.backend().host_threads();
  const VectorXd inverse =
      (system.term_metric.array() > 0).select(system.term_metric.cwiseInverse(), 0);
  auto penalised = basis.rightCols(rank - decomposition.spectrum.unpenalised);
  for (int round = 0; round < 2; ++round) linalg::orthonormalise(penalised, inverse, threads);
  return basis;
}

/// What centres rows of the given part and brings them to the engine's units, without a reflection.
Packing plain_packing(const System& system, Part part) {
  if (!system.wide()) return part == Part::terms ? system.x_packing : system.y_packing;
  return {system.backend(), part == Part::terms ? system.x : system.y};
}

/// Sets the Gram matrix, the right-hand side and the terms' centre, which rounding has left near 0.
void summarise(System& system) {
  const Backend& backend = system.backend();
  const Index d = system.order(), t = system.plan.few_targets ? system.rows.targets : 0;
  const Pass pass = system.pass(8 * (d + t) * (d + t));
  const Array ones = backend.clone(VectorXd::Ones(pass.block()).eval());
  GramSum sum(backend, d + t + 1, float64, pass.workers());
  std::vector<Reader> readers(pass.workers(), Reader(system.rows));
  std::vector<Scratch> scratch(pass.workers());
  system.x_packing = {backend, VectorXd::Zero(d), VectorXd::Zero(d), VectorXd::Ones(d)};
  pass.run([&](Range block, int worker) {
    const MatrixView packed = system.room_for(scratch[worker], block.size, float64, t + 1);
    system.read(readers[worker], block, packed.middle_cols(0, d));
    if (t > 0) system.read_targets(readers[worker], block, {0, t}, packed.middle_cols(d, t));
    backend.transform(ones.middle_rows(0, block.size),
                      {.row_scale = readers[worker].root_weights(block)},
                      packed.middle_cols(d + t, 1));
    sum.add(packed, worker);
  });
  const Array joint = sum.total();
  const double weight = system.rows.total_weight;
  const VectorXd means = backend.download(joint.block(d + t, 0, 1, d + t).transposed()) *
                         (double(system.objective.fit_intercept) / weight);
  backend.add_gram(backend.clone(means).transposed(), -weight, joint.block(0, 0, d + t, d + t), {});
  system.gram = {joint.block(0, 0, d, d), joint.owner};
  system.right = t > 0 ? backend.clone(joint.block(d, 0, t, d).transposed()) : Array();
  system.gram_diagonal = backend.download(linalg::diagonal(system.gram));
  system.x = Columns::from_moments(means.head(d), VectorXd::Ones(d), VectorXd::Zero(d),
                                   system.gram_diagonal.cwiseMax(0.0) / weight, true);
  system.x_packing = {backend, system.x};
}

Decomposition decompose_rotated(const Decomposition& given, const OwnedPair& basis) {
  System system = given.system;
  system.rows = rotated_rows(system.rows, plain_packing(given.system, Part::terms), basis);
  system.y_packing = plain_packing(given.system, Part::targets);
  system.plan = {.few_targets = system.plan.few_targets};
  // The covariates' directions are so long that a penalty of 1 is none.
  system.objective = {.fit_intercept = system.objective.fit_intercept};
  system.covariate_terms = {};
  system.covariates = {};
  system.scales = system.full_metric = system.term_metric = system.metric =
      VectorXd::Ones(system.order());
  summarise(system);

  const Factor factor = metric_factor(system);
  bool graded = true;
  const auto svd = linalg::svd(factor.r, graded, system.backend().host_threads());
  Decomposition result(std::move(system),
                       Spectrum::Saved{.unpenalised = given.spectrum.unpenalised,
                                       .values = svd.values.cwiseAbs2(),
                                       .basis = svd.right * svd.values.cwiseInverse().asDiagonal(),
                                       .method = graded ? "jacobi" : "svd",
                                       .scaled_condition = factor.condition,
                                       .factor_error = factor.error,
                                       .pivot_error = factor.pivot_error});
  result.is_rotated = true;
  static_cast<void>(result.exact_fit());  // Found now, for the copies that read other rows.
  return result;
}

/// The dual form of `system`, from the primal form of its rotated terms.
Decomposition on_rows_side(const System& system, const Decomposition& columns) {
  const Backend& backend = system.backend();
  const Index order = system.order(), rank = columns.spectrum.rank, targets = system.rows.targets;
  const int threads = backend.host_threads();
  Reader reader(columns.system.rows);
  const VectorXd roots = reader.weights_on_host({0, system.rows.rows}).cwiseSqrt();
  // As System::reflected does, for columns that are centred already.
  const auto reflected = [&](const MatrixView& centred) -> MatrixXd {
    MatrixXd values = backend.download(centred);
    if (system.objective.fit_intercept) {
      const double q = roots[order] / std::sqrt(system.rows.total_weight);
      values.topRows(order).rowwise() -= q / (1 + q) * values.row(order);
    }
    return roots.head(order).asDiagonal() * values.topRows(order);
  };
  Spectrum::Saved spectrum = columns.spectrum.saved();
  spectrum.values.conservativeResizeLike(VectorXd::Zero(order));
  spectrum.basis.setZero(order, order);
  spectrum.basis.leftCols(rank) = reflected(basis_on_rows(columns, columns.system.rows));
  StartingResiduals starting(columns, float64, 0);
  MatrixXd projections(order, targets);
  projections.topRows(rank) = backend.download(starting.projections());
  if (rank < order) {
    bool graded = false;
    auto null = spectrum.basis.rightCols(order - rank);
    null = linalg::svd(spectrum.basis, graded, threads).left.rightCols(order - rank);
    projections.bottomRows(order - rank) = linalg::product(
        null.transpose(), reflected(starting.block(reader, {0, system.rows.rows}, {0, targets}, 0)),
        threads);
  }
  System in_double = system;
  in_double.plan.gram = float64;
  return {std::move(in_double), spectrum, backend.clone(projections)};
}

/// The decomposition whose directions are good enough to rotate to.
const Decomposition& source_of_directions(const Decomposition& decomposition) {
  const double missed = span_error(decomposition.system, decomposition.spectrum, 0);
  const bool suffices = !decomposition.system.wide() || decomposition.spectrum.hidden_rank ||
                        missed <= promise(decomposition.system.rows.scalar).validation;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter)
  return suffices ? decomposition : decomposition.careful();
}

Rotation& rotation_of(const Decomposition& decomposition) {
  if (!decomposition.rotation && decomposition.spectrum.hidden_rank) {
    const Decomposition sharp{System(decomposition.system)};
    rotation_of(sharp);
    decomposition.rotation = sharp.rotation;
  }
  if (!decomposition.rotation) {
    const Backend& backend = decomposition.backend();
    const Decomposition& source = source_of_directions(decomposition);
    const Array high = backend.clone(unit_directions(source));
    const OwnedPair basis{high, backend.zeros(high.rows, high.cols)};
    decomposition.rotation = std::make_shared<Rotation>(
        Rotation{basis, decomposition.system.rows.source, decompose_rotated(source, basis), {}});
  }
  return *decomposition.rotation;
}

/// In the dual form, the residual is made of the projections on the weak and the null directions.
/// This is the rounding that the strong ones leave in those, relative to the residual.
double leak_into_residual(const Decomposition& decomposition, double alpha) {
  const Spectrum& spectrum = decomposition.spectrum;
  const Eigen::ArrayXd e = spectrum.values;
  const auto norms = [&](const VectorXd& filter) -> Eigen::ArrayXd {
    const Array squares = decomposition.backend().clone(filter.cwiseAbs2().eval());
    return column_sums(decomposition.backend(), decomposition.projections, doubles(squares))
        .col(1)
        .cwiseSqrt();
  };
  const double lifted = std::max(alpha, 1e-20 * e[spectrum.rank - 1]);
  const Eigen::ArrayXd kept = (e[e.size() - 1] + lifted) / (e + lifted);
  const Eigen::ArrayXd spreads = (e > 0).select(e[spectrum.unpenalised] / (e + alpha), 0).max(1.0);
  const Eigen::ArrayXd leaks =
      (gram_noise(float64) * (spectrum.method == "eigen" ? spreads : spreads.sqrt().eval()))
          .min(spectrum.error(0));
  const Eigen::ArrayXd residuals = norms(kept) / std::sqrt(kept.square().mean());
  return (residuals > 0).select(norms(leaks) / residuals, 1).maxCoeff();
}

}  // namespace

bool needs_rotation(const Decomposition& decomposition, double alpha) {
  const System& system = decomposition.system;
  const Spectrum& spectrum = decomposition.spectrum;
  if (system.rows.is_kernel || spectrum.rank == 0) return false;
  // Corrections to least squares' residuals reach into its weakest directions at any penalty.
  if (endangers_validation(system, spectrum.error(decomposition.is_close(alpha) ? 0 : alpha)))
    return true;
  // An eigensolver's error covers the leak, unless there are null directions.
  return system.wide() && spectrum.rank > spectrum.unpenalised &&
         (spectrum.rank < system.order() || spectrum.method != "eigen") &&
         endangers_validation(system, leak_into_residual(decomposition, alpha));
}

Decomposition rotated(const Decomposition& decomposition, const Rows& rows) {
  const System& system = decomposition.system;
  const Rotation& rotation = rotation_of(decomposition);
  Decomposition result = rotation.columns;
  if (rows.source == rotation.fitted_source) return result;
  result.system.rows = rotated_rows(rows, plain_packing(system, Part::terms), rotation.basis);
  result.system.y_packing = plain_packing(system, Part::targets);
  // Whether it has an exact fit hangs on this, and one could not be found from other rows.
  result.system.rows.positive_rows = system.rows.positive_rows;
  return result;
}

std::optional<Decomposition> sharpened(const Decomposition& decomposition, double alpha) {
  if (!needs_rotation(decomposition, alpha)) return {};
  if (!decomposition.system.wide()) return rotated(decomposition, decomposition.system.rows);
  Rotation& rotation = rotation_of(decomposition);
  if (rotation.rows) return rotation.rows;
  const System& system = decomposition.system;
  Spectrum& sharp = rotation.rows.emplace(on_rows_side(system, rotation.columns)).spectrum;
  if (sharp.unpenalised > 0) {
    // Rows that the covariates fit exactly need the terms' side too.
    const Backend& backend = system.backend();
    const auto metric = system.full_metric.array();
    sharp.directions = std::make_shared<MatrixXd>(
        (metric > 0).select(metric.inverse(), 0).matrix().asDiagonal() *
        backend.download(backend.product(rotation.basis.high, rotation.columns.spectrum.kept())) *
        sharp.values.head(sharp.rank).cwiseSqrt().asDiagonal());
  }
  return rotation.rows;
}

double error_of_span(const Decomposition& decomposition, double alpha) {
  const Decomposition& source = source_of_directions(decomposition);
  return span_error(source.system, source.spectrum, alpha);
}

double error_of_rotated(const Decomposition& decomposition, double alpha) {
  return rotation_of(decomposition).columns.spectrum.error(alpha);
}

Fit fit_rotated(const Decomposition& decomposition, const VectorXd& user_alphas) {
  const System& system = decomposition.system;
  const Backend& backend = system.backend();
  const Rotation& rotation = rotation_of(decomposition);
  // The rotated system has no covariates, so it would not cap a vast penalty as this one does.
  const VectorXd alphas = system.internal_alphas(user_alphas);
  const Fit turned = rotation.columns.fit(
      system.covariate_terms.empty() ? user_alphas : VectorXd(alphas * system.alpha_unit));
  const MatrixXd components =
      turned.model.coefficients.to_eigen() * system.y.unit.cwiseInverse().asDiagonal();
  Fit fit = outline(system, decomposition.spectrum.method, decomposition.spectrum.rank);
  convert(system, backend.product(rotation.basis.high, backend.clone(components)),
          system.rows.scalar, fit.model);
  fit.report.refinement_steps = turned.report.refinement_steps;
  fit.report.accuracy_warning =
      accuracy_warning("the coefficients",
                       std::max(error_of_span(decomposition, alphas.minCoeff()),
                                proven_error(system, fit.model, alphas)),
                       promise(system.rows.scalar).coefficients);
  if (fit.report.accuracy_warning.empty())
    fit.report.accuracy_warning = turned.report.accuracy_warning;
  return fit;
}

void prepare_for_other_rows(Decomposition& decomposition, double alpha) {
  if (needs_rotation(decomposition, alpha)) rotation_of(decomposition);
  static_cast<void>(decomposition.exact_fit(alpha));
  System& system = decomposition.system;
  system.x_packing = {system.backend(), system.x};
  system.y_packing = {system.backend(), system.y};
}

}  // namespace ridgeback::engine
