#pragma once

#include "command.hpp"
#include "job/outcome.hpp"

namespace ridgeback::cli {

constexpr const char* penalty_flags = "--lambda, --alpha, --select, --one-se and --per-target";
/// Whether any of those has changed the options.
[[nodiscard]] bool chooses_penalty(const Options& options);

/// The flags of `fit` that ask for an iteration in place of a factorisation.
class IterativeArguments {
 public:
  void declare(Command& command);

  /// Whether they do. Throws InvalidInput for flags that do not go together.
  [[nodiscard]] bool wanted(const Options& options) const;
  /// The options with what the flags say of the iteration.
  [[nodiscard]] Options added_to(Options options) const;
  [[nodiscard]] bool descends() const { return is_lasso() || positive_; }
  [[nodiscard]] bool makes_one_pass() const { return solver_ == "sgd"; }
  [[nodiscard]] bool iterates() const { return descends() || makes_one_pass() || solver_ == "cg"; }
  [[nodiscard]] bool has_ratios_to_tune() const { return l1_ratios_.size() > 1; }
  /// Of several L1 ratios, leaves the one that the model was fitted with.
  void keep_ratio_of(const Model& model) {
    if (has_ratios_to_tune() && model.l1_ratio) l1_ratios_ = {*model.l1_ratio};
  }
  /// At the options' one penalty, by the iteration or else by the quickest route.
  [[nodiscard]] job::Outcome fit_only(const Data& data, Options options) const;
  /// Fits or tunes, and finds the held-out error of the result on folds.
  [[nodiscard]] job::Outcome fit_and_assess(const Data& data, Options options, int seed) const;
  [[nodiscard]] bool insists_on_factoring() const { return solver_ == "direct"; }

 private:
  [[nodiscard]] bool is_lasso() const { return lasso_ || !l1_ratios_.empty(); }
  [[nodiscard]] std::vector<double> l1_ratios() const {
    return lasso_ ? std::vector{1.0} : l1_ratios_;
  }

  bool lasso_ = false;
  bool positive_ = false;
  std::vector<double> l1_ratios_;
  std::string solver_;
  std::vector<double> tolerance_;
  int max_iterations_ = 0;
};

}  // namespace ridgeback::cli
