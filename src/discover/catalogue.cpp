#include "discover/catalogue.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "table/judge/dead_columns.hpp"
#include "terms/formula/basis/layout.hpp"

namespace ridgeback::formula {
namespace {

using enum Factor::Kind;

constexpr Index most_columns = 150, most_codes = 400, widest_dot = 700, widest_pair = 250;

// Prices, in log evidence. Half the logarithm of the number of rivals comes on top of a column's
// and a pair's. The surcharges settle ties in favour of the plainer form.
constexpr double dot_price = 2.5, column_price = 1.5, pair_price = 2;
constexpr double curve_surcharge = 0.2, code_surcharge = 0.5, counter_surcharge = 4;

/// The periods that a column of these values may well have.
std::vector<double> likely_periods(const table::Column& column, const MarginMaker::Tally& tally,
                                   bool is_whole) {
  const double span = column.highest - column.lowest;
  std::vector<double> periods;
  if (column.kind == table::Column::Kind::date) {
    for (const double days : {1.0, 7.0, 365.25}) {
      if (span > 1.5 * days && (days > 1 || !is_whole)) periods.push_back(days);
    }
    return periods;
  }
  if (column.lowest >= 0 && column.lowest <= 10 && column.highest >= 350 && column.highest <= 360)
    return {360};
  if (!is_whole) return {};
  // A weekday, month, hour, week, minute or day of the year, whose ends are about equally common.
  const double ratio = (tally.counts.front() + 2) / (tally.counts.back() + 2);
  const bool starts_a_cycle =
      (column.lowest == 0 || column.lowest == 1) && ratio < 3 && 3 * ratio > 1;
  for (const double steps : {7, 12, 24, 52, 53, 60, 365, 366}) {
    if (starts_a_cycle && span + 1 == steps) return {steps};
  }
  return {};
}

}  // namespace

Catalogue::Catalogue(const table::Schema& schema, const Sample& sample)
    : maker_(schema, sample, {.guard = usual_guard}),
      margins_(sample.cells),
      columns_(choose_columns()),
      screen_(maker_, margins_, columns_) {}

std::vector<Index> Catalogue::choose_columns() {
  std::vector<Index> all(maker_.schema().columns.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<Index> dead = table::dead_columns(maker_.schema());
  std::erase_if(all, [&](Index j) { return std::ranges::binary_search(dead, j); });
  if (std::ssize(all) <= most_columns) return all;
  const Eigen::VectorXd centred = (sample().targets.array() - sample().mean(sample().targets)) *
                                  sample().weights.array().sqrt();
  std::vector<double> gains;
  for (const Index j : all) {
    MarginValues passing(sample().cells);
    gains.push_back(Screen(maker_, passing, {j}).singles(centred)[0]);
  }
  std::ranges::stable_sort(all, std::greater{}, [&](Index j) { return gains[j]; });
  all.resize(most_columns);
  std::ranges::sort(all);
  return all;
}

Candidate* Catalogue::add(Term term, std::vector<Index> columns, double price) {
  const std::string key = text_of(term);
  return &candidates_.try_emplace(key, Candidate{std::move(term), std::move(columns), price})
              .first->second;
}

Candidate* Catalogue::dot() {
  if (std::ssize(maker_.schema().columns) > widest_dot) return nullptr;
  Candidate* dot = add({}, {}, dot_price);
  if (dot->bands.empty()) {
    Group& group = dot->bands.emplace_back(Group{dot_penalty});
    for (const Part& part :
         lay_out(every_column(maker_.schema()), maker_, {.most_levels = most_searched_levels}))
      group.blocks.push_back(part.block);
    dot->resolutions = {0};
  }
  return dot->bands[0].width() <= widest_dot ? dot : nullptr;
}

const std::vector<Candidate*>& Catalogue::forms_of(Index place) {
  std::vector<Candidate*>& forms = forms_[place];
  if (!forms.empty()) return forms;
  const table::Column& column = maker_.schema().columns[columns_[place]];
  const Expression variable{column.name};
  const double price = column_price + 0.5 * std::log(double(maker_.schema().columns.size()));
  const auto offer = [&](Factor factor, double extra) {
    forms.push_back(add({{std::move(factor)}}, {place}, price + extra));
  };
  offer({plain, {variable}}, 0);
  if (column.is_category()) return forms;

  const std::vector<double>& values = maker_.tally(variable).values;
  const Index distinct = std::ssize(values);
  const bool is_whole =
      std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
  if (column.missing > 0) offer({is_missing, {variable}}, 0);
  if (distinct <= 2) return forms;
  offer({smooth, {variable}}, curve_surcharge);
  // Over a narrow range, a logarithm is the line again.
  if (column.kind == table::Column::Kind::number && column.lowest > 0 &&
      column.deviation > 0.3 * column.mean)
    offer({plain, {call(Operation::log, {variable})}}, 0);
  if (is_whole && column.kind == table::Column::Kind::number && distinct > 3 &&
      distinct <= std::min(most_codes, sample().rows() / 4))
    offer({levels, {variable}}, code_surcharge);
  for (const double period : likely_periods(column, maker_.tally(variable), is_whole))
    offer({smooth, {variable}, 0, 0, period}, curve_surcharge);
  // A counter, such as the number of a day or a month.
  constexpr Index fewest_turns = 5;
  if (is_whole && column.kind == table::Column::Kind::number &&
      double(distinct) > 0.6 * (column.highest - column.lowest)) {
    for (const double period : {7, 12, 24}) {
      if (double(distinct) >= fewest_turns * period)
        offer({smooth, {variable}, 0, 0, period}, counter_surcharge);
    }
  }
  return forms;
}

Factor Catalogue::usual_factor(Index place) const {
  const table::Column& column = maker_.schema().columns[columns_[place]];
  return {column.is_category() ? plain : smooth, {{column.name}}};
}

Candidate* Catalogue::pair(Index first, const Factor& as_first, Index second,
                           const Factor& as_second) {
  Term term{{as_first, as_second}};
  Index width = 1;
  for (const Factor& factor : term.factors)
    width *= factor.kind == smooth ? 5 : maker_.of(factor)->width;
  if (width > widest_pair) return nullptr;
  if (as_first.kind != smooth && as_second.kind == smooth)
    std::swap(term.factors[0], term.factors[1]);
  if (as_first.kind == smooth && as_second.kind == smooth &&
      as_first.period + as_second.period == 0)
    term.factors = {{smooth, {as_first.variables[0], as_second.variables[0]}}};
  const auto count = double(maker_.schema().columns.size());
  return add(std::move(term), {first, second}, pair_price + 0.5 * std::log(count * count / 2));
}

Index Catalogue::grow(Candidate& candidate, Index count) {
  if (candidate.term.factors.empty() || std::ssize(candidate.bands) >= count)
    return std::min(count, std::ssize(candidate.bands));
  const Shape shape(candidate.term, maker_);
  const std::vector<int> resolutions = shape.resolutions();
  for (Index& band = candidate.bands_tried;
       std::ssize(candidate.bands) < count && band < std::ssize(resolutions); ++band) {
    Group group{penalty_label(shape.key(), band)};
    if (shape.axes.empty()) {
      const std::vector<Part> parts =
          lay_out({.terms = {candidate.term}}, maker_, {.most_levels = most_searched_levels});
      for (const Part& part : parts) {
        if (part.penalty == group.label) group.blocks.push_back(part.block);
      }
    } else if (const auto block = make_band(shape, band, maker_)) {
      group.blocks.push_back(block);
    }
    if (group.blocks.empty()) continue;
    candidate.bands.push_back(std::move(group));
    candidate.resolutions.push_back(resolutions[band]);
  }
  return std::ssize(candidate.bands);
}

}  // namespace ridgeback::formula
