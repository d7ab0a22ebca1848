#pragma once

// A Spec in the engine's own terms.

#include "driver/origin.hpp"

namespace ridgeback::driver {

struct Plan {
  Spec spec;  ///< For what has to wait until the table is read, such as its folds and its maps.
  Caller caller;
  TableOptions columns;
  Options options;
  job::Method method;

  [[nodiscard]] bool has_map() const {
    return !spec.splines.empty() || !spec.interactions.empty() || !spec.fourier.empty();
  }
  [[nodiscard]] bool has_folds() const {
    return spec.folds || !spec.fold_order.empty() || !spec.group.empty() || !spec.time.empty();
  }
  [[nodiscard]] bool follows_time() const {
    return !spec.time.empty() || spec.fold_order == "time";
  }
  [[nodiscard]] bool wants_tables() const {
    return spec.inference || !spec.cov.empty() || !spec.cluster.empty() || spec.level;
  }

  /// What the fit needs of the table. Any `group` or `time` is its first label, and any `cluster`
  /// its last.
  [[nodiscard]] table::Needs needs() const;
  /// For a spec that has folds.
  [[nodiscard]] Folds folds(const job::TableJob& job) const;
};

/// The spec has passed its check.
[[nodiscard]] Plan plan_for(const Spec& spec, const Caller& caller);

[[nodiscard]] CellOptions cells_of(const InputSpec& input, const Caller& caller);
[[nodiscard]] Execution execution_of(const InputSpec& input, const Caller& caller);
/// The bytes of `memory`; 0 if there is none.
[[nodiscard]] Index bytes_allowed(const InputSpec& input);
/// The names among the columns that the options mention.
[[nodiscard]] std::vector<std::string> names_in(const TableOptions& columns);

}  // namespace ridgeback::driver
