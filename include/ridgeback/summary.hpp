#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ridgeback/lasso.hpp"

namespace ridgeback {

namespace engine {
struct Scatter;
}

/// All that least squares and ridge regression need of some rows, in memory that does not grow with
/// their number. A fit from it is that of `fit` on all the rows, to the same accuracy, however they
/// were divided and merged. It is made and used on the processor.
///
/// A call that throws changes nothing. Const calls may run at the same time.
class Summary {
 public:
  Summary();
  Summary(const Summary& other);
  Summary(Summary&& other) noexcept;
  Summary& operator=(Summary other) noexcept;
  ~Summary();

  /// Takes in rows, of which there may be none. Throws InvalidInput for a value that is not finite,
  /// a negative weight, or other numbers of features or targets than before.
  void update(const Data& batch, const Execution& execution = {});
  /// Takes in another summary's rows. Named columns are matched by name, in any order. Throws
  /// InvalidInput, naming the cause, if the two do not have the same columns.
  void merge(const Summary& other, const Execution& execution = {});
  /// Small batches wait as rows until they are worth a Gram matrix. This sums them now, which
  /// spares each later fit from doing so. A saved summary has no such rows.
  void settle(const Execution& execution = {});

  /// Leave-one-out needs the rows, so GCV takes its place here, and the selection's curve says so;
  /// see batches.hpp for the real one. Folds and feature maps are refused.
  [[nodiscard]] Fit fit(const Options& options = {}) const;
  /// The lasso or the elastic net, at the best of the options' penalties by GCV. A penalty that
  /// leaves more degrees of freedom than half the rows gets no score.
  [[nodiscard]] Fit tune_lasso(const LassoOptions& options, bool one_standard_error = false) const;
  /// Of the weighted terms as the penalty sees them, falling, up to the rank.
  [[nodiscard]] Eigen::VectorXd singular_values(const Objective& objective = {},
                                                const Execution& execution = {}) const;

  [[nodiscard]] Index rows() const;  ///< Of positive weight.
  [[nodiscard]] Index features() const;
  [[nodiscard]] Index targets() const;
  [[nodiscard]] double total_weight() const;
  /// Of the features and then the targets: weighted, with divisor W. Empty without rows.
  [[nodiscard]] Eigen::VectorXd means() const;
  [[nodiscard]] Eigen::VectorXd deviations() const;

  /// Writes the summary whole or not at all, in the safetensors layout.
  void save(const std::filesystem::path& file) const;
  /// Throws InvalidInput if the file is damaged or comes from a newer version.
  [[nodiscard]] static Summary load(const std::filesystem::path& file);

  /// One for each column, or none. They pass to the fitted model.
  std::vector<std::string> feature_names;
  std::vector<std::string> target_names;

  /// For the library's own use.
  explicit Summary(engine::Scatter scatter);
  [[nodiscard]] engine::Scatter scatter(const Execution& execution = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A summary as plain values: its file's metadata and tensors.
using SummaryState =
    std::pair<std::map<std::string, std::string>, std::map<std::string, Eigen::VectorXd>>;
[[nodiscard]] SummaryState state_of(const Summary& summary);
/// Throws InvalidInput for anything that `state_of` would not have given.
[[nodiscard]] Summary summary_of(const SummaryState& state);

}  // namespace ridgeback
