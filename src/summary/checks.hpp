#pragma once

#include "system/rows.hpp"

namespace ridgeback::engine {

/// A batch's checked rows; nothing if none has a positive weight.
std::optional<Rows> batch_rows(const Data& batch, const Execution& execution);

/// Throws InvalidInput for options that need all the rows at once.
void require_summable(const Options& options);

/// Throws InvalidInput unless the machine has room for a summary, another to merge, and a copy.
void require_room_for_summary(Index terms, Index targets);

/// 0, 1 and so on.
std::vector<Index> first_indices(Index count);

/// For each of `wanted`, its position among `names`. Throws InvalidInput, saying how these `kind`s
/// of two summaries differ, unless they are the same in some order.
std::vector<Index> match_names(const std::vector<std::string>& wanted,
                               const std::vector<std::string>& names, const char* kind);

}  // namespace ridgeback::engine
