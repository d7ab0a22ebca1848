#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "ridgeback/path.hpp"

namespace ridgeback::cli {

/// The flags of `fit` that say how rows are held out and judged.
struct ValidationArguments {
  int count = 0;
  std::string order;
  std::string group;
  std::string score;
  std::string held_out;

  void declare(Command& command);
  /// Sets the score. Throws InvalidInput for flags that contradict each other, and if the held-out
  /// predictions would replace one of the other files.
  void apply(Tuning& tuning, bool classifies, const std::vector<std::string>& files) const;
  /// None unless asked for. `groups` is the column of --group, if that was given.
  [[nodiscard]] Folds folds(Index rows, const MatrixView& groups, int seed) const;
  [[nodiscard]] bool has_folds() const { return count > 0 || !order.empty() || !group.empty(); }
};

/// The value of --score.
[[nodiscard]] const char* key_of(Score score);

/// The rows that are not NaN, each led by its position from 1.
[[nodiscard]] Eigen::MatrixXd numbered_rows(const Eigen::MatrixXd& held_out,
                                            const Eigen::MatrixXd& figures);

/// Writes each row's prediction by the model fitted without it, or without its fold.
void write_held_out(const std::string& file, const Path& path, const Data& data, Options options,
                    const Model& model);

}  // namespace ridgeback::cli
