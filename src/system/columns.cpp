#include "system/columns.hpp"

#include <cmath>

#include "ridgeback/error.hpp"
#include "system/sparse_dual.hpp"
#include "system/split.hpp"

namespace ridgeback::engine {
namespace {

double unit_for(double range, double shift) {
  if (!std::isfinite(range)) return power_of_two(std::numeric_limits<double>::max());
  return power_of_two(range > 0 ? range : shift != 0 ? std::abs(shift) : 1);
}

}  // namespace

linalg::Moments moments_into(const MatrixView& three_columns, const double* weights) {
  double* first = doubles(three_columns);
  const Index stride = three_columns.col_stride;
  return {
      .weights = weights, .sums = first, .squares = first + stride, .largest = first + 2 * stride};
}

Columns Columns::from_moments(const VectorXd& shift, const VectorXd& unit, const VectorXd& drift,
                              const VectorXd& variance, bool centred) {
  Columns columns{
      .shift = shift * double(centred),
      .offset = drift.cwiseProduct(unit) * double(centred),
      .unit = unit,
      .deviation = variance.cwiseSqrt(),
      .magnitude = (variance + (shift.cwiseQuotient(unit) + drift).cwiseAbs2()).cwiseSqrt()};
  columns.spread = centred ? columns.deviation : columns.magnitude;
  return columns;
}

Packing::Packing(const Backend& backend, const VectorXd& shift, const VectorXd& offset,
                 const VectorXd& scale)
    : shifted_(!shift.isZero(0)), offset_(!offset.isZero(0)) {
  MatrixXd values(shift.size(), 3);
  values << shift, offset, scale;
  values_ = backend.clone(values);
}

Transform Packing::transform(Index first, const double* row_scale) const {
  const double* shift = doubles(values_) + first;
  return {shifted_ ? shift : nullptr, offset_ ? shift + values_.rows : nullptr,
          shift + 2 * values_.rows, row_scale};
}

Survey::Survey(const Rows& rows, Part part, bool centred)
    : rows_(rows), part_(part), centred_(centred) {
  // Runs of rows from all over, as data is often sorted. Measuring from the first row leaves a
  // constant column exactly 0.
  const Range cols{0, rows.count(part)};
  const Index runs = rows.rows > 256 ? 4 : 1;
  const Index run = std::min<Index>(rows.rows, rows.rows > 256 ? 8 : 32);
  Reader reader(rows);
  shift_ = rows.backend->download(reader.read(part, {0, 1}, cols).transposed());
  unit_.setOnes(cols.size);
  start(1);
  for (Index k = 0; k < runs; ++k) {
    add(reader.read(part, {(rows.rows - run) * (2 * k + 1) / (2 * runs), run}, cols), 0, nullptr,
        0);
  }
  const MatrixXd sample = totals();
  for (Index j = 0; j < cols.size; ++j) {
    if (std::isfinite(sample(j, 0))) shift_[j] += sample(j, 0) / static_cast<double>(runs * run);
    unit_[j] = unit_for(centred ? sample(j, 2) : sample(j, 2) + std::abs(shift_[j]), shift_[j]);
  }
}

void Survey::centre_only(const std::vector<Index>& columns) {
  const VectorXd kept = shift_(columns);
  shift_.setZero();
  shift_(columns) = kept;
}

void Survey::start(int workers) {
  MatrixXd trial(shift_.size(), 2);
  trial << shift_, unit_.cwiseInverse();
  trial_ = rows_.backend->clone(trial);
  // The padding keeps workers off each other's cache lines.
  sums_ = rows_.backend->zeros((shift_.size() + 15) / 8 * 8, Index{3} * workers);
}

void Survey::add(const MatrixView& block, Index first_col, const double* weights,
                 int worker) const {
  linalg::Moments how =
      moments_into(sums_.block(first_col, Index{3} * worker, block.cols, 3), weights);
  how.shift = doubles(trial_) + first_col;
  how.scale = how.shift + trial_.rows;
  rows_.backend->add_moments(block, how);
}

void Survey::adopt(const VectorXd& sums, const VectorXd& squares) const {
  MatrixXd moments(sums.size(), 3);
  moments << sums, squares,
      (squares / rows_.total_weight).cwiseSqrt().cwiseMax(sums.cwiseAbs() / rows_.total_weight);
  rows_.backend->copy(moments, sums_.block(0, 0, moments.rows(), 3));
}

Transform Survey::trial(const double* row_scale) const {
  return {.shift = doubles(trial_),
          .column_scale = doubles(trial_) + trial_.rows,
          .row_scale = row_scale};
}

MatrixXd Survey::totals() const {
  MatrixXd all = rows_.backend->download(sums_.middle_rows(0, shift_.size()));
  for (Index first = 3; first < all.cols(); first += 3) {
    all.leftCols(2) += all.middleCols(first, 2);
    all.col(2) = all.col(2).cwiseMax(all.col(first + 2));
  }
  all.conservativeResize(Eigen::NoChange, 3);
  return all;
}

bool Survey::finish() {
  const MatrixXd sums = totals();
  const bool finite = sums.allFinite();
  if (!finite) data::require_finite(*rows_.source, part_, {0, rows_.rows});
  const Eigen::ArrayXd drift = sums.col(0) / rows_.total_weight;
  const Eigen::ArrayXd variance =
      (sums.col(1).array() / rows_.total_weight - drift.square()).max(0.0);
  const Eigen::ArrayXd mean = shift_.array() / unit_.array() + drift;

  bool good = true;
  if (++attempts_ < 5) {
    for (Index j = 0; j < shift_.size(); ++j) {
      // Products of two values must stay within float's range, and so must their sums.
      const double range = centred_ ? sums(j, 2) : sums(j, 2) + std::abs(shift_[j] / unit_[j]);
      const bool out_of_range = range > 0x1p20 || (range > 0 && range < 0x1p-20);
      // The trial centre may come from rows without weight. A column that is 0 in all others has to
      // get exactly 0, or the rounding that is left would pass for its spread.
      double better = shift_[j] + drift[j] * unit_[j];
      if (std::abs(better) < 1e-10 * std::abs(shift_[j])) better = 0;
      const bool off_centre = drift[j] * drift[j] > 4 * variance[j] && better != shift_[j];
      if (!out_of_range && !off_centre) continue;
      good = false;
      if (std::isfinite(better)) shift_[j] = better;
      if (out_of_range) unit_[j] = unit_for(range * unit_[j], shift_[j]);
    }
  }
  if (!good) return false;
  if (!finite) {
    throw InvalidInput(part_ == Part::terms ? "X" : "y",
                       " holds values whose differences overflow; rescale them");
  }
  drift_ = drift;
  means_ = mean;
  columns_ = Columns::from_moments(shift_, unit_, drift_, variance, centred_);
  return true;
}

Columns measure(const Rows& rows, Part part, bool centred) {
  const Backend& backend = *rows.backend;
  if (part == Part::terms && rows.sparse_entries && offers_split(rows)) {
    constexpr auto format = SparseView::Format::csr;
    return measure_sparse(rows, *rows.source->sparse_terms(format), format, centred);
  }
  const Index cols = rows.count(part);
  const bool by_rows = rows.rows >= cols;
  const Pass pass(backend, by_rows ? rows.rows : cols,
                  backend.granularity(by_rows ? cols : rows.rows).block_rows);
  std::vector<Reader> readers(pass.workers(), Reader(rows));
  Survey survey(rows, part, centred);
  do {
    survey.start(by_rows ? pass.workers() : 1);
    pass.run([&](Range block, int worker) {
      const Range down = by_rows ? block : Range{0, rows.rows};
      const Range across = by_rows ? Range{0, cols} : block;
      survey.add(readers[worker].read(part, down, across), across.first,
                 readers[worker].weights(down), by_rows ? worker : 0);
    });
  } while (!survey.finish());
  return std::move(survey.columns());
}

MatrixXd column_sums(const Backend& backend, const MatrixView& m, const double* weights) {
  const Array sums = backend.zeros(m.cols, 3);
  if (!m.empty()) backend.add_moments(m, moments_into(sums, weights));
  return backend.download(sums.middle_cols(0, 2));
}

}  // namespace ridgeback::engine
