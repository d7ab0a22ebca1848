#pragma once

#include <limits>

#include "terms/formula/basis/sample.hpp"
#include "terms/formula/syntax/formula.hpp"

namespace ridgeback::formula {

/// From a model's sum of terms to a prediction in the target's own units.
struct Response {
  Transform transform;
  /// Undoing a transform gives about the median. This makes it the mean. It is added after a square
  /// root is undone, and before any other transform is, which keeps to what that can give. A pole
  /// leaves no mean to estimate, and so takes none.
  double correction = 0;
  double lowest = std::numeric_limits<double>::lowest();
  double highest = std::numeric_limits<double>::max();

  /// The one that makes the predictions from `sums` average what the rows' targets do. A guarded
  /// one is held near those targets.
  [[nodiscard]] static Response learn(const Transform& transform, const Sample& rows,
                                      const Eigen::VectorXd& sums, double guard);
  /// The standard error that a learnt correction adds to a mean, on the scale of the sums. The rows
  /// are this `share` of those that the sums were fitted to. It is taken as 0 but after a
  /// logarithm.
  [[nodiscard]] double correction_error(const Sample& rows, const Eigen::VectorXd& sums,
                                        double share) const;

  /// Keeps predictions near this range of targets, and to their sign if they have one.
  void hold_near(double least, double most, double guard);
  [[nodiscard]] bool is_guarded() const { return highest < std::numeric_limits<double>::max(); }

  /// Before it is held, a prediction is factor·undone + shift.
  struct Recipe {
    std::string undone;  ///< Arithmetic on `sum`, as in "exp(sum)".
    double factor = 1, shift = 0;
  };
  [[nodiscard]] Recipe recipe() const;

  [[nodiscard]] double operator()(double sum) const;
  [[nodiscard]] Eigen::VectorXd operator()(const Eigen::VectorXd& sums) const;
  /// The sum that gives this prediction; not finite if none does.
  [[nodiscard]] double sum_for(double prediction) const;
  /// The sum, or the nearest one whose prediction is not held.
  [[nodiscard]] double held(double sum) const;
};

[[nodiscard]] Eigen::VectorXd apply(const Transform& transform, const Eigen::VectorXd& values);

/// The same rows with their targets transformed.
[[nodiscard]] std::shared_ptr<const data::RowSource> with_transformed_targets(
    std::shared_ptr<const data::RowSource> source, const Transform& transform);

}  // namespace ridgeback::formula
