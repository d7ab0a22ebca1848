#include "formula/explanation.hpp"
#include "job/formula_job.hpp"
#include "job/model_input.hpp"
#include "job/summary.hpp"
#include "job/table_job.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/table.hpp"
#include "table/arrow_stream.hpp"
#include "table/batches.hpp"

namespace ridgeback {

struct TableFit::State {
  job::TableJob job;
  job::Outcome outcome;
};

TableFit::TableFit(ArrowArrayStream* table, const TableOptions& columns, const Options& options,
                   const FormulaOptions& formula) {
  std::unique_ptr<table::Source> source = table::arrow_source(table, "the table");
  const bool iterates = options.positive || options.solver == Solver::conjugate_gradients;
  if (iterates && formula.is_automatic) {
    throw InvalidInput("the search for a formula chooses its own solver and penalties; drop ",
                       "`positive` and `solver`, or give them with the formula that it finds");
  }
  job::FormulaJob terms(formula, columns.cells);
  state_ = std::make_unique<State>(State{terms.read(std::move(source), columns, {}, options)});
  job::TableJob& job = state_->job;
  job.seed = formula.seed;
  terms.encode(job, {.one_penalty = iterates});
  state_->outcome = terms.fit(job, [&] { return job.fit_ridge(); });
  job.complete(state_->outcome);
}

TableFit::TableFit(TableFit&&) noexcept = default;
TableFit& TableFit::operator=(TableFit&&) noexcept = default;
TableFit::~TableFit() = default;

const Fit& TableFit::fit() const { return state_->outcome.fit; }
const Eigen::VectorXd& TableFit::held_out_errors() const { return state_->outcome.held_out_mse; }
std::string TableFit::summary() const { return summary_of(state_->outcome, "coefficients"); }
const std::vector<std::string>& TableFit::leaks() const { return state_->outcome.leaks; }
std::vector<std::string> TableFit::warnings() const {
  std::vector<std::string> all = state_->outcome.account.notes;
  std::ranges::move(warnings_of(state_->outcome), std::back_inserter(all));
  return all;
}

Page TableFit::report() const {
  if (state_->job.path || state_->job.encoding->record) return state_->job.report(state_->outcome);
  throw InvalidInput("a report needs a factorisation, and the fit iterated; ask for the direct ",
                     "solver, or leave out the column with the most levels");
}

namespace {

/// `figures` gives `width` numbers for each row of a batch.
TablePredictions apply_to_table(const Model& model, ArrowArrayStream* table,
                                const CellOptions& options, const Execution& execution, Index width,
                                const std::function<Array(const job::ModelInput::Rows&)>& figures) {
  const std::unique_ptr<table::Source> source = table::arrow_source(table, "the table");
  table::Request request;
  const job::ModelInput input(model, *source, options, {}, {}, request);
  const int workers = linalg::thread_count(execution);
  std::vector<table::Batch> rooms(workers);
  std::vector<Array> parts;
  table::Surprises surprises;
  Index count = 0;
  const auto apply = [&](table::Batch& batch, int worker, const table::InOrder& in_order) {
    if (batch.rows() == 0) return;
    job::ModelInput::Rows rows = input.read(batch, rooms[worker]);
    Array values = figures(rows);
    input.review(rows, values, batch);
    in_order([&] {
      count += values.rows;
      parts.push_back(std::move(values));
      surprises.add(rows.surprises);
    });
  };
  for_each_batch(*source, request.columns(), workers, execution, apply);
  TablePredictions result{Eigen::MatrixXd(count, width), input.notes(surprises)};
  Index first = 0;
  for (const Array& part : parts) {
    linalg::plain_backend(Device::cpu).copy(part, result.values.middleRows(first, part.rows));
    first += part.rows;
  }
  return result;
}

}  // namespace

TablePredictions predict(const Model& model, ArrowArrayStream* table, const CellOptions& options,
                         const Execution& execution) {
  return apply_to_table(model, table, options, execution, model.targets(),
                        [&](const auto& rows) { return model.predict(rows.x, {.threads = 1}); });
}

TablePredictions explain(const Model& model, ArrowArrayStream* table, const CellOptions& options,
                         const Execution& execution) {
  const formula::Explanation explanation(model);
  TablePredictions result =
      apply_to_table(model, table, options, execution, std::ssize(explanation.names()),
                     [&](const auto& rows) { return Array::copy_of(explanation.of(rows.cells)); });
  result.names = explanation.names();
  return result;
}

}  // namespace ridgeback
