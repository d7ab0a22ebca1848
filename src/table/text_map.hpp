#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeback::table {

struct TextHash : boost::hash<std::string_view> {
  using is_transparent = void;            // NOLINT(readability-identifier-naming)
  using is_avalanching = std::true_type;  // NOLINT(readability-identifier-naming)
};

/// From text to its cell. It can be searched with a view.
using TextMap = boost::unordered_flat_map<std::string, double, TextHash, std::equal_to<>>;

/// Searches one TextMap, whose entries are only ever added to. Each thread remembers short texts by
/// their bytes: where a few levels come again and again, that is quicker than hashing them.
class TextFinder {
 public:
  /// Null if it is absent. Valid until the next search or change.
  [[nodiscard]] const double* find(const TextMap& map, std::string_view text) const {
    if (text.size() > 24 || text.empty() || map.size() > slots) return search(map, text);
    thread_local std::vector<Memo> memos(slots);
    Memo key = key_of(text);
    key.size |= identity_ << 8;
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
    const auto& [first, middle, last] = key.words;
    const std::uint64_t mixed =
        (first ^ std::rotl(middle, 21) ^ std::rotl(last, 43) ^ key.size) * odd;
    Memo& memo = memos[((mixed ^ mixed >> 32) * odd) >> (64 - std::countr_zero(slots))];
    const std::uint64_t differs = (memo.words[0] ^ first) | (memo.words[1] ^ middle) |
                                  (memo.words[2] ^ last) | (memo.size ^ key.size);
    if (differs == 0) return &memo.cell;
    const double* found = search(map, text);
    if (found != nullptr) memo = {key.words, key.size, *found};
    return found;
  }

 private:
  static constexpr std::size_t slots = 4096;
  struct Memo {
    std::array<std::uint64_t, 3> words{};
    std::uint64_t size = 0;  // And whose it is.
    double cell = 0;
  };

  /// Three stretches that overlap cover the text without reading past it.
  template <class Word>
  static Memo stretches(std::string_view text) {
    const auto at = [&](std::size_t first) {
      Word word = 0;
      std::memcpy(&word, text.data() + first, sizeof word);
      return std::uint64_t{word};
    };
    const std::size_t last = text.size() - sizeof(Word);
    return {{at(0), at(last / 2), at(last)}, text.size()};
  }
  static Memo key_of(std::string_view text) {
    if (text.size() >= 8) return stretches<std::uint64_t>(text);
    return text.size() >= 4 ? stretches<std::uint32_t>(text) : stretches<std::uint8_t>(text);
  }

  static const double* search(const TextMap& map, std::string_view text) {
    const auto found = map.find(text);
    return found != map.end() ? &found->second : nullptr;
  }

  static inline std::atomic<std::uint64_t> made = 0;
  std::uint64_t identity_ = made++;
};

}  // namespace ridgeback::table
