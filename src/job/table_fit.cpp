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

TableFit::TableFit(ArrowArrayStream* table, const TableOptions& columns, const Options& options)
    : state_(new State{{table::arrow_source(table, "the table"), columns, {}, options}}) {
  job::TableJob& job = state_->job;
  job.encode_plainly(false);
  state_->outcome = job.fit_ridge();
  job.complete(state_->outcome);
}

TableFit::TableFit(TableFit&&) noexcept = default;
TableFit& TableFit::operator=(TableFit&&) noexcept = default;
TableFit::~TableFit() = default;

const Fit& TableFit::fit() const { return state_->outcome.fit; }
const Eigen::VectorXd& TableFit::held_out_errors() const { return state_->outcome.held_out_mse; }
std::string TableFit::summary() const { return summary_of(state_->outcome, "coefficients"); }
const std::vector<std::string>& TableFit::leaks() const { return state_->outcome.leaks; }
std::vector<std::string> TableFit::warnings() const { return warnings_of(state_->outcome); }

Page TableFit::report() const {
  if (state_->job.path) return state_->job.report(state_->outcome);
  throw InvalidInput("a report needs a factorisation, and with so many levels the fit made none; ",
                     "leave out the column with the most");
}

TablePredictions predict(const Model& model, ArrowArrayStream* table, const CellOptions& options,
                         const Execution& execution) {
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
    const job::ModelInput::Rows rows = input.read(batch, rooms[worker]);
    Array values = model.predict(rows.x, {.threads = 1});
    in_order([&] {
      count += values.rows;
      parts.push_back(std::move(values));
      surprises.add(rows.surprises);
    });
  };
  for_each_batch(*source, request.columns(), workers, execution, apply);
  TablePredictions result{Eigen::MatrixXd(count, model.targets()), input.notes(surprises)};
  Index first = 0;
  for (const Array& part : parts) {
    linalg::plain_backend(Device::cpu).copy(part, result.values.middleRows(first, part.rows));
    first += part.rows;
  }
  return result;
}

}  // namespace ridgeback
