#include "table/cells/unicode.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <map>

namespace ridgeback::table {
namespace {

struct Decomposition {
  char32_t whole, first, second;  // The second may be 0.
  int composes;
};
/// A run of combining marks of one class.
struct Marks {
  char32_t first, last;
  int rank;
};
#include "table/cells/unicode_table.inc"

int rank_of(char32_t c) {
  const auto* run = std::ranges::lower_bound(marks, c, {}, &Marks::last);
  return run != marks.end() && run->first <= c ? run->rank : 0;
}

void decompose(char32_t c, std::u32string& text) {
  const auto* found = std::ranges::lower_bound(decompositions, c, {}, &Decomposition::whole);
  if (found == decompositions.end() || found->whole != c) return text.push_back(c);
  decompose(found->first, text);
  if (found->second != 0) text.push_back(found->second);
}

/// 0 if the two make no character.
char32_t compose(char32_t first, char32_t second) {
  // A Korean syllable is one of 19 consonants, 21 vowels and 28 endings.
  constexpr char32_t consonants = 0x1100, vowels = 0x1161, endings = 0x11A7, syllables = 0xAC00;
  if (first - consonants < 19 && second - vowels < 21)
    return syllables + ((first - consonants) * 21 + (second - vowels)) * 28;
  if (first - syllables < 19 * 21 * 28 && (first - syllables) % 28 == 0 &&
      second - endings - 1 < 27)
    return first + (second - endings);
  static const auto wholes = [] {
    std::map<std::pair<char32_t, char32_t>, char32_t> all;
    for (const Decomposition& one : decompositions) {
      if (one.composes != 0) all[{one.first, one.second}] = one.whole;
    }
    return all;
  }();
  const auto found = wholes.find({first, second});
  return found != wholes.end() ? found->second : 0;
}

}  // namespace

std::string composed(std::string_view text) {
  using boost::locale::conv::utf_to_utf;
  // Nothing below U+0300 changes.
  if (std::ranges::none_of(text, [](unsigned char c) { return c >= 0xCC; }))
    return std::string(text);
  std::u32string parts, result;
  for (const char32_t c : utf_to_utf<char32_t>(text.data(), text.data() + text.size()))
    decompose(c, parts);
  for (auto run = parts.begin(); run != parts.end();) {
    const auto end = std::find_if_not(run + 1, parts.end(), rank_of);
    std::ranges::stable_sort(run, end, {}, rank_of);
    run = end;
  }
  std::size_t base = 0;
  for (const char32_t c : parts) {
    const bool is_blocked =
        result.empty() || (base + 1 < result.size() && rank_of(result.back()) >= rank_of(c));
    if (const char32_t whole = is_blocked ? 0 : compose(result[base], c)) {
      result[base] = whole;
      continue;
    }
    if (rank_of(c) == 0) base = result.size();
    result += c;
  }
  return utf_to_utf<char>(result);
}

std::string folded(std::string_view text) {
  std::string result = composed(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  return result;
}

}  // namespace ridgeback::table
