#pragma once

#include "solvers/direct/decomposition.hpp"

namespace ridgeback::engine {

/// What held-out errors start from, before a penalty's corrections are added: the centred targets
/// or, where subtracting from those would cancel, least squares' own residuals.
class StartingResiduals {
 public:
  /// For penalties from `least_alpha` up. Without one, it is always the targets.
  StartingResiduals(const Decomposition& decomposition, Scalar scalar,
                    std::optional<double> least_alpha);

  [[nodiscard]] bool is_residual() const { return exact_ != nullptr; }
  /// The projections that go with it, within the rank.
  [[nodiscard]] MatrixView projections() const { return projections_; }
  /// What takes the projections to corrections: rank × penalties.
  [[nodiscard]] MatrixXd filter(const VectorXd& alphas) const;
  static VectorXd filter(const VectorXd& eigenvalues, double alpha, bool from_residuals);
  /// How large an error in the filter over these directions leaves the scores as promised: it is
  /// relative to their share of y, and has to be small beside the residual.
  [[nodiscard]] double filter_tolerance(Range directions) const;
  /// Column-major, and valid until the worker's next call. One object serves one source.
  MatrixView block(Reader& reader, Range rows, Range targets, int worker);

 private:
  struct Worker {
    ExactResiduals exact;
    Index loaded = -1;
    Scratch values;
  };

  const Decomposition& decomposition_;
  const ExactFit* exact_;
  MatrixView projections_;
  Scalar scalar_;
  Packing packing_;
  OwnedPair negated_;
  Array mean_residuals_;
  std::vector<Worker> workers_;
};

}  // namespace ridgeback::engine
