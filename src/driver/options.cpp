// Every option is declared here, once.

#include <algorithm>
#include <limits>

#include "job/names.hpp"
#include "ridgeback/spec.hpp"

namespace ridgeback {
namespace {

constexpr std::int64_t most_of_int = std::numeric_limits<int>::max();

/// Collects options under the heading that was named last.
class Declarations {
 public:
  void section(std::string_view title) { section_ = title; }
  void flag(std::string_view name, bool& field, std::string_view help) {
    all.push_back({.name = name, .field = &field, .help = help, .section = section_});
  }
  void value(std::string_view name, std::string_view placeholder, auto& field,
             std::string_view help) {
    all.push_back({name, &field, placeholder, help, {}, 0, 0, section_});
  }
  void count(std::string_view name, std::string_view placeholder,
             std::optional<std::int64_t>& field, std::int64_t least, std::int64_t most,
             std::string_view help) {
    all.push_back({name, &field, placeholder, help, {}, least, most, section_});
  }
  void choice(std::string_view name, std::string& field, std::vector<std::string> choices,
              std::string_view help) {
    all.push_back({name, &field, "", help, std::move(choices), 0, 0, section_});
  }

  std::vector<Option> all;

 private:
  std::string_view section_ = "Options";
};

/// A command that fits may drop rows.
void declare_input(Declarations& add, InputSpec& input, bool fits) {
  add.section("Reading the table");
  add.value("ignore", "COLUMN", input.ignore, "Leave a column out. May be repeated.");
  add.value("na", "VALUE", input.na,
            "Another spelling of a missing value; a number matches by value. May be repeated.");
  add.value("read", "COLUMN=HOW", input.read,
            "Read a column as number, amount (a dash is 0), decimal-point, decimal-comma, "
            "duration, mm:ss, text, date, or by a pattern such as %d/%m/%y. May be repeated.");
  add.choice("missing", input.missing,
             fits ? std::vector<std::string>{"fill", "drop", "error"}
                  : std::vector<std::string>{"fill", "error"},
             "For a row that lacks a feature. Default: fill a number with its column's mean, and "
             "take a missing category as a level.");
  if (fits) add.flag("keep-totals", input.keep_totals, "Fit the rows that sum up others too.");
  add.choice("date-order", input.date_order, {"dmy", "mdy"},
             "Of dates such as 01/02/2024, if no cell settles it.");
  add.value("delimiter", "CHAR", input.delimiter,
            "What separates cells, such as ; or tab or space. Default: as found.");
  add.choice("decimal", input.decimal, {".", ","}, "The decimal mark. Default: as found.");
  add.flag("header", input.header, "The first row has names, even if they look like numbers.");
  add.flag("no-header", input.no_header, "The first row is data.");
  add.count("skip", "N", input.skip, 0, most_of_int,
            "The table starts below N lines. Default: titles are passed over.");
  add.count("last-line", "N", input.last_line, 1, most_of_int,
            "The table ends on line N, as above a second table. Default: the last.");
  add.value("encoding", "NAME", input.encoding, "Such as windows-1252 or utf-16. Default: utf-8.");
  add.value("sheet", "NAME", input.sheet, "Of a workbook, or its number. Default: the first.");
  add.value("format", "NAME", input.format,
            "csv, parquet, feather, xlsx, ods, npy or svmlight. Default: as found.");
  add.section("Options");
  add.count("threads", "N", input.threads, 0, 1024, "Default: every core.");
  add.choice("device", input.device, {"cpu", "cuda"}, "Where to compute. Default: cpu.");
  add.value("memory", "SIZE", input.memory,
            fits ? "Stay under this much, such as 300MB, by reading the data again for each pass. "
                   "Default: three quarters of the machine's or the container's."
                 : "Use no more threads than fit in this much, such as 100MB.");
}

void declare_columns(Declarations& add, Spec& spec) {
  add.value("features", "COLUMNS", spec.features,
            "What to predict from, as in a,b,c. Default: every other column.");
  add.value("categorical", "COLUMNS", spec.categorical,
            "Take these columns as levels, whatever they hold, with an indicator for each.");
  add.value("weights", "COLUMN", spec.weights, "Each row's weight, 0 or more.");
}

void declare_model(Declarations& add, Spec& spec) {
  add.section("The model");
  add.value("target", "COLUMN", spec.target,
            "What to predict, or a file with a row of targets for each row. May be repeated. A "
            "formula, svmlight or a summary names it.");
  add.flag("auto", spec.automatic,
           "Find the target's transform, curves, codes, cycles and pairs, and give the formula.");
  add.value("formula", "TEXT", spec.formula,
            "The target and the terms, as in \"log(price) ~ s(area) + C(zip) + a*b\". Unless a "
            "penalty is given, each term gets its own.");
  declare_columns(add, spec);
  add.flag("classify", spec.classify,
           "The target holds labels, as text or whole numbers; or several hold 0 and 1.");
  add.flag("balance", spec.balance, "Weigh each class by the inverse of its size.");
  add.count("poly", "N", spec.poly, 1, 100, "Use powers 1 to N of each feature.");
  add.flag("no-intercept", spec.no_intercept, "Fit through the origin.");
  add.flag("no-standardize", spec.no_standardize,
           "Penalise coefficients in the columns' own units.");
  add.count("seed", "N", spec.seed, 0, std::numeric_limits<std::int64_t>::max(),
            "For all that is drawn at random. Default: 0.");
}

void declare_curves(Declarations& add, Spec& spec) {
  add.section("Curves");
  add.value(
      "splines", "COLUMNS", spec.splines,
      "A smooth curve of each, constant beyond the data. Here and in the next two, the word all is "
      "every column of numbers.");
  add.count("knots", "N", spec.knots, 2, 10'000, "Of the splines, at quantiles. Default: 5.");
  add.value("interactions", "COLUMNS", spec.interactions, "All their products up to --degree.");
  add.value("fourier", "COLUMNS", spec.fourier, "A smooth surface of them, by random cosines.");
  add.choice("kernel", spec.kernel, {"laplacian", "linear", "poly", "precomputed", "rbf"},
             "Kernel ridge. Without --components it takes 40 bytes times the rows squared.");
  add.value("gamma", "VALUES", spec.gamma,
            "The inverse bandwidth of --kernel or --fourier. For a kernel, several are a grid, and "
            "the default is to search.");
  add.count("degree", "N", spec.degree, 1, 100,
            "Of --interactions (default: 2) or --kernel poly (3).");
  add.value("coef0", "VALUE", spec.coef0, "The constant of --kernel poly. Default: 1.");
  add.count("components", "N", spec.components, 1, most_of_int,
            "Approximate the kernel on N random rows, or take N cosines (default: 100).");
}

void declare_penalty(Declarations& add, Spec& spec) {
  add.section("The penalty");
  add.value("lambda", "VALUES", spec.lambda,
            "The penalty beside the mean squared error; 0 is least squares. Several, as in "
            "0.1,1,10, are a grid to choose from. Default: search the whole range.");
  add.value("alpha", "VALUES", spec.alpha,
            "The same in scikit-learn's unit: lambda times the total weight.");
  add.value("penalty-factor", "COLUMNS=F", spec.penalty_factor,
            "Multiply these columns' penalty by F; 0 leaves them free. May be repeated.");
  add.value(
      "penalty-group", "COLUMNS", spec.penalty_group,
      "Give these columns a penalty of their own, chosen by the evidence. May be repeated; the "
      "other columns are one more group.");
  add.value("max-norm", "D", spec.max_norm,
            "Bound the coefficients' norm instead, and report the equivalent penalty.");
  add.choice("select", spec.select, {"loo", "gcv", "evidence"},
             "How to choose. Default: loo, exact leave-one-out.");
  add.flag("one-se", spec.one_se,
           "Take the largest penalty within one standard error of the best.");
  add.flag("per-target", spec.per_target, "Choose a penalty for each target.");
  add.flag("fit-only", spec.fit_only,
           "With a given penalty: save the time of finding the held-out error.");
}

void declare_validation(Declarations& add, Spec& spec) {
  add.section("Validation");
  add.count(
      "folds", "K", spec.folds, 2, most_of_int,
      "Judge on K folds in place of leave-one-out. Default with the next three: 5, or one for "
      "each of fewer groups.");
  add.choice("fold-order", spec.fold_order, {"shuffled", "blocked", "time"},
             "Rows dealt at random by --seed (the default), runs of neighbouring rows, or each run "
             "predicted from the rows above it, or from those of earlier dates.");
  add.value("time", "COLUMN", spec.time,
            "Tune and judge for later rows: each fold is predicted from the rows with earlier "
            "dates or smaller numbers in this column.");
  add.value("group", "COLUMN", spec.group,
            "Keep rows with the same label in the same fold. The column stays in the model, as a "
            "category, unless it is given to --ignore.");
  add.choice("score", spec.score, {job::score_keys.begin(), job::score_keys.end()},
             "What to judge by. Default: mse. Accuracy is for --classify.");
  add.value("held-out", "CSV", spec.held_out,
            "Write each row's prediction by the model fitted without it to this file.");
}

void declare_iterations(Declarations& add, Spec& spec) {
  add.section("The lasso and other iterations, judged on folds");
  add.flag("lasso", spec.lasso,
           "Penalise absolute values, which sets some coefficients to 0. Here alpha is half of "
           "lambda.");
  add.value("l1-ratio", "VALUES", spec.l1_ratio,
            "The elastic net: the lasso's share of the penalty, 0 to 1. Several are a grid.");
  add.flag("positive", spec.positive, "Allow no negative coefficient.");
  add.choice("solver", spec.solver, {"direct", "cg", "sgd"},
             "For ridge: factor, the default, or run conjugate gradients. sgd makes one pass of "
             "averaged stochastic gradients, with no penalty.");
  add.value(
      "tolerance", "VALUE", spec.tolerance,
      "The relative duality gap or residual to reach. Default: 1e-4, or 1e-8 for --solver cg.");
  add.count("max-iterations", "N", spec.max_iterations, 1, most_of_int,
            "Default: 1,000 for the lasso, else 10,000.");
}

void declare_outputs(Declarations& add, Spec& spec) {
  add.section("Pictures");
  add.value("report", "FILE.html", spec.report,
            "Write every chart to one page that opens offline.");
  add.value("plot", "FILE.svg", spec.plot, "Write one chart, fit for a paper.");
  add.value("chart", "NAME", spec.chart,
            "Which chart --plot writes. One of validation (the default), risk, coefficients, "
            "shrinkage, residuals, influence, importance and more-rows.");
  add.section("Inference");
  add.flag("inference", spec.inference,
           "Add standard errors, tests and intervals. The model stays the same; for that of least "
           "squares, add --lambda 0.");
  add.value("cov", "KIND", spec.cov,
            "The errors: classical (the default), HC0, HC1, HC2, HC3 or cluster.");
  add.value("cluster", "COLUMN", spec.cluster, "Cluster the errors by this column's labels.");
  add.choice("weights-are", spec.weights_are, {"precisions", "counts"},
             "What --weights mean. Default: precisions.");
  add.value("level", "P", spec.level, "Of the intervals. Default: 0.95.");
  add.value("influence", "CSV", spec.influence,
            "Write each row's leverage and Cook's distance to this file.");
  add.flag("importance", spec.importance,
           "Add how far the held-out error rises if each column is dropped and the rest refitted.");
  add.flag("intervals", spec.intervals, "Save with the model what predict --interval needs.");
}

}  // namespace

bool Option::is_given() const {
  return std::visit(
      [](const auto* value) {
        if constexpr (requires { value->empty(); }) {
          return !value->empty();
        } else {
          return static_cast<bool>(*value);
        }
      },
      field);
}

std::string Option::keyword() const {
  std::string word(name);
  std::ranges::replace(word, '-', '_');
  return word == "lambda" ? "lambda_" : word;  // Python reserves the bare word.
}

std::vector<Option> fit_options(Spec& spec) {
  Declarations add;
  add.value("output", "MODEL", spec.output, "Save the model to this file.");
  for (const auto declare : {declare_model, declare_curves, declare_penalty, declare_validation,
                             declare_iterations, declare_outputs})
    declare(add, spec);
  declare_input(add, spec.input, true);
  return std::move(add.all);
}

std::vector<Option> summarize_options(Spec& spec) {
  Declarations add;
  add.value("output", "SUMMARY", spec.output, "The file to write. Required.");
  add.section("The columns, as for fit");
  add.value("target", "COLUMN", spec.target, "Required; may be repeated.");
  declare_columns(add, spec);
  declare_input(add, spec.input, true);
  return std::move(add.all);
}

std::vector<Option> predict_options(Query& query) {
  Declarations add;
  add.value("output", "FILE", query.output,
            "CSV, or an array if it ends in .npy. Default: standard output.");
  add.value("keep", "COLUMNS", query.keep,
            "Carry these columns along, in front of the predictions.");
  add.flag("probabilities", query.probabilities, "For a classifier: add each class's probability.");
  add.flag("explain", query.explain,
           "Add a baseline and each term's share, which add up to the prediction.");
  add.section("Intervals");
  add.choice("interval", query.interval, {"classical", "bayesian", "jackknife"},
             "Add each prediction's interval. A saved model needs to be from fit --intervals.");
  add.value("level", "P", query.level, "Its coverage. Default: 0.95.");
  add.flag("mean", query.mean, "For the row's expected value, without its noise.");
  add.value("weights", "COLUMN", query.weights,
            "The new rows' precisions. Default: the training rows' median.");
  declare_input(add, query.input, false);
  return std::move(add.all);
}

std::vector<Option> score_options(Query& query) {
  Declarations add;
  add.value(
      "target", "COLUMN", query.target,
      "The true values, or a file of them. Default: the column that the model was fitted to.");
  add.value("weights", "COLUMN", query.weights, "Each row's weight, 0 or more.");
  declare_input(add, query.input, false);
  return std::move(add.all);
}

}  // namespace ridgeback
