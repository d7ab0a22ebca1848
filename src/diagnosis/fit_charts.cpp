#include "diagnosis/fit_charts.hpp"

#include <algorithm>
#include <numeric>

#include "report/page.hpp"
#include "report/palette.hpp"
#include "report/text.hpp"

namespace ridgeback::report {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The positions of the `count` largest values, the largest first.
std::vector<Index> largest(const VectorXd& values, Index count) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  count = std::min(count, values.size());
  std::ranges::partial_sort(order, order.begin() + count, {},
                            [&](Index i) { return std::pair(-values[i], i); });
  order.resize(count);
  return order;
}

Series moving(std::string name, Mark mark, Color color, const MatrixXd& x, const MatrixXd& y,
              Index fitted) {
  Series series{std::move(name), mark, color, x.col(fitted), y.col(fitted)};
  if (x.cols() > 1) {
    series.x_frames = x;
    series.y_frames = y;
  }
  return series;
}

}  // namespace

Rule fitted_rule(double lambda) { return {"fitted λ", lambda}; }

Chart validation_chart(const std::string& criterion, const VectorXd& lambdas,
                       const VectorXd& scores, const VectorXd& errors, double fitted) {
  const std::vector<Index> rising = largest(-lambdas, lambdas.size());
  const bool banded = errors.size() > 0;
  const bool steep = scores.minCoeff() > 0 && scores.maxCoeff() > 10 * scores.minCoeff();
  Chart chart{.name = "validation",
              .title = "Validation curve",
              .caption = join("Lower is better.",
                              banded ? " The band is one standard error either way: where the "
                                       "curve stays inside its height, λ hardly matters."
                                     : ""),
              .x = penalty_axis(),
              .y = {steep ? criterion + " (log scale)" : criterion,
                    steep ? Axis::Kind::log : Axis::Kind::linear},
              .series = {{criterion, Mark::line, palette::blue, lambdas(rising), scores(rising),
                          banded ? VectorXd(errors(rising)) : VectorXd()}},
              .verticals = {fitted_rule(fitted)}};
  if (lambdas.size() <= 12) {
    chart.series.push_back({"", Mark::points, palette::blue, lambdas, scores});
  }
  return chart;
}

Chart risk_chart(const VectorXd& lambdas, double noise, const VectorXd& bias,
                 const VectorXd& variance, const VectorXd& new_rows, double fitted) {
  const VectorXd risk = (bias + variance + new_rows).array() + noise;
  // Far enough down to see where the bias overtakes the variance.
  const double floor = std::min(noise, variance.maxCoeff()) / 30;
  return {.name = "risk",
          .title = "Where the error comes from",
          .caption =
              "Only better features lower the noise. More rows lower the variance and the cost of "
              "new rows, and allow a smaller λ, which lowers the bias. A part is not drawn where "
              "its estimate is 0 or less.",
          .x = penalty_axis(),
          .y = {"estimated squared error (log scale)", Axis::Kind::log,
                std::max(floor, 1e-12 * risk.maxCoeff())},
          .series = {{"their sum", Mark::line, palette::ink, lambdas, risk},
                     {"noise", Mark::dashed, palette::green, lambdas,
                      VectorXd::Constant(lambdas.size(), noise)},
                     {"bias", Mark::line, palette::vermilion, lambdas, bias},
                     {"variance", Mark::line, palette::blue, lambdas, variance},
                     {"new rows", Mark::line, palette::orange, lambdas, new_rows}},
          .verticals = {fitted_rule(fitted)}};
}

Chart coefficient_chart(const VectorXd& lambdas, const MatrixXd& effects,
                        const std::vector<std::string>& names, Index fitted) {
  constexpr Index most = 30;
  const std::vector<Index> order = largest(effects.col(fitted).cwiseAbs(), most);
  const auto named = std::min(order.size(), palette::distinct.size());
  Chart chart{.name = "coefficients",
              .title = "Coefficient paths",
              .caption =
                  "How far one standard deviation of each term moves the prediction. Paths "
                  "that swing apart at small λ belong to terms that nearly repeat each other.",
              .x = penalty_axis(),
              .y = {"effect of one standard deviation"},
              .verticals = {fitted_rule(lambdas[fitted])},
              .horizontals = {{"", 0}}};
  for (std::size_t k = named; k < order.size(); ++k) {
    chart.series.push_back({"", Mark::thin, palette::grey, lambdas, effects.row(order[k])});
  }
  for (std::size_t k = 0; k < named; ++k) {
    const Index term = order[k];
    chart.series.push_back({names.empty() || names[term].empty() ? join("term ", term + 1)
                                                                 : printable(names[term], 40),
                            k < 4 ? Mark::line : Mark::dashed, palette::distinct[k], lambdas,
                            effects.row(term)});
  }
  if (order.size() > named) {
    append(chart.caption, " Grey: the next ", order.size() - named, " of ",
           counted(effects.rows(), "term"), ".");
  }
  // Least squares on collinear terms can dwarf the fitted model.
  const double reach = 4 * std::abs(effects(order[0], fitted));
  if (reach > 0 && effects(order, Eigen::indexing::all).maxCoeff() > reach) chart.y.high = reach;
  if (reach > 0 && effects(order, Eigen::indexing::all).minCoeff() < -reach) chart.y.low = -reach;
  return chart;
}

Chart residual_chart(const HeldOutRows& sample, const VectorXd& frames, Index fitted) {
  return {.name = "residuals",
          .title = "Held-out residuals",
          .caption =
              "Each row is predicted by the model fitted without it. A bend suggests a "
              "missing term, and a fan, noise that grows with the prediction.",
          .x = {"held-out prediction"},
          .y = {"observed − predicted"},
          .series = {moving("", Mark::cloud, palette::blue, sample.predictions, sample.residuals,
                            fitted)},
          .horizontals = {{"", 0}},
          .frames = frames};
}

Chart influence_chart(const HeldOutRows& sample, const HeldOutRows& leaders, const VectorXd& frames,
                      Index fitted) {
  Series marked =
      moving("", Mark::points, palette::vermilion, leaders.leverages, leaders.residuals, fitted);
  for (const Index row : leaders.rows) marked.labels.push_back(join(row + 1));
  return {
      .name = "influence",
      .title = "The most influential rows",
      .caption =
          "A row pulls the fit when its features are unusual (right) and its target is "
          "a surprise (up or down). The strongest carry their row numbers, from 1.",
      .x = {"leverage (log scale)", Axis::Kind::log},
      .y = {"held-out residual"},
      .series = {moving("", Mark::cloud, palette::grey, sample.leverages, sample.residuals, fitted),
                 marked},
      .horizontals = {{"", 0}},
      .frames = frames};
}

}  // namespace ridgeback::report
