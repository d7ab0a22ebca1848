#include "io/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/cells.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

constexpr std::size_t most_columns = 1'000'000;
constexpr std::size_t most_sampled_rows = 50;

struct Row {
  Line line;
  std::vector<std::string> cells;
};

/// The first rows, as one delimiter would cut them.
struct Sample {
  char delimiter;
  std::vector<Row> rows;
  std::size_t usual_width = 0;
  std::size_t rows_of_usual_width = 0;
};

bool is_number(const std::string& cell) { return parse_number(cell).has_value(); }
bool is_text(const std::string& cell) { return !is_number(cell) && !is_missing(cell); }

Sample take_sample(const BlockReader& reader, char delimiter) {
  Sample sample{delimiter};
  std::map<std::size_t, std::size_t> rows_by_width;
  RecordScanner scanner(reader.ahead(), delimiter, reader.is_last(), reader.line());
  for (Record record{}; sample.rows.size() < most_sampled_rows && scanner.next(record);) {
    if (is_empty_row(record.text)) continue;
    sample.rows.push_back({record.line, split_cells(record.text, delimiter, most_columns + 1)});
    const std::size_t width = sample.rows.back().cells.size();
    if (++rows_by_width[width] >= sample.rows_of_usual_width) {
      sample.usual_width = width;
      sample.rows_of_usual_width = rows_by_width[width];
    }
  }
  return sample;
}

/// By the delimiter that cuts the most rows alike, and then the most into numbers only. The comma
/// loses a tie, as it also occurs inside numbers and text.
Sample best_sample(const BlockReader& reader, const ReadOptions& options) {
  Sample best = take_sample(reader, options.delimiter.value_or(','));
  if (options.delimiter) return best;
  const auto score = [](const Sample& sample) {
    const auto is_numeric = [](const Row& row) {
      return std::ranges::all_of(row.cells, is_number);
    };
    return std::pair(sample.usual_width > 1 ? sample.rows_of_usual_width : 0,
                     std::ranges::count_if(sample.rows, is_numeric));
  };
  for (const char delimiter : {';', '\t'}) {
    Sample sample = take_sample(reader, delimiter);
    if (sample.usual_width > 1 && score(sample) >= score(best)) best = std::move(sample);
  }
  return best;
}

/// Not counting empty cells at the end.
std::size_t filled_width(const Row& row) {
  const auto last = std::find_if_not(row.cells.rbegin(), row.cells.rend(),
                                     [](const std::string& cell) { return cell.empty(); });
  return row.cells.rend() - last;
}

void require_text(const BlockReader& reader) {
  const std::string_view start = reader.ahead().substr(0, 16);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw InvalidInput(reader.name(), " is UTF-16 text\nhint: save it as UTF-8, or pipe it ",
                       "through: iconv -f UTF-16 -t UTF-8");
  }
  if (std::ranges::any_of(start, [](unsigned char c) { return c < '\t'; })) {
    throw InvalidInput(reader.name(), " is not UTF-8 text; it may be compressed, a workbook or ",
                       "in another encoding\nhint: unpack it, or save it as CSV in UTF-8");
  }
}

/// Refuses a title, a comment or a second header, which would pass for the header or for data.
void require_table_at_top(const Sample& sample, const std::string& file) {
  const std::vector<Row>& rows = sample.rows;
  const auto data = std::ranges::find_if(rows, [&](const Row& row) {
    return row.cells.size() == sample.usual_width && std::ranges::any_of(row.cells, is_number);
  });
  if (data == rows.end() || data - rows.begin() < 2 || sample.usual_width < 2) return;
  const Row& above = data[-1];
  // A row with the data's own text in it is data, whose faults are told cell by cell.
  if (std::ranges::count_if(above.cells, is_text) <= std::ranges::count_if(data->cells, is_text) ||
      above.cells.size() != sample.usual_width) {
    return;
  }
  throw InvalidInput(file, ", line ", above.line, ": found no number in the row that starts with ",
                     quote(above.cells[0]), ", and more text above it on line ", rows[0].line,
                     "\nhint: if it is the header, pass over the title with --skip ",
                     above.line - 1, "; if it is a second header or a row of units, remove it");
}

bool has_expected_names(const Row& first, const std::vector<std::string>& expected) {
  const std::set<std::string_view> cells(first.cells.begin(), first.cells.end());
  const auto is_present = [&](const std::string& name) { return cells.contains(name); };
  const auto is_proof = [&](const std::string& name) { return is_present(name) && is_text(name); };
  return std::ranges::any_of(expected, is_proof) ||
         (!expected.empty() && std::ranges::all_of(expected, is_present));
}

/// 0, 1, 2, … above fractions: pandas' names for columns that have none.
bool is_numbering(const Sample& sample) {
  const std::vector<std::string>& cells = sample.rows[0].cells;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (cells[column] != std::to_string(column)) return false;
  }
  const auto has_point = [](const std::string& cell) { return cell.find('.') != cell.npos; };
  return cells.size() >= 3 && sample.rows.size() > 1 &&
         std::ranges::all_of(sample.rows[1].cells, has_point);
}

/// A header has text above the numbers; a row of data has numbers there.
bool starts_with_header(const Sample& sample, const std::string& file) {
  const Row& first = sample.rows[0];
  const auto number = std::ranges::find_if(first.cells, is_number);
  if (number == first.cells.end()) return true;
  constexpr const char* hint =
      "\nhint: pass --header if this line names the columns, or --no-header if it is data";
  if (is_numbering(sample)) {
    throw InvalidInput(file, ", line ", first.line, ": 0, 1, 2, … may be names or numbers", hint);
  }
  for (std::size_t column = 0; column < first.cells.size(); ++column) {
    const auto has_number = [&](const Row& row) {
      return column < row.cells.size() && is_number(row.cells[column]);
    };
    if (is_text(first.cells[column]) && std::ranges::any_of(sample.rows, has_number)) {
      throw InvalidInput(file, ", line ", first.line, ", column ", column + 1, ": found the text ",
                         quote(first.cells[column]), " in a line that also has the number ",
                         *number, hint);
    }
  }
  return false;
}

/// The first row's width, less the columns at its end that are empty all the way down.
std::size_t table_width(const Sample& sample, const std::string& file) {
  const Row& first = sample.rows[0];
  if (first.cells.size() > most_columns) {
    throw InvalidInput(file, " has more than ", counted(most_columns, "column"),
                       ", which is the limit\nhint: put each observation on a line of its own");
  }
  std::size_t width = 0;
  for (const Row& row : sample.rows) width = std::max(width, filled_width(row));
  if (width > first.cells.size() && sample.usual_width > first.cells.size() &&
      sample.rows_of_usual_width > 1) {
    const Row& usual = *std::ranges::find(sample.rows, sample.usual_width,
                                          [](const Row& row) { return row.cells.size(); });
    throw InvalidInput(file, ", line ", first.line, ": found ",
                       counted(std::ssize(first.cells), "cell"), ", but line ", usual.line,
                       " and most others have ", sample.usual_width,
                       "\nhint: pass over a title with --skip ", usual.line - 1,
                       "; give row names a cell in the header; write numbers without commas");
  }
  return std::min(width, first.cells.size());
}

}  // namespace

Layout detect_layout(BlockReader& reader, const ReadOptions& options) {
  const std::string& file = reader.name();
  require_text(reader);
  Sample sample = best_sample(reader, options);
  while (sample.rows.size() < 2 && !reader.is_last()) {
    reader.look_further();
    sample = best_sample(reader, options);
  }
  if (sample.rows.empty()) {
    for (Block block; reader.next(sample.delimiter, block);) {  // Reports an unclosed quote.
    }
    throw InvalidInput(file, " has no rows\nhint: give a table with one observation a line");
  }
  require_table_at_top(sample, file);

  const Row& first = sample.rows[0];
  Layout layout{.delimiter = sample.delimiter, .first_line = first.line};
  layout.names.resize(table_width(sample, file));
  layout.has_header = options.has_header ? *options.has_header
                                         : has_expected_names(first, options.expected_names) ||
                                               starts_with_header(sample, file);
  layout.has_row_names = layout.has_header && first.cells[0].empty();
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    const std::string& cell = first.cells[column];
    const bool is_named = layout.has_header && !cell.empty();
    layout.names[column] = is_named ? cell : fmt::format("column{}", column + 1);
    if (is_named && !is_utf8(cell)) {
      throw InvalidInput(file, ", line ", first.line, ", column ", column + 1, ": the name ",
                         quote(cell), " is not UTF-8\nhint: save the file as UTF-8, or pipe it ",
                         "through, for example: iconv -f WINDOWS-1252 -t UTF-8");
    }
  }
  return layout;
}

}  // namespace ridgeback::io
