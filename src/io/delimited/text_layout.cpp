#include "io/delimited/text_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "io/delimited/decimal_mark.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "table/headings.hpp"

namespace ridgeback::io {
namespace {

constexpr std::size_t first_look = 128 << 10;
constexpr Index most_sampled_rows = 1000;
constexpr std::size_t none = std::string_view::npos;

void require_text(Input& input) {
  const std::string_view start = input.peek(64);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw InvalidInput(input.name(), " starts as UTF-16 text does\nhint: pass --encoding utf-16");
  }
  if (16 * std::ranges::count_if(start, [](unsigned char c) { return c < '\t'; }) >
      std::ssize(start)) {
    throw InvalidInput(input.name(), " is not UTF-8 text\nhint: name its --encoding or its ",
                       "--format; unpack it first if it is an archive");
  }
}

Index count_lines(std::string_view text) {
  Index lines = 0;
  for (; !text.empty(); ++lines) text.remove_prefix(line_length(text));
  return lines;
}

/// Consumes a byte-order mark, Excel's "sep=;" and the lines that the user skips.
Index pass_over_top(Input& input, OpenOptions& options) {
  while (input.peek(3) == byte_order_mark) input.skip(3);
  Index line = 1;
  const std::string_view top = input.peek(64);
  const std::string_view declared = top.substr(top.starts_with('"') ? 1 : 0);
  if (declared.size() > 5 && lower_case(declared.substr(0, 4)) == "sep=" &&
      declared.substr(5).find_first_of("\"\r\n") == 0) {
    if (!options.delimiter) options.delimiter = declared[4];
    input.skip(line_length(top));
    ++line;
  }
  for (std::size_t passed = 0; line <= options.skipped_lines.value_or(0) && !input.exhausted();) {
    constexpr std::size_t step = 256;
    const std::size_t length = line_length(input.peek(step + 1));
    input.skip(length > step ? step - 1 : length);
    passed = length > step ? passed + step : 0;
    if (passed > longest_row) fail_endless_row(input.name(), line, false);
    if (length <= step) ++line;
  }
  return line;
}

/// The first rows that are not empty, as one dialect would cut them.
struct Sample {
  Dialect dialect;
  std::vector<TextRow> rows;
  Index size = 0;  // Of most rows.
  Index rows_of_size = 0;
  Index malformed_cells = 0;
  bool has_names = false;  // Of those that the user expects.
  double merit = 0;        // Up to 1 for each row of that size, and twice that with the names.
};

/// How much a cell speaks for the delimiter that cut it out.
double merit_of(const Unquoted& cell, char delimiter) {
  if (cell.is_quoted) return 1;
  if (cell.text.find_first_of("\t;\"") != none) return 0;
  const Look look = look_of(cell.text);
  if (look == Look::value) return std::ranges::count(cell.text, ',') > 1 ? 0.5 : 1;
  if (look == Look::gap) return 0.75;
  const std::string_view text = cell.text;
  const std::size_t run = text.find(delimiter == ' ' ? " " : "  ");
  if (run != none && look_of(text.substr(0, run)) == Look::value) return 0;  // Several numbers.
  return cell.text.find_first_of(delimiter == ' ' ? ",|" : "|") == none ? 0.5 : 0.1;
}

Sample take_sample(ScannedText& text, Dialect dialect, Index first_line,
                   const OpenOptions& options) {
  Sample sample{dialect};
  std::vector<double> merits;
  text.scan(0, none, dialect);
  for (const ScannedText::Record& record : text.records()) {
    TextRow row{first_line + record.line};
    if (std::ssize(sample.rows) == most_sampled_rows || row.line > options.last_line) break;
    double merit = 0;
    const std::size_t cells = std::min<std::size_t>(record.cells, table::most_columns + 1);
    row.cells.reserve(cells);
    for (std::size_t column = 0; column < cells; ++column) {
      Unquoted cell = unquote(text.cell(record, column), dialect);
      merit += merit_of(cell, dialect.delimiter) / static_cast<double>(cells);
      sample.malformed_cells += cell.is_malformed ? 1 : 0;
      row.cells.push_back(std::move(cell.text));
    }
    if (row.filled_width() == 0 && std::ssize(row.cells) <= table::most_columns) continue;
    sample.rows.push_back(std::move(row));
    merits.push_back(merit);
    if (std::ssize(sample.rows.back().cells) > table::most_columns) break;
  }
  sample.size = usual_size(sample.rows);
  const std::unordered_set<std::string_view> expected(options.expected_names.begin(),
                                                      options.expected_names.end());
  const auto is_expected = [&](const std::string& cell) {
    return expected.contains(cell) && look_of(cell) == Look::text;
  };
  for (std::size_t at = 0; at < sample.rows.size(); ++at) {
    const TextRow& row = sample.rows[at];
    if (sample.rows_of_size < 10 && std::abs(row.size() - sample.size) <= 1) {
      sample.has_names = sample.has_names || std::ranges::any_of(row.cells, is_expected);
    }
    if (row.size() != sample.size) continue;
    ++sample.rows_of_size;
    sample.merit += merits[at];
  }
  if (sample.has_names) sample.merit *= 2;
  if (sample.size < 2) sample.merit = 0;
  return sample;
}

/// Blanks also occur inside text, so they have to do clearly better than another delimiter.
bool beats(const Sample& words, const Sample& best) {
  if (words.merit == 0) return false;
  if (best.size > 1)
    return words.merit > (words.rows_of_size > best.rows_of_size ? 1 : 1.5) * best.merit;
  const bool is_clean = words.merit > 0.8 * static_cast<double>(words.rows_of_size);
  const bool is_one_name = !words.has_names && best.has_names;
  return !is_one_name && (is_clean || 2 * words.rows_of_size > std::ssize(words.rows));
}

/// By the delimiter that cuts the most rows alike and into clean cells. The comma loses a tie, as
/// it also occurs inside numbers.
Sample best_sample(ScannedText& text, Index first_line, const OpenOptions& options) {
  const auto has = [&](std::string_view part) { return text.text().find(part) != none; };
  const auto cut_at = [&](char delimiter) {
    Sample sample = take_sample(text, {delimiter}, first_line, options);
    if (sample.malformed_cells > 0 && has("\\\"")) {
      Sample other =
          take_sample(text, {.delimiter = delimiter, .escapes_quotes = true}, first_line, options);
      if (other.malformed_cells < sample.malformed_cells) sample = std::move(other);
    }
    if (delimiter == ' ' && sample.rows_of_size < std::ssize(sample.rows) && has("  ")) {
      Sample other =
          take_sample(text, {.delimiter = ' ', .keeps_single_spaces = true}, first_line, options);
      if (other.merit > 0.8 * sample.merit && other.rows_of_size > sample.rows_of_size) {
        sample = std::move(other);
      }
    }
    return sample;
  };
  Sample best = cut_at(options.delimiter.value_or(','));
  if (options.delimiter) return best;
  const bool is_one_number = options.decimal_mark == ',' && best.size == 2 && !has("\"");
  if (is_one_number) best = cut_at(';');
  for (const char delimiter : {'|', ';', '\t'}) {
    if (!has({&delimiter, 1})) continue;
    Sample sample = cut_at(delimiter);
    if (sample.merit > 0 && sample.merit >= best.merit) best = std::move(sample);
  }
  if (has(" ") || has("\t")) {
    Sample words = cut_at(' ');
    if (beats(words, best)) best = std::move(words);
  }
  return best;
}

void require_within_limits(const Sample& sample, const std::string& file) {
  for (const TextRow& row : sample.rows) {
    table::require_few_columns(row.size(), file);
    for (Index column = 0; column < row.size(); ++column) {
      if (std::ssize(row.cells[column]) > table::longest_cell)
        fail_long_cell(file, row.line, column);
    }
  }
}

/// Enough text for 30 lines, or for three if they are very long. Returns whether it is all there
/// is.
bool look_ahead(Input& input, ScannedText& text, std::size_t& size) {
  for (;; size *= 2) {
    const std::string_view ahead = input.peek(size);
    const bool is_all = ahead.size() < size;
    const Index lines = count_lines(ahead);
    if (is_all || lines > (size < 1 << 20 ? 30 : 3) || size >= (lines > 1 ? 2 : 1) * longest_row) {
      ahead.copy(text.resize(ahead.size()), ahead.size());
      if (is_all) text.end_last_line();
      return is_all;
    }
  }
}

}  // namespace

TextLayout detect_layout(Input& input, const OpenOptions& given) {
  const std::string& file = input.name();
  OpenOptions options = given;
  require_text(input);
  const Index first_line = pass_over_top(input, options);

  const unsigned char delimiter = options.delimiter.value_or(',');
  if (delimiter > 127 || delimiter == '"' || delimiter == '\n' || delimiter == '\r' ||
      std::isalnum(delimiter) != 0) {
    throw InvalidInput(file, ": ", quote(std::string(1, *options.delimiter)),
                       " cannot separate cells\n",
                       "hint: give a --delimiter that is no letter, digit, quote or line end");
  }

  ScannedText text;
  Sample sample;
  for (std::size_t size = first_look;; size *= 2) {
    const bool is_all = look_ahead(input, text, size);
    sample = best_sample(text, first_line, options);
    require_within_limits(sample, file);
    const bool is_complete = text.scan(0, none, sample.dialect);
    if (sample.rows.size() >= 3 || (is_all && is_complete) ||
        first_line + static_cast<Index>(text.lines()) > options.last_line) {
      break;
    }
    if (is_all || size >= longest_row) {
      if (sample.rows.size() == 2) break;
      fail_endless_row(file, first_line + static_cast<Index>(text.lines()), is_all);
    }
  }
  require_utf8(text.text().substr(0, text.end()), file, first_line);

  TextLayout layout{.dialect = sample.dialect,
                    .decimal_mark = options.decimal_mark,
                    .last_line = options.last_line};
  options.delimiter = sample.dialect.delimiter;
  layout.header = find_header(sample.rows, options, file);
  // One name above 1,5 and 2,5: row names, or a single column with decimal commas.
  const TextRow& last = sample.rows.back();
  const auto is_digits = [](const std::string& cell) {
    return cell.find_first_not_of("-0123456789") == none;
  };
  if (!given.delimiter && !given.decimal_mark && sample.dialect.delimiter == ',' &&
      sample.size == 2 && sample.rows[0].size() == 1 && layout.header.line == sample.rows[0].line &&
      text.text().find('"') == none && std::ranges::all_of(last.cells, is_digits)) {
    throw InvalidInput(file, ", line ", last.line,
                       ": under a single name, the comma may be a decimal ",
                       "mark or follow a row's name\nhint: pass --decimal , or --delimiter ,");
  }
  const std::string& last_cell = sample.rows.back().cells[0];
  if (sample.size == 1 && (look_of(last_cell) == Look::text || last_cell.find(':') != none)) {
    layout.header.advice_on_names = fmt::format(
        "it has one column, with cells such as {}; if that is several, name the --delimiter",
        quote(last_cell));
  }
  layout.row_bytes = text.end() / text.records().size();
  layout.data = {input.position() + text.end(), first_line + static_cast<Index>(text.lines())};
  for (const ScannedText::Record& record : text.records()) {
    const Index line = first_line + record.line;
    if (line == layout.header.line) layout.header_text = text.text(record);
    if (line < layout.header.first_data_line) continue;
    layout.data = {input.position() + record.begin, line};
    break;
  }
  if (!layout.decimal_mark) {
    std::erase_if(sample.rows, [&](const TextRow& row) {
      return row.line < layout.data.line || row.size() != sample.size;
    });
    layout.decimal_mark =
        find_decimal_mark(sample.rows, sample.dialect.delimiter, options.usual_mark, file);
  }
  return layout;
}

void fail_endless_row(const std::string& file, Index line, bool file_has_ended) {
  if (file_has_ended) {
    throw InvalidInput(file, ", line ", line, ": a quote opens and is never closed\n",
                       "hint: close it; inside quotes, write a quote twice");
  }
  throw InvalidInput(file, ", line ", line, ": no row ends within ", longest_row >> 20,
                     " MiB, which is the limit\nhint: look for a quote that is never closed");
}

void fail_long_cell(const std::string& file, Index line, Index column) {
  throw InvalidInput(file, ", line ", line, ", column ", column + 1, ": the cell is longer than ",
                     table::longest_cell >> 20, " MiB, which is the limit\nhint: shorten it, or ",
                     "look for a quote that is closed too late");
}

void require_utf8(std::string_view text, const std::string& file, Index line) {
  const std::size_t valid = utf8_prefix(text);
  if (valid == text.size()) return;
  const std::size_t start =
      std::max(text.find_last_of("\r\n", valid) + 1, valid - std::min<std::size_t>(valid, 20));
  const std::string_view around = text.substr(start, valid - start + 10);
  throw InvalidInput(file, ", line ", line + count_lines(text.substr(0, valid + 1)) - 1,
                     ": the text is not UTF-8 at ",
                     quote(around.substr(0, around.find_first_of("\r\n"))),
                     "\nhint: name its encoding, as in --encoding windows-1252");
}

}  // namespace ridgeback::io
