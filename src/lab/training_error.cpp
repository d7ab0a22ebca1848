#include "lab/present.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::VectorXd;
using namespace report;

void run_training_error(const Settings& settings, Result& result) {
  const std::vector<Index> sizes = sizes_up_to(result.x.cols(), 18);
  const Index count = std::ssize(sizes);
  check_work(result, count, result.repeats);
  Simulation simulation = simulation_of(settings, result);
  simulation.training = simulation.test = true;
  const VectorXd unpenalised = stats::only(0);
  const double noise = result.sigma * result.sigma;

  VectorXd ranks(count), expected_training(count), expected_test(count);
  Estimate training(count), test(count);
  TextTable table{.header = {"d", "training ± s.e.", "σ²(n−d)/n", "test ± s.e.", "σ²(n+d)/n"}};
  for (Index k = 0; k < count; ++k) {
    const auto design = result.x.leftCols(sizes[k]);
    const VectorXd theta = result.theta.head(sizes[k]);
    const auto problem = theory::from_design(design, theta, result.sigma, settings.execution);
    const Simulated simulated = simulate(design, theta, problem, unpenalised, simulation);
    training.take(k, simulated.training);
    test.take(k, simulated.test);
    ranks[k] = problem.rank();
    expected_training[k] = theory::training_error(problem, unpenalised)[0];
    expected_test[k] = noise + theory::excess_risk(problem, unpenalised)[0];
  }
  for (const Index k : spread(count, 7)) {
    table.rows.push_back({join(sizes[k]), with_error(training, k), number(expected_training[k]),
                          with_error(test, k), number(expected_test[k])});
  }
  const VectorXd d = as_vector(sizes);
  result.values = {{"features", d},
                   {"rank", ranks},
                   {"training_error", expected_training},
                   {"test_error", expected_test}};
  record(result, "simulated_training", training);
  record(result, "simulated_test", test);

  const Index last = count - 1;
  result.section = {
      .subtitle = "Least squares on the first columns of the design, which hold all of the signal.",
      .findings = {join("With ", counted(sizes[last], "feature"), " the training error is ",
                        training.mean[last], " and the test error ", test.mean[last],
                        ", against a noise of σ² = ", noise, ". Their gap is ",
                        test.mean[last] - training.mean[last], ", where 2σ²d/n is ",
                        expected_test[last] - expected_training[last], "."),
                   agreement("The training error", training, expected_training),
                   agreement("The test error", test, expected_test)},
      .charts = {{.name = "training-error",
                  .title = "Each feature flatters the training error and costs on test",
                  .caption = "Every feature fits one more dimension of the noise. That takes σ²/n "
                             "off the training error and puts σ²/n on the test error.",
                  .x = {"features d", Axis::Kind::count},
                  .y = {"mean squared error", Axis::Kind::linear, 0},
                  .series = {{"σ²(n+d)/n", Mark::line, palette::vermilion, d, expected_test},
                             dots("test, simulated", palette::vermilion, d, test),
                             {"σ²(n−d)/n", Mark::dashed, palette::blue, d, expected_training},
                             dots("training, simulated", palette::blue, d, training)},
                  .horizontals = {{"noise σ²", noise}}}},
      .table = table,
      .notes = {"Least squares projects y on the d columns of Φ. The signal lies in their span, so "
                "the residual is Πε, where Π projects on the other n − d dimensions.",
                "Each dimension holds σ² of noise on average, so the training error ‖Πε‖²/n has "
                "mean σ²(n−d)/n. That is why RSS/(n−d) estimates σ² without bias.",
                "The d dimensions of noise that were fitted are the fit's mistake, σ²d/n. Fresh "
                "noise adds its own σ², which makes σ²(n+d)/n."}};
  note_rank(result, static_cast<Index>(ranks[last]));
}

}  // namespace

const Experiment training_error{"training-error",
                                "Training and test error",
                                "least squares' training and test error as d grows",
                                {.n = 100, .d = 90, .sigma = 0.1, .repeats = 200},
                                {.penalties = false},
                                run_training_error};

}  // namespace ridgeback::lab
