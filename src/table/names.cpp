#include "table/names.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/cells/meaning.hpp"
#include "table/cells/unicode.hpp"
#include "table/vectors.hpp"

namespace ridgeback::table {
namespace {

using report::join;
using report::quote;

/// Splits at commas outside quotes, and drops the quotes and the padding.
std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> items(1);
  bool is_quoted = false;
  for (const char c : list) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (c == ',' && !is_quoted) {
      items.emplace_back();
    } else if (c != ' ' || !items.back().empty()) {
      items.back() += c;
    }
  }
  for (std::string& item : items) item.erase(item.find_last_not_of(' ') + 1);
  return items;
}

/// Levenshtein's distance, ignoring case, between the starts of two names.
std::size_t distance(std::string_view from, std::string_view to) {
  constexpr std::size_t compared = 64;
  to = to.substr(0, compared);
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const unsigned char letter : from.substr(0, compared)) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const auto other = static_cast<unsigned char>(to[j - 1]);
      const std::size_t replaced = diagonal + (std::tolower(letter) == std::tolower(other) ? 0 : 1);
      diagonal = costs[j];
      costs[j] = std::min({replaced, costs[j] + 1, costs[j - 1] + 1});
    }
  }
  return costs.back();
}

}  // namespace

std::string option(const CellOptions& options, std::string_view name, std::string_view value) {
  const bool is_bare = std::ranges::all_of(value, [](unsigned char c) { return std::isalnum(c); });
  if (options.names_flags) {
    return join("--", name, value.empty() ? "" : " ", is_bare ? std::string(value) : quote(value));
  }
  std::string keyword(name);
  std::ranges::replace(keyword, '-', '_');
  return join(keyword, "=", value.empty() ? "" : quote(value));
}

std::string read_option(const CellOptions& options, std::string_view column, std::string_view how) {
  if (!options.names_flags) return join("read={", quote(column), ": ", quote(how), "}");
  const std::string value = join(column, "=", how);
  const bool is_bare = std::ranges::all_of(value, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("=_-:.").find(char(c)) != std::string_view::npos;
  });
  return "--read " + (is_bare ? value : quote(value));
}

Readings readings_given(const Source& source, const CellOptions& options) {
  if (options.read.empty()) return {};
  const Names names(source);
  Readings readings;
  for (const auto& [name, how] : options.read) {
    const std::optional<Reading> reading = Reading::named(how);
    if (!reading) {
      throw InvalidInput(
          read_option(options, name, how), " is no way to read a column\nhint: give ",
          "number, amount, decimal-point, decimal-comma, duration, mm:ss, text, date, ",
          "or a date's pattern with a year, such as %d/%m/%Y or %m/%d/%y from 1930");
    }
    for (const Index column : names.select({name}, option(options, "read")))
      readings[source.headings()[column].name] = *reading;
  }
  return readings;
}

std::string describe(const Source& source, Place place, Index column) {
  return join(source.describe(place), ", column ", column + 1,
              source.has_names() ? join(" (", quote(source.headings()[column].name), ")") : "");
}

Names::Names(const Source& source) : source_(source) {
  for (const Heading& heading : source.headings())
    positions_.emplace(heading.name, &heading - source.headings().data());
}

Index Names::named(const std::string& name, std::string_view wanted_by) const {
  const auto found = positions_.find(name);
  if (found != positions_.end()) return found->second;
  throw InvalidInput(source_.name(), " has no column ", quote(name), ", which ", wanted_by,
                     " asks for\nhint: ", advice_on_unknown(name));
}

Index Names::matching(const std::string& name, std::string_view wanted_by) const {
  if (has(name)) return named(name, wanted_by);
  if (folded_.empty()) {
    for (const auto& [other, position] : positions_) folded_.emplace(folded(other), position);
  }
  const std::string key = folded(name);
  return folded_.count(key) == 1 ? folded_.find(key)->second : named(name, wanted_by);
}

std::string Names::advice_on_unknown(const std::string& name) const {
  if (std::string advice = source_.advice_on_names(); !advice.empty()) return advice;
  const std::vector<Heading>& headings = source_.headings();
  if (headings.empty()) return "it has no columns at all";
  if (const auto entry = VectorEntry::named(name)) {
    if (const auto found = entries_of(headings, entry->vector); !found.empty())
      return join("its vectors have ", report::counted(std::ssize(found), "number"),
                  "; give those of ", entry->length);
  }
  if (plain_number(name) || !source_.has_names())
    return join("positions run from 1 to ", headings.size());
  const auto distance_to = [&](const Heading& other) { return distance(name, other.name); };
  const Heading nearest = std::ranges::min(headings, {}, distance_to);
  if (2 * distance_to(nearest) <= name.size()) return "did you mean " + quote(nearest.name) + "?";
  std::vector<std::string> all;
  all.reserve(headings.size());
  for (const Heading& heading : headings) all.push_back(quote(heading.name));
  return join("the nearest name is ", quote(nearest.name), "; the header has ",
              report::listed(all, 12));
}

std::vector<Index> Names::select(const std::vector<std::string>& arguments,
                                 std::string_view wanted_by) const {
  std::vector<Index> columns;
  for (const std::string& argument : arguments) {
    for (const std::string& item : has(argument) ? std::vector{argument} : split_list(argument)) {
      const auto entries = has(item) ? std::vector<Index>() : entries_of(source_.headings(), item);
      columns.insert(columns.end(), entries.begin(), entries.end());
      if (!entries.empty()) continue;
      Index position = 0;
      const char* last = item.data() + item.size();
      const bool is_position = std::from_chars(item.data(), last, position).ptr == last &&
                               position >= 1 && position <= std::ssize(source_.headings());
      columns.push_back(is_position && !has(item) ? position - 1 : matching(item, wanted_by));
    }
  }
  return columns;
}

Index Names::select_one(const std::string& argument, std::string_view wanted_by) const {
  const std::vector<Index> columns = select({argument}, wanted_by);
  if (columns.size() != 1) throw InvalidInput("", wanted_by, " takes one column, not a list");
  return columns[0];
}

std::vector<std::string> names_among(const std::vector<std::string>& arguments) {
  std::vector<std::string> names;
  for (const std::string& argument : arguments) {
    const std::vector<std::string> items = split_list(argument);
    const std::size_t before = names.size();
    for (const std::string& item : items) {
      if (!item.empty()) names.push_back(item);
    }
    if (items.size() > 1 && names.size() > before) names.push_back(argument);
  }
  return names;
}

}  // namespace ridgeback::table
