#pragma once

// Keeps a few rows from dictating the penalty.
//
// Held out, a row with an outlying term is predicted by a wild extrapolation, whose error outweighs
// those of all other rows unless the penalty leaves hardly any slope. The error of an outlying
// target outweighs them too. So such a row is fitted but never tested, and the penalty is judged on
// the others.
//
// An Outlier's row counts the user's rows, with those of weight 0.

#include <functional>

#include "ridgeback/path.hpp"
#include "solvers/direct/decomposition.hpp"

namespace ridgeback::engine {

/// The rows with an outlying value in these parts, each once, the farthest first. A term counts
/// from a narrower gap than that at which cells are named.
std::vector<Outlier> outlying_rows(const Rows& rows, std::initializer_list<Part> parts = {
                                                         Part::terms, Part::targets});

/// The outlying rows if the curve has dominant losses. Otherwise no row is read.
std::vector<Outlier> suspect_rows(const Rows& rows, const Curve& curve);

/// Those of the suspects that are predicted wildly: their held-out loss exceeds the one that the
/// mean has on them by over half of all ordinary rows' loss. A row that is merely large, and is
/// predicted as such, is not among them. Losses are weighted, and NaN where a row was not tested.
std::vector<Outlier> wild_rows(std::vector<Outlier> suspects, const Eigen::ArrayXd& losses,
                               const Eigen::ArrayXd& losses_of_mean);

/// Tunes again without ever testing these rows, which the folds no longer do.
using Retune = std::function<Fit(const std::vector<Outlier>&, const Folds&)>;

/// The fit as it was `tuned` on the folds of these rows, or by leave-one-out if there are none. But
/// if it has suspect rows, and on the other rows a smaller penalty is clearly better, the result is
/// that of `retune`, and its selection names the rows.
Fit undictated(const Rows& rows, const Folds& folds, Fit tuned, const Retune& retune);

/// The rows that the fit's tuning never held out.
std::vector<Outlier> never_held_out(const Fit& fit);
/// Held-out predictions for all rows, with NaN for those.
MatrixXd without_outliers(MatrixXd predictions, const Fit& fit);
/// The fit's `target_variances` without those rows, which are what a held-out R² compares with.
VectorXd tested_variances(const Rows& rows, const Fit& fit, const std::vector<Outlier>& outliers,
                          bool centred);
bool is_among(const std::vector<Outlier>& outliers, Index row);
/// The positions of the rows that are not.
std::vector<Index> other_rows(const Rows& rows, const std::vector<Outlier>& outliers);

/// Leave-one-out at the user's alphas, judged on all other rows.
Curve leave_others_out(const Decomposition& decomposition, const std::vector<Outlier>& outliers,
                       const VectorXd& alphas, Score score);

}  // namespace ridgeback::engine
