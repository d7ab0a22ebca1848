#include "terms/learn/kernel_problem.hpp"

#include <algorithm>
#include <cmath>

#include "data/compressed.hpp"
#include "data/memory.hpp"
#include "linalg/products.hpp"
#include "ridgeback/error.hpp"
#include "system/kernel_form.hpp"
#include "terms/maps/sections.hpp"
#include "theory/random.hpp"

namespace ridgeback::features {
namespace {

using namespace engine;
using Kind = Kernel::Kind;

void require_room(Index order, double copies, const char* of_what, const char* advice) {
  const double bytes = 8 * copies * double(order) * double(order);
  const std::string what = "the kernel matrix of " + std::to_string(order) + of_what;
  data::require_memory(bytes, what + " and its factors", advice);
  if (order > largest_order) {
    throw InvalidInput(what, " and its factors would take ", data::size_text(bytes),
                       ", and LAPACK stops at an order of ", largest_order, "; ", advice);
  }
}

/// Distinct rows of positive weight, each as likely as any other, rising.
std::vector<Index> draw_landmarks(const Rows& rows, Index count, std::uint64_t seed) {
  std::vector<Index> pool = rows.positive_indices();
  std::vector<double> draws(count);
  stats::Random(seed, stats::Purpose::landmarks, 0).fill_uniform(draws);
  for (Index k = 0; k < count; ++k) {
    std::swap(pool[k], pool[k + static_cast<Index>(draws[k] * double(std::ssize(pool) - k))]);
  }
  std::sort(pool.begin(), pool.begin() + count);
  return {pool.begin(), pool.begin() + count};
}

}  // namespace

void require_room_for_kernel(Index rows, bool needs_spectrum) {
  require_room(rows, needs_spectrum ? spectrum_copies : 2, " rows",
               "use Nyström's approximation, with n_components or --components of a few thousand");
}

KernelProblem::KernelProblem(const Data& data, const KernelOptions& settings,
                             const Options& options)
    : settings_(settings), options_(options), features_(data.x.cols) {
  const Rows rows = feature_rows(data);
  check_settings(data);
  const Index count =
      settings.components > 0 ? std::min(settings.components, rows.positive_rows) : rows.rows;
  if (settings.components > 0) {
    require_room(count, spectrum_copies + 2, " components", "ask for fewer");
  } else {
    const bool is_one_penalty = options.penalty.values.size() == 1 && !settings.tune_gamma;
    require_room_for_kernel(rows.positive_rows, !is_one_penalty);
  }
  const Kernel& kernel = settings.kernel;
  if (kernel.kind == Kind::precomputed) return;
  if (settings.components > 0) landmarks_ = draw_landmarks(rows, count, settings.seed);

  // Inner products lose digits to an offset. A distance's origin is free, and an intercept makes
  // the linear kernel's so.
  const Location location(rows);
  const Objective& objective = options.objective;
  const bool is_distance = kernel.kind == Kind::rbf || kernel.kind == Kind::laplacian;
  const bool needs_origin =
      kernel.kind == Kind::polynomial && objective.standardize && objective.fit_intercept;
  const bool stays_sparse =
      rows.sparse_entries > 0 && rows.dense_terms && settings.components == 0 && !needs_origin &&
      (is_distance || (location.means.array().abs() <= 3 * location.deviations.array()).all());
  const bool gains_by_origin =
      is_distance
          ? objective.standardize || (kernel.kind == Kind::rbf && features_ >= many_features)
          : needs_origin || (kernel.kind == Kind::linear && objective.fit_intercept);
  const bool centred = gains_by_origin && !stays_sparse;
  const VectorXd origin = location.means * double(centred);
  VectorXd scales = VectorXd::Ones(features_);
  if (objective.standardize) {
    // As in ridge, a constant column that is not centred away is scaled by its size.
    const auto matters =
        location.deviations.array() == 0 && location.means.array() * double(!gains_by_origin) != 0;
    scales =
        matters.select(location.means.cwiseAbs().cwiseInverse(), location.inverse_deviations());
    scales.tail(features_ - rows.first_unscaled.value_or(features_)).setOnes();
  }
  sections_ = {std::string(name_of(kernel.kind)) + " kernel", all_columns(features_)};
  if (stays_sparse) {
    set_sparse_centres(sections_, *rows.source->sparse_terms(SparseView::Format::csr), scales);
  } else {
    data::require_memory(
        24 * double(count) * double(features_), "the dense copy of X that a kernel model keeps",
        "precompute the kernel, or keep fewer rows with n_components or --components");
    const auto source = settings.components > 0 ? rows.source->subset(landmarks_) : rows.source;
    const auto host = linalg::make_backend({.threads = options.execution.threads},
                                           16 * double(count) * double(features_));
    Reader reader(rows, *source);
    MatrixXd& centres = sections_.numbers["centres"] = MatrixXd(count, features_);
    Scratch fetched;
    host->transform(fetched.fetch(*host, reader.read(Part::terms, {0, count}, {0, features_})),
                    {.shift = origin.data(), .column_scale = scales.data()}, centres);
  }
  if (centred) sections_.numbers["origin"] = origin;
  if (objective.standardize) sections_.numbers["scales"] = scales;
  if (kernel.kind == Kind::polynomial) {
    sections_.numbers["degree"] = number(kernel.degree);
    sections_.numbers["coef0"] = number(kernel.coef0);
  }

  const VectorXd spreads = location.deviations.cwiseProduct(scales);
  const double size =
      kernel.kind == Kind::laplacian
          ? spreads.sum()
          : spreads.squaredNorm() +
                (is_distance ? 0 : (location.means - origin).cwiseProduct(scales).squaredNorm());
  if (std::isnormal(size)) natural_gamma_ = 1 / size;
}

void KernelProblem::check_settings(const Data& data) const {
  const Kernel& kernel = settings_.kernel;
  const Objective& objective = options_.objective;
  if (objective.map || objective.degree != 1) {
    throw InvalidInput(
        "a kernel takes the place of a feature map or a degree; give only one of them");
  }
  if (options_.positive || objective.penalty_factors.size() > 0) {
    throw InvalidInput("a kernel model has no coefficients of features to keep positive or to ",
                       "give penalty factors; drop that option");
  }
  if (settings_.components < 0) {
    throw InvalidInput("there are ", settings_.components,
                       " components; give 1 or more, or 0 for the exact kernel");
  }
  if (settings_.components == 0 && options_.solver == Solver::conjugate_gradients) {
    throw InvalidInput("conjugate gradients run on Nyström's approximation of a kernel; give ",
                       "n_components or --components, or leave the solver automatic");
  }
  if (settings_.tune_gamma && !kernel.has_gamma()) {
    throw InvalidInput("the ", name_of(kernel.kind),
                       " kernel has no gamma to tune; choose rbf, laplacian or polynomial");
  }
  for (const double gamma : settings_.gammas) checked_gamma(gamma);
  checked_gamma(given_gamma());
  if (kernel.kind != Kind::precomputed) return;
  if (data.x.rows != data.x.cols) {
    throw InvalidInput("the precomputed kernel is ", data.x.rows, " × ", data.x.cols,
                       "; give a square matrix, with a column for each training row");
  }
  if (settings_.components > 0 || objective.standardize) {
    throw InvalidInput("a precomputed kernel has no rows to standardise or to draw components ",
                       "from; drop those options, or give X and name its kernel");
  }
}

double KernelProblem::given_gamma() const {
  return settings_.kernel.gamma.value_or(1 / double(features_));
}

MatrixXd KernelProblem::mixing_for(const TermGroup& sections) const {
  const MatrixXd& centres = sections.numbers.at("centres");
  const Index count = centres.rows();
  const auto backend = linalg::make_backend(options_.execution, std::pow(double(count), 3));
  const Array vectors = backend->matrix(count, count);
  Scratch scratch;
  make_basis(sections, *backend)->write(backend->clone(centres), {0, count}, scratch, vectors);
  VectorXd values;
  if (!backend->download(linalg::diagonal(vectors)).allFinite() ||
      !backend->eigensystem(vectors, values)) {
    throw InvalidInput(
        "the kernel overflows among the landmarks; lower gamma or the degree, or standardise X");
  }
  require_semidefinite(values[0], values.cwiseAbs().maxCoeff());
  // Directions near the rounding of the largest would only magnify it.
  const Index rank = (values.array() > 1e3 * gram_noise(float64) * values[count - 1]).count();
  if (rank == 0) return MatrixXd::Zero(count, 1);
  return backend->download(vectors.middle_cols(count - rank, rank)) *
         values.tail(rank).cwiseSqrt().cwiseInverse().asDiagonal();
}

Objective KernelProblem::objective(double gamma) const {
  std::vector<TermGroup> groups;
  if (settings_.kernel.kind != Kind::precomputed) {
    TermGroup& sections = groups.emplace_back(sections_);
    if (settings_.kernel.has_gamma()) sections.numbers["gamma"] = number(gamma);
    if (!landmarks_.empty()) sections.numbers["mixing"] = mixing_for(sections);
  }
  return {.fit_intercept = options_.objective.fit_intercept,
          .map = std::make_shared<FeatureMap>(features_, std::move(groups), landmarks_.empty())};
}

Fit KernelProblem::fit(const Data& data, Options options, double gamma) {
  const auto rows = double(data.x.rows);
  const bool stores = settings_.kernel.kind != Kind::precomputed && landmarks_.empty() &&
                      options.execution.device == Device::cpu && data.y.data != nullptr &&
                      data.x.device == Device::cpu &&
                      8 * (spectrum_copies + 1) * rows * rows <= data::memory_limit();
  if (stores) {
    if (settings_.kernel.has_gamma()) sections_.numbers["gamma"] = number(gamma);
    const auto backend =
        linalg::make_backend(options.execution, rows * rows * double(features_ + 30));
    const Array matrix = kernel_among_centres(sections_, *backend);
    // An overflow is left to the other route, which can name its row.
    if (backend->download(linalg::diagonal(matrix)).allFinite()) {
      options.objective = {
          .fit_intercept = options_.objective.fit_intercept,
          .map = std::make_shared<FeatureMap>(matrix.rows, std::vector<TermGroup>{}, true)};
      return ridgeback::fit({matrix.transposed(), data.y, data.weights}, options);
    }
  }
  options.objective = objective(gamma);
  return ridgeback::fit(data, options);
}

KernelFit KernelProblem::state(Fit fit, double gamma) && {
  KernelFit result{std::move(fit), settings_.kernel, landmarks_};
  if (result.kernel.has_gamma()) {
    result.kernel.gamma = gamma;
    sections_.numbers["gamma"] = number(gamma);
  }
  result.term_deviations.resize(0);
  Model& model = result.model;
  if (result.kernel.kind == Kind::precomputed) return result;
  if (!landmarks_.empty()) {
    const MatrixXd& mixing = model.map->groups()[0].numbers.at("mixing");
    model.coefficients = linalg::plain_backend(model.coefficients.device)
                             .clone(linalg::product(mixing, model.coefficients.to_eigen()));
  }
  if (result.kernel.kind == Kind::linear && !options_.objective.standardize) {
    // Back to the intercept of the plain kernel xᵀx′.
    if (const auto origin = sections_.numbers.extract("origin")) {
      const VectorXd at_origin = sections_.numbers.at("centres") * origin.mapped();
      model.intercepts -= model.coefficients.to_eigen().transpose().lazyProduct(at_origin);
    }
  }
  std::vector<TermGroup> groups;
  groups.push_back(std::move(sections_));
  model.map = std::make_shared<FeatureMap>(features_, std::move(groups), true);
  return result;
}

}  // namespace ridgeback::features
