#pragma once

#include <functional>

#include "ridgeback/execution.hpp"
#include "table/source.hpp"

namespace ridgeback::table {

/// What the program takes before any row, and what each thread adds in text, cells and blocks.
constexpr double resting_bytes = 24e6, bytes_a_thread = 12e6;

/// The threads that are asked for, as far as they take at most half of `bytes`; 0 is no limit.
[[nodiscard]] int affordable_threads(double bytes, const Execution& execution);

/// Runs a step after the same step of every earlier batch, and beside no other. Once a batch.
using InOrder = std::function<void(const std::function<void()>&)>;

/// Reads a source from start to end. Workers decode batches and call `body` at the same time. Of
/// several faults, the one in the earliest batch is thrown.
void for_each_batch(Source& source, const std::vector<Wanted>& columns, int workers,
                    const Execution& execution,
                    const std::function<void(Batch&, int worker, const InOrder&)>& body);

/// The same for `count` pieces that `body` fetches itself.
void for_each_piece(Index count, int workers, const Execution& execution,
                    const std::function<void(Index piece, int worker, const InOrder&)>& body);

/// The columns in which some cell may not be a number.
[[nodiscard]] std::vector<Index> irregular_columns(const Cells& cells);

}  // namespace ridgeback::table
