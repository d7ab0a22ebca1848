#include "job/table_summary.hpp"

#include <map>

#include "report/text.hpp"
#include "summary/checks.hpp"
#include "summary/combine.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/numerals.hpp"
#include "table/judge/judge.hpp"
#include "table/no_rows.hpp"
#include "table/store/table.hpp"

namespace ridgeback::job {
namespace {

using engine::Combination;
using report::quote;
using table::Column;
using table::PartColumn;
using State = PartColumn::State;

/// Where a column's terms are; absent ones are constant, or follow from the others.
struct Places {
  const Column* column = nullptr;
  std::optional<Index> value, indicator;
  std::map<std::string_view, Index> levels;
};

std::map<std::string_view, Places> positions_of(const table::Schema& schema,
                                                const table::PlainTerms& terms) {
  std::map<std::string_view, Places> all;
  for (const Column& column : schema.columns) all[column.name].column = &column;
  for (Index term = 0; term < std::ssize(terms.columns()); ++term) {
    const Index j = terms.columns()[term];
    const Column& column = schema.columns[j];
    Places& places = all[column.name];
    if (column.is_category()) {
      places.levels.emplace(column.levels[places.levels.size() + terms.has_reference(j)], term);
    } else {
      (term < terms.first_unscaled() ? places.value : places.indicator) = term;
    }
  }
  return all;
}

/// The column filled with `mean`, from the same filled with its own.
Combination refilled(const Places& from, double mean) {
  if (from.column == nullptr) return {.constant = mean};
  Combination result =
      from.value ? Combination{{{*from.value}}} : Combination{{}, from.column->mean};
  if (from.indicator)
    result.summands.push_back({*from.indicator, linalg::exact_sum(mean, -from.column->mean)});
  return result;
}

Combination missing_indicator(const Places& from) {
  if (from.indicator) return {{{*from.indicator}}};
  return {.constant = double(from.column == nullptr)};
}

Combination level_indicator(const Places& from, std::string_view level) {
  if (from.column == nullptr) return {.constant = double(level.empty())};
  if (const auto found = from.levels.find(level); found != from.levels.end())
    return {{{found->second}}};
  if (level != from.column->levels[0] || from.column->shares[0] == 0) return {};
  Combination rest{.constant = 1};
  for (const auto& other : from.levels) rest.summands.push_back({other.second, {-1}});
  return rest;
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... cause) {
  throw InvalidInput("cannot merge the summaries: ", cause...);
}

const char* kind_of(const PartColumn& part) {
  if (part.state != State::summed || part.column.is_category()) return "text";
  return part.column.kind == Column::Kind::date ? "dates" : "numbers";
}

/// An empty column as one of the other's kind, in rows of this weight.
void take_kind(PartColumn& empty, const PartColumn& other, double weight) {
  empty.state = other.state;
  empty.column.kind = other.column.kind;
  empty.weight = 0;
  if (!other.column.is_category()) {
    empty.column.mean = other.column.mean;
    empty.column.lowest = other.column.lowest;
    empty.column.highest = other.column.highest;
    return;
  }
  empty.weight = weight;
  empty.column.levels = {""};
  empty.column.shares = {1};
}

void merge_values(PartColumn& mine, const PartColumn& theirs) {
  const auto spread = [](const PartColumn& part) {
    const Column& column = part.column;
    return table::Spread{{1, part.weight},
                         0,
                         0,
                         column.mean,
                         column.deviation * column.deviation * part.weight,
                         column.lowest,
                         column.highest};
  };
  table::Spread both = spread(mine);
  both.add(spread(theirs));
  table::describe_values(both, mine.column);
}

void merge_levels(PartColumn& mine, const PartColumn& theirs) {
  std::map<std::tuple<bool, double, std::string>, double> weights;
  for (const PartColumn* part : {&std::as_const(mine), &theirs}) {
    for (std::size_t k = 0; k < part->column.levels.size(); ++k) {
      weights[table::level_key(part->column.levels[k])] += part->weight * part->column.shares[k];
    }
  }
  mine.column.levels.clear();
  mine.column.shares.clear();
  for (const auto& [key, weight] : weights) {
    mine.column.levels.push_back(std::get<std::string>(key));
    mine.column.shares.push_back(std::min(weight / (mine.weight + theirs.weight), 1.0));
  }
}

/// Each part comes with the weight of all its rows.
PartColumn merged(PartColumn mine, double my_weight, PartColumn theirs, double their_weight) {
  if (mine.state == State::empty) take_kind(mine, theirs, my_weight);
  if (theirs.state == State::empty) take_kind(theirs, mine, their_weight);
  if (std::string_view(kind_of(mine)) != kind_of(theirs)) {
    const std::string name = quote(mine.column.name);
    refuse("column ", name, " holds ", kind_of(mine), " in the first and ", kind_of(theirs),
           " in the second\nhint: summarise each file with --categorical ", name, " or --ignore ",
           name, ", or give --na for text that means missing");
  }
  const State state = std::max(mine.state, theirs.state);
  if (state >= State::counted) {
    mine.give_up_levels();
    theirs.give_up_levels();
    mine.distinct.merge(theirs.distinct);
  } else if (state == State::summed) {
    mine.column.is_category() ? merge_levels(mine, theirs) : merge_values(mine, theirs);
  }
  const auto agree = [](auto& custom, const auto& other) {
    if (other) custom = !custom || custom == other ? other : std::nullopt;
  };
  agree(mine.column.day_first, theirs.column.day_first);
  agree(mine.column.decimal_mark, theirs.column.decimal_mark);
  mine.state = state;
  mine.column.missing += theirs.column.missing;
  mine.is_chosen |= theirs.is_chosen;
  mine.weight += theirs.weight;
  mine.numbers.add(theirs.numbers);
  return mine;
}

std::vector<std::string> names_of(const std::vector<PartColumn>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), [](const auto& part) { return part.column.name; });
  return names;
}

/// Throws InvalidInput if `reading` would have changed what another summary has of that column.
void require_suited(const std::string& name, const table::Reading& reading,
                    const SummedTable& other) {
  const auto own = other.readings.find(name);
  const table::Reading theirs = own != other.readings.end() ? own->second : table::Reading();
  using Kind = table::Reading::Kind;
  const bool has_own_scale = reading.is_duration() || reading.is_scaled;
  if ((reading.kind == Kind::minutes && theirs.kind != Kind::minutes) ||
      (has_own_scale && !theirs.unit.value_or("").empty() && theirs.unit != reading.unit)) {
    refuse("column ", quote(name), " was read on different scales\nhint: summarise each file with ",
           table::read_option({.names_flags = true}, name,
                              reading.is_duration() ? reading.how() : "number"));
  }
  if (reading.codes.empty() && !reading.first_year) return;
  const auto part =
      std::ranges::find(other.columns, name, [](auto& one) -> auto& { return one.column.name; });
  if (part == other.columns.end() || part->state != State::summed) return;
  const auto is_held = [&](double value) {
    return value >= part->column.lowest && value <= part->column.highest;
  };
  if (std::ranges::any_of(reading.codes, is_held)) {
    refuse("column ", quote(name),
           " has a code for missing values in one, which the other may hold ",
           "as a value\nhint: summarise each file with --na and that code");
  }
  if (!reading.first_year || !theirs.first_year) return;
  for (const double days : {part->column.lowest, part->column.highest}) {
    const int year = table::year_of(std::llround(days * 86'400'000));
    if (year >= *reading.first_year && year < *reading.first_year + 100) continue;
    refuse("the years of column ", quote(name),
           " were taken in different centuries\nhint: summarise each file with ",
           table::read_option({.names_flags = true}, name, "date from 1930"),
           ", or another first year");
  }
}

table::Readings merged_readings(const SummedTable& mine, const SummedTable& theirs) {
  for (const auto& [name, reading] : mine.readings) require_suited(name, reading, theirs);
  table::Readings both = mine.readings;
  for (const auto& [name, other] : theirs.readings) {
    require_suited(name, other, mine);
    const auto [entry, is_new] = both.emplace(name, other);
    if (is_new) continue;
    table::Reading& own = entry->second;
    const auto agree = [&](std::string& unit, const std::string& another) {
      if (unit.empty()) unit = another;
      if (another.empty() || table::is_same_unit(unit, another)) return;
      refuse("column ", quote(name), " is in ", quote(unit), " in the first and ", quote(another),
             " in the second\nhint: convert one of them");
    };
    agree(own.unit.emplace(own.unit.value_or("")), other.unit.value_or(""));
    agree(own.currency, other.currency);
    own.is_scaled |= other.is_scaled;
    for (const double code : other.codes) {
      if (std::ranges::count(own.codes, code) == 0) own.codes.push_back(code);
    }
  }
  return both;
}

void require_same_reading(const SummedTable& mine, const SummedTable& theirs) {
  const char* flag = mine.weights != theirs.weights   ? "weights"
                     : mine.missing != theirs.missing ? "missing"
                     : !std::ranges::is_permutation(mine.missing_texts, theirs.missing_texts)
                         ? "na"
                         : nullptr;
  if (flag == nullptr) return;
  refuse("they were made with different values of --", flag,
         "\nhint: summarise every file with the same flags");
}

}  // namespace

SummedTable SummedTable::of(std::unique_ptr<table::Source> source, const TableOptions& options,
                            const Execution& given) try {
  const auto table = std::make_shared<table::Table>(
      std::move(source), options, table::Needs{.keeps_constants = true, .is_part = true}, given);
  SummedTable summary{.columns = table->part_columns(),
                      .rows = table->rows(),
                      .account = table->account(),
                      .missing_texts = options.cells.na,
                      .missing = options.cells.missing};
  summary.readings = table->schema().readings;
  if (!options.weights.empty()) {
    const table::Source& read = table->source();
    summary.weights = read.headings()[table::Names(read).select_one(options.weights, "")].name;
  }
  std::erase_if(summary.account.left_out, [names = names_of(summary.columns)](const auto& column) {
    return std::ranges::count(names, column.name) > 0;
  });
  const table::Schema& schema = table->schema();
  if (schema.columns.empty()) {
    throw InvalidInput(table->source().name(), " has only empty columns and names beside its ",
                       "target\nhint: summarise it together with another file");
  }
  const auto terms = std::make_shared<table::PlainTerms>(held_terms(schema));
  const Index count = std::ssize(terms->names()), targets = std::ssize(table->targets());
  table->require_memory(64 * double(count) * double(count + targets),
                        "a summary of " + report::counted(count, "term"), "leave out columns");
  Data data{Design(summary.is_plain() ? table->cells() : encoded_rows(table->cells(), terms, 0))};
  data.y.rows = table->rows();
  data.y.cols = targets;
  Execution execution = given;
  execution.threads = table->threads();
  summary.sums.update(data, execution);
  summary.sums.settle(execution);
  if (summary.sums.rows() == 0) return {.account = summary.account};
  summary.sums.feature_names = terms->names();
  for (const Column& target : table->targets()) summary.sums.target_names.push_back(target.name);
  return summary;
} catch (const table::NoRows& none) {
  return {.account = {.rows_without_target = none.dropped.without_target,
                      .incomplete_rows = none.dropped.incomplete}};
}

table::Schema SummedTable::summed() const {
  table::Schema schema{.missing_texts = missing_texts};
  for (const PartColumn& part : columns) {
    if (part.state == State::summed) schema.columns.push_back(part.column);
  }
  return schema;
}

table::PlainTerms SummedTable::held_terms(const table::Schema& schema) {
  // A first level follows from the others, and would make every batch dependent.
  table::PlainTerms independent(schema, table::Coding::reference);
  if (!independent.names().empty()) return independent;
  return {schema, table::Coding::every_level};
}

bool SummedTable::is_plain() const {
  return std::ranges::all_of(columns, [](const PartColumn& part) {
    return part.state == State::summed && part.column.kind == Column::Kind::number &&
           part.column.missing == 0;
  });
}

engine::Scatter SummedTable::restated(const table::Schema& schema, const table::PlainTerms& terms,
                                      const std::vector<Index>& targets) const {
  const table::Schema own = summed();
  std::map<std::string_view, Places> held = positions_of(own, held_terms(own));
  std::vector<Combination> combinations(terms.names().size());
  for (const auto& [name, to] : positions_of(schema, terms)) {
    const Places& from = held[name];  // Without a column if it is empty here.
    if (to.value) combinations[*to.value] = refilled(from, to.column->mean);
    if (to.indicator) combinations[*to.indicator] = missing_indicator(from);
    for (const auto& [level, term] : to.levels) combinations[term] = level_indicator(from, level);
  }
  return engine::combine(sums.scatter(), combinations, targets);
}

void SummedTable::merge(const SummedTable& other) {
  if (sums.rows() == 0 || other.sums.rows() == 0) {
    // A part without rows has no columns to match, and only its dropped rows count.
    const SummedTable none = sums.rows() == 0 ? std::exchange(*this, other) : other;
    account.rows_without_target += none.account.rows_without_target;
    account.incomplete_rows += none.account.incomplete_rows;
    return;
  }
  if (columns.empty() || other.columns.empty()) {
    if (!is_plain() || !other.is_plain()) {
      refuse("one is of arrays, and the other of a table with text, dates or missing values",
             "\nhint: summarise all of the rows in the same way");
    }
    sums.merge(other.sums);
    *this = {.sums = std::move(sums), .rows = rows + other.rows};
    return;
  }
  require_same_reading(*this, other);
  const std::vector<Index> theirs =
      engine::match_names(names_of(columns), names_of(other.columns), "column");
  const std::vector<Index> their_targets =
      engine::match_names(sums.target_names, other.sums.target_names, "target");
  SummedTable both{{}, {}, rows + other.rows, account, missing_texts, missing, weights};
  for (std::size_t j = 0; j < columns.size(); ++j) {
    both.columns.push_back(merged(columns[j], sums.total_weight(), other.columns[theirs[j]],
                                  other.sums.total_weight()));
    both.columns.back().give_up_names(both.rows);
  }
  both.account.rows_without_target += other.account.rows_without_target;
  both.account.incomplete_rows += other.account.incomplete_rows;
  both.account.totals += other.account.totals;
  both.readings = merged_readings(*this, other);

  const table::Schema schema = both.summed();
  if (schema.columns.empty())
    refuse("together they have only empty columns and names\nhint: add a column that varies");
  const table::PlainTerms terms = held_terms(schema);
  engine::require_room_for_summary(std::ssize(terms.names()), sums.targets());
  engine::Scatter scatter = restated(schema, terms, engine::first_indices(sums.targets()));
  scatter.merge(other.restated(schema, terms, their_targets));
  both.sums = Summary(std::move(scatter));
  both.sums.feature_names = terms.names();
  both.sums.target_names = sums.target_names;
  *this = std::move(both);
}

}  // namespace ridgeback::job
