// Summaries: whatever loads is merged and fitted. The input is the file.

#include "present/summary.hpp"
#include "archive_mutator.hpp"
#include "harness.hpp"
#include "job/table_summary.hpp"

namespace ridgeback::fuzz {
namespace {

using job::SummedTable;

void fit(const SummedTable& summary, const Options& options) {
  job::Outcome outcome;
  if (!succeeds([&] { outcome = summary.fit(options); })) return;
  static_cast<void>(summary_of(outcome, ""));
  if (!succeeds([&] { outcome.fit.model.save("saved"); })) return;
  require(succeeds([] { static_cast<void>(Model::load("saved")); }),
          "a model that was saved can be loaded");
}

}  // namespace

void test(std::string_view input) {
  const std::string file = write("input", input);
  succeeds([&] {
    Summary sums = Summary::load(file);
    const Eigen::MatrixXd rows = Eigen::MatrixXd::Identity(3, sums.features() + sums.targets());
    sums.update({rows.leftCols(sums.features()), rows.rightCols(sums.targets())});
    static_cast<void>(sums.fit({.penalty = Penalties::lambda({1})}));
  });
  SummedTable summary;
  if (!succeeds([&] { summary = SummedTable::load(file); })) return;
  fit(summary, {.objective = {.standardize = true}});
  fit(summary, {.objective = {.fit_intercept = false}, .penalty = Penalties::lambda({0})});
  for (const char* name : {"input", "houses.rbs"}) {
    SummedTable merged = SummedTable::load(name);
    if (!succeeds([&] { merged.merge(summary); })) continue;
    fit(merged, {.tuning = {.criterion = Criterion::evidence}});
    succeeds([&] { merged.save("/dev/null"); });
  }
}

}  // namespace ridgeback::fuzz

RIDGEBACK_MUTATE_ARCHIVES("ridgeback-summary")
