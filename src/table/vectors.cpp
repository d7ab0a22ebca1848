#include "table/vectors.hpp"

#include <charconv>

#include "report/text.hpp"

namespace ridgeback::table {

std::string VectorEntry::name() const {
  return report::join(vector, "[", place + 1, " of ", length, "]");
}

std::optional<VectorEntry> VectorEntry::named(std::string_view name) {
  const std::size_t open = name.rfind('['), space = name.rfind(' ');
  if (open == std::string_view::npos || space == std::string_view::npos) return {};
  const auto number_after = [&](std::size_t at) {
    int number = 0;
    std::from_chars(name.data() + at + 1, name.data() + name.size(), number);
    return Index{number};
  };
  const VectorEntry entry{name.substr(0, open), number_after(open) - 1, number_after(space)};
  if (entry.place < 0 || entry.place >= entry.length || entry.name() != name) return {};
  return entry;
}

std::vector<Index> entries_of(const std::vector<Heading>& headings, std::string_view vector) {
  std::vector<Index> columns;
  for (Index column = 0; column < std::ssize(headings); ++column) {
    const auto entry = VectorEntry::named(headings[column].name);
    if (entry && entry->vector == vector) columns.push_back(column);
  }
  return columns;
}

}  // namespace ridgeback::table
