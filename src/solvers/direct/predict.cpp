#include "solvers/direct/predict.hpp"

#include "data/compressed.hpp"
#include "linalg/blas.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/features.hpp"
#include "ridgeback/fit.hpp"
#include "system/columns.hpp"
#include "system/input.hpp"
#include "terms/maps/mapped_rows.hpp"

namespace ridgeback {

using namespace engine;

namespace {

void predict_sparse(const Model& model, const data::Compressed& x, const Execution& execution,
                    const linalg::Output& result) {
  using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Index targets = model.targets();
  const auto backend = linalg::make_backend(execution, 8 * double(x.entries()) * double(targets));
  // One column of doubles serves as it is; a copy could cost more than a small batch of rows.
  const MatrixView& given = model.coefficients;
  const bool is_ready = targets == 1 && given.scalar == float64 && given.row_stride == 1 &&
                        given.device == Device::cpu;
  const RowMatrix copy(is_ready ? 0 : given.rows, targets);
  if (!is_ready) backend->copy(given, copy);
  const double* theta = is_ready ? doubles(given) : copy.data();
  Pass(*backend, x.lines(), 256).run([&](Range block, int) {
    RowMatrix predictions(block.size, targets);
    x.multiply(block, theta, targets, predictions.data());
    predictions.rowwise() += model.intercepts.transpose();
    backend->copy(predictions, result.middle_rows(block.first, block.size));
  });
}

}  // namespace

Array engine::sum_terms(const Model& model, const Design& x, const Execution& execution) {
  const Array& coefficients = model.coefficients;
  const Index targets = model.targets();
  const Index terms = coefficients.rows;
  if (coefficients.empty() || model.intercepts.size() != targets) {
    throw InvalidInput("the model has ", terms, " × ", targets, " coefficients and ",
                       model.intercepts.size(), " intercepts; fit or load it first");
  }
  if (model.map && model.map->terms() != terms) {
    throw InvalidInput("the model has ", terms, " coefficients for the ", model.map->terms(),
                       " terms of its feature map; give one for each");
  }
  if (x.cols != model.features() ||
      features::count_terms(x.cols, model.degree, model.map) != terms) {
    throw InvalidInput("X has ", x.cols, " features but the model was fitted on ", model.features(),
                       "; give the same columns in the same order");
  }
  if (x.is_dense()) require_reachable("X", x.dense(), execution);
  const auto runner = linalg::make_backend(
      execution, 4 * double(x.rows) * double(terms) * double(targets + 1 + (model.map ? 10 : 0)));
  const auto source =
      features::term_rows(data::array_rows({.x = x}), model.degree, model.map, runner);
  const Rows rows(runner, source);
  const Backend& backend = *rows.backend;
  const bool narrow = x.scalar == float32 && coefficients.scalar == float32;
  const Scalar scalar = narrow && model.degree == 1 && !rows.is_mapped ? float32 : float64;
  Array result = linalg::plain_backend(x.device).matrix(x.rows, targets, narrow ? float32 : float64,
                                                        linalg::Order::row_major);
  if (rows.sparse_entries && backend.device() == Device::cpu) {
    predict_sparse(model, *source->sparse_terms(SparseView::Format::csr), execution, result);
    return result;
  }

  Scratch fetched;
  Array theta{fetched.fetch(backend, coefficients), nullptr};
  if (theta.scalar != scalar || !linalg::blas::has_layout(theta))
    theta = backend.clone(theta, scalar);
  const Array negated = backend.clone((-model.intercepts).eval());
  const bool direct = result.device == backend.device() && result.scalar == scalar;

  // Blocks long enough to stream well, whichever way the data lies.
  const Index block_rows =
      rows.is_mapped ? features::block_rows(backend, terms)
                     : std::max<Index>(backend.granularity(terms).block_rows,
                                       std::min<Index>(rows.order == linalg::Order::column_major
                                                           ? 4096
                                                           : (Index{1} << 16) / terms,
                                                       (Index{1} << 18) / targets));
  const Pass pass(backend, x.rows, block_rows, x.rows < 64 ? 1 : backend.workers());
  const Array starting = backend.zeros(targets, pass.block(), scalar);
  backend.transform(starting.transposed(), {.shift = doubles(negated)}, starting.transposed());
  struct Worker {
    Reader reader;
    Scratch packed, predictions;
    Array sums;
  };
  std::vector<Worker> workers(pass.workers(), {Reader(rows)});
  for (Worker& worker : workers) worker.sums = backend.zeros(1, 3);
  pass.run([&](Range block, int index) {
    Worker& worker = workers[index];
    MatrixView values = worker.reader.read(Part::terms, block, {0, terms});
    if (values.scalar != scalar || !linalg::blas::has_layout(values)) {
      const MatrixView raw =
          std::exchange(values, worker.packed.get(backend, block.size, terms, scalar, rows.order));
      backend.copy(raw, values);
    }
    const MatrixView place = result.middle_rows(block.first, block.size);
    const MatrixView out =
        direct ? place
               : worker.predictions.dense(backend, targets, block.size, scalar).transposed();
    backend.copy(starting.middle_cols(0, block.size).transposed(), out);
    backend.multiply(values, theta, out, true);
    // A NaN or infinity in a row reaches all of its predictions, so one target shows it.
    backend.add_moments(out.middle_cols(0, 1), moments_into(worker.sums, nullptr));
    if (!direct) backend.copy(out, place);
  });
  for (const Worker& worker : workers) {
    if (!backend.download(worker.sums.block(0, 0, 1, 1)).allFinite()) {
      data::require_finite(*source, Part::terms, {0, x.rows});
    }
  }
  return result;
}

Array Factors::predict(const Design& x, const VectorXd& intercepts,
                       const Execution& execution) const {
  const Array scores = sum_terms({left, VectorXd::Zero(left.cols)}, x, execution);
  return sum_terms({right, intercepts}, MatrixView(scores), execution);
}

Array Factors::coefficients(const Execution& execution) const {
  return sum_terms({right, VectorXd::Zero(right.cols)}, MatrixView(left), execution);
}

}  // namespace ridgeback
