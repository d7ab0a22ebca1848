#pragma once

#include "ridgeback/model.hpp"
#include "table/decoder.hpp"

namespace ridgeback::job {

class NumberedInput;

/// Finds a model's columns in a new table, and turns batches of it into the model's features.
/// Several threads may use it at once. It borrows the model and the source.
class ModelInput {
 public:
  /// Another column to decode beside the features, such as a target.
  struct Extra {
    Index position;  ///< In the source.
    table::Column column;
  };
  /// Valid while the room that it was made in stays as it is.
  struct Rows {
    Design x;
    MatrixView cells;   ///< The decoded cells that x comes from.
    MatrixView extras;  ///< NaN where missing.
    table::Surprises surprises;
    std::shared_ptr<const void> owner;  ///< Of an x that is sparse.
  };

  /// Columns are matched by name. If the model or the table has none, they go by position, without
  /// the `ignored` and the extra ones. Adds what it reads to the request.
  ModelInput(const Model& model, const table::Source& source, const CellOptions& options,
             const std::vector<Index>& ignored, const std::vector<Extra>& extras,
             table::Request& request);

  [[nodiscard]] Rows read(const table::Batch& batch, table::Batch& scratch) const;
  /// Throws InvalidInput, by line and column, unless the last extra column holds weights.
  void require_weights(const Rows& rows, const table::Batch& batch) const;
  /// Adds to the rows' surprises those that a guard has held, given the first column of figures.
  /// Throws InvalidInput, by line, for a prediction that has overflowed.
  void review(Rows& rows, const MatrixView& predictions, const table::Batch& batch) const;
  /// What the user should know, given all batches' surprises.
  [[nodiscard]] std::vector<std::string> notes(const table::Surprises& surprises) const;

 private:
  [[nodiscard]] std::vector<Index> columns_by_position(const std::vector<Index>& passed_over,
                                                       const CellOptions& options);

  const Model& model_;
  const table::Source& source_;
  std::shared_ptr<const NumberedInput> numbered_;  // Null unless the features are entries.
  table::Schema schema_;
  Index features_;
  std::vector<Index> positions_;  // Of the schema's columns in the source.
  Index last_extra_ = 0;
  std::vector<std::string> notes_;
  std::optional<table::Decoder> decoder_;
};

}  // namespace ridgeback::job
