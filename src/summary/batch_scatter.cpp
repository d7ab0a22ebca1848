// One Gram pass serves unless some columns are nearly S·B, for a well-conditioned set S. Then a
// second pass measures their residuals Z against all columns C, and their products become
// CᵀZ + (CᵀS)·B in double-double. The rounding of SᵀS then cancels wherever the columns do, so the
// error is small beside the products in every direction, as it stays under any merge.

#include "summary/batch_scatter.hpp"

#include "summary/ill_conditioned_columns.hpp"
#include "system/gram_sum.hpp"

namespace ridgeback::engine {
namespace {

/// AᵀY, for targets too many to be gathered beside the Gram matrix.
Array products_with_targets(const System& system) {
  const Backend& backend = system.backend();
  const Index d = system.rows.terms, t = system.rows.targets;
  const Pass pass = system.pass(8 * d * t);
  const std::vector<Array> sums = zeros_for(pass, backend, d, t);
  std::vector<Reader> readers(pass.workers(), Reader(system.rows));
  std::vector<Scratch> terms(pass.workers()), targets(pass.workers());
  pass.run([&](Range block, int worker) {
    const MatrixView a = system.room_for(terms[worker], block.size, float64);
    const MatrixView y = targets[worker].get(backend, block.size, t);
    system.read(readers[worker], block, a);
    system.read_targets(readers[worker], block, {0, t}, y);
    backend.multiply(a.transposed(), y, sums[worker], true);
  });
  return add_up(backend, sums);
}

/// Σ w·cᵀz for each weak column's residual z. Row j of the result has column j as c; for a weak
/// target, the row after the terms has that target. The last row has 1.
class ResidualPass {
 public:
  ResidualPass(const System& system, const IllConditionedColumns& ill)
      : system_(system),
        backend_(system.backend()),
        ill_(ill),
        d_(system.rows.terms),
        t_(system.rows.targets),
        weak_(std::ssize(ill.weak_terms)),
        count_(ill.shares.cols()),
        is_total_(weak_ == d_ && ill.weak_targets),
        recipe_(ExtendedMatrix::zeros(is_total_ ? 0 : d_, count_)) {
    if (is_total_) return;
    recipe_.high(ill.sound_terms, Eigen::indexing::all) = -ill.shares;
    for (Index k = 0; k < weak_; ++k) recipe_.high(ill.weak_terms[k], k) = 1;
  }

  [[nodiscard]] ExtendedMatrix run() const {
    const Index height = d_ + (ill_.weak_targets ? 1 : t_) + 1;
    const Index block = std::min<Index>(backend_.granularity(2 * d_).block_rows, 240);
    const Pass pass(backend_, system_.rows.rows, block,
                    system_.pass(16 * height * count_).workers());
    std::vector<Worker> workers(pass.workers(),
                                {Reader(system_.rows), ExtendedMatrix::zeros(height, count_)});
    const ExtendedMatrix ones = ExtendedMatrix::exactly(MatrixXd::Ones(block, 1));
    pass.run([&](Range rows, int worker) {
      add(rows, ones.block(0, 0, rows.size, 1), workers[worker]);
    });
    ExtendedMatrix& total = workers[0].sums;
    for (std::size_t worker = 1; worker < workers.size(); ++worker) {
      for (Index k = 0; k < count_; ++k) {
        for (Index j = 0; j < height; ++j) total.add(j, k, workers[worker].sums(j, k));
      }
    }
    return std::move(total);
  }

 private:
  struct Worker {
    Reader reader;
    ExtendedMatrix sums;
    Scratch values, residuals, weighted;
  };

  Pair pair_in(Scratch& scratch, Index rows, Index cols) const {
    const MatrixView both = scratch.get(backend_, rows, 2 * cols);
    return {both.middle_cols(0, cols), both.middle_cols(cols, cols)};
  }
  void transform(const Pair& source, const Transform& how, const Pair& target) const {
    ill_.extended ? backend_.transform_extended(source, how, target)
                  : backend_.transform(source.high, how, target.high);
  }
  void add_product(const Pair& a, const Pair& b, const Pair& c) const {
    ill_.extended ? backend_.multiply_extended(a, b, c)
                  : backend_.multiply(a.high, b.high, c.high, true);
  }

  void add(Range rows, const Pair& ones, Worker& worker) const {
    Reader& reader = worker.reader;
    const Pair columns = pair_in(worker.values, rows.size, d_ + t_);
    const Pair x = columns.middle_cols(0, d_), y = columns.middle_cols(d_, t_);
    transform(reader.read_exactly(Part::terms, rows, {0, d_}), system_.x_packing.transform(), x);
    transform(reader.read_exactly(Part::targets, rows, {0, t_}), system_.y_packing.transform(), y);
    Pair z = columns;
    if (!is_total_) {
      z = pair_in(worker.residuals, rows.size, count_);
      backend_.set_zero(z.high);
      backend_.set_zero(z.low);
      if (ill_.weak_targets) transform(y, {}, z.middle_cols(weak_, t_));
      add_product(x, recipe_.view(), z);
    }
    if (const double* weights = reader.weights(rows)) {
      const Pair weighted = pair_in(worker.weighted, rows.size, count_);
      transform(z, {.row_scale = weights}, weighted);
      z = weighted;
    }
    const ExtendedMatrix& sums = worker.sums;
    for (Index k = 0; is_total_ && k < d_; ++k) {  // The lower triangle is enough.
      add_product(x.middle_cols(k, d_ - k).transposed(), z.middle_cols(k, 1),
                  sums.block(k, k, d_ - k, 1));
    }
    const Index done = is_total_ ? d_ : 0;
    add_product(x.transposed(), z.middle_cols(done, count_ - done),
                sums.block(0, done, d_, count_ - done));
    if (!ill_.weak_targets) add_product(y.transposed(), z, sums.block(d_, 0, t_, count_));
    for (Index k = weak_; k < count_; ++k) {
      add_product(y.middle_cols(k - weak_, 1).transposed(), z.middle_cols(k, 1),
                  sums.block(d_, k, 1, 1));
    }
    add_product(ones.transposed(), z, sums.block(sums.high.rows() - 1, 0, 1, count_));
  }

  const System& system_;
  const Backend& backend_;
  const IllConditionedColumns& ill_;
  Index d_, t_, weak_, count_;
  bool is_total_;
  ExtendedMatrix recipe_;
};

/// Replaces the weak columns' products and means by those that their residuals give.
void sharpen(Scatter& scatter, const IllConditionedColumns& ill, const ExtendedMatrix& measured) {
  const Index d = scatter.terms(), t = scatter.targets();
  const std::vector<Index>& sound = ill.sound_terms;
  const Index weak = std::ssize(ill.weak_terms), count = ill.shares.cols();
  const auto column = [&](Index k) { return k < weak ? ill.weak_terms[k] : d + k - weak; };
  const auto slot = [&](Index i, Index j, Extended value) {
    if (i < j) std::swap(i, j);
    j < d ? scatter.products.set(i, j, value) : scatter.squares.set(j - d, 0, value);
  };
  const ExtendedMatrix shares = ExtendedMatrix::exactly(ill.shares);
  ExtendedMatrix with_sound = ExtendedMatrix::zeros(std::ssize(sound), 1);
  ExtendedMatrix result = ExtendedMatrix::zeros(count, 1);
  // Column c's products with some weak ones: cᵀZ, from that row of the sums, plus (cᵀS)·B.
  const auto restate = [&](Index c, Index row, Range some) {
    for (Index i = 0; i < std::ssize(sound); ++i)
      with_sound.set(i, 0, scatter.product(c, sound[i]));
    for (Index k = 0; k < some.size; ++k) result.set(k, 0, measured(row, some.first + k));
    if (!sound.empty()) {
      linalg::plain_backend(Device::cpu)
          .multiply_extended(shares.view().middle_cols(some.first, some.size).transposed(),
                             with_sound.view(), result.block(0, 0, some.size, 1));
    }
    for (Index k = 0; k < some.size; ++k) slot(c, column(some.first + k), result(k));
  };
  for (const Index c : sound) restate(c, c, {0, count});
  for (Index k = 0; k < weak; ++k) {
    restate(column(k), column(k), {0, k + 1});
    restate(column(k), column(k), {weak, count - weak});
  }
  for (Index k = 0; k < t; ++k)
    ill.weak_targets ? restate(d + k, d, {weak + k, 1}) : restate(d + k, d + k, {0, weak});

  // What rounding had left of the weak columns' means.
  const VectorXd drifts = measured.high.bottomRows(1).transpose() / scatter.weight;
  for (Index k = 0; k < count; ++k) {
    scatter.means.add(column(k), 0, {drifts[k] * scatter.unit[column(k)]});
    const auto recentre = [&](Index other) {
      slot(column(k), column(other),
           scatter.product(column(k), column(other)) +
               Extended{-scatter.weight * drifts[k] * drifts[other]});
    };
    for (Index other = 0; other < std::min(k, weak); ++other) recentre(other);
    recentre(k);
  }
}

/// The relative error of products whose rounding is harmless beside the rows held already.
std::optional<double> error_beside(const Scatter& batch, const Scatter& held, int threads) {
  if (held.rows == 0) return {};
  Scatter both = batch;
  both.merge(held);
  const IllConditionedColumns ill = find_ill_conditioned(both, float64, threads);
  return ill.is_none() ? std::optional(ill.error) : std::nullopt;
}

Scatter completed(Scatter scatter, double error) {
  scatter.error = error;
  scatter.products.low.setZero(scatter.unit.size(), scatter.terms());
  scatter.squares.low.setZero(scatter.targets(), 1);
  return scatter;
}

/// For float input, unless earlier batches have shown it to be in vain.
std::optional<Scatter> scatter_in_float(const Rows& rows, const Scatter& held) {
  const Plan quick = plan(rows, true, Purpose::path);
  if (quick.gram != float32 || quick.form != Form::primal ||
      (held.rows > 0 && held.error < gram_noise(float32))) {
    return {};
  }
  Scatter scatter = Scatter::of(System(rows, {}, quick));
  const IllConditionedColumns ill =
      find_ill_conditioned(scatter, float32, rows.backend->host_threads());
  if (!ill.is_none()) return {};
  return completed(std::move(scatter), std::max(ill.error, gram_noise(float32)));
}

}  // namespace

Scatter batch_scatter(const Rows& rows, const Scatter& held) {
  const Index d = rows.terms, t = rows.targets;
  constexpr double negligible_work = 1e5;
  const bool is_small = double(rows.rows) * double(d) * double(d + t) <= negligible_work;
  if (auto quick = is_small ? std::nullopt : scatter_in_float(rows, held)) return *std::move(quick);
  System system(rows, {}, Plan{.few_targets = t <= std::max<Index>(d, 64)});
  if (!system.plan.few_targets) system.right = products_with_targets(system);
  Scatter scatter = Scatter::of(system);
  system.gram = {};

  const int threads = rows.backend->host_threads();
  const IllConditionedColumns ill = is_small ? IllConditionedColumns::total(scatter)
                                             : find_ill_conditioned(scatter, float64, threads);
  if (ill.is_none()) return completed(std::move(scatter), ill.error);
  if (const auto error = is_small ? std::nullopt : error_beside(scatter, held, threads))
    return completed(std::move(scatter), *error);
  scatter = completed(std::move(scatter), ill.error);
  sharpen(scatter, ill, ResidualPass(system, ill).run());
  return scatter;
}

}  // namespace ridgeback::engine
