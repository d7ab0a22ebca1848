#include "table/arrow/arrow_cursor.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace ridgeback::table {

void check_stream(int status, ArrowArrayStream& stream, const std::string& name, bool is_file) {
  if (status == 0) return;
  const char* reason = stream.get_last_error(&stream);
  fail_to_read(name, reason != nullptr ? reason : std::generic_category().message(status),
               is_file && status == EINVAL);
}

ArrowCursor::ArrowCursor(ArrowTable& table, std::vector<int> fields, Index first_row,
                         bool is_first_pass, const std::string& name)
    : name_(name), is_file_(table.can_reread()), fields_(std::move(fields)), row_(first_row) {
  try {
    table.read(fields_, first_row, is_first_pass, &stream_);
  } catch (const std::exception& error) {
    fail_to_read(name_, error.what(), is_file_);
  }
  check_stream(stream_.get_schema(&stream_, &schema_), stream_, name_, is_file_);
}

Index ArrowCursor::child_of(int field) const {
  const bool has_all = schema_.n_children != std::ssize(fields_);
  return has_all ? field : std::ranges::lower_bound(fields_, field) - fields_.begin();
}

void ArrowCursor::advance(Index rows, std::vector<Span>* spans) {
  while (rows > 0 && (!ahead_.empty() || fetch())) {
    Span& next = ahead_.front();
    const Index taken = std::min(rows, next.rows);
    if (spans != nullptr && taken > 0) spans->push_back({next.batch, next.first, taken});
    next.first += taken;
    next.rows -= taken;
    if (next.rows == 0) ahead_.pop_front();
    row_ += taken;
    rows -= taken;
  }
}

std::vector<ArrowCursor::Span> ArrowCursor::peek(Index rows) {
  std::vector<Span> spans;
  const Index start = row_;
  advance(rows, &spans);
  ahead_.insert(ahead_.begin(), spans.begin(), spans.end());
  row_ = start;
  return spans;
}

Index ArrowCursor::fetch_ahead(Index rows) {
  Index ready = 0;
  for (const Span& span : ahead_) ready += span.rows;
  while (ready < rows && fetch()) ready += ahead_.back().rows;
  return ready;
}

bool ArrowCursor::fetch() {
  if (stream_.release == nullptr) return false;
  const auto batch = std::make_shared<Owned<ArrowArray>>();
  check_stream(stream_.get_next(&stream_, batch.get()), stream_, name_, is_file_);
  if (batch->release == nullptr) {
    stream_.release(&stream_);  // A file's pages are freed before the next file is read.
    return false;
  }
  ahead_.push_back({batch, 0, batch->length});
  return true;
}

}  // namespace ridgeback::table
