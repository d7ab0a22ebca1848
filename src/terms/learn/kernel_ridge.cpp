#include <cmath>

#include "ridgeback/error.hpp"
#include "terms/learn/kernel_problem.hpp"
#include "validation/copies.hpp"

namespace ridgeback {
namespace {

using namespace features;

/// What the best penalties score, whichever ones the fit then took.
double best_score(const Selection& selection, const Tuning& tuning) {
  const Curve& curve = selection.curve;
  if (tuning.one_standard_error && !tuning.per_target) return curve.joint_scores().minCoeff();
  Curve best{.criterion = curve.criterion, .scores = selection.scores.transpose()};
  if (tuning.one_standard_error) best.scores = curve.scores.colwise().minCoeff();
  return best.joint_scores()[0];
}

/// Fits at one gamma after another, and keeps the best.
class Trials {
 public:
  Trials(const Data& data, KernelProblem& problem, Options options)
      : data_(data), problem_(problem), options_(std::move(options)) {
    if (options_.penalty.values.size() > 1) {
      throw InvalidInput(
          "gamma cannot be tuned at a given penalty for each target; give one penalty, or a grid");
    }
    if (!options_.penalty.values.empty())
      options_.tuning.grid = std::exchange(options_.penalty, {});
  }

  double score(double gamma) {
    if (scores_.contains(gamma)) return scores_[gamma];
    Fit trial = problem_.fit(data_, options_, gamma);
    const double score = scores_[gamma] = best_score(
        trial.selection.value(), options_.tuning);  // NOLINT(bugprone-unchecked-optional-access)
    if (scores_.size() == 1 || score < scores_[best_gamma_]) {
      best_gamma_ = gamma;
      best_ = std::move(trial);
    }
    return score;
  }

  /// Walks downhill by factors of 4, then closes in on log gamma by parabolas.
  void search(double start) {
    constexpr int farthest = 8;
    constexpr double worthwhile = 1e-3;  // A relative gain.
    const auto at = [&](int step) { return score(std::ldexp(start, 2 * step)); };
    const int direction = at(1) < at(0) ? 1 : -1;
    for (int step = 0; std::abs(step) < farthest; step += direction) {
      if (!(at(step + direction) < at(step) - worthwhile * std::abs(at(step)))) break;
    }
    for (int round = 0; round < 2; ++round) {
      const auto middle = scores_.find(best_gamma_);
      if (middle == scores_.begin() || std::next(middle) == scores_.end()) return;
      const auto [low, left] = *std::prev(middle);
      const auto [high, right] = *std::next(middle);
      const double down = std::log(best_gamma_ / low), up = std::log(high / best_gamma_);
      const double a = (left - middle->second) * up, b = (right - middle->second) * down;
      const double move = (a * up - b * down) / (2 * (a + b));
      if (!(std::abs(move) > 0.05)) return;
      score(best_gamma_ * std::exp(move));
    }
  }

  KernelFit result() && {
    KernelFit result = std::move(problem_).state(std::move(best_), best_gamma_);
    result.gammas.resize(std::ssize(scores_));
    result.gamma_scores.resize(std::ssize(scores_));
    for (Index k = 0; const auto& [gamma, score] : scores_) {
      result.gammas[k] = gamma;
      result.gamma_scores[k++] = score;
    }
    return result;
  }

 private:
  const Data& data_;
  KernelProblem& problem_;
  Options options_;
  std::map<double, double> scores_;
  double best_gamma_ = 0;
  Fit best_;
};

}  // namespace

KernelFit fit_kernel(const Data& data, const KernelOptions& kernel, const Options& options) {
  return engine::with_copies_merged(data, options, [&](const Data& rows) -> KernelFit {
    KernelProblem problem(rows, kernel, options);
    if (!kernel.tune_gamma) {
      const double gamma = problem.given_gamma();
      Fit fit = problem.fit(rows, options, gamma);
      return std::move(problem).state(std::move(fit), gamma);
    }
    Trials trials(rows, problem, options);
    for (const double gamma : kernel.gammas) trials.score(gamma);
    if (kernel.gammas.empty()) trials.search(problem.natural_gamma());
    return std::move(trials).result();
  });
}

Objective kernel_objective(const Data& data, const KernelOptions& kernel, const Options& options) {
  const KernelProblem problem(data, kernel, options);
  return problem.objective(problem.given_gamma());
}

}  // namespace ridgeback
