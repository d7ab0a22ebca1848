// Boost.Math is slow to compile, so this file stands between it and the rest.

#include "inference/distributions.hpp"

#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "ridgeback/error.hpp"

namespace ridgeback::stats {
namespace {

namespace math = boost::math;
using Policy = math::policies::policy<math::policies::promote_double<false>,
                                      math::policies::overflow_error<math::policies::ignore_error>>;
using Student = math::students_t_distribution<double, Policy>;
using Fisher = math::fisher_f_distribution<double, Policy>;

}  // namespace

double two_sided_p(double t, double df) { return upper_tail_of_f(t * t, 1, df); }

double upper_tail_of_f(double f, double numerator_df, double denominator_df) {
  if (std::isnan(f)) return f;
  if (std::isinf(f * numerator_df)) return 0;
  return cdf(complement(Fisher(numerator_df, denominator_df), f));
}

void require_level(double level) {
  if (level > 0 && level < 1) return;
  throw InvalidInput("the level is ", level, "; give a probability between 0 and 1, such as 0.95");
}

double critical_t(double level, double df) {
  require_level(level);
  return quantile(complement(Student(df), (1 - level) / 2));
}

}  // namespace ridgeback::stats
