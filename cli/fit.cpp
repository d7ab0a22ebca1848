#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "classify.hpp"
#include "command.hpp"
#include "io/text.hpp"
#include "iterative.hpp"
#include "names.hpp"
#include "one_pass.hpp"
#include "outcome.hpp"
#include "penalty_factors.hpp"
#include "pictures.hpp"
#include "ridgeback/constrained.hpp"
#include "ridgeback/error.hpp"
#include "table.hpp"
#include "terminal.hpp"
#include "terms.hpp"
#include "validation.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* description =
    R"(Fit a linear model to a table, and choose its ridge penalty by exact leave-one-out.

  ridgeback fit houses.csv --target price -o houses.rbm
  ridgeback fit houses.csv --target price --report houses.html
  ridgeback fit houses.csv --target price --ignore id --lambda 0 --json
  ridgeback fit houses.csv --target price --lasso
  ridgeback fit houses.csv --target price --folds 5 --group street
  ridgeback fit flowers.csv --target species --classify

A COLUMN is a name, else a position from 1. The used columns are held in memory, 8 bytes a cell.)";

struct FitArguments {
  TableArguments table;
  std::vector<std::string> targets;
  std::vector<std::string> features;
  std::string weights;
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
  TermArguments terms;
  int seed = 0;
  IterativeArguments iterative;
  ValidationArguments validation;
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
  arguments.validation.apply(options.tuning, arguments.classify,
                             {arguments.table.file, arguments.output, pictures.report,
                              pictures.plot, arguments.inference.influence});
  return options;
}

/// Positions in the file.
struct Roles {
  std::vector<Index> features;
  std::vector<Index> targets;
  std::vector<Index> weights;  // One or none, as are the next two.
  std::vector<Index> clusters;
  std::vector<Index> groups;  // None if they are the clusters.
};

Roles roles_in(const Table& table, const FitArguments& arguments) {
  Roles roles{.features = table.select(arguments.features, "--features"),
              .targets = table.select(arguments.targets, "--target")};
  if (!arguments.weights.empty()) roles.weights = table.select({arguments.weights}, "--weights");
  if (roles.weights.size() > 1) throw InvalidInput("--weights takes one column, not a list");
  const std::string& cluster = arguments.inference.cluster;
  if (!cluster.empty()) roles.clusters = table.select({cluster}, "--cluster");
  if (roles.clusters.size() > 1) throw InvalidInput("--cluster takes one column, not a list");
  const std::string& group = arguments.validation.group;
  if (!group.empty()) roles.groups = table.select({group}, "--group");
  if (roles.groups.size() > 1) throw InvalidInput("--group takes one column, not a list");
  if (roles.groups == roles.clusters) roles.groups.clear();

  std::map<Index, std::string_view> flags;
  const auto claim = [&](const std::vector<Index>& columns, std::string_view flag) {
    for (const Index column : columns) {
      const auto [earlier, is_new] = flags.emplace(column, flag);
      if (is_new || earlier->second == "--ignore") continue;
      throw InvalidInput("column ", io::quote(table.layout().names[column]), " is given to ",
                         earlier->second, " and again to ", flag, "\nhint: give it only once");
    }
  };
  claim(roles.targets, "--target");
  claim(roles.weights, "--weights");
  claim(roles.clusters, "--cluster");
  claim(roles.groups, "--group");
  claim(roles.features, "--features");
  claim(table.ignored(), "--ignore");

  if (arguments.features.empty()) {
    std::vector<Index> taken = roles.targets;
    for (const auto* role : {&roles.weights, &roles.clusters, &roles.groups})
      taken.insert(taken.end(), role->begin(), role->end());
    roles.features = table.remaining(taken);
  }
  if (roles.features.empty()) {
    throw InvalidInput(table.name(), " has no column left to predict from\nhint: ",
                       table.layout().names.size() == 1
                           ? "only one column was found; name the --delimiter"
                           : "keep a feature beside the target");
  }
  std::ranges::sort(roles.features);
  return roles;
}

/// Features, then targets, weights, clusters and groups.
io::ColumnRequest request_for(const Roles& roles, const FitArguments& arguments) {
  io::ColumnRequest request{
      .ignorable = arguments.features.empty() ? std::ssize(roles.features) : 0,
      .labels = roles.clusters};
  request.labels.insert(request.labels.end(), roles.groups.begin(), roles.groups.end());
  if (arguments.classify && roles.targets.size() == 1) request.labels.push_back(roles.targets[0]);
  request.keeps_row_positions = !arguments.validation.held_out.empty();
  for (const auto* group :
       {&roles.features, &roles.targets, &roles.weights, &roles.clusters, &roles.groups}) {
    request.columns.insert(request.columns.end(), group->begin(), group->end());
  }
  if (!roles.weights.empty()) request.weights = roles.weights[0];
  return request;
}

/// A spreadsheet's row of totals reads as data, and would outweigh all the true rows.
bool ends_with_totals(const MatrixView& cells) {
  constexpr Index fewest_rows = 5;  // Fewer can add up by chance.
  if (cells.rows < fewest_rows) return false;
  for (Index column = 0; column < cells.cols; ++column) {
    const Eigen::MatrixXd values = cells.middle_cols(column, 1).to_eigen();
    const double last = values(cells.rows - 1);
    if (std::abs(values.sum() - 2 * last) > 1e-6 * std::abs(last)) return false;
  }
  return true;
}

std::vector<std::string> expected_names(const FitArguments& arguments) {
  std::vector<std::string> all{arguments.weights, arguments.inference.cluster,
                               arguments.validation.group};
  for (const auto* list : {&arguments.targets, &arguments.features, &arguments.table.ignored}) {
    all.insert(all.end(), list->begin(), list->end());
  }
  return names_among(all);
}

bool asks_for_inference(const InferenceArguments& given) {
  return given.inference || given.intervals || !given.covariance.empty() ||
         !given.cluster.empty() || !given.influence.empty();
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
  if (arguments.classify &&
      (arguments.pictures.wanted() || arguments.per_target ||
       asks_for_inference(arguments.inference) || !arguments.max_norm.empty())) {
    throw InvalidInput("charts, inference, intervals, --per-target and --max-norm are for ",
                       "regression\nhint: drop them, or drop --classify");
  }
}

void finish(const FitArguments& arguments, ClassOutcome outcome,
            std::vector<std::string> features) {
  outcome.classifier.model.feature_names = std::move(features);
  if (!arguments.validation.held_out.empty())
    write_held_out(arguments.validation.held_out, outcome);
  if (!arguments.output.empty()) outcome.classifier.save(arguments.output);
  print(arguments.json ? json_of(outcome) : summary_of(outcome));
  warn_about(outcome.regression);
}

void run(const FitArguments& arguments) {
  Options options = options_from(arguments);
  if (arguments.output == "-") throw InvalidInput("-o needs a file's name: a model is not text");
  protect_input(arguments.table.file, arguments.output);
  arguments.pictures.check({arguments.table.file, arguments.output});
  arguments.inference.check(arguments.table.file, arguments.output, !arguments.weights.empty());
  const std::optional<double> max_norm = max_norm_from(arguments, options);
  const bool iterates = arguments.iterative.wanted(options);
  if (iterates && (arguments.pictures.wanted() || asks_for_inference(arguments.inference))) {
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
  if (is_kernel && (arguments.pictures.wanted() || asks_for_inference(arguments.inference) ||
                    arguments.iterative.descends() || arguments.iterative.makes_one_pass())) {
    throw InvalidInput(
        "charts, inference, intervals, the lasso, --positive and sgd are for coefficients, not for "
        "--kernel\nhint: drop them, or use --splines or --fourier");
  }
  if (terms.kernel == "precomputed") options.objective.standardize = false;

  Table table(arguments.table, expected_names(arguments));
  const Roles roles = roles_in(table, arguments);
  std::vector<std::string> feature_names = table.names_of(roles.features);
  std::vector<std::string> target_names = table.names_of(roles.targets);
  std::vector<std::string> label_texts;
  io::ColumnRequest request = request_for(roles, arguments);
  request.label_texts = &label_texts;
  const Array cells = table.read(request);
  if (!table.layout().has_header && !arguments.table.no_header) {
    tell("note", fmt::format("line {} has numbers, so it is read as data; pass --header if it "
                             "has the names",
                             table.layout().first_line));
  }
  const Index numbers = cells.cols - std::ssize(roles.clusters) - std::ssize(roles.groups);
  if (ends_with_totals(cells.middle_cols(0, numbers))) {
    tell("warning", "the last row is the sum of the others\nhint: if it holds totals, remove it");
  }

  const Index features = std::ssize(roles.features);
  const Index targets = std::ssize(roles.targets);
  Data data{.x = cells.middle_cols(0, features), .y = cells.middle_cols(features, targets)};
  if (!roles.weights.empty()) data.weights = cells.middle_cols(features + targets, 1);
  options.execution = table.execution();
  terms.learn(table, roles.features, data, arguments.seed, options.objective);
  options.objective.penalty_factors =
      penalty_factors(arguments.factors, table, roles.features, options.objective);
  options.tuning.folds =
      arguments.validation.folds(cells.rows, cells.middle_cols(cells.cols - 1, 1), arguments.seed);
  if (arguments.classify) {
    return finish(arguments, classify(data, label_texts, target_names, options, arguments.balance),
                  std::move(feature_names));
  }
  std::optional<Path> path;
  if (!iterates && !is_kernel) path.emplace(data, options.objective, table.execution());
  if (max_norm) options.penalty = equivalent_penalties(*path, *max_norm);
  Outcome outcome =
      path                                   ? fit_and_assess(*path, options, cells.rows)
      : arguments.iterative.makes_one_pass() ? fit_in_one_pass(data, options, arguments.seed)
      : is_kernel ? fit_and_assess(data, terms.kernel_options(arguments.seed),
                                   arguments.iterative.added_to(options))
                  : arguments.iterative.fit_and_assess(data, options, table.execution());
  outcome.max_norm = max_norm;
  outcome.fit.model.feature_names = std::move(feature_names);
  outcome.fit.model.target_names = std::move(target_names);
  if (path) {
    outcome.tables =
        analyse(arguments.inference, *path, cells.middle_cols(numbers, std::ssize(roles.clusters)),
                outcome.fit.model);
  }

  if (arguments.pictures.wanted()) {
    const Model& model = outcome.fit.model;
    const Labels labels{std::filesystem::path(table.name()).filename(), term_names(model),
                        model.target_names};
    arguments.pictures.write(diagnose(*path, data, outcome.fit, labels, table.execution()));
  }
  if (const std::string& file = arguments.validation.held_out; !file.empty()) {
    write_held_out(file, *path, data, options, outcome.fit.model);
  }
  if (!arguments.output.empty()) {
    save(outcome.fit.model, outcome.tables.uncertainties, arguments.output);
  }
  print(arguments.json ? json_of(outcome)
                       : summary_of(outcome) + outcome.tables.text(outcome.fit.model));
  warn_about(outcome);
  outcome.tables.warn();
}

}  // namespace

void add_fit(Command& program) {
  const auto arguments = std::make_shared<FitArguments>();
  Command command = program.subcommand("fit", "Fit and tune a model on a table.", description,
                                       [arguments] { run(*arguments); });
  command.positional("FILE", arguments->table.file, "Delimited text, or - for standard input.");
  command.option("-o,--output", "MODEL", arguments->output, "Save the model to this file.");
  command.flag("--json", arguments->json, "Print everything as JSON, at full precision.");

  command.section("THE MODEL");
  command.option("--target", "COLUMN", arguments->targets,
                 "What to predict. Required; may be repeated.");
  command.require("--target");
  command.option("--features", "COLUMNS", arguments->features,
                 "What to predict from, as in a,b,c. Default: every other column.");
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
  arguments->table.declare(command);
}

}  // namespace ridgeback::cli
