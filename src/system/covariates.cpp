#include "system/covariates.hpp"

#include <cmath>

#include "linalg/products.hpp"
#include "system/system.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::indexing::all;
using linalg::product;

/// The SVD of the covariates' columns, cut at the input's rounding. Each has the given scale on top
/// of the engine's units, which leaves it a norm of about 1.
linalg::blas::Svd span_of(const System& system, const MatrixXd& columns, const VectorXd& scales) {
  const VectorXd shrinking = (system.x.magnitude(system.covariate_terms).cwiseProduct(scales) *
                              std::sqrt(system.rows.total_weight))
                                 .cwiseInverse();
  const int threads = system.backend().host_threads();
  bool graded = false;
  // As for the rank, the cut is made on columns whose uncentred norm is 1.
  const auto even = linalg::svd(columns * shrinking.asDiagonal(), graded, threads);
  const Index rank = (even.values.array() > rank_threshold(system.rows.scalar)).count();
  if (rank == even.values.size()) return linalg::svd(columns, graded, threads);
  if (rank == 0) return {MatrixXd(columns.rows(), 0), {}, MatrixXd(columns.cols(), 0)};
  const auto span = even.left.leftCols(rank);
  auto within = linalg::svd(product(span.transpose(), columns, threads), graded, threads);
  within.left = product(span, within.left, threads);
  return within;
}

/// Calls visit(terms, block) for panels of some rows' terms, packed in double.
template <class Visit>
void for_each_panel(const Rows& rows, Index count, const Packing& packing, const double* row_scales,
                    Visit visit) {
  const Backend& backend = *rows.backend;
  Reader reader(rows);
  Scratch scratch;
  Pass(backend, rows.terms, backend.granularity(count).block_rows, 1).run([&](Range terms, int) {
    const MatrixView block = scratch.get(backend, count, terms.size, float64, rows.order);
    backend.transform(reader.read(Part::terms, {0, count}, terms),
                      packing.transform(terms.first, row_scales), block);
    visit(terms, block);
  });
}

/// What turns the covariates' metric into such scales.
double covariate_norm(const System& system) {
  return covariate_metric * std::sqrt(system.rows.total_weight);
}

}  // namespace

Covariates::Covariates(const System& system, const std::vector<Index>& terms) {
  const Backend& backend = system.backend();
  const Index order = system.order();
  const Packing in_units = system.reflected(Part::terms, VectorXd::Ones(system.rows.terms));
  const VectorXd inverse_norms = system.full_metric(terms) / covariate_norm(system);
  const Array columns = backend.matrix(order, std::ssize(terms));
  Reader reader(system.rows);
  for (Index k = 0; k < columns.cols; ++k) {
    backend.transform(reader.read(Part::terms, {0, order}, {terms[k], 1}),
                      in_units.transform(terms[k], doubles(system.root_weights)),
                      columns.middle_cols(k, 1));
  }
  const auto svd =
      span_of(system, backend.download(columns) * inverse_norms.asDiagonal(), inverse_norms);
  span = backend.clone(svd.left);
  if (span.cols > 0) condition = svd.values[0] / svd.values[span.cols - 1];
  MatrixXd recipe = MatrixXd::Zero(system.rows.terms, span.cols);
  recipe(terms, all) =
      inverse_norms.asDiagonal() * svd.right * svd.values.cwiseInverse().asDiagonal();
  solver = backend.clone(recipe);

  overlaps = backend.matrix(system.rows.terms, span.cols);
  for_each_panel(system.rows, order, in_units, doubles(system.root_weights),
                 [&](Range panel, const MatrixView& x) {
                   backend.multiply(x.transposed(), span,
                                    overlaps.middle_rows(panel.first, panel.size), false);
                 });
  targets = backend.matrix(span.cols, system.rows.targets);
  Scratch scratch;
  Pass(backend, targets.cols, 1024, 1).run([&](Range tile, int) {
    const MatrixView y = scratch.get(backend, order, tile.size);
    system.read_targets(reader, {0, order}, tile, y);
    backend.multiply(span.transposed(), y, targets.middle_cols(tile.first, tile.size), false);
  });
}

void Covariates::project_out(const Backend& backend, const linalg::Output& block) const {
  if (span.empty()) return;
  const Array basis = backend.clone(span, block.scalar);
  const Array shares = backend.product(block, basis);
  const Array minus_one = backend.clone(VectorXd::Constant(span.cols, -1).eval());
  backend.transform(shares, {.column_scale = doubles(minus_one)}, shares);
  backend.multiply(shares, basis.transposed(), block, true);
}

void Covariates::complete(const Backend& backend, const linalg::Output& theta) const {
  if (span.empty()) return;
  const MatrixXd explained =
      backend.download(backend.product(backend.clone(overlaps, theta.scalar).transposed(), theta));
  backend.multiply(backend.clone(solver, theta.scalar),
                   backend.clone((backend.download(targets) - explained).eval(), theta.scalar),
                   theta, true);
}

Array Covariates::continued(const System& system, const Rows& rows) const {
  const Backend& backend = system.backend();
  Array result = backend.zeros(rows.rows, span.cols);
  if (span.empty()) return result;
  const Packing in_units(backend, system.x);
  for_each_panel(rows, rows.rows, in_units, nullptr, [&](Range panel, const MatrixView& x) {
    backend.multiply(x, solver.middle_rows(panel.first, panel.size), result, true);
  });
  return result;
}

std::optional<Index> split_spectrum(const System& system, const MatrixXd& r, VectorXd& values,
                                    MatrixXd& vectors) {
  const Backend& backend = system.backend();
  const int threads = backend.host_threads();
  const auto& terms = system.covariate_terms;
  const double norm = covariate_norm(system);
  MatrixXd rest = r * system.metric.asDiagonal();
  const auto covariates = span_of(system, rest(all, terms) / norm, system.metric(terms) / norm);
  const Index leading = covariates.values.size(), following = r.rows() - leading;
  rest(all, terms).setZero();
  const MatrixXd explained = product(covariates.left.transpose(), rest, threads);
  rest -= product(covariates.left, explained, threads);

  // The rounding of a large term that the covariates explain could pass for a direction.
  const double largest = explained.size() > 0 ? explained.cwiseAbs2().maxCoeff() : 0;
  const Array gram = backend.zeros(r.cols(), r.cols());
  backend.add_gram(backend.clone(rest), -1, gram, {});
  VectorXd others;
  if (following < 0 || !backend.eigensystem(gram, others) ||
      (following > 0 && !(others[following - 1] * widest_for_eigensolver(system.rows) <
                          std::min(others[0], -largest))))
    return {};
  others = -others;
  MatrixXd directions = backend.download(gram.middle_cols(0, following));
  // Each of these takes in just enough of the covariates to be orthogonal to them.
  directions(terms, all) =
      product(MatrixXd(covariates.right * (-norm * covariates.values).cwiseInverse().asDiagonal()),
              product(explained, directions, threads), threads);
  values.resize(r.rows());
  values << (norm * covariates.values).cwiseAbs2(), others.head(following);
  vectors.setZero(r.cols(), r.rows());
  vectors(terms, Eigen::seqN(0, leading)) = covariates.right;
  vectors.rightCols(following) = directions;
  return leading;
}

void lead_with_covariates(const System& system, Index rank, VectorXd& values, Array& vectors) {
  const Backend& backend = system.backend();
  const Array& span = system.covariates.span;
  const Index order = vectors.rows, leading = span.cols, nulls = order - rank - leading;
  const Array sorted = backend.matrix(order, order);
  backend.copy(span, sorted.middle_cols(0, leading));
  backend.copy(vectors.middle_cols(0, rank), sorted.middle_cols(leading, rank));
  // Rounding has left a trace of the span in the other directions.
  system.covariates.project_out(backend, sorted.middle_cols(leading, rank).transposed());
  if (nulls > 0) {
    const MatrixView null = vectors.middle_cols(rank, order - rank);
    system.covariates.project_out(backend, null.transposed());
    bool graded = false;
    const MatrixXd left = linalg::svd(backend.download(null), graded, backend.host_threads()).left;
    backend.copy(left.leftCols(nulls), sorted.middle_cols(order - nulls, nulls));
  }
  if (rank > 0 && values[rank - 1] < gram_noise(float64) * values[0]) {
    // In directions this weak it was more than a trace.
    MatrixXd on_host = backend.download(sorted);
    linalg::orthonormalise(on_host, VectorXd::Ones(order), backend.host_threads());
    backend.copy(on_host, sorted);
  }
  VectorXd all_values(order);
  all_values << VectorXd::Constant(leading, covariate_metric * covariate_metric), values.head(rank),
      VectorXd::Zero(nulls);
  values = all_values;
  vectors = sorted;
}

}  // namespace ridgeback::engine
