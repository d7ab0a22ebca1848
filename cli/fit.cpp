#include "classify.hpp"
#include "fit_arguments.hpp"
#include "job/formula_job.hpp"
#include "job/formula_summary.hpp"
#include "job/known_groups.hpp"
#include "job/summary.hpp"
#include "json.hpp"
#include "one_pass.hpp"
#include "penalty_factors.hpp"
#include "read_job.hpp"
#include "report/text.hpp"
#include "ridgeback/constrained.hpp"
#include "summaries.hpp"
#include "target_files.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* description =
    R"(Fit a linear model to a table, and choose its ridge penalty by exact leave-one-out.

  ridgeback fit houses.csv --target price -o houses.rbm
  ridgeback fit houses.csv --target price --auto --report houses.html
  ridgeback fit houses.csv --formula "log(price) ~ C(zip) + s(area) + age"
  ridgeback fit houses.csv --target price --ignore id --lambda 0 --json
  ridgeback fit houses.csv --target price --lasso
  ridgeback fit houses.csv --target price --folds 5 --group street
  ridgeback fit flowers.csv --target species --classify
  ridgeback fit X.npy --target y.npy

A COLUMN is a name, else a position from 1. Text becomes indicators, dates become numbers,
and missing values are filled; the summary says what was done.)";

double bytes_for_kernel(const FitArguments& arguments, Index rows, Index features) {
  const int landmarks = arguments.terms.components;
  const auto order = double(landmarks > 0 ? std::min<Index>(landmarks, rows) : rows);
  return order * (40 * order + 24 * double(features));
}

/// The most that any of the steps below asks for, as far as the table tells.
double peak_bytes(const FitArguments& arguments, const table::Table& table, int threads) {
  constexpr double always_factored = 3000;
  const Index features =
      std::ssize(table::PlainTerms(table.schema(), table::Coding::every_level).names());
  const double terms = double(features) * arguments.degree;
  const bool is_kernel = !arguments.terms.kernel.empty();
  double most = arguments.validation.bytes_for_folds(table.rows());
  if (is_kernel) {
    most = std::max(most, bytes_for_kernel(arguments, table.rows(), features));
  } else if (terms <= always_factored || arguments.classify ||
             arguments.wanting_path() != nullptr) {
    most = std::max(most, job::bytes_to_factor(table, terms, threads));
  }
  const bool keeps_rows = is_kernel || arguments.classify || arguments.terms.has_map() ||
                          arguments.iterative.iterates() || arguments.wanting_path() != nullptr ||
                          !arguments.validation.held_out.empty();
  const Index targets = std::max(table.targets().size(), table.targets()[0].levels.size());
  return std::max(most, keeps_rows ? job::bytes_for_rows(table, targets + 1) : 0);
}

table::Needs needs_of(const FitArguments& arguments) {
  table::Needs needs{.has_classes = arguments.classify,
                     .keeps_constants = arguments.terms.kernel == "precomputed"};
  needs.peak_bytes = std::bind_front(peak_bytes, std::cref(arguments));
  using enum table::Account::Reason;
  if (const std::string& group = arguments.validation.group; !group.empty()) {
    // A precomputed kernel has a column for each row, and no other.
    const bool is_apart = arguments.terms.kernel == "precomputed";
    needs.labels.push_back({group, "group", is_apart ? std::optional(groups) : std::nullopt, true});
  }
  if (const std::string& cluster = arguments.inference.cluster; !cluster.empty())
    needs.labels.push_back({cluster, "cluster", clusters});
  return needs;
}

/// Reads the table, and completes the options from it.
job::TableJob prepare(const FitArguments& arguments, const Options& options,
                      job::FormulaJob& formula) {
  TableOptions columns = arguments.table.completed(arguments.columns);
  std::vector<std::string> named =
      table::names_among({arguments.inference.cluster, arguments.validation.group});
  std::ranges::copy(formula.names(), std::back_inserter(named));
  std::unique_ptr<table::Source> source = with_target_files(
      arguments.table.open(columns, std::move(named)), arguments.table, columns.targets, true);
  const bool needs_columns =
      arguments.terms.has_map() || arguments.degree > 1 || !arguments.factors.empty();
  job::TableJob job =
      arguments.formula.is_wanted()
          ? formula.read(std::move(source), columns, needs_of(arguments), options)
          : read_job(std::move(source), columns, needs_of(arguments), options, needs_columns);
  for (const std::string& note : job.table->account().notes) tell("note", note);
  job.options.tuning.folds = arguments.validation.folds(*job.table, arguments.seed);
  job.seed = arguments.seed;
  if (!arguments.validation.group.empty()) job.group = job.table->feature_of_label(0);
  if (!job.encoding) {
    formula.encode(
        job, {.one_penalty = arguments.iterative.wanted(options) || !arguments.max_norm.empty(),
              .inference = arguments.inference.wants_tables()});
    if (arguments.formula.is_wanted()) return job;
    arguments.terms.learn(job, arguments.seed);
  }
  job.options.objective.penalty_factors = penalty_factors(arguments.factors, job);
  return job;
}

void warn_about(const job::Outcome& outcome) {
  for (const std::string& warning : warnings_of(outcome)) tell("warning", warning);
}

void fit_classes(const FitArguments& arguments, job::TableJob& job) {
  ClassOutcome outcome;
  solve_for_known_groups(job, [&]() -> job::Outcome& {
    outcome = classify(job, arguments.balance);
    return outcome.regression;
  });
  if (job.group) calibrate_for_known_groups(job, arguments.balance, outcome);
  job.complete(outcome.regression);
  if (const std::string& file = arguments.validation.held_out; !file.empty()) {
    const Eigen::MatrixXd& scores = outcome.held_out_scores;
    write_held_out(file, *job.table, scores, class_figures(outcome.classifier, scores, true));
  }
  if (!arguments.output.empty()) outcome.classifier.save(arguments.output);
  print(arguments.json ? json_of(outcome) : summary_of(outcome));
  warn_about(outcome.regression);
}

void require_room_for_kernel(const FitArguments& arguments, const job::TableJob& job) {
  if (!arguments.table.memory.empty()) {
    job.table->require_memory(bytes_for_kernel(arguments, job.data.x.rows, job.data.x.cols),
                              "the kernel", "approximate it with fewer --components");
  }
}

/// The model alone, without its held-out error.
job::Outcome fit_only(const FitArguments& arguments, job::TableJob& job) {
  const IterativeArguments& iterative = arguments.iterative;
  const Options options = iterative.added_to(job.options);
  if (!arguments.terms.kernel.empty()) {
    require_room_for_kernel(arguments, job);
    const KernelOptions kernel = arguments.terms.kernel_options(arguments.seed);
    return job::outcome_of_iteration(Fit(fit_kernel(job.data, kernel, options)), options,
                                     job.data.x.rows);
  }
  if (iterative.makes_one_pass()) {
    job.hold_targets();
    return job::outcome_of_iteration(one_pass(job.data, options, arguments.seed), options,
                                     job.data.x.rows);
  }
  const bool factors = iterative.iterates()
                           ? iterative.descends() && !job.table->is_in_memory()
                           : iterative.insists_on_factoring() || !job.prefers_gradients();
  if (factors) job.require_room_to_factor();
  return iterative.fit_only(job.data, job.options);
}

job::Outcome solve_once(const FitArguments& arguments, job::TableJob& job) {
  const IterativeArguments& iterative = arguments.iterative;
  if (arguments.fit_only) return fit_only(arguments, job);
  const bool is_kernel = !arguments.terms.kernel.empty();
  if (!is_kernel && !iterative.wanted(job.options))
    return job.fit_ridge(iterative.insists_on_factoring());
  job.require_room_for_rows(job.data.y.cols + 1, "a fit that is judged on folds");
  if (iterative.makes_one_pass()) {
    job.hold_targets();
    return fit_in_one_pass(job.data, job.options, arguments.seed);
  }
  if (!is_kernel) {
    if (iterative.descends() && !job.table->is_in_memory()) job.require_room_to_factor();
    return iterative.fit_and_assess(job.data, job.options, arguments.seed);
  }
  require_room_for_kernel(arguments, job);
  return job::fit_and_assess(job.data, arguments.terms.kernel_options(arguments.seed),
                             iterative.added_to(job.options));
}

job::Outcome solve(FitArguments arguments, job::TableJob& job) {
  job::Outcome outcome;
  if (const std::optional<double> max_norm = arguments.max_norm_for(job.options)) {
    job.make_path();
    job.options.penalty = equivalent_penalties(job.path.value(), *max_norm);
    outcome = job::fit_and_assess(job.path.value(), job.options, job.data.x.rows);
    outcome.max_norm = max_norm;
    return outcome;
  }
  solve_for_known_groups(job, [&]() -> job::Outcome& {
    outcome = solve_once(arguments, job);
    arguments.terms.keep_gamma_of(outcome.fit.model);
    arguments.iterative.keep_ratio_of(outcome.fit.model);
    return outcome;
  });
  return outcome;
}

/// Factors the data if further output needs that and the fit did not. The model is made by then,
/// so asking for more output never changes it.
void factor_for_output(const FitArguments& arguments, job::TableJob& job, const Model& model) {
  const char* flag = arguments.wanting_path();
  const bool is_needed =
      arguments.inference.wants_any() || (flag != nullptr && !job::has_own_penalties(model));
  if (job.path || !is_needed) return;
  if (!job::has_own_penalties(model)) {
    tell("note", report::join(flag, " needs a factorisation, which takes longer than the ",
                              "conjugate gradients that fitted so many terms"));
  }
  job.make_path();
}

void run_on_summaries(const FitArguments& arguments, const Options& options) {
  const job::Outcome outcome =
      fit_summaries(arguments.table.files, arguments.given(), arguments.columns.targets, options);
  for (const std::string& note : outcome.account.notes) tell("note", note);
  if (!arguments.output.empty()) outcome.fit.model.save(arguments.output);
  print(arguments.json ? json_of(outcome, {}) : summary_of(outcome, "--json"));
  warn_about(outcome);
}

void run(const FitArguments& arguments) {
  const Options options = arguments.checked_options();
  if (has_summary(arguments.table.files)) return run_on_summaries(arguments, options);
  job::FormulaJob formula({arguments.formula.text, arguments.formula.is_automatic,
                           static_cast<std::uint64_t>(arguments.seed)},
                          arguments.table.cells());
  job::TableJob job = prepare(arguments, options, formula);
  if (arguments.classify) return fit_classes(arguments, job);
  job::Outcome outcome = formula.fit(job, [&] { return solve(arguments, job); });
  job.complete(outcome);
  const Model& model = outcome.fit.model;
  factor_for_output(arguments, job, model);
  const RegressionTables tables =
      analyse(arguments.inference, formula, job, std::ssize(needs_of(arguments).labels), outcome);
  if (arguments.pictures.wanted()) arguments.pictures.write(job.report(outcome));
  if (const std::string& file = arguments.validation.held_out; !file.empty()) {
    Eigen::MatrixXd predictions = formula.held_out_predictions(job.table->rows());
    if (predictions.size() == 0) {
      job.require_room_for_rows(model.targets(), "--held-out");
      predictions = job.held_out_predictions(outcome);
    }
    write_held_out(file, *job.table, predictions, {model.target_names, predictions});
  }
  if (!arguments.output.empty()) save(model, tables.uncertainties, arguments.output);
  print(arguments.json ? json_of(outcome, tables)
                       : summary_of(outcome, "--json") + tables.text(model));
  warn_about(outcome);
  tables.warn();
}

}  // namespace

void add_fit(Command& program) {
  const auto arguments = std::make_shared<FitArguments>();
  Command command = program.subcommand("fit", "Fit and tune a model on a table.", description,
                                       [arguments] { run(*arguments); });
  arguments->declare(command);
}

}  // namespace ridgeback::cli
