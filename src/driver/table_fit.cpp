// ridgeback/table.hpp: the driver, for a program that has the engine's own options.

#include "driver/prediction.hpp"
#include "driver/run.hpp"
#include "driver/wording.hpp"
#include "ridgeback/table.hpp"

namespace ridgeback {
namespace {

Result fit_with_options(Dataset data, const TableOptions& columns, const Options& options,
                        const FormulaOptions& formula) {
  // The spec repeats only what its rules have to know.
  const Spec spec{.automatic = formula.is_automatic,
                  .formula = formula.text,
                  .positive = options.positive,
                  .solver = options.solver == Solver::conjugate_gradients ? "cg" : ""};
  const Caller caller{.names_flags = columns.cells.names_flags};
  return driver::on_behalf_of(caller, [&] {
    driver::check_fit(spec, data.origin().kind());
    return Result(std::make_shared<driver::Run>(
        data.origin(), driver::Plan{spec, caller, columns, options, {.seed = formula.seed}}));
  });
}

TablePredictions apply_to_table(const Model& model, Dataset rows, const Query& query,
                                const CellOptions& options, const Execution& execution) {
  Figures figures = driver::predict({model}, rows.origin(), query, options, execution);
  if (!query.explain) figures.names.clear();
  return {std::move(figures.values), std::move(figures.notes), std::move(figures.names)};
}

}  // namespace

TableFit::TableFit(ArrowArrayStream* table, const TableOptions& columns, const Options& options,
                   const FormulaOptions& formula)
    : result_(fit_with_options(table, columns, options, formula)) {}

const Fit& TableFit::fit() const { return result_.fit(); }
const Eigen::VectorXd& TableFit::held_out_errors() const { return result_.held_out_errors(); }
std::string TableFit::summary() const { return result_.text(); }
const std::vector<std::string>& TableFit::leaks() const { return result_.leaks(); }
Page TableFit::report() const { return result_.report(); }

std::vector<std::string> TableFit::warnings() const {
  std::vector<std::string> all = result_.notes();
  std::ranges::move(result_.warnings(), std::back_inserter(all));
  return all;
}

TablePredictions predict(const Model& model, ArrowArrayStream* table, const CellOptions& options,
                         const Execution& execution) {
  return apply_to_table(model, table, {}, options, execution);
}

TablePredictions explain(const Model& model, ArrowArrayStream* table, const CellOptions& options,
                         const Execution& execution) {
  return apply_to_table(model, table, {.explain = true}, options, execution);
}

}  // namespace ridgeback
