#include "driver/terms.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "report/text.hpp"
#include "table/cells/meaning.hpp"
#include "terms/formula/basis/layout.hpp"
#include "terms/maps/basis.hpp"

namespace ridgeback::driver {
namespace {

/// The schema's columns that the arguments name. Throws InvalidInput for one that is no feature.
std::vector<Index> columns_named(const job::TableJob& job,
                                 const std::vector<std::string>& arguments, const char* flag) {
  const table::Source& source = job.table->source();
  const std::vector<table::Column>& columns = job.encoding->schema.columns;
  std::map<std::string_view, Index> places;
  for (const table::Column& column : columns) places.emplace(column.name, &column - columns.data());
  std::vector<Index> found;
  for (const Index position : table::Names(source).select(arguments, flag)) {
    const std::string& name = source.headings()[position].name;
    if (!places.contains(name)) {
      throw InvalidInput(flag, " names column ", report::quote(name),
                         ", which is not a feature\nhint: name a column that is predicted from");
    }
    found.push_back(places.at(name));
  }
  return found;
}

void learn_map(const Plan& plan, job::TableJob& job) {
  const Spec& spec = plan.spec;
  Objective& objective = job.options.objective;
  const Index numbers = job.encoding->terms->first_unscaled(), features = job.data.x.cols;
  if (!plan.has_map() && (objective.degree == 1 || numbers == features)) return;
  std::vector<Expansion> expansions;
  std::vector<bool> named(numbers);
  const auto add = [&](const std::vector<std::string>& given, const char* flag, const auto& kind) {
    if (given.empty()) return;
    std::vector<Index>& columns = expansions.emplace_back(Expansion{kind}).columns;
    if (given == std::vector<std::string>{"all"} && !table::Names(job.table->source()).has("all")) {
      if (numbers == 0) throw InvalidInput(flag, " needs a column of numbers\nhint: drop it");
      columns.resize(numbers);
      std::iota(columns.begin(), columns.end(), 0);
      named.assign(numbers, true);
      return;
    }
    const std::vector<Index>& origins = job.encoding->plain()->columns();
    for (const Index column : columns_named(job, given, flag)) {
      const Index feature = std::ranges::find(origins, column) - origins.begin();
      if (feature >= numbers || std::ranges::count(columns, feature) > 0) {
        throw InvalidInput(
            flag, " names column ", report::quote(job.encoding->schema.columns[column].name),
            feature < numbers ? " twice" : ", which does not hold numbers", "\nhint: leave it out");
      }
      columns.push_back(feature);
      named[feature] = true;
    }
  };
  add(spec.splines, "--splines", spec.knots ? Splines{int(*spec.knots)} : Splines{});
  add(spec.interactions, "--interactions",
      spec.degree ? Polynomial{int(*spec.degree)} : Polynomial{});
  Fourier waves{.seed = plan.method.seed, .standardize = objective.standardize};
  if (spec.components) waves.components = *spec.components;
  if (!spec.gamma.empty()) waves.gamma = spec.gamma[0];
  add(spec.fourier, "--fourier", waves);

  Expansion others{Polynomial{.degree = std::exchange(objective.degree, 1), .interactions = false}};
  for (Index feature = 0; feature < numbers; ++feature) {
    if (!named[feature]) others.columns.push_back(feature);
  }
  if (!others.columns.empty()) expansions.push_back(std::move(others));
  // An indicator is its own power.
  Expansion indicators{Polynomial{.degree = 1}, std::vector<Index>(features - numbers)};
  std::iota(indicators.columns.begin(), indicators.columns.end(), numbers);
  if (!indicators.columns.empty()) expansions.push_back(std::move(indicators));
  if (plan.has_map()) job.require_room_for_rows(1, "finding knots and scales");
  objective.map = FeatureMap::learn(job.data, expansions);
}

/// The map's features, or else the encoding's, that each term is made of.
std::vector<std::vector<Index>> features_of_terms(const job::TableJob& job) {
  const Objective& objective = job.options.objective;
  std::vector<std::vector<Index>> all;
  if (!objective.map) {
    for (Index j = 0; j < job.data.x.cols * objective.degree; ++j)
      all.push_back({j / objective.degree});
    return all;
  }
  for (const TermGroup& group : objective.map->groups()) {
    const auto basis = features::make_basis(group, linalg::plain_backend(Device::cpu));
    for (Index term = 0; term < basis->terms(); ++term) {
      all.emplace_back();
      for (Index j = 0; j < std::ssize(group.columns); ++j) {
        if (basis->reads(term, j)) all.back().push_back(group.columns[j]);
      }
    }
  }
  return all;
}

/// The schema's columns that each term is made of.
std::vector<std::vector<Index>> columns_of_terms(const job::TableJob& job) {
  std::vector<std::vector<Index>> all;
  if (const formula::FormulaTerms* terms = formula::terms_of(job.encoding.get())) {
    for (const formula::Part& part : terms->parts())
      all.insert(all.end(), part.block->width(), part.columns);
    all.resize(job.data.x.cols);
    return all;
  }
  all = features_of_terms(job);
  for (std::vector<Index>& features : all) {
    for (Index& feature : features) feature = job.encoding->plain()->columns()[feature];
  }
  return all;
}

/// One for each term, from arguments such as age,sex=0. A term of several columns takes the largest
/// of their factors.
Eigen::VectorXd penalty_factors(const std::vector<std::string>& arguments,
                                const job::TableJob& job) {
  Eigen::VectorXd of_columns = Eigen::VectorXd::Ones(std::ssize(job.encoding->schema.columns));
  for (const std::string& argument : arguments) {
    const std::size_t sign = argument.rfind('=');
    const double factor = table::plain_number(argument.substr(sign + 1)).value_or(-1);
    if (sign == std::string::npos || factor < 0) {
      throw InvalidInput("--penalty-factor is ", report::quote(argument),
                         "\nhint: give a column and a number of 0 or more, as in age=0");
    }
    of_columns(columns_named(job, {argument.substr(0, sign)}, "--penalty-factor"))
        .setConstant(factor);
  }
  Eigen::VectorXd factors(static_cast<Index>(job.terms()));
  for (Index j = 0; const std::vector<Index>& columns : columns_of_terms(job))
    factors[j++] = columns.empty() ? 1 : of_columns(columns).maxCoeff();
  return factors;
}

/// Each argument's columns are a group, and the other columns one more. Terms that cross some
/// groups are a group of their own.
Groups penalty_groups(const std::vector<std::string>& arguments, const job::TableJob& job) {
  const Index others = std::ssize(arguments);
  std::vector<Index> of_columns(job.encoding->schema.columns.size(), others);
  for (Index group = 0; group < others; ++group) {
    for (const Index column : columns_named(job, {arguments[group]}, "--penalty-group")) {
      if (std::exchange(of_columns[column], group) == others) continue;
      throw InvalidInput("--penalty-group names column ",
                         report::quote(job.encoding->schema.columns[column].name),
                         " twice\nhint: give each column to one group");
    }
  }
  std::vector<std::set<Index>> of_terms;
  for (const std::vector<Index>& columns : columns_of_terms(job)) {
    std::set<Index>& crossed = of_terms.emplace_back();
    for (const Index column : columns) crossed.insert(of_columns[column]);
    if (crossed.empty()) crossed.insert(others);
  }
  const std::set distinct(of_terms.begin(), of_terms.end());
  Groups groups;
  for (const std::set<Index>& crossed : distinct) {
    std::string& name = groups.names.emplace_back();
    for (const Index group : crossed)
      report::append(name, name.empty() ? "" : " × ",
                     group < others ? arguments[group] : "(others)");
  }
  for (const std::set<Index>& crossed : of_terms)
    groups.of_terms.push_back(std::distance(distinct.begin(), distinct.find(crossed)));
  return groups;
}

}  // namespace

void shape_terms(const Plan& plan, job::TableJob& job) {
  const Spec& spec = plan.spec;
  if (plan.has_map() || spec.poly) learn_map(plan, job);
  if (!spec.penalty_factor.empty())
    job.options.objective.penalty_factors = penalty_factors(spec.penalty_factor, job);
  if (!spec.penalty_group.empty())
    job.method.groups = {.groups = penalty_groups(spec.penalty_group, job)};
}

std::vector<job::ColumnTerms> terms_of_columns(const job::TableJob& job, const Model& model) {
  std::vector<job::ColumnTerms> all;
  for (std::string& name : column_names(model)) all.push_back({std::move(name)});
  for (Index term = 0;
       const auto& columns : model.encoding ? columns_of_terms(job) : features_of_terms(job)) {
    for (const Index column : columns) all[column].terms.push_back(term);
    ++term;
  }
  // Columns that have all their terms in common, as under random features, can only go together.
  std::map<std::vector<Index>, job::ColumnTerms*> firsts;
  for (job::ColumnTerms& column : all) {
    const auto [first, is_new] = firsts.try_emplace(column.terms, &column);
    if (is_new) continue;
    report::append(first->second->name, " with ", column.name);
    column.terms.clear();
  }
  std::erase_if(all, [](const job::ColumnTerms& column) { return column.terms.empty(); });
  return all;
}

}  // namespace ridgeback::driver
