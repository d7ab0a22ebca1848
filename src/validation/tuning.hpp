#pragma once

#include "ridgeback/path.hpp"
#include "validation/folds/cross_validation.hpp"
#include "validation/search.hpp"

namespace ridgeback::engine {

/// The model with target k at the user's alpha alphas[k].
using FitAt = std::function<Fit(const VectorXd& alphas)>;

/// Chooses among the points of a curve, which has its lambdas and alphas, and fits the model there.
Fit fit_at_best(Curve curve, const Tuning& tuning, const FitAt& fit_at);

/// The model at the best of the grid or, without one, at the optimum within the space.
Fit choose(const Rows& rows, const Tuning& tuning, const Evaluator& evaluate,
           const std::function<SearchSpace()>& space, const FitAt& fit_at);

/// With a coarse spectrum, if the tuning can start on one.
Decomposition decompose_for(System&& system, const Tuning& tuning);

/// The user's alphas that the search takes for a score of the caller's own, which it asks for once.
VectorXd search_by_scorer(const Decomposition& decomposition, const Evaluator& evaluate,
                          bool per_target);

/// Chooses the penalty and fits the model at it.
Fit tune(const Rows& rows, const Objective& objective, const Tuning& tuning);
/// Whether that may be much quicker than tuning a `Path`, which needs the whole spectrum.
bool tunes_without_path(const Rows& rows, const Objective& objective, const Tuning& tuning);
/// `tune` for a tuning without folds. If given, `held_out` receives each row's leave-one-out
/// prediction at the chosen penalty, and `shares` the targets' variance shares.
Fit tune_without_folds(const Rows& rows, const Objective& objective, const Tuning& tuning,
                       MatrixXd* held_out, VarianceShares* shares = nullptr);
/// The same on a decomposition at hand; `folds` are the tuning's, or null if it has none.
/// `elsewhere`, if given, evaluates the criterion on rows that the decomposition does not have.
/// A search starts above the penalties that are dear to validate, unless it `is_deep`.
Fit tune(const Decomposition& decomposition, const Tuning& tuning, const CrossValidation* folds,
         const Evaluator& elsewhere = {}, bool is_deep = false);

}  // namespace ridgeback::engine
