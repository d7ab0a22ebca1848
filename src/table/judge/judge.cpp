#include "table/judge/judge.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/cells/affixes.hpp"

namespace ridgeback::table {
namespace {

using Kind = Column::Kind;
using Role = Slot::Role;
using report::join;
using report::quote;

}  // namespace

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
      found.words_with_digits += std::ranges::any_of(text, is_digit) ? seen.count : 0;
      ++found.distinct_words;
      keep_earlier(found.first_word, seen.first, text);
      continue;
    }
    found.has_values_in_entries = true;
    if (meaning.kind == Meaning::Kind::missing) continue;
    const bool is_date = meaning.kind == Meaning::Kind::date;
    (is_date ? found.dates : found.numbers) += seen.count;
    keep_earlier(is_date ? found.first_date : found.first_number, seen.first, text);
    lowest = is_date ? lowest : std::min(lowest, meaning.cell);
    highest = is_date ? highest : std::max(highest, meaning.cell);
    if (!meaning.other) continue;
    if (!found.first_open || seen.first < found.first_open->place) found.open = meaning;
    keep_earlier(found.first_open, seen.first, text);
  }
  found.has_fractions = words.first(Custom::point) || words.first(Custom::comma);
  found.has_many_values = highest - lowest > 20 || tally.dates.highest > tally.dates.lowest ||
                          found.has_fractions || found.first_open;
  return found;
}

Kind Judge::kind_of(const Census& census, Index slot) const {
  const Slot& role = roles_.slots[slot];
  if (role.as_levels) return Kind::category;
  const Kind usual = census.dates > census.numbers ? Kind::date : Kind::number;
  if (role.is_time && !lexicon_.words(slot).reading.is_given) return usual;
  if (role.role != Role::feature && !role.is_time) return Kind::number;
  const Reading& reading = lexicon_.words(slot).reading;
  if (reading.is_given) return reading.kind == Reading::Kind::date ? Kind::date : Kind::number;
  const Index values = census.numbers + census.dates, words = census.words;
  if (words == 0) {
    // A frame that stores whole numbers as text means them as codes.
    const bool is_code = heading(slot).type == Heading::Type::text && values > 0 &&
                         !census.first_open && lexicon_.words(slot).has_only_plain_integers;
    return is_code ? Kind::category : usual;
  }
  // Rooms "1", "2" and "3+" are levels, and so are tickets of which a quarter have letters.
  const bool are_codes =
      2 * census.words_with_digits > words && !census.has_fractions && usual == Kind::number;
  const bool are_strays = (words <= 5 && words < values) || 20 * words <= values + words ||
                          (census.has_many_values &&
                           (4 * words < values || (words < values && values > 20 && !are_codes) ||
                            (census.distinct_words <= 3 && values > 20)));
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
  const Role role = roles_.slots[slot].role;
  if (role == Role::target && census.numbers == 0) {
    if (census.dates > 0) return "give the target as a number, such as a count of days";
    return options_.names_flags ? "to predict classes, add --classify"
                                : "to predict classes, add classify=True";
  }
  const Reading& reading = lexicon_.words(slot).reading;
  return advice_on_cell(text, name(slot), kinds_[slot], reading, options_) +
         (text == name(slot) || reading.is_given ? "" : other_uses(slot));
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
                          words.currencies.empty() && !words.reading.is_given &&
                          !words.first(Custom::comma) && heading(slot).type != Heading::Type::text;
    if (!is_plain || roles_.slots[slot].as_levels) {
      choose_reading(tally, slot);
      const Census& found = mixed.emplace_back(slot, census(survey, slot)).second;
      const Kind kind = kinds_[slot] = kind_of(found, slot);
      if (kind == Kind::category) {
        const bool are_measures = found.has_fractions && found.words_with_digits == found.words;
        if (found.has_many_values && found.first_word && found.numbers > 0 &&
            (are_measures || (found.numbers > found.words && found.distinct_words > 3)))
          note_unread(*found.first_word, slot);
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
    if (kinds_[slot] == Kind::number) require_one_scale(found, slot);
    if (kinds_[slot] == Kind::date) {
      require_months(survey.tallies[slot], slot);
      revises |= choose_century(slot);
    }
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
