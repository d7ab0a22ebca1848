#include "table/judge.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <tuple>

#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::table {
namespace {

using Kind = Column::Kind;
using Role = Slot::Role;
using report::join;
using report::quote;

void keep_earlier(std::optional<Example>& first, Place place, const std::string& text) {
  if (!first || place < first->place) first = {place, text};
}

bool is_whole(double value) { return value == std::floor(value); }

}  // namespace

bool counts_rows(std::string name, const Spread& numbers, Index rows) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const double span = numbers.highest - numbers.lowest + 1;
  if (numbers.count < rows || rows < 3 || !is_whole(numbers.lowest) || !is_whole(numbers.sum))
    return false;
  if (name == "id") return span >= double(rows);
  constexpr std::array<std::string_view, 6> names{"index", "row", "no", "no.", "obs", "#"};
  return std::ranges::count(names, name) > 0 && span == double(rows) &&
         2 * numbers.sum == span * (numbers.lowest + numbers.highest);
}

bool is_nearly_unique(Index levels, Index filled) {
  // In a paired design, each name comes twice.
  return (levels >= 3 && levels == filled) || (levels >= 10 && 5 * levels > 3 * filled);
}

void describe_values(const Spread& values, Column& column) {
  constexpr double largest = std::numeric_limits<double>::max();
  column.lowest = values.lowest;
  column.highest = values.highest;
  column.mean = std::fmin(std::fmax(values.mean, values.lowest), values.highest);
  column.deviation = std::fmin(std::sqrt(std::fmax(values.squares / values.weight, 0)), largest);
}

/// A column's cells by what they are. Those of two readings count as numbers or dates.
struct Judge::Census {
  Index numbers = 0, dates = 0, words = 0, distinct_words = 0;
  bool has_many_values = false;  // As a measurement has, and a code has not.
  std::optional<Example> first_number, first_date, first_word, first_open;
  Meaning open;  // Of the last.
};

Judge::Judge(const Source& source, const Roles& roles, const CellOptions& options,
             const Needs& needs, Lexicon& lexicon)
    : source_(source), roles_(roles), options_(options), needs_(needs), lexicon_(lexicon) {}

void Judge::refuse(Place place, Index slot, const std::string& fault,
                   const std::string& advice) const {
  throw InvalidInput(describe(source_, place, roles_.slots[slot].column), ": ", fault,
                     "\nhint: ", advice);
}

Judge::Census Judge::census(const Survey& survey, Index slot) const {
  const Tally& tally = survey.tallies[slot];
  const Words& words = lexicon_.words(slot);
  const Spread& numbers = tally.numbers;
  Census found{numbers.count, tally.dates.count};
  found.has_many_values = numbers.highest - numbers.lowest > 20 ||
                          tally.dates.highest > tally.dates.lowest || words.first(Custom::point) ||
                          words.first(Custom::comma);
  if (found.numbers > 0) found.first_number = {numbers.first, level_of(numbers.first_cell)};
  if (found.dates > 0) found.first_date = {tally.dates.first, level_of(tally.dates.first_cell)};
  for (std::size_t k = 0; k < tally.entries.size(); ++k) {
    const Sightings& seen = tally.entries[k];
    if (seen.count == 0) continue;
    const auto& [text, meaning] = words.entries[k];
    if (!meaning.other) {
      found.words += seen.count;
      ++found.distinct_words;
      keep_earlier(found.first_word, seen.first, text);
      continue;
    }
    const bool is_date = meaning.kind == Meaning::Kind::date;
    (is_date ? found.dates : found.numbers) += seen.count;
    keep_earlier(is_date ? found.first_date : found.first_number, seen.first, text);
    if (!found.first_open || seen.first < found.first_open->place) found.open = meaning;
    keep_earlier(found.first_open, seen.first, text);
    found.has_many_values = true;
  }
  // Among plain numbers, 5% could be 5 or 0.05.
  if (const auto& first = words.first_with_unit; first && 2 * words.with_unit < numbers.count)
    keep_earlier(found.first_word, first->place, first->text);
  return found;
}

Kind Judge::kind_of(const Census& census, Index slot) const {
  const Slot& role = roles_.slots[slot];
  if (role.as_levels) return Kind::category;
  const Kind usual = census.dates > census.numbers ? Kind::date : Kind::number;
  if (role.role != Role::feature) return Kind::number;
  const Index values = census.numbers + census.dates, words = census.words;
  if (words == 0) {
    // A frame that stores whole numbers as text means them as codes.
    const bool is_code = heading(slot).type == Heading::Type::text && values > 0 &&
                         !census.first_open && lexicon_.words(slot).has_only_plain_integers;
    return is_code ? Kind::category : usual;
  }
  // Rooms "1", "2" and "3+" are levels, and so are tickets of which a quarter have letters.
  const bool are_strays = (words <= 5 && words < values) || 20 * words <= values + words ||
                          (census.has_many_values &&
                           (4 * words < values || (census.distinct_words <= 3 && values > 20)));
  return are_strays ? usual : Kind::category;
}

std::optional<Custom> Judge::custom_of(Index slot, Custom either) const {
  const Custom other = opposite(either);
  const Words& words = lexicon_.words(slot);
  if (words.first(either) || words.first(other)) return words.first(either) ? either : other;
  const auto is_shown = [&](Custom custom) { return is_shown_[static_cast<int>(custom)]; };
  if (is_shown(either) == is_shown(other)) return {};
  return is_shown(either) ? either : other;
}

std::string advice_on_readings(const Meaning& meaning, const CellOptions& options) {
  if (meaning.kind == Meaning::Kind::date) {
    return join("give ", option(options, "date-order", "dmy"), " if the day comes first, or ",
                option(options, "date-order", "mdy"));
  }
  if (!options.names_flags) return "convert the column to numbers";
  return "give --decimal , if the comma is a decimal mark, or --decimal . if it groups thousands";
}

void Judge::require_one_reading(const Census& census, Index slot) const {
  const bool is_date = kinds_[slot] == Kind::date;
  const Custom either = is_date ? Custom::day_first : Custom::point;
  const Words& words = lexicon_.words(slot);
  const std::optional<Example>&one = words.first(either), &other = words.first(opposite(either));
  if (one && other) {
    const auto& [earlier, later] =
        std::minmax(*one, *other, [](auto& a, auto& b) { return a.place < b.place; });
    refuse(later.place, slot,
           join(quote(later.text),
                is_date ? " has day and month in another order than "
                        : " has another decimal mark than ",
                quote(earlier.text), " in ", source_.describe(earlier.place)),
           "write all of the column in one way");
  }
  const std::optional<Custom> given = lexicon_.vocabulary().custom_for(Meaning::Kind::date);
  if (const auto& against = words.first(opposite(given.value_or(either)));
      is_date && given && against) {
    refuse(
        against->place, slot,
        join(quote(against->text), " is no date in the order of ", option(options_, "date-order")),
        "give the other order");
  }
  if (census.first_open && !custom_of(slot, either)) {
    refuse(census.first_open->place, slot,
           join(quote(census.first_open->text), " could be ", level_of(census.open.cell), " or ",
                level_of(census.open.other.value_or(0)), ", and no other cell settles it"),
           advice_on_readings(census.open, options_));
  }
}

std::string Judge::advice_on_stray(const Census& census, Index slot,
                                   const std::string& text) const {
  if (text == name(slot)) return "remove the repeated header";
  const Role role = roles_.slots[slot].role;
  if (role == Role::target && census.numbers == 0) {
    if (census.dates > 0) return "give the target as a number, such as a count of days";
    return options_.names_flags ? "to predict classes, add --classify"
                                : "to predict classes, use RidgeClassifierCV";
  }
  std::string advice =
      join("correct the cell, or give ", option(options_, "na", text), " if it means missing");
  if (role != Role::feature) return advice;
  return join(advice, "; ", option(options_, "categorical", name(slot)),
              " takes the column as levels, and ", option(options_, "ignore", name(slot)),
              " leaves it out");
}

bool Judge::settle(const Survey& survey) {
  const Index slots = std::ssize(roles_.slots);
  std::vector<std::pair<Index, Census>> mixed;
  std::optional<std::tuple<Example, Index, std::size_t>> stray;
  kinds_.assign(slots, Kind::number);
  for (Index slot = 0; slot < slots; ++slot) {
    const Tally& tally = survey.tallies[slot];
    const Words& words = lexicon_.words(slot);
    const bool is_plain = tally.entries.empty() && tally.dates.count == 0 && words.with_unit == 0 &&
                          !words.first(Custom::comma) && heading(slot).type != Heading::Type::text;
    if (!is_plain || roles_.slots[slot].as_levels) {
      const Census& found = mixed.emplace_back(slot, census(survey, slot)).second;
      const Kind kind = kinds_[slot] = kind_of(found, slot);
      if (kind == Kind::category) continue;
      for (const auto& other :
           {found.first_word, kind == Kind::date ? found.first_number : found.first_date}) {
        if (other && (!stray || other->place < std::get<0>(*stray).place))
          stray = {*other, slot, mixed.size() - 1};
      }
    }
    for (std::size_t k = 0; k < is_shown_.size(); ++k) is_shown_[k] |= words.customs[k].has_value();
  }
  if (stray) {
    const auto& [cell, slot, k] = *stray;
    refuse(cell.place, slot,
           join("expected a ", kinds_[slot] == Kind::date ? "date" : "number", ", found ",
                quote(cell.text)),
           advice_on_stray(mixed[k].second, slot, cell.text));
  }
  bool revises = false;
  for (const auto& [slot, found] : mixed) {
    const bool as_levels = kinds_[slot] == Kind::category;
    if (!as_levels) require_one_reading(found, slot);
    if (lexicon_.words(slot).is_abandoned) continue;
    if (!found.first_open && !(as_levels && found.numbers + found.dates > 0)) continue;
    lexicon_.settle(slot, custom_of(slot, Custom::point), custom_of(slot, Custom::day_first),
                    as_levels);
    revises = true;
  }
  return revises;
}

std::optional<Account::Reason> Judge::reason_to_leave_out(const Survey& survey, Index slot) const {
  using enum Account::Reason;
  const Tally& tally = survey.tallies[slot];
  const bool is_chosen = roles_.slots[slot].is_chosen;
  const Index filled = survey.rows - tally.missing.count;
  if (filled == 0) return empty;
  const bool may_be_constant = filled == survey.rows && !needs_.keeps_constants;
  if (kinds_[slot] != Kind::category) {
    const Spread& values = kinds_[slot] == Kind::date ? tally.dates : tally.numbers;
    if (may_be_constant && values.lowest == values.highest) return constant;
    if (!is_chosen && counts_rows(name(slot), tally.numbers, survey.rows)) return row_names;
    return {};
  }
  const Index levels = std::ranges::count_if(tally.entries, &Sightings::count);
  if (lexicon_.words(slot).is_abandoned) return nearly_unique;
  if (may_be_constant && levels == 1) return constant;
  return is_nearly_unique(levels, filled) && !is_chosen ? std::optional(nearly_unique)
                                                        : std::nullopt;
}

PartColumn Judge::part(const Survey& survey, Index slot) const {
  using State = PartColumn::State;
  const Tally& tally = survey.tallies[slot];
  PartColumn part{.column = {.name = name(slot), .missing = tally.missing.count},
                  .is_chosen = roles_.slots[slot].is_chosen,
                  .numbers = tally.numbers};
  if (tally.missing.count == survey.rows || lexicon_.words(slot).is_abandoned) {
    part.state = tally.missing.count == survey.rows ? State::empty : State::abandoned;
    return part;
  }
  std::vector<double> positions;
  part.column = column(survey, slot, positions);
  part.weight = tally.numbers.weight + tally.dates.weight;
  for (const Sightings& entry : tally.entries) part.weight += entry.weight;
  if (part.column.is_category()) part.weight += tally.missing.weight;
  part.give_up_names(survey.rows);
  return part;
}

Column Judge::column(const Survey& survey, Index slot, std::vector<double>& positions) const {
  const Tally& tally = survey.tallies[slot];
  Column column{.name = name(slot), .kind = kinds_[slot], .missing = tally.missing.count};
  if (const auto order = custom_of(slot, Custom::day_first); order && column.kind != Kind::number)
    column.day_first = order == Custom::day_first;
  const std::optional<Custom> own = custom_of(slot, Custom::point);
  if (const auto mark = own ? own : lexicon_.vocabulary().custom_for(Meaning::Kind::number))
    column.decimal_mark = mark == Custom::point ? '.' : ',';
  if (!column.is_category()) {
    describe_values(column.kind == Kind::date ? tally.dates : tally.numbers, column);
    return column;
  }
  std::vector<std::tuple<double, std::string_view, std::size_t>> sorted;
  const Words& words = lexicon_.words(slot);
  double total = tally.missing.weight;
  for (std::size_t k = 0; k < tally.entries.size(); ++k) {
    if (tally.entries[k].count == 0) continue;
    const std::string& text = words.entries[k].text;
    sorted.emplace_back(plain_number(text).value_or(INFINITY), text, k);
  }
  std::ranges::sort(sorted);
  positions.assign(words.entries.size(), missing_cell);
  for (const auto& [value, text, k] : sorted) {
    positions[k] = double(column.levels.size());
    column.levels.emplace_back(text);
    total += column.shares.emplace_back(tally.entries[k].weight);
  }
  if (column.missing > 0) {
    column.levels.emplace_back();
    column.shares.push_back(tally.missing.weight);
  }
  for (double& share : column.shares) share /= total;
  return column;
}

}  // namespace ridgeback::table
