#include "table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>

#include "io/cells.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

io::ReadOptions read_options(const TableArguments& arguments, std::vector<std::string> expected) {
  io::ReadOptions options{.skipped_lines = arguments.skipped_lines,
                          .expected_names = std::move(expected)};
  const std::string& delimiter = arguments.delimiter;
  if (delimiter == "tab" || delimiter == "\\t") {
    options.delimiter = '\t';
  } else if (delimiter.size() == 1 && delimiter.find_first_of(",;\t|: ") == 0) {
    options.delimiter = delimiter[0];
  } else if (!delimiter.empty()) {
    throw InvalidInput("--delimiter is ", io::quote(delimiter),
                       "\nhint: give one of , ; | : or a space, or the word tab");
  }
  if (arguments.header || arguments.no_header) options.has_header = arguments.header;
  return options;
}

std::vector<std::string> split_list(const std::string& list) {
  return io::split_cells(list, ',', list.size() + 1);
}

/// Levenshtein's distance, ignoring case, between the starts of two names.
std::size_t distance(std::string_view from, std::string_view to) {
  constexpr std::size_t compared = 64;
  const std::string a = io::lower_case(from.substr(0, compared));
  const std::string b = io::lower_case(to.substr(0, compared));
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = costs[j];
      costs[j] = std::min({replaced, costs[j] + 1, costs[j - 1] + 1});
    }
  }
  return costs.back();
}

}  // namespace

void TableArguments::declare(Command& command) {
  command.section("READING THE TABLE");
  command.option("--ignore", "COLUMN", ignored, "Leave a column out. May be repeated.");
  command.option("--delimiter", "CHAR", delimiter,
                 "What separates cells. Default: comma, semicolon or tab, as found.");
  command.flag("--header", header, "The first row has names, even if they look like numbers.");
  command.flag("--no-header", no_header, "The first row is data.");
  command.option("--skip", "N", skipped_lines, 0, std::numeric_limits<int>::max(),
                 "Pass over N lines at the top, such as a title.");
  command.forbid_together("--header", "--no-header");
  command.section("OPTIONS");
  command.option("--threads", "N", threads, 0, 1024, "Default: every core.");
  command.choice("--device", device, {"cpu", "cuda"}, "Where to compute. Default: cpu.");
}

Table::Table(const TableArguments& arguments, std::vector<std::string> expected_names)
    : arguments_(arguments),
      file_(arguments.file, read_options(arguments, std::move(expected_names))) {
  for (Index column = 0; column < std::ssize(layout().names); ++column) {
    positions_[layout().names[column]].push_back(column);
  }
}

Index Table::named(const std::string& name, std::string_view wanted_by) const {
  const auto found = positions_.find(name);
  if (found == positions_.end()) {
    throw InvalidInput(this->name(), " has no column ", io::quote(name), ", which ", wanted_by,
                       " asks for\nhint: ", advice_on_unknown(name));
  }
  const std::vector<Index>& columns = found->second;
  if (columns.size() > 1) {
    throw InvalidInput(this->name(), ": columns ", columns[0] + 1, " and ", columns[1] + 1,
                       " are both named ", io::quote(name), "\nhint: rename one of them");
  }
  return columns[0];
}

std::string Table::advice_on_unknown(const std::string& name) const {
  const std::vector<std::string>& names = layout().names;
  if (names.size() == 1 && names[0].find_first_of(" |:,;") != std::string::npos) {
    return fmt::format("its only column is {}; if that is several, name the --delimiter",
                       io::quote(names[0]));
  }
  if (!layout().has_header) {
    return fmt::format(
        "line {} was read as data, so columns go by position, 1 to {}; pass "
        "--header if that line has the names",
        layout().first_line, names.size());
  }
  if (io::parse_number(name)) return fmt::format("positions run from 1 to {}", names.size());
  const auto distance_to = [&](const std::string& other) { return distance(name, other); };
  const std::string nearest = std::ranges::min(names, {}, distance_to);
  if (2 * distance_to(nearest) <= name.size()) return "did you mean " + io::quote(nearest) + "?";
  constexpr std::size_t most_listed = 12;
  std::string advice = "the nearest name is " + io::quote(nearest) + "; the header has";
  for (std::size_t column = 0; column < std::min(names.size(), most_listed); ++column) {
    advice += (column == 0 ? " " : ", ") + io::quote(names[column]);
  }
  return advice + (names.size() > most_listed ? ", …" : "");
}

Index Table::named_or_numbered(const std::string& text, std::string_view flag) const {
  Index position = 0;
  const char* last = text.data() + text.size();
  const bool is_position = std::from_chars(text.data(), last, position).ptr == last &&
                           position >= 1 && position <= std::ssize(layout().names);
  return is_position && !has(text) ? position - 1 : named(text, flag);
}

std::vector<Index> Table::select(const std::vector<std::string>& arguments,
                                 std::string_view flag) const {
  std::vector<Index> columns;
  for (const std::string& argument : arguments) {
    for (const std::string& item : has(argument) ? std::vector{argument} : split_list(argument)) {
      columns.push_back(named_or_numbered(item, flag));
    }
  }
  return columns;
}

std::vector<Index> Table::ignored() const { return select(arguments_.ignored, "--ignore"); }

std::vector<Index> Table::remaining(const std::vector<Index>& taken) const {
  std::vector<bool> is_out(layout().names.size());
  for (const Index column : taken) is_out[column] = true;
  for (const Index column : ignored()) is_out[column] = true;
  if (layout().has_row_names && !is_out[0]) {
    is_out[0] = true;
    tell("note", "column 1 has no name, so it is taken for row names and left out");
  }
  std::vector<Index> columns;
  for (Index column = 0; column < std::ssize(is_out); ++column) {
    if (!is_out[column]) columns.push_back(column);
  }
  return columns;
}

std::vector<std::string> Table::names_of(const std::vector<Index>& columns) const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Index column : columns) {
    names.push_back(layout().names[named(layout().names[column], "the fit")]);
  }
  return names;
}

Array Table::read(const io::ColumnRequest& request) { return file_.read(request, execution()); }

std::vector<std::string> names_among(const std::vector<std::string>& arguments) {
  std::vector<std::string> names;
  for (const std::string& argument : arguments) {
    for (const std::string& item : split_list(argument)) {
      if (!item.empty() && !io::parse_number(item)) names.push_back(item);
    }
  }
  return names;
}

}  // namespace ridgeback::cli
