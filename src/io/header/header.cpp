#include "io/header/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "io/header/interruptions.hpp"
#include "io/header/outline.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "table/headings.hpp"

namespace ridgeback::io {
namespace {

bool is_in_apostrophes(const std::string& cell) {
  return cell.size() > 2 && cell.front() == '\'' && cell.back() == '\'';
}

/// The names in the "@attribute" lines of an ARFF file, and how many rows end with "@data".
std::pair<std::vector<std::string>, Index> declared_names(std::span<const TextRow> rows) {
  std::vector<std::string> names;
  for (const TextRow& row : rows) {
    if (!row.cells[0].starts_with('@')) continue;
    const std::string text = row.joined(), lower = lower_case(text);
    if (lower.starts_with("@data")) return {names, &row - rows.data() + 1};
    const std::size_t first = text.find_first_not_of(" \t", std::size("@attribute"));
    if (!lower.starts_with("@attribute") || first == text.npos) continue;
    const bool is_quoted = text[first] == '\'' || text[first] == '"';
    const std::string rest = text.substr(is_quoted ? first + 1 : first);
    names.push_back(
        rest.substr(0, is_quoted ? rest.find(text[first]) : rest.find_first_of(" \t{")));
  }
  return {};
}

class HeaderFinder {
 public:
  HeaderFinder(std::span<const TextRow> rows, const OpenOptions& options, const std::string& file)
      : rows_(rows),
        options_(options),
        file_(file),
        expected_(options.expected_names.begin(), options.expected_names.end()),
        outline_(rows) {}

  Header find() {
    const std::span all = rows_;
    const TextRow& first = rows_[0];
    header_.headings.resize(outline_.width);
    if (!take_declared_names()) take_table();
    header_.holds_values = outline_.holds_values;
    header_.holds_values.resize(header_.headings.size());
    header_.remember(all);
    if (rows_[0].line > first.line) {
      header_.notes.insert(header_.notes.begin(),
                           fmt::format("the table starts on line {}, below {}", rows_[0].line,
                                       quote(first.joined())));
    }
    return std::move(header_);
  }

 private:
  [[nodiscard]] bool has_words() const { return options_.delimiter == ' '; }

  bool take_declared_names() {
    const auto [names, count] = declared_names(rows_);
    if (std::ssize(names) != outline_.width || count == std::ssize(rows_)) return false;
    for (Index column = 0; column < outline_.width; ++column)
      header_.headings[column].name = names[column];
    header_.line = rows_[count - 1].line;
    rows_ = rows_.subspan(count);
    header_.first_data_line = rows_[0].line;
    complete_names(header_.headings, header_.notes);
    return true;
  }

  /// Leaves the header, or else the first row of data, first among the rows.
  void take_table() {
    const TextRow* const top = rows_.data();
    if (has_words() && !options_.skipped_lines) drop_sentences();
    const std::optional<Index> names = options_.has_header == false ? std::nullopt : best_names();
    const auto fits = [&](const TextRow& row) { return outline_.fits(row); };
    const auto start = names ? rows_.begin() + *names : std::ranges::find_if(rows_, fits);
    if (start != rows_.end()) require_no_table({top, &*start}, *start);
    rows_ = rows_.subspan(names ? *names : count_titles());
    if (names || (options_.has_header
                      ? *options_.has_header
                      : starts_with_names(rows_, outline_, expected_, file_, header_.notes))) {
      return take_names();
    }
    table::make_names_distinct(header_.headings);
    header_.first_data_line = rows_[0].line;
    header_.advice_on_names = fmt::format(
        "line {} was read as data, so columns go by position, 1 to {}; pass --header if that line "
        "has the names",
        rows_[0].line, outline_.width);
  }

  /// A shorter table of another shape must not pass for titles, unless the user's names say which
  /// of the two is meant.
  void require_no_table(std::span<const TextRow> above, const TextRow& start) const {
    const auto values = [](const TextRow& row) {
      return std::ranges::count(row.cells, Look::value, look_of);
    };
    for (auto names = above.begin(); names != above.end(); ++names) {
      const Index matched = matches(*names);
      if (values(*names) > 0 || matched < std::max(matches(start), Index{has_words()})) continue;
      const auto end = std::find_if(names + 1, above.end(), [&](const TextRow& row) {
        return row.filled_width() != names->filled_width() || values(row) < (matched > 0 ? 1 : 2);
      });
      if (end - names > 3) fail_second_table(file_, end[-1].line, start.line);
    }
  }

  /// Where blanks separate cells, a sentence may have as many words as the table has columns. So
  /// the table starts no higher than the last sentence that does not, or its header is at fault.
  void drop_sentences() {
    const auto are_data = [&](const TextRow& row, const TextRow& next) {
      return outline_.is_data(row) && outline_.is_data(next);
    };
    const auto data = std::ranges::adjacent_find(rows_, are_data);
    if (data == rows_.end()) return;
    for (Index at = data - rows_.begin() - 1; at > 0; --at) {
      const TextRow& row = rows_[at];
      if (outline_.fits(as_names(row))) {
        if (matches(row) > 0) return;
      } else if (!row.is_rule() && !is_broken_row(row)) {
        const bool is_in_table =
            matches(as_names(rows_[at - 1])) > 0 && outline_.fits(as_names(rows_[at - 1]));
        if (!is_in_table) rows_ = rows_.subspan(at);
        return;
      }
    }
  }

  [[nodiscard]] bool is_broken_row(const TextRow& row) const {
    const Index values = std::ranges::count(row.cells, Look::value, look_of);
    return !row.is_comment() &&
           (2 * values > row.size() || (values > 1 && values >= outline_.value_columns));
  }

  /// The row as a header would have it: less a comment sign and apostrophes, and with an empty name
  /// in front if it is one cell short.
  [[nodiscard]] TextRow as_names(TextRow row) const {
    if (std::ranges::all_of(row.cells, is_in_apostrophes)) {
      for (std::string& cell : row.cells) cell = cell.substr(1, cell.size() - 2);
    }
    std::string& first = row.cells[0];
    if (first == "#" && row.size() == outline_.size + 1) {
      row.cells.erase(row.cells.begin());
    } else if (row.is_comment() && !expected_.contains(first)) {
      const std::string rest = first.substr(std::min(first.find_first_not_of("# "), first.size()));
      const bool is_word = !rest.empty() && rest.find(' ') == std::string::npos;
      if (expected_.contains(rest) || (is_word && (has_words() || first[1] == ' '))) first = rest;
    } else if (row.size() == outline_.size - 1 && outline_.width == outline_.size) {
      const bool may_be_title = row.size() == 1 && matches(row) == 0;
      if (options_.has_header == true ||
          (!may_be_title && has_row_names(row.line) && !may_end_in_remarks(row.line))) {
        row.cells.emplace(row.cells.begin());
      }
    }
    return row;
  }

  /// Whether the first column below this line could be R's row names: they never repeat, and are
  /// no fractions.
  [[nodiscard]] bool has_row_names(Index line) const {
    Names seen;
    for (const TextRow& row : rows_) {
      if (row.line <= line || row.size() != outline_.size) continue;
      if (!seen.insert(row.cells[0]).second) return false;
    }
    return std::ranges::any_of(seen, [](std::string_view cell) {
      return cell.find('.') == cell.npos || look_of(cell) == Look::text;
    });
  }

  /// Whether the rows below this line all end in one word, and start with a number that may be no
  /// row's name. A header that is one short may then lack the last name and not the first.
  [[nodiscard]] bool may_end_in_remarks(Index line) const {
    const auto below = std::ranges::upper_bound(rows_, line, {}, &TextRow::line);
    if (below == rows_.end() || below->cells[0] == "1" || look_of(below->cells[0]) != Look::value)
      return false;
    return std::all_of(below, rows_.end(), [&](const TextRow& row) {
      return row.size() != outline_.size ||
             (row.cells.back() == below->cells.back() && is_remark(row.cells.back()));
    });
  }

  /// How many of the user's names it has. A small whole number may be a position, and is no proof.
  [[nodiscard]] Index matches(const TextRow& row) const {
    // Each name counts once, as a row of data may hold one in several cells.
    std::set<std::string_view> found;
    for (const std::string& cell : row.cells) {
      if (!expected_.contains(cell)) continue;
      const std::optional<Index> number = whole_number(cell);
      if (!number || *number > std::max<Index>(outline_.size, 99)) found.insert(cell);
    }
    return std::ssize(found);
  }

  [[nodiscard]] bool is_padded_title(const TextRow& row) const {
    return outline_.width > 1 && row.filled() == 1 && look_of(row.cells[0]) == Look::text;
  }

  /// The row above the data that has the user's names, or else the fullest with text above values.
  [[nodiscard]] std::optional<Index> best_names() const {
    constexpr Index most_facts = 3;  // Lines above a header that look like data.
    std::optional<Index> best;
    std::tuple<Index, bool, Index> best_rank;
    Index data_rows = 0;
    const Index count = options_.skipped_lines ? 1 : std::ssize(rows_);
    for (Index at = 0; at < count && data_rows <= most_facts; ++at) {
      const TextRow row = as_names(rows_[at]);
      if (!outline_.fits(row) || is_padded_title(row)) continue;
      const Tally found = outline_.tally(row);
      const Index matched = matches(row);
      const std::tuple rank(matched, !rows_[at].is_comment(), row.filled());
      const bool may_be_names = matched > 0 ? data_rows == 0 || found.texts > 0
                                            : data_rows == 0 && found.texts > 2 * found.values &&
                                                  (row.cells != rows_[at].cells ||
                                                   outline_.first_name(rows_.subspan(at)));
      if (may_be_names && (!best || rank > best_rank)) {
        best = at;
        best_rank = rank;
      }
      if (outline_.value_columns == 0 || outline_.is_data(rows_[at])) {
        if (best && std::get<0>(best_rank) > 0) break;
        ++data_rows;
      }
    }
    return best;
  }

  /// The rows above the table, when none stands out as its header.
  [[nodiscard]] Index count_titles() const {
    const auto is_title = [&](const TextRow& row) {
      return !outline_.fits(row) || is_padded_title(row) || row.is_rule() ||
             (row.is_comment() && row.cells[0] != "#" && outline_.tally(row).values == 0);
    };
    Index top = std::ranges::find_if_not(rows_, is_title) - rows_.begin();
    if (top == std::ssize(rows_) || options_.skipped_lines) top = 0;
    const TextRow& first = rows_[top];
    if (!outline_.fits(options_.has_header == true ? as_names(first) : first)) fail_size(top);
    if (top == 0 || outline_.fits(rows_[top - 1])) return top;

    // The line above may be the header or the first row, with a fault in it.
    const TextRow& above = rows_[top - 1];
    if (options_.has_header == true && outline_.fits(as_names(above))) return top - 1;
    const bool is_wide = above.size() > 1 && 2 * above.size() >= outline_.size;
    const bool may_be_names =
        matches(above) > 0 || (is_wide && !has_words() && outline_.value_columns > 0);
    if (is_broken_row(above) ||
        (may_be_names && !above.is_comment() && options_.has_header != false)) {
      fail_size(top - 1);
    }
    return top;
  }

  [[noreturn]] void fail_size(Index at) const {
    const TextRow& row = rows_[at];
    const auto usual = std::ranges::find(rows_.subspan(at), outline_.size, &TextRow::size);
    const Index line = usual == rows_.end() ? rows_[0].line : usual->line;
    throw InvalidInput(file_, ", line ", row.line, ": found ", counted(row.size(), "cell"),
                       ", but line ", line, " and most others have ", outline_.size,
                       "\nhint: if it is a title, pass over it with --skip ", line - 1, "; ",
                       row.size() == outline_.size - 1
                           ? "if it names all columns but the first, pass --header; if all but "
                             "the last, name that too"
                           : "else give it a cell for each column, or name the --delimiter");
  }

  /// Units, further names or a rule, between the header and the data.
  [[nodiscard]] bool continues_header(const TextRow& row) const {
    if (row.is_rule() || std::ranges::count(row.cells, "-") == row.filled()) return true;
    if (!outline_.fits(row)) {
      return has_words() && row.size() < outline_.size && outline_.value_columns > 1 &&
             std::ranges::count(row.cells, Look::value, look_of) == 0;
    }
    if (outline_.tally(row).values > 0) return false;
    std::set<std::string_view> texts;
    for (Index column = 0; column < outline_.width; ++column) {
      const std::string& cell = row.cells[column];
      if (!outline_.holds_values[column] || look_of(cell) != Look::text) continue;
      if (cell.starts_with('(') || cell.starts_with('[')) return true;
      if (cell == "%" || cell == "$" || cell == "€" || cell == "£") return true;
      texts.insert(cell);
    }
    return texts.size() >= 2 || (texts.size() == 1 && row.filled() == 1 && outline_.width > 1);
  }

  void take_names() {
    const TextRow names = as_names(rows_[0]);
    header_.line = names.line;
    header_.headings.resize(width_without_margin(names, rows_.subspan(1), outline_, expected_));
    if (names.size() == outline_.size) header_.padded_size = outline_.size;
    for (std::size_t column = 0; column < header_.headings.size(); ++column) {
      header_.headings[column].name = names.cells[column];
    }
    complete_names(header_.headings, header_.notes);
    if (names.size() > rows_[0].size()) {
      header_.headings[0].is_row_names = has_row_names(names.line);
      header_.notes.push_back(fmt::format(
          "the header on line {} is one name short, which is taken to be the first", names.line));
    }
    header_.first_data_line = names.line + 1;
    for (Index at = 1; at < std::min<Index>(4, std::ssize(rows_) - 1); ++at) {
      const TextRow& row = rows_[at];
      if (!continues_header(row)) break;
      header_.first_data_line = row.line + 1;
      if (row.is_rule()) continue;
      header_.notes.push_back(fmt::format("line {}, {}, is taken for a part of the header",
                                          row.line, quote(row.joined())));
    }
  }

  std::span<const TextRow> rows_;
  const OpenOptions& options_;
  const std::string& file_;
  Names expected_;
  Outline outline_;
  Header header_;
};

}  // namespace

Header find_header(std::vector<TextRow> rows, const OpenOptions& options, const std::string& file) {
  std::erase_if(rows, [](const TextRow& row) { return row.filled_width() == 0; });
  if (rows.empty()) {
    throw InvalidInput(file, " has no rows\nhint: give a table with one observation a line");
  }
  return HeaderFinder(rows, options, file).find();
}

void complete_names(std::vector<table::Heading>& headings, std::vector<std::string>& notes) {
  if (headings.size() > 1 && headings[0].name.empty()) headings[0].is_row_names = true;
  const std::vector<table::Heading> written = headings;
  table::make_names_distinct(headings);
  Index repeats = 0;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::string& name = written[column].name;
    if (name.empty() || name == headings[column].name || ++repeats > 1) continue;
    notes.push_back(fmt::format("column {} repeats the name {}, and is called {}", column + 1,
                                quote(name), quote(headings[column].name)));
  }
  if (repeats > 1) notes.back() += fmt::format("; likewise {} more", repeats - 1);
}

}  // namespace ridgeback::io
