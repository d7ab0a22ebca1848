// What the judge makes of a column whose kind it has settled.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "report/text.hpp"
#include "table/arrow/arrow_stream.hpp"
#include "table/cells/affixes.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/unicode.hpp"
#include "table/judge/judge.hpp"

namespace ridgeback::table {
namespace {

using Kind = Column::Kind;

bool is_whole(double value) { return value == std::floor(value); }

/// Whether they could be consecutive whole numbers, but for those of the dropped rows.
bool are_consecutive(const Spread& numbers, Index dropped_rows) {
  const auto count = double(numbers.count);
  const double span = numbers.highest - numbers.lowest + 1, gaps = span - count;
  return count >= 3 && is_whole(numbers.lowest) && is_whole(numbers.sum) && gaps >= 0 &&
         gaps <= double(dropped_rows) &&
         std::abs(2 * numbers.sum - count * (numbers.lowest + numbers.highest)) <= gaps * span;
}

/// In lower case. A capital after a small letter starts a word too.
std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_new = at > 0 && name[at] >= 'A' && name[at] <= 'Z' && name[at - 1] >= 'a';
    if ((is_new || !is_letter(name[at])) && !words.back().empty()) words.emplace_back();
    if (is_letter(name[at])) words.back() += name[at];
  }
  if (words.back().empty()) words.pop_back();
  for (std::string& word : words) word = folded(word);
  return words;
}

}  // namespace

bool counts_rows(std::string_view name, const Spread& numbers, Index rows, Index dropped_rows) {
  if (numbers.count < rows || rows < 3 || !is_whole(numbers.lowest) || !is_whole(numbers.sum))
    return false;
  if (folded(name) == "id") return numbers.highest - numbers.lowest + 1 >= double(rows);
  if (!are_consecutive(numbers, dropped_rows)) return false;
  constexpr std::string_view numbering =
      " index idx row rowid rownum no nr num number n° nº obs observation order sort original seq "
      "sequence serial sl sr sno sn record rec line case entry key lfd ";
  const std::vector<std::string> words = words_in(name);
  if (words.empty()) return name == "#";
  const auto numbers_rows = [&](const std::string& word) { return is_among(word, numbering); };
  return words.back() == "id" ||
         (std::ranges::any_of(words, numbers_rows) && std::ranges::all_of(words, [&](auto& word) {
            return word.size() == 1 || numbers_rows(word);
          }));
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

std::optional<Account::Reason> Judge::reason_to_leave_out(const Survey& survey, Index slot,
                                                          Index dropped_rows) const {
  using enum Account::Reason;
  const Tally& tally = survey.tallies[slot];
  const bool is_chosen = roles_.slots[slot].is_chosen;
  const Index filled = survey.rows - tally.missing.count;
  if (filled == 0) return empty;
  const bool may_be_constant = filled == survey.rows && !needs_.keeps_constants;
  if (kinds_[slot] != Kind::category) {
    const Spread& values = kinds_[slot] == Kind::date ? tally.dates : tally.numbers;
    if (may_be_constant && values.lowest == values.highest) return constant;
    if (!is_chosen && counts_rows(name(slot), tally.numbers, survey.rows, dropped_rows))
      return row_names;
    return {};
  }
  const Index levels = std::ranges::count_if(tally.entries, &Sightings::count);
  if (lexicon_.words(slot).is_abandoned || levels > most_levels) return nearly_unique;
  if (may_be_constant && levels == 1) return constant;
  return is_nearly_unique(levels, filled) && !is_chosen ? std::optional(nearly_unique)
                                                        : std::nullopt;
}

std::optional<std::string> Judge::note_on(const Survey& survey, Index slot,
                                          Index dropped_rows) const {
  const Spread& numbers = survey.tallies[slot].numbers;
  if (kinds_[slot] != Kind::number || lexicon_.words(slot).reading.is_given) return {};
  const auto is_day = [](double value) {
    return value >= 19000101 && value < 21000101 && read_date(level_of(value), "%Y%m%d").day_first;
  };
  if (is_day(numbers.lowest) && is_day(numbers.highest) && is_day(numbers.first_cell)) {
    return report::join(report::quote(name(slot)), " is fitted as a number; if ",
                        level_of(numbers.first_cell), " is a date, give ",
                        read_option(options_, name(slot), "%Y%m%d"));
  }
  if (roles_.slots[slot].is_chosen || roles_.features == 1 || numbers.count < survey.rows ||
      survey.rows < 5 || numbers.first_cell != 1 || numbers.lowest != 1 ||
      !are_consecutive(numbers, std::min(dropped_rows, survey.rows / 10)))
    return {};
  return report::join(report::quote(name(slot)), " counts from 1 to ", level_of(numbers.highest),
                      ", and is fitted as a trend; if it only numbers the rows, give ",
                      option(options_, "ignore", name(slot)));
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
  std::unordered_map<std::string, std::size_t> ranks;
  if (const Slot& role = roles_.slots[slot]; role.role == Slot::Role::feature) {
    for (const std::string& level : declared_levels(source_, role.column))
      ranks.emplace(lexicon_.vocabulary().level_named(level, lexicon_.is_literal(slot)),
                    ranks.size());
  }
  const Words& words = lexicon_.words(slot);
  std::vector<std::tuple<std::size_t, decltype(level_key("")), std::size_t>> sorted;
  for (std::size_t k = 0; k < tally.entries.size(); ++k) {
    if (tally.entries[k].count == 0) continue;
    const std::string& text = words.entries[k].text;
    const auto rank = ranks.find(text);
    sorted.emplace_back(rank != ranks.end() ? rank->second : ranks.size(), level_key(text), k);
  }
  std::ranges::sort(sorted);
  positions.assign(words.entries.size(), missing_cell);
  double total = tally.missing.weight;
  for (const auto& [rank, key, k] : sorted) {
    positions[k] = double(column.levels.size());
    column.levels.push_back(words.entries[k].text);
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
