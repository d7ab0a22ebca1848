#pragma once

#include "ridgeback/features.hpp"

namespace ridgeback {

/// k(x, x′), with scikit-learn's parameters.
struct Kernel {
  enum class Kind {
    linear,      ///< xᵀx′
    polynomial,  ///< (gamma·xᵀx′ + coef0)^degree
    rbf,         ///< exp(−gamma‖x − x′‖²)
    laplacian,   ///< exp(−gamma‖x − x′‖₁)
    precomputed  ///< X holds k itself, with a column for each training row.
  };
  Kind kind = Kind::rbf;
  std::optional<double> gamma;  ///< The default is 1 over the number of features.
  int degree = 3;
  double coef0 = 1;

  [[nodiscard]] bool has_gamma() const { return kind != Kind::linear && kind != Kind::precomputed; }
};

struct KernelOptions {
  Kernel kernel;
  /// Tune gamma as well, by the criterion that tunes the penalty: among `gammas` or, with none, by
  /// a search outward from the data's own scale. Each value costs one more fit.
  bool tune_gamma = false;
  std::vector<double> gammas;
  /// Nyström's approximation: the model keeps only this many rows, drawn at random, and memory
  /// grows with their square. 0 is exact.
  Index components = 0;
  std::uint64_t seed = 0;
};

/// The model is b + Σⱼ coefficients(j, k)·k(x, xⱼ), over all training rows or over `landmarks`.
struct KernelFit : Fit {
  Kernel kernel;  ///< With the gamma that was used.
  std::vector<Index> landmarks;
  /// The gammas tried, rising, and the best score of each. Empty unless gamma was tuned.
  Eigen::VectorXd gammas, gamma_scores;
};

/// Minimises (1/W) Σ wᵢ (yᵢ − b − f(xᵢ))² + λ‖f‖² in the kernel's space of functions.
///
/// `options` mean what they do for `fit`, but `standardize` scales the columns of X before the
/// kernel sees them, and conjugate gradients need `components`. Throws InvalidInput, before it
/// allocates, if the kernel matrix would not fit in memory.
[[nodiscard]] KernelFit fit_kernel(const Data& data, const KernelOptions& kernel,
                                   const Options& options = {});

/// The objective with which `fit` and Path solve that problem for one kernel, untuned.
[[nodiscard]] Objective kernel_objective(const Data& data, const KernelOptions& kernel,
                                         const Options& options = {});

namespace features {

/// As a TermGroup spells it.
const char* name_of(Kernel::Kind kind);

/// Throws InvalidInput unless a fit with the kernel matrix of so many rows has the memory.
void require_room_for_kernel(Index rows, bool needs_spectrum);

}  // namespace features

}  // namespace ridgeback
