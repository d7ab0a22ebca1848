#pragma once

// Every choice of side, method and precision, and the error model behind them.

#include "system/rows.hpp"

namespace ridgeback::engine {

/// The promised relative accuracy.
struct Promise {
  double coefficients;
  double validation;
};
constexpr Promise promise(Scalar input) {
  return input == float32 ? Promise{1e-5, 1e-4} : Promise{1e-10, 1e-8};
}

constexpr double epsilon(Scalar scalar) { return scalar == float32 ? 0x1p-23 : 0x1p-52; }

/// The error of a Gram matrix and its factorisation, relative to its largest eigenvalue.
constexpr double gram_noise(Scalar scalar) { return (scalar == float32 ? 1 : 4) * epsilon(scalar); }

/// With columns scaled to uncentred norm 1, a singular value below this is the input's rounding
/// or our own, and its direction is dropped.
constexpr double rank_threshold(Scalar input) { return 2 * epsilon(input) + 14 * epsilon(float64); }

/// LAPACK's workspaces are counted in 32 bits.
constexpr Index largest_order = 32'000;
/// How many matrices of its order a spectrum takes at the most.
constexpr double spectrum_copies = 5;

/// How many multiplications of a matrix product take as long as one of scattered entries.
constexpr double scattered_cost = 40;

/// So small that the most careful route costs next to nothing.
bool is_small(const Rows& rows);

/// Which Gram matrix is factored: XᵀX or XXᵀ.
enum class Form { primal, dual };

/// A solution at one penalty, or a spectrum that serves them all.
enum class Purpose { one_penalty, path };

struct Plan {
  Form form = Form::primal;
  Scalar gram = float64;
  /// The targets are few enough for XᵀY to be gathered beside the Gram matrix.
  bool few_targets = true;
};

Plan plan(const Rows& rows, bool fit_intercept, Purpose purpose);

/// The largest ratio of eigenvalues that an eigensolver may be left with, as its error is relative
/// to the largest.
double widest_for_eigensolver(const Rows& rows);

/// Whether a float Gram matrix with this condition number, after scaling, will do.
bool float_gram_suffices(Purpose purpose, Scalar input, double condition);

/// The scalar type in which many targets pass through the spectrum.
Scalar many_target_scalar(const Rows& rows, double scaled_condition);

/// Whether products in this type lose the residual of a fit that leaves this share of the variance.
bool residual_is_lost(Scalar arithmetic, Scalar input, double unexplained_share);

/// Residuals are in double or, if extended, in double-double. Checked ones are in double where
/// that may not do, and report their rounding.
enum class Refinement { none, plain, checked, extended };

/// How to improve coefficients whose relative error is about `error`, in a system with the given
/// condition number after scaling.
Refinement refinement_for(const Rows& rows, double error, double condition, bool least_squares);

/// How leverages are computed, and the least 1 − h that this keeps accurate.
struct LeveragePlan {
  Scalar rotation = float64;
  Scalar sum = float64;
  double floor = 0;
};

/// All in double, on a spectrum with the given relative error.
LeveragePlan careful_leverages(const Rows& rows, Index rank, double spectrum_error);

/// Float where the leverages are small enough for its rounding not to show. `amplification` is the
/// mean diagonal entry of the scaled Gram matrix's inverse.
LeveragePlan quick_leverages(const Rows& rows, Index rank, double spectrum_error,
                             const std::function<double()>& amplification);

}  // namespace ridgeback::engine
