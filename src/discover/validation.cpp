#include "discover/validation.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/threads.hpp"
#include "ridgeback/held_out.hpp"
#include "terms/formula/basis/margin_maker.hpp"
#include "terms/formula/effects.hpp"
#include "validation/folds/validator.hpp"
#include "validation/outlying_rows.hpp"

namespace ridgeback::formula {
namespace {

using Eigen::ArrayXd;
using Eigen::VectorXd;

/// The weighted mean of the values that are not NaN, and its standard error.
std::pair<double, double> mean_of(const ArrayXd& values, const Sample& sample) {
  ArrayXd shares = values.isNaN().select(0, sample.weights.array());
  shares /= shares.sum();
  const ArrayXd known = values.isNaN().select(0, values);
  const double mean = (shares * known).sum();
  return {mean, (shares * (known - mean)).matrix().stableNorm()};
}

ArrayXd squared_errors(const HeldOutRows& held_out, const Sample& sample) {
  return (held_out.predictions - sample.targets).array().square();
}

Data data_of(const std::shared_ptr<const FormulaTerms>& terms, const Sample& rows,
             const VectorXd& targets) {
  return {Design(table::encoded_rows(data::array_rows({rows.cells}), terms)), targets,
          rows.weights};
}

/// Runs the tasks side by side, or one after another with all threads.
void run(Index tasks, int workers, const Execution& execution,
         const std::function<void(Index, const Execution&)>& body) {
  const int threads = linalg::thread_count(execution);
  if (tasks > 1 && workers > 1 && threads > 1) {
    return linalg::parallel_for(
        tasks, std::min(workers, threads), [&](Index task, int) { body(task, {.threads = 1}); },
        execution.interrupted);
  }
  for (Index task = 0; task < tasks; ++task)
    body(task, {.threads = threads, .interrupted = execution.interrupted});
}

/// By a way to predict each fold's test rows, which runs on so many folds at a time.
HeldOutRows by_folds(const Sample& sample, const Folds& folds,
                     const std::function<VectorXd(const Split&, const Execution&)>& predict,
                     int workers = 1, const Execution& execution = {}) {
  const Index count = std::ssize(folds.splits);
  std::vector<Eigen::MatrixXd> by_fold(count);
  run(count, workers, execution,
      [&](Index fold, const Execution& own) { by_fold[fold] = predict(folds.splits[fold], own); });
  return {engine::predictions_by_row(folds, sample.rows(), by_fold), count};
}

std::vector<Outlier> outlying_among(const Eigen::MatrixXd& values) {
  if (values.size() == 0) return {};
  const engine::Rows rows(linalg::make_backend({.threads = 1}, 0), data::array_rows({values}));
  return engine::outlying_rows(rows, {data::Part::terms});
}

HeldOutRows by_plain_ridge(const table::Schema& schema, const Sample& sample, const Folds& folds,
                           const Execution& execution) {
  MarginMaker maker(schema, sample, {});
  const auto terms = std::make_shared<FormulaTerms>(lay_out(every_column(schema), maker, {}));
  Options options{
      .objective = {.standardize = true},
      .tuning = {.folds = folds},
      .execution = {.threads = execution.threads, .interrupted = execution.interrupted}};
  // Outlying rows are predicted too, as they are by the rivals, and passed over later.
  const Data data = data_of(terms, sample, sample.targets);
  options.penalty = Penalties::alpha({fit(data, options).model.alphas[0]});
  return {held_out_on_folds(data, options), std::ssize(folds.splits)};
}

/// The predictions as each fold's own guard would hold them.
HeldOutRows guarded(const HeldOutRows& held_out, const Sample& sample, const Folds& folds) {
  return by_folds(sample, folds, [&](const Split& split, const Execution&) -> VectorXd {
    const VectorXd targets = sample.targets(split.train);
    Response response;
    response.hold_near(targets.minCoeff(), targets.maxCoeff(), usual_guard);
    return response(VectorXd(held_out.predictions(split.test)));
  });
}

HeldOutRows by_mean(const Sample& sample, const Folds& folds) {
  return by_folds(sample, folds, [&](const Split& split, const Execution&) -> VectorXd {
    const VectorXd weights = sample.weights(split.train);
    return VectorXd::Constant(std::ssize(split.test),
                              weights.dot(sample.targets(split.train)) / weights.sum());
  });
}

}  // namespace

HeldOutRows::Errors HeldOutRows::errors(const Sample& sample) const {
  const auto [mean, standard_error] = mean_of(squared_errors(*this, sample), sample);
  const ArrayXd tested = predictions.array().isNaN().select(predictions, sample.targets);
  return {mean, standard_error,
          mean_of((tested - mean_of(tested, sample).first).square(), sample).first};
}

std::vector<Outlier> HeldOutRows::wild_among(const std::vector<Outlier>& suspects,
                                             const Sample& sample) const {
  const ArrayXd weights = sample.weights, targets = sample.targets;
  return engine::wild_rows(suspects, weights * squared_errors(*this, sample),
                           weights * (targets - sample.mean(sample.targets)).square());
}

void HeldOutRows::pass_over(const std::vector<Outlier>& rows) {
  for (const Outlier& wild : rows) {
    if (!engine::is_among(wild_rows, wild.row)) wild_rows.push_back(wild);
    predictions[wild.row] = std::numeric_limits<double>::quiet_NaN();
  }
}

std::vector<Outlier> outlying_rows(const FormulaTerms& terms, const Sample& sample) {
  std::map<std::string, const Expression*> variables;
  for (const Part& part : terms.parts()) {
    for (const auto& margin : part.block->margins()) {
      if (margin->kind != Margin::Kind::levels) variables[text_of(margin->input)] = &margin->input;
    }
  }
  Eigen::MatrixXd values(sample.rows(), variables.size());
  for (Index j = 0; const auto& [text, variable] : variables) {
    for (Index i = 0; i < sample.rows(); ++i) values(i, j) = evaluate(*variable, sample.cells, i);
    ++j;
  }
  return outlying_among(values.array().isFinite().select(values, table::missing_cell));
}

Folds folds_of(const Sample& sample, const Folds& given, std::uint64_t seed) {
  if (given.splits.empty()) {
    constexpr Index count = 5, enough_tests = 3000;
    Folds folds = Folds::shuffled(sample.rows(), std::min(count, sample.rows()), seed);
    folds.splits.resize(
        std::min(std::ssize(folds.splits), (count * enough_tests - 1) / sample.rows() + 1));
    return folds;
  }
  const auto sampled = [&](const std::vector<Index>& rows) {
    std::vector<Index> kept;
    for (const Index row : rows) {
      const auto found = std::ranges::lower_bound(sample.origins, row);
      if (found != sample.origins.end() && *found == row)
        kept.push_back(found - sample.origins.begin());
    }
    return kept;
  };
  Folds folds;
  for (const auto& [train, test] : given.splits) {
    Split split{sampled(train), sampled(test)};
    if (split.train.size() > 1 && !split.test.empty()) folds.splits.push_back(std::move(split));
  }
  if (folds.splits.empty())
    throw InvalidInput("no fold has rows both to fit and to test\nhint: use fewer folds");
  return folds;
}

SearchLimits::SearchLimits(Index columns, double spare_bytes, int threads) {
  constexpr double most_rows = 25'000, fewest_rows = 500, most_cells = 1e6, square_copies = 8;
  width =
      static_cast<Index>(std::clamp(std::sqrt(spare_bytes / 2 / 8 / square_copies), 100.0, 1200.0));
  // A row's cells, its waves and probes, and the design, which may be held twice as it grows.
  const auto searched = double(std::min<Index>(columns, 150));
  const double row_bytes = 8 * (3 * double(columns) + 40 * searched + 2 * double(width) + 500);
  rows = static_cast<Index>(std::clamp(std::min(spare_bytes / 2 / row_bytes, most_cells / searched),
                                       fewest_rows, most_rows));
  const double search_bytes = double(rows) * row_bytes + 8 * square_copies * double(width * width);
  workers = static_cast<int>(std::clamp(spare_bytes / search_bytes, 1.0, double(threads)));
}

Verdict search_and_judge(const table::Schema& schema, const table::Column& target,
                         const Sample& sample, const Folds& folds, const SearchLimits& limits,
                         const Execution& execution) {
  Verdict verdict;
  std::vector<Eigen::MatrixXd> by_fold(folds.splits.size());
  // A single fold has rows enough that its formula can stand.
  const Index count = std::ssize(folds.splits);
  run(count > 1 ? count + 1 : 1, limits.workers, execution, [&](Index task, const Execution& own) {
    if (task == count) {
      verdict.discovery = discover(schema, target, sample, {}, limits.width, own);
      return;
    }
    const auto& [train, test] = folds.splits[task];
    Discovery found = discover(schema, target, sample.subset(train), sample.subset(test).cells,
                               limits.width, own);
    by_fold[task] = found.predictions;
    if (count == 1) verdict.discovery = std::move(found);
  });
  verdict.held_out = {engine::predictions_by_row(folds, sample.rows(), by_fold), count};

  HeldOutRows unguarded = by_plain_ridge(schema, sample, folds, execution);
  HeldOutRows plain = guarded(unguarded, sample, folds), mean = by_mean(sample, folds);
  // A row that either rival predicts wildly judges neither.
  const std::vector<Outlier> suspects = outlying_among(sample.cells);
  for (const auto& wild :
       {verdict.held_out.wild_among(suspects, sample), unguarded.wild_among(suspects, sample)}) {
    for (HeldOutRows* rival : {&verdict.held_out, &unguarded, &plain, &mean})
      rival->pass_over(wild);
  }
  verdict.plain_error = unguarded.errors(sample).mean;
  const auto beats_mean = [&](const HeldOutRows& rival, double standard_errors) {
    const auto [gain, doubt] =
        mean_of(squared_errors(mean, sample) - squared_errors(rival, sample), sample);
    // Under heavy tails even a gain far beyond chance has a standard error as large as itself.
    const double beyond_chance = std::clamp(12 / double(sample.rows()), 0.04, 0.6);
    return gain > std::min(standard_errors * doubt, beyond_chance * mean.errors(sample).mean);
  };
  // Terms need both the evidence and the folds on their side. Without the evidence, ridge has to
  // win more clearly, as its penalty was chosen on these very folds.
  const bool has_terms = !verdict.discovery.is_empty;
  const bool is_plain = beats_mean(plain, has_terms ? 1.2 : 2.2);
  // One extreme row can settle the squares. Where they leave it open, the errors' sizes decide.
  const ArrayXd own = squared_errors(verdict.held_out, sample),
                rival = squared_errors(plain, sample);
  const auto [loss, loss_doubt] = mean_of(own - rival, sample);
  const double size_gain = mean_of(rival.sqrt() - own.sqrt(), sample).first;
  const bool beats_plain =
      loss < 0.005 * plain.errors(sample).mean || (loss < 1.2 * loss_doubt && size_gain > 0);
  if (has_terms && beats_plain && (is_plain || beats_mean(verdict.held_out, 1.2))) return verdict;
  verdict.winner = is_plain ? Verdict::Winner::plain_ridge : Verdict::Winner::mean;
  verdict.held_out = is_plain ? plain : mean;
  verdict.discovery = {text_of(Expression{target.name}) + (is_plain ? " ~ . + guard()" : " ~ 1"),
                       !is_plain};
  return verdict;
}

HeldOutRows hold_out(const std::shared_ptr<const FormulaTerms>& terms, const Transform& transform,
                     double guard, const Sample& sample, const Folds& folds, const Options& options,
                     int workers) {
  const auto predict = [&](const Split& split, const Execution& own) -> VectorXd {
    const auto& [train, test] = split;
    const Sample rows = sample.subset(train);
    const VectorXd targets = apply(transform, rows.targets);
    const TermFit fit = TermProblem(*terms, data_of(terms, rows, targets), options.objective, own)
                            .tune({.tolerance = 0.03, .most_steps = 25, .execution = own});
    const VectorXd sums = fit.intercept + sum_terms(*terms, fit.coefficients, sample.cells).array();
    return Response::learn(transform, rows, sums(train), guard)(VectorXd(sums(test)));
  };
  return by_folds(sample, folds, predict, workers, options.execution);
}

}  // namespace ridgeback::formula
