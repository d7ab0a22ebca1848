#pragma once

#include "table/arrow/arrow_column.hpp"

namespace ridgeback::table {

/// Turns Arrow's lists of numbers into a cell for each entry, for one thread. A null or empty list
/// is missing in all of them.
class ArrowVectors {
 public:
  /// Lists of floating-point numbers, or lists of any numbers whose type fixes their length. Other
  /// lists of whole numbers are mostly of codes.
  [[nodiscard]] static bool suits(const ArrowSchema& schema);
  explicit ArrowVectors(const ArrowSchema& schema);

  [[nodiscard]] Heading::Type type() const { return numbers_.type(); }
  /// 0 if the type leaves it open.
  [[nodiscard]] Index fixed_length() const { return fixed_length_; }
  /// 0 for a null.
  [[nodiscard]] Index length(const ArrowArray& lists, Index row) const;
  /// Writes the length(lists, row) cells of a list.
  void write(const ArrowArray& lists, Index row, double* cells, Batch& batch);

 private:
  /// An entry of the offsets, which are buffer 1, or of a view's lengths.
  [[nodiscard]] Index entry(const ArrowArray& lists, int buffer, Index row) const;
  /// The position of the list's first number.
  [[nodiscard]] Index start(const ArrowArray& lists, Index row) const;

  ArrowColumn numbers_;
  Index fixed_length_ = 0;
  int offset_bytes_ = 0;  // 0 if the length is fixed.
  bool is_view_ = false;  // Each list has a length of its own, and they lie in any order.
};

}  // namespace ridgeback::table
