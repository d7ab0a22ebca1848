// Models on test rows.

#include <deque>

#include "driver/plan.hpp"
#include "driver/prediction.hpp"
#include "driver/wording.hpp"
#include "job/model_input.hpp"
#include "job/scorecard.hpp"
#include "report/text.hpp"
#include "table/batches.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback {
namespace driver {
namespace {

using Eigen::MatrixXd;
using job::ModelInput;

/// A model, where its columns are, and which lines of the scores are its own.
struct Candidate {
  const TableModel& saved;
  Index first_line = 0;
  Index lines = 0;
  std::optional<ModelInput> input;
  table::Surprises surprises;
};

/// The model's targets as columns of the table.
std::vector<ModelInput::Extra> target_columns(const TableModel& saved, const ColumnList& given,
                                              const table::Names& names) {
  const bool has_one_class = saved.classifier && !saved.classifier->classes.multilabel;
  const Model& model = saved.model;
  const std::vector<std::string>& own =
      model.encoding ? model.encoding->targets : model.target_names;
  std::vector<Index> columns = names.select(given, "--target");
  for (const std::string& name : given.empty() ? own : std::vector<std::string>())
    columns.push_back(names.named(name, saved.name));
  if (const Index count = has_one_class ? 1 : saved.model.targets(); std::ssize(columns) != count) {
    throw InvalidInput(saved.name, " predicts ", report::counted(count, "column"), ", and ",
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

TestScores score_all(const std::vector<TableModel>& models, Origin& origin, Query query,
                     const Caller& caller) {
  if (models.empty()) throw InvalidInput("there is no model to score\nhint: give one or more");
  check_score(query, origin.kind());
  const auto source = origin.open(query.input, expectation_for(models), query.target);
  const table::Names names(*source);
  const std::vector<Index> ignored = names.select(query.input.ignore, "--ignore");
  const bool has_weights = !query.weights.empty();

  table::Request request;
  std::deque<Candidate> candidates;
  std::vector<TestScore> lines;
  for (const TableModel& saved : models) {
    std::vector<ModelInput::Extra> extras = target_columns(saved, query.target, names);
    Candidate& candidate = candidates.emplace_back(saved, std::ssize(lines), std::ssize(extras));
    for (const ModelInput::Extra& extra : extras) {
      lines.push_back(
          {saved.name, source->headings()[extra.position].name, saved.classifier.has_value()});
    }
    if (has_weights) extras.push_back({names.select_one(query.weights, "--weights")});
    candidate.input.emplace(saved.model, *source, cells_of(query.input, caller), ignored, extras,
                            request);
  }

  const Execution execution = execution_of(query.input, caller);
  const int workers = workers_for(query.input, execution);
  std::vector<table::Batch> rooms(workers);
  job::Scorecard card(lines);
  const auto judge = [&](table::Batch& batch, int worker, const table::InOrder& in_order) {
    if (batch.rows() == 0) return;
    MatrixXd observed(batch.rows(), lines.size()), predicted(batch.rows(), lines.size());
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(batch.rows());
    std::vector<table::Surprises> found;
    for (const auto& [saved, first, count, input, so_far] : candidates) {
      ModelInput::Rows rows = input->read(batch, rooms[worker]);
      const Array values = saved.model.predict(rows.x, {1, execution.device});
      input->review(rows, values, batch);
      predicted.middleCols(first, count) =
          saved.classifier ? decide(values, saved.classifier->classes.multilabel)
                           : values.to_eigen();
      observed.middleCols(first, count) = rows.extras.middle_cols(0, count).to_eigen();
      if (has_weights) {
        input->require_weights(rows, batch);
        weights = rows.extras.middle_cols(count, 1).to_eigen();
      }
      found.push_back(std::move(rows.surprises));
    }
    in_order([&] {
      card.add(observed, predicted, weights);
      for (std::size_t k = 0; k < found.size(); ++k) candidates[k].surprises.add(found[k]);
    });
  };
  for_each_batch(*source, request.columns(), workers, execution, judge);
  std::vector<std::string> notes = source->notes();
  for (const Candidate& candidate : candidates) {
    for (const std::string& note : candidate.input->notes(candidate.surprises))
      notes.push_back(candidate.saved.name + ": " + note);
  }
  return {card.results(source->name()), worded(caller, std::move(notes))};
}

}  // namespace
}  // namespace driver

TestScores score(const std::vector<TableModel>& models, Dataset rows, const Query& query,
                 const Caller& caller) {
  return driver::on_behalf_of(
      caller, [&] { return driver::score_all(models, rows.origin(), query, caller); });
}

}  // namespace ridgeback
