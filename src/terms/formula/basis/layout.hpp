#pragma once

// From a formula to the columns of a design.

#include "table/terms.hpp"
#include "terms/formula/basis/block.hpp"

namespace ridgeback::table {
struct Encoding;
}

namespace ridgeback::formula {

class MarginMaker;

/// A block in its place in a model.
struct Part {
  std::shared_ptr<const Block> block;
  std::string term;     ///< As written.
  std::string penalty;  ///< Parts with the same share one.
  /// Parts with the same columns make up one effect: a line of the ranking, and a chart.
  std::vector<Index> columns;
  std::vector<std::string> names;  ///< One for each of the block's products.
  std::optional<Index> band;       ///< Of an s(), from the coarsest. A saved model lacks it.
};

struct Coding {
  /// Leave out reference levels, as R and statsmodels do, so that the terms are independent.
  bool by_reference = false;
  /// Keep at most this many of a category's levels, the commonest, and no product that no row has.
  std::optional<Index> most_levels;
};

/// The label of the penalty of one band of a term, given its Shape::key().
[[nodiscard]] std::string penalty_label(const std::string& key, Index band);
inline const std::string dot_penalty = ".1";  ///< That of the terms of `.` itself.

/// The right side of `y ~ .`
[[nodiscard]] Formula every_column(const table::Schema& schema);

/// The parts in user's units come first. Throws InvalidInput, pointing into the formula, for a
/// factor that its column cannot bear.
[[nodiscard]] std::vector<Part> lay_out(const Formula& formula, MarginMaker& maker,
                                        const Coding& coding);

/// φ of a formula. The engine needs a term, so with no parts it has one that is always 0 and is
/// never shown.
class FormulaTerms final : public table::Terms {
 public:
  explicit FormulaTerms(std::vector<Part> parts);

  [[nodiscard]] const std::vector<std::string>& names() const override { return names_; }
  [[nodiscard]] const std::vector<Index>& dense_terms() const override { return dense_; }
  [[nodiscard]] Index first_unscaled() const override { return first_unscaled_; }
  [[nodiscard]] Index entries_a_row() const override { return entries_a_row_; }
  [[nodiscard]] Index most_entries(const MatrixView& cells) const override;
  void write(const MatrixView& cells, const Output& output) const override;

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  /// A part's first term.
  [[nodiscard]] Index first_of(Index part) const { return firsts_[part]; }

  /// For the first row that a margin has no value for. Only guarded terms can take such.
  [[nodiscard]] std::optional<Refusal> refusal(const MatrixView& cells) const;

 private:
  std::vector<Part> parts_;
  std::vector<Index> firsts_, dense_;
  std::vector<std::string> names_;
  std::vector<const Margin*> computed_;
  Index first_unscaled_ = 0, entries_a_row_ = 0;
};

/// Null unless there is an encoding, and it is a formula's.
[[nodiscard]] const FormulaTerms* terms_of(const table::Encoding* encoding);

}  // namespace ridgeback::formula
