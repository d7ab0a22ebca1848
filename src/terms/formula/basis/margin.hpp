#pragma once

// Functions of one variable: a column, or arithmetic on columns. Every term of a formula is made of
// products of these.

#include <cstdint>
#include <limits>

#include "terms/formula/syntax/evaluate.hpp"
#include "terms/formula/syntax/formula.hpp"

namespace ridgeback::formula {

/// Some functions' values on some rows: a matrix, or row by row those that are not 0.
struct Values {
  Eigen::MatrixXd dense;
  std::vector<Index> starts;  ///< One more than the rows; empty if dense.
  std::vector<std::int32_t> indices;
  std::vector<double> entries;
  Index width = 0;

  [[nodiscard]] bool is_sparse() const { return !starts.empty(); }
  void add(Index index, double entry) {
    indices.push_back(static_cast<std::int32_t>(index));
    entries.push_back(entry);
  }
  void end_row() { starts.push_back(std::ssize(indices)); }
  void make_dense();
  [[nodiscard]] Eigen::VectorXd squared_norms() const;
  [[nodiscard]] Eigen::MatrixXd times(const Eigen::MatrixXd& matrix) const;
  /// Vᵀ·matrix
  [[nodiscard]] Eigen::MatrixXd transposed_times(const Eigen::Ref<const Eigen::MatrixXd>& matrix,
                                                 int threads = 1) const;
};

struct Margin {
  enum class Kind {
    powers,      ///< x^first_power and the next ones.
    orthogonal,  ///< pₖ₊₁ = ((x − knotₖ)pₖ − placeₖpₖ₋₁)/placeₖ₊₁, from p₀ = 1/place₀.
    waves,       ///< Less their means: x, u, sin πu, sin 2πu, …; or a cycle's harmonics, from 1.
    hats,        ///< Piecewise linear in u, at equal steps.
    levels,      ///< Indicators of x's being each knot.
    is_missing,
  };
  Kind kind = Kind::powers;
  Expression input;  ///< x, bound to the schema.
  Index width = 1;
  int first_power = 1;
  /// An x beyond these counts as the nearer one.
  double lowest = std::numeric_limits<double>::lowest();
  double highest = std::numeric_limits<double>::max();
  /// For waves and hats, u runs from 0 to 1 through the places at the knots, or once in a period.
  std::vector<double> knots;
  std::vector<double> places;
  double period = 0;
  double line_scale = 0;  ///< Of the first wave, x.
  /// The functions' means, which a missing value or a new level takes. Hats take 0.
  std::vector<double> means;
  Index reference = 0;  ///< The level that others are measured from. A saved model lacks it.

  [[nodiscard]] bool is_sparse() const { return kind == Kind::hats || kind == Kind::levels; }
  /// `cells` are decoded. An x that is undefined counts as the lowest.
  [[nodiscard]] Values on(const MatrixView& cells) const;
  /// Why a row has no x, or a computed code that training did not see; if so.
  [[nodiscard]] std::optional<Refusal> refusal(const MatrixView& cells, Index row) const;
  /// For levels: that of x, or −1.
  [[nodiscard]] Index level_of(double x) const;
  /// Whether its functions are the indicators of a column's own values.
  [[nodiscard]] bool has_codes() const { return kind == Kind::levels && input.is_column(); }
  /// Whether on() can rely on the sizes, as it cannot in a damaged file.
  [[nodiscard]] bool is_sound() const;
};

}  // namespace ridgeback::formula
