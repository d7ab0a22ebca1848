#pragma once

#include "terms/learn/location.hpp"

namespace ridgeback::features {

/// Kernel ridge as ridge on a feature map, for any gamma.
///
/// Exactly, the terms are the kernel's sections at all rows. In Nyström's approximation they are
/// those at the landmarks times V·Λ^(−1/2), for the landmarks' own kernel matrix VΛVᵀ, which makes
/// the kernel's norm the plain one.
class KernelProblem {
 public:
  /// Borrows the options. Throws InvalidInput if they do not suit the data.
  KernelProblem(const Data& data, const KernelOptions& settings, const Options& options);

  /// The gamma that the kernel's settings give.
  [[nodiscard]] double given_gamma() const;
  /// The gamma at which the kernel changes by a fair share from row to row.
  [[nodiscard]] double natural_gamma() const { return natural_gamma_; }
  [[nodiscard]] Objective objective(double gamma) const;
  /// The fit at a gamma, for `state`. If memory allows, the kernel matrix is computed only once.
  [[nodiscard]] Fit fit(const Data& data, Options options, double gamma);
  /// Such a fit as a sum of plain sections.
  [[nodiscard]] KernelFit state(Fit fit, double gamma) &&;

 private:
  void check_settings(const Data& data) const;
  [[nodiscard]] MatrixXd mixing_for(const TermGroup& sections) const;

  const KernelOptions& settings_;
  const Options& options_;
  Index features_;
  double natural_gamma_ = 1;
  std::vector<Index> landmarks_;
  TermGroup sections_;  // Without mixing.
};

}  // namespace ridgeback::features
