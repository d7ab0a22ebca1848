#include "ridgeback/folds.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "data/memory.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace {

void check_count(Index count, Index available, const char* things) {
  if (count < 2) throw InvalidInput("cross-validation needs at least 2 folds, not ", count);
  if (count > available) {
    throw InvalidInput("there are more folds (", count, ") than ", things, " (", available,
                       "); ask for fewer folds");
  }
}

/// Each fold lists this share of the rows.
void require_room(Index count, Index rows, double share) {
  data::require_memory(sizeof(Index) * double(count) * double(rows) * share,
                       report::join("listing ", count, " folds of ", rows, " rows"),
                       "ask for fewer, or use leave-one-out");
}

/// Fold k tests the rows with fold_of[row] == k, and trains on the others.
Folds partition(const std::vector<Index>& fold_of, Index count) {
  require_room(count, std::ssize(fold_of), 1);
  Folds folds{std::vector<Split>(count)};
  for (Index k = 0; k < count; ++k) {
    auto& [train, test] = folds.splits[k];
    train.reserve(fold_of.size());
    for (Index row = 0; row < std::ssize(fold_of); ++row)
      (fold_of[row] == k ? test : train).push_back(row);
  }
  return folds;
}

std::vector<Index> runs(Index rows, Index count) {
  check_count(count, rows, "rows");
  std::vector<Index> fold_of;
  fold_of.reserve(rows);
  for (Index k = 0; k < count; ++k)
    fold_of.insert(fold_of.end(), rows / count + Index{k < rows % count}, k);
  return fold_of;
}

}  // namespace

Folds Folds::blocked(Index rows, Index count) { return partition(runs(rows, count), count); }

Folds Folds::shuffled(Index rows, Index count, std::uint64_t seed) {
  std::vector<Index> fold_of = runs(rows, count);
  // std::shuffle differs between standard libraries; the generator does not.
  std::mt19937_64 bits(seed);
  for (std::size_t left = fold_of.size(); left > 1; --left)
    std::swap(fold_of[left - 1], fold_of[bits() % left]);
  return partition(fold_of, count);
}

Folds Folds::grouped(const std::vector<Index>& labels, Index count) {
  std::map<Index, Index> sizes;
  for (const Index label : labels) ++sizes[label];
  check_count(count, std::ssize(sizes), "groups");
  std::vector<std::pair<Index, Index>> groups(sizes.begin(), sizes.end());
  std::ranges::stable_sort(groups, std::greater{}, &std::pair<Index, Index>::second);
  std::vector<Index> loads(count);
  std::map<Index, Index> fold_of_group;
  for (const auto& [label, size] : groups) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += size;
    fold_of_group[label] = lightest - loads.begin();
  }
  std::vector<Index> fold_of(labels.size());
  std::ranges::transform(labels, fold_of.begin(),
                         [&](Index label) { return fold_of_group[label]; });
  return partition(fold_of, count);
}

Folds Folds::time_ordered(Index rows, Index count) {
  check_count(count, rows - 1, "rows after the first");
  require_room(count, rows, 0.5);
  const Index size = rows / (count + 1);
  Folds folds;
  for (Index first = rows - count * size; first < rows; first += size) {
    Split& split =
        folds.splits.emplace_back(Split{std::vector<Index>(first), std::vector<Index>(size)});
    std::iota(split.train.begin(), split.train.end(), 0);
    std::iota(split.test.begin(), split.test.end(), first);
  }
  return folds;
}

Folds Folds::by_time(const std::vector<double>& times, Index count) {
  const Index rows = std::ssize(times);
  check_count(count, rows - 1, "rows after the first");
  require_room(count, rows, 0.5);
  std::vector<double> sorted = times;
  std::ranges::sort(sorted);
  std::vector<double> starts;
  for (Index k = count; k > 0; --k) {
    const auto start = std::max(sorted.begin() + (rows - k * (rows / (count + 1))),
                                std::ranges::upper_bound(sorted, sorted[0]));
    if (start != sorted.end() && (starts.empty() || *start > starts.back()))
      starts.push_back(*start);
  }
  if (starts.empty())
    throw InvalidInput("all rows have the same time, so none is later\nhint: take other folds");
  Folds folds{std::vector<Split>(starts.size())};
  for (Index row = 0; row < rows; ++row) {
    const Index next = std::ranges::upper_bound(starts, times[row]) - starts.begin();
    if (next > 0) folds.splits[next - 1].test.push_back(row);
    for (Index k = next; k < std::ssize(starts); ++k) folds.splits[k].train.push_back(row);
  }
  return folds;
}

void Folds::check(Index rows) const {
  if (splits.empty()) throw InvalidInput("there are no folds; give at least one split of the rows");
  for (std::size_t k = 0; k < splits.size(); ++k) {
    for (const auto& [name, part] :
         {std::pair("training", &splits[k].train), std::pair("test", &splits[k].test)}) {
      if (part->empty()) {
        throw InvalidInput("fold ", k + 1, " of ", splits.size(), " has no ", name,
                           " rows; use fewer folds");
      }
      const auto [lowest, highest] = std::ranges::minmax(*part);
      if (lowest < 0 || highest >= rows) {
        throw InvalidInput("fold ", k + 1, " of ", splits.size(), " names row ",
                           lowest < 0 ? lowest : highest, ", but the data has rows 0 to ",
                           rows - 1);
      }
    }
  }
}

}  // namespace ridgeback
