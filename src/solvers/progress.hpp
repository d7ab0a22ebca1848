#pragma once

#include "ridgeback/fit.hpp"

namespace ridgeback::engine {

/// Steps allowed to conjugate gradients and to positive least squares, unless the user says.
constexpr int default_steps = 10'000;

/// Throws InvalidInput for a tolerance or a limit that makes no sense, and DeviceError for a
/// device other than the processor. `what` names the method.
void check_iteration(const char* what, const Iteration& iteration, const Execution& execution);

/// Collects the runs that did not converge, to tell of the worst.
class Shortfalls {
 public:
  /// `measure` names what `reached` and `wanted` are, as in "relative residual".
  Shortfalls(const char* method, const char* measure) : method_(method), measure_(measure) {}

  void add(bool converged, int steps, double reached, double wanted);
  void add(const Shortfalls& others);
  /// Empty if every run converged.
  [[nodiscard]] std::string warning() const;
  /// Marks the report, which has its Convergence, unless every run converged.
  void tell(Report& report) const;

 private:
  const char* method_;
  const char* measure_;
  Index runs_ = 0, failures_ = 0;
  struct {
    int steps = 0;
    double reached = 0, wanted = 0;
  } worst_;
};

}  // namespace ridgeback::engine
