#include "fit_arguments.hpp"

#include <limits>

#include "target_files.hpp"

namespace ridgeback::cli {
namespace {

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
  arguments.validation.apply(options.tuning, arguments.classify);
  options.execution = arguments.table.execution();
  if (arguments.terms.kernel == "precomputed") options.objective.standardize = false;
  return options;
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

void check_fit_only(const FitArguments& arguments, const Options& options) {
  for (const std::string& flag : arguments.given()) {
    for (const char* other : {"--folds", "--fold-order", "--group", "--score", "--auto",
                              "--formula", "--classify", "--max-norm", "--held-out"}) {
      if (flag == other)
        throw InvalidInput("--fit-only does not go with ", flag, "\nhint: drop one of them");
    }
  }
  if (const char* flag = arguments.wanting_path())
    throw InvalidInput("--fit-only does not go with ", flag, "\nhint: drop one of them");
  const TermArguments& terms = arguments.terms;
  if ((options.penalty.values.empty() && !arguments.iterative.makes_one_pass()) ||
      (!terms.kernel.empty() && terms.kernel_options(0).tune_gamma) ||
      arguments.iterative.has_ratios_to_tune()) {
    throw InvalidInput(
        "--fit-only tunes nothing\nhint: give one value of --lambda or --alpha, and ",
        "one of --gamma or --l1-ratio where they apply");
  }
}

/// Refuses flags that do not go together, before any file is read.
void check(const FitArguments& arguments, const Options& options) {
  arguments.pictures.check(input_files(arguments.table, arguments.columns.targets),
                           {{"-o", arguments.output},
                            {"--influence", arguments.inference.influence},
                            {"--held-out", arguments.validation.held_out}});
  arguments.inference.check(!arguments.output.empty(), !arguments.columns.weights.empty());
  const std::optional<double> max_norm = arguments.max_norm_for(options);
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
  if (arguments.fit_only) check_fit_only(arguments, options);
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

}  // namespace

Options FitArguments::checked_options() const {
  Options options = options_from(*this);
  check(*this, options);
  return options;
}

std::optional<double> FitArguments::max_norm_for(const Options& options) const {
  if (max_norm.empty()) return {};
  if (max_norm.size() > 1 || max_norm[0] <= 0) {
    throw InvalidInput("--max-norm takes one value, above 0");
  }
  if (chooses_penalty(options)) {
    throw InvalidInput("--max-norm sets the penalty\nhint: drop ", penalty_flags);
  }
  if (iterative.wanted(options) || !terms.kernel.empty()) {
    throw InvalidInput("--max-norm needs ridge's factorisation\nhint: drop it, or drop --lasso, ",
                       "--l1-ratio, --positive, --solver and --kernel");
  }
  return max_norm[0];
}

const char* FitArguments::wanting_path() const {
  if (pictures.wanted()) return pictures.report.empty() ? "--plot" : "--report";
  return inference.wants_any() ? "inference" : nullptr;
}

void FitArguments::declare(Command& command) {
  given = command.given();
  command.positional("FILE", table.files, files_help);
  command.option("-o,--output", "MODEL", output, "Save the model to this file.");
  command.flag("--json", json, "Print everything as JSON, at full precision.");

  command.section("THE MODEL");
  command.option("--target", "COLUMN", columns.targets,
                 "What to predict, or a file with a row of targets for each row. May be repeated. "
                 "A formula, svmlight or a summary names it.");
  formula.declare(command);
  command.option("--features", "COLUMNS", columns.features,
                 "What to predict from, as in a,b,c. Default: every other column.");
  command.option("--categorical", "COLUMNS", columns.categorical,
                 "Take these columns' numbers as codes, with an indicator for each.");
  command.option("--weights", "COLUMN", columns.weights, "Each row's weight, 0 or more.");
  command.flag("--classify", classify,
               "The target holds labels, as text or whole numbers; or several hold 0 and 1.");
  command.flag("--balance", balance, "Weigh each class by the inverse of its size.");
  command.option("--poly", "N", degree, 1, 100, "Use powers 1 to N of each feature.");
  command.flag("--no-intercept", no_intercept, "Fit through the origin.");
  command.flag("--no-standardize", no_standardize,
               "Penalise coefficients in the columns' own units.");

  terms.declare(command);
  command.option("--seed", "N", seed, 0, std::numeric_limits<int>::max(),
                 "For all that is drawn at random. Default: 0.");

  command.section("THE PENALTY");
  command.option(
      "--lambda", "VALUES", lambdas,
      "The penalty beside the mean squared error; 0 is least squares. Several, as in 0.1,1,10, "
      "are a grid to choose from. Default: search the whole range.");
  command.option("--alpha", "VALUES", alphas,
                 "The same in scikit-learn's unit: lambda times the total weight.");
  command.forbid_together("--lambda", "--alpha");
  command.option("--penalty-factor", "COLUMNS=F", factors,
                 "Multiply these columns' penalty by F; 0 leaves them free. May be repeated.");
  command.option("--max-norm", "D", max_norm,
                 "Bound the coefficients' norm instead, and report the equivalent penalty.");
  command.choice("--select", criterion, {"loo", "gcv", "evidence"},
                 "How to choose. Default: loo, exact leave-one-out.");
  command.flag("--one-se", one_standard_error,
               "Take the largest penalty within one standard error of the best.");
  command.flag("--per-target", per_target, "Choose a penalty for each target.");
  command.flag("--fit-only", fit_only,
               "With a given penalty: save the time of finding the held-out error.");
  validation.declare(command);
  iterative.declare(command);
  pictures.declare(
      command,
      "One of validation (the default), risk, coefficients, shrinkage, residuals and influence.");
  inference.declare(command);
  table.declare(command, true);
  command.option("--memory", "SIZE", table.memory,
                 "Stay under this much, such as 300MB, by reading the file again for each pass. "
                 "Default: three quarters of the machine's or the container's.");
}

}  // namespace ridgeback::cli
