#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ridgeback/execution.hpp"

/// What to do with a table, as plain data. Each field is the command's flag and Python's keyword of
/// the same name, and docs/options.md describes them all. An empty field takes its default.
namespace ridgeback {

/// Each is a name, else a position from 1, else a comma-separated list of those.
using ColumnList = std::vector<std::string>;

/// How a table is read, and with what resources.
struct InputSpec {
  ColumnList ignore;
  std::vector<std::string> na;
  std::vector<std::string> read;  ///< As in "price=number".
  std::string missing;
  bool keep_totals = false;
  std::string date_order, delimiter, decimal;
  bool header = false, no_header = false;
  std::optional<std::int64_t> skip, last_line;
  std::string encoding, sheet, format;
  std::optional<std::int64_t> threads;
  std::string device;
  std::string memory;  ///< As in "300MB".
};

/// A model to fit, and the outputs that are wanted of it.
struct Spec {
  // The model.
  ColumnList target;
  bool automatic = false;  ///< The option `auto`.
  std::string formula;
  ColumnList features, categorical;
  std::string weights;
  bool classify = false, balance = false;
  std::optional<std::int64_t> poly;
  bool no_intercept = false, no_standardize = false;
  std::optional<std::int64_t> seed;

  // Curves.
  ColumnList splines;
  std::optional<std::int64_t> knots;
  ColumnList interactions, fourier;
  std::string kernel;
  std::vector<double> gamma;
  std::optional<std::int64_t> degree;
  std::optional<double> coef0;
  std::optional<std::int64_t> components;

  // The penalty.
  std::vector<double> lambda, alpha;
  std::vector<std::string> penalty_factor;  ///< As in "age,sex=0".
  std::vector<std::string> penalty_group;   ///< Each a group's columns, as in "age,sex".
  std::optional<double> max_norm;
  std::string select;
  bool one_se = false, per_target = false, fit_only = false;

  // Validation.
  std::optional<std::int64_t> folds;
  std::string fold_order, time, group, score;

  // Iterations.
  bool lasso = false;
  std::vector<double> l1_ratio;
  bool positive = false;
  std::string solver;
  std::optional<double> tolerance;
  std::optional<std::int64_t> max_iterations;

  // Inference.
  bool inference = false;
  std::string cov, cluster, weights_are;
  std::optional<double> level;
  bool intervals = false, importance = false;

  // Files to write, each whole or not at all. A Result gives the same things without them.
  std::string output, held_out, influence, report, plot, chart;

  InputSpec input;
};

/// What is asked of a model about new rows, by `predict` or `score`.
struct Query {
  ColumnList target;  ///< The true values, for `score`.
  std::string weights;
  std::string output;
  ColumnList keep;
  bool probabilities = false, explain = false;
  std::string interval;
  std::optional<double> level;
  bool mean = false;
  InputSpec input;
};

/// The program on whose behalf work is done.
struct Caller {
  /// Messages name options as flags. Otherwise they name them as keywords, like the fields above.
  bool names_flags = false;
  std::function<bool()> interrupted;  ///< As in Execution, as is the next.
  std::function<void(const Progress&)> progress;
  /// Told of each note on how a table was read as it arises, so that none is lost to a later error.
  std::function<void(const std::string&)> note;
};

/// One option, bound to its field. Flags, keywords and the reference are all made from these.
struct Option {
  using Field = std::variant<bool*, std::optional<std::int64_t>*, std::optional<double>*,
                             std::vector<double>*, std::string*, std::vector<std::string>*>;
  std::string_view name;  ///< As in "fold-order".
  Field field;
  std::string_view placeholder;  ///< For the value, in a help text.
  std::string_view help;
  std::vector<std::string> choices;  ///< If the value has to be one of them.
  std::int64_t least = 0, most = 0;  ///< Of a whole number.
  std::string_view section;

  [[nodiscard]] bool is_given() const;
  /// As in "fold_order".
  [[nodiscard]] std::string keyword() const;
};

/// The options of each command, in the order of its help.
[[nodiscard]] std::vector<Option> fit_options(Spec& spec);
[[nodiscard]] std::vector<Option> summarize_options(Spec& spec);
[[nodiscard]] std::vector<Option> predict_options(Query& query);
[[nodiscard]] std::vector<Option> score_options(Query& query);

/// A message with each flag in it written as a keyword: `--solver cg` becomes `solver="cg"`.
[[nodiscard]] std::string with_keywords(std::string_view message);

/// Options of `fit` that do not go together: any of `these` with any of `those`.
struct Conflict {
  std::vector<std::string_view> these, those;
  std::string_view reason;
};
/// All that there are.
[[nodiscard]] const std::vector<Conflict>& conflicts();

}  // namespace ridgeback
