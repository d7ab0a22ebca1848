#include "io/arrow/module.hpp"

#include <arrow/c/bridge.h>
#include <arrow/ipc/reader.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "io/arrow/batches.hpp"

namespace ridgeback::io {
namespace {

/// A file in parts, at each of which reading can start.
class FileTable : public table::ArrowTable {
 public:
  explicit FileTable(const ArrowFile& file)
      : bytes_(value_of(arrow::io::ReadableFile::Open(dup(file.descriptor)))), file_(file) {}

  void describe(ArrowSchema* schema) override { check(arrow::ExportSchema(*schema_, schema)); }

  void read(const std::vector<int>& columns, Index first_row, bool is_first_pass,
            ArrowArrayStream* stream) override {
    const Index allowance = file_.memory / (is_first_pass ? 1 : file_.threads);
    // A batch should fit the last cache, but be long enough to repay each column's overhead. A
    // quarter of the allowance goes to the three that may be alive.
    Index width = 1;
    for (const int column : columns) width += values_a_row(column);
    const Index cells = std::min(std::max<Index>(1 << 20, 512 * width), allowance / 96);
    const Request whole{columns, is_first_pass ? 0 : part_of(first_row), parts_, 1 + cells / width,
                        is_first_pass};
    const std::vector<std::vector<int>> groups =
        grouped(columns, 0.75 * static_cast<double>(allowance));
    Batches batches = groups.size() > 1 ? group_by_group(whole, groups) : checked(open(whole));
    check(arrow::ExportRecordBatchReader(as_reader(std::move(batches)), stream));
  }

  [[nodiscard]] bool can_reread() const override { return true; }
  [[nodiscard]] Index entry_before(Index row) const override {
    file_.require_unchanged();
    return starts_[part_of(row)];
  }
  [[nodiscard]] Index bytes_needed() const override {
    constexpr Index library = 45'000'000;
    return library + file_.memory;
  }

 protected:
  struct Request {
    std::vector<int> columns;
    int first_part;
    int end_part;
    Index batch_rows;  // Where the format leaves a choice.
    bool is_first_pass;
    bool is_group = false;  // The columns are some of several that do not fit in memory together.
  };
  virtual Batches open(const Request& request) = 0;
  /// About the memory that a column takes while it is read.
  [[nodiscard]] virtual double bytes_to_read(int column) const = 0;
  /// More than 1 for lists, where that bears on a request's batches.
  [[nodiscard]] virtual Index values_a_row(int /*column*/) const { return 1; }

  std::shared_ptr<arrow::io::ReadableFile> bytes_;
  SchemaPointer schema_;
  int parts_ = 1;
  std::vector<Index> starts_{0};  // The first row of each part that is known.

 private:
  [[nodiscard]] int part_of(Index row) const {
    return static_cast<int>(std::ranges::upper_bound(starts_, row) - starts_.begin() - 1);
  }

  [[nodiscard]] std::vector<std::vector<int>> grouped(const std::vector<int>& columns,
                                                      double most_bytes) const {
    std::vector<std::vector<int>> groups;
    double taken = 0;
    for (const int column : columns) {
      const double bytes = bytes_to_read(column);
      if (groups.empty() || taken + bytes > most_bytes) {
        groups.emplace_back();
        taken = 0;
      }
      groups.back().push_back(column);
      taken += bytes;
    }
    return groups;
  }

  /// For columns that do not fit in memory together, each part goes through a temporary file.
  Batches group_by_group(Request request, const std::vector<std::vector<int>>& groups) {
    request.end_part = request.first_part;
    request.is_group = true;
    const SchemaPointer schema = open(request).schema;
    auto next = [=, this, joined = std::function<BatchPointer()>()]() mutable -> BatchPointer {
      while (true) {
        if (BatchPointer batch = joined ? joined() : nullptr) return batch;
        joined = nullptr;
        if (request.end_part >= parts_) return nullptr;
        request.first_part = request.end_part++;
        std::vector<std::function<Batches()>> openers;
        for (const std::vector<int>& group : groups) {
          request.columns = group;
          openers.emplace_back([this, request] { return checked(open(request)); });
        }
        joined = joined_through(file_.open_temporary(), openers, schema, request.batch_rows);
      }
    };
    return {schema, std::move(next)};
  }

  ArrowFile file_;
};

/// Reads page by page, so memory does not depend on the size of a row group.
class ParquetTable final : public FileTable {
 public:
  explicit ParquetTable(const ArrowFile& file) : FileTable(file) {
    pages_.enable_buffered_stream();
    pages_.set_page_checksum_verification(true);
    layout_ = reader_with(parquet::ArrowReaderProperties());
    metadata_ = layout_->parquet_reader()->metadata();
    check(layout_->GetSchema(&schema_));
    parts_ = metadata_->num_row_groups();
    leaves_.resize(metadata_->num_columns());
    for (int part = 0; part < parts_; ++part) {
      const auto group = metadata_->RowGroup(part);
      if (group->num_rows() < 0 || group->num_rows() > metadata_->num_rows() - starts_.back()) {
        throw InvalidInput("its row groups have more rows than the whole");
      }
      starts_.push_back(starts_.back() + group->num_rows());
      for (int at = 0; at < std::ssize(leaves_); ++at) {
        const auto chunk = group->ColumnChunk(at);
        Leaf& leaf = leaves_[at];
        leaf.largest_chunk = std::max(leaf.largest_chunk, chunk->total_uncompressed_size());
        leaf.values += static_cast<double>(chunk->num_values());
        leaf.is_compact &= chunk->total_uncompressed_size() / 4 < chunk->num_values() &&
                           std::ranges::none_of(chunk->encodings(), is_delta);
      }
    }
    if (starts_.back() != metadata_->num_rows()) {
      throw InvalidInput("its row groups have fewer rows than the whole");
    }
  }

  [[nodiscard]] double share_read(Index rows) const override {
    return static_cast<double>(rows) / static_cast<double>(std::max<Index>(starts_.back(), 1));
  }

 private:
  struct Leaf {
    Index largest_chunk = 0;
    double values = 0;
    /// Plain text takes over four bytes a value. Any that takes fewer, and not by a delta encoding,
    /// is in a small dictionary, and is best left there.
    bool is_compact = true;
  };

  /// Arrow cannot read text in these encodings as a dictionary.
  static bool is_delta(parquet::Encoding::type encoding) {
    return encoding == parquet::Encoding::DELTA_BYTE_ARRAY ||
           encoding == parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY;
  }

  std::shared_ptr<parquet::arrow::FileReader> reader_with(
      parquet::ArrowReaderProperties properties) {
    properties.set_pre_buffer(false);
    // Spark's timestamps would overflow as nanoseconds outside the years 1678 to 2261.
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MILLI);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(bytes_, pages_, metadata_));
    return value_of(builder.properties(properties)->Build());
  }

  /// A column's values, or those of its lists.
  [[nodiscard]] Leaf leaf_of(int column) const {
    const parquet::arrow::SchemaField& field = layout_->manifest().schema_fields[column];
    const parquet::arrow::SchemaField& inner =
        field.children.size() == 1 ? field.children[0] : field;
    return inner.is_leaf() ? leaves_[inner.column_index] : Leaf{};
  }

  /// A dictionary and a page, of about a megabyte each, both packed and unpacked.
  [[nodiscard]] double bytes_to_read(int column) const override {
    return 4e4 + std::min(4e6, 3 * static_cast<double>(leaf_of(column).largest_chunk));
  }

  [[nodiscard]] Index values_a_row(int column) const override {
    const double rows = std::max(1.0, static_cast<double>(starts_.back()));
    return static_cast<Index>(
        std::clamp<double>(leaf_of(column).values / rows, 1, table::most_columns));
  }

  Batches open(const Request& request) override {
    parquet::ArrowReaderProperties properties(request.is_first_pass &&
                                              arrow::GetCpuThreadPoolCapacity() > 1);
    properties.set_batch_size(request.batch_rows);
    std::vector<int> leaves;
    for (const int column : request.columns) {
      const parquet::arrow::SchemaField& field = layout_->manifest().schema_fields[column];
      for (const auto& child : field.children) leaves.push_back(child.column_index);
      if (!field.is_leaf()) continue;
      leaves.push_back(field.column_index);
      if (arrow::is_string(field.field->type()->id()) && leaves_[field.column_index].is_compact) {
        properties.set_read_dictionary(field.column_index, true);
      }
    }
    std::vector<int> groups(request.end_part - request.first_part);
    std::iota(groups.begin(), groups.end(), request.first_part);
    const auto file = reader_with(properties);
    const std::shared_ptr reader = value_of(file->GetRecordBatchReader(groups, leaves));
    const Index rows = starts_[request.end_part] - starts_[request.first_part];
    auto next = [file, reader, left = rows]() mutable {
      BatchPointer batch = value_of(reader->Next());
      if (batch) left -= batch->num_rows();
      if (batch ? left < 0 : left > 0) throw InvalidInput("its rows are not as many as it says");
      return batch;
    };
    return {reader->schema(), std::move(next)};
  }

  parquet::ReaderProperties pages_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::shared_ptr<parquet::arrow::FileReader> layout_;
  std::vector<Leaf> leaves_;
};

class FeatherTable final : public FileTable {
 public:
  explicit FeatherTable(const ArrowFile& file) : FileTable(file) {
    const auto reader = value_of(arrow::ipc::RecordBatchFileReader::Open(bytes_));
    schema_ = reader->schema();
    parts_ = reader->num_record_batches();
    rows_ = static_cast<double>(value_of(reader->CountRows()));
  }

  [[nodiscard]] double share_read(Index rows) const override {
    return static_cast<double>(rows) / std::max(rows_, 1.0);
  }

 private:
  /// Takes room only for the wanted columns, and not for the whole batch.
  static arrow::Result<BatchPointer> read_frugally(arrow::ipc::RecordBatchFileReader& reader,
                                                   int part) {
    const arrow::Status status = reader.PreBufferMetadata({part});
    auto batch = status.ok() ? reader.ReadRecordBatch(part) : status;
    // After a failure, Arrow's threads may still be about to use the reader.
    using arrow::internal::ThreadPool;
    if (!batch.ok())
      dynamic_cast<ThreadPool&>(*arrow::io::default_io_context().executor()).WaitForIdle();
    return batch;
  }

  /// Two batches, and a third that is still packed.
  [[nodiscard]] double bytes_to_read(int column) const override {
    const int width = schema_->field(column)->type()->byte_width();
    return 3 * rows_ / std::max(parts_, 1) * (width >= 0 ? width : 32);
  }

  Batches open(const Request& request) override {
    const auto reader = value_of(arrow::ipc::RecordBatchFileReader::Open(
        bytes_, {.included_fields = request.columns, .use_threads = request.is_first_pass}));
    auto next = [this, reader, request, part = request.first_part]() mutable {
      if (part >= request.end_part) return BatchPointer();
      BatchPointer batch = value_of(request.is_group ? read_frugally(*reader, part++)
                                                     : reader->ReadRecordBatch(part++));
      if (part == std::ssize(starts_)) starts_.push_back(starts_.back() + batch->num_rows());
      return batch;
    };
    return {reader->schema(), std::move(next)};
  }

  double rows_ = 0;
};

/// Its dictionaries may change on the way, so it is all one part. A batch is read whole.
class FeatherStream final : public FileTable {
 public:
  explicit FeatherStream(const ArrowFile& file)
      : FileTable(file), size_(value_of(bytes_->GetSize())) {
    std::uint64_t last = 0;
    check(bytes_->ReadAt(std::max<Index>(size_ - 8, 0), 8, &last).status());
    has_end_mark_ = last == 0xFFFFFFFF;
    schema_ = value_of(arrow::ipc::RecordBatchStreamReader::Open(from_start()))->schema();
  }

  /// The mark is optional, so a stream that was cut between two batches looks whole.
  [[nodiscard]] std::vector<std::string> notes() const override {
    if (has_end_mark_) return {};
    return {"the stream has no end marker; if its writer was interrupted, rows are missing"};
  }
  [[nodiscard]] double share_read(Index /*rows*/) const override {
    return static_cast<double>(position_) / static_cast<double>(size_);
  }

 private:
  [[nodiscard]] std::shared_ptr<arrow::io::InputStream> from_start() const {
    return value_of(arrow::io::RandomAccessFile::GetStream(bytes_, 0, size_));
  }

  [[nodiscard]] double bytes_to_read(int /*column*/) const override { return 0; }

  Batches open(const Request& request) override {
    const auto input = from_start();
    const auto reader = value_of(arrow::ipc::RecordBatchStreamReader::Open(
        input, {.included_fields = request.columns, .use_threads = request.is_first_pass}));
    auto next = [this, reader, input] {
      BatchPointer batch = value_of(reader->Next());
      position_ = value_of(input->Tell());
      return batch;
    };
    return {reader->schema(), std::move(next)};
  }

  Index size_;
  bool has_end_mark_ = false;
  std::atomic<Index> position_ = 0;
};

}  // namespace

void ridgeback_open_arrow(const ArrowFile& file, std::unique_ptr<table::ArrowTable>& table) {
  check(arrow::SetCpuThreadPoolCapacity(file.threads));
  using Format = ArrowFile::Format;
  if (file.format == Format::parquet) table = std::make_unique<ParquetTable>(file);
  if (file.format == Format::feather) table = std::make_unique<FeatherTable>(file);
  if (file.format == Format::feather_stream) table = std::make_unique<FeatherStream>(file);
}

}  // namespace ridgeback::io
