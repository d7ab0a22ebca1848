#include "present/prediction_facts.hpp"

#include <cmath>
#include <limits>

#include "present/summary.hpp"
#include "report/text.hpp"
#include "table/encoding.hpp"
#include "terms/formula/basis/layout.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback::present {
namespace {

using formula::Margin;
using formula::Transform;
using report::general, report::join, report::spelled;

std::string line(const char* label, const std::vector<std::string>& items) {
  return items.empty() ? "" : fact(label, report::listed(items, items.size()));
}

/// Empty if there are no limits.
std::string limits_text(const std::string& name, double lowest, double highest) {
  const bool has_lowest = lowest > std::numeric_limits<double>::lowest();
  if (highest < std::numeric_limits<double>::max())
    return join(name, " within ", general(lowest), " to ", general(highest));
  return has_lowest ? join(name, " at ", general(lowest), " or more") : "";
}

}  // namespace

std::string response_text(const Model& model) {
  if (!model.encoding || !model.encoding->record) return "";
  const formula::Response& response = model.encoding->record->response;
  if (response.transform == Transform::none) return "";
  const auto [undone, factor, shift] = response.recipe();
  return join(factor == 1 ? "" : general(factor) + " × ", undone,
              shift == 0 ? "" : (shift < 0 ? " - " : " + ") + general(std::abs(shift)));
}

std::string prediction_facts(const Model& model) {
  bool has_basis = model.map != nullptr;
  std::vector<std::string> held, filled, dates;
  const auto hold = [&](const std::string& limits) {
    if (!limits.empty() && std::ranges::count(held, limits) == 0) held.push_back(limits);
  };
  std::string text;
  if (model.encoding) {
    const std::vector<table::Column>& columns = model.encoding->schema.columns;
    const formula::FormulaTerms* terms = formula::terms_of(model.encoding.get());
    std::vector<bool> is_used(columns.size(), terms == nullptr);
    if (terms != nullptr) {
      const formula::Response& response = model.encoding->record->response;
      hold(limits_text("the prediction", response.lowest, response.highest));
      for (const formula::Part& part : terms->parts()) {
        for (const auto& margin : part.block->margins()) {
          hold(limits_text(text_of(margin->input), margin->lowest, margin->highest));
          for (const formula::Expression* column : columns_in(margin->input))
            is_used[column->column] = true;
          has_basis |= margin->kind == Margin::Kind::orthogonal ||
                       margin->kind == Margin::Kind::waves || margin->kind == Margin::Kind::hats;
        }
      }
    }
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const table::Column& column = columns[j];
      if (!is_used[j] || column.is_category()) continue;
      if (column.kind == table::Column::Kind::date) dates.push_back(spelled(column.name));
      if (column.missing > 0)
        filled.push_back(join(spelled(column.name), " = ", general(column.mean)));
    }
    if (!dates.empty()) dates.back() += ", as days since 1970";
    if (!filled.empty() && terms != nullptr)
      filled.back() += "; a function of one takes its own mean";
    text = line("Held", held) + line("Dates", dates) + line("If missing", filled);
  }
  return has_basis ? text + fact("Basis", "--json gives the numbers that define the terms") : text;
}

std::string calibration_text(const Calibration& calibration,
                             const std::vector<std::string>& scores) {
  const Index count = calibration.knots.cols();
  std::vector<std::vector<std::string>> rows{{"g"}, {"g(0)"}};
  for (Index k = 0; k < count; ++k) {
    rows[0].push_back(count == std::ssize(scores) ? spelled(scores[k]) : "each");
    rows[1].push_back(general(calibration.offsets.size() > 0 ? calibration.offsets[k] : 0));
  }
  const auto add = [&](const char* label, const auto& values) {
    std::vector<std::string>& row = rows.emplace_back(1, label);
    for (const double value : values) row.push_back(general(value));
  };
  for (Index j = 0; j < Calibration::pieces; ++j) {
    if (j > 0) add("knot", calibration.knots.row(j - 1));
    add("slope", calibration.slopes.row(j));
  }
  const bool has_odds = calibration.multilabel || scores.size() == 1;
  return fact("Probabilities", join(has_odds ? "have the log odds" : "are in proportion to exp",
                                    " g(score), where g is linear between its knots")) +
         '\n' + report::aligned(rows);
}

}  // namespace ridgeback::present
