#pragma once

// Tests of smooth terms, each as a whole.
//
// The other terms are taken out first: those without a penalty by projection, and the penalised
// ones as random effects. If the smooth term is 0, the target's components z along what is left of
// its directions are independent noise. The statistic is Σ wⱼzⱼ², with weights that favour the
// smoother directions. They depend on the design alone, and not on the term's own chosen penalty,
// so the test keeps its level. Under least squares all weights are 1, which gives the usual F test.

#include "inference/regression.hpp"

namespace ridgeback::stats {

/// Each term's name and its degrees of freedom in this fit, with NaN for its test.
std::vector<SmoothTest> untested_smooths(const Regression& regression,
                                         const std::vector<SmoothTerm>& smooths, Index target);

/// Completes the result's smooths, given its `df_tests`. With a penalty, which only the smooth
/// terms may have, it also sets the F test of all slopes. `variance` is the noise's, and `scatter`
/// is the `score_covariance` of robust errors, or empty.
void test_smooths(const Regression& regression, const std::vector<SmoothTerm>& smooths,
                  Index target, double variance, const MatrixXd& scatter, Inference& result);

}  // namespace ridgeback::stats
