#include "io/arrow/batches.hpp"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/io/buffered.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <unistd.h>

#include <utility>

namespace ridgeback::io {
namespace {

class BatchReader final : public arrow::RecordBatchReader {
 public:
  explicit BatchReader(Batches batches) : batches_(std::move(batches)) {}

  [[nodiscard]] SchemaPointer schema() const override { return batches_.schema; }

  arrow::Status ReadNext(BatchPointer* batch) override try {
    *batch = batches_.next();
    return arrow::Status::OK();
  } catch (const FileError& error) {
    return arrow::Status::IOError(error.what());
  } catch (const std::exception& error) {
    return arrow::Status::Invalid(error.what());
  }

 private:
  Batches batches_;
};

void write(const Batches& batches, Index rows,
           const std::shared_ptr<arrow::io::OutputStream>& file) {
  const auto check_written = [](const arrow::Status& status) {
    if (!status.IsIOError()) return check(status);
    throw FileError("its columns do not fit in memory, nor in the temporary folder: ",
                    status.detail() ? status.detail()->ToString() : status.message());
  };
  const auto writer = value_of(arrow::ipc::MakeStreamWriter(file, batches.schema));
  while (const BatchPointer batch = batches.next()) {
    for (Index row = 0; row < batch->num_rows(); row += rows) {
      check_written(writer->WriteRecordBatch(*batch->Slice(row, rows)));
    }
  }
  check_written(writer->Close());
  check_written(file->Flush());
}

}  // namespace

Batches checked(Batches batches) {
  std::vector<std::shared_ptr<arrow::ArrayData>> last_dictionaries(batches.schema->num_fields());
  auto next = [next = std::move(batches.next), last_dictionaries]() mutable {
    BatchPointer batch = next();
    if (batch) check(batch->Validate());
    for (int column = 0; batch && column < batch->num_columns(); ++column) {
      std::shared_ptr<arrow::ArrayData> data = batch->column_data(column);
      if (data->dictionary) {
        data = data->dictionary;
        if (std::exchange(last_dictionaries[column], data) == data) continue;
      }
      if (!arrow::is_fixed_width(data->type->id())) check(arrow::MakeArray(data)->ValidateFull());
    }
    return batch;
  };
  return {batches.schema, std::move(next)};
}

std::function<BatchPointer()> joined_through(int descriptor,
                                             const std::vector<std::function<Batches()>>& groups,
                                             SchemaPointer schema, Index rows) {
  const auto input = value_of(arrow::io::ReadableFile::Open(descriptor));
  const auto output = value_of(arrow::io::BufferedOutputStream::Create(
      1 << 16, arrow::default_memory_pool(),
      value_of(arrow::io::FileOutputStream::Open(dup(descriptor)))));
  std::vector<std::shared_ptr<arrow::RecordBatchReader>> readers;
  for (const auto& open : groups) {
    const Index start = value_of(output->Tell());
    write(open(), rows, output);
    const Index size = value_of(output->Tell()) - start;
    readers.push_back(value_of(arrow::ipc::RecordBatchStreamReader::Open(
        value_of(arrow::io::RandomAccessFile::GetStream(input, start, size)))));
  }
  return [readers = std::move(readers), schema = std::move(schema)]() -> BatchPointer {
    arrow::ArrayVector columns;
    for (const auto& reader : readers) {
      const BatchPointer part = value_of(reader->Next());
      if (part) columns.insert(columns.end(), part->columns().begin(), part->columns().end());
    }
    if (columns.empty()) return nullptr;
    if (std::ssize(columns) != schema->num_fields())
      throw InvalidInput("its columns differ in length");
    BatchPointer batch = arrow::RecordBatch::Make(schema, columns[0]->length(), columns);
    check(batch->Validate());
    return batch;
  };
}

std::shared_ptr<arrow::RecordBatchReader> as_reader(Batches batches) {
  return std::make_shared<BatchReader>(std::move(batches));
}

}  // namespace ridgeback::io
