#include "table/judge.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/measures.hpp"

namespace ridgeback::table {
namespace {

using Kind = Column::Kind;
using Role = Slot::Role;
using report::join;
using report::quote;

}  // namespace

/// A column's cells by what they are. Those of two readings count as numbers or dates.
struct Judge::Census {
  Index numbers = 0, dates = 0, words = 0, distinct_words = 0;
  bool has_many_values = false;  // As a measurement has, and a code has not.
  std::optional<Example> first_number, first_date, first_word, first_open;
  Meaning open;  // Of the last.
  bool has_values_in_entries = false;
};

Judge::Judge(const Source& source, const Roles& roles, const CellOptions& options,
             const Needs& needs, Lexicon& lexicon)
    : source_(source), roles_(roles), options_(options), needs_(needs), lexicon_(lexicon) {}

void Judge::refuse(Place place, Index slot, const std::string& fault,
                   const std::string& advice) const {
  throw InvalidInput(describe(source_, place, roles_.slots[slot].column), ": ", fault,
                     "\nhint: ", advice);
}

std::string Judge::other_uses(Index slot) const {
  if (roles_.slots[slot].role != Role::feature) return {};
  return join("; ", option(options_, "categorical", name(slot)),
              " takes the column as levels, and ", option(options_, "ignore", name(slot)),
              " leaves it out");
}

void Judge::read_suffixes(const Tally& tally, Index slot) {
  if (roles_.slots[slot].as_levels || lexicon_.words(slot).is_abandoned) return;
  const auto [kind, unit, firsts] = suffixes_of(lexicon_.words(slot), tally, lexicon_.vocabulary());
  if (kind == Suffixes::Kind::none) return;
  if (kind == Suffixes::Kind::mixed) {
    const Example& odd = firsts[firsts.size() > 1 ? 1 : 0];
    refuse(odd.place, slot,
           join(quote(odd.text), firsts.size() > 1
                                     ? join(" has another unit than ", quote(firsts[0].text),
                                            " in ", source_.describe(firsts[0].place))
                                     : " has a unit, and other numbers in the column have none"),
           "write all of the column in one unit" + other_uses(slot));
  }
  if (kind == Suffixes::Kind::flags && notes_.empty()) {
    notes_.push_back(join("letters after a number, as in ", quote(firsts[0].text), " in ",
                          quote(name(slot)), ", are taken as flags and passed over"));
  }
  if (!unit.empty()) units_[name(slot)] = unit;
  lexicon_.take_measures(slot, tally);
}

Judge::Census Judge::census(const Survey& survey, Index slot) const {
  const Tally& tally = survey.tallies[slot];
  const Words& words = lexicon_.words(slot);
  const Spread& numbers = tally.numbers;
  Census found{numbers.count, tally.dates.count};
  double lowest = numbers.lowest, highest = numbers.highest;
  if (found.numbers > 0) found.first_number = {numbers.first, level_of(numbers.first_cell)};
  if (found.dates > 0) found.first_date = {tally.dates.first, level_of(tally.dates.first_cell)};
  for (std::size_t k = 0; k < tally.entries.size(); ++k) {
    const Sightings& seen = tally.entries[k];
    if (seen.count == 0) continue;
    const std::string& text = words.entries[k].text;
    const Meaning& meaning = words.entries[k].meaning;
    if (meaning.kind == Meaning::Kind::word) {
      found.words += seen.count;
      ++found.distinct_words;
      keep_earlier(found.first_word, seen.first, text);
      continue;
    }
    const bool is_date = meaning.kind == Meaning::Kind::date;
    (is_date ? found.dates : found.numbers) += seen.count;
    keep_earlier(is_date ? found.first_date : found.first_number, seen.first, text);
    found.has_values_in_entries = true;
    lowest = is_date ? lowest : std::min(lowest, meaning.cell);
    highest = is_date ? highest : std::max(highest, meaning.cell);
    if (!meaning.other) continue;
    if (!found.first_open || seen.first < found.first_open->place) found.open = meaning;
    keep_earlier(found.first_open, seen.first, text);
  }
  found.has_many_values = highest - lowest > 20 || tally.dates.highest > tally.dates.lowest ||
                          words.first(Custom::point) || words.first(Custom::comma) ||
                          found.first_open;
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

/// Read as years, the days of a month run from about 2001 to about 2031.
void Judge::require_months(const Tally& tally, Index slot) const {
  const auto start_of = [](int year) { return std::floor(365.25 * (year - 1970)); };
  const std::optional<Example>& first = lexicon_.words(slot).first_possible_day;
  const Spread& days = tally.dates;
  if (!first || days.lowest < start_of(2001) || days.lowest >= start_of(2008) ||
      days.highest < start_of(2028) || days.highest >= start_of(2032))
    return;
  refuse(first->place, slot,
         join(quote(first->text), " could be a month and its year, or a month and a day"),
         "write the year in full" + other_uses(slot));
}

bool Judge::has_lost_spelling(const Tally& tally, const Census& census, Index slot) const {
  const Words& words = lexicon_.words(slot);
  if (census.dates > 0 || census.first_open || words.with_unit > 0) return true;
  if (tally.numbers.count == 0) return false;
  if (heading(slot).type == Heading::Type::text) return !words.has_only_plain_integers;
  // Single digits, as in rooms "1", "2" and "3+", are not worth a pass.
  return census.has_many_values || tally.numbers.highest > 9;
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
  return join("correct the cell, or give ", option(options_, "na", text), " if it means missing",
              other_uses(slot));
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
      read_suffixes(tally, slot);
      const Census& found = mixed.emplace_back(slot, census(survey, slot)).second;
      const Kind kind = kinds_[slot] = kind_of(found, slot);
      if (kind == Kind::category) {
        units_.erase(name(slot));
        continue;
      }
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
    if (kinds_[slot] == Kind::date) require_months(survey.tallies[slot], slot);
    if (lexicon_.words(slot).is_abandoned) continue;
    if (as_levels && has_lost_spelling(survey.tallies[slot], found, slot))
      respelled_.push_back(slot);
    if (!found.has_values_in_entries && !(as_levels && found.numbers + found.dates > 0)) continue;
    lexicon_.settle(slot, custom_of(slot, Custom::point), custom_of(slot, Custom::day_first),
                    as_levels);
    revises = true;
  }
  return revises;
}

}  // namespace ridgeback::table
