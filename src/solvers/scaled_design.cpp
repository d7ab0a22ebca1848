#include "solvers/scaled_design.hpp"

#include <cmath>

#include "linalg/products.hpp"
#include "system/planner.hpp"
#include "system/sparse_dual.hpp"

namespace ridgeback::engine {
namespace {

using Format = SparseView::Format;

VectorXd root_shares_of(const Rows& rows) {
  VectorXd roots = VectorXd::Constant(rows.rows, 1 / std::sqrt(rows.total_weight));
  Reader reader(rows);
  if (const double* given = reader.root_weights({0, rows.rows})) {
    roots.array() *= Eigen::ArrayXd::Map(given, rows.rows);
  }
  return roots;
}

/// Mixing all rows would cost what a direct solve does. The means can be mixed afterwards, and the
/// spreads only precondition, so a sample gives them.
Columns measure_factored(const Rows& rows, const data::RowSource::Factors& factors, bool centred) {
  const Columns plain = measure({rows.backend, factors.source}, Part::terms, true);
  const MatrixXd mixing = factors.mixing.to_eigen();
  const std::vector<Index> all = rows.positive_indices();
  std::vector<Index> some(std::min(rows.positive_rows, 4 * rows.terms));
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[i * all.size() / some.size()];
  const Columns sample = measure({rows.backend, rows.source->subset(some)}, Part::terms, true);
  // A term that the sample misses still has its landmarks' own share.
  const Eigen::ArrayXd norms = mixing.colwise().norm().transpose().cwiseProduct(sample.unit);
  const VectorXd least = (norms > 0).select(1 / (norms.square() * double(rows.positive_rows)), 0);
  return Columns::from_moments(mixing.transpose().lazyProduct(VectorXd(plain.shift + plain.offset)),
                               sample.unit, VectorXd::Zero(rows.terms),
                               sample.deviation.cwiseAbs2().cwiseMax(least), centred);
}

/// A single column as a vector, which Eigen would otherwise walk as rows of one entry.
Eigen::Map<VectorXd> flat(RowMatrix& column) { return {column.data(), column.size()}; }

void scale_rows(RowMatrix& matrix, const Eigen::Ref<const VectorXd>& scales) {
  if (matrix.cols() == 1) {
    flat(matrix).array() *= scales.array();
  } else {
    matrix.array().colwise() *= scales.array();
  }
}

Packing packing_of(const Backend& backend, const Scaling::Side& side) {
  return {backend, side.columns.shift, side.columns.offset, side.inverse_spreads};
}

}  // namespace

ScaledDesign::ScaledDesign(Rows all, const Objective& objective, Format format)
    : rows(std::move(all)),
      root_shares(root_shares_of(rows)),
      scaling(measure_terms(objective.fit_intercept, format),
              measure(rows, Part::targets, objective.fit_intercept), objective, rows.scalar,
              rows.first_unscaled) {}

ScaledDesign::ScaledDesign(Rows all, Scaling scaling)
    : rows(std::move(all)), root_shares(root_shares_of(rows)), scaling(std::move(scaling)) {}

Columns ScaledDesign::measure_terms(bool centred, Format format) const {
  if (factors_) return measure_factored(rows, *factors_, centred);
  const data::Compressed* matrix = sparse(format);
  return matrix != nullptr ? measure_sparse(rows, *matrix, format, centred)
                           : measure(rows, Part::terms, centred);
}

const data::Compressed* ScaledDesign::sparse(Format format) const {
  auto& held = format == Format::csr ? sparse_rows_ : sparse_columns_;
  if (!held && rows.sparse_entries) held = rows.source->sparse_terms(format);
  return held.get();
}

double ScaledDesign::farthest_centre() const {
  return scaling.x.centres.cwiseProduct(scaling.x.inverse_spreads).cwiseAbs().maxCoeff();
}

bool ScaledDesign::packs() const {
  if (rows.sparse_entries || factors_) return false;
  if (rows.scalar == float32 || farthest_centre() > 1e3) return true;
  Reader reader(rows);
  const Range some{0, std::min<Index>(rows.rows, 2)};
  return !linalg::blas::has_layout(reader.read(Part::terms, some, {0, rows.terms}));
}

double ScaledDesign::noise() const {
  return epsilon(float64) * (1 + (packs() ? 0 : farthest_centre()));
}

RowMatrix ScaledDesign::targets(Range some) const {
  RowMatrix b(rows.rows, some.size);
  Reader reader(rows);
  rows.backend->transform(
      reader.read(Part::targets, {0, rows.rows}, some),
      packing_of(*rows.backend, scaling.y).transform(some.first, root_shares.data()), b);
  return b;
}

void ScaledDesign::pass(const RowMatrix* u, RowMatrix* by_row, RowMatrix* by_term) const {
  const Backend& backend = *rows.backend;
  const data::Compressed* matrix = sparse(Format::csr);
  const Scaling::Side& x = scaling.x;
  const Index count = (u != nullptr ? u : by_row)->cols();
  const bool packed = packs();
  const Transform centring{.shift = x.columns.shift.data(), .offset = x.columns.offset.data()};

  RowMatrix v;
  Eigen::RowVectorXd at_centre = Eigen::RowVectorXd::Zero(count);
  if (u != nullptr) {
    scale_rows(v = *u, x.inverse_spreads);
    if (!packed && count == 1) at_centre[0] = x.centres.dot(flat(v));
    if (!packed && count > 1) at_centre = x.centres.transpose().lazyProduct(v);
    if (factors_) v = linalg::product(factors_->mixing, v, backend.workers());
  }
  const data::RowSource& source = factors_ ? *factors_->source : *rows.source;
  const Index width = source.shape().terms;
  // A block that is read twice should still be in cache the second time.
  const bool reused = packed || (u != nullptr && by_term != nullptr);
  const Index cells = Index{1} << (reused ? 18 : 23);
  const Pass blocks(backend, rows.rows,
                    matrix != nullptr ? 256 : std::clamp<Index>(cells / width, 48, 4096));
  struct alignas(64) Worker {
    Reader reader;
    Scratch scratch;
    RowMatrix products, sums;
    Eigen::RowVectorXd totals;
  };
  std::vector<Worker> workers(blocks.workers(), {Reader(rows, source)});
  blocks.run([&](Range block, int index) {
    Worker& worker = workers[index];
    MatrixView dense;
    if (matrix == nullptr) dense = worker.reader.read(Part::terms, block, {0, width});
    if (packed) {
      const MatrixView raw = std::exchange(
          dense, worker.scratch.get(backend, block.size, rows.terms, float64, rows.order));
      backend.transform(raw, centring, dense);
    }
    const auto roots = root_shares.segment(block.first, block.size).array();
    RowMatrix& t = worker.products;
    if (u != nullptr) {
      t.resize(block.size, count);
      matrix != nullptr ? matrix->multiply(block, v.data(), count, t.data())
                        : backend.multiply(dense, v, t, false);
      t = (t.rowwise() - at_centre).array().colwise() * roots;
      if (by_row != nullptr) by_row->middleRows(block.first, block.size) = t;
    } else {
      t = by_row->middleRows(block.first, block.size);
    }
    if (by_term == nullptr) return;
    if (worker.sums.size() == 0) {
      worker.sums.setZero(width, count);
      worker.totals.setZero(count);
    }
    t.array().colwise() *= roots;
    worker.totals += t.colwise().sum();
    matrix != nullptr ? matrix->add_transposed(block, t.data(), count, worker.sums.data())
                      : backend.multiply(dense.transposed(), t, worker.sums, true);
  });
  if (by_term == nullptr) return;
  by_term->setZero(rows.terms, count);
  for (const Worker& worker : workers) {
    if (worker.sums.size() == 0) continue;
    if (factors_) {
      *by_term += linalg::product(factors_->mixing.transposed(), worker.sums, backend.workers());
    } else {
      *by_term += worker.sums;
    }
    if (!packed && count == 1) flat(*by_term) -= x.centres * worker.totals[0];
    if (!packed && count > 1) *by_term -= x.centres.lazyProduct(worker.totals);
  }
  scale_rows(*by_term, x.inverse_spreads);
}

RowMatrix ScaledDesign::times(const RowMatrix& u) const {
  RowMatrix product(rows.rows, u.cols());
  pass(&u, &product, nullptr);
  return product;
}

MatrixXd ScaledDesign::transposed_by_panels(const RowMatrix& r) const {
  // A panel stays in the second-level cache while the columns of r go past it.
  constexpr Index width = 8, height = 2048, task = 32 * width;
  const Backend& backend = *rows.backend;
  const MatrixXd weighted = root_shares.asDiagonal() * r;
  MatrixXd sums = -scaling.x.centres.lazyProduct(weighted.colwise().sum().eval());
  const Pass tasks(backend, rows.terms, task);
  std::vector<Reader> readers(tasks.workers(), Reader(rows));
  tasks.run([&](Range terms, int worker) {
    for (Index i = 0; i < rows.rows; i += height) {
      const Range down{i, std::min(height, rows.rows - i)};
      for (Index j = terms.first; j < terms.first + terms.size; j += width) {
        const Range across{j, std::min(width, terms.first + terms.size - j)};
        backend.multiply(readers[worker].read(Part::terms, down, across).transposed(),
                         weighted.middleRows(i, down.size), sums.middleRows(j, across.size), true);
      }
    }
  });
  return scaling.x.inverse_spreads.asDiagonal() * sums;
}

RowMatrix ScaledDesign::transposed_times(RowMatrix r) const {
  // Mapped terms would be computed anew for each panel.
  if (rows.order == linalg::Order::column_major && rows.terms >= 1024 && !rows.is_mapped &&
      !packs()) {
    return transposed_by_panels(r);
  }
  RowMatrix product;
  pass(nullptr, &r, &product);
  return product;
}

RowMatrix ScaledDesign::gram_times(const RowMatrix& u) const {
  RowMatrix product;
  pass(&u, nullptr, &product);
  return product;
}

void ScaledDesign::write_columns(std::span<const Index> terms, const linalg::Output& target) const {
  const Backend& backend = *rows.backend;
  const Packing packing = packing_of(backend, scaling.x);
  const data::Compressed* matrix = sparse(Format::csc);
  const Pass blocks(backend, std::ssize(terms), 8);
  std::vector<Reader> readers(blocks.workers(), Reader(rows));
  blocks.run([&](Range some, int worker) {
    for (Index k = some.first; k < some.first + some.size; ++k) {
      const MatrixView column = target.middle_cols(k, 1);
      MatrixView values = column;
      if (matrix != nullptr) {
        backend.set_zero(column);
        matrix->for_each(terms[k], [&](Index i, double value) { doubles(column)[i] = value; });
      } else {
        values = readers[worker].read(Part::terms, {0, rows.rows}, {terms[k], 1});
      }
      backend.transform(values, packing.transform(terms[k], root_shares.data()), column);
    }
  });
}

}  // namespace ridgeback::engine
