#pragma once

#include "table/terms.hpp"

namespace ridgeback::table {

/// Which levels of a category get an indicator.
enum class Coding {
  /// All, so that a penalty treats them alike; but of two levels, only the second.
  symmetric,
  /// All but the first, which the others' coefficients are then measured from.
  reference,
  /// The same, except that the first category keeps all, in place of an intercept.
  reference_after_first,
  every_level,
};

/// Each column as it is. First come the numbers and dates, with the mean where one is missing; then
/// an indicator for each of those that training found missing; then the levels' indicators. A level
/// not seen in training has each indicator's mean.
class PlainTerms final : public Terms {
 public:
  PlainTerms(const Schema& schema, Coding coding);

  [[nodiscard]] const std::vector<std::string>& names() const override { return names_; }
  [[nodiscard]] const std::vector<Index>& dense_terms() const override { return dense_; }
  [[nodiscard]] Index first_unscaled() const override { return std::ssize(means_); }
  [[nodiscard]] Index entries_a_row() const override { return sparse_columns_; }
  [[nodiscard]] Index most_entries(const MatrixView& cells) const override;
  void write(const MatrixView& cells, const Output& output) const override;

  [[nodiscard]] Coding coding() const { return coding_; }
  /// The schema's column that each term comes from.
  [[nodiscard]] const std::vector<Index>& columns() const { return columns_; }
  /// Whether the column's first level has no indicator.
  [[nodiscard]] bool has_reference(Index column) const { return has_reference_[column]; }
  /// How many categories have all their indicators, which then add up to 1.
  [[nodiscard]] Index full_sets() const { return full_sets_; }

 private:
  struct Level {
    std::int32_t term = -1;   // Or none.
    std::int32_t place = -1;  // In the dense part, or not there.
    double share = 0;
  };
  struct Category {
    Index column;
    std::vector<Level> levels;
  };

  /// Returns its place in the dense part, or −1.
  std::int32_t add(Index column, std::string name, bool is_dense);

  Coding coding_;
  std::vector<linalg::Range> runs_;  // Of the columns that are terms as they are.
  std::vector<double> means_;
  std::vector<Index> flagged_;
  std::vector<Category> categories_;
  std::vector<std::string> names_;
  std::vector<Index> dense_, columns_;
  std::vector<bool> has_reference_;
  Index sparse_columns_ = 0, full_sets_ = 0;
};

}  // namespace ridgeback::table
