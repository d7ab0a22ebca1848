#pragma once

// Keeps a few rows from dictating the penalty.
//
// Held out, a row with an outlying term is predicted by a wild extrapolation, whose error outweighs
// those of all other rows unless the penalty leaves hardly any slope. So such a row is always
// fitted and never held out, and the penalty is judged on the others. They are predicted by models
// that have seen the row, as the final model has.

#include <functional>

#include "fit/decomposition.hpp"

namespace ridgeback::engine {

/// The rows with an outlying term, each once, if a few losses dominate the curve somewhere.
/// Otherwise there are none, and no row is read.
std::vector<Outlier> suspect_rows(const Rows& rows, const Curve& curve);

/// Tunes again, without ever holding out these rows.
using Retune = std::function<Fit(const std::vector<Outlier>&)>;

/// The fit as it was `tuned`, unless it has suspect rows, and on the other rows a smaller penalty
/// is clearly better. The result is then that of `retune`, and its selection names the rows.
Fit undictated(const Rows& rows, Fit tuned, const Retune& retune);

/// The same folds, except that each trains on those of the rows that it tested.
Folds never_testing(Folds folds, const std::vector<Outlier>& outliers);

/// Leave-one-out at the user's alphas, judged on all other rows.
Curve leave_others_out(const Decomposition& decomposition, const std::vector<Outlier>& outliers,
                       const VectorXd& alphas, Score score);

}  // namespace ridgeback::engine
