#pragma once

#include <shared_mutex>

#include "table/batches.hpp"
#include "table/store/growing_matrix.hpp"
#include "table/store/spill.hpp"

namespace ridgeback::table {

/// Keeps a table's cells, piece by piece: in memory while they fit. After that it keeps none if the
/// source can be read again, and else all in a temporary file.
class Store {
 public:
  Store(Index columns, Index most_bytes, bool can_reread);

  /// Adds a piece. `step` runs in the order of the pieces.
  void add(const Cells& cells, const InOrder& in_order, const std::function<void()>& step);

  [[nodiscard]] bool is_in_memory() const { return memory_ != nullptr; }
  [[nodiscard]] bool has_cells() const { return memory_ || spill_; }
  [[nodiscard]] Index pieces() const { return std::ssize(firsts_) - 1; }
  [[nodiscard]] Index rows(Index piece) const { return firsts_[piece + 1] - firsts_[piece]; }

  /// The stored cells themselves if they are in memory, else a copy in `scratch`.
  [[nodiscard]] Cells load(Index piece, Batch& scratch) const;
  /// In memory: keeps the rows [firsts[k], firsts[k + 1]) from the top of each piece k, and closes
  /// the gaps.
  void shorten(std::vector<Index> firsts);
  [[nodiscard]] Cells all() const { return {memory_->row(0), firsts_.back(), columns_}; }

 private:
  void make_room_for(Index rows);

  Index columns_;
  Index most_rows_;
  bool can_reread_;
  std::vector<Index> firsts_{0};
  std::shared_mutex address_;  // Shared to write rows, exclusive to move them.
  std::unique_ptr<GrowingMatrix> memory_;
  std::optional<Spill> spill_;
};

}  // namespace ridgeback::table
