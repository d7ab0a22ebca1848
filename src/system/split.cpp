#include "system/split.hpp"

#include <utility>

#include "linalg/kernels/kernels.hpp"
#include "system/gram_sum.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::indexing::all;
using linalg::strided;
constexpr linalg::Order by_rows = linalg::Order::row_major;

const double one = 1;

void fill_with_ones(const Backend& backend, const MatrixView& column, const double* row_scale) {
  backend.transform({&one, column.rows, 1, 0, 0}, {.row_scale = row_scale}, column);
}

/// The block with its sparse terms in their units, which `values` then holds.
data::SplitBlock in_units(data::SplitBlock block, const double* scales,
                          std::vector<double>& values) {
  values.resize(block.starts[block.dense.rows]);
  for (Index e = 0; e < std::ssize(values); ++e)
    values[e] = block.values[e] * scales[block.indices[e]];
  block.values = values.data();
  return block;
}

/// The sparse terms' centres in their units, and 0 for the dense ones.
VectorXd late_centres(const System& system) {
  VectorXd centres = (system.x.shift + system.x.offset).cwiseQuotient(system.x.unit);
  centres(*system.rows.dense_terms).setZero();
  return centres;
}

/// One worker's sums of the products in which a sparse term takes part.
struct SparseSums {
  Array among;  // On and below the diagonal.
  Array with_dense;

  void add(const data::SplitBlock& block, const double* weights, const MatrixView& weighted_dense) {
    const auto& [dense, starts, indices, values] = block;
    linalg::kernels().scatter_rows({starts, indices, values}, strided(weighted_dense),
                                   strided(with_dense.transposed()));
    for (Index i = 0; i < dense.rows; ++i) {
      const double weight = weights != nullptr ? weights[i] : 1;
      for (Index e = starts[i], end = starts[i + 1]; e < end; ++e) {
        double* column = doubles(among) + indices[e] * among.col_stride;
        const double value = weight * values[e];
        for (Index f = e; f < end; ++f) column[indices[f]] += value * values[f];
      }
    }
  }
};

}  // namespace

bool offers_split(const Rows& rows) {
  return rows.dense_terms && rows.backend->device() == Device::cpu;
}

bool has_few_entries(const System& system) {
  const Rows& rows = system.rows;
  return !system.wide() && rows.terms > 256 && rows.sparse_entries && can_split(system) &&
         std::sqrt(scattered_cost) * double(*rows.sparse_entries) <
             double(rows.rows) * double(rows.terms);
}

bool can_split(const System& system) {
  if (system.wide() || !offers_split(system.rows)) return false;
  Eigen::ArrayXd excess = system.x.magnitude - 3 * system.x.spread;
  excess(*system.rows.dense_terms).setZero();
  return (excess <= 0).all();
}

Array split_gram(const Rows& rows, const Pass& pass, const Transform& terms,
                 const Transform& of_targets, Index targets) {
  const Backend& backend = *rows.backend;
  const Index d = rows.terms, size = d + targets + 1, width = std::ssize(*rows.dense_terms);
  const Packing packing(backend, VectorXd::Map(terms.shift, d)(*rows.dense_terms),
                        VectorXd::Zero(width),
                        VectorXd::Map(terms.column_scale, d)(*rows.dense_terms));
  std::vector<Index> places = *rows.dense_terms;
  for (Index j = d; j < size; ++j) places.push_back(j);
  const Index count = std::ssize(places);

  struct Worker {
    Reader reader;
    Scratch across, down;
    SparseSums sums;
    std::vector<double> values;
  };
  std::vector<Worker> workers(pass.workers(), {Reader(rows)});
  for (Worker& worker : workers) worker.sums = {backend.zeros(size, size), backend.zeros(count, d)};
  GramSum dense_sum(backend, count, float64, pass.workers());
  pass.run([&](Range block, int index) {
    Worker& worker = workers[index];
    const data::SplitBlock parts =
        in_units(worker.reader.split(block), terms.column_scale, worker.values);
    const double* roots = worker.reader.root_weights(block);
    const MatrixView across = worker.across.dense(backend, count, block.size, float64).transposed();
    backend.transform(parts.dense, packing.transform(0, roots), across.middle_cols(0, width));
    Transform weighted = of_targets;
    weighted.row_scale = roots;
    if (targets > 0) {
      backend.transform(worker.reader.read(Part::targets, block, {0, targets}), weighted,
                        across.middle_cols(width, targets));
    }
    fill_with_ones(backend, across.middle_cols(count - 1, 1), roots);
    const MatrixView down = worker.down.get(backend, block.size, count);
    backend.copy(across, down);
    dense_sum.add(down, index);
    if (roots != nullptr) backend.transform(across, {.row_scale = roots}, across);
    worker.sums.add(parts, worker.reader.weights(block), across);
  });

  std::vector<Array> among, with_dense;
  for (Worker& worker : workers) {
    among.push_back(std::move(worker.sums.among));
    with_dense.push_back(std::move(worker.sums.with_dense));
  }
  Array joint = add_up(backend, among);
  Eigen::Map<MatrixXd> lower(doubles(joint), size, size);
  const MatrixXd mixed = backend.download(add_up(backend, with_dense));
  const MatrixXd dense = backend.download(dense_sum.total());
  for (Index k = 0; k < count; ++k) {
    for (Index j = 0; j < d; ++j)
      lower(std::max(j, places[k]), std::min(j, places[k])) += mixed(k, j);
    for (Index l = k; l < count; ++l) lower(places[l], places[k]) += dense(l, k);
  }
  return joint;
}

SplitFactor::SplitFactor(const System& system, const MatrixView& b, Scalar scalar) {
  const Backend& backend = system.backend();
  const std::vector<Index>& dense_terms = *system.rows.dense_terms;
  const MatrixXd values = backend.download(b);
  MatrixXd of_dense(dense_terms.size() + 1, b.cols);
  of_dense.topRows(std::ssize(dense_terms)) = values(dense_terms, all);
  // The rank is decided on sums that cancel to the last digit, so this long one gets more.
  const Eigen::VectorX<long double> centres = late_centres(system).cast<long double>();
  for (Index k = 0; k < b.cols; ++k)
    of_dense(of_dense.rows() - 1, k) =
        -static_cast<double>(values.col(k).cast<long double>().dot(centres));
  // Rows of whole cache lines keep the kernels' loads aligned, and leave them no remainder. An odd
  // number of them spreads the rows over the cache's sets.
  const Index line = 64 / size_of(scalar), padded = (b.cols + line - 1) / line * line;
  const auto by_lines = [&](const MatrixXd& matrix) {
    const Array scratch = backend.zeros(((padded / line) | 1) * line, matrix.rows(), scalar);
    backend.copy(matrix, scratch.transposed().middle_cols(0, b.cols));
    return Array(scratch.transposed().middle_cols(0, padded), scratch.owner);
  };
  dense = by_lines(of_dense);
  sparse = by_lines(values);
  columns = b.cols;
}

SplitRows::SplitRows(const System& system)
    : system_(&system), dense_terms_(system.rows.dense_terms.get()) {
  const Columns& x = system.x;
  packing_ = {system.backend(), x.shift(*dense_terms_), x.offset(*dense_terms_),
              x.unit(*dense_terms_).cwiseInverse()};
}

void SplitRows::load(Reader& reader, Range block) {
  const Backend& backend = system_->backend();
  const Index width = std::ssize(*dense_terms_);
  block_ = in_units(reader.split(block), system_->x_packing.transform().column_scale, values_);
  packed_ = packed_room_.dense(backend, width + 1, block.size, float64).transposed();
  backend.transform(block_.dense, packing_.transform(), packed_.middle_cols(0, width));
  fill_with_ones(backend, packed_.middle_cols(width, 1), nullptr);
}

MatrixView SplitRows::times(const SplitFactor& factor, Range part, Scratch& scratch) {
  const Backend& backend = system_->backend();
  const Scalar scalar = factor.dense.scalar;
  MatrixView left = packed_.middle_rows(part.first, part.size);
  if (scalar == float32) {
    const MatrixView exact = std::exchange(
        left, rounded_room_.dense(backend, left.cols, left.rows, scalar).transposed());
    backend.copy(exact, left);
  }
  const MatrixView result = scratch.get(backend, part.size, factor.dense.cols, scalar, by_rows);
  backend.multiply(left, factor.dense, result, false);
  linalg::kernels().gather_rows({block_.starts + part.first, block_.indices, block_.values},
                                strided(factor.sparse), strided(result));
  return result.middle_cols(0, factor.columns);
}

void SplitRows::add_transposed(const MatrixView& v) {
  if (dense_sums_.size() == 0) {
    dense_sums_.setZero(v.cols, packed_.cols);
    sparse_sums_.setZero(v.cols, system_->order());
  }
  system_->backend().multiply(v.transposed(), packed_, dense_sums_, true);
  linalg::kernels().scatter_rows({block_.starts, block_.indices, block_.values}, strided(v),
                                 strided(MatrixView(sparse_sums_).transposed()));
}

MatrixXd SplitRows::take_sums(Index columns) {
  if (dense_sums_.size() == 0) return MatrixXd::Zero(system_->order(), columns);
  const MatrixXd dense = std::exchange(dense_sums_, {}).transpose();
  MatrixXd sums =
      sparse_sums_.transpose() - late_centres(*system_).lazyProduct(dense.bottomRows(1));
  sums(*dense_terms_, all) = dense.topRows(dense.rows() - 1);
  return sums;
}

}  // namespace ridgeback::engine
