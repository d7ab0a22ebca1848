#include "summary/checks.hpp"

#include <map>
#include <numeric>

#include "data/finite.hpp"
#include "data/memory.hpp"
#include "ridgeback/error.hpp"
#include "system/input.hpp"
#include "system/planner.hpp"

namespace ridgeback::engine {

std::optional<Rows> batch_rows(const Data& batch, const Execution& execution) {
  const auto& [x, y, weights] = batch;
  for (const Device device : {execution.device, x.device, y.device, weights.device}) {
    if (device == Device::cpu) continue;
    throw InvalidInput("batches are summarised on the processor; copy them to the host, and ask ",
                       "for no other device");
  }
  if (x.rows == 0 && y.rows == 0) return {};
  const bool weightless = weights.data != nullptr && weights.rows == x.rows && !weights.empty() &&
                          weights.middle_rows(0, 1).to_eigen().isZero(0) &&
                          (weights.to_eigen().array() == 0).all();
  if (!weightless) return checked_rows(batch, {}, execution);
  const Rows rows = checked_rows({x, y, {}}, {}, execution);
  for (const Part part : {Part::terms, Part::targets})
    data::require_finite(*rows.source, part, {0, rows.rows});
  return {};
}

void require_summable(const Options& options) {
  if (options.objective.degree != 1 || options.objective.map) {
    throw InvalidInput("a summary holds the columns as they were given, and no other terms; ",
                       "apply the feature map to each batch instead");
  }
  if (options.execution.device != Device::cpu)
    throw InvalidInput("a summary is fitted on the processor; ask for no other device");
  const Tuning& tuning = options.tuning;
  if (!options.penalty.values.empty()) return;
  if (options.positive)
    throw InvalidInput("positive coefficients are found at a given penalty; give one");
  if (!tuning.folds.splits.empty() || tuning.criterion == Criterion::folds ||
      tuning.score != Score::squared_error) {
    throw InvalidInput("folds and scores other than the squared error need all the rows at once; ",
                       "leave them out, or give the penalty");
  }
}

void require_room_for_summary(Index terms, Index targets) {
  if (terms > largest_order) {
    throw InvalidInput("a summary takes at most ", largest_order, " terms, and there are ", terms,
                       "\nhint: use fewer, or fit on all the rows by conjugate gradients");
  }
  if (const double bytes = 48 * double(terms) * double(terms + targets);
      bytes > data::memory_limit())
    data::require_memory(bytes, "a summary of " + std::to_string(terms) + " terms", "use fewer");
}

std::vector<Index> first_indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<Index> match_names(const std::vector<std::string>& wanted,
                               const std::vector<std::string>& names, const char* kind) {
  std::vector<Index> positions = first_indices(std::ssize(wanted));
  if (wanted == names) return positions;
  const auto refuse = [&](const std::string& name, const char* fault) {
    throw InvalidInput("cannot merge the summaries: the ", kind, " \"", name, "\" ", fault,
                       "\nhint: summarise the same columns, under the same names, in each");
  };
  std::map<std::string, Index> unmatched;
  for (Index j = 0; j < std::ssize(names); ++j) {
    if (!unmatched.emplace(names[j], j).second) refuse(names[j], "occurs twice in the second");
  }
  for (Index j = 0; j < std::ssize(wanted); ++j) {
    const auto found = unmatched.extract(wanted[j]);
    if (!found) refuse(wanted[j], "is only in the first");
    positions[j] = found.mapped();
  }
  if (!unmatched.empty()) refuse(unmatched.begin()->first, "is only in the second");
  return positions;
}

}  // namespace ridgeback::engine
