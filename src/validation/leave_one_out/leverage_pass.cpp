// Row i's held-out error is rᵢ/(1 − hᵢ). With U orthonormal under the weights:
//   primal form:  r = y − U·diag(e/(e + α))·c,   1 − h = 1 − wᵢ(1/W + Σⱼ Uᵢⱼ² eⱼ/(eⱼ + α))
//   dual form:     r = U·diag(g)·c,               1 − h = wᵢ Σⱼ Uᵢⱼ² gⱼ,    g = α/(e + α)
// The second form has no cancellation, and g may be scaled freely. The first cancels in r when the
// fit is nearly exact, and in 1 − h when a row's leverage is nearly 1; each case has its remedy.

#include "validation/leave_one_out/leverage_pass.hpp"

#include <cmath>

#include "linalg/products.hpp"
#include "solvers/direct/starting_residuals.hpp"
#include "system/split.hpp"
#include "validation/leave_one_out/rows_basis.hpp"

namespace ridgeback::engine {
namespace {

/// The shares e/(e + α) are smooth in both, so to float's digits they are a few profiles times a
/// mixing matrix. Leaves the profiles and returns that matrix; or nothing, if it saves no time.
MatrixXd factor_out(MatrixXd& shares, Index rows) {
  constexpr Index worth_it = 20'000, step = 4;
  if (rows < worth_it || shares.rows() < 32 || shares.cols() < 24) return {};
  const VectorXd sizes = shares.rowwise().maxCoeff().cwiseMax(1e-30);
  MatrixXd left = sizes.cwiseInverse().asDiagonal() * shares;
  bool graded = false;
  const MatrixXd right = linalg::svd(left, graded).right;
  const auto pays = [&](Index rank) {
    return 3 * rank * (shares.rows() + shares.cols()) < 2 * shares.size();
  };
  for (Index rank = step; pays(rank); rank += step) {
    const auto more = right.middleCols(rank - step, step);
    left -= linalg::product(linalg::product(left, more), more.transpose());
    if (left.cwiseAbs().maxCoeff() > epsilon(float32)) continue;
    shares = linalg::product(shares, right.leftCols(rank));
    return right.leftCols(rank).transpose();
  }
  return {};
}

/// One pass over some rows.
class Evaluation final : public Scorer::Feed {
 public:
  Evaluation(const Decomposition& decomposition, const data::RowSource& source,
             const VectorXd& alphas, bool paired, const LeveragePlan& leverages, bool whole_rows,
             const std::vector<Index>& skipped)
      : system_(decomposition.system),
        backend_(system_.backend()),
        leverages_(leverages),
        whole_rows_(whole_rows),
        rows_(source.shape().rows),
        workers_(backend_.workers(), Worker{Reader(system_.rows, source)}),
        // Residuals are in float only where the leverages are.
        scorer_{.backend = backend_,
                .scalar = leverages.rotation == float32 ? decomposition.working : float64,
                .projections = decomposition.projections,
                .paired = paired},
        starting_(decomposition, scorer_.scalar, alphas.minCoeff()) {
    const Spectrum& spectrum = decomposition.spectrum;
    const Index size = spectrum.values.size(), targets = system_.rows.targets;
    const Eigen::ArrayXd e = spectrum.values;
    MatrixXd shares(size, alphas.size()), filter(size, alphas.size());
    room_scales_.setOnes(alphas.size());
    for (Index l = 0; l < alphas.size(); ++l) {
      const double alpha = alphas[l];
      if (system_.wide()) {
        const double lifted =
            std::max(alpha, 1e-20 * (spectrum.rank > 0 ? e[spectrum.rank - 1] : 1));
        filter.col(l) = (e[size - 1] + lifted) / (e + lifted);
        shares.col(l) = -filter.col(l);
        room_scales_[l] = lifted / (e[size - 1] + lifted);
      } else {
        shares.col(l) = e / (e + alpha);
      }
    }
    if (!system_.wide()) {
      filter = starting_.filter(alphas);
      scorer_.projections = starting_.projections();
    }
    penalties_ = alphas.size();
    if (!system_.wide() && leverages.sum == float32 && backend_.device() == Device::cpu)
      share_mixing_ = backend_.clone(factor_out(shares, rows_), float32);
    shares_ = backend_.clone(shares, leverages.sum);

    const bool few = Scorer::folds_basis(paired ? 1 : alphas.size(), targets, size);
    if (system_.wide()) {
      stored_ = unreflected_basis(decomposition, scorer_.scalar, alphas.minCoeff());
      for (const Index row : skipped) backend_.set_zero(stored_.middle_rows(row, 1));
    } else {
      if (few) scorer_.basis = spectrum.basis;
      rotation_ = few ? leverages.rotation : scorer_.scalar;
      basis_ = rotation_ == decomposition.working ? decomposition.working_basis
               : rotation_ == float64             ? spectrum.basis
                                                  : backend_.clone(spectrum.basis, float32);
    }
    if (few && size > 0 && can_split(system_)) {
      split_basis_ = {system_, spectrum.basis, rotation_};
      for (Worker& worker : workers_) worker.split.emplace(system_);
    }
    const auto tolerance = [&](Range directions) { return starting_.filter_tolerance(directions); };
    // A large eigenvalue may be one outlying row's, whose small 1 − h magnifies the error.
    const Eigen::ArrayXd shifted =
        e + std::max(alphas.minCoeff(),
                     size > spectrum.unpenalised ? 1e-20 * e[spectrum.unpenalised] : 0);
    scorer_.filter =
        few || paired || size < 32
            ? uncompressed(filter)
            : compress(filter, system_.wide() ? shifted : shifted.sqrt().eval(), tolerance);
  }

  ErrorSums run(RowErrors* by_row) {
    by_row_ = by_row;
    if (by_row != nullptr) {
      scorer_.errors = &by_row->errors;
      by_row->leverages.resize(rows_, penalties_);
    }
    return scorer_.run(rows_, *this);
  }

  Flags flags() {
    Flags all;
    for (Worker& worker : workers_) all.merge(worker.flags);
    return all;
  }

  void expect(const MatrixView& factors) override {
    if (workers_[0].split) split_factors_ = {system_, factors, float64};
  }

  Scorer::Block prepare(Range rows, int index) override {
    Worker& worker = workers_[index];
    Scorer::Block block{
        .inflation = worker.inflation.get(backend_, rows.size, penalties_, leverages_.sum),
        .weights = worker.reader.weights(rows)};
    if (worker.split) {
      rotate_split(*worker.split, worker, rows, block);
    } else {
      const MatrixView u = rotate(worker, rows, block.operand);
      sum_shares(u, u.data != block.operand.data, worker, block.inflation);
    }
    const bool tall = !system_.wide();
    const linalg::Inflation how{.weights = block.weights,
                                .base = double(tall),
                                .intercept_share = double(tall && system_.objective.fit_intercept) /
                                                   system_.rows.total_weight,
                                .floor = leverages_.floor};
    if (backend_.inflate(block.inflation, how)) flag(block.inflation, rows, worker.flags);
    if (by_row_ != nullptr) {
      // h = 1 − scale/(1 + q), arranged to keep the digits of a small h.
      const Eigen::ArrayXXd q = backend_.download(block.inflation);
      by_row_->leverages.middleRows(rows.first, rows.size) =
          (q.rowwise() + (1 - room_scales_.array()).transpose()) / (1 + q);
    }
    return block;
  }

  MatrixView targets(Range rows, Range targets, int index) override {
    return system_.wide() ? MatrixView{}
                          : starting_.block(workers_[index].reader, rows, targets, index);
  }

 private:
  struct Worker {
    Reader reader;
    Scratch packed, rounded, rotated, squares, profiled, inflation;
    Flags flags;
    std::optional<SplitRows> split;
  };

  /// The rows of U, and the scorer's operand.
  MatrixView rotate(Worker& worker, Range rows, MatrixView& operand) const {
    if (system_.wide()) return operand = stored_.middle_rows(rows.first, rows.size);
    const MatrixView values = worker.reader.read(Part::terms, rows, {0, system_.order()});
    MatrixView x = operand = system_.room_for(worker.packed, rows.size, scorer_.scalar);
    backend_.transform(values, system_.x_packing.transform(), x);
    if (rotation_ != x.scalar) {
      x = system_.room_for(worker.rounded, rows.size, rotation_);
      backend_.copy(operand, x);
    }
    const MatrixView u = worker.rotated.get(backend_, rows.size, basis_.cols, rotation_);
    backend_.multiply(x, basis_, u, false);
    if (scorer_.basis.empty()) operand = u;
    return u;
  }

  /// A few rows at a time, since U is far wider than their entries and should stay in cache.
  void rotate_split(SplitRows& split, Worker& worker, Range rows, Scorer::Block& block) const {
    split.load(worker.reader, rows);
    const Index step = std::max<Index>(49152 / basis_.cols / 48, 2) * 48;
    for (Index first = 0; first < rows.size; first += step) {
      const Range part{first, std::min(step, rows.size - first)};
      sum_shares(split.times(split_basis_, part, worker.rotated), true, worker,
                 block.inflation.middle_rows(first, part.size));
    }
    const MatrixView products = split.times(split_factors_, {0, rows.size}, worker.rounded);
    block.corrections = worker.packed.dense(backend_, rows.size, products.cols, scorer_.scalar);
    backend_.copy(products, block.corrections);
  }

  /// (U∘U)·shares
  void sum_shares(const MatrixView& u, bool may_overwrite, Worker& worker,
                  const MatrixView& sums) const {
    const MatrixView squares =
        may_overwrite && u.scalar == leverages_.sum
            ? u
            : worker.squares.get(backend_, u.rows, u.cols, leverages_.sum, linalg::order_of(u));
    backend_.transform(u, {.store = Transform::Store::square}, squares);
    if (share_mixing_.empty()) return backend_.multiply(squares, shares_, sums, false);
    const MatrixView few = worker.profiled.get(backend_, u.rows, shares_.cols, float32);
    backend_.multiply(squares, shares_, few, false);
    backend_.multiply(few, share_mixing_, sums, false);
  }

  void flag(const MatrixView& inflation, Range rows, Flags& flags) const {
    MatrixXd q = backend_.download(inflation);
    for (Index i = 0; i < rows.size; ++i) {
      if (q.row(i).minCoeff() > -1) continue;
      std::vector<Index>& penalties = flags[rows.first + i];
      for (Index l = 0; l < q.cols(); ++l) {
        if (q(i, l) == -1) penalties.push_back(l);
      }
      if (whole_rows_) q.row(i).setConstant(-1);
    }
    backend_.copy(q, inflation);
  }

  const System& system_;
  const Backend& backend_;
  LeveragePlan leverages_;
  bool whole_rows_;
  Index rows_;
  std::vector<Worker> workers_;
  Scorer scorer_;
  StartingResiduals starting_;
  Scalar rotation_ = float64;
  Array basis_, stored_, shares_, share_mixing_;
  Index penalties_ = 0;
  SplitFactor split_basis_, split_factors_;
  VectorXd room_scales_;
  RowErrors* by_row_ = nullptr;
};

}  // namespace

Passed leverage_pass(const Decomposition& decomposition, const data::RowSource& source,
                     const VectorXd& alphas, bool paired, const LeveragePlan& plan, bool whole_rows,
                     RowErrors* by_row, const std::vector<Index>& skipped) {
  Evaluation evaluation(decomposition, source, alphas, paired, plan, whole_rows, skipped);
  ErrorSums sums = evaluation.run(by_row);
  return {std::move(sums), evaluation.flags()};
}

}  // namespace ridgeback::engine
