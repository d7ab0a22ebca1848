#include "table/cells/words.hpp"

#include "table/cells/dates.hpp"

namespace ridgeback::table {
namespace {

template <class Firsts, class Key>
void keep_first(Firsts& firsts, const Key& key, Place place, std::string_view text) {
  const auto found = firsts.find(key);
  if (found == firsts.end()) {
    firsts.emplace(key, Example{place, std::string(text)});
  } else if (place < found->second.place) {
    found->second = {place, std::string(text)};
  }
}

}  // namespace

void Words::note(const Meaning& meaning, Place place, std::string_view text) {
  if (meaning.custom && !meaning.other)
    keep_earlier(customs[static_cast<int>(*meaning.custom)], place, text);
  for (std::size_t k = 0; meaning.traits.any() && k < meaning.traits.size(); ++k) {
    if (meaning.traits[k]) keep_first(traits, Trait(k), place, text);
  }
  if (!meaning.currency.empty() && (currencies.size() < 2 || currencies.contains(meaning.currency)))
    keep_first(currencies, meaning.currency, place, text);
  if (meaning.has(Trait::short_year)) {
    short_years.set(year_of(milliseconds_of(meaning.cell)) % 100);
  } else if (!meaning.has(Trait::has_unit)) {
    note(meaning.cell, place);
  }
}

void Words::note(double cell, Place place) {
  constexpr double codes_from = 84'000;  // The days until 2200.
  if (std::abs(cell) > std::abs(largest_plain.first)) largest_plain = {cell, place};
  if (!is_date(cell) || std::abs(days_of(cell)) > codes_from) return;
  earliest = std::min(earliest, days_of(cell));
  latest = std::max(latest, days_of(cell));
}

void Words::add(const Words& found) {
  for (std::size_t k = 0; k < customs.size(); ++k) {
    if (const auto& first = found.customs[k]) keep_earlier(customs[k], first->place, first->text);
  }
  for (const auto& [trait, first] : found.traits)
    keep_first(traits, trait, first.place, first.text);
  for (const auto& [sign, first] : found.currencies) {
    if (currencies.size() < 2 || currencies.contains(sign))
      keep_first(currencies, sign, first.place, first.text);
  }
  short_years |= found.short_years;
  earliest = std::min(earliest, found.earliest);
  latest = std::max(latest, found.latest);
  note(found.largest_plain.first, found.largest_plain.second);
  with_unit += found.with_unit;
  measures += found.measures;
  has_only_plain_integers &= found.has_only_plain_integers;
}

}  // namespace ridgeback::table
