#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <vector>

#include "io/delimited/pieces.hpp"

namespace ridgeback::io {
namespace {

/// Piece k has the records that start in the k-th stretch of the file, so claiming is counting.
///
/// Each thread reads its stretch and scans it from the first line end, as if that were outside
/// quotes. Only then does it wait to learn where the piece before it ended and on which line. If
/// that is elsewhere, it scans again.
class PlainPieces final : public Pieces {
 public:
  PlainPieces(std::shared_ptr<const File> file, const TextLayout& layout)
      : file_(std::move(file)),
        layout_(layout),
        stretch_(piece_bytes(layout)),
        count_(std::max<Index>(
            1, (file_->size() - std::min(file_->size(), layout.data.offset)) / stretch_)),
        frontier_(layout.data),
        is_begun_(count_) {}

  bool claim(Piece& /*piece*/) override {
    if (claimed_ == count_) return false;
    ++claimed_;
    return true;
  }

  void load(Piece& piece) override {
    if (begin(piece.number)) {
      cut(piece);
    } else {
      reload(piece);
    }
  }

  void reload(Piece& piece) override {
    std::unique_lock lock(mutex_);
    await(piece.number + 1, lock);
    const Extent extent = extents_[piece.number];
    lock.unlock();
    read(piece.text, extent.start.offset, extent.size);
    extent.restore(piece, layout_.dialect, *file_);
  }

  [[nodiscard]] double share_claimed() const override {
    return static_cast<double>(claimed_) / static_cast<double>(count_);
  }

 private:
  struct Cut {
    Extent extent;
    std::size_t lines = 0;
  };

  bool begin(Index number) {
    const std::lock_guard lock(mutex_);
    if (is_begun_[number]) return false;
    is_begun_[number] = true;
    return true;
  }

  /// Until so many pieces have been cut. One that was claimed but not loaded is cut here, so that
  /// no thread waits for one that has given up.
  void await(Index count, std::unique_lock<std::mutex>& lock) {
    while (std::ssize(extents_) < count) {
      if (failure_) std::rethrow_exception(failure_);
      if (is_begun_[extents_.size()]) {
        changed_.wait(lock);
        continue;
      }
      Piece other{std::ssize(extents_)};
      is_begun_[other.number] = true;
      lock.unlock();
      cut(other);
      lock.lock();
    }
  }

  /// Returns whether it reached the end of the file.
  bool read(ScannedText& text, std::size_t offset, std::size_t size) const {
    const std::size_t arrived = file_->read(offset, text.resize(size), size);
    text.resize(arrived);
    if (arrived < size) file_->require_unchanged();
    return arrived < size;
  }

  void cut(Piece& piece) {
    std::exception_ptr failure;
    try {
      return cut_or_throw(piece);
    } catch (...) {
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex_);
    await(piece.number, lock);  // The pieces before it do not fail with it.
    failure_ = failure;
    changed_.notify_all();
    std::rethrow_exception(failure);
  }

  void cut_or_throw(Piece& piece) {
    ScannedText& text = piece.text;
    const Dialect& dialect = layout_.dialect;
    // With the byte before the stretch, which may be the line end that a record follows.
    const std::size_t lead = piece.number == 0 ? 0 : 1;
    const std::size_t origin =
        std::min(file_->size(), layout_.data.offset + piece.number * stretch_ - lead);
    piece.is_last = piece.number + 1 == count_;
    const std::size_t limit = piece.is_last ? file_->size() - origin : lead + stretch_;
    std::size_t size = limit + 4096 + layout_.row_bytes + layout_.row_bytes / 8;
    const auto fill = [&] {
      const bool has_ended = read(text, origin, size);
      if (piece.is_last && !has_ended) file_->fail_changed();
      if (has_ended) text.end_last_line();
      return has_ended;
    };
    bool has_ended = fill();
    const std::size_t guess = lead == 0 ? 0 : line_length(text.text());
    bool is_complete = text.scan(guess, limit, dialect);
    const Cut guessed{Extent::of(piece, guess, origin + guess), text.lines()};

    std::unique_lock lock(mutex_);
    if (is_complete) offer(piece.number, guessed);
    await(piece.number, lock);
    if (std::ssize(extents_) > piece.number) {
      piece.first_line = extents_[piece.number].start.line;
      return;
    }
    const Boundary start = frontier_;
    lock.unlock();
    const std::size_t from = std::min(start.offset - origin, limit);
    is_complete = text.scan(from, limit, dialect);
    while (!is_complete) {
      if (has_ended || size - text.end() > longest_row) {
        fail_endless_row(file_->name(), start.line + static_cast<Index>(text.lines()), has_ended);
      }
      size *= 2;
      has_ended = fill();
      is_complete = text.scan(from, limit, dialect);
    }
    piece.first_line = start.line;
    const Cut known{Extent::of(piece, from, start.offset), text.lines()};
    lock.lock();
    offer(piece.number, known);
  }

  /// Accepts, in order, the cuts that start where the one before ends. So a row of waiting threads
  /// is set free at once.
  void offer(Index number, const Cut& cut) {
    offers_[number] = cut;
    for (auto next = offers_.begin();
         next != offers_.end() && next->first == std::ssize(extents_) &&
         next->second.extent.start.offset == frontier_.offset;
         next = offers_.erase(next)) {
      Extent& extent = extents_.emplace_back(next->second.extent);
      extent.start = frontier_;
      frontier_.offset += extent.size;
      frontier_.line += static_cast<Index>(next->second.lines);
      changed_.notify_all();
    }
  }

  std::shared_ptr<const File> file_;
  const TextLayout& layout_;
  std::size_t stretch_;
  Index count_;
  std::atomic<Index> claimed_ = 0;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::vector<Extent> extents_;
  Boundary frontier_;  // Where the first piece without an extent starts.
  std::map<Index, Cut> offers_;
  std::vector<bool> is_begun_;
  std::exception_ptr failure_;  // Of that piece.
};

}  // namespace

std::unique_ptr<Pieces> plain_pieces(std::shared_ptr<const File> file, const TextLayout& layout) {
  return std::make_unique<PlainPieces>(std::move(file), layout);
}

}  // namespace ridgeback::io
