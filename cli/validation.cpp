#include "validation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <limits>
#include <unordered_map>

#include "csv_output.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/held_out.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

/// In the order of Score.
constexpr std::array score_keys{"mse", "mae", "r2", "correlation", "accuracy"};

/// The reader's numbers for labels depend on its threads; the order of first appearance does not.
std::vector<Index> in_order_of_appearance(const MatrixView& column) {
  const Eigen::VectorXd labels = column.to_eigen();
  std::unordered_map<double, Index> numbers;
  std::vector<Index> result;
  result.reserve(labels.size());
  for (const double label : labels)
    result.push_back(numbers.try_emplace(label, std::ssize(numbers)).first->second);
  return result;
}

void require_own_file(const std::string& file, const std::vector<std::string>& others) {
  const auto place = [](const std::string& name) {
    return std::filesystem::absolute(name).lexically_normal();
  };
  for (const std::string& other : others) {
    if (file == "-" || (!other.empty() && place(other) == place(file))) {
      throw InvalidInput("--held-out needs a file of its own\nhint: choose another name");
    }
    if (!other.empty()) protect_input(other, file);
  }
}

}  // namespace

void ValidationArguments::declare(Command& command) {
  command.section("VALIDATION");
  command.option("--folds", "K", count, 2, std::numeric_limits<int>::max(),
                 "Judge on K folds in place of leave-one-out. Default with the next two: 5.");
  command.choice("--fold-order", order, {"shuffled", "blocked", "time"},
                 "Rows dealt at random by --seed (the default), runs of neighbouring rows, or "
                 "each run predicted from the rows above it.");
  command.option("--group", "COLUMN", group, "Keep rows with the same label in the same fold.");
  command.forbid_together("--group", "--fold-order");
  command.choice("--score", score, {score_keys.begin(), score_keys.end()},
                 "What to judge by. Default: mse. Accuracy is for --classify.");
  command.option("--held-out", "CSV", held_out,
                 "Write each row's prediction by the model fitted without it to this file.");
}

void ValidationArguments::apply(Tuning& tuning, bool classifies,
                                const std::vector<std::string>& files) const {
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
  if (!held_out.empty()) require_own_file(held_out, files);
}

Folds ValidationArguments::folds(Index rows, const MatrixView& groups, int seed) const {
  if (!has_folds()) return {};
  const Index wanted = count > 0 ? count : 5;
  if (!group.empty()) return Folds::grouped(in_order_of_appearance(groups), wanted);
  if (order == "blocked") return Folds::blocked(rows, wanted);
  return order == "time" ? Folds::time_ordered(rows, wanted) : Folds::shuffled(rows, wanted, seed);
}

const char* key_of(Score score) { return score_keys.at(static_cast<std::size_t>(score)); }

Eigen::MatrixXd numbered_rows(const Eigen::MatrixXd& held_out, const Eigen::MatrixXd& figures) {
  Eigen::MatrixXd cells(figures.rows(), 1 + figures.cols());
  Index kept = 0;
  for (Index row = 0; row < figures.rows(); ++row) {
    if (!std::isnan(held_out(row, 0))) cells.row(kept++) << double(row + 1), figures.row(row);
  }
  return cells.topRows(kept);
}

void write_held_out(const std::string& file, const Path& path, const Data& data, Options options,
                    const Model& model) {
  options.penalty = Penalties::alpha({model.alphas.begin(), model.alphas.end()});
  const Eigen::MatrixXd predictions = options.tuning.folds.splits.empty()
                                          ? path.held_out_per_target(options.penalty)
                                          : held_out_on_folds(data, options);
  std::vector<std::string> header = model.target_names;
  header.insert(header.begin(), "row");
  write_csv(file, std::move(header), numbered_rows(predictions, predictions));
}

}  // namespace ridgeback::cli
