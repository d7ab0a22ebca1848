#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "csv_output.hpp"
#include "job/table_job.hpp"

namespace ridgeback::cli {

/// The flags of `fit` that say how rows are held out and judged.
struct ValidationArguments {
  int count = 0;
  std::string order;
  std::string group;
  std::string score;
  std::string held_out;

  void declare(Command& command);
  /// Sets the score. Throws InvalidInput for flags that contradict each other.
  void apply(Tuning& tuning, bool classifies) const;
  [[nodiscard]] double bytes_for_folds(Index rows) const;
  /// None unless asked for. Any --group is the table's first label.
  [[nodiscard]] Folds folds(const table::Table& table, int seed) const;
  [[nodiscard]] bool has_folds() const { return count > 0 || !order.empty() || !group.empty(); }
};

/// Writes the figures of the rows whose held-out prediction is not NaN, each led by its number.
void write_held_out(const std::string& file, const table::Table& table,
                    const Eigen::MatrixXd& held_out, Figures figures);

}  // namespace ridgeback::cli
