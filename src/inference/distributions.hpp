#pragma once

namespace ridgeback::stats {

/// P(|T| > |t|) for Student's T. NaN gives NaN.
double two_sided_p(double t, double df);

/// P(F > f) for Fisher's F. NaN gives NaN.
double upper_tail_of_f(double f, double numerator_df, double denominator_df);

/// Throws InvalidInput unless 0 < level < 1.
void require_level(double level);

/// The t with P(|T| ≤ t) = level.
double critical_t(double level, double df);

}  // namespace ridgeback::stats
