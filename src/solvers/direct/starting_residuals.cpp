#include "solvers/direct/starting_residuals.hpp"

namespace ridgeback::engine {

StartingResiduals::StartingResiduals(const Decomposition& decomposition, Scalar scalar,
                                     std::optional<double> least_alpha)
    : decomposition_(decomposition),
      exact_(least_alpha ? decomposition.exact_fit(*least_alpha) : nullptr),
      projections_((exact_ != nullptr ? exact_->projections : decomposition.projections)
                       .middle_rows(0, decomposition.spectrum.rank)),
      scalar_(scalar),
      packing_(decomposition.system.y_packing),
      workers_(decomposition.backend().workers(), {ExactResiduals(decomposition.system)}) {
  const Backend& backend = decomposition.backend();
  const Columns& y = decomposition.system.y;
  if (decomposition.system.wide()) packing_ = {backend, y.shift, y.offset, y.unit.cwiseInverse()};
  if (exact_ == nullptr) return;
  negated_ = {backend.clone((-exact_->high).eval()), backend.clone((-exact_->low).eval())};
  mean_residuals_ = backend.clone(exact_->mean_residuals);
}

VectorXd StartingResiduals::filter(const VectorXd& eigenvalues, double alpha, bool from_residuals) {
  const auto e = eigenvalues.array();
  return from_residuals ? (alpha / (e + alpha)).eval() : (-e / (e + alpha)).eval();
}

MatrixXd StartingResiduals::filter(const VectorXd& alphas) const {
  const VectorXd e = decomposition_.spectrum.values.head(projections_.rows);
  MatrixXd result(e.size(), alphas.size());
  for (Index l = 0; l < alphas.size(); ++l) result.col(l) = filter(e, alphas[l], is_residual());
  return result;
}

double StartingResiduals::filter_tolerance(Range directions) const {
  const double promised = promise(decomposition_.system.rows.scalar).validation;
  // In the dual form the filter's error reaches both a residual and its 1 − h, and then is
  // squared.
  if (decomposition_.system.wide()) return promised / 4;
  if (is_residual()) return promised;
  const MatrixView band = projections_.middle_rows(directions.first, directions.size);
  const Eigen::ArrayXd signal = column_sums(decomposition_.backend(), band).col(1);
  const double ratio =
      (signal > 0).select(signal / decomposition_.rounded_residual_squares().array(), 0).maxCoeff();
  return promised / std::max(std::sqrt(ratio), 0.25);
}

MatrixView StartingResiduals::block(Reader& reader, Range rows, Range targets, int index) {
  const Backend& backend = decomposition_.backend();
  Worker& worker = workers_[index];
  const MatrixView y = worker.values.get(backend, rows.size, targets.size, scalar_);
  if (exact_ == nullptr) {
    backend.transform(reader.read(Part::targets, rows, targets), packing_.transform(targets.first),
                      y);
    return y;
  }
  if (std::exchange(worker.loaded, rows.first) != rows.first) worker.exact.load(reader, rows);
  const Pair residuals = worker.exact.residuals(
      reader, targets, negated_.view().middle_cols(targets.first, targets.size));
  backend.transform(residuals.high, {.shift = doubles(mean_residuals_) + targets.first}, y);
  return y;
}

}  // namespace ridgeback::engine
