// Rows are compared by hashes of 64 bits.
//
// Of the pairs of rows with equal features, some agree in their targets by chance. With p the
// chance that two targets agree, those that disagree tell how many: p/(1 − p) for each. Where the
// features narrow a rounded target down, the pairs with neighbouring values tell it better. Where
// they settle the target, none disagree. There the repeats are natural if the columns have so
// few values that independent ones would repeat as often.

#include "validation/copies.hpp"

#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "data/compressed.hpp"
#include "linalg/threads.hpp"
#include "system/input.hpp"

namespace ridgeback {
namespace copying {

using data::Part;
using data::RowSource;
using Hash = std::uint64_t;
using Tally = boost::unordered_flat_map<Hash, Index>;

/// SplitMix64's finaliser. Round numbers differ only in their highest bits, and rows of them would
/// collide under a weaker one.
Hash mixed(Hash hash, Hash bits) {
  hash = hash * 0x9e3779b97f4a7c15 + bits;
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
  return hash ^ (hash >> 31);
}

Hash bits_of(double value) { return std::isnan(value) ? 1 : std::bit_cast<Hash>(value + 0.0); }

Eigen::MatrixXd block_of(const RowSource& source, Part part, linalg::Range rows, linalg::Range cols,
                         data::Buffers& buffers) {
  return (part == Part::terms ? source.terms(rows, cols, buffers).high
                              : source.targets(rows, cols, buffers))
      .to_eigen();
}

std::vector<Hash> hashes_of(const RowSource& source, Part part, const Execution& execution) {
  const RowSource::Shape shape = source.shape();
  std::vector<Hash> hashes(shape.rows, 1);
  if (part == Part::terms && shape.sparse_entries) {
    const auto sparse = source.sparse_terms(SparseView::Format::csr);
    for (Index i = 0; i < shape.rows; ++i) {
      sparse->for_each(i, [&](Index j, double value) {
        if (value != 0) hashes[i] = mixed(mixed(hashes[i], j), bits_of(value));
      });
    }
    return hashes;
  }
  // Copies agree in all targets, and a few of those tell other rows apart.
  const Index width = part == Part::terms ? shape.terms : std::min<Index>(shape.targets, 256);
  constexpr Index side = 128;
  data::Buffers buffers;
  for (Index first = 0; first < shape.rows; first += side) {
    linalg::poll(execution.interrupted);
    for (Index left = 0; left < width; left += side) {
      const Eigen::MatrixXd block =
          block_of(source, part, {first, std::min(side, shape.rows - first)},
                   {left, std::min(side, width - left)}, buffers);
      for (Index j = 0; j < block.cols(); ++j) {
        for (Index i = 0; i < block.rows(); ++i)
          hashes[first + i] = mixed(hashes[first + i], bits_of(block(i, j)));
      }
    }
  }
  return hashes;
}

double pairs_among(double count) { return count * (count - 1) / 2; }

double equal_pairs(const std::vector<Hash>& hashes) {
  Tally seen(hashes.size());
  double pairs = 0;
  for (const Hash hash : hashes) pairs += double(seen[hash]++);
  return pairs;
}

double chance_of_agreeing(const std::vector<Hash>& hashes) {
  // Half a pair more, since a few rows without a tie do not show that ties are impossible.
  return std::min((equal_pairs(hashes) + 0.5) / pairs_among(double(hashes.size())), 1.0);
}

/// The chance that two of these rows would have equal features, if the columns were independent.
double chance_of_equal_features(const RowSource& source) {
  const RowSource::Shape shape = source.shape();
  const auto sparse = shape.sparse_entries ? source.sparse_terms(SparseView::Format::csc) : nullptr;
  data::Buffers buffers;
  std::vector<Hash> column(shape.rows);
  double chance = 1;
  for (Index j = 0; j < shape.terms && chance > 1e-20; ++j) {
    if (sparse) {
      if (sparse->entries(j) == 0) continue;
      std::ranges::fill(column, 0);
      sparse->for_each(j, [&](Index i, double value) { column[i] = bits_of(value); });
    } else {
      const Eigen::VectorXd values =
          block_of(source, Part::terms, {0, shape.rows}, {j, 1}, buffers);
      std::ranges::transform(values, column.begin(), bits_of);
    }
    chance *= chance_of_agreeing(column);
  }
  return chance;
}

/// Which of some rows are equal.
struct Repeats {
  Repeats(const RowSource& source, std::vector<Hash> targets, const Execution& execution)
      : x(hashes_of(source, Part::terms, execution)), y(std::move(targets)), originals(y.size()) {
    Tally firsts(y.size());
    std::vector<Index> counts(y.size());
    for (Index i = 0; i < std::ssize(y); ++i)
      ++counts[originals[i] = firsts.try_emplace(mixed(x[i], y[i]), i).first->second];
    // A row that repeats far more than the rest, such as one of zeros, is a common observation.
    const Index most = std::max<Index>(20, 10 * std::ssize(y) / std::ssize(firsts));
    for (Index i = 0; i < std::ssize(y); ++i) {
      if (counts[originals[i]] > most) {
        originals[i] = i;
        continue;
      }
      (originals[i] == i ? distinct : copies).push_back(i);
      if (originals[i] == i) pairs += pairs_among(double(counts[i]));
    }
  }

  /// The pairs with equal features whose first targets are next to each other among all its values.
  [[nodiscard]] double neighbouring_pairs(const RowSource& source) const {
    data::Buffers buffers;
    const Eigen::VectorXd first =
        block_of(source, Part::targets, {0, std::ssize(y)}, {0, 1}, buffers);
    std::vector<double> values(first.begin(), first.end());
    std::erase_if(values, [](double value) { return std::isnan(value); });
    std::ranges::sort(values);
    Tally counts(y.size());
    for (const auto* rows : {&distinct, &copies}) {
      for (const Index i : *rows) ++counts[mixed(x[i], bits_of(first[i]))];
    }
    double found = 0;
    for (const auto* rows : {&distinct, &copies}) {
      for (const Index i : *rows) {
        const auto next = std::ranges::upper_bound(values, first[i]);
        if (next != values.end()) found += double(counts[mixed(x[i], bits_of(*next))]);
      }
    }
    return found;
  }

  [[nodiscard]] bool are_beyond_chance(const RowSource& source) const {
    constexpr Index fewest_rows = 10, most_rows = 2000;
    if (copies.empty() || std::ssize(distinct) < fewest_rows) return false;
    std::vector<Hash> features, targets;
    for (const Index i : copies) features.push_back(x[i]);
    for (const Index i : distinct) features.push_back(x[i]), targets.push_back(y[i]);
    const double agreeing = chance_of_agreeing(targets), differing = equal_pairs(features) - pairs;
    double by_chance = agreeing < 1 ? differing * agreeing / (1 - agreeing) : 0;
    if (pairs <= 10 * by_chance) return false;
    by_chance = std::max(by_chance, neighbouring_pairs(source) / 2);
    if (pairs > differing) {
      std::vector<Index> some;
      for (Index k = 0; k < std::ssize(distinct); k += 1 + std::ssize(distinct) / most_rows)
        some.push_back(distinct[k]);
      by_chance += pairs_among(double(features.size())) *
                   chance_of_equal_features(*source.subset(std::move(some)));
    }
    // Both reckonings take the columns as independent, so they get a wide margin.
    return pairs > 10 * by_chance && (pairs >= 3 || by_chance < 1e-4);
  }

  std::vector<Hash> x, y;
  std::vector<Index> originals, distinct, copies;
  double pairs = 0;
};

/// So many random rows hold about 20 pairs of copies if one row in 20 has a copy.
std::vector<Index> screened(const std::vector<Index>& rows) {
  const double share = 30 / std::sqrt(double(rows.size()));
  if (share > 0.25) return rows;
  std::mt19937_64 bits;  // NOLINT(bugprone-random-generator-seed)
  std::vector<Index> some;
  const auto span = static_cast<std::size_t>(1 / share);
  for (std::size_t k = 0; k + span <= rows.size(); k += span) {
    // Two neighbours at a time, since copies often follow each other.
    const std::size_t at = k + bits() % (span - 1);
    if (bits() % 2 == 0) some.insert(some.end(), {rows[at], rows[at + 1]});
  }
  return some;
}

}  // namespace copying

Copies find_copies(const Data& data, const Execution& execution) {
  using namespace copying;
  for (const Device device :
       {execution.device, data.x.device, data.y.device, data.weights.device}) {
    if (device != Device::cpu) return {};
  }
  const engine::Rows all = engine::checked_rows(data, {}, execution);
  const std::vector<Index> rows = all.positive_indices();
  const auto source_of = [&](const std::vector<Index>& some) {
    return std::ssize(some) == all.rows ? all.source : all.source->subset(some);
  };
  const std::vector<Index> some = screened(rows);
  const auto sample = source_of(some);
  std::vector<Hash> targets = hashes_of(*sample, Part::targets, execution);
  if (equal_pairs(targets) == 0) return {};
  Repeats repeats(*sample, std::move(targets), execution);
  if (!repeats.are_beyond_chance(*sample)) return {};
  if (some.size() < rows.size()) {
    const auto source = source_of(rows);
    repeats = Repeats(*source, hashes_of(*source, Part::targets, execution), execution);
    if (!repeats.are_beyond_chance(*source)) return {};
  }
  Copies found{std::ssize(repeats.copies), std::vector<Index>(all.rows)};
  std::iota(found.originals.begin(), found.originals.end(), 0);
  for (const Index i : repeats.copies) found.originals[rows[i]] = rows[repeats.originals[i]];
  return found;
}

Eigen::VectorXd Copies::merged_weights(const MatrixView& weights) const {
  Eigen::VectorXd merged = Eigen::VectorXd::Ones(std::ssize(originals));
  if (!weights.empty()) merged = weights.to_eigen();
  for (Index row = 0; row < std::ssize(originals); ++row) {
    if (originals[row] != row) merged[originals[row]] += std::exchange(merged[row], 0);
  }
  return merged;
}

Eigen::MatrixXd Copies::spread(Eigen::MatrixXd by_row) const {
  return count == 0 ? std::move(by_row) : by_row(originals, Eigen::indexing::all).eval();
}

void Copies::add_to(Fit& fit) const {
  fit.rows += count;
  if (fit.selection) fit.selection->copies += count;
}

}  // namespace ridgeback
