#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>

#include "command.hpp"
#include "job/model_input.hpp"
#include "job/names.hpp"
#include "job/scorecard.hpp"
#include "linalg/threads.hpp"
#include "report/text.hpp"
#include "saved.hpp"
#include "table.hpp"
#include "table/batches.hpp"
#include "table/encoding.hpp"
#include "table/meaning.hpp"
#include "target_files.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

using Eigen::MatrixXd;
using job::ModelInput;
using job::Scorecard;

constexpr const char* description =
    R"(Compare saved models on a test table, which has their columns and their targets.

  ridgeback score plain.rbm curved.rbm test.csv

Rows without a target are passed over. "Behind best" is the rise in mean squared error, or in the
share of wrong classes, over the best model of the same target, with its standard error.)";

struct ScoreArguments {
  std::vector<std::string> files;
  TableArguments table;
  std::vector<std::string> targets;
  std::string weights;
  bool json = false;
};

/// A model, and where its columns are.
struct Candidate {
  Saved saved;
  std::optional<ModelInput> input;
  Index first_line = 0;
  Index lines = 0;
};

/// The model's targets as columns of the table.
std::vector<ModelInput::Extra> targets_of(const Saved& saved, const std::string& file,
                                          const ScoreArguments& arguments,
                                          const table::Names& names) {
  const bool has_one_class = saved.classifier && !saved.classifier->classes.multilabel;
  const Model& model = saved.model;
  const std::vector<std::string>& own =
      model.encoding ? model.encoding->targets : model.target_names;
  std::vector<Index> columns = names.select(arguments.targets, "--target");
  for (const std::string& name : arguments.targets.empty() ? own : std::vector<std::string>())
    columns.push_back(names.named(name, file));
  if (const Index count = has_one_class ? 1 : saved.model.targets(); std::ssize(columns) != count) {
    throw InvalidInput(file, " predicts ", report::counted(count, "column"), ", and ",
                       columns.size(), columns.size() == 1 ? " is" : " are",
                       " named\nhint: name each with --target");
  }
  std::vector<ModelInput::Extra> extras;
  extras.reserve(columns.size());
  for (const Index column : columns) extras.push_back({column});
  if (!has_one_class) return extras;
  extras[0].column.kind = table::Column::Kind::category;
  const table::Vocabulary plain({}, {}, {});
  for (const std::string& name : saved.classifier->classes.names)
    extras[0].column.levels.push_back(plain.level_named(name, true));
  return extras;
}

std::string text_of(const std::vector<Scorecard::Result>& results) {
  const bool has_classes = std::ranges::any_of(results, &Scorecard::Result::is_class);
  const bool has_numbers = !std::ranges::all_of(results, &Scorecard::Result::is_class);
  std::vector<std::vector<std::string>> rows{{"Model", "Target", "Rows"}};
  if (has_numbers) rows[0].insert(rows[0].end(), {"RMSE", "MAE", "R²"});
  if (has_classes) rows[0].insert(rows[0].end(), {"Accuracy", "Baseline"});
  if (std::ranges::any_of(results, &Scorecard::Result::has_rivals))
    rows[0].emplace_back("Behind best");
  for (const Scorecard::Result& result : results) {
    auto& row =
        rows.emplace_back(std::vector{report::spelled(result.model), report::spelled(result.target),
                                      report::grouped(result.rows)});
    const auto add = [&](bool applies, const std::string& figure) {
      row.push_back(applies ? figure : "-");
    };
    if (has_numbers) {
      add(!result.is_class, report::general(std::sqrt(result.loss)));
      add(!result.is_class, report::general(result.absolute_error));
      add(!result.is_class && std::isfinite(result.r2), report::r_squared(result.r2));
    }
    if (has_classes) {
      add(result.is_class, report::fixed(100 * (1 - result.loss), 2) + "%");
      add(result.is_class, report::fixed(100 * result.baseline, 2) + "%");
    }
    if (!result.has_rivals) continue;
    row.push_back(result.is_best ? "best"
                                 : report::general(result.behind, 3) + " ± " +
                                       report::general(result.behind_error, 2));
  }
  return report::aligned(rows);
}

std::string json_of(const std::vector<Scorecard::Result>& results) {
  using Json = nlohmann::ordered_json;
  Json all = Json::array();
  for (const Scorecard::Result& result : results) {
    Json entry{{"model", result.model}, {"target", result.target}, {"rows", result.rows}};
    entry.update(result.is_class
                     ? Json{{"accuracy", 1 - result.loss}, {"baseline_accuracy", result.baseline}}
                     : Json{{"mse", result.loss},
                            {"rmse", std::sqrt(result.loss)},
                            {"mae", result.absolute_error},
                            {"r2", result.r2}});
    entry.update({{"best", result.is_best},
                  {"behind_best", result.behind},
                  {"behind_best_se", result.behind_error}});
    all.push_back(std::move(entry));
  }
  return Json{{"scores", all}}.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

void run(ScoreArguments& arguments) {
  if (arguments.files.size() < 2)
    throw InvalidInput("score needs a model and a table\nhint: ridgeback score MODEL... FILE");
  arguments.table.files = {arguments.files.back()};
  arguments.files.pop_back();
  std::deque<Candidate> candidates;
  for (const std::string& file : arguments.files) candidates.emplace_back(Saved(file));
  std::vector<std::string> expected;
  for (const Candidate& candidate : candidates)
    std::ranges::move(job::column_names(candidate.saved.model), std::back_inserter(expected));
  const auto source =
      with_target_files(arguments.table.open_for(candidates[0].saved.model, std::move(expected)),
                        arguments.table, arguments.targets, false);
  const table::Names names(*source);
  const std::vector<Index> ignored = names.select(arguments.table.ignored, "--ignore");

  table::Request request;
  std::vector<Scorecard::Line> lines;
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    Candidate& candidate = candidates[k];
    std::vector<ModelInput::Extra> extras =
        targets_of(candidate.saved, arguments.files[k], arguments, names);
    candidate.first_line = std::ssize(lines);
    candidate.lines = std::ssize(extras);
    for (const ModelInput::Extra& extra : extras) {
      lines.push_back({arguments.files[k], source->headings()[extra.position].name,
                       candidate.saved.classifier.has_value()});
    }
    if (!arguments.weights.empty())
      extras.push_back({names.select_one(arguments.weights, "--weights")});
    candidate.input.emplace(candidate.saved.model, *source, arguments.table.cells(), ignored,
                            extras, request);
  }

  const Execution execution = arguments.table.execution();
  const int workers = execution.device == Device::cpu ? linalg::thread_count(execution) : 1;
  std::vector<table::Batch> rooms(workers);
  std::vector<table::Surprises> surprises(candidates.size());
  Scorecard card(lines);
  const auto judge = [&](table::Batch& batch, int worker, const table::InOrder& in_order) {
    if (batch.rows() == 0) return;
    MatrixXd observed(batch.rows(), lines.size()), predicted(batch.rows(), lines.size());
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(batch.rows());
    std::vector<table::Surprises> found;
    for (const auto& [saved, input, first, count] : candidates) {
      ModelInput::Rows rows = input->read(batch, rooms[worker]);
      const Array values = saved.model.predict(rows.x, {1, execution.device});
      input->review(rows, values, batch);
      predicted.middleCols(first, count) =
          saved.classifier ? decide(values, saved.classifier->classes.multilabel)
                           : values.to_eigen();
      observed.middleCols(first, count) = rows.extras.middle_cols(0, count).to_eigen();
      if (!arguments.weights.empty()) {
        input->require_weights(rows, batch);
        weights = rows.extras.middle_cols(count, 1).to_eigen();
      }
      found.push_back(std::move(rows.surprises));
    }
    in_order([&] {
      card.add(observed, predicted, weights);
      for (std::size_t k = 0; k < found.size(); ++k) surprises[k].add(found[k]);
    });
  };
  for_each_batch(*source, request.columns(), workers, execution, judge);
  const std::vector<Scorecard::Result> results = card.results(source->name());
  print(arguments.json ? json_of(results) : text_of(results));
  for (const std::string& note : source->notes()) tell("note", note);
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    for (const std::string& note : candidates[k].input->notes(surprises[k]))
      tell("note", arguments.files[k] + ": " + note);
  }
}

}  // namespace

void add_score(Command& program) {
  const auto arguments = std::make_shared<ScoreArguments>();
  Command command = program.subcommand("score", "Compare saved models on a test table.",
                                       description, [arguments] { run(*arguments); });
  command.positional("FILES", arguments->files, "One or more saved models, then the table.");
  command.flag("--json", arguments->json, "Print the scores as JSON, at full precision.");
  command.option(
      "--target", "COLUMN", arguments->targets,
      "The true values, or a file of them. Default: the column that the model was fitted to.");
  command.option("--weights", "COLUMN", arguments->weights, "Each row's weight, 0 or more.");
  arguments->table.declare(command, false);
}

}  // namespace ridgeback::cli
