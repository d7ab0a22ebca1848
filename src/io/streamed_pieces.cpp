#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "io/pieces.hpp"

namespace ridgeback::io {
namespace {

/// For text that can only be read in order. Later passes unpack the file again, and once for all
/// threads as long as they keep near each other.
class StreamedPieces final : public Pieces {
 public:
  StreamedPieces(std::unique_ptr<Input> input, const TextLayout& layout)
      : file_(input->file()),
        encoding_(input->encoding()),
        layout_(layout),
        input_(std::move(input)),
        frontier_(layout.data),
        share_(file_->is_regular() ? 0 : table::missing_cell) {
    if (file_->is_regular()) input_.reset();  // Many files may wait for their turn.
  }

  bool claim(Piece& piece) override {
    if (has_ended_) return false;
    has_ended_ = true;  // For good, if this throws.
    if (!input_) input_ = std::make_unique<Input>(file_, encoding_);
    if (input_->position() < frontier_.offset) input_->skip(frontier_.offset - input_->position());
    ScannedText& text = piece.text;
    const std::size_t limit = piece_bytes(layout_);
    unread_.copy(text.resize(unread_.size()), unread_.size());
    for (std::size_t size = limit + footnote_bytes + 2 * layout_.row_bytes;; size *= 2) {
      const std::size_t kept = text.text().size();
      size = std::max(size, kept);
      text.resize(kept + input_->read(text.resize(size) + kept, size - kept));
      piece.is_last = text.text().size() < size;
      if (piece.is_last) text.end_last_line();
      if (text.scan(0, piece.is_last ? size : limit, layout_.dialect)) break;
      if (piece.is_last || size - text.end() > longest_row) {
        fail_endless_row(file_->name(), frontier_.line + static_cast<Index>(text.lines()),
                         piece.is_last);
      }
    }
    unread_ = text.text().substr(text.end());
    piece.first_line = frontier_.line;
    if (file_->is_regular()) extents_.push_back(Extent::of(piece, 0, frontier_.offset));
    frontier_ = {frontier_.offset + text.end(), frontier_.line + static_cast<Index>(text.lines())};
    share_ = input_->share_read();
    has_ended_ = piece.is_last;
    if (has_ended_) input_.reset();
    return true;
  }

  void reload(Piece& piece) override {
    file_->require_unchanged();
    fetch(piece);
    extents_[piece.number].restore(piece, layout_.dialect, *file_);
  }

  [[nodiscard]] double share_claimed() const override { return share_; }

 private:
  static constexpr std::size_t most_cursors = 16;
  static constexpr std::size_t waiting_bytes = 8 << 20;

  void fetch(Piece& piece) {
    const std::lock_guard lock(mutex_);
    if (const auto found = waiting_.extract(piece.number)) {
      found.mapped().copy(piece.text.resize(found.mapped().size()), found.mapped().size());
      return;
    }
    // The nearest cursor that has not passed the piece, or else a new one.
    Index next = 0;
    std::unique_ptr<Input> input;
    if (const auto after = cursors_.upper_bound(piece.number); after != cursors_.begin()) {
      auto cursor = cursors_.extract(std::prev(after));
      next = cursor.key();
      input = std::move(cursor.mapped());
    } else {
      input = std::make_unique<Input>(file_, encoding_);
    }
    const Index most_waiting = waiting_bytes / piece_bytes(layout_);
    next = std::max(next, piece.number - most_waiting);
    input->skip(extents_[next].start.offset - input->position());
    for (; next < piece.number; ++next) {
      std::string& text = waiting_[next];
      text.resize(extents_[next].size);
      text.resize(input->read(text.data(), text.size()));
      if (std::ssize(waiting_) > most_waiting) waiting_.erase(waiting_.begin());
    }
    const std::size_t size = extents_[next].size;
    piece.text.resize(input->read(piece.text.resize(size), size));
    if (cursors_.size() == most_cursors) cursors_.erase(std::prev(cursors_.end()));
    if (!extents_[next].is_last) cursors_[next + 1] = std::move(input);
  }

  std::shared_ptr<const File> file_;
  std::string encoding_;
  const TextLayout& layout_;

  std::unique_ptr<Input> input_;
  std::string unread_;  // From the frontier on.
  Boundary frontier_;
  bool has_ended_ = false;
  std::atomic<double> share_;
  std::vector<Extent> extents_;

  std::mutex mutex_;                                 // Guards the rest.
  std::map<Index, std::unique_ptr<Input>> cursors_;  // By the piece that comes next.
  std::map<Index, std::string> waiting_;             // Passed on the way to a later one.
};

}  // namespace

std::unique_ptr<Pieces> streamed_pieces(std::unique_ptr<Input> input, const TextLayout& layout) {
  return std::make_unique<StreamedPieces>(std::move(input), layout);
}

}  // namespace ridgeback::io
