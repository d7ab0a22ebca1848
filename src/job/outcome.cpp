#include "job/outcome.hpp"

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "validation/outlying_rows.hpp"

namespace ridgeback::job {

std::vector<Outlier> Outcome::never_held_out() const {
  return wild_rows.empty() ? engine::never_held_out(fit) : wild_rows;
}

std::string Outcome::dominant_error(Index target) const {
  // What an outlying cell spoils is counted as noise, which no better feature would lower.
  return ridgeback::dominant_error(
      risk.noise[target], risk.bias(target), risk.variance(target), risk.spare_rows,
      outliers.empty() ? "" : "check the outlying cells first", risk.new_rows(target));
}

std::vector<std::string> warnings_of(const Outcome& outcome) {
  const Fit& fit = outcome.fit;
  std::vector<std::string> all = outcome.warnings;
  if (!fit.report.accuracy_warning.empty()) all.push_back(fit.report.accuracy_warning);
  if (!fit.selection) return all;
  const bool per_target = outcome.options.tuning.per_target;
  for (Index target = 0; target < (per_target ? fit.model.targets() : 1); ++target) {
    const Edge edge = fit.selection->edges[target];
    if (edge == Edge::inside) continue;
    all.push_back(report::join(
        "the best penalty",
        per_target ? " for " + report::quote(fit.model.target_names[target]) : "", " is the ",
        edge == Edge::lowest ? "lowest" : "highest",
        " of those tried, at the edge of the grid\nhint: add ",
        edge == Edge::lowest ? "lower" : "higher", " values",
        fit.model.l1_ratio ? " with --lambda" : ", or give none to search the whole range"));
  }
  return all;
}

}  // namespace ridgeback::job
