#pragma once

#include <cstddef>

#include "table/source.hpp"

namespace ridgeback::table {

/// A row-major matrix of doubles whose height is not known in advance.
///
/// It grows by remapping its pages, so no value is ever copied, and unused room costs no memory.
class GrowingMatrix {
 public:
  explicit GrowingMatrix(Index cols);
  ~GrowingMatrix();
  GrowingMatrix(const GrowingMatrix&) = delete;
  GrowingMatrix& operator=(const GrowingMatrix&) = delete;

  [[nodiscard]] bool has_room_for(Index rows) const { return bytes_of(rows) <= capacity_; }
  /// May change the address of every row.
  void make_room_for(Index rows);

  [[nodiscard]] double* row(Index i) const { return static_cast<double*>(memory_) + i * cols_; }

 private:
  [[nodiscard]] std::size_t bytes_of(Index rows) const { return rows * cols_ * sizeof(double); }

  Index cols_;
  std::size_t capacity_;
  void* memory_;
};

}  // namespace ridgeback::table
