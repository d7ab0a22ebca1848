#include "system/kernel_form.hpp"

#include <cmath>
#include <ranges>

#include "ridgeback/error.hpp"

namespace ridgeback::engine {
namespace {

std::vector<Index> own_terms(const System& system) {
  std::vector<Index> terms(system.rows.rows);
  for (Index i = 0; i < system.rows.rows; ++i) terms[i] = system.rows.source->original_row(i);
  return terms;
}

/// Above 1 where the weights span more than 10,000.
double lightness(const System& system) {
  const VectorXd roots = system.host_roots();
  return roots.maxCoeff() / roots.minCoeff() / 100;
}

/// R·Tᵀ, where T holds the packed terms of the first `count` of `rows` that are the system's own.
Array reflected_terms(const System& system, const Rows& rows, Index count, const Packing& packing,
                      const double* row_scales) {
  const Backend& backend = system.backend();
  const std::vector<Index> own = own_terms(system);
  const Array shares = backend.clone(centre_shares(system));
  const bool has_all = std::ranges::equal(own, std::views::iota(Index{0}, rows.terms));
  const bool is_plain = has_all && !system.objective.fit_intercept && !system.rows.weighted;
  Array result = backend.matrix(system.order(), count);
  struct Worker {
    Reader reader;
    Scratch packed, picked, centres;
  };
  const Index block_rows = backend.granularity(rows.terms).slab_bytes / (64 * rows.terms);
  const Pass pass(backend, count, std::max<Index>(block_rows, 16));
  std::vector<Worker> workers(pass.workers(), {Reader(rows)});
  pass.run([&](Range block, int index) {
    Worker& worker = workers[index];
    const MatrixView packed = worker.packed.get(backend, rows.terms, block.size);
    const MatrixView centres = worker.centres.get(backend, block.size, 1);
    const MatrixView terms = worker.reader.read(Part::terms, block, {0, rows.terms});
    const Transform how = packing.transform(0, row_scales ? row_scales + block.first : nullptr);
    const MatrixView target = result.middle_cols(block.first, block.size);
    if (is_plain) return backend.transform(terms, how, target.transposed());
    backend.transform(terms, how, packed.transposed());
    const MatrixView picked =
        has_all ? packed : worker.picked.get(backend, system.rows.rows, block.size);
    if (!has_all) backend.gather(packed, own.data(), picked);
    backend.multiply(picked.transposed(), shares, centres, false);
    backend.transform(picked.middle_rows(0, result.rows),
                      {.shift = doubles(centres), .row_scale = doubles(system.root_weights)},
                      target);
  });
  return result;
}

void require_symmetric(const System& system, const MatrixView& gram) {
  const Backend& backend = system.backend();
  const VectorXd probe =
      VectorXd::LinSpaced(gram.rows, 1, double(gram.rows)).cwiseAbs2().array().sin();
  const Array there = backend.clone(probe);
  const VectorXd image = backend.download(backend.product(gram, there));
  const double gap = (image - backend.download(backend.product(gram.transposed(), there))).norm();
  if (gap > 1e-3 * image.norm() + 100 * kernel_rounding(system) * probe.norm()) {
    throw InvalidInput("the kernel matrix is not symmetric; give k(xᵢ, xⱼ) at X[i, j], with the ",
                       "training rows in the same order down and across");
  }
}

}  // namespace

VectorXd centre_shares(const System& system) {
  if (!system.objective.fit_intercept) return VectorXd::Zero(system.rows.rows);
  const VectorXd q = system.host_roots() / std::sqrt(system.rows.total_weight);
  const double last = q[system.order()];
  VectorXd shares = q.cwiseAbs2() / (1 + last);
  shares[system.order()] += last / (1 + last);
  return shares;
}

Array kernel_gram(const System& system) {
  Array gram = reflected_terms(system, system.rows, system.order(), system.x_packing,
                               doubles(system.root_weights));
  if (!system.rows.is_mapped) require_symmetric(system, gram);
  for (Index j = 1; j < gram.cols; ++j) system.backend().set_zero(gram.block(0, j, j, 1));
  return gram;
}

Array kernel_cross_gram(const System& train, const Rows& test) {
  const Packing centred(train.backend(), train.x.shift, train.x.offset,
                        train.term_metric.cwiseQuotient(train.x.unit));
  const Array products = reflected_terms(train, test, test.rows, centred, nullptr);
  return {products.transposed(), products.owner};
}

Array dual_coefficients(const System& system, const MatrixView& z) {
  const Backend& backend = system.backend();
  // Rᵀz = v − p·Σv for v = √w∘z. A last row of zeros serves the terms of other rows.
  const Array dual = backend.zeros(system.rows.rows + 1, z.cols);
  const MatrixView fitted = dual.middle_rows(0, system.rows.rows);
  backend.transform(z, {.row_scale = doubles(system.root_weights)}, dual.middle_rows(0, z.rows));
  const Array sums = backend.clone(VectorXd(-column_sums(backend, fitted).col(0)));
  backend.multiply(backend.clone(centre_shares(system)), sums.transposed(), fitted, true);

  std::vector<Index> places(system.rows.terms, system.rows.rows);
  for (Index row = 0; const Index term : own_terms(system)) places[term] = row++;
  Array theta = backend.matrix(system.rows.terms, z.cols);
  backend.gather(dual, places.data(), theta);
  const Array metric = backend.clone(system.term_metric);
  backend.transform(theta, {.row_scale = doubles(metric)}, theta);
  return theta;
}

double kernel_rounding(const System& system) {
  // Independent errors in entries of about 1, which the kernel's unit makes them at most.
  const VectorXd roots = system.host_roots();
  return epsilon(system.rows.scalar) * roots.norm() * roots.maxCoeff();
}

bool outweighs_noise(const System& system, double alpha) {
  return alpha > (system.rows.scalar == float32 ? 1e2 : 1e5) * system.kernel_noise;
}

double prediction_error(const System& system, const Eigen::ArrayXd& squares) {
  const Eigen::ArrayXd sizes = system.y.spread * std::sqrt(system.rows.total_weight);
  return system.kernel_noise * (sizes > 0).select(squares.sqrt() / sizes, 0).maxCoeff();
}

std::string kernel_warning(const System& system, const MatrixView& z, double least_alpha) {
  // The bound is on the weighted rows. A light row's prediction is less well held, and so is that
  // of a row without weight, above all if it lies far out and so has a large section.
  const VectorXd sections = system.x.spread.cwiseProduct(system.x.unit);
  const double fitted = sections(own_terms(system)).maxCoeff();
  const double margin =
      std::clamp(lightness(system), system.rows.rows < system.rows.terms ? 10.0 : 1.0, 30.0) *
      (fitted > 0 ? sections.maxCoeff() / fitted : 1);
  double error = margin * prediction_error(system, column_sums(system.backend(), z).col(1));
  // The directions of light rows may lie below the noise, where z lacks them.
  if (lightness(system) > 1 && !outweighs_noise(system, least_alpha))
    error = std::max(error, system.kernel_noise / least_alpha);
  if (error <= promise(system.rows.scalar).validation) return {};
  return "the kernel matrix is so nearly singular that predictions may have a relative error of "
         "1e" +
         std::to_string(std::lround(std::ceil(std::log10(std::min(error, 1.0))))) +
         "; raise the penalty";
}

void require_semidefinite(double lowest, double largest_size) {
  if (lowest >= -1e-4 * largest_size) return;
  throw InvalidInput("the kernel is not positive semidefinite: its matrix has an eigenvalue of ",
                     lowest / largest_size, " times the largest in size; give inner products, not ",
                     "distances, and a coef0 of 0 or more");
}

}  // namespace ridgeback::engine
