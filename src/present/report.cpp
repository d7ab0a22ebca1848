#include "present/report.hpp"

#include <filesystem>
#include <utility>

#include "job/names.hpp"
#include "present/formula_summary.hpp"
#include "present/overview.hpp"
#include "report/text.hpp"
#include "ridgeback/formula.hpp"

namespace ridgeback::present {

using report::join;

Page report_on(job::TableJob& job, const Outcome& outcome) {
  const std::string title = std::filesystem::path(job.table->source().name()).filename();
  Page page = job.encoding->record ? formula_page(outcome, title) : Page();
  if (!job.encoding->record || (job.path && !has_own_penalties(outcome.fit.model) &&
                                !job::is_mean_alone(outcome.fit.model))) {
    job.hold_targets();
    const Model& model = outcome.fit.model;
    const Labels labels{title, term_names(model), fitted_target_names(model),
                        [&](Index row) { return job.table->source_rows({row})[0]; },
                        outcome.has_risk() ? outcome.tested_variances : Eigen::VectorXd()};

    Page diagnosis =
        diagnose(job.path.value(), job.data, outcome.fit, labels, job.options.execution);
    report::append(diagnosis.sections[0].subtitle, " ", std::exchange(diagnosis.subtitle, {}));
    diagnosis.sections.insert(diagnosis.sections.begin(), page.sections.begin(),
                              page.sections.end());
    page = std::move(diagnosis);
  }
  page.main_chart = page.sections[0].charts.empty() ? "" : page.sections[0].charts[0].name;
  constexpr Index most_targets = 4;
  for (Index k = 0; k < std::min(outcome.fit.model.targets(), most_targets); ++k)
    page.sections.insert(page.sections.begin() + k, overview_of(outcome, k));
  for (const std::string& leak : outcome.leaks)
    page.sections[0].findings.push_back(join("Likely leak: ", leak, "."));
  for (const job::OutlyingCells& cells : outcome.outliers)
    page.sections[0].findings.push_back(
        join("Outlying cell: ", cells.place, " is ", cells.value, "."));
  return page;
}

}  // namespace ridgeback::present
