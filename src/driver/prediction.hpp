#pragma once

#include "driver/origin.hpp"
#include "ridgeback/table_model.hpp"

namespace ridgeback::driver {

/// What is to be expected of a table of new rows for these models.
[[nodiscard]] Expectation expectation_for(std::span<const TableModel> models);
/// How many batches are worked on at a time.
[[nodiscard]] int workers_for(const InputSpec& input, const Execution& execution);

/// TableModel::predict, with the engine's own options in place of the query's `input`.
[[nodiscard]] Figures predict(const TableModel& model, Origin& origin, const Query& query,
                              const CellOptions& cells, const Execution& execution);

}  // namespace ridgeback::driver
