#pragma once

// Held-out errors that include all that was learnt from the targets: the search and the penalties.

#include "discover/search.hpp"
#include "terms/formula/term_fit.hpp"

namespace ridgeback::formula {

/// Predictions of a sample's rows by models that never saw them; NaN for a row that no fold tests.
struct HeldOutRows {
  Eigen::VectorXd predictions;
  Index folds = 0;
  std::vector<Outlier> wild_rows;  ///< Of the sample, which `pass_over` took out.

  struct Errors {
    double mean = 0;  ///< Squared and weighted.
    double standard_error = 0;
    double of_constant = 0;  ///< The variance of the tested rows' targets.
  };
  [[nodiscard]] Errors errors(const Sample& sample) const;
  /// The outlying rows whose errors would outweigh the others'.
  [[nodiscard]] std::vector<Outlier> wild_among(const std::vector<Outlier>& suspects,
                                                const Sample& sample) const;
  /// Leaves these rows untested.
  void pass_over(const std::vector<Outlier>& rows);
};

/// The sample's rows that have an outlying value in some variable of the terms, such as log(x).
[[nodiscard]] std::vector<Outlier> outlying_rows(const FormulaTerms& terms, const Sample& sample);

/// The user's folds of the table, on the sample's rows; or else shuffled fifths, as many of them as
/// it takes to test a few thousand rows.
[[nodiscard]] Folds folds_of(const Sample& sample, const Folds& given, std::uint64_t seed);

struct SearchLimits {
  Index rows, width;
  int workers;  ///< Searches at a time.

  SearchLimits(Index columns, double spare_bytes, int threads);
};

/// The search's formula, unless on the folds it does no better than plain ridge or the mean.
struct Verdict {
  enum class Winner { search, plain_ridge, mean };
  Winner winner = Winner::search;
  Discovery discovery;
  HeldOutRows held_out;
  double plain_error = 0;  ///< Plain ridge's, on the same folds.
};

[[nodiscard]] Verdict search_and_judge(const table::Schema& schema, const table::Column& target,
                                       const Sample& sample, const Folds& folds,
                                       const SearchLimits& limits, const Execution& execution);

/// For a given formula, with its penalties tuned anew in each fold.
[[nodiscard]] HeldOutRows hold_out(const std::shared_ptr<const FormulaTerms>& terms,
                                   const Transform& transform, double guard, const Sample& sample,
                                   const Folds& folds, const Options& options, int workers);

}  // namespace ridgeback::formula
