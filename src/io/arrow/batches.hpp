#pragma once

#include <arrow/io/file.h>
#include <arrow/record_batch.h>

#include <functional>

#include "ridgeback/error.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

using table::Index;
using BatchPointer = std::shared_ptr<arrow::RecordBatch>;
using SchemaPointer = std::shared_ptr<arrow::Schema>;

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw InvalidInput(status.message());
}

template <class T>
T value_of(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

struct Batches {
  SchemaPointer schema;
  std::function<BatchPointer()> next;  ///< Null at the end.
};

/// The same, or an exception for one that is not safe to decode. That leaves the indices into
/// dictionaries, which the decoder checks as it goes.
[[nodiscard]] Batches checked(Batches batches);

/// Joins groups of columns side by side, with only one of them open at a time: each is first
/// unpacked into the empty file, in batches of at most `rows`. Takes over the descriptor.
[[nodiscard]] std::function<BatchPointer()> joined_through(
    int descriptor, const std::vector<std::function<Batches()>>& groups, SchemaPointer schema,
    Index rows);

[[nodiscard]] std::shared_ptr<arrow::RecordBatchReader> as_reader(Batches batches);

}  // namespace ridgeback::io
