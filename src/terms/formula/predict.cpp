// Predictions in the target's units: the sum of the terms, and then a formula's response.

#include "solvers/direct/predict.hpp"

#include "inference/intervals/intervals.hpp"
#include "table/encoding.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback {
namespace {

using Eigen::VectorXd;

/// Null unless the model has a formula. The scores of several classes are left as they are.
const formula::Response* recorded_response(const Model& model) {
  const bool has_one = model.encoding && model.encoding->record && model.targets() == 1;
  return has_one ? &model.encoding->record->response : nullptr;
}

/// From the scale of a formula's terms to the target's. A quantile passes through the inverse
/// transform as it is, and a mean takes the correction. Where the guard moves a prediction, the
/// interval moves along, and it holds the ends as well.
Intervals in_target_units(Intervals found, const formula::Response& response, bool of_mean) {
  formula::Response ends = response;
  if (!of_mean) ends.correction = 0;
  if (!response.is_guarded()) {
    ends.highest = std::numeric_limits<double>::infinity();
    ends.lowest = -ends.highest;
  }
  const VectorXd sums = found.predictions, predictions = response(sums);
  const VectorXd held = sums.unaryExpr([&](double sum) { return response.held(sum); });
  const auto end = [&](const VectorXd& reached) {
    return ends(VectorXd((held.array() == sums.array()).select(reached, held + (reached - sums))));
  };
  if (response.transform != formula::Transform::none) found.std_errors.resize(0, 0);
  // A transform that falls, such as 1/y, swaps the ends.
  const VectorXd one = end(found.lower), other = end(found.upper);
  return {predictions, one.cwiseMin(other).cwiseMin(predictions),
          one.cwiseMax(other).cwiseMax(predictions), found.std_errors};
}

}  // namespace

Array Model::predict(const Design& x, const Execution& execution) const {
  Array sums = engine::sum_terms(*this, x, execution);
  if (const formula::Response* response = recorded_response(*this))
    linalg::plain_backend(sums.device).copy((*response)(VectorXd(sums.to_eigen())), sums);
  return sums;
}

Intervals predict_intervals(const Model& model, const std::vector<Uncertainty>& uncertainties,
                            const Design& x, const IntervalOptions& options,
                            const Execution& execution) {
  Intervals found = stats::intervals_of_sums(model, uncertainties, x, options, execution);
  const formula::Response* response = recorded_response(model);
  if (response == nullptr) return found;
  return in_target_units(std::move(found), *response, options.of_mean);
}

}  // namespace ridgeback
