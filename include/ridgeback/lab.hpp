#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ridgeback/chart.hpp"
#include "ridgeback/execution.hpp"

/// Experiments that set the risk theory beside simulations, which draw noise and fit.
namespace ridgeback::lab {

/// Each is centred and scaled to the deviation σ.
enum class Noise { gaussian, uniform, laplace };
/// Throws InvalidInput for any other name.
[[nodiscard]] Noise noise_named(const std::string& name);
[[nodiscard]] std::string name_of(Noise noise);

/// What is left out takes the experiment's own default.
struct Settings {
  std::optional<Index> n;
  std::optional<Index> d;
  std::optional<double> sigma;
  std::optional<Index> repeats;
  /// Gives the same draws on every platform and thread count.
  std::uint64_t seed = 0;
  Noise noise = Noise::gaussian;

  /// Penalties evenly spaced in log λ, or else a list.
  std::optional<double> lambda_min;
  std::optional<double> lambda_max;
  std::optional<Index> points;
  std::vector<double> lambdas;

  MatrixView design;  ///< Used as given, with no intercept or scaling; empty draws one.
  MatrixView theta;   ///< θ*, as one column or row; empty draws one.
  /// In bias-variance, also estimate the risk on the training noise: the classic mistake.
  bool reuse_noise = false;
  Execution execution;
};

struct Result {
  std::string experiment;
  double sigma = 0;
  Index repeats = 0;
  std::uint64_t seed = 0;
  Noise noise = Noise::gaussian;
  /// The design, the first repeat's y and θ*. Where an experiment varies the size, at n × d.
  Eigen::MatrixXd x;
  Eigen::VectorXd y;
  Eigen::VectorXd theta;
  /// What was computed, by name.
  std::map<std::string, std::variant<double, Eigen::VectorXd, Eigen::MatrixXd>> values;
  Section section;  ///< What it shows, with the table, the charts and the derivation.
};

struct Description {
  std::string name;
  std::string summary;
};
[[nodiscard]] std::vector<Description> experiments();

/// Throws InvalidInput for an unknown name, a setting that has no meaning in this experiment, or
/// a size past the limits.
[[nodiscard]] Result run(const std::string& name, const Settings& settings = {});
/// Every experiment, each with the settings that have a meaning in it.
[[nodiscard]] std::vector<Result> run_all(const Settings& settings = {});

[[nodiscard]] Page to_page(std::span<const Result> results);
/// The settings, values, findings and charts. Several results are listed under "experiments".
[[nodiscard]] std::string to_json(std::span<const Result> results);

// A program that calls these two links ridgeback::readers.

/// Every column of a file of plain numbers, for a design or θ*. Empty if the name is.
[[nodiscard]] Array read_numbers(const std::string& name, const Execution& execution = {});
/// Writes X.csv, y.csv and theta.csv, unless one would replace one of the inputs.
void export_draws(const Result& result, const std::filesystem::path& folder,
                  const std::vector<std::string>& inputs = {});

}  // namespace ridgeback::lab
