#include "table/judge/survey.hpp"

#include <algorithm>
#include <cmath>

#include "table/cells/dates.hpp"

namespace ridgeback::table {
namespace {

/// From Σ w·d and Σ w·d² of the distances d from `origin`.
void set_moments(Spread& spread, double origin, double sum, double squares) {
  const double drift = spread.weight > 0 ? sum / spread.weight : 0;
  spread.mean = origin + drift;
  spread.squares = squares - drift * sum;
}

/// Measures the values that come one by one.
struct Gauge {
  Spread spread;
  double origin = 0, sum = 0, squares = 0;

  void add(double value, double weight, const Cells& cells, Index row, Index slot) {
    if (spread.count++ == 0) {
      spread.first = cells.place(row);
      spread.first_cell = cells.row(row)[slot];
      origin = value;
    }
    spread.weight += weight;
    spread.sum += value;
    sum += weight * (value - origin);
    squares += weight * (value - origin) * (value - origin);
    spread.lowest = std::min(spread.lowest, value);
    spread.highest = std::max(spread.highest, value);
  }
  Spread result() {
    set_moments(spread, origin, sum, squares);
    return spread;
  }
};

}  // namespace

void Spread::add(const Spread& later) {
  if (later.count == 0) return;
  if (count == 0) {
    *this = later;
    return;
  }
  const double total = weight + later.weight, gap = later.mean - mean;
  const double share = total > 0 ? later.weight / total : 0;
  squares += later.squares + weight * share * gap * gap;
  mean += share * gap;
  sum += later.sum;
  lowest = std::min(lowest, later.lowest);
  highest = std::max(highest, later.highest);
  Sightings::add(later);
}

void Survey::Part::measure(const Cells& cells, std::optional<Index> weights) {
  const Index width = cells.rows > 0 ? cells.columns : 0;
  numbers_.resize(width);
  irregular_.clear();
  const auto weight_of = [&](Index row) { return weights ? cells.row(row)[*weights] : 1; };

  // Every column at once, as if all were numbers. Any other cell makes its column's sum NaN.
  const double* origin = cells.data;
  std::vector<double> memory(5 * width);
  double *sums = memory.data(), *squares = sums + width;
  double *lowest = squares + width, *highest = lowest + width, *plain = highest + width;
  std::copy_n(origin, width, lowest);
  std::copy_n(origin, width, highest);
  double total = 0;
  for (Index i = 0; i < cells.rows; i += 2) {
    const bool is_pair = i + 1 < cells.rows;
    const double *a = cells.row(i), *b = cells.row(is_pair ? i + 1 : i);
    const double u = weight_of(i), v = is_pair ? weight_of(i + 1) : 0;
    const double second = is_pair ? 1 : 0;
    total += u + v;
#pragma omp simd
    for (Index j = 0; j < width; ++j) {
      const double x = a[j], y = b[j], dx = x - origin[j], dy = y - origin[j];
      const double low = x < y ? x : y, high = x < y ? y : x;
      const double least = lowest[j], most = highest[j];
      plain[j] += x + second * y;
      sums[j] += u * dx + v * dy;
      squares[j] += u * dx * dx + v * dy * dy;
      lowest[j] = low < least ? low : least;
      highest[j] = high > most ? high : most;
    }
  }

  for (Index j = 0; j < width; ++j) {
    if (!std::isnan(sums[j])) {
      numbers_[j] = {
          {cells.rows, total, cells.place(0)}, origin[j], plain[j], 0, 0, lowest[j], highest[j]};
      set_moments(numbers_[j], origin[j], sums[j], squares[j]);
      continue;
    }
    Gauge numbers, dates;
    Irregular found{j};
    for (Index i = 0; i < cells.rows; ++i) {
      const double cell = cells.row(i)[j];
      if (is_text(cell)) {
        found.has_text = true;
      } else if (!std::isnan(cell)) {
        numbers.add(cell, weight_of(i), cells, i, j);
      } else if (is_date(cell)) {
        dates.add(days_of(cell), weight_of(i), cells, i, j);
      } else {
        found.missing.add({1, weight_of(i), cells.place(i)});
      }
    }
    numbers_[j] = numbers.result();
    found.dates = dates.result();
    irregular_.push_back(found);
  }
}

void Survey::add(const Part& part, const Cells& cells) {
  rows += cells.rows;
  for (std::size_t j = 0; j < part.numbers_.size(); ++j) tallies[j].numbers.add(part.numbers_[j]);
  for (const Part::Irregular& found : part.irregular_) {
    Tally& tally = tallies[found.slot];
    tally.dates.add(found.dates);
    tally.missing.add(found.missing);
    for (Index i = 0; found.has_text && i < cells.rows; ++i) {
      const double* row = cells.row(i);
      if (!is_text(row[found.slot])) continue;
      const Index number = text_number(row[found.slot]);
      if (number >= std::ssize(tally.entries)) tally.entries.resize(number + 1);
      Sightings& entry = tally.entries[number];
      if (entry.count++ == 0) entry.first = cells.place(i);
      entry.weight += weights_ ? row[*weights_] : 1;
    }
  }
}

}  // namespace ridgeback::table
