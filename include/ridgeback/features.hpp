#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ridgeback/fit.hpp"

namespace ridgeback {

/// All products of 1 to `degree` columns, in the order of scikit-learn's PolynomialFeatures.
/// Degree 1 gives the columns themselves.
struct Polynomial {
  int degree = 2;
  bool interactions = true;  ///< Keep the products of different columns.
  bool powers = true;        ///< Keep the products in which a column repeats.
};

/// For each column, knots + degree − 1 B-splines that sum to 1. The knots are at quantiles of the
/// rows of positive weight, and equal ones merge. Beyond the data the terms are constant.
struct Splines {
  int knots = 5;
  int degree = 3;
};

/// √(2/components)·cos(ωᵀx + b) for random ω and b, whose inner products approach
/// exp(−gamma‖x − x′‖²). A seed gives the same draws on every platform.
struct Fourier {
  Index components = 100;
  std::optional<double> gamma;  ///< The default is 1 over the sum of the columns' variances.
  std::uint64_t seed = 0;
  bool standardize = false;  ///< Scale the columns to unit deviation first.
};

/// The caller's own terms. A model with them cannot be saved.
struct Custom {
  /// Fills `terms` for a block of rows, each from its own row of `x` alone. It is called from
  /// several threads at once, and more than once for a row.
  using Function = std::function<void(const Eigen::Ref<const Eigen::MatrixXd>& x,
                                      Eigen::Ref<Eigen::MatrixXd> terms)>;
  Index terms = 0;
  Function function;
};

/// Terms to be made from some columns.
struct Expansion {
  std::variant<Polynomial, Splines, Fourier, Custom> kind;
  std::vector<Index> columns;  ///< Empty for all.
};

/// An expansion with what it has learnt from the data; docs/model-format.md lists the numbers.
struct TermGroup {
  std::string kind;
  std::vector<Index> columns;
  std::map<std::string, Eigen::MatrixXd> numbers;
  Custom::Function function;
};

/// A feature map φ, for Objective::map. It is applied block by block, so Φ is never stored.
class FeatureMap {
 public:
  /// The expansions' terms side by side; a column that none of them names takes no part. Knots and
  /// scales come from the data's X and weights, and stay fixed when rows are held out.
  /// Throws InvalidInput for a bad setting, and for more terms than memory holds.
  [[nodiscard]] static std::shared_ptr<const FeatureMap> learn(
      const Data& data, const std::vector<Expansion>& expansions);

  /// Throws InvalidInput if the groups' numbers do not fit together.
  FeatureMap(Index features, std::vector<TermGroup> groups, bool is_kernel = false);

  [[nodiscard]] Index features() const { return features_; }
  [[nodiscard]] Index terms() const { return terms_; }
  [[nodiscard]] const std::vector<TermGroup>& groups() const { return groups_; }
  /// Whether term j is k(x, xⱼ) for training row j, and the penalty θᵀKθ; see kernel.hpp. Without
  /// groups, X holds those terms itself.
  [[nodiscard]] bool is_kernel() const { return is_kernel_; }

  /// Such as "a*b" and "spline(a)[2]", from a name for each feature.
  [[nodiscard]] std::vector<std::string> term_names(const std::vector<std::string>& features) const;
  /// Φ itself, for inspection. Throws InvalidInput if it would not fit in memory.
  [[nodiscard]] Eigen::MatrixXd transform(const Design& x, const Execution& execution = {}) const;

 private:
  Index features_;
  Index terms_ = 0;
  std::vector<TermGroup> groups_;
  bool is_kernel_;
};

}  // namespace ridgeback
