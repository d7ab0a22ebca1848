#include "ridgeback/lab.hpp"

#include <algorithm>
#include <array>

#include "lab/experiment.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::lab {
namespace {

constexpr std::array catalogue{&bias_variance,  &shrinkage,     &training_error, &bound,
                               &lower_bound,    &random_design, &solvers,        &regularizers,
                               &learning_curve, &early_stopping};
constexpr std::array noise_names{"gaussian", "uniform", "laplace"};

/// The settings without those that mean nothing in the experiment. `dropped` names one of them.
Settings taken_by(const Experiment& experiment, Settings settings, std::string& dropped) {
  const auto drop = [&](bool taken, bool given, auto& setting, const char* name) {
    if (taken || !given) return;
    setting = {};
    dropped = name;
  };
  const Experiment::Takes& takes = experiment.takes;
  drop(takes.theta, !settings.theta.empty(), settings.theta, "θ* of your own");
  drop(takes.repeats, settings.repeats.has_value(), settings.repeats, "repeats");
  drop(takes.reuse_noise, settings.reuse_noise, settings.reuse_noise, "reused noise");
  drop(takes.penalties, !settings.lambdas.empty(), settings.lambdas, "list of λ");
  drop(takes.penalties, settings.lambda_min.has_value(), settings.lambda_min, "range of λ");
  drop(takes.penalties, settings.lambda_max.has_value(), settings.lambda_max, "range of λ");
  drop(takes.penalties, settings.points.has_value(), settings.points, "points along λ");
  return settings;
}

Result perform(const Experiment& experiment, const Settings& settings) {
  Result result = set_up(experiment, settings);
  experiment.perform(settings, result);
  result.y = draw_y(result.x, result.theta, result);
  Section& section = result.section;
  section.title = experiment.title;
  section.notes_title = "Why";
  section.subtitle =
      report::join("n = ", result.x.rows(), ", d = ", result.x.cols(), ", σ = ", result.sigma, ", ",
                   name_of(result.noise), " noise, ", report::counted(result.repeats, "repeat"),
                   ", seed ", result.seed, settings.design.empty() ? "" : ", your design",
                   settings.theta.empty() ? "" : ", your θ*", ". ", section.subtitle);
  return result;
}

}  // namespace

Noise noise_named(const std::string& name) {
  const auto* found = std::ranges::find(noise_names, name);
  if (found == noise_names.end()) {
    throw InvalidInput("the noise is \"", report::printable(name, 60),
                       "\"; choose gaussian, uniform or laplace");
  }
  return static_cast<Noise>(found - noise_names.begin());
}

std::string name_of(Noise noise) { return noise_names[static_cast<std::size_t>(noise)]; }

std::vector<Description> experiments() {
  std::vector<Description> descriptions;
  descriptions.reserve(catalogue.size());
  for (const Experiment* entry : catalogue) descriptions.push_back({entry->name, entry->summary});
  return descriptions;
}

Result run(const std::string& name, const Settings& settings) {
  std::string names;
  for (const Experiment* experiment : catalogue) {
    report::append(names, names.empty() ? "" : ", ", experiment->name);
    if (name != experiment->name) continue;
    std::string dropped;
    const Settings taken = taken_by(*experiment, settings, dropped);
    if (!dropped.empty()) {
      throw InvalidInput(name, " takes no ", dropped, ", since it shows ", experiment->summary,
                         "; leave that setting out");
    }
    return perform(*experiment, taken);
  }
  throw InvalidInput("there is no experiment named \"", report::printable(name, 60),
                     "\"; choose one of: ", names);
}

std::vector<Result> run_all(const Settings& settings) {
  std::vector<Result> results;
  for (const Experiment* experiment : catalogue) {
    std::string dropped;
    try {
      results.push_back(perform(*experiment, taken_by(*experiment, settings, dropped)));
    } catch (const InvalidInput& error) {
      throw InvalidInput("in ", experiment->name, ": ", error.what());
    }
  }
  return results;
}

Page to_page(std::span<const Result> results) {
  Page page{.title = "Where the error comes from",
            .subtitle =
                "The risk of least squares and ridge regression. Lines are exact formulas;"
                " dots are simulations, with bars of two standard errors. The dots of a chart"
                " share their noise, so they err together."};
  for (const Result& result : results) page.sections.push_back(result.section);
  return page;
}

}  // namespace ridgeback::lab
