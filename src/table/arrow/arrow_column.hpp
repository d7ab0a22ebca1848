#pragma once

#include <string>
#include <vector>

#include "ridgeback/arrow.hpp"
#include "table/arrow/typed_cells.hpp"
#include "table/source.hpp"

namespace ridgeback::table {

/// Entry `at` of one of Arrow's bitmaps.
inline bool bit_at(const void* bits, Index at) {
  return (load<std::uint8_t>(bits, at >> 3) >> (at & 7) & 1) != 0;
}

/// The bitmap of the entries that are not null; null if all are such.
inline const void* validity_of(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 ? array.buffers[0] : nullptr;
}

/// Turns the arrays of one Arrow type into cells, for one thread.
class ArrowColumn {
 public:
  /// Where consecutive entries go.
  struct Output {
    double* cells;
    Index stride;
    Batch& batch;
  };

  /// See Wanted for `as_text`.
  explicit ArrowColumn(const ArrowSchema& schema, bool as_text = false);

  [[nodiscard]] Heading::Type type() const;
  /// What it holds, as in "lists", if that cannot be cells; otherwise empty.
  [[nodiscard]] std::string unsupported() const;

  /// Precedes the calls of write() that put `rows` entries of this array into the batch.
  void prepare(const ArrowArray& array, Index rows, Batch& batch);
  /// Throws InvalidInput for an index outside its dictionary.
  void write(const ArrowArray& array, Index first, Index count, const Output& output);
  /// A dictionary's values in their order, unless there are very many; none for other types.
  [[nodiscard]] std::vector<std::string> dictionary(const ArrowArray& array);

 private:
  enum class Kind {
    unsupported,
    null,
    boolean,
    integer,
    real,
    decimal,
    string,
    string_view,
    date,
    period,
    time_of_day,
    duration,
    calendar_span,
    dictionary,
    range,
    runs
  };

  void read_format(std::string_view format);
  void read_time_format(std::string_view format);
  void write_numbers(const ArrowArray& array, Index first, Index count, const Output& output) const;
  void write_times(const ArrowArray& array, Index first, Index count, const Output& output) const;
  void write_texts(const ArrowArray& array, Index first, Index count, const Output& output) const;
  void write_levels(const ArrowArray& array, Index first, Index count, const Output& output);
  void write_ranges(const ArrowArray& array, Index first, Index count, const Output& output);
  void write_runs(const ArrowArray& array, Index first, Index count, const Output& output);

  std::string format_;
  std::string frequency_, brackets_;  // Of periods, and of ranges.
  bool as_text_;
  Kind kind_ = Kind::unsupported;
  int bytes_ = 0;  // Of a value, an offset or an index.
  bool is_signed_ = true;
  int scale_ = 0;  // A decimal's digits after the point.
  TimeUnit unit_;
  std::vector<ArrowColumn>
      parts_;                   // A dictionary's values, a range's ends, or runs' ends and values.
  std::vector<double> levels_;  // The cells of a small dictionary, or of false and true.
};

}  // namespace ridgeback::table
