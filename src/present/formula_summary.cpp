#include "present/formula_summary.hpp"

#include <cmath>

#include "job/names.hpp"
#include "present/effect_charts.hpp"
#include "present/prediction_facts.hpp"
#include "present/summary.hpp"
#include "report/palette.hpp"
#include "report/text.hpp"
#include "table/encoding.hpp"
#include "terms/formula/basis/layout.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback::present {

using report::join;

bool has_readable_coefficients(const Model& model) {
  const formula::FormulaTerms* terms = formula::terms_of(model.encoding.get());
  if (terms == nullptr) return true;
  const std::vector<formula::Part>& parts = terms->parts();
  return !parts.empty() && std::ranges::none_of(parts, [](const formula::Part& part) {
    return std::ranges::any_of(part.block->margins(), [](const auto& margin) {
      return margin->kind == formula::Margin::Kind::waves;
    });
  });
}

std::string formula_facts(const Model& model) {
  if (formula_of(model).empty()) return "";
  const formula::Record& record = *model.encoding->record;
  std::string text =
      fact(record.was_found ? "Formula found" : "Formula", report::printable(record.text));
  if (record.response.transform != formula::Transform::none)
    text += fact("Scale", join("terms add up to ", fitted_target_names(model)[0],
                               "; predictions and errors are in the target's units")) +
            fact("Prediction", response_text(model));
  return text;
}

std::string search_facts(const Outcome& outcome) {
  const Model& model = outcome.fit.model;
  std::string text;
  if (outcome.plain_mse || has_own_penalties(model))
    text = fact("Which includes", outcome.plain_mse ? "the search, made without the held-out rows"
                                                    : "the tuning, made without the held-out rows");
  if (outcome.sampled_rows > 0)
    text += fact("Judged on", join("a sample of ", report::counted(outcome.sampled_rows, "row"),
                                   "; the model is fitted to all"));
  if (outcome.plain_mse && !outcome.classification)
    text += fact("Plain ridge", join("RMSE ", report::general(std::sqrt(*outcome.plain_mse)),
                                     " on the same rows"));
  return text;
}

std::string ranking_of(const Model& model, std::size_t most) {
  const std::vector<Effect> effects = effects_of(model);
  if (effects.empty())
    return formula_of(model).empty()
               ? ""
               : "\nNo term explains anything: the model predicts the mean.\n";
  TextTable table = report::ranking(effects, most);
  table.rows.insert(table.rows.begin(), table.header);
  for (std::vector<std::string>& row : table.rows) row[0] = report::printable(row[0], 60);
  return '\n' + report::aligned(table.rows);
}

Page formula_page(const Outcome& outcome, const std::string& title) {
  Page page = report::draw_effects(
      outcome.fit.model, title,
      outcome.importance.empty() ? std::vector<Importance>() : outcome.importance[0]);
  Section& section = page.sections[0];
  if (const double mse = outcome.held_out_mse[0]; std::isfinite(mse)) {
    std::string& finding =
        section.findings.emplace_back(join("The held-out RMSE is ", std::sqrt(mse), ", by ",
                                           name_of(outcome.held_out_by, outcome.folds)));
    if (outcome.plain_mse)
      report::append(finding,
                     ", with the search made anew without the held-out rows. Plain ridge's is ",
                     std::sqrt(*outcome.plain_mse));
    finding += '.';
  }
  if (const Eigen::MatrixXd& pairs = outcome.some_held_out; pairs.rows() > 0) {
    const Eigen::Vector2d ends(pairs.minCoeff(), pairs.maxCoeff());
    section.charts.push_back(
        {.name = "held-out",
         .title = "Held-out predictions",
         .caption = join(report::counted(pairs.rows(), "row"),
                         ", each predicted by a model that was made without it."),
         .x = {"predicted"},
         .y = {outcome.fit.model.target_names[0]},
         .series = {{"", Mark::cloud, report::palette::blue, pairs.col(0), pairs.col(1)},
                    {"", Mark::thin, report::palette::grey, ends, ends}}});
  }
  return page;
}

}  // namespace ridgeback::present
