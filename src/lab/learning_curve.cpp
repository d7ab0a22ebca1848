#include <array>

#include "lab/population.hpp"
#include "lab/present.hpp"
#include "ridgeback/diagnosis.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::VectorXd;
using namespace report;

void run_learning_curve(const Settings& settings, Result& result) {
  const Index first = std::max<Index>(result.x.rows() / 10, 4);
  const std::vector<Index> sizes{first, 2 * first, 4 * first, 10 * first};
  check_work(result, 2 * result.repeats, 100);
  const Population population(settings, result, 1);

  // For each size: the error on new rows, and the forecast with its band.
  const Estimate all = over_repeats(settings, result, 16, [&](Index repeat) {
    const Eigen::MatrixXd x = population.draw(repeat, sizes.back());
    const VectorXd y = draw_y(x, result.theta, result, repeat);
    Eigen::Matrix4d values;
    for (Index k = 0; k < 4; ++k) {
      const Path path({x.topRows(sizes[k]), y.head(sizes[k])}, {.fit_intercept = false},
                      {.threads = 1});
      const Fit fit = path.tune();
      values(k, 0) = result.sigma * result.sigma +
                     population.excess(fit.model.coefficients.to_eigen(), result.theta)[0];
      if (k > 0) continue;
      const StatedError stated{fit.selection->scores[0], fit.selection->standard_errors[0]};
      values.row(0).tail(3).setConstant(stated.mse);
      const std::vector<Forecast> found = forecast_errors(path, fit.model.lambdas, {stated})[0];
      for (Index m = 0; m < 3; ++m)
        values.row(m + 1).tail(3) << found[m].mse, found[m].low, found[m].high;
    }
    return VectorXd(values.reshaped());
  });
  const Estimate actual = part_of(all, 0, 4), forecast = part_of(all, 4, 4);
  const VectorXd rows = as_vector(sizes), low = all.mean.segment(8, 4), high = all.mean.tail(4);
  result.values = {{"rows", rows}, {"low", low}, {"high", high}};
  record(result, "forecast", forecast);
  record(result, "simulated", actual);

  TextTable table{.header = {"rows", "forecast ± s.e.", "on new rows ± s.e."}};
  for (Index k = 0; k < 4; ++k)
    table.rows.push_back({join(sizes[k]), with_error(forecast, k), with_error(actual, k)});
  result.section = {
      .subtitle =
          "Each repeat draws n rows from the design, and forecasts from the first tenth of them.",
      .findings = {join("From ", counted(first, "row"), ", whose leave-one-out error is ",
                        forecast.mean[0], ", the forecast for four times as many is ",
                        forecast.mean[2], ". Refits on that many have an error of ", actual.mean[2],
                        " on new rows.")},
      .charts =
          {{.name = "learning-curve",
            .title = "The error with more rows, foreseen from one fit",
            .caption =
                "The line and its band are means of forecasts that never saw the further rows. "
                "The dots are ridge tuned anew at each size.",
            .x = {"rows (log scale)", Axis::Kind::log},
            .y = {"mean squared error"},
            .series = {{"", Mark::band, palette::blue, rows, (high + low) / 2, (high - low) / 2},
                       {"forecast", Mark::line, palette::blue, rows, forecast.mean},
                       dots("simulated", palette::ink, rows, actual)},
            .horizontals = {{"noise σ²", result.sigma * result.sigma}}}},
      .table = table,
      .notes = {"For large n, ridge's risk is N(κ)/(1 − df₂(κ)/n). Here κ is the penalty that acts "
                "on the population, and the numerator does not depend on n.",
                "The sample's own degrees of freedom and training error give both parts. So one "
                "factorisation tells how steeply the risk falls at n rows, and at n/2.",
                "The forecast lets that slope go on shrinking by the same power of n. It is an "
                "extrapolation, and is least sure where there are fewer rows than features."}};
}

}  // namespace

const Experiment learning_curve{"learning-curve",
                                "The error with more rows",
                                "a forecast of the error with more rows, beside refits",
                                {.n = 1000, .d = 60, .sigma = 1, .repeats = 40},
                                {.penalties = false},
                                run_learning_curve};

}  // namespace ridgeback::lab
