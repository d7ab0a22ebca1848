#pragma once

#include <functional>

#include "table/account.hpp"
#include "table/names.hpp"

namespace ridgeback::table {

class Table;

/// What a job needs of a table beyond the user's choice of columns.
struct Needs {
  /// A column whose values tell which rows belong together.
  struct Label {
    std::string column;
    std::string option;  ///< That asked for it, as in "group".
    /// If set, the column is a feature only where the user names it as one, and is otherwise left
    /// out for this reason. If not, it is a feature as any other column is.
    std::optional<Account::Reason> left_out;
    bool is_category = false;  ///< As a feature, even if its values are numbers.
    bool is_time = false;      ///< It has to hold numbers or dates.
  };
  std::vector<Label> labels;
  bool has_classes = false;         ///< The one target holds levels.
  bool has_features_apart = false;  ///< None is read from the table.
  bool keeps_constants = false;     ///< As a model without an intercept has to.
  /// More rows will join these, so a feature is left out only if no sums of it can be kept.
  bool is_part = false;
  /// The most memory that a step of the job will ask for, so that a refusal asks for enough.
  std::function<double(const Table&, int threads)> peak_bytes;
};

/// A column that is read, and what for.
struct Slot {
  enum class Role { feature, target, weight, label };
  Index column = 0;  ///< In the source.
  Role role = Role::feature;
  bool as_levels = false;   ///< Whatever it holds.
  bool is_chosen = false;   ///< By name, so it stays even if it looks like row names.
  bool is_label = false;    ///< All of its values are needed, even if it is no feature.
  bool is_time = false;     ///< A label that has to hold numbers or dates.
  bool needs_text = false;  ///< For its reading.
};

/// The features in the source's order, then the targets, any weights, and the labels that are no
/// features.
struct Roles {
  Roles(const Source& source, const TableOptions& options, const Needs& needs);

  [[nodiscard]] std::vector<Wanted> wanted() const;

  Readings readings;  ///< As given.
  std::vector<Slot> slots;
  Index features = 0;
  Index targets = 0;
  std::optional<Index> weights;               ///< A slot, as are the next.
  std::vector<Index> labels;                  ///< One for each that is needed.
  std::vector<Index> row_names;               ///< The source's columns that were left out as such.
  std::vector<Account::LeftOut> only_labels;  ///< Those that would otherwise have been features.
};

/// Throws InvalidInput.
[[noreturn]] void refuse_empty(const Source& source);

/// Throws InvalidInput for a weight that is negative or missing.
[[noreturn]] void refuse_weight(const std::string& cell, double weight);

/// Whether the heading is one that programs put above row names.
[[nodiscard]] bool names_rows(const Heading& heading);

}  // namespace ridgeback::table
