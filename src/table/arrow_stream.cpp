#include "table/arrow_stream.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/arrow_column.hpp"
#include "table/headings.hpp"

namespace ridgeback::table {
namespace {

/// One of the interface's structures, released at the end of its life.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

void check(int status, ArrowArrayStream& stream, const std::string& name, bool is_file) {
  if (status == 0) return;
  const char* reason = stream.get_last_error(&stream);
  fail_to_read(name, reason != nullptr ? reason : std::generic_category().message(status),
               is_file && status == EINVAL);
}

/// Consecutive rows of a record batch.
struct Span {
  std::shared_ptr<const ArrowArray> batch;
  Index first = 0;
  Index rows = 0;
};

/// A stream and how far it has been read.
class Cursor {
 public:
  Cursor(ArrowTable& table, const std::vector<int>& columns, Index first_row, bool is_first_pass,
         const std::string& name)
      : name_(name), is_file_(table.can_reread()), row_(first_row) {
    try {
      table.read(columns, first_row, is_first_pass, &stream_);
    } catch (const std::exception& error) {
      fail_to_read(name_, error.what(), is_file_);
    }
    check(stream_.get_schema(&stream_, &schema_), stream_, name_, is_file_);
  }

  [[nodiscard]] const ArrowSchema& schema() const { return schema_; }
  [[nodiscard]] Index row() const { return row_; }

  /// Moves on by `rows`, or to the end, and adds them to `spans` unless that is null.
  void advance(Index rows, std::vector<Span>* spans) {
    while (rows > 0 && (rest_.rows > 0 || fetch())) {
      const Index taken = std::min(rows, rest_.rows);
      if (spans != nullptr && taken > 0) spans->push_back({rest_.batch, rest_.first, taken});
      rest_.first += taken;
      rest_.rows -= taken;
      row_ += taken;
      rows -= taken;
    }
  }

 private:
  bool fetch() {
    rest_ = {};
    if (stream_.release == nullptr) return false;
    const auto batch = std::make_shared<Owned<ArrowArray>>();
    check(stream_.get_next(&stream_, batch.get()), stream_, name_, is_file_);
    if (batch->release == nullptr) {
      stream_.release(&stream_);  // A file's pages are freed before the next file is read.
      return false;
    }
    rest_ = {batch, 0, batch->length};
    return true;
  }

  const std::string& name_;
  bool is_file_;
  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
  Span rest_;
  Index row_;
};

class ArrowSource final : public Source {
 public:
  ArrowSource(std::unique_ptr<ArrowTable> table, std::string name)
      : table_(std::move(table)), name_(std::move(name)) {
    table_->describe(&schema_);
    if (schema_.format != std::string_view("+s")) {
      throw InvalidInput(name_, " is one column and not a table\nhint: put it in a table");
    }
    require_few_columns(schema_.n_children, name_);
    for (Index column = 0; column < schema_.n_children; ++column) {
      const ArrowSchema& field = *schema_.children[column];
      const std::string label = field.name != nullptr ? field.name : "";
      const bool is_index = label.starts_with("__index_level_") && label.ends_with("__");
      headings_.push_back(
          {label, ArrowColumn(field).type(), is_index || (label.empty() && column == 0)});
    }
    make_names_distinct(headings_);
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::string describe(Place place) const override {
    return report::join(name_, ", row ", place.line);
  }
  [[nodiscard]] const std::vector<Heading>& headings() const override { return headings_; }
  [[nodiscard]] std::unique_ptr<Reader> reader(const std::vector<Wanted>& columns) override;
  [[nodiscard]] bool can_reread() const override { return table_->can_reread(); }
  [[nodiscard]] Index bytes_needed() const override { return table_->bytes_needed(); }
  [[nodiscard]] double share_claimed() const override { return table_->share_read(rows_claimed_); }

 private:
  friend class ArrowReader;

  [[noreturn]] void refuse(Index column, const std::string& fault) const {
    const std::string label = report::printable(headings_[column].name, 60);
    throw InvalidInput(name_, ", column ", column + 1, " (\"", label, "\"): ", fault,
                       "\nhint: leave the column out with --ignore ", label,
                       " (in Python, ignore=)");
  }

  std::unique_ptr<ArrowTable> table_;
  std::string name_;
  Owned<ArrowSchema> schema_;
  std::vector<Heading> headings_;
  std::vector<int> selected_;
  std::unique_ptr<Cursor> first_pass_;
  std::atomic<Index> rows_claimed_ = 0;
};

/// Pieces have a fixed number of rows, however the stream is cut into record batches.
class ArrowReader final : public Reader {
 public:
  ArrowReader(ArrowSource& source, const std::vector<Wanted>& wanted)
      : source_(source), piece_rows_(rows_a_piece(std::ssize(wanted))) {
    const ArrowSchema& schema = source.first_pass_->schema();
    const bool has_all = schema.n_children == source.schema_.n_children;
    for (const auto& [column, as_text] : wanted) {
      const auto& selected = source.selected_;
      const Index child =
          has_all ? column : std::ranges::lower_bound(selected, column) - selected.begin();
      columns_.push_back({column, child, ArrowColumn(*schema.children[child], as_text)});
    }
  }

  bool claim() override {
    take(*source_.first_pass_);
    source_.rows_claimed_ = source_.first_pass_->row();
    return !spans_.empty();
  }

  void seek(Index piece) override {
    const Index row = piece * piece_rows_;
    const Index entry = source_.table_->entry_before(row);
    if (!own_ || own_->row() > row || own_->row() < entry) {
      spans_.clear();
      own_.reset();
      own_ =
          std::make_unique<Cursor>(*source_.table_, source_.selected_, entry, false, source_.name_);
    }
    own_->advance(row - own_->row(), nullptr);
    take(*own_);
    if (own_->row() != std::min<Index>(row + piece_rows_, source_.rows_claimed_)) {
      throw FileError(source_.name_, " changed while it was being read");
    }
  }

  void decode(Batch& batch) override {
    batch.start(rows_, std::ssize(columns_));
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
    ArrowColumn decoder;
  };

  void take(Cursor& cursor) {
    spans_.clear();
    first_row_ = cursor.row();
    cursor.advance(piece_rows_, &spans_);
    rows_ = cursor.row() - first_row_;
  }

  template <class Action>
  void for_columns(const ArrowArray& table, Action action) {
    for (Column& column : columns_) {
      try {
        action(column.decoder, *table.children[column.child], &column - columns_.data());
      } catch (const InvalidInput& error) {
        source_.refuse(column.position, error.what());
      }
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
        }
      }
    }
  }

  ArrowSource& source_;
  Index piece_rows_;
  std::vector<Column> columns_;
  std::unique_ptr<Cursor> own_;  // For later passes.
  std::vector<Span> spans_;
  Index first_row_ = 0;
  Index rows_ = 0;
};

std::unique_ptr<Reader> ArrowSource::reader(const std::vector<Wanted>& columns) {
  if (!first_pass_) {
    selected_.clear();
    for (const Wanted& wanted : columns) {
      const std::string what = ArrowColumn(*schema_.children[wanted.column]).unsupported();
      if (!what.empty()) refuse(wanted.column, "expected numbers, text or dates, found " + what);
      selected_.push_back(static_cast<int>(wanted.column));
    }
    std::ranges::sort(selected_);
    first_pass_ = std::make_unique<Cursor>(*table_, selected_, 0, true, name_);
  }
  return std::make_unique<ArrowReader>(*this, columns);
}

class OneStream final : public ArrowTable {
 public:
  OneStream(ArrowArrayStream* stream, std::string name) : name_(std::move(name)) {
    std::swap<ArrowArrayStream>(*stream, stream_);
    if (stream_.release == nullptr) throw InvalidInput(name_, " has already been read");
  }

  void describe(ArrowSchema* schema) override {
    check(stream_.get_schema(&stream_, schema), stream_, name_, false);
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
  throw InvalidInput(
      "cannot read ", name, ": ", report::printable(reason, 300),
      is_file ? "\nhint: it seems damaged or cut short; copy or write it again" : "");
}

std::unique_ptr<Source> arrow_source(std::unique_ptr<ArrowTable> table, std::string name) {
  return std::make_unique<ArrowSource>(std::move(table), std::move(name));
}

std::unique_ptr<Source> arrow_source(ArrowArrayStream* stream, std::string name) {
  auto table = std::make_unique<OneStream>(stream, name);
  return arrow_source(std::move(table), std::move(name));
}

}  // namespace ridgeback::table
