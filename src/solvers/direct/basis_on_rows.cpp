#include "solvers/direct/basis_on_rows.hpp"

#include "system/gram_sum.hpp"
#include "system/kernel_form.hpp"

namespace ridgeback::engine {
namespace {

/// In the dual form, the matrix C with predictions C·z: the test rows' products with the
/// training rows, as the Gram matrix has those among themselves.
Array cross_gram(const System& train, const Rows& test, const MatrixView& covariates) {
  if (train.is_kernel()) return kernel_cross_gram(train, test);
  const Backend& backend = train.backend();
  const Packing packing(backend, train.x.shift, train.x.offset,
                        train.term_metric.cwiseQuotient(train.x.unit));
  // The test rows lose what the covariates explain, as the training rows have.
  Array explained;
  if (!covariates.empty()) {
    explained = backend.clone(
        MatrixXd(-(train.term_metric.asDiagonal() * backend.download(train.covariates.overlaps))));
  }
  const Pass pass = train.pass(8 * test.rows * train.order());
  const std::vector<Array> sums = zeros_for(pass, backend, test.rows, train.order());
  std::vector<Reader> readers(pass.workers(), Reader(train.rows)),
      testers(pass.workers(), Reader(test));
  std::vector<Scratch> panels(pass.workers()), blocks(pass.workers());
  pass.run([&](Range terms, int worker) {
    const MatrixView a = train.room_for(panels[worker], terms.size, float64);
    const MatrixView x = blocks[worker].get(backend, test.rows, terms.size, float64, test.order);
    train.read(readers[worker], terms, a);
    backend.transform(testers[worker].read(Part::terms, {0, test.rows}, terms),
                      packing.transform(terms.first), x);
    if (!covariates.empty())
      backend.multiply(covariates, explained.middle_rows(terms.first, terms.size).transposed(), x,
                       true);
    backend.multiply(x, a, sums[worker], true);
  });
  return add_up(backend, sums);
}

}  // namespace

Array basis_on_rows(const Decomposition& train, const Rows& test) {
  const System& system = train.system;
  const Spectrum& spectrum = train.spectrum;
  const Backend& backend = train.backend();
  if (system.wide()) {
    const Array inverse = backend.clone(spectrum.values.head(spectrum.rank).cwiseInverse().eval());
    const Array covariates = system.covariates.continued(system, test);
    Array rotated = backend.product(cross_gram(system, test, covariates), spectrum.kept());
    backend.transform(rotated, {.column_scale = doubles(inverse)}, rotated);
    backend.copy(covariates, rotated.middle_cols(0, covariates.cols));
    return rotated;
  }
  Array rotated = backend.matrix(test.rows, spectrum.rank);
  const Pass pass(backend, test.rows, backend.granularity(test.terms).block_rows);
  std::vector<Reader> readers(pass.workers(), Reader(test));
  std::vector<Scratch> scratch(pass.workers());
  pass.run([&](Range rows, int worker) {
    const MatrixView x = system.room_for(scratch[worker], rows.size, float64);
    backend.transform(readers[worker].read(Part::terms, rows, {0, test.terms}),
                      system.x_packing.transform(), x);
    backend.multiply(x, spectrum.basis, rotated.middle_rows(rows.first, rows.size), false);
  });
  return rotated;
}

}  // namespace ridgeback::engine
