#pragma once

// What a table's columns show of how its rows hang together: in time, or in blocks.

#include "ridgeback/dependence.hpp"
#include "table/store/table.hpp"

namespace ridgeback::job {

/// The schema's column of dates: the first that follows the rows' order, or else the first.
[[nodiscard]] std::optional<Index> date_column(const table::Table& table);

/// Each row's date, if the rows' order contradicts the table's dates; otherwise empty. Throws
/// InvalidInput if it is then unclear which dates to go by.
[[nodiscard]] Eigen::VectorXd dates_against_order(const table::Table& table);

/// For a table in memory: the column whose values mark the most blocks of rows. Blocks are a
/// panel's units, or runs of neighbouring rows, or rows that share their numbers in two columns of
/// many values.
[[nodiscard]] std::optional<Index> block_column(const table::Table& table, const Copies& copies);

}  // namespace ridgeback::job
