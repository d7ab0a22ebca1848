#include "io/numbers/sparse_job.hpp"

#include <numeric>

#include "io/numbers/svmlight.hpp"
#include "report/text.hpp"

namespace ridgeback::io {
namespace {

/// Of the matrix and an iteration on it. A fold copies the entries, and each penalty of a grid has
/// a few vectors.
Index bytes_to_fit_sparse(const Svmlight& file, const Options& options) {
  const Index a_feature = options.penalty.values.empty() ? 1200 : 450;
  return 30 * file.entries() + 100 * file.rows() + a_feature * std::ssize(file.features());
}

/// As among words. Standardised, a rare feature would be shrunk no more than a common one.
bool has_mostly_rare_columns(const table::SparseRows& matrix) {
  std::vector<Index> counts(matrix.columns);
  for (Index at = 0; at < matrix.starts.back(); ++at) ++counts[matrix.indices[at]];
  return 2 * std::ranges::count_if(counts, [](Index rows) { return rows < 5; }) > matrix.columns;
}

/// A table is read again when it does not fit in memory, and takes every option. It is also about
/// as quick, unless most of many features are 0.
bool is_best_kept_sparse(const Svmlight& file, const TableOptions& columns, Index bytes,
                         bool needs_columns) {
  const Index features = std::ssize(file.features());
  if (!columns.features.empty()) return false;
  needs_columns |= !columns.categorical.empty() || !columns.cells.na.empty();
  if (features > Svmlight::most_headings) {
    if (!needs_columns) return true;
    throw InvalidInput(file.name(), " has ", report::counted(features, "feature"),
                       ", too many for options that work on columns\nhint: drop those, or choose ",
                       "some with --features");
  }
  return !needs_columns && features > 256 && 4 * file.entries() < features * file.rows() &&
         double(bytes) < table::memory_allowed(columns.memory) / 2;
}

/// The file's features, less those that have another role.
std::vector<std::int64_t> features_left(const Svmlight& file, const TableOptions& columns,
                                        const table::Needs& needs) {
  std::vector<std::string> taken = columns.ignored;
  taken.insert(taken.end(), columns.targets.begin(), columns.targets.end());
  if (!columns.weights.empty()) taken.push_back(columns.weights);
  for (const table::Needs::Label& label : needs.labels) taken.push_back(label.column);
  table::ColumnsByIndex gone;
  for (const Index column : table::Names(file).select(taken, "an option")) {
    if (const auto index = table::index_named(file.headings()[column].name)) gone[*index] = 0;
  }
  std::vector<std::int64_t> features = file.features();
  std::erase_if(features, [&](std::int64_t index) { return gone.contains(index); });
  return features;
}

}  // namespace

job::TableJob read_job(std::unique_ptr<table::Source> source, TableOptions columns,
                       table::Needs needs, const Options& options, bool needs_columns,
                       std::vector<std::string>& notes) {
  auto* file = dynamic_cast<Svmlight*>(source.get());
  if (file != nullptr && columns.targets.empty()) columns.targets = {Svmlight::label_name};
  const Index bytes = file != nullptr ? bytes_to_fit_sparse(*file, options) : 0;
  if (file == nullptr || !is_best_kept_sparse(*file, columns, bytes, needs_columns)) {
    return {std::move(source), columns, needs, options};
  }
  file->reserve(bytes);
  needs.has_features_apart = true;
  for (table::Needs::Label& label : needs.labels)
    label.left_out = label.left_out.value_or(table::Account::Reason::groups);
  job::TableJob job(std::move(source), columns, needs, options);
  const std::vector<std::int64_t> features = features_left(*file, columns, needs);
  std::vector<Index> rows(job.table->rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto matrix = std::make_shared<table::SparseRows>(
      file->read_sparse(job.table->source_rows(std::move(rows)), features));
  if (options.objective.standardize && has_mostly_rare_columns(*matrix)) {
    job.options.objective.standardize = false;
    notes.emplace_back("most features occur in fewer than five rows, so none is standardised");
  }
  std::vector<std::string> names(features.size());
  std::ranges::transform(features, names.begin(), table::name_of_index);
  job.take_features(matrix->view(), matrix, std::move(names));
  return job;
}

}  // namespace ridgeback::io
