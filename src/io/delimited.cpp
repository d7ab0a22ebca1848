#include "io/delimited.hpp"

#include <exception>
#include <mutex>
#include <shared_mutex>

#include "io/growing_matrix.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {

DelimitedFile::DelimitedFile(const std::string& file, const ReadOptions& options)
    : reader_(file, options.skipped_lines), layout_(detect_layout(reader_, options)) {}

/// The next block, less the header and empty rows.
bool DelimitedFile::next_rows(const ColumnRequest& request, Block& block) {
  if (!reader_.next(layout_.delimiter, block)) return false;
  const Line first_row = layout_.first_line + (layout_.has_header ? 1 : 0);
  std::erase_if(block.records, [&](const Record& record) {
    if (record.line < first_row) return true;
    if (is_empty_row(record.text)) {
      const bool has_every_cell =
          layout_.names.size() == 1 || record.text.find(layout_.delimiter) != record.text.npos;
      if (has_every_cell && empty_row_ == 0) empty_row_ = record.line;
      return true;
    }
    if (request.keeps_row_positions && empty_row_ != 0) {
      throw InvalidInput(name(), ", line ", empty_row_, ": the row is empty, and passing over it ",
                         "would shift the results below\nhint: fill it in or remove it");
    }
    return false;
  });
  return true;
}

// Threads take turns to read a block and count its rows, which is quick and tells each where its
// rows belong. They parse at the same time, straight into the result.
Array DelimitedFile::read(const ColumnRequest& request, const Execution& execution) {
  const RowParser parser(name(), layout_, request);
  const auto matrix = std::make_shared<GrowingMatrix>(std::ssize(request.columns));
  std::shared_mutex address;  // Shared to write rows, exclusive to move them.
  std::mutex turn;            // Guards the reader and the next three.
  Index rows = 0;
  std::exception_ptr failure;
  Index failed_row = 0;

  const auto work = [&](Index /*task*/, int /*worker*/) {
    Index row = 0;
    std::unique_lock reading(turn);
    try {
      for (Block block; !failure; reading.lock()) {
        row = rows;
        if (!next_rows(request, block)) break;
        rows += std::ssize(block.records);
        if (!matrix->has_room_for(rows)) {
          const std::unique_lock moving(address);
          matrix->make_room_for(rows);
        }
        const std::shared_lock writing(address);
        reading.unlock();
        for (const Record& record : block.records) {
          parser.parse(record, matrix->row(row));
          ++row;
        }
      }
    } catch (...) {
      if (!reading.owns_lock()) reading.lock();
      if (!failure || row < failed_row) {
        failure = std::current_exception();
        failed_row = row;
      }
    }
  };
  const int workers = reader_.is_last() ? 1 : linalg::thread_count(execution);
  linalg::parallel_for(workers, workers, work);

  if (failure) std::rethrow_exception(failure);
  if (rows == 0) {
    throw InvalidInput(name(), " has a header and no rows\nhint: add one observation a line");
  }
  return {matrix->top_rows(rows), matrix};
}

}  // namespace ridgeback::io
