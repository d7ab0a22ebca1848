#include "validation/folds/fold_errors.hpp"

#include <atomic>
#include <cmath>

#include "linalg/products.hpp"
#include "solvers/direct/factors/precision.hpp"
#include "solvers/direct/rotation.hpp"
#include "solvers/direct/starting_residuals.hpp"
#include "system/gram_sum.hpp"
#include "system/kernel_form.hpp"

namespace ridgeback::engine {
namespace {

class TestRows final : public Scorer::Feed {
 public:
  TestRows(const Decomposition& train, const Rows& test, bool folded, StartingResiduals& starting)
      : train_(train),
        system_(train.system),
        backend_(train.backend()),
        folded_(folded),
        workers_(backend_.workers(), {Reader(test)}),
        starting_(starting) {
    if (!system_.wide()) return;
    stored_ = basis_on_rows(train, test);
    if (train.working == float32) stored_ = backend_.clone(stored_, float32);
  }

  Scorer::Block prepare(Range rows, int index) override {
    Worker& worker = workers_[index];
    Scorer::Block block{.weights = worker.reader.weights(rows)};
    if (system_.wide()) {
      block.operand = stored_.middle_rows(rows.first, rows.size);
      return block;
    }
    block.operand = system_.room_for(worker.packed, rows.size, train_.working);
    backend_.transform(worker.reader.read(Part::terms, rows, {0, system_.order()}),
                       system_.x_packing.transform(), block.operand);
    if (folded_) return block;
    const MatrixView u =
        worker.rotated.get(backend_, rows.size, train_.spectrum.rank, train_.working);
    backend_.multiply(block.operand, train_.working_basis, u, false);
    block.operand = u;
    return block;
  }

  MatrixView targets(Range rows, Range targets, int index) override {
    return starting_.block(workers_[index].reader, rows, targets, index);
  }

 private:
  struct Worker {
    Reader reader;
    Scratch packed, rotated;
  };

  const Decomposition& train_;
  const System& system_;
  const Backend& backend_;
  bool folded_;
  std::vector<Worker> workers_;
  StartingResiduals& starting_;
  Array stored_;
};

ErrorSums score_rows(const Decomposition& train, const Rows& test, const VectorXd& alphas,
                     linalg::Loss loss, bool paired, MatrixXd* errors) {
  const Index rank = train.spectrum.rank;
  const bool few = Scorer::folds_basis(paired ? 1 : alphas.size(), test.targets, rank);
  const bool folded = few && !train.system.wide();
  StartingResiduals starting(
      train, train.working,
      loss != linalg::Loss::products ? std::optional(alphas.minCoeff()) : std::nullopt);
  const MatrixXd filter = starting.filter(alphas);
  const auto tolerance = [&](Range directions) { return starting.filter_tolerance(directions); };
  // A direction of small variance among the training rows may have far more among the others.
  const VectorXd importance =
      train.system.wide() ? train.spectrum.values.head(rank).cwiseSqrt().cwiseInverse().eval()
                          : VectorXd::Ones(rank);
  const Scorer scorer{.backend = train.backend(),
                      .scalar = train.working,
                      .projections = starting.projections(),
                      .basis = folded ? train.spectrum.basis : Array{},
                      .filter = few || paired || errors != nullptr || rank < 32
                                    ? uncompressed(filter)
                                    : compress(filter, importance, tolerance),
                      .paired = paired,
                      .loss = loss,
                      .errors = errors};
  TestRows feed(train, test, folded && rank > 0, starting);
  return scorer.run(test.rows, feed);
}

/// The relative error in sums that came from the dual form. The products with the test rows are
/// rounded, and multiply z, however small the errors are that this leaves.
double error_on_rows_side(const Decomposition& train, const Rows& test, const VectorXd& alphas,
                          linalg::Loss loss, const ErrorSums& sums) {
  const Spectrum& spectrum = train.spectrum;
  if (spectrum.rank == 0) return 0;
  const Eigen::ArrayXd e = spectrum.values.head(spectrum.rank);
  const double largest = e[std::min(spectrum.unpenalised, spectrum.rank - 1)];
  const Array squares = train.backend().clone(VectorXd(
      (gram_noise(float64) * largest / (e + alphas.minCoeff()) + epsilon(train.working)).square()));
  const Eigen::ArrayXd noise =
      column_sums(train.backend(), train.projections.middle_rows(0, e.size()), doubles(squares))
          .col(1) /
      train.system.rows.total_weight;
  Eigen::ArrayXd least = train.system.y.spread.cwiseAbs2();
  if (loss != linalg::Loss::products) {
    const MatrixXd losses = sums(Eigen::seqN(0, sums.rows() / 3, 3), Eigen::indexing::all);
    least = losses.colwise().minCoeff() / test.total_weight;
    if (loss == linalg::Loss::absolute) least = least.square();
  }
  return std::sqrt((noise > 0).select(noise / least, 0).maxCoeff());
}

}  // namespace

ErrorSums errors_on_rows(const Decomposition& train, const Rows& test, const VectorXd& alphas,
                         linalg::Loss loss, bool paired, MatrixXd* errors) {
  if (!needs_rotation(train, alphas.minCoeff())) {
    ErrorSums sums = score_rows(train, test, alphas, loss, paired, errors);
    if (!train.system.wide() || train.system.is_kernel() ||
        !endangers_validation(train.system, error_on_rows_side(train, test, alphas, loss, sums)))
      return sums;
  }
  const Decomposition sharp = rotated(train, test);
  return score_rows(sharp, sharp.system.rows, alphas, loss, paired, errors);
}

std::optional<ErrorSums> errors_from_summary(const Decomposition& train, const System& test,
                                             const VectorXd& alphas) {
  const Backend& backend = train.backend();
  const StartingResiduals starting(train, float64, {});
  const System& fitted = train.system;
  const int threads = backend.host_threads();
  const VectorXd x_ratio = test.x.unit.cwiseQuotient(fitted.x.unit);
  const VectorXd y_ratio = test.y.unit.cwiseQuotient(fitted.y.unit);
  const auto gap = [](const Columns& from, const Columns& to) -> VectorXd {
    return ((to.shift - from.shift) + (to.offset - from.offset)).cwiseQuotient(from.unit);
  };
  const VectorXd x_gap = gap(fitted.x, test.x), y_gap = gap(fitted.y, test.y);
  const MatrixXd gram = x_ratio.asDiagonal() *
                        MatrixXd(backend.download(test.gram).selfadjointView<Eigen::Lower>()) *
                        x_ratio.asDiagonal();
  const MatrixXd cross = x_ratio.asDiagonal() * backend.download(test.right) * y_ratio.asDiagonal();
  const MatrixXd basis = backend.download(train.spectrum.basis);
  const MatrixXd projections = backend.download(train.projections);
  const MatrixXd filter = starting.filter(alphas);
  const double weight = test.rows.total_weight;
  ErrorSums sums = ErrorSums::Zero(3 * alphas.size(), projections.cols());
  for (Index k = 0; k < projections.cols(); ++k) {
    const MatrixXd minus_theta =
        linalg::product(basis, MatrixXd(projections.col(k).asDiagonal() * filter), threads);
    const MatrixXd curvature = linalg::product(gram, minus_theta, threads);
    const double total = weight * std::pow(test.y.deviation[k] * y_ratio[k], 2);
    for (Index l = 0; l < alphas.size(); ++l) {
      const auto step = minus_theta.col(l);
      const double squares = total + step.dot(2 * cross.col(k) + curvature.col(l)) +
                             weight * std::pow(y_gap[k] + step.dot(x_gap), 2);
      const double size =
          total + std::pow(step.cwiseAbs().dot(gram.diagonal().cwiseMax(0.0).cwiseSqrt()), 2);
      if (4 * gram_noise(float64) * size > promise(test.rows.scalar).validation * squares)
        return {};
      sums(3 * l, k) = squares;
    }
  }
  return sums;
}

std::optional<Averages> scores_by_leaving_out(const Decomposition& all, const MatrixView& basis,
                                              const std::vector<Index>& test,
                                              const VectorXd& alphas, const Judged& judged,
                                              Score score, bool by_squares) {
  const Backend& backend = all.backend();
  const Spectrum& spectrum = all.spectrum;
  const Index size = std::ssize(test), targets = all.projections.cols;
  const double least = spectrum.values.minCoeff() + alphas.minCoeff();
  if (!(least * widest_for_eigensolver(all.system.rows) > spectrum.values[0])) return {};
  const Array u = backend.matrix(size, basis.cols);
  backend.gather(basis, test.data(), u);
  // The basis is orthonormal under the weights, so the block's solution is w·e.
  const VectorXd weights = all.system.host_roots()(test).cwiseAbs2();
  MatrixXd errors(size, by_squares ? 0 : alphas.size() * targets);
  ErrorSums sums = ErrorSums::Zero(3 * alphas.size(), targets);
  const Pass pass(backend, alphas.size(), 1);
  std::vector<Scratch> scaled(pass.workers()), blocks(pass.workers()), solutions(pass.workers()),
      rounded(pass.workers());
  const Array inverse_weights = backend.clone(weights.cwiseInverse().eval());
  const Array projections =
      all.projections.scalar == float64 ? all.projections : backend.clone(all.projections);
  const bool solves_first = targets > 2 * u.cols / 3;
  const Array in_float = solves_first && by_squares && all.system.rows.scalar == float32
                             ? backend.clone(all.projections, float32)
                             : Array();
  const Eigen::ArrayXd variances = all.system.y.spread.cwiseAbs2();
  const double to_test_unit = all.system.rows.weight_unit / judged.rows.weight_unit;
  std::atomic<bool> solved = true;
  pass.run([&](Range penalty, int worker) {
    const Array roots = backend.clone(
        (least / (spectrum.values.array() + alphas[penalty.first])).sqrt().matrix().eval());
    const MatrixView half = scaled[worker].get(backend, size, u.cols);
    const MatrixView block = blocks[worker].get(backend, size, size);
    backend.transform(u, {.column_scale = doubles(roots)}, half);
    backend.set_zero(block);
    backend.add_gram(half.transposed(), 1, block, {});
    if (!backend.cholesky(block)) return void(solved = false);
    // The solve goes on whichever is narrower: the targets, or the matrix that takes them in.
    backend.transform(half, {.column_scale = doubles(roots)}, half);
    if (solves_first) backend.cholesky_solve(block, half);
    const auto take_squares = [&](const MatrixView& solution) {
      sums.row(3 * penalty.first) =
          to_test_unit * column_sums(backend, solution, doubles(inverse_weights)).col(1);
    };
    if (!in_float.empty()) {
      const MatrixView map = rounded[worker].get(backend, size, u.cols, float32);
      const MatrixView solution = solutions[worker].get(backend, size, targets, float32);
      backend.copy(half, map);
      backend.multiply(map, in_float, solution, false);
      take_squares(solution);
      // Float leaves ε of what this map makes of white noise, which only a close fit notices.
      const double gain =
          to_test_unit * column_sums(backend, half, doubles(inverse_weights)).col(1).sum();
      if ((sums.row(3 * penalty.first).transpose().array() >= 1e-4 * gain * variances).all())
        return;
    }
    const MatrixView solution = solutions[worker].get(backend, size, targets);
    backend.multiply(half, projections, solution, false);
    if (!solves_first) backend.cholesky_solve(block, solution);
    if (by_squares) return take_squares(solution);
    backend.transform(solution, {.row_scale = doubles(inverse_weights)}, solution);
    backend.copy(solution, errors.middleCols(penalty.first * targets, targets));
  });
  if (!solved) return {};
  return by_squares ? judged.scores(score, sums)
                    : judged.scores_of_errors(score, std::move(errors));
}

}  // namespace ridgeback::engine
