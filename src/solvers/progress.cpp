#include "solvers/progress.hpp"

#include <cmath>

#include "ridgeback/error.hpp"

namespace ridgeback::engine {

void check_iteration(const char* what, const Iteration& iteration, const Execution& execution) {
  if (execution.device != Device::cpu) {
    throw DeviceError(what, " cannot run on a CUDA device; ask for the device cpu");
  }
  if (!std::isfinite(iteration.tolerance) || iteration.tolerance < 0) {
    throw InvalidInput("the tolerance is ", iteration.tolerance, "; give a finite number from 0");
  }
  if (iteration.max_steps.value_or(1) < 1) {
    throw InvalidInput("the limit on steps is ", *iteration.max_steps, "; give 1 or more");
  }
}

void Shortfalls::add(bool converged, int steps, double reached, double wanted) {
  ++runs_;
  if (converged) return;
  if (failures_++ == 0 || reached > worst_.reached) worst_ = {steps, reached, wanted};
}

void Shortfalls::add(const Shortfalls& others) {
  if (others.worst_.reached >= worst_.reached && others.failures_ > 0) worst_ = others.worst_;
  runs_ += others.runs_;
  failures_ += others.failures_;
}

std::string Shortfalls::warning() const {
  if (failures_ == 0) return {};
  std::ostringstream text;
  text.precision(3);
  text << method_ << " did not converge";
  if (runs_ > 1) text << " in " << failures_ << " of " << runs_ << " runs";
  text << ": after " << worst_.steps << " iteration" << (worst_.steps == 1 ? "" : "s") << " the "
       << measure_ << " is " << worst_.reached << ", where " << worst_.wanted
       << " is needed; allow more iterations, raise the penalty or standardise the columns";
  return text.str();
}

void Shortfalls::tell(Report& report) const {
  if (failures_ == 0) return;
  const std::string earlier = report.convergence->converged ? "" : report.accuracy_warning + "; ";
  report.convergence->converged = false;
  report.accuracy_warning = earlier + warning();
}

}  // namespace ridgeback::engine
