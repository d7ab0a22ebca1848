#include "inference.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "csv_output.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/formula.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

Covariance covariance_of(const InferenceArguments& arguments) {
  if (!arguments.covariance.empty()) return covariance_named(arguments.covariance);
  return arguments.cluster.empty() ? Covariance::classical : Covariance::cluster;
}

}  // namespace

void InferenceArguments::declare(Command& command) {
  command.section("INFERENCE");
  command.flag("--inference", inference,
               "Print standard errors, tests and intervals. The model stays the same; for that of "
               "least squares, add --lambda 0.");
  command.option("--cov", "KIND", covariance,
                 "The errors: classical (the default), HC0, HC1, HC2, HC3 or cluster.");
  command.option("--cluster", "COLUMN", cluster, "Cluster the errors by this column's labels.");
  command.choice("--weights-are", weights_are, {"precisions", "counts"},
                 "What --weights mean. Default: precisions.");
  command.option("--level", "P", level, "Of the intervals. Default: 0.95.");
  command.option("--influence", "CSV", influence,
                 "Write each row's leverage and Cook's distance to this file.");
  command.flag("--intervals", intervals, "Save with the model what predict --interval needs.");
}

void InferenceArguments::check(bool is_saved, bool has_weights) const {
  if ((covariance_of(*this) == Covariance::cluster) == cluster.empty()) {
    throw InvalidInput("--cov ", covariance, cluster.empty() ? " needs" : " takes no",
                       " --cluster\nhint: give --cluster COLUMN alone for clustered errors");
  }
  if (!weights_are.empty() && !has_weights) {
    throw InvalidInput("--weights-are has no weights to describe\nhint: give --weights COLUMN");
  }
  if (intervals && !is_saved) {
    throw InvalidInput("--intervals adds to the saved model\nhint: give -o MODEL");
  }
  static_cast<void>(level_of(level));
}

double level_of(const std::vector<double>& given) {
  if (given.empty()) return 0.95;
  if (given.size() > 1 || given[0] <= 0 || given[0] >= 1) {
    throw InvalidInput("--level takes one probability between 0 and 1\nhint: for 95%, give 0.95");
  }
  return given[0];
}

RegressionTables analyse(const InferenceArguments& arguments, const job::FormulaJob& formula,
                         const job::TableJob& job, Index labels, const job::Outcome& outcome) {
  if (!arguments.wants_any()) return {};
  const Model& model = outcome.fit.model;
  const Path& path = job.path.value();
  const Penalties penalty = Penalties::alpha({model.alphas.begin(), model.alphas.end()});
  const WeightKind weights =
      arguments.weights_are == "counts" ? WeightKind::counts : WeightKind::precisions;
  RegressionTables tables{.level = level_of(arguments.level)};
  if (arguments.wants_tables()) {
    const Array clusters = arguments.cluster.empty() ? Array() : job.table->labels(labels - 1);
    InferenceOptions options = formula.inference_options(job, outcome);
    options.covariance = covariance_of(arguments);
    options.weights = weights;
    options.clusters = clusters;
    tables.targets = infer(path, penalty, options);
    for (const Contrast& line : options.contrasts.value()) tables.names.push_back(line.name);
  }
  if (arguments.intervals) tables.uncertainties = formula.uncertainties(job, outcome, weights);
  if (!arguments.influence.empty()) {
    job.require_room_for_rows(model.targets(), "--influence");
    const RowInfluence rows = influence(path, penalty, weights);
    Figures figures = by_target(model.target_names, {{"_leverage", rows.leverages},
                                                     {"_cooks_distance", rows.cooks_distances}});
    std::vector<Index> all(job.table->rows());
    std::iota(all.begin(), all.end(), 0);
    figures.number_rows(job.table->source_rows(std::move(all)));
    write_csv(arguments.influence, figures);
  }
  return tables;
}

std::string RegressionTables::text(const Model& model) const {
  if (targets.empty()) return {};
  const std::vector<std::string> headings = fitted_target_names(model);
  std::string all;
  for (std::size_t target = 0; target < targets.size(); ++target) {
    all += '\n' + targets[target].table(headings[target], names, level);
  }
  return all;
}

void RegressionTables::warn() const {
  std::set<std::string> told;
  for (const Inference& target : targets) {
    for (const std::string& warning : target.warnings) {
      if (told.insert(warning).second) tell("warning", warning);
    }
  }
}

}  // namespace ridgeback::cli
