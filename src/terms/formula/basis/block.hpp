#pragma once

#include <memory>
#include <unordered_map>

#include "terms/formula/basis/margin.hpp"

namespace ridgeback::formula {

/// The margins' values on some rows, each computed once. It borrows the cells.
class MarginValues {
 public:
  explicit MarginValues(const MatrixView& cells) : cells_(cells) {}
  [[nodiscard]] Index rows() const { return cells_.rows; }
  const Values& of(const Margin& margin);

 private:
  MatrixView cells_;
  std::unordered_map<const Margin*, Values> known_;
};

/// Some of the products of one function from each margin, with weights. Under one penalty, a
/// product's weight is its coefficient's prior deviation. Without margins it is the constant 1.
class Block {
 public:
  static constexpr Index most_products = 4'000'000;

  /// `cells` rise, and count through the products with the first margin's function changing
  /// fastest.
  Block(std::vector<std::shared_ptr<const Margin>> margins, std::vector<Index> cells,
        std::vector<double> weights);

  [[nodiscard]] const std::vector<std::shared_ptr<const Margin>>& margins() const {
    return margins_;
  }
  [[nodiscard]] const std::vector<Index>& cells() const { return cells_; }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] Index width() const { return std::ssize(cells_); }
  /// A few indicators are kept dense, as scattering an entry costs what several dense ones do.
  [[nodiscard]] bool is_sparse() const { return !positions_.empty() && width() > 12; }
  /// Whether its columns are in the user's units, so that a penalty has to standardise them.
  [[nodiscard]] bool is_in_user_units() const;
  /// The columns of the schema that it reads, rising.
  [[nodiscard]] std::vector<Index> columns() const;
  /// At most, in a row without a new level.
  [[nodiscard]] Index entries_a_row() const;

  [[nodiscard]] Values on(MarginValues& margins) const;

 private:
  std::vector<std::shared_ptr<const Margin>> margins_;
  std::vector<Index> cells_;
  std::vector<double> weights_;
  std::vector<std::int32_t> positions_;  // Of each product in cells_, or −1; if a margin is sparse.
};

/// The number of products of the margins' functions, or one above Block::most_products.
[[nodiscard]] Index count_products(const std::vector<std::shared_ptr<const Margin>>& margins);

}  // namespace ridgeback::formula
