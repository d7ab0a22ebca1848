#include "validation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "job/names.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::cli {

using job::score_keys;

constexpr int usual_folds = 5;

void ValidationArguments::declare(Command& command) {
  command.section("VALIDATION");
  command.option("--folds", "K", count, 2, std::numeric_limits<int>::max(),
                 "Judge on K folds in place of leave-one-out. Default with the next two: 5, or one "
                 "for each of fewer groups.");
  command.choice("--fold-order", order, {"shuffled", "blocked", "time"},
                 "Rows dealt at random by --seed (the default), runs of neighbouring rows, or "
                 "each run predicted from the rows above it.");
  command.option(
      "--group", "COLUMN", group,
      "Keep rows with the same label in the same fold. The column stays in the model, as a "
      "category, unless it is given to --ignore.");
  command.forbid_together("--group", "--fold-order");
  command.choice("--score", score, {score_keys.begin(), score_keys.end()},
                 "What to judge by. Default: mse. Accuracy is for --classify.");
  command.option("--held-out", "CSV", held_out,
                 "Write each row's prediction by the model fitted without it to this file.");
}

void ValidationArguments::apply(Tuning& tuning, bool classifies) const {
  if (!score.empty())
    tuning.score = static_cast<Score>(std::ranges::find(score_keys, score) - score_keys.begin());
  if (tuning.criterion != Criterion::leave_one_out &&
      (has_folds() || tuning.score != Score::squared_error)) {
    throw InvalidInput("--select gcv and evidence hold out no rows, so they take no folds and no ",
                       "--score\nhint: drop --select");
  }
  if (tuning.score == Score::accuracy && !classifies) {
    throw InvalidInput("--score accuracy is for classes\nhint: add --classify");
  }
  if (tuning.score == Score::correlation && tuning.one_standard_error && !has_folds()) {
    throw InvalidInput("a correlation has a standard error only across folds\nhint: add --folds, ",
                       "or drop --one-se");
  }
}

double ValidationArguments::bytes_for_folds(Index rows) const {
  // Each fold lists every row, and the fit makes a few such lists more.
  const Index lists = std::min<Index>(count > 0 ? count : usual_folds, rows) + 6;
  return has_folds() ? 8 * double(rows) * double(lists) : 0;
}

Folds ValidationArguments::folds(const table::Table& table, int seed) const {
  if (!has_folds()) return {};
  const Index wanted = count > 0 ? count : usual_folds, rows = table.rows();
  table.require_memory(bytes_for_folds(rows), "listing the rows of the folds",
                       "tune by leave-one-out, which needs none");
  if (!group.empty()) {
    const Eigen::VectorX<Index> labels = table.labels(0).to_eigen().cast<Index>();
    const Index groups = std::ssize(std::set(labels.begin(), labels.end()));
    if (groups < 2) {
      throw InvalidInput("the column of --group has one label, and folds need two groups or more",
                         "\nhint: drop --group");
    }
    return Folds::grouped({labels.begin(), labels.end()},
                          count > 0 ? count : std::min(wanted, groups));
  }
  if (order == "blocked") return Folds::blocked(rows, wanted);
  return order == "time" ? Folds::time_ordered(rows, wanted) : Folds::shuffled(rows, wanted, seed);
}

void write_held_out(const std::string& file, const table::Table& table,
                    const Eigen::MatrixXd& held_out, Figures figures) {
  std::vector<Index> rows;
  for (Index row = 0; row < held_out.rows(); ++row) {
    if (!std::isnan(held_out(row, 0))) rows.push_back(row);
  }
  figures.cells = figures.cells(rows, Eigen::indexing::all).eval();
  figures.number_rows(table.source_rows(std::move(rows)));
  write_csv(file, figures);
}

}  // namespace ridgeback::cli
