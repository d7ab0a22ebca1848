#pragma once

#include <memory>

#include "data/row_source.hpp"
#include "table/schema.hpp"

namespace ridgeback::table {

/// φ for a table: from decoded cells, one column for each of the schema's, to the model's features.
class Terms {
 public:
  /// Receives a block as data::SplitBlock describes it.
  struct Output {
    double* dense;  ///< Row-major, without gaps.
    Index* starts;  ///< One more than the rows, from 0.
    std::int32_t* indices;
    double* values;
  };

  virtual ~Terms() = default;
  /// One a term.
  [[nodiscard]] virtual const std::vector<std::string>& names() const = 0;
  /// The terms of the dense part, rising. A term whose mean is over twice its deviation belongs
  /// here.
  [[nodiscard]] virtual const std::vector<Index>& dense_terms() const = 0;
  /// See RowSource::Shape.
  [[nodiscard]] virtual Index first_unscaled() const = 0;
  /// The sparse entries of a training row, on average or a little more.
  [[nodiscard]] virtual Index entries_a_row() const = 0;
  /// At least the sparse entries of these rows, whose unseen levels may take many.
  [[nodiscard]] virtual Index most_entries(const MatrixView& cells) const = 0;
  /// `cells` is row-major. Called from several threads at once.
  virtual void write(const MatrixView& cells, const Output& output) const = 0;
};

/// The rows of `cells`, whose terms are decoded cells, with φ of those as their terms. Solvers that
/// want all entries at once are offered them if they take at most `spare_bytes`.
std::shared_ptr<const data::RowSource> encoded_rows(
    std::shared_ptr<const data::RowSource> cells, std::shared_ptr<const Terms> terms,
    double spare_bytes = std::numeric_limits<double>::infinity());

}  // namespace ridgeback::table
