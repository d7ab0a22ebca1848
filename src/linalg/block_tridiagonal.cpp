#include "linalg/block_tridiagonal.hpp"

#include <array>

#include "linalg/blas.hpp"
#include "linalg/threads.hpp"

namespace ridgeback::linalg {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A square of this order stays in the second-level cache for its three products.
constexpr Index tile = 192;
constexpr Transform adding{.store = Transform::Store::add};

MatrixView flipped(const MatrixView& view) { return view.transposed(); }

/// c += a·b on this thread.
void add_product(const MatrixView& a, const MatrixView& b, const Output& c) {
  plain_backend(Device::cpu).multiply(a, b, c, true);
}

MatrixXd small_product(const MatrixView& a, const MatrixView& b) {
  MatrixXd result = MatrixXd::Zero(a.rows, b.cols);
  add_product(a, b, result);
  return result;
}

/// The part of the matrix that is yet to be reduced. Each step's change, left·right, is put off
/// until the next step reads the matrix anyway. Tiles on the diagonal are kept whole.
class Remainder {
 public:
  Remainder(const Backend& backend, const Output& matrix)
      : backend_(backend), a_(matrix), workers_(backend.workers()) {
    for (Index first = 0; first < a_.rows; first += tile) {
      const Index size = std::min(tile, a_.rows - first);
      const MatrixView square = a_.block(first, first, size, size);
      backend.copy(MatrixXd(backend.download(square).selfadjointView<Eigen::Lower>()), square);
    }
  }

  /// The next columns from the diagonal down, which then leave the remainder.
  MatrixView take_panel(Index width) {
    const Index size = std::min(width, a_.rows - first_);
    const MatrixView panel = a_.block(first_, first_, a_.rows - first_, size);
    if (first_ > 0) {
      backend_.multiply(left_.middle_rows(first_, panel.rows), right_.middle_cols(first_, size),
                        panel, true);
    }
    first_ += size;
    return panel;
  }

  /// A ← HᵀAH for H = I − V·T·Vᵀ. With U = V·T and W = A·U − ½V·(UᵀA·U), that is A − VWᵀ − WVᵀ.
  void reflect(const MatrixView& v, const MatrixXd& t) {
    const MatrixView u = u_.get(backend_, v.rows, v.cols);
    backend_.multiply(v, t, u, false);
    const MatrixView w = times(u);
    const MatrixXd half = -0.5 * backend_.download(backend_.product(u.transposed(), w));
    backend_.multiply(v, half, w, true);

    left_ = left_memory_.get(backend_, a_.rows, 2 * v.cols);
    right_ = right_memory_.get(backend_, 2 * v.cols, a_.rows);
    const VectorXd minus = VectorXd::Constant(v.cols, -1);
    for (const Index k : {Index{0}, v.cols}) {
      backend_.copy(k == 0 ? v : w, left_.block(first_, k, v.rows, v.cols));
      backend_.transform(k == 0 ? w : v, {.column_scale = minus.data()},
                         right_.block(k, first_, v.cols, v.rows).transposed());
    }
  }

 private:
  struct Worker {
    Scratch down_memory, across_memory;
    MatrixView down, across;  ///< Its tiles' share of A·U, and their mirror images' of UᵀA.
  };

  /// A·U, valid until the next call.
  MatrixView times(const MatrixView& u) {
    std::vector<Range> spans;
    for (Index at = first_; at < a_.rows; at += spans.back().size) {
      spans.push_back({at, std::min(at / tile * tile + tile, a_.rows) - at});
    }
    std::vector<std::array<Range, 2>> tiles;
    for (std::size_t j = 0; j < spans.size(); ++j) {
      for (std::size_t i = j; i < spans.size(); ++i) tiles.push_back({spans[i], spans[j]});
    }
    const MatrixView u_across = u_across_.get(backend_, u.cols, u.rows);
    backend_.copy(u, u_across.transposed());
    const int count = static_cast<int>(std::min(spans.size(), workers_.size()));
    backend_.for_each(count, count, [&](Index share, int) {
      Worker& worker = workers_[share];
      worker.down = worker.down_memory.get(backend_, u.rows, u.cols);
      worker.across = worker.across_memory.get(backend_, u.cols, u.rows);
      for (const MatrixView& sum : {worker.down, worker.across}) backend_.set_zero(sum);
      const BlasThreads single(1);
      for (Index k = share; k < std::ssize(tiles); k += count) {
        const auto [rows, cols] = tiles[k];
        const MatrixView a = a_.block(rows.first, cols.first, rows.size, cols.size);
        if (!left_.empty()) {
          blas::gemm(left_.middle_rows(rows.first, rows.size),
                     right_.middle_cols(cols.first, cols.size), a, 1, true);
        }
        const Index i = rows.first - first_, j = cols.first - first_;
        add_product(a, u.middle_rows(j, cols.size), worker.down.middle_rows(i, rows.size));
        if (i == j) continue;
        add_product(u_across.middle_cols(i, rows.size), a, worker.across.middle_cols(j, cols.size));
      }
      backend_.transform(worker.across.transposed(), adding, worker.down);
    });
    for (int k = 1; k < count; ++k) backend_.transform(workers_[k].down, adding, workers_[0].down);
    return workers_[0].down;
  }

  const Backend& backend_;
  MatrixView a_, left_, right_;
  Index first_ = 0;
  Scratch left_memory_, right_memory_, u_, u_across_;
  std::vector<Worker> workers_;
};

}  // namespace

Index BlockTridiagonal::width_for(Index order) {
  return order < 2200 ? 12 : order < 3500 ? 24 : 48;
}

BlockTridiagonal::BlockTridiagonal(const Backend& backend, const MatrixView& matrix)
    : width_(width_for(matrix.rows)), q_(reduce(backend, matrix)) {}

Reflectors BlockTridiagonal::reduce(const Backend& backend, const MatrixView& matrix) {
  const MatrixView a = memory_.get(backend, matrix.rows, matrix.rows);
  backend.copy(matrix, a);
  Remainder remainder(backend, a);
  const Index width = width_;
  VectorXd scales(a.rows);
  const BlasThreads single(1);
  beside_.emplace_back(std::min(width, a.rows), 0);
  for (Index first = 0;; first += width) {
    const MatrixView panel = remainder.take_panel(width);
    diagonal_.emplace_back(
        backend.download(panel.middle_rows(0, panel.cols)).selfadjointView<Eigen::Lower>());
    if (panel.rows == panel.cols) break;
    const MatrixView below = panel.middle_rows(width, panel.rows - width);
    const MatrixXd t = blas::geqrt(below);
    scales.segment(first, t.rows()) = t.diagonal();
    beside_.emplace_back(
        backend.download(below.middle_rows(0, t.rows())).triangularView<Eigen::Upper>());
    spell_out_reflectors(below.middle_cols(0, t.rows()));
    remainder.reflect(below.middle_cols(0, t.rows()), t);
  }
  return {backend, a, scales, width};
}

MatrixXd BlockTridiagonal::times(const MatrixXd& vectors) const {
  MatrixXd result = MatrixXd::Zero(vectors.rows(), vectors.cols());
  for (Index j = 0; j < std::ssize(diagonal_); ++j) {
    const Index first = j * width_, size = diagonal_[j].rows(), before = beside_[j].cols();
    add_product(diagonal_[j], vectors.middleRows(first, size), result.middleRows(first, size));
    add_product(beside_[j], vectors.middleRows(first - before, before),
                result.middleRows(first, size));
    add_product(flipped(beside_[j]), vectors.middleRows(first, size),
                result.middleRows(first - before, before));
  }
  return result;
}

std::optional<ShiftedInverse> ShiftedInverse::of(const BlockTridiagonal& b, double alpha,
                                                 double scale) {
  // Block Cholesky: with L_J on its diagonal and C_J beside it, own = L_J⁻ᵀ and carried =
  // −C_Jᵀ·own.
  const BlasThreads single(1);
  ShiftedInverse result;
  for (std::size_t j = 0; j < b.diagonal_.size(); ++j) {
    const MatrixXd c =
        j == 0 ? b.beside_[0] : small_product(b.beside_[j], result.own_.back()) / scale;
    const MatrixXd negated = -c.transpose();
    MatrixXd inverse = MatrixXd::Identity(c.rows(), c.rows());
    MatrixXd pivot = (b.diagonal_[j] + alpha * inverse) / scale;
    add_product(c, negated, pivot);
    if (!blas::potrf(pivot)) return {};
    blas::solve_lower(pivot, true, inverse);
    result.carried_.push_back(small_product(negated, inverse));
    result.own_.push_back(std::move(inverse));
  }
  return result;
}

MatrixXd ShiftedInverse::times(MatrixXd vectors) const {
  const BlasThreads single(1);
  const auto part = [&](Index j) {
    return j < 0 ? vectors.middleRows(0, 0)
                 : vectors.middleRows(j * own_[0].rows(), own_[j].rows());
  };
  for (Index j = 0; j < std::ssize(own_); ++j) {
    part(j) = small_product(flipped(own_[j]), part(j));
    add_product(flipped(carried_[j]), part(j - 1), part(j));
  }
  for (Index j = std::ssize(own_) - 1; j >= 0; --j) {
    add_product(carried_[j], part(j), part(j - 1));
    part(j) = small_product(own_[j], part(j));
  }
  return vectors;
}

double ShiftedInverse::log_determinant() const {
  double sum = 0;
  for (const MatrixXd& block : own_) sum += 2 * block.diagonal().array().log().sum();
  return sum;
}

double ShiftedInverse::trace() const {
  // The sum of the variances of s for white y.
  const BlasThreads single(1);
  double sum = 0;
  MatrixXd covariance;
  for (std::size_t j = 0; j < own_.size(); ++j) {
    const MatrixXd passed = small_product(covariance, carried_[j]);
    covariance = small_product(flipped(own_[j]), own_[j]);
    add_product(flipped(carried_[j]), passed, covariance);
    sum += covariance.trace();
  }
  return sum;
}

VectorXd ShiftedInverse::forms(const Backend& backend, const MatrixView& rows) const {
  std::vector<Array> own, carried;
  for (std::size_t j = 0; j < own_.size(); ++j) {
    own.push_back(backend.clone(own_[j], rows.scalar));
    carried.push_back(backend.clone(carried_[j], rows.scalar));
  }
  MatrixXd moments = MatrixXd::Zero(rows.rows, 3);
  const Pass pass(backend, rows.rows, 480);
  std::vector<std::array<Scratch, 2>> scratch(pass.workers());
  pass.run([&](Range block, int worker) {
    MatrixView last = rows.block(block.first, 0, block.size, 0);
    for (Index j = 0; j < std::ssize(own); ++j) {
      const MatrixView s =
          scratch[worker][j % 2].get(backend, block.size, own[j].cols, rows.scalar);
      backend.multiply(rows.block(block.first, j * own[0].rows, block.size, s.cols), own[j], s,
                       false);
      backend.multiply(last, carried[j], s, true);
      backend.add_moments(s.transposed(), {.sums = &moments(block.first, 0),
                                           .squares = &moments(block.first, 1),
                                           .largest = &moments(block.first, 2)});
      last = s;
    }
  });
  return moments.col(1);
}

}  // namespace ridgeback::linalg
