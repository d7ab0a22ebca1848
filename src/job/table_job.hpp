#pragma once

#include "job/method.hpp"
#include "job/outcome.hpp"
#include "table/encoding.hpp"
#include "table/store/table.hpp"
#include "terms/formula/syntax/formula.hpp"

namespace ridgeback::job {

/// Whether levels are measured against a reference, as they are without a penalty. But a fold would
/// then predict a group that it has not seen as it does the reference. With an indicator for every
/// level, the least norm predicts it as their mean, and the fitted values are the same.
[[nodiscard]] bool has_references(const Options& options, bool has_group);
/// Which levels get an indicator.
[[nodiscard]] table::Coding plain_coding(const Options& options, bool has_group = false);

/// The memory to factor so many terms, and to keep a few numbers for each row and target.
[[nodiscard]] double bytes_to_factor(const table::Table& table, double terms, int threads);
[[nodiscard]] double bytes_for_rows(const table::Table& table, Index targets);

/// A table on its way to a model, for the command line, Python and C++ alike.
class TableJob {
 public:
  /// Reads the table. `objective.fit_intercept` and the execution are taken from the options.
  TableJob(std::unique_ptr<table::Source> source, const TableOptions& columns, table::Needs needs,
           const Options& options);

  /// Sets `encoding` and `data`.
  void encode(std::shared_ptr<const table::Terms> terms);
  /// The same with each column as it is.
  void encode_plainly();
  /// In place of those, if the needs were for features apart: they have a row for each of the
  /// table's, and the model has no encoding.
  void take_features(const Design& x, std::shared_ptr<const void> owner,
                     std::vector<std::string> names);
  /// Gives `data` its targets and weights, which a table that is read again leaves to X's source.
  void hold_targets();

  /// From here on, any copies among the rows have their weights merged. It passes over a table that
  /// is not in memory, whose rows are too many for copies to flatter the error. With `by_label`, a
  /// copy must also have its original's group or time.
  void merge_copies(bool by_label);
  /// The folds that `make` deals these distinct rows into, by their positions among them.
  [[nodiscard]] Folds folds_of_distinct(
      const std::function<Folds(const std::vector<Index>& rows)>& make) const;
  /// Each row's own weight, whatever has been merged; empty if they are equal.
  [[nodiscard]] MatrixView own_weights() const { return weights_; }
  /// Some rows of `data`, whose targets are held.
  [[nodiscard]] Data part(std::vector<Index> rows) const;

  /// Puts coded classes in their place.
  void replace_targets(const CodedClasses& coded);

  /// How many there are, after powers or a feature map.
  [[nodiscard]] double terms() const;
  /// Throws InvalidInput unless a factorisation fits in memory.
  void require_room_to_factor() const;
  /// The same for work that keeps a few numbers for each row and target.
  void require_room_for_rows(Index targets, const std::string& what) const;
  void make_path();
  /// For inference, which counts every row: `path`, or the same without any copies merged.
  [[nodiscard]] const Path& path_of_all_rows();

  /// Adds what the table knows: names and encoding to a model, and also its account and leaks to an
  /// outcome.
  void name(Model& model) const;
  void complete(Outcome& outcome) const;

  std::shared_ptr<const table::Table> table;
  Options options;
  std::shared_ptr<const table::Encoding> encoding;
  formula::Transform transform;  ///< Of the target in `data`.
  Data data;
  std::optional<Path> path;
  Method method;
  Copies copies;
  bool has_memory_limit;  ///< Of the user's own.
  /// The schema's column whose levels the options' folds keep whole, if it is a feature.
  std::optional<Index> group;

 private:
  void weigh();

  CellOptions cells_;
  Array targets_, weights_, merged_weights_;
  std::optional<Path> unmerged_path_;
  std::shared_ptr<const void> features_apart_;
  std::vector<std::string> names_apart_;
};

}  // namespace ridgeback::job
