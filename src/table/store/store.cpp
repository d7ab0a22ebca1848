#include "table/store/store.hpp"

#include <algorithm>
#include <mutex>

namespace ridgeback::table {

Store::Store(Index columns, Index most_bytes, bool can_reread)
    : columns_(columns),
      most_rows_(most_bytes / (8 * (columns + 1))),
      can_reread_(can_reread),
      memory_(std::make_unique<GrowingMatrix>(columns + 1)) {}

void Store::add(const Cells& cells, const InOrder& in_order, const std::function<void()>& step) {
  Index first = 0;
  std::shared_lock writing(address_, std::defer_lock);
  in_order([&] {
    step();
    first = firsts_.back();
    make_room_for(first + cells.rows);
    firsts_.push_back(first + cells.rows);
    writing.lock();
  });
  const std::span<const double> values(cells.data, cells.rows * cells.stride());
  if (memory_) std::ranges::copy(values, memory_->row(first));
  if (spill_) spill_->write(first * cells.stride(), values);
}

void Store::make_room_for(Index rows) {
  if (!memory_ || (rows <= most_rows_ && memory_->has_room_for(rows))) return;
  const std::unique_lock moving(address_);
  if (rows <= most_rows_) return memory_->make_room_for(rows);
  if (!can_reread_) spill_.emplace().write(0, {memory_->row(0), memory_->row(firsts_.back())});
  memory_.reset();
}

Cells Store::load(Index piece, Batch& scratch) const {
  if (memory_) return {memory_->row(firsts_[piece]), rows(piece), columns_};
  scratch.start(rows(piece), columns_);
  spill_->read(firsts_[piece] * scratch.stride(), {scratch.row(0), scratch.row(scratch.rows())});
  return scratch.cells();
}

void Store::shorten(std::vector<Index> firsts) {
  for (Index piece = 0; piece < pieces(); ++piece) {
    if (firsts[piece] == firsts_[piece]) continue;
    const Index end = firsts_[piece] + firsts[piece + 1] - firsts[piece];
    std::copy(memory_->row(firsts_[piece]), memory_->row(end), memory_->row(firsts[piece]));
  }
  firsts_ = std::move(firsts);
}

}  // namespace ridgeback::table
