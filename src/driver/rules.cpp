#include "driver/rules.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/inference.hpp"

namespace ridgeback {
namespace {

using driver::DataKind;
using report::join;

/// The rules are on facts: "--folds" if that is given, also "--solver cg" for a choice, and a few
/// in words.
using Facts = std::vector<std::string_view>;

Facts operator+(Facts first, const Facts& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Any of `these` has no effect without one of `those`.
struct Need {
  Facts these, those;
};

const Facts descent{"--lasso", "--l1-ratio", "--positive"};
const Facts by_spectrum{"--select gcv", "--select evidence"};
const Facts folds{"--folds", "--fold-order", "--group", "--time"};
const Facts other_scores{"--score mae", "--score r2", "--score correlation", "--score accuracy"};
const Facts choosers = by_spectrum + Facts{"--one-se", "--per-target"};
const Facts maps{"--splines", "--interactions", "--fourier"};
const Facts tests{"--inference", "--cov", "--cluster", "--level"};
const Facts charts{"--report", "--plot"};
const Facts analyses = tests + charts + Facts{"--influence", "--intervals", "--importance"};

const std::vector<Conflict> input_conflicts{
    {{"--header"}, {"--no-header"}, "the first row is one or the other"},
    {{"a data frame"},
     {"--delimiter", "--decimal", "--header", "--no-header", "--skip", "--last-line", "--encoding",
      "--sheet", "--format"},
     "that option is for reading a file"}};

std::vector<Conflict> fit_conflicts() {
  std::vector<Conflict> all{
      // Two ways to say one thing.
      {{"--lambda"}, {"--alpha"}, "they are one penalty in two units"},
      {{"--lasso"}, {"--l1-ratio"}, "the lasso is the elastic net with a ratio of 1"},
      {{"--group"}, {"--fold-order", "--time"}, "each says how the rows are dealt into folds"},
      {{"--time"},
       {"--fold-order shuffled", "--fold-order blocked"},
       "each says how the rows are dealt into folds"},
      {{"--auto"}, {"--formula"}, "the first finds a formula, and the second gives one"},
      {{"--formula", "--auto"},
       maps + Facts{"--poly", "--kernel"},
       "a formula sets the terms, and has its own curves, powers and products"},
      {{"--kernel"}, maps + Facts{"--poly"}, "a kernel takes the place of other terms"},
      {{"--cluster"}, {"another kind of --cov"}, "each says how the errors are found"},
      // The penalty.
      {{"one value of --lambda", "one value of --alpha"},
       {"--select", "--one-se", "--per-target"},
       "it leaves nothing to choose"},
      {{"--max-norm"}, Facts{"--lambda", "--alpha"} + choosers, "the bound sets the penalty"},
      {{"--solver sgd"},
       Facts{"--lambda", "--alpha", "--max-norm", "--penalty-factor"} + choosers,
       "one pass has no penalty to give or to choose"},
      {{"--solver sgd"}, {"--tolerance", "--max-iterations"}, "it makes one pass and stops"},
      {{"--solver cg"}, {"a --penalty-factor of 0"}, "it works in the metric of the penalty"},
      {{"--solver"}, descent, "coordinate descent is the one solver for that"},
      {{"--max-norm"},
       descent + Facts{"--solver cg"},
       "the bound's penalty is found from the spectrum of ridge's terms"},
      {{"--max-norm"}, {"a search for --gamma"}, "each gamma has a norm of its own, so give one"},
      {{"--penalty-group"},
       descent + Facts{"--lambda", "--alpha", "--select loo", "--select gcv", "--one-se",
                       "--max-norm", "--solver cg", "--solver sgd", "--device cuda"},
       "the groups' penalties are chosen by ridge's evidence, on the processor"},
      {{"--classify"},
       {"--per-target", "--max-norm"},
       "the classes' scores are compared with each other, so they share one penalty"},
      {{"--kernel"},
       descent + Facts{"--solver sgd", "--penalty-factor", "--penalty-group"},
       "a kernel's penalty is on its function, and not on coefficients of columns"},
      {{"--auto"},
       descent +
           Facts{"--solver cg", "--solver sgd", "--max-norm", "--lambda", "--alpha", "--select gcv",
                 "--one-se", "--penalty-factor", "--penalty-group", "--no-intercept",
                 "--no-standardize", "--device cuda"} +
           other_scores,
       "the search chooses the penalties and scales itself, on the processor; the formula that it "
       "finds takes any of them"},
      // Validation.
      {by_spectrum, folds + other_scores, "GCV and the evidence hold out no rows"},
      {{"--select loo"}, folds + Facts{"--auto"}, "each says how rows are held out"},
      {by_spectrum + Facts{"--select loo"}, descent + Facts{"--solver cg"},
       "an iteration has no spectrum, and is tuned on folds"},
      {{"--score correlation without folds"},
       {"--one-se"},
       "a correlation has a standard error only across folds"},
      {{"--fit-only"},
       folds + analyses +
           Facts{"--score", "--held-out", "--auto", "--formula", "--classify", "--max-norm",
                 "several values of --l1-ratio", "a search for --gamma"},
       "it tunes and judges nothing"},
      {{"--fourier"}, {"several values of --gamma"}, "only a kernel chooses among them"},
      // Analyses.
      {analyses, descent + Facts{"--solver sgd"},
       "errors, intervals and charts are for estimates that are linear in the target, as ridge's "
       "are"},
      {analyses, {"--kernel"}, "errors, intervals and charts are for coefficients of terms"},
      {analyses, {"--classify"}, "errors, intervals and charts are for regression"},
      {analyses, {"--penalty-group with --per-target"}, "each target then has a design of its own"},
      {charts, other_scores, "the charts show squared errors"},
      {tests,
       {"--auto"},
       "tests of terms that were chosen on the same rows would be far too hopeful; test the "
       "formula that it finds on other rows"}};
  all.insert(all.end(), input_conflicts.begin(), input_conflicts.end());
  return all;
}

std::vector<Need> fit_needs() {
  return {{{"--balance", "--score accuracy"}, {"--classify"}},
          {{"--knots"}, {"--splines"}},
          {{"--degree"}, {"--interactions", "--kernel poly"}},
          {{"--coef0"}, {"--kernel poly"}},
          {{"--components"}, {"--kernel", "--fourier"}},
          {{"--gamma"}, {"--fourier", "--kernel rbf", "--kernel laplacian", "--kernel poly"}},
          {{"--tolerance", "--max-iterations"}, descent + Facts{"--solver cg"}},
          {{"--fit-only"}, {"one value of --lambda", "one value of --alpha", "--solver sgd"}},
          {{"--weights-are"}, {"--weights"}},
          {{"--cov cluster"}, {"--cluster"}},
          {{"--chart"}, {"--plot"}}};
}

const Facts for_summaries{"--output",     "--target",        "--no-intercept", "--no-standardize",
                          "--lambda",     "--alpha",         "--select",       "--one-se",
                          "--per-target", "--threads",       "--lasso",        "--l1-ratio",
                          "--tolerance",  "--max-iterations"};

void check_value(const Option& option) {
  const std::string flag = join("--", option.name);
  const auto check_number = [&](double value) {
    if (!std::isfinite(value))
      throw InvalidInput(flag, " is ", value, "\nhint: give a finite number");
  };
  if (const auto* text = std::get_if<std::string*>(&option.field)) {
    if (option.choices.empty() || std::ranges::count(option.choices, **text) > 0) return;
    std::vector<std::string> choices;
    std::ranges::transform(option.choices, std::back_inserter(choices), report::quote);
    throw InvalidInput(flag, " is ", report::quote(**text), "\nhint: give one of ",
                       report::listed(choices));
  }
  if (const auto* count = std::get_if<std::optional<std::int64_t>*>(&option.field)) {
    const std::int64_t value = (*count)->value();
    if (value >= option.least && value <= option.most) return;
    throw InvalidInput(flag, " is ", value, "\nhint: give a whole number from ", option.least,
                       " to ", option.most);
  }
  if (const auto* number = std::get_if<std::optional<double>*>(&option.field))
    check_number((*number)->value());
  if (const auto* list = std::get_if<std::vector<double>*>(&option.field))
    std::ranges::for_each(**list, check_number);
}

class Given {
 public:
  /// Checks each value too.
  Given(const std::vector<Option>& options, DataKind data) {
    add(data == DataKind::frame, "a data frame");
    for (const Option& option : options) {
      if (!option.is_given()) continue;
      check_value(option);
      const std::string& flag = flags.emplace_back(join("--", option.name));
      facts_.insert(flag);
      if (const auto* text = std::get_if<std::string*>(&option.field))
        facts_.insert(join(flag, " ", **text));
      if (const auto* list = std::get_if<std::vector<double>*>(&option.field))
        facts_.insert(join((*list)->size() == 1 ? "one value of " : "several values of ", flag));
    }
  }

  void add(bool holds, const char* fact) {
    if (holds) facts_.insert(fact);
  }
  void forget(const char* fact) { facts_.erase(fact); }
  /// Empty if none of them holds.
  [[nodiscard]] std::string_view first_of(const Facts& some) const {
    const auto found = std::ranges::find_if(some, [&](auto fact) { return facts_.contains(fact); });
    return found == some.end() ? std::string_view() : *found;
  }

  void require(const std::vector<Conflict>& conflicts, const std::vector<Need>& needs) const {
    for (const auto& [these, those, reason] : conflicts) {
      const std::string_view one = first_of(these), other = first_of(those);
      if (one.empty() || other.empty()) continue;
      const bool is_later = one == later.flag || other == later.flag;
      throw InvalidInput(
          join(named(one), " does not go with ", named(other), ": ", reason),
          "\nhint: ", is_later ? "fit again without that option" : "drop one of them");
    }
    for (const auto& [these, those] : needs) {
      if (first_of(these).empty() || !first_of(those).empty()) continue;
      std::string ways;
      for (const std::string_view way : those)
        report::append(ways, ways.empty() ? "" : " or ", way);
      throw InvalidInput(join(first_of(these), " has no effect without ", ways),
                         "\nhint: add that, or drop it");
    }
  }

  [[nodiscard]] std::string_view named(std::string_view fact) const {
    return fact == later.flag ? later.words : fact;
  }

  std::vector<std::string> flags;
  driver::LaterRequest later;

 private:
  std::set<std::string, std::less<>> facts_;
};

bool is_zero_factor(const std::string& argument) {
  return table::plain_number(argument.substr(argument.rfind('=') + 1)) == 0;
}

void check_level(const std::optional<double>& level) {
  if (!level || (*level > 0 && *level < 1)) return;
  throw InvalidInput("--level takes one probability between 0 and 1\nhint: for 95%, give 0.95");
}

/// Refuses an option that was given and is none of the command's.
void require_among(const std::vector<Option>& all, const std::vector<Option>& own,
                   const char* command) {
  for (const Option& option : all) {
    if (option.is_given() && std::ranges::count(own, option.name, &Option::name) == 0)
      throw InvalidInput(join("--", option.name, " is no option of ", command), "\nhint: drop it");
  }
}

void require_rows(DataKind data, const char* command) {
  if (data != DataKind::summary) return;
  throw InvalidInput(
      command, " reads tables, and was given a summary\nhint: a summary is for merge ", "and fit");
}

}  // namespace

const std::vector<Conflict>& conflicts() {
  static const std::vector<Conflict> all = fit_conflicts();
  return all;
}

void driver::check_fit(Spec spec, DataKind data, LaterRequest later) {
  if (!spec.cov.empty()) spec.cov = name_of(covariance_named(spec.cov));
  Given given(fit_options(spec), data);
  given.later = later;
  for (const auto& [flag, values] : {std::pair{"--lambda", spec.lambda}, {"--alpha", spec.alpha}}) {
    for (const double value : values) {
      if (value < 0) throw InvalidInput(flag, " is ", value, "\nhint: give a penalty of 0 or more");
    }
  }
  if (spec.max_norm && *spec.max_norm <= 0)
    throw InvalidInput("--max-norm takes one value, above 0");
  check_level(spec.level);
  for (const std::string& flag :
       data == DataKind::summary ? given.flags : decltype(given.flags)()) {
    if (std::ranges::count(for_summaries, flag) > 0) continue;
    throw InvalidInput(std::string(given.named(flag)),
                       " does not go with a summary or with Dask, where only sums ",
                       "of the rows are kept\nhint: drop it, or fit the rows themselves; options ",
                       "that choose and read columns go to summarize");
  }
  if (data == DataKind::summary && spec.select == "loo") {
    throw InvalidInput("leave-one-out needs the rows, which a summary does not have\nhint: give ",
                       "--select gcv or evidence, or fit the files themselves");
  }
  // GCV is what tunes a summary's lasso.
  if (data == DataKind::summary && spec.select == "gcv") given.forget("--select gcv");
  const bool iterates = !given.first_of(descent + Facts{"--solver cg"}).empty();
  given.add(spec.score == "correlation" && given.first_of(folds).empty() && !iterates,
            "--score correlation without folds");
  given.add(spec.gamma.size() != 1 &&
                !given.first_of({"--kernel rbf", "--kernel laplacian", "--kernel poly"}).empty(),
            "a search for --gamma");
  given.add(std::ranges::any_of(spec.penalty_factor, is_zero_factor), "a --penalty-factor of 0");
  given.add(!spec.cov.empty() && spec.cov != "cluster", "another kind of --cov");
  given.add(!spec.penalty_group.empty() && spec.per_target, "--penalty-group with --per-target");
  given.require(conflicts(), fit_needs());
  if (!spec.kernel.empty() && spec.solver == "cg" && !spec.components) {
    throw InvalidInput("--solver cg runs on an approximation of the --kernel\nhint: it needs ",
                       "--components; add that, or drop --solver");
  }
}

void driver::check_summarize(Spec spec, DataKind data) {
  require_rows(data, "summarize");
  require_among(fit_options(spec), summarize_options(spec), "summarize");
  Given(summarize_options(spec), data).require(input_conflicts, {});
}

void driver::check_predict(Query query, DataKind data) {
  require_rows(data, "predict");
  require_among(score_options(query), predict_options(query), "predict");
  const Given given(predict_options(query), data);
  check_level(query.level);
  given.require(input_conflicts, {});
  given.require({{{"--mean"}, {"--weights"}, "a row's expected value has no noise to weigh"},
                 {{"--explain"}, {"--interval"}, "a term's share has no interval"}},
                {{{"--level", "--mean", "--weights"}, {"--interval"}}});
}

void driver::check_score(Query query, DataKind data) {
  require_rows(data, "score");
  require_among(predict_options(query), score_options(query), "score");
  Given(score_options(query), data).require(input_conflicts, {});
}

}  // namespace ridgeback
