#pragma once

#include <string>
#include <vector>

#include "table/source.hpp"

namespace ridgeback::table {

/// Calls a third column without a name "column3", and the second of a name "x" "x_2". A name that
/// is written in the table stays with the first column that has it.
void make_names_distinct(std::vector<Heading>& headings);

/// Throws InvalidInput if `table` has more than most_columns.
void require_few_columns(Index columns, const std::string& table);

}  // namespace ridgeback::table
