#pragma once

#include "table/names.hpp"
#include "table/schema.hpp"

namespace ridgeback::table {

/// What new rows had that the training rows did not prepare for.
struct Surprises {
  struct Kind {
    Index rows = 0;
    std::vector<bool> columns;  ///< Of the schema.
    Place first;
  };
  Kind far;      ///< A number beyond the training range by more than half of its width.
  Kind unseen;   ///< A level.
  Kind missing;  ///< A number, in a column that never lacked one.
  Kind unseen_class;
  Kind held;  ///< A prediction, by a guard. It has no columns, and no part in notes().

  void add(const Surprises& later);
  /// A sentence for each kind that occurred.
  [[nodiscard]] std::vector<std::string> notes(const Schema& schema, const Source& source) const;
};

/// What a model expects of a column of numbers, beyond the schema.
struct Usage {
  std::span<const double> codes;  ///< Rising; none unless the numbers are used as such.
  double above = -std::numeric_limits<double>::infinity();  ///< Others are far outside.
  bool is_idle = false;  ///< It is a dead entry of a vector, so its range says nothing.
};

/// The columns that several uses want of one source, each once.
class Request {
 public:
  /// Returns the column's position in a batch.
  Index add(Index column, bool as_text);
  [[nodiscard]] const std::vector<Wanted>& columns() const { return columns_; }

 private:
  std::vector<Wanted> columns_;
  std::unordered_map<Index, Index> positions_;
};

/// Gives new rows the decoded cells of a schema. Several threads may use it at once.
class Decoder {
 public:
  /// In place of a column that makes no difference: every row gets a value from training.
  static constexpr Index unread = -1;

  /// The schema's column j is the source's columns[j], which joins the request. Borrows the schema
  /// and the source, and the codes in `usages`, which go by j. A column whose mean is NaN may lack
  /// no value.
  Decoder(const Schema& schema, const Source& source, std::vector<Index> columns,
          std::unordered_map<Index, Usage> usages, const CellOptions& options, Request& request);
  ~Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  /// Writes a column of `decoded` for each of the schema's. Those after the first `features` are
  /// targets or weights, in which an unknown level is −1. Throws InvalidInput, by line and column,
  /// for a cell of the wrong kind.
  Surprises decode(const Batch& batch, Index features, Batch& decoded) const;

 private:
  struct State;
  std::unique_ptr<const State> state_;
};

}  // namespace ridgeback::table
