#include "linalg/reflectors.hpp"

#include <algorithm>
#include <ranges>

#include "linalg/blas.hpp"
#include "linalg/threads.hpp"

namespace ridgeback::linalg {

void spell_out_reflectors(const Output& stored) {
  for (Index k = 0; k < stored.cols; ++k) {
    double* column = doubles(stored.middle_cols(k, 1));
    *std::fill_n(column, k, 0.0) = 1;
  }
}

Reflectors::Reflectors(const Backend& backend, const Output& stored, const Eigen::VectorXd& scales,
                       Index shift)
    : backend_(backend) {
  // Wider than LAPACK's 32, which leaves the products short of their peak.
  const Index width = stored.rows < 2000 ? 64 : 128;
  const Index count = std::max<Index>(stored.rows - shift, 0);
  blocks_.resize((count + width - 1) / width);
  backend.for_each(std::ssize(blocks_), backend.workers(), [&](Index b, int) {
    const Index k = b * width, size = std::min(width, count - k);
    Block& block = blocks_[b];
    block.first = k + shift;
    block.v = stored.block(block.first, k, count - k, size);
    spell_out_reflectors(block.v);
    Eigen::MatrixXd overlaps = Eigen::MatrixXd::Zero(size, size);
    backend.add_gram(block.v, 1, overlaps, {});
    block.t.setZero(size, size);
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < j; ++i) {
        block.t.col(j).head(i + 1) -= scales[k + j] * overlaps(j, i) * block.t.col(i).head(i + 1);
      }
      block.t(j, j) = -scales[k + j];
    }
  });
}

void Reflectors::reflect(const MatrixView& v, const MatrixView& t, const Output& vectors) const {
  const Index workers = backend_.workers();
  const Index parts = (vectors.cols / 512 / workers + 1) * workers;
  backend_.for_each(parts, backend_.workers(), [&](Index part, int) {
    const Index first = vectors.cols * part / parts;
    const MatrixView some = vectors.middle_cols(first, vectors.cols * (part + 1) / parts - first);
    if (some.empty()) return;
    const Array steps = backend_.product(t, backend_.product(v.transposed(), some));
    const BlasThreads single(1);
    blas::gemm(v, steps, some, 1, true);
  });
}

void Reflectors::apply(const Output& vectors, bool transposed) const {
  for (std::size_t b = 0; b < blocks_.size(); ++b) {
    const Block& block = blocks_[transposed ? b : blocks_.size() - 1 - b];
    reflect(block.v, transposed ? MatrixView(block.t).transposed() : block.t,
            vectors.middle_rows(block.first, block.v.rows));
  }
}

void Reflectors::form(const Output& zeros) const {
  backend_.copy(Eigen::VectorXd::Ones(zeros.cols).eval(), diagonal(zeros));
  // The columns before a block's first row are still those of the identity.
  for (const Block& block : std::views::reverse(blocks_)) {
    reflect(backend_.clone(block.v, zeros.scalar), backend_.clone(block.t, zeros.scalar),
            zeros.block(block.first, block.first, block.v.rows, block.v.rows));
  }
}

}  // namespace ridgeback::linalg
