#include <fmt/format.h>

#include "classify.hpp"
#include "command.hpp"
#include "job/formula_summary.hpp"
#include "job/names.hpp"
#include "job/prediction_facts.hpp"
#include "json.hpp"
#include "pictures.hpp"
#include "report/text.hpp"
#include "ridgeback/formula.hpp"
#include "saved.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* description =
    R"(Print a saved model: its penalty, every coefficient, and what else a prediction needs.

  ridgeback show houses.rbm)";

struct ShowArguments {
  std::string model;
  bool json = false;
  PictureArguments pictures;
};

/// A row for each term and a column for each target.
std::string table_of(const Model& model) {
  std::vector<std::vector<std::string>> rows{{"Target"}};
  for (const std::string& name : job::target_names(model)) rows[0].push_back(report::spelled(name));
  const auto add = [&](std::string_view label, const auto& values) {
    std::vector<std::string>& row = rows.emplace_back(1, report::spelled(label));
    for (const double value : values) row.push_back(fmt::format("{:.6g}", value));
  };
  if (!job::has_own_penalties(model)) {
    add("Penalty λ", model.lambdas);
    add("Penalty alpha", model.alphas);
  }
  if (model.l1_ratio) add("L1 ratio", std::vector(model.targets(), *model.l1_ratio));
  rows.push_back({""});
  add("(intercept)", model.intercepts);
  const Eigen::MatrixXd coefficients = model.coefficients.to_eigen();
  const std::vector<std::string> terms = job::term_names(model);
  for (Index term = 0; term < std::ssize(terms); ++term) add(terms[term], coefficients.row(term));
  const std::string kernel = job::kernel_text(model);
  return (kernel.empty() ? "" : "Kernel: " + kernel + "\n\n") + report::aligned(rows);
}

void run(const ShowArguments& arguments) {
  const auto [classifier, model] = Saved(arguments.model);
  arguments.pictures.check({arguments.model});
  if (arguments.pictures.wanted()) arguments.pictures.write(draw_effects(model));
  if (arguments.json) return print(classifier ? json_of(*classifier) : json_of(model));
  if (classifier) {
    const Model scores = named_scores(*classifier);
    const std::optional<Calibration>& calibration = classifier->calibration;
    return print(
        classes_fact(classifier->classes) + job::prediction_facts(model) + '\n' + table_of(scores) +
        (calibration ? '\n' + job::calibration_text(*calibration, scores.target_names) : ""));
  }
  const std::string facts = job::formula_facts(model) + job::prediction_facts(model) +
                            job::ranking_of(model, std::numeric_limits<std::size_t>::max());
  print(facts + (facts.empty() ? "" : "\n") + table_of(model));
}

}  // namespace

void add_show(Command& program) {
  const auto arguments = std::make_shared<ShowArguments>();
  Command command = program.subcommand("show", "Print a saved model.", description,
                                       [arguments] { run(*arguments); });
  command.positional("MODEL", arguments->model, "A saved model.");
  command.flag("--json", arguments->json, "Print it as JSON, at full precision.");
  arguments->pictures.declare(command, "For a formula: a column, or two as in a:b.");
}

}  // namespace ridgeback::cli
