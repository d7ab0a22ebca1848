#pragma once

#include <deque>

#include "table/arrow/arrow_stream.hpp"

namespace ridgeback::table {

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

/// Throws InvalidInput, with the stream's reason, unless the status of its call is 0.
void check_stream(int status, ArrowArrayStream& stream, const std::string& name, bool is_file);

/// A stream and how far it has been read.
class ArrowCursor {
 public:
  /// Consecutive rows of a record batch.
  struct Span {
    std::shared_ptr<const ArrowArray> batch;
    Index first = 0;
    Index rows = 0;
  };

  /// See ArrowTable::read. It borrows the name.
  ArrowCursor(ArrowTable& table, std::vector<int> fields, Index first_row, bool is_first_pass,
              const std::string& name);

  [[nodiscard]] const ArrowSchema& schema() const { return schema_; }
  /// The place in the stream of one of the table's fields. A stream may have more than was asked
  /// for.
  [[nodiscard]] Index child_of(int field) const;
  [[nodiscard]] Index row() const { return row_; }

  /// Moves on by `rows`, or to the end, and adds them to `spans` unless that is null.
  void advance(Index rows, std::vector<Span>* spans);
  /// The same rows, without moving on.
  [[nodiscard]] std::vector<Span> peek(Index rows);
  /// Has at least this many rows at hand, or all that are left, and returns how many.
  Index fetch_ahead(Index rows);

 private:
  bool fetch();

  const std::string& name_;
  bool is_file_;
  std::vector<int> fields_;
  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
  std::deque<Span> ahead_;
  Index row_;
};

}  // namespace ridgeback::table
