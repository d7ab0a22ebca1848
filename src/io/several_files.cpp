#include "io/several_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <unordered_map>

#include "io/header/cell_kinds.hpp"
#include "io/text.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::io {
namespace {

using table::Heading;
using table::Index;
using table::Source;

[[noreturn]] void fail_absent(const Source& from, const std::string& name, const Source& other) {
  const std::string advice = from.advice_on_names();
  throw InvalidInput(from.name(), " has no column ", quote(name), ", which ", other.name(),
                     " has\nhint: ", advice.empty() ? "give files with the same columns" : advice);
}

/// The first part's, less row names that another lacks: pandas stores an index only if it is no
/// range.
std::vector<Heading> shared_headings(const std::vector<std::unique_ptr<Source>>& parts) {
  std::vector<Heading> headings = parts[0]->headings();
  std::erase_if(headings, [&](const Heading& heading) {
    return heading.is_row_names && std::ranges::any_of(parts, [&](const auto& part) {
             return part->has_names() &&
                    std::ranges::count(part->headings(), heading.name, &Heading::name) == 0;
           });
  });
  return headings;
}

/// Where `part` has each of the columns of `first` that are wanted. Without names, it has them in
/// the same order.
std::vector<Index> match_columns(const Source& first, const std::vector<Heading>& wanted,
                                 const Source& part) {
  std::vector<Index> columns;
  if (!part.has_names() && part.headings().size() == wanted.size()) {
    columns.resize(wanted.size());
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
  }
  std::unordered_map<std::string_view, Index> unmatched;
  for (const Heading& heading : part.headings()) unmatched.emplace(heading.name, unmatched.size());
  for (const Heading& heading : wanted) {
    const auto found = unmatched.extract(heading.name);
    if (!found) fail_absent(part, heading.name, first);
    columns.push_back(found.mapped());
  }
  for (const Heading& heading : part.headings()) {
    if (unmatched.contains(heading.name) && !heading.is_row_names)
      fail_absent(first, heading.name, part);
  }
  return columns;
}

class SeveralFiles final : public Source {
 public:
  SeveralFiles(std::vector<std::unique_ptr<Source>> parts, std::vector<FolderColumn> folders)
      : parts_(std::move(parts)), folders_(std::move(folders)), headings_(shared_headings(parts_)) {
    const Source* marked = nullptr;
    for (const auto& part : parts_) {
      const std::vector<Index>& columns =
          columns_.emplace_back(match_columns(*parts_[0], headings_, *part));
      for (std::size_t at = 0; at < headings_.size(); ++at) {
        if (part->headings()[columns[at]].type != headings_[at].type)
          headings_[at].type = Heading::Type::unknown;
      }
      if (!part->decimal_mark()) continue;
      if (marked != nullptr && part->decimal_mark() != decimal_mark_) {
        throw InvalidInput(marked->name(), " marks decimals with \"", *decimal_mark_, "\" and ",
                           part->name(), " with \"", *part->decimal_mark(),
                           "\"\nhint: write them alike");
      }
      marked = part.get();
      decimal_mark_ = part->decimal_mark();
    }
    for (const FolderColumn& folder : folders_) {
      const auto is_word = [](const std::string& value) { return look_of(value) == Look::text; };
      headings_.push_back({folder.name, std::ranges::any_of(folder.values, is_word)
                                            ? Heading::Type::text
                                            : Heading::Type::unknown});
    }
  }

  [[nodiscard]] std::string name() const override {
    if (parts_.size() == 1) return parts_[0]->name();
    return fmt::format("{} with {}", parts_[0]->name(),
                       counted(std::ssize(parts_) - 1, "other file"));
  }
  [[nodiscard]] std::string describe(table::Place place) const override {
    return parts_[place.file]->describe({place.line});
  }
  [[nodiscard]] const std::vector<Heading>& headings() const override { return headings_; }
  [[nodiscard]] bool has_names() const override { return parts_[0]->has_names(); }
  [[nodiscard]] std::string advice_on_names() const override {
    return parts_[0]->advice_on_names();
  }
  [[nodiscard]] std::optional<char> decimal_mark() const override { return decimal_mark_; }
  [[nodiscard]] bool can_reread() const override {
    return std::ranges::all_of(parts_, &Source::can_reread);
  }
  [[nodiscard]] Index bytes_needed() const override {
    Index most = 0;
    for (const auto& part : parts_) most = std::max(most, part->bytes_needed());
    return most;
  }
  [[nodiscard]] double share_claimed() const override {
    const std::size_t done = current_;
    const double share = done < parts_.size() ? parts_[done]->share_claimed() : 0;
    return (static_cast<double>(done) + share) / static_cast<double>(parts_.size());
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    constexpr Index most_noted = 3;
    std::vector<std::string> notes;
    Index noted = 0;
    for (const auto& part : parts_) {
      std::vector<std::string> own = part->notes();
      if (has_names() && !part->has_names())
        own.emplace_back("it has no header, so columns go by position");
      if (own.empty() || ++noted > most_noted) continue;
      for (const std::string& note : own) notes.push_back(part->name() + ": " + note);
    }
    if (noted > most_noted)
      notes.push_back("there are such notes on " + counted(noted - most_noted, "further file"));
    for (const FolderColumn& folder : folders_)
      notes.push_back("the column " + quote(folder.name) + " comes from the names of the folders");
    return notes;
  }

  [[nodiscard]] std::unique_ptr<table::Reader> reader(
      const std::vector<table::Wanted>& columns) override {
    return std::make_unique<Reader>(*this, columns);
  }

 private:
  class Reader final : public table::Reader {
   public:
    Reader(SeveralFiles& source, std::vector<table::Wanted> columns)
        : source_(source), wanted_(std::move(columns)) {}

    bool claim() override {
      for (; source_.current_ < source_.parts_.size(); ++source_.current_) {
        if (reader_of(source_.current_).claim()) {
          ++source_.pieces_;
          return true;
        }
        source_.ends_.push_back(source_.pieces_);
      }
      return false;
    }
    void seek(Index piece) override {
      const std::vector<Index>& ends = source_.ends_;
      const std::size_t part = std::ranges::upper_bound(ends, piece) - ends.begin();
      reader_of(part).seek(piece - (part == 0 ? 0 : ends[part - 1]));
    }
    void decode(table::Batch& batch) override {
      try {
        reader_->decode(source_.folders_.empty() ? batch : own_);
      } catch (const InvalidInput& error) {
        if (source_.parts_.size() > 1) fail_among_several(error);
        throw;
      }
      if (!source_.folders_.empty()) add_folders(batch);
      for (Index row = 0; row < batch.rows(); ++row) {
        batch.set_place(row, {batch.place(row).line, static_cast<Index>(part_)});
      }
    }

   private:
    table::Reader& reader_of(std::size_t part) {
      if (!reader_ || part != part_) {
        const std::vector<Index>& positions = source_.columns_[part];
        std::vector<table::Wanted> columns;
        for (const auto [column, as_text] : wanted_) {
          if (column < std::ssize(positions)) columns.push_back({positions[column], as_text});
        }
        if (columns.empty()) columns.push_back({0});  // To count the rows by.
        reader_ = source_.parts_[part]->reader(columns);
        part_ = part;
      }
      return *reader_;
    }

    /// Fills the batch with the file's own cells and those of its folders.
    void add_folders(table::Batch& batch) const {
      batch.start(own_.rows(), std::ssize(wanted_));
      // Taken over in order, the texts keep their numbers.
      for (Index k = 0; k < own_.texts(); ++k)
        std::ignore = batch.borrow(own_.text(table::text_cell(k)));
      const Index in_file = std::ssize(source_.columns_[part_]);
      std::vector<double> constants;
      for (const auto [column, as_text] : wanted_) {
        if (column < in_file) continue;
        const std::string& text = source_.folders_[column - in_file].values[part_];
        const std::optional<double> number = as_text ? std::nullopt : table::plain_number(text);
        constants.push_back(text.empty() ? table::missing_cell
                            : number     ? *number
                                         : batch.borrow(text));
      }
      for (Index row = 0; row < batch.rows(); ++row) {
        const double *own = own_.row(row), *constant = constants.data();
        double* cell = batch.row(row);
        for (const table::Wanted& wanted : wanted_)
          *cell++ = wanted.column < in_file ? *own++ : *constant++;
        batch.set_place(row, own_.place(row));
      }
    }

    SeveralFiles& source_;
    std::vector<table::Wanted> wanted_;
    std::size_t part_ = 0;
    std::unique_ptr<table::Reader> reader_;
    table::Batch own_;
  };

  std::vector<std::unique_ptr<Source>> parts_;
  std::vector<FolderColumn> folders_;
  std::vector<Heading> headings_;
  std::vector<std::vector<Index>>
      columns_;  // For each part, where it has those before the folders'.
  std::optional<char> decimal_mark_;
  std::atomic<std::size_t> current_ = 0;
  Index pieces_ = 0;         // Claimed so far.
  std::vector<Index> ends_;  // The same, at the end of each part.
};

}  // namespace

std::unique_ptr<Source> join_files(std::vector<std::unique_ptr<Source>> parts,
                                   std::vector<FolderColumn> folders) {
  std::erase_if(folders, [&](const FolderColumn& folder) {
    return std::ranges::count(parts[0]->headings(), folder.name, &Heading::name) > 0;
  });
  if (parts.size() == 1 && folders.empty()) return std::move(parts[0]);
  return std::make_unique<SeveralFiles>(std::move(parts), std::move(folders));
}

void fail_among_several(const InvalidInput& error) {
  const std::string_view message = error.what();
  const bool offers_flag = message.find(" --", message.rfind("\nhint:")) != message.npos;
  throw InvalidInput(
      error.what(),
      offers_flag ? "; but a flag applies to every file, so change this one if the others differ"
                  : "");
}

}  // namespace ridgeback::io
