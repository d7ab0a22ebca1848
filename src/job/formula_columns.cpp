// Which of a table's columns a formula reads, and whether they can give what it asks of them.

#include <algorithm>

#include "job/formula_job.hpp"
#include "job/names.hpp"
#include "report/text.hpp"
#include "terms/formula/syntax/binder.hpp"

namespace ridgeback::job {
namespace {

using formula::Expression;
using formula::Factor;
using formula::Transform;
using report::join;
using report::quote;

template <class Visit>
void for_each_variable(const formula::Formula& formula, Visit visit) {
  for (const formula::Term& term : formula.terms) {
    for (const Factor& factor : term.factors) {
      for (const Expression& variable : factor.variables) visit(variable, factor);
    }
  }
}

formula::FindColumn finder(const table::Source& source) {
  const auto known = std::make_shared<table::Names>(source);
  return [&source, known](const std::string& name) -> std::optional<std::string> {
    try {
      return source.headings()[known->named(name, "")].name;
    } catch (const InvalidInput&) {
      return {};
    }
  };
}

/// Calls visit(column, is_bare, factor), where a bare column is a factor's whole variable.
template <class Visit>
void for_each_column(const formula::Formula& formula, Visit visit) {
  for_each_variable(formula, [&](const Expression& variable, const Factor& factor) {
    for (const Expression* column : columns_in(variable))
      visit(*column, variable.is_column(), factor);
  });
}

/// Enough of the columns that `.` may stand for to tell which named ones are in a term: `.^2 - a`
/// still has a in its products.
std::vector<std::string> some_others(const table::Source& source,
                                     const std::vector<Index>& features, const std::string& target,
                                     const std::set<std::string>& named) {
  const std::set<Index> listed(features.begin(), features.end());
  std::vector<std::string> others;
  std::size_t unnamed = 0;
  for (Index j = 0; j < std::ssize(source.headings()); ++j) {
    const std::string& name = source.headings()[j].name;
    if (name == target || (!listed.empty() && !listed.contains(j))) continue;
    if (named.contains(name) || ++unnamed < formula::most_factors) others.push_back(name);
  }
  return others;
}

std::set<std::string> names_in(const formula::Formula& formula) {
  std::set<std::string> names{formula.target.name};
  for (const Expression& column : formula.named) names.insert(column.name);
  return names;
}

/// Throws InvalidInput for the first cell that leaves a variable or the target without a value.
void require_values(const table::Table& table, const std::vector<Expression>& variables,
                    const Transform& transform, const Execution& execution) {
  const table::Column& target = table.targets()[0];
  // A transform takes all values between two that it takes.
  const bool has_bad_target = transform.refusal(target.lowest, target.name) ||
                              transform.refusal(target.highest, target.name);
  if (variables.empty() && !has_bad_target) return;
  formula::for_each_stretch(*table.cells(), execution, [&](const formula::Stretch& rows) {
    for (Index i = 0; i < rows.cells.rows; ++i) {
      const auto refuse = [&](Index column, const std::string& reason) {
        throw InvalidInput(table.describe(rows.first + i, column), ": ", reason);
      };
      for (const Expression& variable : variables) {
        if (const auto refused = refusal_of(variable, rows.cells, i))
          refuse(refused->column, refused->reason);
      }
      if (!has_bad_target) continue;
      if (const auto reason = transform.refusal(formula::cell_at(rows.targets, i, 0), target.name))
        refuse(rows.cells.cols, *reason);
    }
  });
}

}  // namespace

std::vector<std::string> FormulaJob::names() const {
  if (formula_.text.empty()) return {};
  const std::set<std::string> names = names_in(formula_);
  return {names.begin(), names.end()};
}

void FormulaJob::choose_columns(const table::Source& source, TableOptions& columns,
                                table::Needs& needs, Objective& objective) {
  const table::Names known(source);
  formula::Formula written = formula::parse(options_.text, {}, finder(source));
  const std::set<std::string> names = names_in(written);
  const std::vector<Index> features =
      known.select(columns.features, table::option(cells_, "features"));
  if (written.has_dot) {
    written = formula::parse(
        options_.text, some_others(source, features, written.target.name, names), finder(source));
  }
  const auto position_of = [&](const Expression& variable) {
    try {
      return known.named(variable.name, "the formula");
    } catch (const InvalidInput& error) {
      const std::string message = error.what(), mark = "\nhint: ";
      const std::size_t at = message.find(mark);
      written.fail(
          variable.place, join(source.name(), " has no column ", quote(variable.name)),
          at == std::string::npos ? "check its spelling" : message.substr(at + mark.size()));
    }
  };
  const Expression& target = written.target;
  const std::vector<Index> targets{position_of(target)};
  if (const std::string option = table::option(cells_, "target");
      !columns.targets.empty() && known.select(columns.targets, option) != targets)
    written.fail(target.place, join(option, " names another target"), "drop " + option);
  columns.targets = {target.name};
  for (const Expression& variable : written.named) position_of(variable);

  std::set<std::string> used, as_numbers;
  for_each_column(written, [&](const Expression& variable, bool is_bare, const Factor& factor) {
    if (variable.name == target.name)
      written.fail(variable.place, "the target cannot also be a term", "take it out");
    used.insert(variable.name);
    if (!is_bare || factor.kind != Factor::Kind::levels) as_numbers.insert(variable.name);
  });
  if (!written.has_dot && !columns.features.empty()) {
    throw InvalidInput(table::option(cells_, "features"),
                       " says what a formula's . stands for, and this one has none\nhint: drop it");
  }
  for (const std::string& name : names) {
    if (name == target.name) continue;
    const bool lists_features = !written.has_dot || !columns.features.empty();
    if (!used.contains(name) && !lists_features) columns.ignored.push_back(name);
    if (!used.contains(name)) continue;
    if (lists_features && std::ranges::count(features, known.named(name, "")) == 0) {
      columns.features.push_back(name);
      beside_dot_.insert(name);
    }
    if (!as_numbers.contains(name) && std::ranges::count(columns.categorical, name) == 0)
      columns.categorical.push_back(name);
  }
  // A label that the formula names is a feature, and holds numbers if it is given a curve.
  for_each_column(written, [&](const Expression& variable, bool is_bare, const Factor& factor) {
    if (!names.contains(variable.name)) return;
    for (table::Needs::Label& label : needs.labels) {
      if (known.select_one(label.column, table::option(cells_, label.option)) !=
          position_of(variable))
        continue;
      label.left_out.reset();
      label.is_category &=
          is_bare && (factor.kind == Factor::Kind::plain || factor.kind == Factor::Kind::levels);
    }
  });
  needs.has_features_apart |= written.terms.empty() && !written.has_dot;  // It reads none.
  needs.keeps_constants |= !written.has_dot;
  objective.fit_intercept &= written.has_intercept;
}

TableJob FormulaJob::read(std::unique_ptr<table::Source> source, TableOptions columns,
                          table::Needs needs, Options options) {
  if (!options_.text.empty()) choose_columns(*source, columns, needs, options.objective);
  return {std::move(source), columns, std::move(needs), options};
}

void FormulaJob::settle(const table::Table& table, const Execution& execution) {
  std::vector<std::string> others = column_names(table.schema());
  std::erase_if(others, [&](const std::string& name) { return beside_dot_.contains(name); });
  formula_ = formula::parse(options_.text, others, finder(table.source()));
  const formula::Binder binder(table.schema());
  for_each_column(formula_, [&](const Expression& variable, bool, const Factor&) {
    if (binder.has(variable)) return;
    const auto& left_out = table.account().left_out;
    const auto found = std::ranges::find(left_out, variable.name, &table::Account::LeftOut::name);
    formula_.fail(
        variable.place,
        join(quote(variable.name), found != left_out.end()
                                       ? join(" was left out (", text_of(found->reason), ")")
                                       : " has another role, or is ignored"),
        "take it out of the formula");
  });
  if (verdict_) return;  // The search offers only what has a value in every row.
  std::set<std::string> seen;
  std::vector<Expression> computed;
  try {
    for_each_variable(formula_, [&](const Expression& variable, const Factor&) {
      if (!variable.is_column() && seen.insert(text_of(variable)).second)
        computed.push_back(binder.bind(variable));
    });
  } catch (const formula::Fault& fault) {
    formula_.fail(fault);
  }
  require_values(table, computed, formula_.transform, execution);
}

}  // namespace ridgeback::job
