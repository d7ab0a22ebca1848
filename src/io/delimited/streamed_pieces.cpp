#include <algorithm>
#include <atomic>
#include <vector>

#include "io/delimited/pieces.hpp"

namespace ridgeback::io {
namespace {

/// For text that can only be read in order. In later passes each reader unpacks the file for
/// itself, so that none waits for another, and a pass takes no longer than unpacking it once.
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
    const Extent& extent = extents_[piece.number];
    std::unique_ptr<Input> input = std::move(piece.input);  // Lost if this throws.
    if (!input || input->position() > extent.start.offset)
      input = std::make_unique<Input>(file_, encoding_);
    input->skip(extent.start.offset - input->position());
    piece.text.resize(input->read(piece.text.resize(extent.size), extent.size));
    extent.restore(piece, layout_.dialect, *file_);
    piece.input = std::move(input);
  }

  [[nodiscard]] double share_claimed() const override { return share_; }

 private:
  std::shared_ptr<const File> file_;
  std::string encoding_;
  const TextLayout& layout_;

  std::unique_ptr<Input> input_;
  std::string unread_;  // From the frontier on.
  Boundary frontier_;
  bool has_ended_ = false;
  std::atomic<double> share_;
  std::vector<Extent> extents_;
};

}  // namespace

std::unique_ptr<Pieces> streamed_pieces(std::unique_ptr<Input> input, const TextLayout& layout) {
  return std::make_unique<StreamedPieces>(std::move(input), layout);
}

}  // namespace ridgeback::io
