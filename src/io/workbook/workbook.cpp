#include "io/workbook/workbook.hpp"

#include <algorithm>
#include <utility>

#include "data/memory.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

std::string listed(const std::vector<const Sheet*>& sheets) {
  std::vector<std::string> names(sheets.size());
  std::ranges::transform(sheets, names.begin(), [](const Sheet* one) { return quote(one->name); });
  return report::listed(names);
}

}  // namespace

Workbook::Workbook(std::string file, std::string wanted, double most_bytes)
    : file_(std::move(file)),
      wanted_(std::move(wanted)),
      most_bytes_(static_cast<Index>(most_bytes)) {}

void Workbook::account(Index bytes) {
  bytes_ += bytes;
  if (bytes_ <= most_bytes_) return;
  throw InvalidInput(file_, " unpacks to more than ", data::size_text(most_bytes_),
                     "; a workbook may take half of the memory allowed, and at most 2 GB",
                     "\nhint: save the sheet as CSV");
}

double Workbook::add_text(std::string_view text) {
  account(std::ssize(text) + 16);
  if (text.empty()) return table::missing_cell;
  if (!is_utf8(text)) {
    throw InvalidInput(file_, ": the text ", quote(text), " is not UTF-8\nhint: save it again");
  }
  texts_ += text;
  text_starts_.push_back(std::ssize(texts_));
  return table::text_cell(std::ssize(text_starts_) - 2);
}

std::string_view Workbook::text(double cell) const {
  const Index number = table::text_number(cell);
  return {texts_.data() + text_starts_[number], texts_.data() + text_starts_[number + 1]};
}

void Workbook::add_sheet(std::string name, bool is_hidden) {
  account(std::ssize(name) + 1000);
  has_default_ |= !sheets_.empty() && sheets_.back().is_kept && sheets_.back().has_data;
  const bool is_kept = wanted_.empty()
                           ? !is_hidden && !has_default_
                           : wanted_ == name || wanted_ == std::to_string(sheets_.size() + 1);
  sheets_.push_back({std::move(name), is_hidden, is_kept});
}

void Workbook::put(Index row, Index column, double value) {
  if (is_empty(value)) return;
  Sheet& sheet = sheets_.back();
  sheet.has_data = true;
  if (!sheet.is_kept) return;
  if (row < (sheet.cells.empty() ? 0 : sheet.cells.back().row) || row >= most_rows || column < 0 ||
      column >= most_columns) {
    throw InvalidInput(file_, ", sheet ", quote(sheet.name), ": a cell in row ", row + 1,
                       ", column ", column + 1, " is out of place\nhint: save it again");
  }
  account(sizeof(Sheet::Cell));
  sheet.cells.push_back({static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value});
}

void Workbook::put_doubtful(Index row, Index column, double value) {
  put(row, column, value);
  if (!sheets_.back().is_kept || is_empty(value)) return;
  account(2 * sizeof(Index));
  doubtful_.push_back(std::ssize(sheets_.back().cells) - 1);
}

void Workbook::hide(Sheet::Ranges Sheet::* ranges, Index first, Index end) {
  if (!sheets_.back().is_kept) return;
  account(4 * sizeof(Index));
  (sheets_.back().*ranges).emplace_back(first, end);
}

void Workbook::merge_down(Index row, Index column, Index last_row) {
  if (!sheets_.back().is_kept || last_row <= row) return;
  account(64);
  merged_[{row, column}] = last_row;
}

void Workbook::end_sheet() {
  const auto merged = std::exchange(merged_, {});
  std::deque<Sheet::Cell>& cells = sheets_.back().cells;
  std::vector<bool> has_results(most_columns);
  for (const Index at : doubtful_) {
    if (cells[at].value != 0 && !table::is_text(cells[at].value))
      has_results[cells[at].column] = true;
  }
  for (const Index at : std::exchange(doubtful_, {})) {
    if (cells[at].value == 0 && !has_results[cells[at].column]) cells[at].value = unsaved_cell;
  }
  if (merged.empty() || cells.empty()) return;
  const Index bottom = cells.back().row;
  for (std::size_t k = 0, written = cells.size(); k < written; ++k) {
    Sheet::Cell copy = cells[k];
    const auto found = merged.find({copy.row, copy.column});
    while (found != merged.end() && ++copy.row <= std::min(found->second, bottom)) {
      account(2 * sizeof copy);  // With the room to sort it.
      cells.push_back(copy);
    }
  }
  // A copy comes after any value that the merge hides, and so replaces it.
  std::ranges::stable_sort(cells, {}, &Sheet::Cell::row);
}

const Sheet& Workbook::chosen(std::vector<std::string>& notes) const {
  const Sheet* found = nullptr;
  std::vector<const Sheet*> all, others;
  for (const Sheet& sheet : sheets_) {
    all.push_back(&sheet);
    if (sheet.is_kept && (found == nullptr || wanted_.empty() || sheet.name == wanted_)) {
      found = &sheet;
    } else if (sheet.has_data && !sheet.is_hidden) {
      others.push_back(&sheet);
    }
  }
  if (found == nullptr && !wanted_.empty()) {
    throw InvalidInput(file_, " has no sheet ", quote(wanted_), "\nhint: give --sheet a position ",
                       "from 1 to ", all.size(), ", or one of ", listed(all));
  }
  if (found == nullptr || !found->has_data) {
    throw InvalidInput(file_, " has no rows",
                       wanted_.empty() ? "" : " in sheet " + quote(found->name),
                       "\nhint: give a sheet with one observation a row");
  }
  if (wanted_.empty() && !others.empty()) {
    notes.push_back(report::join("sheet ", quote(found->name), " is read; --sheet chooses ",
                                 others.size() > 1 ? "one of " : "", listed(others), " instead"));
  }
  return *found;
}

}  // namespace ridgeback::io
