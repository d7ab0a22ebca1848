#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "ridgeback/arrow.hpp"
#include "ridgeback/spec.hpp"

namespace ridgeback {

namespace driver {
class Origin;
}
namespace job {
struct SummedTable;
}

class TableSummary;

/// Rows to fit, predict or score. Each use takes the dataset over.
class Dataset {
 public:
  /// A stream of Arrow record batches, which it takes over and releases.
  Dataset(ArrowArrayStream* table);  // NOLINT(google-explicit-constructor)
  /// For a fit, in place of the rows that it sums up.
  Dataset(const TableSummary& summary);  // NOLINT(google-explicit-constructor)
  /// Files with the same columns in any format that the command reads, or summaries. "-" is
  /// standard input. A program that calls this links ridgeback::readers.
  [[nodiscard]] static Dataset files(std::vector<std::string> paths);

  Dataset(Dataset&&) noexcept;
  Dataset& operator=(Dataset&&) noexcept;
  ~Dataset();

  /// For the library's own use.
  explicit Dataset(std::unique_ptr<driver::Origin> origin);
  [[nodiscard]] driver::Origin& origin() const { return *origin_; }

 private:
  std::unique_ptr<driver::Origin> origin_;
};

/// Sums over some rows of a table, which merge with those of other rows. Their fit is that of all
/// the rows in one table, with GCV in place of leave-one-out.
class TableSummary {
 public:
  /// Takes the spec's options that `summarize_options` lists, and writes its `output` if it has
  /// one.
  TableSummary(Dataset rows, const Spec& spec, const Caller& caller = {});
  /// The merger of these files. Writes it to `output`, unless that is empty.
  [[nodiscard]] static TableSummary load(const std::vector<std::string>& files,
                                         const std::string& output = {});

  /// Throws what `fit` would for this spec and a summary, before the work of making one.
  static void check(const Spec& spec, const Caller& caller = {});

  /// Matches columns and levels by name. Throws InvalidInput for summaries of different tables.
  [[nodiscard]] TableSummary merged(const TableSummary& other) const;
  void save(const std::filesystem::path& file) const;

  /// Two lines that count its rows and columns.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<std::string> notes() const;

  /// For the library's own use.
  [[nodiscard]] const job::SummedTable& sums() const { return *sums_; }

 private:
  explicit TableSummary(job::SummedTable sums);

  std::shared_ptr<const job::SummedTable> sums_;
};

}  // namespace ridgeback
