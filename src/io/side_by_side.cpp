#include "io/side_by_side.hpp"

#include <algorithm>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/batches.hpp"
#include "table/headings.hpp"
#include "table/roles.hpp"
#include "table/vectors.hpp"

namespace ridgeback::io {
namespace {

using table::Batch;
using table::Heading;
using table::Index;
using table::Source;
using table::Wanted;

/// "y" for data/y.npy.gz.
std::string stem_of(const std::string& file) {
  const std::string name = file.substr(file.rfind('/') + 1);
  return report::printable(name.substr(0, name.find('.', 1)));
}

std::vector<Heading> as_vector(std::vector<Heading> headings, const std::string& name) {
  const Index length = std::ssize(headings);
  for (Index j = 0; j < length; ++j)
    headings[j].name = length == 1 ? name : table::VectorEntry{name, j, length}.name();
  return headings;
}

/// Some columns of a whole table.
class HeldCells {
 public:
  HeldCells(Source& source, const std::vector<Wanted>& columns) : width_(std::ssize(columns)) {
    table::for_each_batch(source, columns, 1, {}, [&](Batch& batch, int, const table::InOrder&) {
      for (Index i = 0; i < batch.rows(); ++i) {
        for (const double cell : std::span(batch.row(i), width_)) {
          cells_.push_back(table::is_text(cell) ? table::text_cell(std::ssize(texts_)) : cell);
          if (table::is_text(cell)) texts_.emplace_back(batch.text(cell));
        }
      }
    });
  }

  [[nodiscard]] Index rows() const { return std::ssize(cells_) / width_; }
  [[nodiscard]] Index bytes() const { return 8 * std::ssize(cells_) + 48 * std::ssize(texts_); }
  [[nodiscard]] double cell(Index row, Index column, Batch& batch) const {
    const double held = cells_[row * width_ + column];
    return table::is_text(held) ? batch.borrow(texts_[table::text_number(held)]) : held;
  }

 private:
  Index width_;
  std::vector<double> cells_;
  std::vector<std::string> texts_;
};

class SideBySide final : public Source {
 public:
  SideBySide(std::unique_ptr<Source> main, std::unique_ptr<Source> side, bool names_all)
      : main_(std::move(main)),
        side_(std::move(side)),
        has_names_(main_->has_names() || names_all),
        headings_(has_names_ == main_->has_names() ? main_->headings()
                                                   : as_vector(main_->headings(), "x")) {
    const std::vector<Heading> more = side_->has_names()
                                          ? side_->headings()
                                          : as_vector(side_->headings(), stem_of(side_->name()));
    for (Index column = 0; column < std::ssize(more); ++column) {
      if (more.size() > 1 && table::names_rows(more[column])) continue;
      side_columns_.push_back(column);
      headings_.push_back(more[column]);
    }
    table::require_few_columns(std::ssize(headings_), name());
    table::make_names_distinct(headings_);
  }

  [[nodiscard]] std::string name() const override { return main_->name(); }
  [[nodiscard]] std::string describe(table::Place place) const override {
    return report::join(main_->describe(place), ", with ", side_->name(), " beside it");
  }
  [[nodiscard]] const std::vector<Heading>& headings() const override { return headings_; }
  [[nodiscard]] bool has_names() const override { return has_names_; }
  [[nodiscard]] std::string advice_on_names() const override { return main_->advice_on_names(); }
  [[nodiscard]] std::optional<char> decimal_mark() const override { return main_->decimal_mark(); }
  [[nodiscard]] bool can_reread() const override { return main_->can_reread(); }
  [[nodiscard]] double share_claimed() const override { return main_->share_claimed(); }
  [[nodiscard]] Index bytes_needed() const override {
    return main_->bytes_needed() + (held_ ? held_->bytes() : 0);
  }
  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = main_->notes();
    for (const std::string& note : side_->notes()) notes.push_back(side_->name() + ": " + note);
    return notes;
  }

  [[nodiscard]] std::unique_ptr<table::Reader> reader(const std::vector<Wanted>& columns) override {
    return std::make_unique<Reader>(*this, columns);
  }

 private:
  /// A piece's first row is known only once all before it are decoded, so a claim decodes.
  class Reader final : public table::Reader {
   public:
    Reader(SideBySide& source, const std::vector<Wanted>& columns) : source_(source) {
      std::vector<Wanted> of_main, of_side;
      for (Index at = 0; at < std::ssize(columns); ++at) {
        const auto [column, as_text] = columns[at];
        const Index beyond = column - std::ssize(source.main_->headings());
        const bool is_main = beyond < 0;
        (is_main ? of_main : of_side)
            .push_back({is_main ? column : source.side_columns_[beyond], as_text});
        (is_main ? main_places_ : side_places_).push_back(at);
      }
      for (auto* wanted : {&of_main, &of_side}) {
        if (wanted->empty()) wanted->push_back({0});  // To count the rows by.
      }
      if (!source.held_) source.held_ = std::make_unique<HeldCells>(*source.side_, of_side);
      reader_ = source.main_->reader(of_main);
    }

    bool claim() override {
      first_ = source_.starts_.back();
      const Index held = source_.held_->rows();
      if (!reader_->claim()) {
        if (first_ < held) source_.fail_unequal(report::grouped(first_));
        return false;
      }
      reader_->decode(own_);
      if (first_ + own_.rows() > held) source_.fail_unequal("more");
      source_.starts_.push_back(first_ + own_.rows());
      return true;
    }

    void seek(Index piece) override {
      reader_->seek(piece);
      reader_->decode(own_);
      first_ = source_.starts_[piece];
      if (first_ + own_.rows() != source_.starts_[piece + 1])
        throw FileError(source_.name(), " changed while it was being read");
    }

    void decode(Batch& batch) override {
      batch.start(own_.rows(), std::ssize(main_places_) + std::ssize(side_places_));
      // Taken over in order, the texts keep their numbers.
      for (Index k = 0; k < own_.texts(); ++k)
        std::ignore = batch.borrow(own_.text(table::text_cell(k)));
      for (Index i = 0; i < own_.rows(); ++i) {
        double* row = batch.row(i);
        const double* own = own_.row(i);
        for (const Index place : main_places_) row[place] = *own++;
        for (Index j = 0; j < std::ssize(side_places_); ++j)
          row[side_places_[j]] = source_.held_->cell(first_ + i, j, batch);
        batch.set_place(i, own_.place(i));
      }
    }

   private:
    SideBySide& source_;
    std::unique_ptr<table::Reader> reader_;
    std::vector<Index> main_places_, side_places_;  // In a batch.
    Batch own_;
    Index first_ = 0;
  };

  [[noreturn]] void fail_unequal(const std::string& main_rows) const {
    throw InvalidInput(side_->name(), " has ", report::counted(held_->rows(), "row"), ", and ",
                       name(), " has ", main_rows, "\nhint: give one for each, in the same order",
                       side_->has_names() ? "; give --no-header if its first line is one" : "");
  }

  std::unique_ptr<Source> main_, side_;
  bool has_names_;
  std::vector<Heading> headings_;
  std::vector<Index> side_columns_;  // Those of `side_` that are among the headings.
  std::unique_ptr<HeldCells> held_;
  std::vector<Index> starts_{0};  // The first row of each piece, and of the next.
};

}  // namespace

std::unique_ptr<Source> side_by_side(std::unique_ptr<Source> table, std::unique_ptr<Source> side,
                                     bool names_all) {
  for (const Source* source : {table.get(), side.get()}) {
    if (!source->has_entries()) continue;
    throw InvalidInput(source->name(),
                       " is svmlight, which holds its own labels and takes no other ",
                       "file beside it\nhint: put the targets in its first column");
  }
  if (side->headings().empty())
    throw InvalidInput(side->name(), " has no columns\nhint: give a column for each target");
  return std::make_unique<SideBySide>(std::move(table), std::move(side), names_all);
}

}  // namespace ridgeback::io
