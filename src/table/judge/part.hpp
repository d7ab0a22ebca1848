#pragma once

#include "table/judge/survey.hpp"
#include "table/schema.hpp"

namespace ridgeback::table {

/// How many different texts there are, from the smallest of their hashes: exactly up to `capacity`,
/// and within about 3% beyond. It merges, and holds none of the texts.
struct DistinctTexts {
  static constexpr std::size_t capacity = 1024;

  static DistinctTexts of(const std::vector<std::string>& texts);
  void merge(const DistinctTexts& other);
  [[nodiscard]] Index count() const;

  std::vector<std::uint64_t> hashes;  ///< Rising.
};

/// What some rows of a table show of a feature. Whether it is of use depends on all the rows.
struct PartColumn {
  enum class State {
    summed,
    empty,      ///< Of no kind so far.
    counted,    ///< Text that looks like names, of which only `distinct` is kept.
    abandoned,  ///< Far too many different texts for any category.
  };
  /// Up to this many levels, text is summed even if it looks like names.
  static constexpr Index few_levels = 64;

  /// Moves on to `counted` if it looks like names in this many rows.
  void give_up_names(Index rows);
  /// Moves there whatever it looks like.
  void give_up_levels();
  /// Not counting the missing one.
  [[nodiscard]] Index levels() const;

  Column column;
  State state = State::summed;
  bool is_chosen = false;
  double weight = 0;  ///< Of the rows with a number or a date or, for a category, of all.
  /// Their count, sum and range before any incomplete rows were dropped.
  Spread numbers;
  DistinctTexts distinct;
};

}  // namespace ridgeback::table
