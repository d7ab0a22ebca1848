#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "job/formula_job.hpp"
#include "ridgeback/inference.hpp"

namespace ridgeback::cli {

/// What `fit` is asked for beyond the model.
struct InferenceArguments {
  bool inference = false;
  std::string covariance;
  std::string cluster;
  std::string weights_are;
  std::vector<double> level;
  std::string influence;
  bool intervals = false;

  void declare(Command& command);
  /// Throws InvalidInput for flags that contradict each other or would have no effect.
  void check(bool is_saved, bool has_weights) const;
  [[nodiscard]] bool wants_tables() const {
    return inference || !covariance.empty() || !cluster.empty() || !level.empty();
  }
  [[nodiscard]] bool wants_any() const { return wants_tables() || intervals || !influence.empty(); }
};

/// The regression tables and uncertainties, one a target; none unless asked for.
struct RegressionTables {
  std::vector<Inference> targets;
  std::vector<std::string> names;  ///< Of the tables' lines.
  std::vector<Uncertainty> uncertainties;
  double level = 0.95;

  [[nodiscard]] std::string text(const Model& model) const;
  void warn() const;
};

/// Does all that the arguments ask for, which may include writing the rows' influence. Any
/// --cluster is the table's last label.
RegressionTables analyse(const InferenceArguments& arguments, const job::FormulaJob& formula,
                         const job::TableJob& job, Index labels, const job::Outcome& outcome);

/// The value of --level.
[[nodiscard]] double level_of(const std::vector<double>& given);

}  // namespace ridgeback::cli
