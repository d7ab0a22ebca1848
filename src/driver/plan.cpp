#include "driver/plan.hpp"

#include <cmath>
#include <set>

#include "job/names.hpp"
#include "job/related_rows.hpp"
#include "job/solve.hpp"
#include "report/text.hpp"
#include "table/cells/meaning.hpp"
#include "table/cells/unicode.hpp"

namespace ridgeback::driver {
namespace {

Options options_of(const Spec& spec, const Caller& caller) {
  Options options{.objective = {.fit_intercept = !spec.no_intercept,
                                .standardize = !spec.no_standardize && spec.kernel != "precomputed",
                                .degree = static_cast<int>(spec.poly.value_or(1))},
                  .tuning = {.per_target = spec.per_target, .one_standard_error = spec.one_se},
                  .execution = execution_of(spec.input, caller),
                  .positive = spec.positive};
  Tuning& tuning = options.tuning;
  if (spec.select == "gcv") tuning.criterion = Criterion::gcv;
  if (spec.select == "evidence") tuning.criterion = Criterion::evidence;
  if (!spec.score.empty()) {
    tuning.score = static_cast<Score>(std::ranges::find(job::score_keys, spec.score) -
                                      job::score_keys.begin());
  }
  const Penalties given =
      spec.alpha.empty() ? Penalties::lambda(spec.lambda) : Penalties::alpha(spec.alpha);
  (given.values.size() == 1 ? options.penalty : tuning.grid) = given;
  if (spec.solver == "direct") options.solver = Solver::direct;
  if (spec.solver == "cg") options.solver = Solver::conjugate_gradients;
  // The coefficients' error is the residual times the condition number, and tables have large ones.
  if (spec.solver == "cg") options.iteration.tolerance = 1e-8;
  if (spec.tolerance) options.iteration.tolerance = *spec.tolerance;
  if (spec.max_iterations) options.iteration.max_steps = static_cast<int>(*spec.max_iterations);
  return options;
}

KernelOptions kernel_of(const Spec& spec, std::uint64_t seed) {
  using enum Kernel::Kind;
  const std::string& name = spec.kernel;
  KernelOptions options{.kernel = {name == "linear"      ? linear
                                   : name == "poly"      ? polynomial
                                   : name == "rbf"       ? rbf
                                   : name == "laplacian" ? laplacian
                                                         : precomputed},
                        .components = spec.components.value_or(0),
                        .seed = seed};
  if (spec.degree) options.kernel.degree = static_cast<int>(*spec.degree);
  if (spec.coef0) options.kernel.coef0 = *spec.coef0;
  options.tune_gamma = options.kernel.has_gamma() && spec.gamma.size() != 1;
  if (spec.gamma.size() == 1) options.kernel.gamma = spec.gamma[0];
  if (options.tune_gamma) options.gammas = spec.gamma;
  return options;
}

double bytes_for_folds(const Plan& plan, Index rows) {
  // Each fold lists every row, and the fit makes a few such lists more.
  const Index lists = std::min<Index>(plan.spec.folds.value_or(job::usual_folds), rows) + 6;
  return plan.has_folds() ? 8 * double(rows) * double(lists) : 0;
}

/// The most that any step of the fit asks for, as far as the table tells.
double peak_bytes(const Plan& plan, const table::Table& table, int threads) {
  constexpr double always_factored = 3000;
  const Spec& spec = plan.spec;
  const Index features =
      std::ssize(table::PlainTerms(table.schema(), table::Coding::every_level).names());
  const double terms = double(features) * plan.options.objective.degree;
  const bool needs_path = plan.wants_tables() || spec.intervals || spec.importance ||
                          !spec.influence.empty() || !spec.report.empty() || !spec.plot.empty();
  double most = bytes_for_folds(plan, table.rows());
  if (const auto& kernel = plan.method.kernel) {
    most = std::max(most, job::bytes_for_kernel(kernel->components, table.rows(), features));
  } else if (terms <= always_factored || needs_path) {
    most = std::max(most, job::bytes_to_factor(table, terms, threads));
  }
  const bool keeps_rows = plan.method.kernel || spec.classify || plan.has_map() || needs_path ||
                          plan.method.iterates(plan.options) || !spec.held_out.empty() ||
                          !spec.penalty_group.empty();
  const Index targets = std::max(table.targets().size(), table.targets()[0].levels.size());
  return std::max(most, keeps_rows ? job::bytes_for_rows(table, targets + 1) : 0);
}

}  // namespace

Plan plan_for(const Spec& spec, const Caller& caller) {
  Plan plan{.spec = spec,
            .caller = caller,
            .columns = {.targets = spec.target,
                        .features = spec.features,
                        .ignored = spec.input.ignore,
                        .categorical = spec.categorical,
                        .weights = spec.weights,
                        .cells = cells_of(spec.input, caller),
                        .memory = bytes_allowed(spec.input),
                        .keep_totals = spec.input.keep_totals},
            .options = options_of(spec, caller),
            .method = {.l1_ratios = spec.lasso ? std::vector{1.0} : spec.l1_ratio,
                       .is_one_pass = spec.solver == "sgd",
                       .has_one_penalty = spec.select == "loo",
                       .max_norm = spec.max_norm,
                       .seed = static_cast<std::uint64_t>(spec.seed.value_or(0))}};
  if (!spec.kernel.empty()) plan.method.kernel = kernel_of(spec, plan.method.seed);
  return plan;
}

table::Needs Plan::needs() const {
  // A precomputed kernel has a column for each row, and no other.
  const bool is_precomputed = spec.kernel == "precomputed";
  table::Needs needs{.has_classes = spec.classify, .keeps_constants = is_precomputed};
  needs.peak_bytes = std::bind_front(peak_bytes, *this);
  using enum table::Account::Reason;
  if (!spec.group.empty()) {
    needs.labels.push_back(
        {spec.group, "group", is_precomputed ? std::optional(groups) : std::nullopt, true});
  }
  if (!spec.time.empty())
    needs.labels.push_back({.column = spec.time, .option = "time", .is_time = true});
  if (!spec.cluster.empty()) needs.labels.push_back({spec.cluster, "cluster", clusters});
  return needs;
}

Folds Plan::folds(const job::TableJob& job) const {
  const table::Table& table = *job.table;
  const Index count = spec.folds.value_or(job::usual_folds);
  table.require_memory(bytes_for_folds(*this, table.rows()), "listing the rows of the folds",
                       "tune by leave-one-out, which needs none");
  const Eigen::VectorXd values = !spec.group.empty() || !spec.time.empty()
                                     ? Eigen::VectorXd(table.labels(0).to_eigen())
                                 : follows_time() ? job::dates_against_order(table)
                                                  : Eigen::VectorXd();
  return job.folds_of_distinct([&](const std::vector<Index>& rows) {
    if (values.size() == 0) {
      if (follows_time()) return Folds::time_ordered(std::ssize(rows), count);
      return spec.fold_order == "blocked" ? Folds::blocked(std::ssize(rows), count)
                                          : Folds::shuffled(std::ssize(rows), count, method.seed);
    }
    const Eigen::VectorXd own = values(rows);
    if (follows_time()) return Folds::by_time({own.begin(), own.end()}, count);
    const std::vector<Index> labels(own.begin(), own.end());
    const Index groups = std::ssize(std::set(labels.begin(), labels.end()));
    if (groups < 2) {
      throw InvalidInput("the column of --group has one label, and folds need two groups or more",
                         "\nhint: drop --group");
    }
    return Folds::grouped(labels, spec.folds ? count : std::min(count, groups));
  });
}

CellOptions cells_of(const InputSpec& input, const Caller& caller) {
  CellOptions options{.na = input.na, .names_flags = caller.names_flags};
  if (input.missing == "drop") options.missing = Missing::drop;
  if (input.missing == "error") options.missing = Missing::error;
  if (!input.date_order.empty()) options.day_first = input.date_order == "dmy";
  for (const std::string& argument : input.read) {
    const std::size_t sign = argument.rfind('=');
    if (sign == argument.npos || sign == 0) {
      throw InvalidInput("--read is ", report::quote(argument),
                         "\nhint: give a column and a way to read it, as in ",
                         table::read_option(options, "price", "number"));
    }
    options.read[argument.substr(0, sign)] = argument.substr(sign + 1);
  }
  return options;
}

Execution execution_of(const InputSpec& input, const Caller& caller) {
  return {.threads = static_cast<int>(input.threads.value_or(0)),
          .device = input.device == "cuda" ? Device::cuda : Device::cpu,
          .interrupted = caller.interrupted,
          .progress = caller.progress};
}

Index bytes_allowed(const InputSpec& input) {
  const std::string& memory = input.memory;
  if (memory.empty()) return 0;
  std::string text = table::folded(memory);
  if (text.ends_with('b')) text.pop_back();
  const bool is_binary = text.ends_with('i');
  if (is_binary) text.pop_back();
  const std::size_t power = text.empty() ? 0 : std::string_view("kmgt").find(text.back()) + 1;
  if (power > 0) text.pop_back();
  if (text.ends_with(' ')) text.pop_back();
  const double bytes =
      table::plain_number(text).value_or(0) * std::pow(is_binary ? 1024 : 1000, power);
  if (bytes >= 1 && bytes < 1e18) return static_cast<Index>(bytes);
  throw InvalidInput("--memory is ", report::quote(memory),
                     "\nhint: give a size such as 300MB or 2GiB");
}

std::vector<std::string> names_in(const TableOptions& columns) {
  std::vector<std::string> names;
  for (const auto& list :
       {{columns.weights}, columns.targets, columns.features, columns.ignored, columns.categorical})
    std::ranges::move(table::names_among(list), std::back_inserter(names));
  return names;
}

}  // namespace ridgeback::driver
