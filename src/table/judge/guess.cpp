#include "table/judge/guess.hpp"

#include <algorithm>
#include <set>

#include "table/cells/affixes.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/numerals.hpp"
#include "table/judge/judge.hpp"

namespace ridgeback::table {
namespace {

using enum Guess::Kind;

struct Word {
  std::string_view text;
  const Sightings* seen;

  [[nodiscard]] Example example() const { return {seen->first, std::string(text)}; }
};

/// A column's different words, and the rest of its cells.
struct Content {
  /// A guess looks at this many different words. Any later one that does not suit it is a stray.
  static constexpr std::size_t most_words = 20'000;

  Content(const Words& all, const Tally& tally) : bare(tally.numbers), dates(tally.dates.count) {
    // Zero is the same in any unit.
    const bool are_zeros = bare.lowest == 0 && bare.highest == 0;
    bare.count = are_zeros ? 0 : std::max<Index>(bare.count - all.measures, 0);
    for (std::size_t k = 0; k < tally.entries.size() && words.size() < most_words; ++k) {
      const Sightings& seen = tally.entries[k];
      const Meaning& meaning = all.entries[k].meaning;
      if (meaning.kind == Meaning::Kind::number) {
        bare.count += seen.count;
        bare.lowest = std::min(bare.lowest, meaning.cell);
        bare.highest = std::max(bare.highest, meaning.cell);
      }
      if (meaning.kind == Meaning::Kind::date) dates += seen.count;
      if (meaning.kind != Meaning::Kind::word || seen.count == 0) continue;
      words.push_back({all.entries[k].text, &seen});
      cells += seen.count;
    }
    std::ranges::sort(words, {}, [](const Word& word) { return word.seen->first.as_cell(); });
  }

  /// Whether nearly all of the first words are of a kind.
  template <class Test>
  [[nodiscard]] bool are_all(Test test) const {
    const auto some = std::span(words).first(std::min<std::size_t>(words.size(), 1000));
    const auto passed = std::ranges::count_if(some, test, &Word::text);
    return 10 * passed >= 9 * std::ssize(some);
  }

  std::vector<Word> words;  // In the order of the rows.
  Index cells = 0;          // That hold those.
  Spread bare;
  Index dates;  // That are read without a pattern.
};

/// A measurement has many values, and a code has not. This is of `distinct` texts in so many cells.
bool are_many(Index distinct, Index cells) {
  return distinct > 20 || (distinct >= 5 && is_nearly_unique(distinct, cells));
}

/// The words that are numbers with letters or marks.
struct Measures {
  static constexpr std::size_t most_units = 5;
  struct Group {
    std::string unit;
    Example first;
  };
  struct Range {
    double lowest = INFINITY, highest = -INFINITY;
    void add(double value) { *this = {std::min(lowest, value), std::max(highest, value)}; }
  };

  Measures(const Content& content, bool is_scaled, bool takes_bounds) : bare(content.bare.count) {
    if (bare > 0) sizes[0].add(std::max(-content.bare.lowest, content.bare.highest));
    for (const Word& word : content.words) {
      const std::optional<Numeral> numeral = Numeral::of(word.text);
      const bool is_code = numeral && numeral->digits.size() > 1 && numeral->digits[0] == '0' &&
                           is_digit(numeral->digits[1]);
      if (!numeral || is_code || (numeral->is_bound && !takes_bounds) ||
          !add(*numeral, word, is_scaled))
        other_words += word.seen->count;
    }
  }

  bool add(const Numeral& numeral, const Word& word, bool is_scaled) {
    auto [unit, power] = numeral.unit(is_scaled);
    const Meaning number = numeral.value(power);
    if (number.kind != Meaning::Kind::number) return false;
    if (!first) first = word.example();
    count += word.seen->count;
    ++distinct;
    values.add(number.cell);
    sizes[power].add(std::abs(number.cell));
    const std::size_t mark = numeral.digits.find_last_of(".,");
    has_fractions |= mark != std::string_view::npos;
    has_cents &= mark == std::string_view::npos || numeral.digits.size() - mark >= 3;
    has_prefixes |= !numeral.prefix.empty();
    is_money |= !numeral.currency.empty() || is_currency_code(unit);
    if (power > 0) {
      has_magnitude |= numeral.has_magnitude();
      // Alone, 5 K is a temperature, and 5m a length.
      const std::size_t letters = std::min(numeral.suffix.find(' '), numeral.suffix.size());
      has_sure_power |= letters > 2 || numeral.suffix.starts_with("bn") ||
                        (!numeral.is_spaced && numeral.suffix.find_first_of("kKMB") == 0);
    }
    if (unit.empty()) return true;
    with_unit += word.seen->count;
    has_signs |= numeral.may_have_sign();
    are_spaced &= numeral.is_spaced;
    are_flagged &= numeral.is_flagged();
    const auto is_same = [&](const Group& known) { return is_same_unit(known.unit, unit); };
    if (std::ranges::none_of(groups, is_same) && groups.size() <= most_units)
      groups.push_back({std::move(unit), word.example()});
    return true;
  }

  /// Whether its magnitudes make one scale: each starts near the end of the one below.
  [[nodiscard]] bool is_one_scale() const {
    const auto powers = std::ssize(sizes) - Index{sizes.contains(0)};
    const auto are_apart = [](const auto& a, const auto& b) {
      return b.second.lowest > 1e4 * a.second.highest;
    };
    // In 512B, 3.6K and 73M, the B is for bytes.
    const bool has_bytes = sizes.contains(3) && sizes.contains(9) && sizes.at(9).highest >= 1e11 &&
                           !sizes.contains(12) && !is_money;
    return powers > 0 && !has_bytes && (has_sure_power || is_money || powers > 1) &&
           (has_fractions || is_money || are_many(distinct + bare, count + bare)) &&
           (is_money || std::ranges::adjacent_find(sizes, are_apart) == sizes.end());
  }

  /// `bare_values` says whether the numbers without letters are many.
  [[nodiscard]] Guess::Kind verdict(bool bare_values) const {
    if (count == 0 || (other_words > count + bare)) return none;
    const bool is_rich = are_many(distinct, count);
    const double span = values.highest - values.lowest;
    const bool has_many = is_rich || span > 20 || has_fractions || bare_values;
    const bool has_one_unit = groups.size() == 1 && with_unit == count && bare == 0;
    if (has_signs && !has_one_unit && has_many) return mixed;
    if (!has_one_unit && are_flagged && has_many) return marked;
    // "10 mg", "50 mg" and "placebo" are levels.
    if (other_words > 0 && !is_rich && !is_money) return none;
    // Letters before a number more often make a name, as in "Room 12" and "E11.9".
    if (has_prefixes && !(is_money && has_many) &&
        !(is_rich && has_fractions && (are_spaced || has_cents))) {
      const bool is_sparse = span > 4 * double(distinct) && are_spaced;
      return is_rich && groups.size() == 1 && (is_sparse || has_fractions) ? unread : none;
    }
    if (has_one_unit) return are_spaced || has_many ? read : none;
    if (!is_rich && !is_money) return none;
    const bool are_units = groups.size() <= most_units && (are_spaced || has_fractions);
    return are_units && 4 * other_words < count ? mixed : has_fractions ? unread : none;
  }

  Index bare, count = 0, distinct = 0, with_unit = 0, other_words = 0;
  std::optional<Example> first;
  Range values;
  std::map<int, Range> sizes;  // By the power of ten.
  std::vector<Group> groups;   // One more than most_units at most.
  bool has_fractions = false, has_cents = true, has_prefixes = false, is_money = false;
  bool has_signs = false;
  bool has_magnitude = false, has_sure_power = false, are_spaced = true, are_flagged = true;
};

Guess guess_measures(const Content& content, const Words& words) {
  Guess guess{.reading = words.reading};
  Reading& reading = guess.reading;
  const bool is_given = reading.is_number();
  Measures found(content, reading.is_scaled || !reading.unit, is_given);
  if (!reading.unit) {
    // The user's word also settles magnitudes that lie far apart.
    reading.is_scaled = found.is_one_scale() || (is_given && found.has_magnitude);
    if (!reading.is_scaled && found.sizes.size() > std::size_t{found.sizes.contains(0)})
      found = {content, false, is_given};
  }
  const Spread& bare = content.bare;
  guess.kind = found.verdict(bare.highest - bare.lowest > 20 || words.first(Custom::point) ||
                             words.first(Custom::comma));
  if (reading.is_scaled && found.groups.empty() && guess.kind == marked) guess.kind = read;
  if (is_given && (guess.kind != marked || found.groups.empty()))
    guess.kind = found.groups.size() > 1 || (found.has_signs && guess.kind == mixed) ? mixed : read;
  const bool has_unit = guess.kind == read && !found.groups.empty();
  reading.unit =
      has_unit && (is_given || !is_days(found.groups[0].unit)) ? found.groups[0].unit : "";
  for (const Measures::Group& group : found.groups) guess.firsts.push_back(group.first);
  if (guess.firsts.empty() && found.first) guess.firsts = {*found.first};
  return guess;
}

/// Lengths of time in several units. Those in one are measures like any other.
bool are_durations(const Content& content, const Words& words) {
  if (content.bare.count > words.with_unit || !are_many(std::ssize(content.words), content.cells) ||
      !content.are_all(
          [](std::string_view text) { return read_duration(text, false).has_value(); }))
    return false;
  const std::optional<Numeral> first = Numeral::of(content.words[0].text);
  return words.with_unit > 0 || std::ranges::any_of(content.words, [&](const Word& word) {
           const std::optional<Numeral> numeral = Numeral::of(word.text);
           return read_duration(word.text, false) &&
                  (!first || !numeral || !numeral->prefix.empty() ||
                   !is_same_unit(numeral->suffix, first->suffix));
         });
}

/// A day, one of a dozen words, and a year, as in "3 février 2024".
bool are_foreign_dates(const Content& content) {
  std::set<std::string_view> names;
  return content.are_all([&](std::string_view text) {
    const std::size_t start = text.find_first_not_of("0123456789");
    const std::size_t end = text.find_first_of("0123456789", start);
    if (start == 0 || start > 2 || end == text.npos || end < start + 4) return false;
    const double year = plain_number(text.substr(end, 5)).value_or(0);
    names.insert(text.substr(start, end - start));
    return year >= 1800 && year < 2200 && plain_number(text.substr(0, start)) <= 31;
  }) && names.size() <= 12;
}

Guess guess_dates(const Content& content, const Words& words) {
  if (content.bare.count + content.dates > content.cells ||
      !are_many(std::ssize(content.words), content.cells))
    return {};
  Guess guess{.reading = words.reading};
  for (const Word& word : std::span(content.words).first(3)) {
    if (!guess.patterns.empty()) break;
    guess.firsts = {word.example()};
    guess.patterns = patterns_of(word.text);
    std::erase_if(guess.patterns, [&](const std::string& pattern) {
      // A year of two digits is believed only beside padded days and months, unlike 1.2.10.
      const auto has = [&](const char* field) { return pattern.find(field) != pattern.npos; };
      const bool needs_padding = has("%y") && !has("%q");
      return !content.are_all([&](std::string_view text) {
        const std::optional<std::int64_t> time = read_date(text, pattern).day_first;
        // 1500m2 is an area.
        return time && (has("%d") || std::abs(year_of(*time) - 1975) < 125) &&
               (!needs_padding || text.size() >= pattern.size());
      });
    });
  }
  // One date can rule out an order that most of them allow.
  const auto read_by = [&](const std::string& pattern) {
    return std::ranges::count_if(words.entries, [&](const Words::Entry& entry) {
      return read_date(entry.text, pattern).day_first.has_value();
    });
  };
  Index most = 0;
  for (const std::string& pattern : guess.patterns) most = std::max<Index>(most, read_by(pattern));
  std::erase_if(guess.patterns,
                [&](const std::string& pattern) { return read_by(pattern) < most; });
  if (guess.patterns.size() > 1) {
    const auto telling = std::ranges::find_if(content.words, [&](const Word& word) {
      return read_date(word.text, guess.patterns[0]).day_first !=
             read_date(word.text, guess.patterns[1]).day_first;
    });
    if (telling != content.words.end()) guess.firsts = {telling->example()};
  }
  if (guess.patterns.size() == 1) {
    guess.reading.kind = Reading::Kind::date;
    guess.reading.pattern = guess.patterns[0];
  }
  if (guess.patterns.empty()) guess.firsts = {content.words[0].example()};
  guess.kind = guess.patterns.size() == 1   ? read
               : guess.patterns.size() > 1  ? open_dates
               : are_foreign_dates(content) ? foreign_dates
                                            : none;
  return guess;
}

}  // namespace

Guess guess_reading(const Words& words, const Tally& tally) {
  const Reading& known = words.reading;
  const bool is_open = known.kind == Reading::Kind::any && !known.unit;
  const Content content(words, tally);
  if (known.is_duration() || !known.pattern.empty()) return {read, known};
  if (content.words.empty() && !known.is_number()) return {};
  if (is_open || known.kind == Reading::Kind::date) {
    if (Guess dates = guess_dates(content, words); dates.kind != none || !is_open) return dates;
    if (are_durations(content, words)) return {read, {.kind = Reading::Kind::duration}};
  }
  return guess_measures(content, words);
}

}  // namespace ridgeback::table
