#include "io/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>
#include <unordered_set>

#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "table/headings.hpp"

namespace ridgeback::io {
namespace {

constexpr const char* header_hint =
    "\nhint: pass --header if this line names the columns, or --no-header if it is data";

std::optional<Index> whole_number(const std::string& cell) {
  Index number = 0;
  const char* last = cell.data() + cell.size();
  const auto [end, error] = std::from_chars(cell.data(), last, number);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

/// 0, 1, 2, …: pandas' names for columns that have none.
bool is_numbering(std::span<const std::string> cells) {
  for (Index at = 0; at < std::ssize(cells); ++at) {
    if (whole_number(cells[at]) != at) return false;
  }
  return cells.size() >= 2;
}

/// Rows are told apart by what they have in the columns that hold values further down: data has
/// values there, a header has text, and a title has too few cells or too many.
class HeaderFinder {
 public:
  HeaderFinder(std::vector<TextRow> rows, const OpenOptions& options, const std::string& file)
      : rows_(std::move(rows)),
        options_(options),
        file_(file),
        expected_(options.expected_names.begin(), options.expected_names.end()),
        size_(usual_size(rows_)) {
    survey_columns();
  }

  Header find() {
    Index top = 0;
    std::optional<Index> names;
    if (options_.has_header != false) names = best_names();
    if (names) {
      top = *names;
    } else {
      top = first_below_titles();
      if (options_.has_header ? *options_.has_header : passes_for_names(top)) names = top;
    }
    if (top > 0) {
      header_.notes.push_back(fmt::format("the table starts on line {}, below {}", rows_[top].line,
                                          quote(rows_[0].cells[first_filled(rows_[0])])));
    }
    header_.first_data_line = rows_[top].line;
    header_.headings.resize(width_);
    if (names) {
      take_names(*names);
    } else {
      header_.advice_on_names = fmt::format(
          "line {} was read as data, so columns go by position, 1 to {}; pass --header if that "
          "line has the names",
          rows_[top].line, width_);
    }
    header_.holds_values.resize(header_.headings.size());
    complete_names(header_.headings, header_.notes, names.has_value());
    return std::move(header_);
  }

 private:
  [[nodiscard]] Index count() const { return std::ssize(rows_); }
  [[nodiscard]] bool has_words() const { return options_.delimiter == ' '; }
  static Index first_filled(const TextRow& row) {
    return std::ranges::find_if_not(row.cells, &std::string::empty) - row.cells.begin();
  }

  void survey_columns() {
    std::vector<const TextRow*> usual;
    for (const TextRow& row : rows_) {
      if (row.size() != size_) continue;
      usual.push_back(&row);
      width_ = std::max(width_, row.filled_width());
    }
    std::vector<Index> values(width_), texts(width_);
    for (const TextRow* row : std::span(usual).subspan(usual.size() / 2)) {
      for (Index column = 0; column < width_; ++column) {
        const Look look = look_of(row->cells[column]);
        if (look != Look::gap) ++(look == Look::value ? values : texts)[column];
      }
    }
    for (Index column = 0; column < width_; ++column) {
      header_.holds_values.push_back(values[column] > 0 && values[column] >= texts[column]);
    }
    value_columns_ = std::ranges::count(header_.holds_values, true);
  }

  [[nodiscard]] bool fits(const TextRow& row) const {
    return row.size() >= width_ && row.filled_width() <= size_;
  }
  [[nodiscard]] Tally tally(const TextRow& row) const { return {row.cells, header_.holds_values}; }
  [[nodiscard]] bool is_full_data(const TextRow& row) const {
    if (!fits(row) || row.is_comment()) return false;
    const Tally found = tally(row);
    return found.texts == 0 && 2 * found.values > value_columns_;
  }

  /// The row as a header would have it: less a comment sign, and with an empty name in front if it
  /// is one cell short.
  [[nodiscard]] TextRow as_names(TextRow row) const {
    std::string& first = row.cells[0];
    if (first == "#" && row.size() == size_ + 1) {
      row.cells.erase(row.cells.begin());
    } else if (row.is_comment() && !expected_.contains(first)) {
      const std::string rest = first.substr(std::min(first.find_first_not_of("# "), first.size()));
      const bool is_word = !rest.empty() && rest.find(' ') == std::string::npos;
      if (expected_.contains(rest) || (is_word && (has_words() || first[1] == ' '))) first = rest;
    } else if (row.size() == size_ - 1 && width_ == size_ && has_row_labels(row.line) &&
               (size_ > 2 || matches(row) > 0 || options_.has_header == true)) {
      row.cells.emplace(row.cells.begin());
    }
    return row;
  }

  /// Whether the first column below this line could be R's row names, which never repeat.
  [[nodiscard]] bool has_row_labels(Index line) const {
    std::unordered_set<std::string_view> seen;
    for (const TextRow& row : rows_) {
      if (row.line <= line || row.size() != size_) continue;
      if (!seen.insert(row.cells[0]).second) return false;
    }
    return true;
  }

  /// How many of the user's names it has. A small whole number may be a position, and is no proof.
  [[nodiscard]] Index matches(const TextRow& row) const {
    return std::ranges::count_if(row.cells, [&](const std::string& cell) {
      return expected_.contains(cell) &&
             whole_number(cell).value_or(1 << 30) > std::max<Index>(size_, 99);
    });
  }

  /// The row above the data that has the user's names, or else the most text above values.
  [[nodiscard]] std::optional<Index> best_names() const {
    std::optional<Index> best;
    std::tuple<Index, bool, Index> best_rank;
    Index data_rows = 0;
    for (Index at = 0; at < (options_.skipped_lines ? 1 : count()) && data_rows < 4; ++at) {
      const TextRow row = as_names(rows_[at]);
      const bool is_comment = rows_[at].is_comment() && rows_[at].cells[0] != row.cells[0];
      if (!fits(row)) {
        // Among sentences, one that has as many words as the table has columns is no header.
        const bool is_sentence =
            has_words() && data_rows == 0 && tally(row).texts > tally(row).values;
        if (best && is_sentence && (!rows_[at].is_comment() || rows_[*best].is_comment()))
          best.reset();
        continue;
      }
      const Tally found = tally(row);
      const std::tuple rank(matches(row), !is_comment && !row.is_comment(), row.filled());
      const bool is_title = row.filled() == 1 && !row.cells[0].empty() && width_ > 1;
      const bool is_named = std::get<0>(rank) > 0 && (data_rows == 0 || found.texts > 0);
      const bool is_text = found.texts > 2 * found.values && data_rows == 0;
      if ((is_named || is_text) && !is_title && (!best || rank > best_rank)) {
        best = at;
        best_rank = rank;
      }
      const bool is_data = value_columns_ == 0 ? at > 10 : is_full_data(rows_[at]);
      if (is_data && best && best != at &&
          (std::get<0>(best_rank) > 0 || 2 * std::get<2>(best_rank) > width_))
        break;
      if (is_data) ++data_rows;
    }
    return best;
  }

  /// The first row that belongs to the table, when none stands out as its header.
  [[nodiscard]] Index first_below_titles() const {
    const auto is_title = [&](const TextRow& row) {
      if (!fits(row) || (row.is_comment() && tally(row).values == 0 && row.cells[0] != "#"))
        return true;
      if (has_words() && tally(row).texts > tally(row).values && options_.has_header != false)
        return true;
      return width_ > 1 && row.filled() == 1 && look_of(row.cells[0]) == Look::text;
    };
    Index top = std::ranges::find_if_not(rows_, is_title) - rows_.begin();
    if (top == count() || options_.skipped_lines) top = 0;
    if (!fits(as_names(rows_[top]))) fail_size(top);
    if (top == 0 || fits(rows_[top - 1])) return top;

    // The line above may be the header or the first row, with a fault in it.
    const TextRow& above = rows_[top - 1];
    if (fits(as_names(above)) && (options_.has_header == true || matches(above) > 0))
      return top - 1;
    const Index values = std::ranges::count(above.cells, Look::value, look_of);
    const bool may_be_names =
        options_.has_header != false &&
        (matches(above) > 0 ||
         (!has_words() && above.size() > 1 && 2 * above.size() >= size_ && value_columns_ > 0));
    if (!above.is_comment() && (2 * values >= above.size() || may_be_names)) fail_size(top - 1);
    return top;
  }

  [[noreturn]] void fail_size(Index at) const {
    const auto usual = std::ranges::find(rows_.begin() + at, rows_.end(), size_, &TextRow::size);
    const Index line = usual != rows_.end() ? usual->line : rows_[0].line;
    throw InvalidInput(file_, ", line ", rows_[at].line, ": found ",
                       counted(rows_[at].size(), "cell"), ", but line ", line,
                       " and most others have ", size_,
                       "\nhint: if it is a title, pass over it with --skip ", line - 1,
                       "; else give it a cell for each column, or name the --delimiter");
  }

  /// For a row that has neither the user's names nor text above most values.
  bool passes_for_names(Index top) {
    const TextRow& row = rows_[top];
    if (value_columns_ == 0) return !recurs(top);
    if (tally(row).texts > 0) {
      Index column = 0;
      while (!header_.holds_values[column] || look_of(row.cells[column]) != Look::text) ++column;
      if (tally(row).values == 0) return true;
      throw InvalidInput(file_, ", line ", row.line, ", column ", column + 1, ": found the text ",
                         quote(row.cells[column]), " in a line that also has numbers", header_hint);
    }
    const std::span cells = std::span(row.cells).first(width_);
    if (cells[0].empty() && is_numbering(cells.subspan(1))) return true;
    if (top + 1 == count()) return false;
    const auto is_fraction = [](const std::string& cell) { return !whole_number(cell); };
    if (is_numbering(cells) &&
        (expected_.contains("0") ||
         (width_ >= 3 && 2 * std::ranges::count_if(rows_[top + 1].cells, is_fraction) > width_) ||
         width_ > 5)) {
      if (std::ranges::count_if(
              cells, [&](const auto& cell) { return expected_.contains(cell); }) >= width_ - 1 &&
          expected_.contains("0"))
        return true;
      throw InvalidInput(file_, ", line ", row.line, ": 0, 1, 2, … may be names or numbers",
                         header_hint);
    }
    if (!has_years(row) || std::any_of(rows_.begin() + top + 1, rows_.end(),
                                       [&](const TextRow& below) { return has_years(below); })) {
      return false;
    }
    if (tally(row).values < 3) {
      throw InvalidInput(file_, ", line ", row.line, ": the years may be names or numbers",
                         header_hint);
    }
    header_.notes.push_back(fmt::format(
        "the years on line {} are taken for names; pass --no-header if they are data", row.line));
    return true;
  }

  /// Whether its values are two or more years in a row, as above a table of statistics.
  [[nodiscard]] bool has_years(const TextRow& row) const {
    std::vector<Index> years;
    for (Index column = 0; column < std::min(width_, row.size()); ++column) {
      if (!header_.holds_values[column]) continue;
      years.push_back(whole_number(row.cells[column]).value_or(0));
      if (years.back() < 1800 || years.back() > 2100) return false;
    }
    return years.size() >= 2 && years[0] != years[1] &&
           (std::ranges::is_sorted(years) || std::ranges::is_sorted(years, std::greater()));
  }

  /// Whether one of its cells is found again further down its column, as levels are.
  [[nodiscard]] bool recurs(Index top) const {
    const std::vector<std::string>& first = rows_[top].cells;
    return std::any_of(rows_.begin() + top + 1, rows_.end(), [&](const TextRow& row) {
      if (!fits(row) || (row.cells == first && width_ > 1)) return false;
      for (Index column = 0; column < width_; ++column) {
        if (!first[column].empty() && row.cells[column] == first[column]) return true;
      }
      return false;
    });
  }

  /// Units, further names or a rule, between the header and the data.
  [[nodiscard]] bool continues_header(const TextRow& row) const {
    const auto is_rule = [](const std::string& cell) {
      return cell.empty() || (cell.size() >= 3 && cell.find_first_not_of("-=+:") == cell.npos);
    };
    if (std::ranges::all_of(row.cells, is_rule)) return true;
    if (!fits(row) || tally(row).values > 0) return false;
    std::set<std::string_view> texts;
    for (Index column = 0; column < width_; ++column) {
      const std::string& cell = row.cells[column];
      if (!header_.holds_values[column] || look_of(cell) != Look::text) continue;
      if (cell.starts_with('(') || cell.starts_with('[')) return true;
      texts.insert(cell);
    }
    return texts.size() >= 2;
  }

  void take_names(Index at) {
    const TextRow names = as_names(rows_[at]);
    header_.line = names.line;
    header_.headings.resize(std::max(width_, names.filled_width()));
    for (Index column = 0; column < std::ssize(header_.headings); ++column) {
      header_.headings[column].name = names.cells[column];
    }
    if (names.size() > rows_[at].size()) {
      header_.notes.push_back(fmt::format(
          "the header on line {} is one name short, so the first column is taken for row names",
          names.line));
    }
    header_.first_data_line = names.line + 1;
    for (Index below = at + 1; below < std::min(at + 4, count() - 1); ++below) {
      const TextRow& row = rows_[below];
      if (!continues_header(row)) break;
      header_.first_data_line = row.line + 1;
      header_.notes.push_back(
          fmt::format("line {}, which starts with {}, is taken for a part of the header", row.line,
                      quote(row.cells[first_filled(row)])));
    }
  }

  std::vector<TextRow> rows_;
  const OpenOptions& options_;
  const std::string& file_;
  std::unordered_set<std::string_view> expected_;
  Index size_;       // Of most rows.
  Index width_ = 0;  // The same, less the columns at the end that are empty all the way down.
  Index value_columns_ = 0;
  Header header_;
};

}  // namespace

Header find_header(std::vector<TextRow> rows, const OpenOptions& options, const std::string& file) {
  std::erase_if(rows, [](const TextRow& row) { return row.filled_width() == 0; });
  if (rows.empty()) {
    throw InvalidInput(file, " has no rows\nhint: give a table with one observation a line");
  }
  return HeaderFinder(std::move(rows), options, file).find();
}

void complete_names(std::vector<table::Heading>& headings, std::vector<std::string>& notes,
                    bool has_names) {
  if (has_names && headings.size() > 1) {
    const std::string& first = headings[0].name;
    headings[0].is_row_names |= first.empty() || first == "Unnamed: 0" || first == "rownames";
  }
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
