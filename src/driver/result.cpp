#include "ridgeback/result.hpp"

#include <algorithm>

#include "driver/run.hpp"
#include "driver/wording.hpp"
#include "present/classes.hpp"
#include "present/json.hpp"
#include "present/summary.hpp"
#include "ridgeback/pictures.hpp"

namespace ridgeback {

using driver::on_behalf_of;

Result fit(Dataset data, const Spec& spec, const Caller& caller) {
  return on_behalf_of(caller, [&] {
    driver::Origin& origin = data.origin();
    driver::check_fit(spec, origin.kind());
    Pictures{spec.report, spec.plot, spec.chart}.check(
        origin.files(spec.target), {{caller.names_flags ? "-o" : "--output", spec.output},
                                    {"--influence", spec.influence},
                                    {"--held-out", spec.held_out}});
    auto run = std::make_shared<driver::Run>(origin, driver::plan_for(spec, caller));
    run->deliver();
    return Result(std::move(run));
  });
}

std::string target_of(const std::string& formula) {
  return job::FormulaJob({formula}, {}).target();
}

const TableModel& Result::model() const { return run_->model; }
const Fit& Result::fit() const { return run_->outcome.fit; }
const Eigen::VectorXd& Result::held_out_errors() const { return run_->outcome.held_out_mse; }
Routes Result::routes() const { return run_->routes(); }
const std::vector<std::string>& Result::notes() const { return run_->notes; }
const std::vector<std::string>& Result::leaks() const { return run_->outcome.leaks; }

std::string Result::text() const {
  const job::Outcome& outcome = run_->outcome;
  if (outcome.classification) return present::class_summary(outcome);
  std::string text = present::summary_of(outcome);
  const RegressionTables& tables = run_->tables;
  const std::vector<std::string> headings = fitted_target_names(outcome.fit.model);
  for (std::size_t k = 0; k < tables.targets.size(); ++k)
    text += '\n' + tables.targets[k].table(headings[k], tables.names, tables.level);
  return text;
}

std::string Result::json() const { return present::json_of(run_->outcome, run_->tables, routes()); }

std::vector<std::string> Result::warnings() const {
  std::vector<std::string> all = warnings_of(run_->outcome);
  for (const Inference& target : run_->tables.targets) {
    for (const std::string& warning : target.warnings) {
      if (std::ranges::count(all, warning) == 0) all.push_back(warning);
    }
  }
  return driver::worded(run_->plan.caller, std::move(all));
}

Figures Result::held_out() {
  return on_behalf_of(run_->plan.caller, [&] { return run_->held_out(); });
}

Figures Result::influence() {
  return on_behalf_of(run_->plan.caller, [&] { return run_->influence(); });
}

std::vector<std::vector<Importance>> Result::importance() {
  return on_behalf_of(run_->plan.caller, [&] { return run_->importance(); });
}

Figures Result::design() {
  return on_behalf_of(run_->plan.caller, [&] { return run_->design(); });
}

RegressionTables Result::regression_tables(const std::string& cov, std::optional<double> level) {
  return on_behalf_of(run_->plan.caller, [&] { return run_->regression_tables(cov, level); });
}

TableModel Result::with_intervals() {
  TableModel model = run_->model;
  model.uncertainties = on_behalf_of(run_->plan.caller, [&] { return run_->uncertainties(); });
  return model;
}

Page Result::report() {
  return on_behalf_of(run_->plan.caller, [&] { return run_->report(); });
}

}  // namespace ridgeback
