#pragma once

#include "ridgeback/folds.hpp"
#include "solve/net_problem.hpp"

namespace ridgeback::engine {

/// The problem on all rows: by their covariances if they are tall enough for a job of so many
/// penalties, else by working sets.
std::unique_ptr<NetProblem> net_problem(const Rows& rows, const Objective& objective, bool is_path);

/// The same, and the problem on each fold's training rows.
class NetFolds {
 public:
  /// Σ wᵢeᵢ²/W on a fold's test rows, for each of a target's solutions.
  using Judge = std::function<VectorXd(Index target, const std::vector<PathPoint>&)>;
  using Visit = std::function<void(Index fold, const NetProblem&, const Judge&)>;

  virtual ~NetFolds() = default;
  /// Borrows the rows and the folds.
  static std::unique_ptr<NetFolds> of(const Rows& rows, const Objective& objective,
                                      const Folds& folds);

  [[nodiscard]] virtual std::unique_ptr<NetProblem> whole() const = 0;
  /// Folds may be visited on several threads at once.
  virtual void for_each(const Visit& visit) const = 0;
};

}  // namespace ridgeback::engine
