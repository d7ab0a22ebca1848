#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ridgeback/array.hpp"
#include "ridgeback/design.hpp"
#include "ridgeback/execution.hpp"

namespace ridgeback {

class FeatureMap;
namespace table {
struct Encoding;
}

/// All that prediction needs: ŷₖ = intercepts[k] + Σⱼ coefficients(j, k) φⱼ(x).
struct Model {
  /// terms × targets, in the user's units, in the scalar type and on the device of the fitted X.
  /// Without a map, term j·degree + (p − 1) is the p-th power of feature j.
  Array coefficients;
  Eigen::VectorXd intercepts;  ///< One a target, as are the next two.
  Eigen::VectorXd lambdas;     ///< The penalty beside the mean squared error.
  Eigen::VectorXd alphas;      ///< scikit-learn's: lambda times the total weight.
  int degree = 1;
  std::shared_ptr<const FeatureMap> map;  ///< Null unless there is a feature map or a kernel.
  /// Empty where the data had no names. A fit leaves them to its caller.
  std::vector<std::string> feature_names;
  std::vector<std::string> target_names;
  /// Present if the penalty was the lasso's or the elastic net's, whose alpha is half of lambda.
  std::optional<double> l1_ratio;
  /// How a table's columns become the features; null unless it was fitted to one. See table.hpp.
  std::shared_ptr<const table::Encoding> encoding;

  [[nodiscard]] Index features() const;
  [[nodiscard]] Index targets() const { return coefficients.cols; }

  /// rows × targets, row-major, on x's device; float if both x and the coefficients are.
  /// Throws InvalidInput if x has another number of features or a non-finite value.
  [[nodiscard]] Array predict(const Design& x, const Execution& execution = {}) const;

  /// Writes the model whole or not at all, in the safetensors layout.
  void save(const std::filesystem::path& file) const;
  /// Throws InvalidInput if the file is damaged or comes from a newer version.
  [[nodiscard]] static Model load(const std::filesystem::path& file);
};

/// The names by which a table's columns are found; none for a model that was fitted without names.
[[nodiscard]] std::vector<std::string> column_names(const Model& model);

/// One a coefficient: "area", "area^2". A model without names has "x1", "x2" and so on.
/// The mean alone has none.
[[nodiscard]] std::vector<std::string> term_names(const Model& model);

/// Whether the model's features are a table's columns as they stand, or it has no table.
[[nodiscard]] bool takes_arrays(const Model& model);

}  // namespace ridgeback
