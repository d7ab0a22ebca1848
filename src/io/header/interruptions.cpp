#include "io/header/interruptions.hpp"

#include <algorithm>

#include "io/header/outline.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {

Interruptions::Interruptions(const Header& header, const std::string& file)
    : header_(&header), file_(&file) {
  for (Index column = std::ssize(header.headings) - 1; column > 0; --column) {
    if (header.holds_values[column]) value_columns_.push_back(column);
  }
}

bool Interruptions::repeats_top(const TextRow& line) const {
  return header_->top.contains(line.joined());
}

void Interruptions::pass(const TextRow& line) {
  if (!gap_.first_line) gap_.first_line = line.line;
  if (line.filled() == 0) gap_.has_blank = !header_->is_double_spaced;
  if (line.filled() == 0 || line.is_rule()) return;
  const bool is_old = repeats_top(line), fits = header_->fits(line);
  const bool is_apart = gap_.has_new_title || (gap_.has_blank && !gap_.has_old_title);
  const bool has_names = is_old ? is_apart && line.joined() == header_->names : has_new_names(line);
  if (has_names && (is_old || fits)) fail_second_table(*file_, *gap_.first_line - 1, line.line);

  const bool is_title = line.is_comment() || !fits || line.filled() == 1;
  if (gap_.table && Tally(line.cells, header_->holds_values).values > 1) end_gap();
  if (is_old) {
    gap_.has_old_title = true;
  } else if (is_title && std::ranges::count(line.cells, Look::text, look_of) > 0) {
    gap_.has_new_title = true;
    // In a column of values, a title cannot be a row.
    if (gap_.has_blank && header_->holds_values[0] && !line.is_comment() && !line.cells[0].empty())
      gap_.table = line.line + 1;
    if (has_names) gap_.table = line.line;
  } else if (!is_title || !gap_.has_blank) {
    gap_ = {};  // It is a row whose values are missing.
  }
}

void Interruptions::end_gap() {
  if (gap_.table) fail_second_table(*file_, *gap_.first_line - 1, *gap_.table);
  gap_ = {};
}

bool Interruptions::has_new_names(const TextRow& line) const {
  if (line.is_comment() || line.filled() < 2) return false;
  const bool starts_alike = line.cells[0] == header_->headings[0].name;
  Names names;
  for (const std::string& cell : line.cells) {
    const bool is_name = look_of(cell) == Look::text || (starts_alike && is_year(cell));
    if (!cell.empty() && (!is_name || !names.insert(cell).second)) return false;
  }
  if (!header_->fits(line)) return gap_.has_blank || gap_.has_new_title;
  const Tally found(line.cells, header_->holds_values);
  if (found.texts == 0) return found.values > 1;
  // A row may have one word where its only value is missing.
  const auto is_among = [&](const table::Heading& heading) { return names.contains(heading.name); };
  return std::ranges::any_of(header_->headings, is_among) || gap_.has_new_title ||
         (gap_.has_blank && found.texts > 1);
}

void fail_second_table(const std::string& file, Index last_line, Index line) {
  throw InvalidInput(file, ", line ", line, ": a second table starts here\nhint: read the first ",
                     "with --last-line ", last_line, ", or the second with --skip ", line - 1);
}

}  // namespace ridgeback::io
