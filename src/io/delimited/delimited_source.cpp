#include "io/delimited/delimited_source.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <utility>

#include "io/delimited/pieces.hpp"
#include "io/delimited/row_decoder.hpp"
#include "io/delimited/text_layout.hpp"

namespace ridgeback::io {
namespace {

class DelimitedSource final : public table::Source {
 public:
  DelimitedSource(std::unique_ptr<Input> input, const OpenOptions& options)
      : file_(input->file()), layout_(detect_layout(*input, options)) {
    const bool is_plain = can_reread() && !input->is_compressed() && input->encoding().empty();
    pieces_ = is_plain ? plain_pieces(file_, layout_) : streamed_pieces(std::move(input), layout_);
  }

  [[nodiscard]] std::string name() const override { return file_->name(); }
  [[nodiscard]] std::string describe(table::Place place) const override {
    return fmt::format("{}, line {}", name(), place.line);
  }
  [[nodiscard]] const std::vector<table::Heading>& headings() const override {
    return layout_.header.headings;
  }
  [[nodiscard]] bool has_names() const override { return layout_.header.line.has_value(); }
  [[nodiscard]] std::string advice_on_names() const override {
    return layout_.header.advice_on_names;
  }
  [[nodiscard]] std::optional<char> decimal_mark() const override { return layout_.decimal_mark; }
  [[nodiscard]] bool can_reread() const override { return file_->is_regular(); }
  [[nodiscard]] double share_claimed() const override { return pieces_->share_claimed(); }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = layout_.header.notes;
    const std::lock_guard lock(mutex_);
    if (passed_.comment) {
      notes.push_back(fmt::format("comments such as line {} are passed over", *passed_.comment));
    }
    if (passed_.header) {
      notes.push_back(
          fmt::format("the header comes again on line {}, and is passed over", *passed_.header));
    }
    if (passed_.remark) {
      notes.push_back(fmt::format("cells to the right of the table, as on line {}, are passed over",
                                  *passed_.remark));
    }
    if (!passed_.footnotes.empty()) notes.push_back(passed_.footnotes);
    return notes;
  }

  [[nodiscard]] std::unique_ptr<table::Reader> reader(
      const std::vector<table::Wanted>& columns) override {
    return std::make_unique<Reader>(*this, columns);
  }

 private:
  class Reader final : public table::Reader {
   public:
    Reader(DelimitedSource& source, const std::vector<table::Wanted>& columns)
        : source_(source), decoder_(source.file_->name(), source.layout_, columns) {}

    bool claim() override {
      is_loaded_ = false;
      piece_.number = source_.claimed_;
      if (!source_.pieces_->claim(piece_)) return false;
      ++source_.claimed_;
      return true;
    }
    void seek(Index piece) override {
      piece_.number = piece;
      source_.pieces_->reload(piece_);
      is_loaded_ = true;
    }
    void decode(table::Batch& batch) override {
      const bool is_new = !std::exchange(is_loaded_, true);
      if (is_new) source_.pieces_->load(piece_);
      RowDecoder::PassedOver passed = decoder_.decode(piece_, batch);
      if (is_new) source_.remember(piece_.number, std::move(passed));
    }

   private:
    DelimitedSource& source_;
    RowDecoder decoder_;
    Piece piece_;
    bool is_loaded_ = false;
  };

  void remember(Index piece, RowDecoder::PassedOver passed) {
    const auto keep_first = [](std::optional<Index>& first, std::optional<Index> line) {
      if (line && (!first || *line < *first)) first = line;
    };
    const std::lock_guard lock(mutex_);
    keep_first(passed_.comment, passed.comment);
    keep_first(passed_.header, passed.header);
    keep_first(passed_.remark, passed.remark);
    if (!passed.footnotes.empty()) passed_.footnotes = passed.footnotes;
    // A title may end one piece and its header start the next, so their edges are joined in order.
    edges_.emplace(piece, std::move(passed));
    while (const auto next = edges_.extract(joined_)) {
      for (const TextRow& line : next.mapped().head) last_edge_.pass(line);
      if (next.mapped().tail) {
        last_edge_.pass_row();
        last_edge_ = *next.mapped().tail;
      }
      ++joined_;
    }
  }

  std::shared_ptr<const File> file_;
  TextLayout layout_;
  std::unique_ptr<Pieces> pieces_;
  Index claimed_ = 0;
  mutable std::mutex mutex_;  // Guards the rest.
  RowDecoder::PassedOver passed_;
  std::map<Index, RowDecoder::PassedOver> edges_;  // Of pieces that wait for an earlier one.
  Index joined_ = 0;
  Interruptions last_edge_{layout_.header, file_->name()};
};

}  // namespace

std::unique_ptr<table::Source> open_delimited(std::unique_ptr<Input> input,
                                              const OpenOptions& options) {
  input->set_encoding(options.encoding);
  return std::make_unique<DelimitedSource>(std::move(input), options);
}

}  // namespace ridgeback::io
