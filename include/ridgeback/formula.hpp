#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "ridgeback/chart.hpp"
#include "ridgeback/model.hpp"

/// Models of a table whose terms a formula gives, or a search finds. See result.hpp.
namespace ridgeback {

struct FormulaOptions {
  std::string text;           ///< As in "log(price) ~ s(area) + C(zip)". It names the target.
  bool is_automatic = false;  ///< Search for a formula; the text is then empty.
  std::uint64_t seed = 0;     ///< For the folds, and the sample of a large table.

  [[nodiscard]] bool is_wanted() const { return is_automatic || !text.empty(); }
};

/// What the terms in the same columns add to a prediction, on the scale of the transformed target.
struct Effect {
  /// Its values at some points, measured from its mean.
  struct Trace {
    std::string name;                 ///< The level that it is for, if there are several traces.
    Eigen::VectorXd x;                ///< The first column's values; or places, for levels.
    Eigen::VectorXd y;                ///< The second column's, on a map; else empty.
    std::vector<std::string> labels;  ///< The levels; or empty.
    Eigen::VectorXd values;
    Eigen::VectorXd errors;   ///< Posterior deviations; or empty.
    Eigen::VectorXd density;  ///< Of the training rows along a curve, with 1 at its peak; or empty.
    /// Of a date's cycle, in days; x then counts the days from its start. 0 for any other trace.
    double period = 0;
  };

  std::string name;                  ///< Its terms, as in "area + s(area)".
  std::vector<std::string> columns;  ///< In the order of the traces' axes.
  double mean = 0;                   ///< Over the training rows, as is the next.
  double deviation = 0;
  double share = 0;               ///< Its variance, over the sum of all the effects'.
  double degrees_of_freedom = 0;  ///< NaN if unknown.
  std::vector<Trace> traces;      ///< None if it has more than two columns, or has vanished.
};

/// Both are empty unless the model has a formula. The effects come largest first.
[[nodiscard]] std::string formula_of(const Model& model);
[[nodiscard]] std::vector<Effect> effects_of(const Model& model);

/// The targets' names on the scale of the terms, as in "log(price)".
[[nodiscard]] std::vector<std::string> fitted_target_names(const Model& model);

/// Each effect's curve or map, with its band. Throws InvalidInput unless the model has a formula.
[[nodiscard]] Page draw_effects(const Model& model, const std::string& title = "");

/// Whether each of its formula's terms has a penalty of its own.
[[nodiscard]] bool has_own_penalties(const Model& model);

/// The way from the sum of a formula's terms to its prediction, as plain values: the transform's
/// name, the correction, and the guard's limits.
using ResponseState = std::tuple<std::string, double, double, double>;
/// Absent if that sum is the prediction itself.
[[nodiscard]] std::optional<ResponseState> response_of(const Model& model);
[[nodiscard]] Eigen::VectorXd respond(const ResponseState& response, const MatrixView& sums);

}  // namespace ridgeback
