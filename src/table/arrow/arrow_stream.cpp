#include "table/arrow/arrow_stream.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <utility>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/arrow/arrow_cursor.hpp"
#include "table/arrow/arrow_vectors.hpp"
#include "table/arrow/pandas_types.hpp"
#include "table/headings.hpp"
#include "table/names.hpp"
#include "table/vectors.hpp"

namespace ridgeback::table {
namespace {

using Span = ArrowCursor::Span;

class ArrowSource final : public Source {
 public:
  ArrowSource(std::unique_ptr<ArrowTable> table, std::string name)
      : table_(std::move(table)), name_(std::move(name)) {
    table_->describe(&schema_);
    if (schema_.format != std::string_view("+s")) {
      throw InvalidInput(name_, " is one column and not a table\nhint: put it in a table");
    }
    require_few_columns(schema_.n_children, name_);
    const std::vector<Index> lengths = vector_lengths();
    const std::set<std::string> index = index_fields(schema_);
    for (int field = 0; field < schema_.n_children; ++field) {
      const ArrowSchema& column = *schema_.children[field];
      const std::string label = column.name != nullptr ? column.name : "";
      // Other libraries drop the metadata, but keep the name that an unnamed index was given.
      const bool is_index =
          index.contains(label) || (label.starts_with("__index_level_") && label.ends_with("__"));
      const Index length = lengths[field];
      require_few_columns(std::ssize(headings_) + std::max<Index>(length, 1), name_);
      const Heading::Type type =
          length > 0 ? ArrowVectors(column).type() : ArrowColumn(column).type();
      if (length == 0) {
        headings_.push_back({label, type, is_index || (label.empty() && field == 0)});
        origins_.push_back({field});
      }
      for (Index place = 0; place < length; ++place) {
        headings_.push_back({VectorEntry{label, place, length}.name(), type});
        origins_.push_back({field, place, length});
      }
    }
    make_names_distinct(headings_);
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::string describe(Place place) const override {
    return report::join(name_, ", row ", place.line);
  }
  [[nodiscard]] const std::vector<Heading>& headings() const override { return headings_; }
  [[nodiscard]] std::vector<std::string> notes() const override { return table_->notes(); }
  [[nodiscard]] std::unique_ptr<Reader> reader(const std::vector<Wanted>& columns) override;
  [[nodiscard]] bool can_reread() const override { return table_->can_reread(); }
  [[nodiscard]] Index bytes_needed() const override { return table_->bytes_needed(); }
  [[nodiscard]] double share_claimed() const override { return table_->share_read(rows_claimed_); }

  /// Once it has a reader.
  [[nodiscard]] ArrowCursor& first_pass() { return *first_pass_; }

  std::map<Index, std::vector<std::string>> declared_levels;  ///< By column.

 private:
  friend class ArrowReader;

  /// Where a heading's cells are.
  struct Origin {
    int field = 0;
    Index place = 0;   ///< In the field's vectors, if it has any.
    Index length = 0;  ///< Of those.
  };

  /// For each field that holds vectors, their length: by its type, or else by the first rows.
  std::vector<Index> vector_lengths() {
    std::vector<Index> lengths(schema_.n_children);
    std::vector<int> open;
    for (int field = 0; field < schema_.n_children; ++field) {
      if (!ArrowVectors::suits(*schema_.children[field])) continue;
      lengths[field] = ArrowVectors(*schema_.children[field]).fixed_length();
      if (lengths[field] == 0) open.push_back(field);
    }
    if (open.empty()) return lengths;
    constexpr Index most_rows = 1 << 16;
    auto cursor = std::make_unique<ArrowCursor>(*table_, open, 0, !can_reread(), name_);
    for (const int field : open) {
      const ArrowVectors vectors(*schema_.children[field]);
      Index& length = lengths[field];
      for (Index rows = 1; length == 0 && rows <= most_rows; rows *= 16) {
        for (const auto& [batch, first, count] : cursor->peek(rows)) {
          const ArrowArray& lists = *batch->children[cursor->child_of(field)];
          for (Index i = 0; length == 0 && i < count; ++i)
            length = vectors.length(lists, batch->offset + first + i);
        }
      }
    }
    if (!can_reread()) first_pass_ = std::move(cursor);  // It has every field.
    return lengths;
  }

  [[noreturn]] void refuse(Index column, const std::string& fault) const {
    const std::string& name = headings_[column].name;
    const auto entry = origins_[column].length > 0 ? VectorEntry::named(name) : std::nullopt;
    const std::string label(entry ? entry->vector : name);
    throw InvalidInput(name_, ", column ", column + 1, " (", report::quote(label), "): ", fault,
                       "\nhint: leave the column out with ",
                       option({.names_flags = can_reread()}, "ignore", label));
  }

  std::unique_ptr<ArrowTable> table_;
  std::string name_;
  Owned<ArrowSchema> schema_;
  std::vector<Heading> headings_;
  std::vector<Origin> origins_;
  std::vector<int> selected_;  // The fields that are read, rising.
  std::unique_ptr<ArrowCursor> first_pass_;
  std::atomic<Index> rows_claimed_ = 0;
};

/// Pieces have a fixed number of rows, however the stream is cut into record batches.
class ArrowReader final : public Reader {
 public:
  ArrowReader(ArrowSource& source, const std::vector<Wanted>& wanted)
      : source_(source), width_(std::ssize(wanted)), piece_rows_(rows_a_piece(width_)) {
    const ArrowCursor& cursor = *source.first_pass_;
    std::map<int, std::size_t> known;  // Each field's place in `vectors_`.
    for (Index at = 0; at < width_; ++at) {
      const auto [column, as_text] = wanted[at];
      const auto [field, place, length] = source.origins_[column];
      const Index child = cursor.child_of(field);
      const ArrowSchema& schema = *cursor.schema().children[child];
      if (length == 0) {
        columns_.push_back({column, child, at, ArrowColumn(schema, as_text)});
        continue;
      }
      const auto [found, is_new] = known.try_emplace(field, vectors_.size());
      if (is_new)
        vectors_.push_back(
            {column - place, child, ArrowVectors(schema), std::vector<double>(length)});
      vectors_[found->second].moves.emplace_back(place, at);
    }
  }

  bool claim() override {
    take(*source_.first_pass_);
    source_.rows_claimed_ = source_.first_pass_->row();
    if (first_row_ == 0 && !spans_.empty()) note_declared_levels(*spans_[0].batch);
    return !spans_.empty();
  }

  void seek(Index piece) override {
    const Index row = piece * piece_rows_;
    const Index entry = source_.table_->entry_before(row);
    if (!own_ || own_->row() > row || own_->row() < entry) {
      spans_.clear();
      own_.reset();
      own_ = std::make_unique<ArrowCursor>(*source_.table_, source_.selected_, entry, false,
                                           source_.name_);
    }
    own_->advance(row - own_->row(), nullptr);
    take(*own_);
    if (own_->row() != std::min<Index>(row + piece_rows_, source_.rows_claimed_)) {
      throw FileError(source_.name_, " changed while it was being read");
    }
  }

  void decode(Batch& batch) override {
    batch.start(rows_, width_);
    Index row = 0;
    for (const Span& span : spans_) {
      write(span, row, batch);
      row += span.rows;
    }
  }

 private:
  struct Column {
    Index position;  // Among the headings.
    Index child;     // In the stream.
    Index at;        // In a batch.
    ArrowColumn decoder;
  };
  struct Vectors {
    Index position;  // Of the first entry.
    Index child;
    ArrowVectors decoder;
    std::vector<double> cells;                   // Of one vector.
    std::vector<std::pair<Index, Index>> moves;  // From a place in it to one in a batch.
  };

  void take(ArrowCursor& cursor) {
    spans_.clear();
    first_row_ = cursor.row();
    cursor.advance(piece_rows_, &spans_);
    rows_ = cursor.row() - first_row_;
  }

  template <class Action>
  void for_columns(const ArrowArray& table, Action action) {
    for (Column& column : columns_) {
      try {
        action(column.decoder, *table.children[column.child], column.at);
      } catch (const InvalidInput& error) {
        source_.refuse(column.position, error.what());
      }
    }
  }

  void write_vector(Vectors& vectors, const ArrowArray& table, Index from, Index to, Batch& batch) {
    const ArrowArray& lists = *table.children[vectors.child];
    const Index length = vectors.decoder.length(lists, from);
    if (length == 0) {
      std::ranges::fill(vectors.cells, missing_cell);
    } else if (length == std::ssize(vectors.cells)) {
      vectors.decoder.write(lists, from, vectors.cells.data(), batch);
    } else {
      source_.refuse(
          vectors.position,
          report::join("expected lists of ", report::counted(std::ssize(vectors.cells), "number"),
                       " like the first, found ", length, " in row ", first_row_ + to + 1));
    }
    double* row = batch.row(to);
    for (const auto& [place, at] : vectors.moves) row[at] = vectors.cells[place];
  }

  /// Other writers' dictionaries are in the order that the values happened to come in.
  void note_declared_levels(const ArrowArray& table) {
    const bool has_factors =
        metadata_of(source_.schema_, "pandas") || metadata_of(source_.schema_, "r");
    for (Column& column : columns_) {
      const ArrowSchema& field = *source_.first_pass_->schema().children[column.child];
      if (source_.headings_[column.position].type == Heading::Type::category &&
          (has_factors || (field.flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0))
        source_.declared_levels[column.position] =
            column.decoder.dictionary(*table.children[column.child]);
    }
  }

  /// Transposes in tiles so low that the cache lines written for a column are still in the first
  /// cache for the next.
  void write(const Span& span, Index first_row, Batch& batch) {
    constexpr Index tile = 128;
    const ArrowArray& table = *span.batch;
    const void* validity = validity_of(table);
    for_columns(table, [&](ArrowColumn& decoder, const ArrowArray& array, Index) {
      decoder.prepare(array, span.rows, batch);
    });
    for (Index done = 0; done < span.rows; done += tile) {
      const Index count = std::min(tile, span.rows - done);
      const Index from = table.offset + span.first + done;
      const Index to = first_row + done;
      for_columns(table, [&](ArrowColumn& decoder, const ArrowArray& array, Index at) {
        decoder.write(array, from, count, {batch.row(to) + at, batch.stride(), batch});
      });
      for (Index i = 0; i < count; ++i) {
        batch.set_place(to + i, {first_row_ + to + i + 1});
        if (validity != nullptr && !bit_at(validity, from + i)) {
          std::fill_n(batch.row(to + i), batch.columns(), missing_cell);
          continue;
        }
        for (Vectors& vectors : vectors_) write_vector(vectors, table, from + i, to + i, batch);
      }
    }
  }

  ArrowSource& source_;
  Index width_;
  Index piece_rows_;
  std::vector<Column> columns_;
  std::vector<Vectors> vectors_;
  std::unique_ptr<ArrowCursor> own_;  // For later passes.
  std::vector<Span> spans_;
  Index first_row_ = 0;
  Index rows_ = 0;
};

std::unique_ptr<Reader> ArrowSource::reader(const std::vector<Wanted>& columns) {
  if (selected_.empty()) {
    std::set<int> fields;
    for (const Wanted& wanted : columns) {
      const Origin& origin = origins_[wanted.column];
      fields.insert(origin.field);
      if (origin.length > 0) continue;
      const std::string what = ArrowColumn(*schema_.children[origin.field]).unsupported();
      if (!what.empty()) refuse(wanted.column, "expected numbers, text or dates, found " + what);
    }
    selected_.assign(fields.begin(), fields.end());
  }
  if (!first_pass_) first_pass_ = std::make_unique<ArrowCursor>(*table_, selected_, 0, true, name_);
  return std::make_unique<ArrowReader>(*this, columns);
}

class OneStream final : public ArrowTable {
 public:
  OneStream(ArrowArrayStream* stream, std::string name) : name_(std::move(name)) {
    std::swap<ArrowArrayStream>(*stream, stream_);
    if (stream_.release == nullptr) throw InvalidInput(name_, " has already been read");
  }

  void describe(ArrowSchema* schema) override {
    check_stream(stream_.get_schema(&stream_, schema), stream_, name_, false);
  }
  void read(const std::vector<int>& /*columns*/, Index /*first_row*/, bool /*is_first_pass*/,
            ArrowArrayStream* stream) override {
    std::swap<ArrowArrayStream>(*stream, stream_);
  }
  [[nodiscard]] bool can_reread() const override { return false; }
  [[nodiscard]] Index entry_before(Index /*row*/) const override { return 0; }
  [[nodiscard]] double share_read(Index /*rows*/) const override { return missing_cell; }

 private:
  std::string name_;
  Owned<ArrowArrayStream> stream_;
};

}  // namespace

void fail_to_read(const std::string& name, const std::string& reason, bool is_file) {
  // Parquet's reader reports every fault with one status, so only its words tell these apart.
  const char* hint = reason.find("Not yet implemented") != std::string::npos
                         ? "\nhint: Arrow's library cannot read that; write the file again with "
                           "the default encodings"
                         : "\nhint: it seems damaged or cut short; copy or write it again";
  throw InvalidInput("cannot read ", name, ": ", report::printable(reason, 300),
                     is_file ? hint : "");
}

std::unique_ptr<Source> arrow_source(std::unique_ptr<ArrowTable> table, std::string name) {
  return std::make_unique<ArrowSource>(std::move(table), std::move(name));
}

std::unique_ptr<Source> arrow_source(ArrowArrayStream* stream, std::string name) {
  auto table = std::make_unique<OneStream>(stream, name);
  return arrow_source(std::move(table), std::move(name));
}

Index fetch_pieces(Source& source, Index columns, Index count) {
  auto* arrow = dynamic_cast<ArrowSource*>(&source);
  if (arrow == nullptr || arrow->can_reread()) return std::numeric_limits<Index>::max();
  const Index rows = rows_a_piece(columns);
  const Index ready = arrow->first_pass().fetch_ahead(count * rows);
  return ready < count * rows ? std::numeric_limits<Index>::max() : ready / rows;
}

std::vector<std::string> declared_levels(const Source& source, Index column) {
  const auto* arrow = dynamic_cast<const ArrowSource*>(&source);
  if (arrow == nullptr || !arrow->declared_levels.contains(column)) return {};
  return arrow->declared_levels.at(column);
}

}  // namespace ridgeback::table
