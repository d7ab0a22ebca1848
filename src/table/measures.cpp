#include "table/measures.hpp"

#include <algorithm>

namespace ridgeback::table {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Or the start of one such as ° and µ.
bool is_letter(char c) { return (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

bool is_days(std::string_view suffix) { return suffix == "day" || suffix == "days"; }

std::string unit_of(const Measure& measure) {
  return std::string(is_days(measure.suffix) ? "" : measure.suffix);
}

/// A column's values, with and without a suffix.
struct Count {
  struct Group {
    Measure measure;
    Example first;
  };
  static constexpr std::size_t most_units = 5;

  Index measures = 0, distinct = 0, bare = 0, other_words = 0;
  double lowest = 0, highest = 0;
  bool has_fractions = false, are_spaced = true, are_flagged = true;
  std::vector<Group> groups;  // One more than most_units at most.

  void add(const Measure& measure, const std::string& text, const Sightings& seen) {
    measures += seen.count;
    ++distinct;
    lowest = std::min(lowest, measure.number.cell);
    highest = std::max(highest, measure.number.cell);
    has_fractions |= measure.number.custom.has_value();
    are_spaced &= measure.is_spaced;
    are_flagged &= measure.is_spaced && are_flags(measure.suffix);
    const auto group = std::ranges::find_if(groups, [&](const Group& known) {
      return is_same_unit(known.measure.suffix, measure.suffix);
    });
    if (group == groups.end()) {
      if (groups.size() <= most_units) groups.push_back({measure, {seen.first, text}});
    } else if (seen.first < group->first.place) {
      *group = {measure, {seen.first, text}};
    }
  }

  [[nodiscard]] Suffixes::Kind verdict() const {
    using enum Suffixes::Kind;
    if (measures == 0) return none;
    // As in Judge: a measurement has many values, and a code has not.
    const bool is_rich = distinct > 20,
               has_many = is_rich || highest - lowest > 20 || has_fractions;
    const bool has_one_suffix = groups.size() == 1 && bare == 0;
    if (!has_one_suffix && are_flagged && has_many) return flags;
    if (other_words > 0 && !is_rich) return none;  // "10 mg", "50 mg" and "placebo" are levels.
    if (has_one_suffix) return are_spaced || has_many ? unit : none;
    const bool are_units = groups.size() <= most_units && (are_spaced || has_fractions);
    return is_rich && are_units && 4 * other_words < measures ? mixed : none;
  }
};

}  // namespace

bool is_same_unit(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  if (!b.starts_with(a)) return false;
  b.remove_prefix(a.size());
  return b.empty() || (a.size() > 1 && (b == "s" || b == "es"));
}

bool Measure::suits(std::string_view unit) const {
  return unit.empty() ? is_days(suffix) || (is_spaced && are_flags(suffix))
                      : is_same_unit(suffix, unit);
}

std::optional<Measure> measure_of(std::string_view text, const Vocabulary& vocabulary) {
  constexpr std::size_t longest_suffix = 12;
  text = unpadded(text);
  if (text.size() < 2 || text.size() > 64 || (text[0] >= 'A' && text[0] <= 'z')) return {};
  // The suffix follows the last digit, unless that is its power, as in m2.
  const bool has_power = (text.back() == '2' || text.back() == '3') && is_letter(text.end()[-2]);
  const std::size_t end = text.find_last_of("0123456789", text.size() - (has_power ? 2 : 1)) + 1;
  const std::string_view suffix = unpadded(text.substr(end));
  if (end == 0 || suffix.empty() || suffix.size() > longest_suffix || !is_letter(suffix[0]))
    return {};
  if (text[0] == '0' && is_digit(text[1])) return {};  // A code.
  Meaning number = vocabulary.meaning_of(text.substr(0, end));
  if (number.kind != Meaning::Kind::number || number.has_unit) return {};
  if (is_days(suffix)) {
    number.cell *= 86400;
    if (number.other) *number.other *= 86400;
    if (!std::isfinite(number.cell) || !std::isfinite(number.other.value_or(0))) return {};
  }
  return Measure{number, suffix, end + suffix.size() < text.size()};
}

std::optional<std::string> prevailing_unit(const Words& words, const Vocabulary& vocabulary) {
  constexpr std::size_t looked_at = 1000, most_strays = 10;
  std::vector<Measure> measures;
  for (const Words::Entry& entry : std::span(words.entries).last(looked_at)) {
    if (const auto measure = measure_of(entry.text, vocabulary)) measures.push_back(*measure);
  }
  if (measures.empty()) return {};
  for (const std::string& unit : {unit_of(measures[measures.size() / 2]), std::string()}) {
    const auto suits = [&](const Measure& measure) { return measure.suits(unit); };
    if (std::ranges::count_if(measures, suits) + most_strays >= looked_at) return unit;
  }
  return {};
}

Suffixes suffixes_of(const Words& words, const Tally& tally, const Vocabulary& vocabulary) {
  const Spread& numbers = tally.numbers;
  const bool are_zeros = numbers.lowest == 0 && numbers.highest == 0;  // The same in any unit.
  Count count{.bare = (are_zeros ? 0 : numbers.count) - words.measures,
              .lowest = numbers.lowest,
              .highest = numbers.highest,
              .has_fractions = words.first(Custom::point) || words.first(Custom::comma)};
  for (std::size_t k = 0; k < tally.entries.size(); ++k) {
    const Sightings& seen = tally.entries[k];
    const Words::Entry& entry = words.entries[k];
    if (seen.count == 0) continue;
    if (const auto measure = measure_of(entry.text, vocabulary)) {
      count.add(*measure, entry.text, seen);
    } else {
      (entry.meaning.kind == Meaning::Kind::number ? count.bare : count.other_words) += seen.count;
    }
  }
  count.bare = std::max<Index>(count.bare, 0);
  Suffixes found{count.verdict()};
  std::ranges::sort(count.groups, {},
                    [](const auto& group) { return group.first.place.as_cell(); });
  if (found.kind == Suffixes::Kind::unit) found.unit = unit_of(count.groups[0].measure);
  for (const Count::Group& group : count.groups) found.firsts.push_back(group.first);
  return found;
}

}  // namespace ridgeback::table
