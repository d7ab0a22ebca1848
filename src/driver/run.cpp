// The one path from data to a model.

#include "driver/run.hpp"

#include "driver/terms.hpp"
#include "driver/wording.hpp"
#include "job/also_held_out.hpp"
#include "job/assess.hpp"
#include "job/classes.hpp"
#include "job/known_groups.hpp"
#include "job/names.hpp"
#include "job/table_summary.hpp"
#include "present/json.hpp"
#include "report/text.hpp"

namespace ridgeback::driver {
namespace {

job::Outcome fit_summary(const TableSummary& given, const Plan& plan) {
  const job::SummedTable& summary = given.sums();
  if (summary.sums.rows() == 0)
    throw InvalidInput("the summary has no rows\nhint: merge it with one that has some");
  const std::vector<std::string>&own = summary.sums.target_names, &targets = plan.spec.target;
  if (!targets.empty() && !std::ranges::is_permutation(targets, own)) {
    throw InvalidInput("--target is ", report::listed(targets), ", but the summary predicts ",
                       own.empty() ? "columns without names" : report::listed(own),
                       "\nhint: drop --target, or give it to summarize");
  }
  return summary.fit(plan.options, plan.method);
}

}  // namespace

Run::Run(Origin& origin, Plan given)
    : plan(std::move(given)),
      kind_(origin.kind()),
      formula_({plan.spec.formula, plan.spec.automatic, plan.method.seed}, plan.columns.cells) {
  if (kind_ == DataKind::summary) {
    outcome = fit_summary(origin.summary(), plan);
    outcome.account.names_flags = plan.caller.names_flags;
    for (const std::string& message : outcome.account.notes) note(message);
  } else {
    read(origin);
    fit_table();
  }
  if (outcome.classification) model.classifier = outcome.classification->classifier;
  model.model = model.classifier ? model.classifier->model : outcome.fit.model;
}

void Run::note(const std::string& message) {
  notes.push_back(worded(plan.caller, {message})[0]);
  if (plan.caller.note) plan.caller.note(notes.back());
}

void Run::read(Origin& origin) {
  const Spec& spec = plan.spec;
  TableOptions& columns = plan.columns;
  Expectation expected{.names = table::names_among({spec.cluster, spec.group, spec.time}),
                       .is_for_fit = true};
  for (const auto& names : {formula_.names(), names_in(columns)})
    expected.names.insert(expected.names.end(), names.begin(), names.end());
  std::unique_ptr<table::Source> source = origin.open(spec.input, expected, columns.targets);
  const bool needs_columns = plan.has_map() || plan.options.objective.degree > 1 ||
                             !spec.penalty_factor.empty() || !spec.penalty_group.empty();
  std::vector<std::string> found;
  job_.emplace(spec.automatic || !spec.formula.empty()
                   ? formula_.read(std::move(source), columns, plan.needs(), plan.options)
                   : origin.read(std::move(source), columns, plan.needs(), plan.options,
                                 needs_columns, found));
  for (const auto& messages : {found, job_->table->account().notes}) {
    for (const std::string& message : messages) note(message);
  }
}

void Run::fit_table() {
  const Spec& spec = plan.spec;
  job::TableJob& job = job_.value();
  job.method = plan.method;
  if (!spec.fit_only) job.merge_copies(!spec.group.empty() || !spec.time.empty());
  if (plan.has_folds()) job.options.tuning.folds = plan.folds(job);
  if (!spec.group.empty()) job.group = job.table->feature_of_label(0);

  std::optional<job::ClassJob> classes;
  if (spec.classify) classes.emplace(job, spec.balance);
  if (!job.encoding) {
    formula_.encode(job, spec.classify);
    shape_terms(plan, job);
  }
  const job::Judging judging = spec.fit_only ? job::Judging::none
                               : classes     ? job::Judging::predictions
                                             : job::Judging::errors;
  outcome = formula_.fit(job, [&] { return solve_for_known_groups(job, judging); });
  if (classes) classes->complete(job, formula_, outcome);
  const bool are_related = plan.follows_time() || !spec.group.empty();
  using enum job::OtherError::On;
  if (are_related) outcome.held_out_on = plan.follows_time() ? later_rows : new_groups;
  // More rows of the same kind say little of later rows or of new groups.
  if (!classes && !are_related) forecast(job.path ? &*job.path : nullptr, outcome);
  if (!spec.fit_only && job.table->is_in_memory() && spec.kernel != "precomputed" &&
      !job.table->schema().columns.empty()) {
    if (!plan.follows_time()) judge_on_later_rows(job, outcome);
    if (!are_related) judge_on_new_groups(job, formula_, outcome);
  }
  job.complete(outcome);
}

Routes Run::routes() const {
  const Spec& spec = plan.spec;
  const Options& options = outcome.options;
  const Report& report = outcome.fit.report;
  const bool is_one_pass = report.method == "sgd", is_cg = report.method == "cg";
  const bool is_judged = outcome.held_out_by != Criterion::folds || outcome.folds > 0;
  return {.data = !job_                         ? "summary"
                  : job_->table->is_in_memory() ? "memory"
                                                : "streamed",
          .terms = spec.automatic                      ? "auto"
                   : !spec.formula.empty()             ? "formula"
                   : plan.method.kernel                ? "kernel"
                   : plan.has_map()                    ? "map"
                   : plan.options.objective.degree > 1 ? "powers"
                                                       : "plain",
          .solver = is_one_pass          ? "sgd"
                    : is_cg              ? "cg"
                    : report.convergence ? "descent"
                                         : "direct",
          .method = report.method,
          .form = report.side == "rows" ? "dual" : "primal",
          .precision = report.precision == Scalar::float32 ? "float32" : "float64",
          .tuning = has_own_penalties(outcome.fit.model) || outcome.groups ? "evidence"
                    : outcome.max_norm                                     ? "norm"
                    : outcome.fit.selection ? present::key_of(options.tuning.criterion)
                                            : "given",
          .validation = is_judged ? present::key_of(outcome.held_out_by) : "none",
          .device = report.device == Device::cuda ? "cuda" : "cpu"};
}

}  // namespace ridgeback::driver
