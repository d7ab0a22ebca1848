#pragma once

#include "ridgeback/model.hpp"
#include "terms/formula/response.hpp"

namespace ridgeback::formula {

/// Splits predictions into a baseline and each effect's share, which add up to them. Where the
/// target is transformed or the prediction is held in range, a row's shares are all scaled by one
/// factor. A model without a formula has an effect for each column. It borrows the model.
class Explanation {
 public:
  /// Throws InvalidInput unless the model was fitted to a table, for one target, without a feature
  /// map.
  explicit Explanation(const Model& model);

  /// The target's, "(baseline)", and the effects'.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// A column for each name, from decoded cells.
  [[nodiscard]] Eigen::MatrixXd of(const MatrixView& cells) const;

 private:
  [[nodiscard]] Eigen::MatrixXd effects_on(const MatrixView& cells) const;

  const Model& model_;
  Response response_;
  std::vector<std::string> names_;
  std::vector<Index> effect_of_term_;
  Eigen::VectorXd coefficients_;
  Eigen::RowVectorXd means_;
};

}  // namespace ridgeback::formula
