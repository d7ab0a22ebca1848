#pragma once

#include "ridgeback/folds.hpp"
#include "solvers/descent/net_problem.hpp"
#include "validation/folds/validator.hpp"

namespace ridgeback::engine {

/// The problem on all rows: by their covariances if they are tall enough for a job of so many
/// penalties, else by working sets.
std::unique_ptr<NetProblem> net_problem(const Rows& rows, const Objective& objective, bool is_path);

/// The same, and the problem on each fold's training rows.
class NetFolds {
 public:
  using Solve = std::function<std::vector<PathPoint>(Index target)>;
  /// The score on a fold's test rows of each target's solutions at so many penalties.
  using Judge = std::function<Averages(Index penalties, const Solve&)>;
  using Visit = std::function<Averages(Index fold, const NetProblem&, const Judge&)>;

  virtual ~NetFolds() = default;
  /// Borrows the rows and the folds.
  static std::unique_ptr<NetFolds> of(const Rows& rows, const Objective& objective,
                                      const Folds& folds, Score score);

  [[nodiscard]] virtual std::unique_ptr<NetProblem> whole() const = 0;
  /// For the validator. Folds may be visited on several threads at once.
  [[nodiscard]] virtual FoldScores scores(Visit visit) const = 0;
};

}  // namespace ridgeback::engine
