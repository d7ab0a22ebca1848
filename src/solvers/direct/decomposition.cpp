#include "solvers/direct/decomposition.hpp"

#include <cmath>
#include <unordered_map>

#include "linalg/products.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/factors/hidden_rank.hpp"
#include "solvers/direct/factors/precision.hpp"
#include "solvers/direct/factors/projection.hpp"
#include "solvers/direct/kernel_solution.hpp"
#include "solvers/direct/rotation.hpp"

namespace ridgeback::engine {

double span_error(const System& system, const Spectrum& spectrum, double alpha) {
  if (system.is_kernel()) return 0;
  if (!system.wide() || spectrum.is_careful) return spectrum.doubt(alpha);
  // The dual form makes its directions from rounded products of the rows.
  const bool spans_all = spectrum.rank == (system.full_metric.array() > 0).count();
  return spans_all ? 0 : spectrum.error(alpha);
}

namespace {

/// In the dual form, the error of the directions that the rank drops or that are projected out,
/// which refinement there cannot see.
double unseen_error(const System& system, const Spectrum& spectrum, double alpha) {
  if (!system.wide()) return spectrum.doubt(alpha);
  if (!system.covariates.span.empty()) return spectrum.error(alpha);
  if (system.is_kernel() || spectrum.rank == system.order()) return 0;
  return epsilon(float64) * std::sqrt(spectrum.condition(alpha));
}

}  // namespace

double metric_unit(const System& system) {
  Index j = 0;
  if (!(system.term_metric.maxCoeff(&j) > 0)) return 1;
  return system.x.unit[j] / system.scales[j] / system.term_metric[j];
}

double singular_value_unit(const System& system) {
  return metric_unit(system) * std::sqrt(system.rows.weight_unit);
}

System system_for_path(const Rows& rows, const Objective& objective) {
  return {rows, objective, plan(rows, objective.fit_intercept, Purpose::path)};
}

Decomposition::Decomposition(const Rows& rows, const Objective& objective)
    : Decomposition(system_for_path(rows, objective)) {}

Decomposition::Decomposition(System&& summarised, std::optional<Factor> factor)
    : Decomposition(std::move(summarised), std::move(factor), 0) {}

Decomposition Decomposition::for_penalties(System&& system, double least_alpha) {
  if (least_alpha != Spectrum::any_alpha)
    least_alpha = system.internal_alphas(VectorXd::Constant(1, least_alpha))[0];
  Decomposition result(std::move(system), std::nullopt, least_alpha);
  if (result.spectrum.hidden_rank && result.is_close(result.spectrum.least_served))
    return Decomposition(std::move(result.system));
  return result;
}

Eigen::ArrayX2d Decomposition::left_over(const VectorXd& alphas, Index count) const {
  const Rows& rows = system.rows;
  const Index spare = rows.positive_rows - Index{system.objective.fit_intercept} - spectrum.rank;
  const MatrixXd c = backend().download(projections.middle_rows(0, count));
  Eigen::ArrayX2d sums(alphas.size(), 2);
  for (Index k = 0; k < alphas.size(); ++k) {
    const Eigen::ArrayXd s = alphas[k] / (spectrum.values.head(count).array() + alphas[k]);
    sums.row(k) << residual_squares_[k] + (s * c.col(k).array()).square().sum(),
        double(spare) + s.square().sum();
  }
  return sums;
}

bool Decomposition::may_hide_signal(double floor, const VectorXd& alphas) const {
  const Index strong = (spectrum.values.array() > floor).count();
  const Index weak = spectrum.rank - strong;
  if (20 * strong < spectrum.rank) return true;
  if (weak == 0) return false;
  const Eigen::ArrayX2d left = left_over(system.internal_alphas(alphas), strong);
  const Index near = std::min<Index>(strong, 64);
  const MatrixXd c = backend().download(projections.middle_rows(strong - near, near + weak));
  // Correlated noise is larger along some directions, as those just above the floor show.
  const Eigen::ArrayXd white = left.col(0) / left.col(1);
  const Eigen::ArrayXd nearby = c.topRows(near).colwise().squaredNorm() / double(near);
  const Eigen::ArrayXd ratios = (white > 0).select(nearby / white, 1).max(1.0).min(8.0);
  // By Mallows' criterion, fitting a direction gains its c² and costs 2σ². Noise alone seldom gains
  // so many σ² on any run of them.
  const double chance = 15 + 2 * std::log(double(weak * alphas.size()));
  for (Index k = 0; k < alphas.size(); ++k) {
    const double noise = white[k] * std::max(ratios[k], ratios.mean());
    const double enough = std::max(chance * noise, 0.005 * left(k, 0));
    double gain = 0;
    for (const double projection : c.col(k).tail(weak)) {
      gain += projection * projection - 2 * noise;
      if (gain > enough) return true;
    }
  }
  return false;
}

bool Decomposition::rank_is_moot(const VectorXd& alphas, const MatrixView& z) const {
  if (system.wide()) return rank_is_moot_on_rows(system, alphas, z);
  const Index weak = (spectrum.values.array() < spectrum.least_served).count();
  return rank_is_moot_on_terms(system, alphas, backend().download(z),
                               left_over(alphas, spectrum.rank).col(0) * double(weak));
}

Decomposition::Decomposition(System&& summarised, std::optional<Factor> factor, double least_alpha,
                             bool careful)
    : system(std::move(summarised)),
      spectrum(system, std::move(factor), settle_precision(), least_alpha, careful) {
  if (spectrum.directions) working = float64;  // Its values may span more than float can.
  project();
  if (working == float32 && !system.wide() &&
      residual_is_lost(float32, system.rows.scalar, unexplained_share_)) {
    working = float64;
    project();
  }
}

Decomposition::Decomposition(System&& summarised, const Spectrum::Saved& saved)
    : system(std::move(summarised)), spectrum(system, saved) {
  project();
}

Decomposition::Decomposition(System&& summarised, const Spectrum::Saved& saved, Array found)
    : system(std::move(summarised)),
      spectrum(system, saved),
      working_basis(spectrum.basis),
      projections(std::move(found)) {
  const MatrixView null = projections.middle_rows(spectrum.rank, projections.rows - spectrum.rank);
  residual_squares_ = column_sums(backend(), null).col(1);
}

Decomposition Decomposition::with_targets(const Rows& rows) const {
  Decomposition other = *this;
  System& own = other.system;
  own.take_targets(rows);
  if (own.plan.few_targets && !own.wide()) own.right = project_targets(own, {}, float64);
  other.rotation = nullptr;
  other.exact_.reset();
  other.with_rank_ = other.careful_ = nullptr;
  other.project();
  // These targets may be fitted too closely for float, or for a coarse spectrum.
  const bool in_float = own.plan.gram == float32 || working == float32;
  if ((in_float && !own.wide() &&
       residual_is_lost(float32, rows.scalar, other.unexplained_share_)) ||
      (spectrum.hidden_rank && other.is_close(spectrum.least_served)))
    return {rows, system.objective};
  return other;
}

const Decomposition& Decomposition::with_rank() const {
  if (!with_rank_) with_rank_ = std::make_shared<Decomposition>(System(system));
  return *with_rank_;
}

const Decomposition& Decomposition::careful() const {
  if (spectrum.is_careful || is_rotated) return *this;
  if (!careful_) {
    System in_double = system;
    if (in_double.plan.gram == float32) in_double.raise_precision();
    careful_ = std::make_shared<Decomposition>(Decomposition(std::move(in_double), {}, 0, true));
  }
  return *careful_;
}

double Decomposition::settle_precision() {
  const double condition = settle_gram(system);
  working = many_target_scalar(system.rows, condition);
  return condition;
}

void Decomposition::project() {
  const Backend& device = backend();
  const Index size = spectrum.values.size();
  working_basis = working == float64 ? spectrum.basis : device.clone(spectrum.basis, working);
  if (system.plan.few_targets) {
    projections = device.product(spectrum.basis.transposed(), system.right);
  } else {
    projections = {};
    projections = project_targets(system, spectrum.basis, working);
  }
  const VectorXd total = total_squares(system);
  const Index rank = spectrum.rank;
  if (system.wide()) {
    residual_squares_ = column_sums(device, projections.middle_rows(rank, size - rank)).col(1);
  } else {
    residual_squares_ = (total - column_sums(device, projections).col(1)).cwiseMax(0.0);
    unexplained_share_ = least_share(residual_squares_, total);
  }
}

Estimate Decomposition::estimate(const VectorXd& alphas) const {
  const Backend& device = backend();
  const Array alphas_there = device.clone(alphas);
  const Array z = device.matrix(system.order(), alphas.size(), projections.scalar);
  const Index tile = device.granularity(z.rows).slab_bytes / (8 * z.rows) + 1;
  Scratch scratch;
  Pass(device, z.cols, tile, 1).run([&](Range targets, int) {
    spectrum.solve(z.scalar == float64 ? spectrum.basis : working_basis,
                   projections.middle_cols(targets.first, targets.size),
                   doubles(alphas_there) + targets.first, scratch,
                   z.middle_cols(targets.first, targets.size));
  });
  if (system.is_kernel()) add_null_part(*this, alphas, z);
  const double least = alphas.minCoeff();
  const auto solve = [this, alphas_there](const MatrixView& right, Range targets) {
    Scratch shrunk;
    Array correction = backend().matrix(right.rows, right.cols);
    spectrum.solve(spectrum.basis, backend().product(spectrum.kept().transposed(), right),
                   doubles(alphas_there) + targets.first, shrunk, correction);
    return correction;
  };
  return {z,
          alphas,
          spectrum.coefficient_error(least),
          spectrum.condition(least),
          solve,
          spectrum.method,
          is_rotated};
}

Fit Decomposition::solve(const VectorXd& user_alphas) const {
  const VectorXd alphas = system.internal_alphas(user_alphas);
  // In the dual form, large terms' coefficients are lost in the product with z.
  if (spectrum.directions && spectrum.rank > 0) return fit_rotated(*this, user_alphas);
  Estimate first = estimate(alphas);
  const Index rank = spectrum.hidden_rank.value_or(spectrum.rank);
  if (rank == Fit::unknown_rank && !rank_is_moot(alphas, first.z))
    return with_rank().solve(user_alphas);
  Fit result = finish(system, std::move(first), rank);
  std::string& warning = result.report.accuracy_warning;
  const bool is_wrong = !warning.empty();
  if (!is_wrong) {
    warning =
        accuracy_warning("the coefficients", unseen_error(system, spectrum, alphas.minCoeff()),
                         promise(system.rows.scalar).coefficients);
  }
  if (warning.empty() || is_rotated || system.is_kernel()) return result;
  if (!spectrum.is_careful && careful().spectrum.is_careful) return careful().solve(user_alphas);
  return is_wrong && spectrum.rank > 0 ? fit_rotated(*this, user_alphas) : result;
}

Fit Decomposition::fit(const VectorXd& user_alphas) const {
  const VectorXd alphas = system.internal_alphas(user_alphas);
  Fit result = solve(user_alphas);
  const auto values = spectrum.values.head(spectrum.rank).array();
  std::unordered_map<double, double> known;
  result.degrees_of_freedom = alphas.unaryExpr([&](double alpha) {
    const auto [place, is_new] = known.try_emplace(alpha, double(system.objective.fit_intercept));
    if (is_new) place->second += (values / (values + alpha)).sum();
    return place->second;
  });
  return result;
}

bool Decomposition::is_close(double alpha) const {
  if (system.wide() || spectrum.rank == 0) return false;
  // Errors relative to y reach the residuals' sum of squares by subtraction, and each residual
  // through its fitted value.
  const double magnification = std::min(std::sqrt(spectrum.condition(alpha)), 1e4);
  const double in_squares = 4 * gram_noise(float64) * magnification / unexplained_share_;
  const double in_residuals =
      system.plan.gram == float64 ? spectrum.error(alpha) / (2 * std::sqrt(unexplained_share_)) : 0;
  return endangers_validation(system, std::max(in_squares, in_residuals));
}

const ExactFit* Decomposition::exact_fit(double alpha) const {
  if (!is_close(alpha)) return nullptr;
  if (exact_) return &*exact_;
  // Each correction is the basis times some projections, so those add up to the solution's.
  const Array sums = backend().clone(projections);
  const auto solve = [&](const MatrixView& right, Range targets) {
    const Array step = backend().product(spectrum.basis.transposed(), right);
    backend().transform(step, {.store = Transform::Store::add},
                        sums.middle_cols(targets.first, targets.size));
    return backend().product(spectrum.basis, step);
  };
  exact_ = {refine(system, backend().product(spectrum.basis, sums), VectorXd::Zero(sums.cols),
                   solve, Refinement::extended, spectrum.coefficient_error(0)),
            sums};
  return &*exact_;
}

const VectorXd& Decomposition::residual_squares() const {
  const ExactFit* exact = exact_fit();
  return exact != nullptr ? exact->residual_squares : residual_squares_;
}

VectorXd Decomposition::user_eigenvalues() const {
  return spectrum.values.head(spectrum.rank) * system.alpha_unit;
}

VectorXd Decomposition::singular_values() const {
  return spectrum.values.head(spectrum.rank).cwiseSqrt() * singular_value_unit(system);
}

MatrixXd Decomposition::directions() const {
  if (system.is_kernel())
    throw InvalidInput("a kernel has no directions among its terms; use Nyström's features");
  const VectorXd roots = spectrum.values.head(spectrum.rank).cwiseSqrt();
  if (system.wide() && spectrum.unpenalised > 0) {
    throw InvalidInput(
        "with more terms than rows, this needs every term penalised; give the factors of 0 a small "
        "positive value");
  }
  if (spectrum.directions) return *spectrum.directions;
  if (system.wide()) {
    return backend().download(terms_from_rows(system, spectrum.kept(), false)) *
           roots.cwiseInverse().asDiagonal();
  }
  const VectorXd inverse = (system.metric.array() > 0).select(system.metric.cwiseInverse(), 0);
  return inverse.asDiagonal() * backend().download(spectrum.basis) * roots.asDiagonal();
}

MatrixXd Decomposition::coefficients_of(const MatrixXd& components) const {
  if (components.size() == 0) return MatrixXd::Zero(system.rows.terms, components.cols());
  const Eigen::ArrayXd roots = spectrum.values.head(spectrum.rank).cwiseSqrt();
  const VectorXd lengths = system.wide() ? roots.inverse().eval() : roots;
  const Array z = backend().product(spectrum.kept(),
                                    backend().clone(MatrixXd(lengths.asDiagonal() * components)));
  const VectorXd divisors =
      system.wide() ? system.scales : system.scales.cwiseProduct(system.metric).eval();
  const VectorXd factors = (divisors.array() > 0).select(divisors.cwiseInverse(), 0);
  MatrixXd result =
      factors.asDiagonal() *
      (spectrum.directions
           ? linalg::product(*spectrum.directions, components, backend().host_threads())
           : backend().download(system.wide() ? terms_from_rows(system, z, false) : z));
  if (!system.covariates.span.empty()) {
    // The covariates take up their own components, less what the other terms put in their span.
    const Covariates& covariates = system.covariates;
    const MatrixXd own = (roots.matrix().asDiagonal() * components).topRows(spectrum.unpenalised) *
                         std::sqrt(system.alpha_unit / system.rows.weight_unit);
    const MatrixXd overlap =
        backend().download(covariates.overlaps).transpose() * (system.x.unit.asDiagonal() * result);
    result += system.x.unit.cwiseInverse().asDiagonal() *
              (backend().download(covariates.solver) * (own - overlap));
  }
  return result;
}

MatrixXd Decomposition::user_projections() const {
  return backend().download(projections.middle_rows(0, spectrum.rank)) *
         (std::sqrt(system.rows.weight_unit) * system.y.unit).asDiagonal();
}

}  // namespace ridgeback::engine
