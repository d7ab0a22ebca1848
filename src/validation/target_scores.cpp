#include "ridgeback/held_out.hpp"
#include "system/input.hpp"
#include "validation/scores.hpp"

namespace ridgeback {

Eigen::VectorXd score_targets(const MatrixView& y, const MatrixView& predictions,
                              const MatrixView& weights, Score score) {
  using namespace engine;
  if (y.rows != predictions.rows || y.cols != predictions.cols ||
      (!weights.empty() && weights.rows != y.rows)) {
    throw InvalidInput("y is ", y.rows, " × ", y.cols, " and the predictions are ",
                       predictions.rows, " × ", predictions.cols,
                       "; give one value for each, and one weight for each row");
  }
  const VectorXd given =
      weights.empty() ? VectorXd::Ones(y.rows).eval() : VectorXd(weights.to_eigen());
  VectorXd scores = VectorXd::Constant(y.cols, NAN);
  for (Index k = 0; k < y.cols; ++k) {
    const Eigen::ArrayXd all = y.middle_cols(k, 1).to_eigen();
    const VectorXd own = all.isNaN().select(0, given), observed = all.isNaN().select(0, all);
    const VectorXd errors = observed - predictions.middle_cols(k, 1).to_eigen();
    if ((own.array() != 0).count() < 2 || errors.hasNaN()) continue;
    const Rows rows = checked_rows({observed, observed, own}, {}, {.threads = 1});
    const Columns columns = measure(rows, Part::targets, true);
    scores[k] = -Judged{rows, columns}.scores_of_errors(score, errors / columns.unit[0]).means(0);
  }
  return scores;
}

}  // namespace ridgeback
