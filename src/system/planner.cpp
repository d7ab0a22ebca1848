#include "system/planner.hpp"

#include <algorithm>
#include <cmath>

namespace ridgeback::engine {
namespace {

double mean_leverage(const Rows& rows, Index rank) {
  return (double(rank) + 0.5) / double(rows.positive_rows);  // With or without an intercept.
}

/// Error estimates are typical values. Few rows average little out, and can afford a margin.
double margin(const Rows& rows) { return is_small(rows) ? 100 : 1; }

}  // namespace

bool is_small(const Rows& rows) {
  return double(rows.rows) * double(rows.terms) * double(rows.targets) <= 2e4;
}

double widest_for_eigensolver(const Rows& rows) {
  return promise(rows.scalar).validation / (margin(rows) * gram_noise(float64));
}

Plan plan(const Rows& rows, bool fit_intercept, Purpose purpose) {
  const Index free_rows = rows.positive_rows - Index{fit_intercept};
  if (rows.is_kernel && free_rows > 0) {
    return {.form = Form::dual, .few_targets = rows.targets <= std::max<Index>(free_rows, 64)};
  }
  // A square system has every leverage near 1, which only the dual form takes in its stride.
  const bool wide = free_rows > 0 &&
                    (purpose == Purpose::path ? free_rows <= rows.terms : free_rows < rows.terms);
  const Index order = wide ? free_rows : rows.terms;
  const Index length = wide ? rows.terms : free_rows;
  Plan plan{.form = wide ? Form::dual : Form::primal,
            .few_targets = rows.targets <= std::max<Index>(order, 64)};

  // Near square, a Gram matrix is too ill-conditioned for float, and costs little beside its
  // factorisation. For double input it is a preconditioner, and refinement costs further passes,
  // each of which would compute mapped terms anew.
  const Index most_targets = std::max<Index>(purpose == Purpose::path ? order / 8 : order, 16);
  const bool worth_trying = rows.scalar == float32
                                ? order >= 32 && rows.targets <= most_targets
                                : purpose == Purpose::one_penalty && !rows.is_mapped &&
                                      order >= 400 && rows.targets <= order / 200;
  if (worth_trying && rows.backend->float_is_faster() &&
      length >= (wide && purpose == Purpose::path ? 3 : 2) * order && !rows.has_low_parts &&
      (!rows.dense_terms || (wide && !rows.sparse_entries))) {
    plan.gram = float32;
  }
  return plan;
}

bool float_gram_suffices(Purpose purpose, Scalar input, double condition) {
  constexpr double slowest_refinement = 1e-2;  // The error that a step may leave.
  const double error = gram_noise(float32) * condition;
  return error <= (purpose == Purpose::path ? promise(input).validation : slowest_refinement);
}

Scalar many_target_scalar(const Rows& rows, double scaled_condition) {
  // An orthonormal basis rounded to float leaves ε√κ in the coefficients, not εκ.
  const double error = 2 * epsilon(float32) * std::sqrt(scaled_condition);
  return error <= promise(rows.scalar).coefficients ? float32 : float64;
}

bool residual_is_lost(Scalar arithmetic, Scalar input, double unexplained_share) {
  return unexplained_share * promise(input).validation < 4 * gram_noise(arithmetic);
}

Refinement refinement_for(const Rows& rows, double error, double condition, bool least_squares) {
  // A small least-squares fit gets every digit of every coefficient, as that costs microseconds.
  const bool polish = least_squares && rows.scalar == float64 && is_small(rows);
  if (polish || rows.has_low_parts) return Refinement::extended;
  // The rounding of repeated rows adds up, so a margin is kept wherever a pass is cheap.
  const bool is_cheap = double(rows.rows) * double(rows.terms) * double(rows.targets) <= 2e6;
  const double tolerance =
      promise(rows.scalar).coefficients / std::max(margin(rows), is_cheap ? 30.0 : 1);
  if (error <= tolerance) return Refinement::none;
  const double of_double = gram_noise(float64) * condition;
  if (of_double <= tolerance) return Refinement::plain;
  return of_double <= 1e-5 && !is_small(rows) ? Refinement::checked : Refinement::extended;
}

LeveragePlan careful_leverages(const Rows& rows, Index rank, double spectrum_error) {
  const double needed = 2 * spectrum_error / promise(rows.scalar).validation;
  // The rows under the floor are refitted, so they have to stay few.
  const double highest = is_small(rows) ? 0.5 : 0.02 * (1 - mean_leverage(rows, rank));
  return {.floor = std::min(std::max(needed * std::max(margin(rows), 30.0), 1e-6), highest)};
}

LeveragePlan quick_leverages(const Rows& rows, Index rank, double spectrum_error,
                             const std::function<double()>& amplification) {
  const LeveragePlan careful = careful_leverages(rows, rank, spectrum_error);
  const double work = double(rows.rows) * double(rank) * double(rank + 32 * rows.targets);
  if (work < 2e7 || (rows.scalar == float64 && !rows.backend->float_is_faster())) return careful;
  // A relative error ρ in h is one of ρh/(1 − h) in the held-out residual. The rotation's errors
  // are independent from direction to direction, and average out in the sum.
  const double allowed = promise(rows.scalar).validation / 2;
  const double rotation_error = 3 * epsilon(float32) * std::sqrt(amplification() / double(rank));
  for (const Scalar sum : {float32, float64}) {
    const double error = rotation_error + 2 * epsilon(sum);
    const double highest = allowed / (allowed + error);
    if (highest >= std::min(3 * mean_leverage(rows, rank), 0.9)) {
      return {float32, sum, std::max(1 - highest, careful.floor)};
    }
  }
  return careful;
}

}  // namespace ridgeback::engine
