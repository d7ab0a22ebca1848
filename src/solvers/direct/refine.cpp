#include "solvers/direct/refine.hpp"

#include <cmath>

#include "linalg/blas.hpp"
#include "linalg/extended_matrix.hpp"
#include "system/kernel_form.hpp"
#include "system/split.hpp"

namespace ridgeback::engine {
namespace {

using linalg::Extended;
using linalg::ExtendedMatrix;

Pair pair_in(const Backend& backend, Scratch& high, Scratch& low, Index rows, Index cols) {
  return {high.get(backend, rows, cols), low.get(backend, rows, cols)};
}

/// The dual form's packing, with its centres to 32 digits. A centre's rounding leaves the span of
/// the rows, and reaches the coefficients times the residuals over α.
Packing exactly_reflected(const System& system) {
  if (!system.objective.fit_intercept) return system.x_packing;
  const Backend& backend = system.backend();
  const Index rows = system.rows.rows, terms = system.length();
  const Transform packing = system.x_packing.transform();
  const OwnedPair shares{backend.clone(centre_shares(system)), backend.zeros(rows, 1)};
  const OwnedPair means{backend.zeros(terms, 1), backend.zeros(terms, 1)};
  Reader reader(system.rows);
  Scratch high, low;
  Pass(backend, terms, system.pass().block(), 1).run([&](Range block, int) {
    const Pair centred = pair_in(backend, high, low, rows, block.size);
    const Transform centring = packing.from(0, block.first);
    backend.transform_extended(reader.read_exactly(Part::terms, {0, rows}, block),
                               {.shift = centring.shift, .offset = centring.offset}, centred);
    backend.multiply_extended(centred.transposed(), shares.view(),
                              linalg::block_of(means.view(), block.first, 0, block.size, 1));
  });
  auto centres = ExtendedMatrix::exactly(backend.download(means.high));
  const auto vector = [&](const double* values) -> VectorXd {
    return backend.download({values, terms, 1, 1, terms, backend.device()});
  };
  for (const double* part : {packing.offset, packing.shift}) {
    const VectorXd values = part != nullptr ? vector(part) : VectorXd::Zero(terms);
    for (Index j = 0; j < terms; ++j) centres.add(j, 0, {values[j]});
  }
  return {backend, centres.high, centres.low, vector(packing.column_scale)};
}

/// Refines one batch of targets. With v = Y − A·z in the primal form and v = −A·z in the dual,
/// the system's residual is Aᵀv − α·z/metric², plus `right` in the dual form.
class Refiner {
 public:
  Refiner(const System& system, Range targets, bool extended)
      : means(VectorXd::Zero(targets.size)),
        system_(system),
        backend_(system.backend()),
        targets_(targets),
        extended_(extended),
        pass_(system.pass(16 * system.order() * targets.size)),
        workers_(pass_.workers(), Worker{Reader(system.rows), ExactResiduals(system)}) {
    if (system.wide()) {
      image_ = backend_.matrix(system.length(), targets.size);
      right_.resize(system.order(), targets.size);
      const Array right = backend_.matrix(system.order(), targets.size);
      system.read_targets(workers_[0].reader, {0, system.order()}, targets, right);
      backend_.copy(right, right_);
      reads_in_place_ = can_read_in_place();
      if (extended) exact_packing_ = exactly_reflected(system);
    } else {
      ones_ = {backend_.clone(VectorXd::Ones(pass_.block()).eval()),
               backend_.zeros(pass_.block(), 1)};
    }
  }

  /// The system's residual at z, then a row of Σ wv and a row of Σ wv².
  MatrixXd residual(const ExtendedMatrix& z, const VectorXd& alphas) {
    const Index order = system_.order();
    const ExtendedMatrix sums = run(z, true);
    if (system_.objective.fit_intercept)
      means += sums.high.row(order).transpose() / system_.rows.total_weight;
    MatrixXd result = sums.high;
    for (Index k = 0; k < targets_.size; ++k) {
      for (Index j = 0; j < order; ++j) {
        const double metric = system_.metric[j];
        const Extended penalty{metric > 0 ? -alphas[k] / metric / metric : 0};
        Extended sum = sums(j, k) + z(j, k) * penalty;
        if (system_.wide()) sum = sum + Extended{right_(j, k)};
        result(j, k) = metric > 0 && std::isfinite(penalty.high) ? normalised(sum).high : 0;
      }
    }
    return result;
  }

  /// For the dual form.
  MatrixXd coefficients(const ExtendedMatrix& z) {
    run(z, false);
    return -(system_.term_metric.asDiagonal() * backend_.download(image_));
  }

  /// The weighted means of v. The terms' centres are rounded, and so would see a mean in v; in
  /// double-double the next residual is therefore taken about these.
  VectorXd means;

 private:
  struct Worker {
    Reader reader;
    ExactResiduals exact;
    Scratch a_high, a_low, v_high, v_low, weighted_high, weighted_low;
    OwnedPair sums;
    Array moments;
  };

  ExtendedMatrix run(const ExtendedMatrix& z, bool with_sums) {
    const Index order = system_.order();
    negated_ = {backend_.clone((-z.high).eval()), backend_.clone((-z.low).eval())};
    if (!extended_) means.setZero();
    if (extended_) means_there_ = backend_.clone(means);
    for (Worker& worker : workers_) {
      worker.sums = {backend_.zeros(order + 2, targets_.size),
                     backend_.zeros(order + 2, targets_.size)};
      worker.moments = backend_.zeros(targets_.size, 3);
    }
    if (reads_in_place_) return run_in_place(z, with_sums);
    if (!extended_ && can_split(system_)) return run_split();
    pass_.run([&](Range block, int index) {
      Worker& worker = workers_[index];
      const auto [a, v] = system_.wide() ? panel(worker, block) : weighted_rows(worker, block);
      if (with_sums) add_product(a.transposed(), v, rows_of(worker.sums.view(), 0, order));
    });
    auto total = ExtendedMatrix::zeros(order + 2, targets_.size);
    for (const Worker& worker : workers_) {
      const MatrixXd high = backend_.download(worker.sums.high);
      const MatrixXd low = backend_.download(worker.sums.low);
      for (Index k = 0; k < targets_.size; ++k) {
        for (Index j = 0; j <= order; ++j) total.add(j, k, {high(j, k), low(j, k)});
      }
      total.high.row(order + 1) += backend_.download(worker.moments).col(1).transpose();
    }
    return total;
  }

  ExtendedMatrix run_split() {
    const Index order = system_.order();
    const SplitFactor factor(system_, negated_.high, float64);
    std::vector<SplitRows> rows(pass_.workers(), SplitRows(system_));
    pass_.run([&](Range block, int index) {
      Worker& worker = workers_[index];
      rows[index].load(worker.reader, block);
      const MatrixView v = rows[index].times(factor, {0, block.size}, worker.v_high);
      Transform adding = system_.y_packing.transform(targets_.first);
      adding.store = Transform::Store::add;
      backend_.transform(worker.reader.read(Part::targets, block, targets_), adding, v);
      const double* weights = worker.reader.weights(block);
      backend_.add_moments(v, moments_into(worker.moments, weights));
      backend_.transform(v, {.row_scale = weights}, v);
      rows[index].add_transposed(v);
    });
    auto total = ExtendedMatrix::zeros(order + 2, targets_.size);
    for (int index = 0; index < pass_.workers(); ++index) {
      total.high.topRows(order) += rows[index].take_sums(targets_.size);
      total.high.bottomRows(2) +=
          backend_.download(workers_[index].moments).leftCols(2).transpose();
    }
    return total;
  }

  /// In the dual form A = D(X − 1cᵀ)ᵀρ. Where c is small enough to be subtracted after the
  /// products, X is multiplied where it lies, which saves two thirds of a pass.
  [[nodiscard]] bool can_read_in_place() {
    const Rows& rows = system_.rows;
    if (extended_ || !system_.wide() || rows.scalar != float64 || rows.is_mapped ||
        system_.plan.gram != float32 || !system_.covariates.span.empty())
      return false;
    const MatrixView first =
        workers_[0].reader.read(Part::terms, {0, system_.order()}, {0, pass_.block()});
    const auto varies = system_.term_metric.array() > 0;
    return linalg::blas::has_layout(first) &&
           (!varies || system_.x.magnitude.array() <= 300 * system_.x.spread.array()).all();
  }

  ExtendedMatrix run_in_place(const ExtendedMatrix& z, bool with_sums) {
    const Index order = system_.order(), terms = system_.length();
    const VectorXd roots = workers_[0].reader.weights_on_host({0, order}).cwiseSqrt();
    const MatrixXd weighted = -(roots.asDiagonal() * z.high);
    const Array u = backend_.clone(weighted);

    // Centring a row of zeros gives −c.
    const Transform packing = system_.x_packing.transform();
    const Array centres = backend_.zeros(terms, 1);
    backend_.transform(centres.transposed(), {.shift = packing.shift, .offset = packing.offset},
                       centres.transposed());
    const Array totals = backend_.clone(weighted.colwise().sum().eval());
    pass_.run([&](Range block, int index) {
      Worker& worker = workers_[index];
      const MatrixView x = worker.reader.read(Part::terms, {0, order}, block);
      const MatrixView minus_centre = centres.middle_rows(block.first, block.size);
      const MatrixView v = image_.middle_rows(block.first, block.size);
      const Transform scaling{.row_scale = packing.column_scale + block.first};
      backend_.multiply(x.transposed(), u, v, false);
      backend_.multiply(minus_centre, totals, v, true);
      backend_.transform(v, scaling, v);
      if (!with_sums) return;
      const MatrixView scaled = worker.v_high.get(backend_, block.size, targets_.size);
      backend_.transform(v, scaling, scaled);
      backend_.multiply(x, scaled, worker.sums.high.middle_rows(0, order), true);
      backend_.multiply(minus_centre.transposed(), scaled, worker.sums.high.middle_rows(order, 1),
                        true);
    });
    auto total = ExtendedMatrix::zeros(order + 2, targets_.size);
    for (const Worker& worker : workers_) {
      const MatrixXd sums = backend_.download(worker.sums.high);
      total.high.topRows(order) +=
          roots.asDiagonal() * (sums.topRows(order).rowwise() + sums.row(order));
    }
    return total;
  }

  static Pair rows_of(const Pair& pair, Index first, Index count) {
    return linalg::block_of(pair, first, 0, count, pair.high.cols);
  }

  void add_product(const Pair& a, const Pair& b, const Pair& c) const {
    extended_ ? backend_.multiply_extended(a, b, c)
              : backend_.multiply(a.high, b.high, c.high, true);
  }

  void transform(const Pair& source, const Transform& how, const Pair& target) const {
    extended_ ? backend_.transform_extended(source, how, target)
              : backend_.transform(source.high, how, target.high);
  }

  std::pair<Pair, Pair> panel(Worker& worker, Range block) {
    const Index order = system_.order();
    Pair a;
    if (extended_) {
      a = pair_in(backend_, worker.a_high, worker.a_low, order, block.size);
      transform(worker.reader.read_exactly(Part::terms, {0, order}, block),
                exact_packing_.transform(block.first, doubles(system_.root_weights)), a);
      a = a.transposed();
    } else {
      a.high = system_.room_for(worker.a_high, block.size, float64);
      system_.read(worker.reader, block, a.high);
    }
    const Pair v = pair_in(backend_, worker.v_high, worker.v_low, block.size, targets_.size);
    backend_.set_zero(v.high);
    backend_.set_zero(v.low);
    add_product(a, negated_.view(), v);
    backend_.copy(v.high, image_.middle_rows(block.first, block.size));
    return {a, v};
  }

  /// The weights go on v alone: rounding their roots would change an ill-conditioned solution.
  std::pair<Pair, Pair> weighted_rows(Worker& worker, Range block) {
    Pair a, v;
    if (extended_) {
      a = worker.exact.load(worker.reader, block);
      v = worker.exact.residuals(worker.reader, targets_, negated_.view());
      transform(v, {.shift = doubles(means_there_)}, v);
    } else {
      a.high = system_.room_for(worker.a_high, block.size, float64);
      v.high = worker.v_high.get(backend_, block.size, targets_.size);
      transform(worker.reader.read_exactly(Part::terms, block, {0, system_.order()}),
                system_.x_packing.transform(), a);
      transform(worker.reader.read_exactly(Part::targets, block, targets_),
                system_.y_packing.transform(targets_.first), v);
      add_product(a, negated_.view(), v);
    }
    const double* weights = worker.reader.weights(block);
    backend_.add_moments(v.high, moments_into(worker.moments, weights));
    if (weights != nullptr) {
      const Pair weighted =
          pair_in(backend_, worker.weighted_high, worker.weighted_low, block.size, targets_.size);
      transform(v, {.row_scale = weights}, weighted);
      v = weighted;
    }
    add_product(rows_of(ones_.view(), 0, block.size).transposed(), v,
                rows_of(worker.sums.view(), system_.order(), 1));
    return {a, v};
  }

  const System& system_;
  const Backend& backend_;
  Range targets_;
  bool extended_;
  bool reads_in_place_ = false;
  Pass pass_;
  std::vector<Worker> workers_;
  OwnedPair negated_, ones_;
  Packing exact_packing_;
  Array image_, means_there_;
  MatrixXd right_;
};

/// The relative error that the rounding of residuals in double typically leaves in some targets'
/// coefficients, where a solution from the Gram matrix has `first_error`.
double rounding_floor(const System& system, const MatrixXd& z, const Refined& refined,
                      Range targets, double first_error) {
  const Eigen::ArrayXd sizes = system.x.spread * std::sqrt(system.rows.total_weight);
  const Eigen::ArrayXd norms =
      (sizes.matrix().asDiagonal() * refined.high.middleCols(targets.first, targets.size))
          .colwise()
          .norm();
  Eigen::ArrayXd errors;
  if (system.wide()) {
    // The sums in θ = A·z cancel.
    const double reach = (sizes * system.term_metric.array()).square().matrix().norm();
    errors = 4 * epsilon(float64) * reach / std::sqrt(double(z.rows())) * z.colwise().norm();
  } else {
    // The sums in Aᵀv cancel, and the inverse magnifies what they leave.
    errors = first_error / 80 *
             refined.residual_squares.segment(targets.first, targets.size).cwiseSqrt();
  }
  return (errors > 0).select(errors / norms.max(errors), 0).maxCoeff();
}

}  // namespace

double relative_size(const MatrixXd& change, const MatrixXd& value, const VectorXd& sizes) {
  const Eigen::ArrayXd changes = (sizes.asDiagonal() * change).colwise().norm();
  const Eigen::ArrayXd values = (sizes.asDiagonal() * value).colwise().norm();
  return (changes == 0).select(0, changes / values.max(changes)).maxCoeff<Eigen::PropagateNaN>();
}

Pair ExactResiduals::load(Reader& reader, Range block) {
  const Index terms = system_->order();
  block_ = block;
  terms_ = pair_in(system_->backend(), high_, low_, block.size, terms);
  system_->backend().transform_extended(reader.read_exactly(Part::terms, block, {0, terms}),
                                        system_->x_packing.transform(), terms_);
  return terms_;
}

Pair ExactResiduals::residuals(Reader& reader, Range targets, const Pair& negated) {
  const Backend& backend = system_->backend();
  const Pair result = pair_in(backend, residual_high_, residual_low_, block_.size, targets.size);
  backend.transform_extended(reader.read_exactly(Part::targets, block_, targets),
                             system_->y_packing.transform(targets.first), result);
  backend.multiply_extended(terms_, negated, result);
  return result;
}

Refined refine(const System& system, const MatrixView& start, const VectorXd& alphas,
               const Preconditioner& solve, Refinement arithmetic, double first_error) {
  const Backend& backend = system.backend();
  const Index order = system.order(), all_targets = start.cols;
  const bool extended = arithmetic == Refinement::extended;
  const bool checked = arithmetic == Refinement::checked;
  // In double-double, go on until the small coefficients and the intercept are right as well.
  const double goal = extended && system.rows.scalar == float64 && !system.wide()
                          ? 1e-22
                          : promise(system.rows.scalar).coefficients / 10;
  Refined result{.high = MatrixXd(system.rows.terms, all_targets),
                 .low = MatrixXd::Zero(system.rows.terms, all_targets),
                 .mean_residuals = VectorXd::Zero(all_targets),
                 .residual_squares = VectorXd::Zero(all_targets)};
  constexpr Index batch = 128;
  // The workers take batches of targets if the rows are too few to share.
  const Pass batches(backend, all_targets, batch,
                     system.length() <= 480 * backend.workers() ? backend.workers() : 1);
  std::vector<int> steps(batches.workers());
  std::vector<double> errors(batches.workers());
  batches.run([&](Range targets, int worker) {
    const Index first = targets.first;
    Refiner refiner(system, targets, extended);
    auto z = ExtendedMatrix::zeros(order, targets.size);
    backend.copy(start.middle_cols(first, targets.size), z.high);
    double last_change = 1, error = first_error;
    int step = 0;
    for (bool done = false; !done;) {
      const MatrixXd residual = refiner.residual(z, alphas.segment(first, targets.size));
      const MatrixXd correction =
          backend.download(solve(backend.clone(residual.topRows(order)), targets));
      const double change =
          relative_size(correction, z.high, system.gram_diagonal.cwiseMax(0.0).cwiseSqrt());
      ++step;
      result.mean_residuals.segment(first, targets.size) = refiner.means;
      // The sum of squares as it is once the intercept and this correction have taken their parts.
      result.residual_squares.segment(first, targets.size) =
          (residual.row(order + 1) -
           correction.cwiseProduct(residual.topRows(order)).colwise().sum() -
           residual.row(order).cwiseAbs2() *
               (double(system.objective.fit_intercept) / system.rows.total_weight))
              .cwiseMax(0.0);
      // The first correction of an ill-conditioned system may be as large as the solution.
      if (!std::isfinite(change) || (step > 2 && change > 0.7 * last_change)) {
        error = std::isfinite(change) ? change : 1;
        break;
      }
      for (Index k = 0; k < targets.size; ++k) {
        for (Index j = 0; j < order; ++j) z.add(j, k, {correction(j, k)});
      }
      // The rate that was seen, unless the bound on it suggests that this step was lucky.
      const double rate = std::min(1.0, std::max(4 * change / last_change, first_error / 30));
      // A checked step has to be small itself, which shows that its rounding is.
      error = checked && !system.wide() ? change / 4 : change * rate;
      last_change = change;
      // In the dual form, an error in z grows by up to √κ on its way to the coefficients.
      const double growth =
          system.wide() && (extended || checked) ? std::sqrt(first_error / epsilon(float64)) : 1;
      done = error * std::max(growth, 1.0) <= goal || step == (checked ? 3 : 30);
      // The residuals' sum of squares needs another step if the correction took nearly all of it.
      const auto squares = result.residual_squares.segment(first, targets.size).transpose();
      if (extended && step == 1 && (squares.array() < 1e-7 * residual.row(order + 1).array()).any())
        done = false;
      if (checked) error *= 4 * std::max(growth, 1.0);
    }
    if (system.wide()) {
      result.high.middleCols(first, targets.size) = refiner.coefficients(z);
    } else {
      result.high.middleCols(first, targets.size) = z.high;
      result.low.middleCols(first, targets.size) = z.low;
    }
    if (checked)
      error = std::max(error, rounding_floor(system, z.high, result, targets, first_error));
    steps[worker] = std::max(steps[worker], step);
    errors[worker] = std::max(errors[worker], error);
  });
  result.steps = std::ranges::max(steps);
  result.error = std::ranges::max(errors);
  return result;
}

}  // namespace ridgeback::engine
