#pragma once

// Exact leave-one-out on rows that are never all in one place.

#include <functional>

#include "ridgeback/summary.hpp"

namespace ridgeback {

/// Calls `visit` on each batch. It may be called again, and then gives the same rows, in any order.
using Batches = std::function<void(const std::function<void(const Data&)>& visit)>;

/// What `fit` gives on all the rows. A given penalty, GCV and the evidence take one pass over the
/// batches. Leave-one-out usually takes two, and throws InvalidInput if the rows have changed.
[[nodiscard]] Fit fit_batches(const Batches& batches, const Options& options = {});

/// Leave-one-out's squared errors over some batches, at some penalties.
struct HeldOutSums {
  void merge(const HeldOutSums& other, const Execution& execution = {});

  Eigen::MatrixXd errors;
  /// What shows whether these are the summary's rows: their number, weight and targets' moments.
  Eigen::VectorXd totals;
  /// Rows whose leverage is so near 1 that they need a refit. They are not among the errors.
  Index extreme_rows = 0;
  /// If they were set aside: their features, targets and weight, and the summary of the others.
  Eigen::MatrixXd extremes;
  Summary others;
};

/// One factorisation of a summary, on which any thread or machine can score a batch.
///
/// For each list of penalties that `tune` asks about, score every batch and merge the sums. If they
/// have extreme rows, do so again with `set_aside`, and pass the result through `refit`.
class LeaveOneOut {
 public:
  /// What lets another process skip the factorisation.
  struct Spectrum {
    Eigen::VectorXd values;
    Eigen::MatrixXd basis;
    std::string method;
    Eigen::Vector4d details;
  };

  LeaveOneOut(const Summary& summary, const Objective& objective, const Execution& execution = {},
              const std::optional<Spectrum>& known = {});
  [[nodiscard]] Spectrum spectrum() const;

  [[nodiscard]] HeldOutSums score(const Data& batch, const Eigen::VectorXd& alphas, bool set_aside,
                                  const Execution& execution = {}) const;
  /// Adds the errors of the rows that were set aside, and forgets those rows.
  [[nodiscard]] HeldOutSums refit(HeldOutSums sums, const Eigen::VectorXd& alphas) const;

  using ScoreAll = std::function<HeldOutSums(const Eigen::VectorXd& alphas)>;
  [[nodiscard]] Fit tune(const Tuning& tuning, const ScoreAll& score_all) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace ridgeback
