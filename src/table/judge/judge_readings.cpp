// A column is read in one way. Here the judge finds that way, or says why there are two.

#include <algorithm>
#include <utility>

#include "report/text.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/numerals.hpp"
#include "table/judge/guess.hpp"
#include "table/judge/judge.hpp"

namespace ridgeback::table {

using report::join;
using report::quote;
using Kind = Column::Kind;

void Judge::note_unread(const Example& cell, Index slot) {
  if (roles_.slots[slot].role != Slot::Role::feature && !roles_.slots[slot].is_time) return;
  notes_.push_back(join(quote(name(slot)), " is taken as text, for cells such as ",
                        quote(cell.text), " in ", source_.describe(cell.place),
                        "; if it holds numbers, give ",
                        read_option(options_, name(slot), "number")));
}

void Judge::choose_reading(const Tally& tally, Index slot) {
  using enum Guess::Kind;
  if (roles_.slots[slot].as_levels) return;
  const Words& words = lexicon_.words(slot);
  Guess guess = guess_reading(words, tally);
  if (guess.kind == none) return;
  if (guess.reads()) {
    if (guess.kind == marked && !std::exchange(has_noted_marks_, true)) {
      notes_.push_back(join("marks or letters beside a number, as in ", quote(guess.firsts[0].text),
                            " in ", quote(name(slot)), ", are taken as flags and passed over"));
    }
    if (!words.is_abandoned) lexicon_.adopt(slot, std::move(guess.reading), tally);
    return;
  }
  const Example& first = guess.firsts[0];
  if (guess.kind == unread) return note_unread(first, slot);
  if (guess.kind == foreign_dates) {
    refuse(first.place, slot,
           join(quote(first.text), " looks like a date, with a month that is not in English"),
           "write the dates as in 2024-01-31" + other_uses(slot));
  }
  if (guess.kind == open_dates) {
    std::string advice;
    for (const std::string& pattern : guess.patterns) {
      report::append(advice, advice.empty() ? "give " : ", or ",
                     read_option(options_, name(slot), pattern), " if it is ",
                     date_text(read_date(first.text, pattern).day_first.value_or(0)));
    }
    refuse(first.place, slot, join(quote(first.text), " is a date whose order no cell settles"),
           advice + other_uses(slot));
  }
  if (const std::optional<Numeral> numeral = Numeral::of(first.text);
      numeral && numeral->may_have_sign()) {
    refuse(first.place, slot, join(quote(first.text), " may be positive or negative"),
           "write a negative number with a minus" + other_uses(slot));
  }
  if (guess.firsts.size() == 1) {
    refuse(first.place, slot,
           join(quote(first.text), " has a unit, and other numbers in the column have none"),
           join("write all of the column in one unit, or give ",
                read_option(options_, name(slot), "number"), " if they are all on one scale",
                other_uses(slot)));
  }
  const Example& odd = guess.firsts[1];
  const auto has_magnitude = [](const Example& cell) {
    const std::optional<Numeral> numeral = Numeral::of(cell.text);
    return numeral && numeral->has_magnitude() && numeral->unit(true).name.empty() &&
           numeral->suffix != "B";
  };
  std::string way;
  if (read_duration(odd.text, false) && read_duration(first.text, false)) {
    way = ", or give " + read_option(options_, name(slot), "duration");
  } else if (!words.reading.is_given && std::ranges::all_of(guess.firsts, has_magnitude)) {
    way = join(", or give ", read_option(options_, name(slot), "number"),
               " if these are thousands and millions");
  }
  refuse(odd.place, slot,
         join(quote(odd.text), " has another unit than ", quote(first.text), " in ",
              source_.describe(first.place)),
         join("write all of the column in one unit", way, other_uses(slot)));
}

void Judge::require_one_scale(const Census& census, Index slot) const {
  const Words& words = lexicon_.words(slot);
  const auto refuse_pair = [&](const Example& one, const Example& other, const char* difference,
                               const std::string& advice) {
    const auto& [earlier, later] =
        std::minmax(one, other, [](auto& a, auto& b) { return a.place < b.place; });
    refuse(later.place, slot,
           join(quote(later.text), difference, quote(earlier.text), " in ",
                source_.describe(earlier.place)),
           advice);
  };
  if (words.currencies.size() > 1) {
    refuse_pair(words.currencies.begin()->second, words.currencies.rbegin()->second,
                " has another currency than ", "write all of the column in one" + other_uses(slot));
  }
  const Example *two = words.first(Trait::short_clock), *three = words.first(Trait::long_clock);
  if (two != nullptr && three != nullptr && words.first(Trait::odd_clock) != nullptr) {
    refuse_pair(*two, *three, " has other fields than ",
                join("give ", read_option(options_, name(slot), "mm:ss"), " if ", quote(two->text),
                     " is minutes and seconds, or ", read_option(options_, name(slot), "duration"),
                     " if it is hours and minutes"));
  }
  // Beside 5%, a plain 5 could be that or 500%. Only a share below 1 says the same in both ways.
  const Example* first = words.first(Trait::has_unit);
  if (first == nullptr) return;
  const auto& [plain, place] = words.largest_plain;
  if (2 * words.with_unit < census.numbers ||
      std::abs(plain) > (first->text.ends_with('%') ? 1 : 0)) {
    const bool is_rare = 2 * words.with_unit < census.numbers;
    refuse(is_rare ? first->place : place, slot,
           is_rare ? join("expected a number, found ", quote(first->text))
                   : join(level_of(plain), " has no unit, unlike ", quote(first->text), " in ",
                          source_.describe(first->place)),
           join("write all of the column in one way",
                is_rare ? ""
                        : join(", or give ", option(options_, "na", level_of(plain)),
                               " if it means missing"),
                other_uses(slot)));
  }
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
           advice_on_readings(census.first_open->text, census.open, name(slot), options_));
  }
}

/// Read as years, the days of a month run from about 2001 to about 2031.
void Judge::require_months(const Tally& tally, Index slot) const {
  const auto start_of = [](int year) { return std::floor(365.25 * (year - 1970)); };
  const Example* first = lexicon_.words(slot).first(Trait::may_be_day);
  const Spread& days = tally.dates;
  if (first == nullptr || lexicon_.words(slot).reading.is_given || days.lowest < start_of(2001) ||
      days.lowest >= start_of(2008) || days.highest < start_of(2028) ||
      days.highest >= start_of(2032))
    return;
  refuse(first->place, slot,
         join(quote(first->text), " could be a month and its year, or a month and a day"),
         join("write the year in full, or give ", read_option(options_, name(slot), "date"),
              " if these are years", other_uses(slot)));
}

bool Judge::choose_century(Index slot) {
  const Words& words = lexicon_.words(slot);
  const Example* first = words.first(Trait::short_year);
  if (first == nullptr || words.reading.first_year) return false;
  const auto usual = [](int year) { return year + (year < 69 ? 2000 : 1900); };
  const auto option_for = [&](int first_year) {
    Reading reading{
        .kind = Reading::Kind::date, .pattern = words.reading.pattern, .first_year = first_year};
    return read_option(options_, name(slot), reading.how());
  };
  const bool has_full_years = words.earliest <= words.latest;
  std::optional<int> start = has_full_years ? 1969 : first_year_of(words.short_years);
  int lowest = 9999, highest = 0;
  bool moves = false;
  for (int year = 0; year < 100 && start; ++year) {
    if (!words.short_years[year]) continue;
    const int full = *start + ((year - *start) % 100 + 100) % 100;
    lowest = std::min(lowest, full);
    highest = std::max(highest, full);
    moves |= full != usual(year);
  }
  // Beside years in full, the usual century has to keep the others near.
  constexpr double days_a_year = 365.25, near = 30;
  if (has_full_years && (lowest < 1970 + words.earliest / days_a_year - near ||
                         highest > 1970 + words.latest / days_a_year + near))
    start.reset();
  if (!start) {
    refuse(first->place, slot,
           join("the column leaves the century of ", quote(first->text), " open"),
           join("write the years in full, or give the earliest that they may be, as in ",
                option_for(1930)));
  }
  if (has_full_years) return false;
  constexpr int far_ahead = 2045;
  if (moves || highest > far_ahead) {
    notes_.push_back(join("the years in ", quote(name(slot)), " are taken as ", lowest, " to ",
                          highest, "; ", option_for(lowest + (highest > far_ahead ? -100 : 100)),
                          " starts them in another century"));
  }
  lexicon_.set_century(slot, *start);
  return moves;
}

Readings Judge::readings() const {
  Readings all;
  for (Index slot = 0; slot < std::ssize(kinds_); ++slot) {
    const Words& words = lexicon_.words(slot);
    if (kinds_[slot] == Kind::category || (words.reading.is_usual() && words.currencies.empty() &&
                                           words.reading.unit.value_or("").empty()))
      continue;
    Reading& reading = all[name(slot)] = words.reading;
    if (!words.currencies.empty()) reading.currency = words.currencies.begin()->first;
  }
  return all;
}

}  // namespace ridgeback::table
