#pragma once

// The held-out figures of an outcome that has its fit, whichever route made that.

#include "job/outcome.hpp"

namespace ridgeback::job {

/// Sets the figures to NaN, and says how rows will be held out: by the options' folds if there are
/// any, and else singly if the route can do that.
void leave_unassessed(Outcome& outcome, bool leaves_one_out);

/// Takes each figure from the fit's selection if that has it. Otherwise `judge` gives the curve of
/// a tuning whose grid holds the model's penalties.
void assess(Outcome& outcome, const std::function<Curve(const Tuning&)>& judge);

/// Such a curve from a factorisation, without the rows that the fit never held out.
[[nodiscard]] Curve curve_on_path(const Path& path, const Tuning& tuning, const Fit& fit);
/// `assess` with those curves, and the estimated risk.
void assess_on_path(const Path& path, Outcome& outcome);

/// From each row's held-out prediction, which is NaN if it has none. Finds the wild rows too.
void assess_predictions(const Data& data, const Eigen::MatrixXd& predictions, Outcome& outcome);

/// Adds the errors to expect with more rows, as far as the path or the degrees of freedom tell.
void forecast(const Path* path, Outcome& outcome);

}  // namespace ridgeback::job
