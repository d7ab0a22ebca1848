// What is worked out from a fit's rows once the model stands.

#include "driver/design.hpp"
#include "driver/run.hpp"
#include "driver/terms.hpp"
#include "job/names.hpp"
#include "present/classes.hpp"
#include "present/csv_output.hpp"
#include "present/report.hpp"
#include "report/text.hpp"
#include "ridgeback/pictures.hpp"
#include "summary/checks.hpp"

namespace ridgeback::driver {

using engine::first_indices;

job::TableJob& Run::job_with(LaterRequest request, const std::function<void(Spec&)>& add_option) {
  Spec spec = plan.spec;
  add_option(spec);
  check_fit(std::move(spec), kind_, request);
  return job_.value();
}

void Run::factor_for(const char* what) {
  job::TableJob& job = job_.value();
  if (job.path) return;
  if (!has_own_penalties(outcome.fit.model) && !job.method.iterates(job.options)) {
    note(report::join(
        what, " needs a factorisation, which with so many terms takes longer than the fit did"));
  }
  if (!outcome.groups) return job.make_path();
  // The groups' penalties are the model's own times a factor for each term.
  Objective objective = job.options.objective;
  const Eigen::VectorXd ratios = (outcome.groups->alphas.col(0).cwiseMin(job::vast_alpha) /
                                  outcome.fit.model.alphas[0])(outcome.groups->groups.of_terms)
                                     .cwiseMin(1e30);
  Eigen::VectorXd& factors = objective.penalty_factors;
  factors = factors.size() > 0 ? factors.cwiseProduct(ratios).eval() : ratios;
  job.path.emplace(job.data, objective, job.options.execution);
}

WeightKind Run::weight_kind() const {
  return plan.spec.weights_are == "counts" ? WeightKind::counts : WeightKind::precisions;
}

Figures Run::placed(Figures figures, std::vector<Index> rows) const {
  if (std::ssize(rows) < figures.values.rows())
    figures.values = figures.values(rows, Eigen::indexing::all).eval();
  figures.rows = job_.value().table->source_rows(std::move(rows));
  return figures;
}

Figures Run::held_out() {
  job::TableJob& job =
      job_with({"--held-out", "holding rows out"}, [](Spec& spec) { spec.held_out = "wanted"; });
  job.require_room_for_rows(outcome.fit.model.targets(), "--held-out");
  const auto& classes = outcome.classification;
  const Eigen::MatrixXd values =
      classes ? classes->held_out_scores : formula_.held_out_predictions(job, outcome, false);
  std::vector<Index> rows = first_indices(values.rows());
  std::erase_if(rows, [&](Index row) { return std::isnan(values(row, 0)); });
  return placed(classes ? present::class_figures(classes->classifier, values, true)
                        : Figures{outcome.fit.model.target_names, values},
                std::move(rows));
}

Figures Run::influence() {
  job::TableJob& job =
      job_with({"--influence", "a row's influence"}, [](Spec& spec) { spec.influence = "wanted"; });
  job.require_room_for_rows(outcome.fit.model.targets(), "--influence");
  factor_for("inference");
  const RowInfluence rows =
      ridgeback::influence(job.path_of_all_rows(), penalty_of(outcome.fit.model), weight_kind());
  return placed(present::by_target(
                    outcome.fit.model.target_names,
                    {{"_leverage", rows.leverages}, {"_cooks_distance", rows.cooks_distances}}),
                first_indices(job.table->rows()));
}

Figures Run::design() {
  if (!job_) throw InvalidInput("a summary has no rows, and so no design matrix\nhint: give rows");
  return placed(terms_of(model.model, job_->data.x, job_->options.execution),
                first_indices(job_->table->rows()));
}

RegressionTables Run::regression_tables(const std::string& cov, std::optional<double> level) {
  const Spec& given = plan.spec;
  const std::string& kind = cov.empty() ? given.cov : cov;
  if (!level) level = given.level;
  job::TableJob& job = job_with({"--inference", "a regression table"}, [&](Spec& spec) {
    spec.inference = true;
    spec.level = level;
    // Clusters that were read for the fit may go unused.
    if (!cov.empty() && covariance_named(cov) != Covariance::cluster) spec.cluster.clear();
    spec.cov = kind;
  });
  factor_for("inference");
  InferenceOptions options = formula_.inference_options(job, outcome);
  options.covariance = !kind.empty()           ? covariance_named(kind)
                       : given.cluster.empty() ? Covariance::classical
                                               : Covariance::cluster;
  options.weights = weight_kind();
  const Array clusters = options.covariance == Covariance::cluster
                             ? job.table->labels(given.group.empty() && given.time.empty() ? 0 : 1)
                             : Array();
  options.clusters = clusters;
  RegressionTables found{.targets =
                             infer(job.path_of_all_rows(), penalty_of(outcome.fit.model), options)};
  if (level) found.level = *level;
  for (const Contrast& line : options.contrasts.value()) found.names.push_back(line.name);
  return found;
}

const std::vector<Uncertainty>& Run::uncertainties() {
  if (!uncertainties_.empty()) return uncertainties_;
  job::TableJob& job =
      job_with({"--intervals", "a prediction interval"}, [](Spec& spec) { spec.intervals = true; });
  factor_for("inference");
  std::vector<Uncertainty> found = formula_.uncertainties(job, outcome, weight_kind());
  if (plan.follows_time() || outcome.copies > 0)
    formula_.recalibrate(job, outcome, weight_kind(), found);
  return uncertainties_ = std::move(found);
}

const std::vector<std::vector<Importance>>& Run::importance() {
  if (!importance_.empty()) return importance_;
  job::TableJob& job = job_with({"--importance", "a column's importance"},
                                [](Spec& spec) { spec.importance = true; });
  if (outcome.fit.rows < 2) throw InvalidInput("there is no row to hold out\nhint: add rows");
  factor_for("importance");
  return importance_ = importance_of(job, outcome, terms_of_columns(job, outcome.fit.model));
}

Page Run::report() {
  job::TableJob& job =
      job_with({"--report", "a report"}, [](Spec& spec) { spec.report = "wanted"; });
  if (!has_own_penalties(outcome.fit.model))
    factor_for(plan.spec.plot.empty() || !plan.spec.report.empty() ? "--report" : "--plot");
  constexpr double most_work = 2e10;
  const double work = job.terms() * job.terms() * std::min(double(outcome.fit.rows), 2e4) *
                      double(outcome.fit.model.targets());
  job::Outcome shown = outcome;
  if (outcome.fit.rows > 2 && work < most_work &&
      100 * job.terms() * job.terms() < job.table->spare_bytes())
    shown.importance = importance();
  return present::report_on(job, shown);
}

void Run::deliver() {
  const Spec& spec = plan.spec;
  if (plan.wants_tables()) tables = regression_tables({}, {});
  if (spec.importance) outcome.importance = importance();
  if (spec.intervals) model.uncertainties = uncertainties();
  if (!spec.influence.empty()) present::write_csv(spec.influence, influence());
  if (const Pictures pictures{spec.report, spec.plot, spec.chart}; pictures.are_wanted())
    pictures.write(report());
  if (!spec.held_out.empty()) present::write_csv(spec.held_out, held_out());
  if (!spec.output.empty()) model.save(spec.output);
}

}  // namespace ridgeback::driver
