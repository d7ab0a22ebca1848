// From the user's settings to what an experiment works on.

#include <algorithm>
#include <cmath>

#include "lab/experiment.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"
#include "theory/checks.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {
namespace {

constexpr Index most_cells = 200'000'000;
constexpr Index most_repeats = 1'000'000;
constexpr Index most_points = 1000;
constexpr Index most_features = 100'000;
constexpr double most_operations = 2e13;

Index within(Index value, Index least, Index most, const char* name) {
  if (value < least || value > most) {
    throw InvalidInput(name, " is ", value, "; give a whole number from ", least, " to ", most);
  }
  return value;
}

/// A size that the user's own numbers fix, if they gave any.
std::optional<Index> agreed(std::optional<Index> asked, const char* name, Index found,
                            const char* source, const char* unit) {
  if (found == 0) return asked;
  if (asked && *asked != found) {
    throw InvalidInput(name, " is ", *asked, ", but ", source, " has ", found, " ", unit,
                       "; make them agree");
  }
  return found;
}

Eigen::MatrixXd uniform_design(Index n, Index d, const Settings& settings) {
  Eigen::MatrixXd x(n, d);
  const int workers = x.size() > 100'000 ? linalg::thread_count(settings.execution) : 1;
  linalg::parallel_for(d, workers, [&](Index j, int /*worker*/) {
    Random(settings.seed, Purpose::design, j).fill_uniform(span_of(x.col(j)));
  });
  return x;
}

void check_end(std::optional<double> end, const char* name) {
  if (end && !(*end >= 1e-200 && *end <= 1e200)) {
    throw InvalidInput("the ", name, " λ is ", *end, ", but the range is logarithmic; give a value",
                       " from 1e-200 to 1e200, or list the penalties if you need 0");
  }
}

}  // namespace

Result set_up(const Experiment& experiment, const Settings& settings) {
  const MatrixView& design = settings.design;
  const MatrixView& theta = settings.theta;
  if (theta.rows > 1 && theta.cols > 1) {
    throw InvalidInput("theta is ", theta.rows, " × ", theta.cols, "; give one row or one column");
  }
  const auto columns = agreed(settings.d, "d", design.cols, "the design", "columns");
  const Index d = agreed(columns, design.empty() ? "d" : "the design's number of columns",
                         theta.rows * theta.cols, "theta", "entries")
                      .value_or(experiment.defaults.d);
  const Index n =
      agreed(settings.n, "n", design.rows, "the design", "rows").value_or(experiment.defaults.n);
  if (within(n, 1, most_cells, "n") * within(d, 1, most_features, "d") > most_cells) {
    throw InvalidInput("the design would be ", n, " × ", d, ", but the lab holds at most ",
                       most_cells, " cells; give a smaller n or d");
  }
  Result result{
      .experiment = experiment.name,
      .sigma = settings.sigma.value_or(experiment.defaults.sigma),
      .repeats = settings.repeats ? within(*settings.repeats, 2, most_repeats, "repeats")
                                  : experiment.defaults.repeats,
      .seed = settings.seed,
      .noise = settings.noise,
  };
  stats::check_sigma(result.sigma);
  if (theta.empty()) {
    result.theta.resize(d);
    Random(settings.seed, Purpose::theta, 0).fill(span_of(result.theta), Noise::gaussian, 1);
  } else {
    result.theta = theta.to_eigen().reshaped();
    stats::check_theta(result.theta, d);
  }
  if (design.empty()) {
    result.x = uniform_design(n, d, settings);
  } else {
    result.x = design.to_eigen();
    stats::check_entries(result.x, "the design");
    if (result.x.cwiseAbs().maxCoeff() < 1e-60) {
      throw InvalidInput("every entry of the design is 0 or below 1e-60; give features to fit");
    }
  }
  return result;
}

Eigen::VectorXd draw_y(const Eigen::MatrixXd& x, const Eigen::VectorXd& theta, const Result& result,
                       Index repeat) {
  Eigen::VectorXd noise(x.rows());
  Random(result.seed, Purpose::noise, repeat).fill(span_of(noise), result.noise, result.sigma);
  return noise + signal_of(x, theta);
}

Simulation simulation_of(const Settings& settings, const Result& result) {
  return {.repeats = result.repeats,
          .seed = result.seed,
          .noise = result.noise,
          .execution = settings.execution};
}

Eigen::VectorXd penalties(const Settings& settings, double low, double high, Index points) {
  if (!settings.lambdas.empty()) {
    if (settings.lambda_min || settings.lambda_max || settings.points) {
      throw InvalidInput("both a list of penalties and a range were given; give one of them");
    }
    Eigen::VectorXd list(within(std::ssize(settings.lambdas), 1, most_points, "the number of λ"));
    std::ranges::copy(settings.lambdas, list.data());
    for (const double lambda : list) stats::check_penalty(lambda);
    std::sort(list.begin(), list.end());
    return list;
  }
  check_end(settings.lambda_min, "least");
  check_end(settings.lambda_max, "largest");
  low = settings.lambda_min.value_or(std::min(low, settings.lambda_max.value_or(high) / 100));
  high = settings.lambda_max.value_or(std::max(high, low * 100));
  if (low >= high) {
    throw InvalidInput("the range of λ runs from ", low, " to ", high, "; give a rising one");
  }
  return stats::log_spaced(low, high,
                           within(settings.points.value_or(points), 2, most_points, "points"));
}

void check_work(const Result& result, Index fits, Index repeats, Index points) {
  const double n = result.x.rows();
  const double d = result.x.cols();
  const double rank = std::min(n, d);
  // A draw costs about as much as 100 operations of a matrix product, and a call 1e6.
  const double factorise = 1e6 + (3 * n * d + 30 * rank * rank) * rank;
  const double refit = 2 * (n + rank) * d + 100 * n + (6 * rank + 100) * points;
  const double operations = fits * (factorise + repeats * refit);
  if (operations > most_operations) {
    throw InvalidInput(result.experiment, " at ", result.x.rows(), " × ", result.x.cols(),
                       " would take about ", std::round(operations / most_operations * 10) / 10,
                       " times the lab's limit of ", most_operations,
                       " operations; give a smaller n or d, or fewer repeats");
  }
}

std::vector<Index> sizes_up_to(Index last, Index count) {
  std::vector<Index> sizes{1};
  for (Index k = 1; k <= count; ++k) {
    if (const Index size = last * k / count; size > sizes.back()) sizes.push_back(size);
  }
  return sizes;
}

}  // namespace ridgeback::lab
