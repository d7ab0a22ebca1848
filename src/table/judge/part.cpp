#include "table/judge/part.hpp"

#include <algorithm>
#include <cmath>

#include "table/judge/judge.hpp"

namespace ridgeback::table {
namespace {

/// FNV-1a and then SplitMix64's mixing, which every platform computes alike.
std::uint64_t hash_of(const std::string& text) {
  std::uint64_t bits = 0xCBF29CE484222325;
  for (const unsigned char byte : text) bits = (bits ^ byte) * 0x100000001B3;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

}  // namespace

DistinctTexts DistinctTexts::of(const std::vector<std::string>& texts) {
  DistinctTexts all, smallest;
  for (const std::string& text : texts) {
    if (!text.empty()) all.hashes.push_back(hash_of(text));
  }
  smallest.merge(all);
  return smallest;
}

void DistinctTexts::merge(const DistinctTexts& other) {
  hashes.insert(hashes.end(), other.hashes.begin(), other.hashes.end());
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  hashes.resize(std::min(hashes.size(), capacity));
}

Index DistinctTexts::count() const {
  if (hashes.size() < capacity) return std::ssize(hashes);
  return std::llround(std::min(double(capacity - 1) * 0x1p64 / double(hashes.back()), 1e15));
}

Index PartColumn::levels() const {
  if (state == State::counted) return distinct.count();
  return std::ssize(column.levels) - std::ranges::count(column.levels, "");
}

void PartColumn::give_up_names(Index rows) {
  if (state == State::summed && !is_chosen && levels() > few_levels &&
      is_nearly_unique(levels(), rows - column.missing)) {
    give_up_levels();
  }
}

void PartColumn::give_up_levels() {
  distinct.merge(DistinctTexts::of(column.levels));
  column = {.name = column.name, .missing = column.missing};
  state = State::counted;
}

}  // namespace ridgeback::table
