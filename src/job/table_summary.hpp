#pragma once

#include <filesystem>

#include "job/method.hpp"
#include "job/outcome.hpp"
#include "ridgeback/summary.hpp"
#include "ridgeback/table_options.hpp"
#include "system/scatter.hpp"
#include "table/judge/part.hpp"
#include "table/plain_terms.hpp"

namespace ridgeback::job {

/// The summary of some rows of a table. Its numbers are filled with these rows' means and its
/// levels are these rows' own. Both are restated when others join, and only the fit leaves columns
/// out, so that the model is that of all the rows in one file.
struct SummedTable {
  /// Throws InvalidInput as Table does.
  static SummedTable of(std::unique_ptr<table::Source> source, const TableOptions& options,
                        const Execution& execution);

  /// Matches columns, levels and targets by name. Throws InvalidInput, naming the cause, for
  /// summaries that are not of one table.
  void merge(const SummedTable& other);
  /// GCV takes the place of leave-one-out, to choose the penalty and to estimate the error.
  [[nodiscard]] Outcome fit(const Options& options, const Method& method) const;

  /// These also take the files of Summary, whose columns are plain numbers.
  void save(const std::filesystem::path& file) const;
  [[nodiscard]] static SummedTable load(const std::filesystem::path& file);

  /// The schema of the summed columns, and the terms of it that `sums` holds.
  [[nodiscard]] table::Schema summed() const;
  [[nodiscard]] static table::PlainTerms held_terms(const table::Schema& schema);
  /// The scatter of the same rows under a schema of more rows, with these of its targets.
  [[nodiscard]] engine::Scatter restated(const table::Schema& schema,
                                         const table::PlainTerms& terms,
                                         const std::vector<Index>& targets) const;
  /// Whether the terms are the columns as they stood.
  [[nodiscard]] bool is_plain() const;

  Summary sums;
  std::vector<table::PartColumn> columns;  ///< None if it was made from arrays.
  Index rows = 0;                          ///< Of any weight.
  table::Account account;
  std::vector<std::string> missing_texts;
  Missing missing = Missing::fill;
  std::string weights;  ///< The name of that column.
  table::Readings readings;
};

}  // namespace ridgeback::job
