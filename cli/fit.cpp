#include <limits>

#include "classify.hpp"
#include "command.hpp"
#include "formula.hpp"
#include "iterative.hpp"
#include "job/formula_job.hpp"
#include "job/summary.hpp"
#include "json.hpp"
#include "one_pass.hpp"
#include "penalty_factors.hpp"
#include "pictures.hpp"
#include "read_job.hpp"
#include "ridgeback/constrained.hpp"
#include "summaries.hpp"
#include "table.hpp"
#include "target_files.hpp"
#include "terminal.hpp"
#include "terms.hpp"
#include "validation.hpp"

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

struct FitArguments {
  TableArguments table;
  std::vector<std::string> targets;
  std::vector<std::string> features;
  std::vector<std::string> categorical;
  std::string weights;
  std::string memory;
  bool classify = false;
  bool balance = false;
  std::vector<double> lambdas;
  std::vector<double> alphas;
  std::vector<double> max_norm;
  std::vector<std::string> factors;
  std::string criterion;
  bool one_standard_error = false;
  bool per_target = false;
  bool no_standardize = false;
  bool no_intercept = false;
  int degree = 1;
  std::string output;
  bool json = false;
  PictureArguments pictures;
  InferenceArguments inference;
  FormulaArguments formula;
  TermArguments terms;
  int seed = 0;
  IterativeArguments iterative;
  ValidationArguments validation;
  std::function<std::vector<std::string>()> given;
};

Options options_from(const FitArguments& arguments) {
  Options options{.objective = {.fit_intercept = !arguments.no_intercept,
                                .standardize = !arguments.no_standardize,
                                .degree = arguments.degree},
                  .tuning = {.per_target = arguments.per_target,
                             .one_standard_error = arguments.one_standard_error}};
  if (arguments.criterion == "gcv") options.tuning.criterion = Criterion::gcv;
  if (arguments.criterion == "evidence") options.tuning.criterion = Criterion::evidence;

  const bool is_alpha = !arguments.alphas.empty();
  const char* flag = is_alpha ? "--alpha" : "--lambda";
  const Penalties given =
      is_alpha ? Penalties::alpha(arguments.alphas) : Penalties::lambda(arguments.lambdas);
  for (const double value : given.values) {
    if (value < 0) throw InvalidInput(flag, " is ", value, "\nhint: give a penalty of 0 or more");
  }
  const bool is_fixed = given.values.size() == 1;
  if (is_fixed &&
      (!arguments.criterion.empty() || arguments.one_standard_error || arguments.per_target)) {
    throw InvalidInput("one value of ", flag, " leaves nothing for --select, --one-se or ",
                       "--per-target to choose\nhint: give several, as in ", flag,
                       " 0.01,0.1,1, or none");
  }
  (is_fixed ? options.penalty : options.tuning.grid) = given;
  const PictureArguments& pictures = arguments.pictures;
  arguments.validation.apply(
      options.tuning, arguments.classify,
      {arguments.output, pictures.report, pictures.plot, arguments.inference.influence});
  options.execution = arguments.table.execution();
  if (arguments.terms.kernel == "precomputed") options.objective.standardize = false;
  return options;
}

std::optional<double> max_norm_from(const FitArguments& arguments, const Options& options) {
  if (arguments.max_norm.empty()) return {};
  if (arguments.max_norm.size() > 1 || arguments.max_norm[0] <= 0) {
    throw InvalidInput("--max-norm takes one value, above 0");
  }
  if (chooses_penalty(options)) {
    throw InvalidInput("--max-norm sets the penalty\nhint: drop ", penalty_flags);
  }
  if (arguments.iterative.wanted(options) || !arguments.terms.kernel.empty()) {
    throw InvalidInput("--max-norm needs ridge's factorisation\nhint: drop it, or drop --lasso, ",
                       "--l1-ratio, --positive, --solver and --kernel");
  }
  return arguments.max_norm[0];
}

/// Refuses what classes, scores and folds do not go with.
void check_validation(const FitArguments& arguments, const Options& options) {
  const ValidationArguments& validation = arguments.validation;
  const bool factors = !arguments.iterative.wanted(options) && arguments.terms.kernel.empty();
  const bool has_score = options.tuning.score != Score::squared_error;
  if (!factors && (arguments.classify || has_score || !validation.held_out.empty())) {
    throw InvalidInput("--classify, --score and --held-out need ridge's factorisation\nhint: drop ",
                       "them, or drop --lasso, --l1-ratio, --positive, --solver and --kernel");
  }
  if (arguments.iterative.makes_one_pass() && validation.has_folds()) {
    throw InvalidInput("--solver sgd makes one pass, and no folds\nhint: drop it, or the folds");
  }
  if (has_score && arguments.pictures.wanted()) {
    throw InvalidInput("the charts show squared errors\nhint: drop them, or drop --score");
  }
  if (arguments.balance && !arguments.classify) {
    throw InvalidInput("--balance weighs classes\nhint: add --classify");
  }
  if (arguments.classify && (arguments.pictures.wanted() || arguments.per_target ||
                             arguments.inference.wants_any() || !arguments.max_norm.empty())) {
    throw InvalidInput("charts, inference, intervals, --per-target and --max-norm are for ",
                       "regression\nhint: drop them, or drop --classify");
  }
}

/// Refuses flags that do not go together, before any file is read.
void check(const FitArguments& arguments, const Options& options) {
  if (arguments.output == "-") throw InvalidInput("-o needs a file's name: a model is not text");
  for (const std::string& output :
       {arguments.output, arguments.pictures.report, arguments.pictures.plot,
        arguments.inference.influence, arguments.validation.held_out}) {
    arguments.table.protect_from(output);
    protect_target_files(arguments.targets, output);
    require_writable(output);
  }
  arguments.pictures.check({arguments.output});
  arguments.inference.check(arguments.output, !arguments.weights.empty());
  const std::optional<double> max_norm = max_norm_from(arguments, options);
  const bool iterates = arguments.iterative.wanted(options);
  if (iterates && (arguments.pictures.wanted() || arguments.inference.wants_any())) {
    throw InvalidInput("charts, inference and intervals need ridge's factorisation\nhint: drop ",
                       "them, or drop --lasso, --l1-ratio, --positive and --solver");
  }

  if (!arguments.factors.empty() && (iterates || max_norm)) {
    throw InvalidInput(
        "--penalty-factor needs ridge's direct solver\nhint: drop it, or drop --lasso, ",
        "--l1-ratio, --positive, --solver and --max-norm");
  }

  check_validation(arguments, options);
  const TermArguments& terms = arguments.terms;
  terms.check(options.objective);
  const bool is_kernel = !terms.kernel.empty();
  arguments.formula.check({.make_terms = is_kernel || terms.has_map() || arguments.degree > 1 ||
                                         arguments.classify || !arguments.factors.empty(),
                           .set_penalty = iterates || max_norm,
                           .test_terms = arguments.inference.wants_tables()});
  if (is_kernel && (arguments.pictures.wanted() || arguments.inference.wants_any() ||
                    arguments.iterative.descends() || arguments.iterative.makes_one_pass())) {
    throw InvalidInput(
        "charts, inference, intervals, the lasso, --positive and sgd are for coefficients, not for "
        "--kernel\nhint: drop them, or use --splines or --fourier");
  }
}

table::Needs needs_of(const FitArguments& arguments) {
  table::Needs needs{.has_classes = arguments.classify,
                     .keeps_constants = arguments.terms.kernel == "precomputed"};
  if (const std::string& group = arguments.validation.group; !group.empty())
    needs.labels.push_back({group, "group"});
  if (const std::string& cluster = arguments.inference.cluster; !cluster.empty())
    needs.labels.push_back({cluster, "cluster"});
  return needs;
}

/// Reads the table, and completes the options from it.
job::TableJob prepare(const FitArguments& arguments, const Options& options,
                      job::FormulaJob& formula) {
  TableOptions columns{.targets = arguments.targets,
                       .features = arguments.features,
                       .ignored = arguments.table.ignored,
                       .categorical = arguments.categorical,
                       .weights = arguments.weights,
                       .cells = arguments.table.cells(),
                       .memory = memory_in(arguments.memory)};
  std::vector<std::string> named{columns.weights, arguments.inference.cluster,
                                 arguments.validation.group};
  for (const auto* list :
       {&columns.targets, &columns.features, &columns.ignored, &columns.categorical})
    named.insert(named.end(), list->begin(), list->end());
  named = table::names_among(named);
  std::ranges::copy(formula.names(), std::back_inserter(named));
  std::unique_ptr<table::Source> source = with_target_files(
      arguments.table.open(named, columns.memory), arguments.table, columns.targets, true);
  const bool needs_columns =
      arguments.terms.has_map() || arguments.degree > 1 || !arguments.factors.empty();
  job::TableJob job =
      arguments.formula.is_wanted()
          ? formula.read(std::move(source), columns, needs_of(arguments), options)
          : read_job(std::move(source), columns, needs_of(arguments), options, needs_columns);
  for (const std::string& note : job.table->account().notes) tell("note", note);
  job.options.tuning.folds = arguments.validation.folds(*job.table, arguments.seed);
  if (!job.encoding) {
    formula.encode(
        job, {.one_penalty = arguments.iterative.wanted(options) || !arguments.max_norm.empty(),
              .inference = arguments.inference.wants_tables(),
              .path = arguments.inference.wants_any()});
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
  const ClassOutcome outcome = classify(job, arguments.balance);
  if (const std::string& file = arguments.validation.held_out; !file.empty()) {
    const Eigen::MatrixXd& scores = outcome.held_out_scores;
    write_held_out(file, *job.table, scores, class_figures(outcome.classifier, scores, true));
  }
  if (!arguments.output.empty()) outcome.classifier.save(arguments.output);
  print(arguments.json ? json_of(outcome) : summary_of(outcome));
  warn_about(outcome.regression);
}

job::Outcome solve(const FitArguments& arguments, job::TableJob& job) {
  const IterativeArguments& iterative = arguments.iterative;
  if (const std::optional<double> max_norm = max_norm_from(arguments, job.options)) {
    job.make_path();
    job.options.penalty = equivalent_penalties(job.path.value(), *max_norm);
    job::Outcome outcome = job::fit_and_assess(job.path.value(), job.options, job.data.x.rows);
    outcome.max_norm = max_norm;
    return outcome;
  }
  const bool is_kernel = !arguments.terms.kernel.empty();
  if (!is_kernel && !iterative.wanted(job.options)) {
    return job.fit_ridge(arguments.pictures.wanted() || arguments.inference.wants_any() ||
                         !arguments.validation.held_out.empty() ||
                         iterative.insists_on_factoring());
  }
  job.require_room_for_rows(job.data.y.cols + 1, "a fit that is judged on folds");
  if (iterative.makes_one_pass()) {
    job.hold_targets();
    return fit_in_one_pass(job.data, job.options, arguments.seed);
  }
  if (!is_kernel) {
    if (iterative.descends() && !job.table->is_in_memory()) job.require_room_to_factor();
    return iterative.fit_and_assess(job.data, job.options);
  }
  if (!arguments.memory.empty()) {
    const int landmarks = arguments.terms.components;
    const auto order =
        double(landmarks > 0 ? std::min<Index>(landmarks, job.data.x.rows) : job.data.x.rows);
    job.table->require_memory(order * (40 * order + 24 * double(job.data.x.cols)), "the kernel",
                              "approximate it with fewer --components");
  }
  return job::fit_and_assess(job.data, arguments.terms.kernel_options(arguments.seed),
                             iterative.added_to(job.options));
}

void run_on_summaries(const FitArguments& arguments, const Options& options) {
  const job::Outcome outcome =
      fit_summaries(arguments.table.files, arguments.given(), arguments.targets, options);
  if (!arguments.output.empty()) outcome.fit.model.save(arguments.output);
  print(arguments.json ? json_of(outcome, {}) : summary_of(outcome, "--json"));
  warn_about(outcome);
}

void run(const FitArguments& arguments) {
  const Options options = options_from(arguments);
  check(arguments, options);
  if (has_summary(arguments.table.files)) return run_on_summaries(arguments, options);
  job::FormulaJob formula({arguments.formula.text, arguments.formula.is_automatic,
                           static_cast<std::uint64_t>(arguments.seed)},
                          arguments.table.cells());
  job::TableJob job = prepare(arguments, options, formula);
  if (arguments.classify) return fit_classes(arguments, job);
  job::Outcome outcome = formula.fit(job, [&] { return solve(arguments, job); });
  job.complete(outcome);
  const Model& model = outcome.fit.model;
  const RegressionTables tables =
      analyse(arguments.inference, job, std::ssize(needs_of(arguments).labels), model);
  if (arguments.pictures.wanted()) arguments.pictures.write(job.report(outcome));
  if (const std::string& file = arguments.validation.held_out; !file.empty()) {
    Eigen::MatrixXd predictions = formula.held_out_predictions(job.table->rows());
    if (predictions.size() == 0) predictions = held_out_predictions(job, model);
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
  arguments->given = command.given();
  command.positional("FILE", arguments->table.files, files_help);
  command.option("-o,--output", "MODEL", arguments->output, "Save the model to this file.");
  command.flag("--json", arguments->json, "Print everything as JSON, at full precision.");

  command.section("THE MODEL");
  command.option("--target", "COLUMN", arguments->targets,
                 "What to predict, or a file with a row of targets for each row. May be repeated. "
                 "A formula, svmlight or a summary names it.");
  arguments->formula.declare(command);
  command.option("--features", "COLUMNS", arguments->features,
                 "What to predict from, as in a,b,c. Default: every other column.");
  command.option("--categorical", "COLUMNS", arguments->categorical,
                 "Take these columns' numbers as codes, with an indicator for each.");
  command.option("--weights", "COLUMN", arguments->weights, "Each row's weight, 0 or more.");
  command.flag("--classify", arguments->classify,
               "The target holds labels, as text or whole numbers; or several hold 0 and 1.");
  command.flag("--balance", arguments->balance, "Weigh each class by the inverse of its size.");
  command.option("--poly", "N", arguments->degree, 1, 100, "Use powers 1 to N of each feature.");
  command.flag("--no-intercept", arguments->no_intercept, "Fit through the origin.");
  command.flag("--no-standardize", arguments->no_standardize,
               "Penalise coefficients in the columns' own units.");

  arguments->terms.declare(command);
  command.option("--seed", "N", arguments->seed, 0, std::numeric_limits<int>::max(),
                 "For all that is drawn at random. Default: 0.");

  command.section("THE PENALTY");
  command.option(
      "--lambda", "VALUES", arguments->lambdas,
      "The penalty beside the mean squared error; 0 is least squares. Several, as in 0.1,1,10, "
      "are a grid to choose from. Default: search the whole range.");
  command.option("--alpha", "VALUES", arguments->alphas,
                 "The same in scikit-learn's unit: lambda times the total weight.");
  command.forbid_together("--lambda", "--alpha");
  command.option("--penalty-factor", "COLUMNS=F", arguments->factors,
                 "Multiply these columns' penalty by F; 0 leaves them free. May be repeated.");
  command.option("--max-norm", "D", arguments->max_norm,
                 "Bound the coefficients' norm instead, and report the equivalent penalty.");
  command.choice("--select", arguments->criterion, {"loo", "gcv", "evidence"},
                 "How to choose. Default: loo, exact leave-one-out.");
  command.flag("--one-se", arguments->one_standard_error,
               "Take the largest penalty within one standard error of the best.");
  command.flag("--per-target", arguments->per_target, "Choose a penalty for each target.");
  arguments->validation.declare(command);
  arguments->iterative.declare(command);
  arguments->pictures.declare(
      command,
      "One of validation (the default), risk, coefficients, shrinkage, residuals and influence.");
  arguments->inference.declare(command);
  arguments->table.declare(command, true);
  command.option("--memory", "SIZE", arguments->memory,
                 "Stay under this much, such as 300MB, by reading the file again for each pass. "
                 "Default: three quarters of the machine's or the container's.");
}

}  // namespace ridgeback::cli
