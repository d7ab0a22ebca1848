#include "io/row_parser.hpp"

#include <fmt/format.h>

#include "io/cells.hpp"
#include "io/number.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

const char* end_of(const Record& record) { return record.text.data() + record.text.size(); }

/// Nearly every cell is a number without padding, whose end need not be looked for first.
/// Returns the cell's end, or null if it is not of that kind. `all_short` keeps a row of long
/// numbers from being scanned twice.
const char* scan_plain_cell(const char* first, const char* last, char delimiter, bool& all_short,
                            double& value) {
  const bool is_quoted = *first == '"';
  const auto cell_end = [&](const char* end) -> const char* {
    if (end == nullptr || (is_quoted && *end != '"')) return nullptr;
    if (is_quoted) ++end;
    return *end == delimiter || end == last ? end : nullptr;
  };
  if (is_quoted) [[unlikely]]
    ++first;
  if (all_short) {
    if (const char* end = cell_end(scan_short_decimal(first, value))) [[likely]]
      return end;
    all_short = false;
  }
  return cell_end(scan_number(first, last, value));
}

}  // namespace

RowParser::RowParser(const std::string& file, const Layout& layout, const ColumnRequest& request)
    : file_(file), layout_(layout), request_(request), slots_(layout.names.size(), unused) {
  for (std::ptrdiff_t slot = 0; slot < std::ssize(request.columns); ++slot) {
    slots_[request.columns[slot]] = slot;
  }
  label_slots_.assign(slots_.size(), unused);
  for (const std::ptrdiff_t column : request.labels)
    std::swap(slots_[column], label_slots_[column]);
}

// Flattened, since the compiler otherwise calls fast_float and keeps its options at run time.
[[gnu::flatten]] void RowParser::parse(const Record& record, double* row) const {
  const char delimiter = layout_.delimiter;
  const char* const last = end_of(record);
  const char* first = record.text.data();
  const std::size_t width = slots_.size();
  bool all_short = true;
  for (std::size_t column = 0; column < width; ++column) {
    const std::ptrdiff_t slot = slots_[column];
    const char* end =
        slot == unused ? nullptr : scan_plain_cell(first, last, delimiter, all_short, row[slot]);
    if (end == nullptr) [[unlikely]]
      end = parse_any_cell(record, first, column, row);
    if (column + 1 == width) {
      if (end != last) require_nothing_more(record, end);
    } else if (end == last) {
      fail_width(record);
    }
    first = end + 1;
  }
  if (request_.weights && row[slots_[*request_.weights]] < 0) {
    fail(record, *request_.weights,
         fmt::format("found the negative weight {}", row[slots_[*request_.weights]]),
         "use weights of 0 or more");
  }
}

[[gnu::noinline]] const char* RowParser::parse_any_cell(const Record& record, const char* first,
                                                        std::size_t column, double* row) const {
  const Cell cell = cell_at(first, end_of(record), layout_.delimiter);
  if (cell.is_malformed) {
    fail(record, column, "text follows the closing quote in " + quote(cell.text),
         "put the whole cell in quotes, and write a quote inside it twice");
  }
  if (label_slots_[column] != unused) {
    row[label_slots_[column]] = number_of_label(record, column, cell.text, {first, cell.end});
  }
  const std::ptrdiff_t slot = slots_[column];
  if (slot == unused) return cell.end;
  if (const std::optional<double> value = parse_number(cell.text)) {
    row[slot] = *value;
    return cell.end;
  }
  if (cell.end == end_of(record) && column + 1 < slots_.size()) fail_width(record);
  std::string advice(advice_on_number(cell.text));
  if (cell.text == layout_.names[column]) advice = "remove the repeated header";
  if (record.line == layout_.first_line) advice += ", or pass --header if this line has the names";
  if (slot < request_.ignorable) {
    advice += ", or leave the column out with --ignore " + quote(layout_.names[column]);
  }
  fail(record, column,
       "expected a number, found " + (cell.text.empty() ? "an empty cell" : quote(cell.text)),
       advice);
}

double RowParser::number_of_label(const Record& record, std::size_t column, std::string_view text,
                                  std::string_view whole) const {
  if (is_missing(text)) {
    fail(record, column,
         "expected a label, found " + (text.empty() ? "an empty cell" : quote(text)),
         "give the row a label that does not spell a missing value, or remove the row");
  }
  const std::string label = split_cells(whole, layout_.delimiter, 1)[0];
  const std::lock_guard lock(labelling_);
  const auto number = static_cast<double>(label_numbers_.size());
  const auto [entry, is_new] = label_numbers_.try_emplace(label, number);
  if (is_new && request_.label_texts != nullptr) request_.label_texts->push_back(label);
  return entry->second;
}

[[gnu::noinline]] void RowParser::require_nothing_more(const Record& record,
                                                       const char* delimiter) const {
  while (delimiter != end_of(record)) {
    const Cell cell = cell_at(delimiter + 1, end_of(record), layout_.delimiter);
    if (!cell.text.empty()) fail_width(record);
    delimiter = cell.end;
  }
}

[[gnu::noinline]] void RowParser::fail_width(const Record& record) const {
  std::ptrdiff_t cells = 1;
  for (const char* first = record.text.data();; ++first, ++cells) {
    first = cell_at(first, end_of(record), layout_.delimiter).end;
    if (first == end_of(record)) break;
  }
  throw InvalidInput(file_, ", line ", record.line, ": expected ",
                     counted(std::ssize(slots_), "cell"), " as on line ", layout_.first_line,
                     ", found ", cells, " in ", quote(record.text), "\nhint: ",
                     cells < std::ssize(slots_)
                         ? "complete the row, or remove it if it is a note or was cut short"
                         : "quote text that holds the delimiter, and write numbers without commas");
}

[[gnu::noinline]] void RowParser::fail(const Record& record, std::size_t column,
                                       const std::string& fault, const std::string& advice) const {
  const std::string name = layout_.has_header ? " (" + quote(layout_.names[column]) + ")" : "";
  throw InvalidInput(file_, ", line ", record.line, ", column ", column + 1, name, ": ", fault,
                     "\nhint: ", advice);
}

}  // namespace ridgeback::io
