#pragma once

#include "driver/rules.hpp"
#include "job/table_job.hpp"
#include "ridgeback/dataset.hpp"

namespace ridgeback::driver {

/// What is known of a table before it is opened, which helps a reader of files.
struct Expectation {
  std::vector<std::string> names;    ///< Of columns, by which the header is found.
  std::optional<char> decimal_mark;  ///< That of a model's training table.
  bool is_for_fit = false;
};

/// Whether the file begins as a summary does, and no table could.
[[nodiscard]] bool is_summary(const std::string& file);

/// Where a Dataset's rows come from. The core has frames and summaries, and the readers add files.
class Origin {
 public:
  virtual ~Origin() = default;

  [[nodiscard]] virtual DataKind kind() const = 0;
  /// Those that will be read, and that no output may therefore replace.
  [[nodiscard]] virtual std::vector<std::string> files(const ColumnList& /*targets*/) const {
    return {};
  }
  /// For a summary.
  [[nodiscard]] virtual TableSummary summary() const;

  /// For a table, once. A target that names a file is set beside it, and replaced by its columns.
  [[nodiscard]] virtual std::unique_ptr<table::Source> open(const InputSpec& input,
                                                            const Expectation& expected,
                                                            ColumnList& targets);
  /// Reads that source for a fit without a formula. A sparse format may set its features apart
  /// unless the fit `needs_columns`, and says in the notes what else it changes.
  [[nodiscard]] virtual job::TableJob read(std::unique_ptr<table::Source> source,
                                           const TableOptions& columns, const table::Needs& needs,
                                           const Options& options, bool needs_columns,
                                           std::vector<std::string>& notes) const;
};

}  // namespace ridgeback::driver
