#include "io/delimited_source.hpp"

#include <fmt/format.h>

#include <mutex>

#include "io/pieces.hpp"
#include "io/row_decoder.hpp"
#include "io/text_layout.hpp"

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
      return source_.pieces_->claim(piece_);
    }
    void seek(Index piece) override {
      piece_.number = piece;
      source_.pieces_->reload(piece_);
      is_loaded_ = true;
    }
    void decode(table::Batch& batch) override {
      if (!is_loaded_) source_.pieces_->load(piece_);
      is_loaded_ = true;
      source_.remember(decoder_.decode(piece_, batch));
    }

   private:
    DelimitedSource& source_;
    RowDecoder decoder_;
    Piece piece_;
    bool is_loaded_ = false;
  };

  void remember(const RowDecoder::PassedOver& passed) {
    const auto keep_first = [](std::optional<Index>& first, std::optional<Index> line) {
      if (line && (!first || *line < *first)) first = line;
    };
    const std::lock_guard lock(mutex_);
    keep_first(passed_.comment, passed.comment);
    keep_first(passed_.header, passed.header);
    if (!passed.footnotes.empty()) passed_.footnotes = passed.footnotes;
  }

  std::shared_ptr<const File> file_;
  TextLayout layout_;
  std::unique_ptr<Pieces> pieces_;
  mutable std::mutex mutex_;
  RowDecoder::PassedOver passed_;
};

}  // namespace

std::unique_ptr<table::Source> open_delimited(std::unique_ptr<Input> input,
                                              const OpenOptions& options) {
  input->set_encoding(options.encoding);
  return std::make_unique<DelimitedSource>(std::move(input), options);
}

}  // namespace ridgeback::io
