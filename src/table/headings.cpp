#include "table/headings.hpp"

#include <unordered_map>

#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::table {

void make_names_distinct(std::vector<Heading>& headings) {
  std::unordered_map<std::string, Index> last_suffix;
  std::vector<Index> renamed;
  for (Index column = 0; column < std::ssize(headings); ++column) {
    const std::string& name = headings[column].name;
    if (name.empty() || !last_suffix.emplace(name, 1).second) renamed.push_back(column);
  }
  for (const Index column : renamed) {
    std::string& name = headings[column].name;
    const std::string stem = name.empty() ? report::join("column", column + 1) : name;
    name = stem;
    while (!last_suffix.emplace(name, 1).second)
      name = report::join(stem, "_", ++last_suffix[stem]);
  }
}

void require_few_columns(Index columns, const std::string& table) {
  if (columns <= most_columns) return;
  throw InvalidInput(table, " has more than ", report::counted(most_columns, "column"),
                     ", which is the limit\nhint: give each observation a row of its own");
}

}  // namespace ridgeback::table
