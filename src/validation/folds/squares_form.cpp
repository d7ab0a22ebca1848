#include "validation/folds/squares_form.hpp"

#include <atomic>
#include <cmath>

#include "validation/folds/fold_errors.hpp"

namespace ridgeback::engine {
namespace {

/// Below this relative gap two eigenvalues are close. Partial fractions lose ε/gap, and the mean
/// of the squares gap²/32.
constexpr double close_gap(Scalar scalar) { return scalar == float32 ? 4e-3 : 1e-5; }

template <class T>
auto column_of(const MatrixView& matrix, Index k) {
  return Eigen::Map<Eigen::ArrayX<T>>(
      static_cast<T*>(linalg::strided(matrix.middle_cols(k, 1)).data), matrix.rows);
}

}  // namespace

struct SquaresForm::Worker {
  Reader reader;
  Scratch y, overlaps, projections, terms;
};

bool SquaresForm::pays(const Rows& test, Index rank, Index penalties) {
  constexpr Index most_cells = Index{1} << 24;
  if (test.backend->device() != Device::cpu || rank < 16 || test.rows * rank > most_cells)
    return false;
  // In products over the rank. Bands reduce the penalties to about this many.
  const Index profiles = std::min<Index>(penalties, test.scalar == float32 ? 5 : 8);
  return (rank + test.rows) * (test.targets + rank / 2) + 50 * test.targets <
         profiles * test.rows * test.targets;
}

bool SquaresForm::can_borrow(const Decomposition& whole) {
  // Only an eigensolver's basis has an inverse that is as well known as it is.
  return whole.backend().device() == Device::cpu && !whole.system.wide() &&
         !whole.system.plan.few_targets && whole.spectrum.method == "eigen";
}

SquaresForm::SquaresForm(const Decomposition& train, const Rows& test, const VectorXd& user_alphas,
                         const Decomposition& whole)
    : source_(whole),
      test_(test),
      backend_(train.backend()),
      scalar_(whole.working),
      rank_(train.spectrum.rank) {
  const VectorXd e = train.spectrum.values.head(rank_);
  const VectorXd alphas = train.system.internal_alphas(user_alphas);
  MatrixXd filters(2 * rank_, alphas.size());
  for (Index l = 0; l < alphas.size(); ++l) {
    const Eigen::ArrayXd s = e.array() / (e.array() + alphas[l]);
    // What is too small to matter would only be slow, as a subnormal float.
    filters.col(l) << (s > 1e-20).select(s, 0), (s > 1e-10).select(s.square(), 0);
  }
  filters_ = backend_.clone(filters, scalar_);

  Reader reader(test);
  const Transform weighing{.row_scale = reader.root_weights({0, test.rows})};
  const Array z = basis_on_rows(train, test);
  backend_.transform(z, weighing, z);
  operand_ = backend_.matrix(test.rows, rank_ + 1, scalar_);
  backend_.copy(z, operand_.middle_cols(0, rank_));
  backend_.transform(VectorXd::Ones(test.rows).eval(), weighing, operand_.middle_cols(rank_, 1));
  MatrixXd h = MatrixXd::Zero(rank_, rank_);
  backend_.add_gram(z, 1, h, {});
  split_products(h.selfadjointView<Eigen::Lower>(), e);
  if (&whole == &train) return;
  operand_sums_ = column_sums(backend_, z, weighing.row_scale).col(0);
  change_basis(train, h.diagonal());
}

void SquaresForm::split_products(const MatrixXd& h, const VectorXd& eigenvalues) {
  const auto e = eigenvalues.array();
  far_ = backend_.matrix(rank_, rank_, scalar_);
  near_ = backend_.matrix(rank_, rank_, scalar_);
  constexpr Index run = 48;
  Eigen::ArrayXd far, near, down(rank_), across = Eigen::ArrayXd::Zero(rank_);
  for (Index k = 0; k < rank_; ++k) {
    const Eigen::ArrayX<bool> close = (e - e[k]).abs() <= close_gap(scalar_) * e.max(e[k]);
    far = close.select(0, 2 * h.col(k).array() * (e[k] / (e[k] - e)));
    near = close.select(h.col(k).array(), 0);
    backend_.copy(far, far_.middle_cols(k, 1));
    backend_.copy(near, near_.middle_cols(k, 1));
    down[k] = (far + near).square().sum();
    across += (far + near).square();

    if (k % run == 0) reaches_.push_back({{k, std::min(run, rank_ - k)}, {k, 0}});
    Range& reach = reaches_.back().second;
    Index first = reach.first, end = std::max(reach.first + reach.size, k + 1);
    while (first > 0 && close(first - 1)) --first;
    while (end < rank_ && close(end)) ++end;
    reach = {first, end - first};
  }
  // Independent errors of ε|Nⱼₖcⱼcₖ| add up to at most ε Σ nⱼcⱼ², if Nⱼₖ² ≤ nⱼnₖ.
  amplification_ = down.max(across).sqrt();
}

void SquaresForm::change_basis(const Decomposition& train, const VectorXd& h_diagonal) {
  // The whole's basis is diag(metric)·V·diag(e)^(−½), so its inverse is diag(e)·basisᵀ/metric².
  const System& whole = source_.system;
  const Rows& fitted = train.system.rows;
  const Eigen::ArrayXd metric = whole.metric;
  const VectorXd to_whole =
      (metric > 0).select(whole.x.unit.array() / train.system.x.unit.array() / metric / metric, 0);
  const Array scaled = backend_.matrix(whole.order(), rank_);
  backend_.transform(train.spectrum.basis, {.row_scale = to_whole.data()}, scaled);
  const Array change = backend_.product(scaled.transposed(), source_.spectrum.basis);
  const VectorXd factors = source_.spectrum.values * (whole.rows.weight_unit / fitted.weight_unit);
  backend_.transform(change, {.column_scale = factors.data()}, change);
  change_ = backend_.clone(change, scalar_);

  test_share_ = test_.weight_unit / fitted.weight_unit;
  if (whole.objective.fit_intercept) inverse_train_weight_ = test_share_ / fitted.total_weight;
  const double gain = column_sums(backend_, change, h_diagonal.data()).col(1).maxCoeff();
  leak_ = std::sqrt(gain) + inverse_train_weight_ * test_.total_weight *
                                std::sqrt(whole.rows.weight_unit / test_.weight_unit);
  // A direction that only the training rows keep has no part in the whole's projections.
  if (rank_ > source_.spectrum.rank) leak_ = std::numeric_limits<double>::infinity();
}

template <class T>
bool SquaresForm::score(Range targets, Worker& worker, ErrorSums& sums) const {
  const System& system = source_.system;
  const Columns& columns = system.y;
  const auto some = [&](const VectorXd& all) { return all.segment(targets.first, targets.size); };
  const Packing centring(backend_, some(columns.shift), some(columns.offset),
                         some(columns.unit).cwiseInverse());
  // Zᵀy, and Σ wy in the last row.
  const MatrixView overlaps = worker.overlaps.get(backend_, rank_ + 1, targets.size, scalar_);
  VectorXd squares = VectorXd::Zero(targets.size);
  constexpr Index slab = 1024;
  for (Index first = 0; first < test_.rows; first += slab) {
    const Range rows{first, std::min(slab, test_.rows - first)};
    const MatrixView y =
        worker.y.get(backend_, rows.size, targets.size, scalar_, test_.target_order);
    backend_.transform(worker.reader.read(Part::targets, rows, targets),
                       centring.transform(0, worker.reader.root_weights(rows)), y);
    squares += column_sums(backend_, y).col(1);
    backend_.multiply(operand_.middle_rows(first, rows.size).transposed(), y, overlaps, first > 0);
  }
  const MatrixView w = overlaps.middle_rows(0, rank_);
  const MatrixView c = worker.projections.get(backend_, rank_, targets.size, scalar_);
  const MatrixView given = source_.projections.middle_cols(targets.first, targets.size);
  if (change_.empty()) {
    backend_.copy(given.middle_rows(0, rank_), c);
  } else {
    backend_.multiply(change_, given, c, false);
    const Eigen::ArrayX<T> z_sums = operand_sums_.cast<T>();
    for (Index k = 0; k < targets.size; ++k) {
      column_of<T>(c, k) -= T(test_share_) * column_of<T>(w, k);
      // From the mean of all rows to that of the training rows.
      const double total = column_of<T>(overlaps, k)[rank_], drop = total * inverse_train_weight_;
      column_of<T>(w, k) += T(drop) * z_sums;
      squares[k] += drop * (2 * total + drop * test_.total_weight);
    }
  }

  const MatrixView terms = worker.terms.get(backend_, 2 * rank_, targets.size, scalar_);
  const MatrixView once = terms.middle_rows(0, rank_), twice = terms.middle_rows(rank_, rank_);
  backend_.multiply(far_, c, once, false);
  for (const auto& [rows, cols] : reaches_) {
    backend_.multiply(near_.block(rows.first, cols.first, rows.size, cols.size),
                      c.middle_rows(cols.first, cols.size),
                      twice.middle_rows(rows.first, rows.size), false);
  }
  for (Index k = 0; k < targets.size; ++k) {
    column_of<T>(once, k) = (column_of<T>(once, k) - 2 * column_of<T>(w, k)) * column_of<T>(c, k);
    column_of<T>(twice, k) *= column_of<T>(c, k);
  }
  const MatrixXd errors =
      backend_.download(backend_.product(filters_.transposed(), terms)).rowwise() +
      squares.transpose();
  sums(Eigen::seqN(0, errors.rows(), 3), Eigen::seqN(targets.first, targets.size)) = errors;

  const Eigen::ArrayXd least = errors.colwise().minCoeff();
  const Eigen::ArrayXd sizes = squares + column_sums(backend_, c, amplification_.data()).col(1);
  const Eigen::ArrayXd leaked =
      leak_ * std::sqrt(system.rows.total_weight) * some(columns.spread).array();
  return (4 * gram_noise(scalar_) * (sizes + 2 * leaked * least.sqrt()) <=
          promise(test_.scalar).validation * least)
      .all();
}

std::optional<ErrorSums> SquaresForm::sums() const {
  ErrorSums sums = ErrorSums::Zero(3 * filters_.cols, test_.targets);
  const Pass pass(backend_, test_.targets, 768);
  std::vector<Worker> workers(pass.workers(), {Reader(test_)});
  std::atomic<bool> sound = true;
  pass.run([&](Range targets, int worker) {
    if (sound && !(scalar_ == float32 ? score<float>(targets, workers[worker], sums)
                                      : score<double>(targets, workers[worker], sums))) {
      sound = false;
    }
  });
  return sound ? std::optional(std::move(sums)) : std::nullopt;
}

}  // namespace ridgeback::engine
