#pragma once

// A column's distribution without its rows, for points that are saved with a model.

#include <cstddef>
#include <vector>

namespace ridgeback::data {

/// How many rows stand behind each point of an outline.
constexpr std::size_t rows_a_point = 5;

/// The two ends of some rising values and, at even steps in rank between them, the means of runs of
/// neighbours. No row is in two runs, so none but the ends can be worked out from the result.
[[nodiscard]] std::vector<double> outline_of(const std::vector<double>& sorted);

}  // namespace ridgeback::data
