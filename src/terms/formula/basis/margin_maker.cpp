#include "terms/formula/basis/margin_maker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/outline.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "terms/formula/basis/grid.hpp"

namespace ridgeback::formula {

using Kind = Margin::Kind;
using report::join;

namespace {

/// A logarithm runs away just below the range, where the number itself is hardly new.
void hold_near(Margin& margin, double least, double most, double guard) {
  if (guard == 0) return;
  const double reach = guard / usual_guard * (most - least);
  const bool has_edge = !definition_of(margin.input.operation).domain.empty();
  const double below = has_edge ? (most - least) / 4 : reach;
  margin.lowest = std::max(least - below, margin.lowest);
  margin.highest = std::min(most + reach, margin.highest);
}

/// The position among a margin's codes of one that is written as a number, a truth or a text.
Index code_named(const Margin& margin, const Expression& level) {
  const std::optional<double> code = value_named(level);
  if (const Index found = code ? margin.level_of(*code) : -1; found >= 0) return found;
  std::vector<std::string> codes(margin.knots.size());
  std::ranges::transform(margin.knots, codes.begin(), [](double x) { return text_of(number(x)); });
  throw Fault(level.place, join(text_of(margin.input), " has no level ", text_of(level)),
              "name one of " + report::listed(codes, 12));
}

/// x and p if a plain factor is I(x^p) with a small whole p, and else itself and 1. The guard then
/// holds x, so that x + I(x^2) stays on its parabola.
std::pair<const Expression*, int> base_and_power(const Factor& factor, const Binder& binder) {
  const Expression& whole = factor.variables[0];
  if (factor.kind != Factor::Kind::plain || whole.operation != Operation::as_is ||
      whole.operands[0].operation != Operation::power)
    return {&whole, 1};
  const std::vector<Expression>& operands = whole.operands[0].operands;
  const double power = operands[1].operation == Operation::number ? operands[1].number : 0;
  if (power < 1 || power > highest_degree || power != std::floor(power) ||
      binder.is_category(operands[0]))
    return {&whole, 1};
  return {operands.data(), static_cast<int>(power)};
}

MarginMaker::Tally tally_of(const std::vector<double>& sorted) {
  MarginMaker::Tally tally;
  for (const double value : sorted) {
    if (tally.values.empty() || value != tally.values.back()) {
      tally.values.push_back(value);
      tally.counts.push_back(0);
    }
    ++tally.counts.back();
  }
  return tally;
}

/// The values among which knots are chosen. Those that seldom repeat would give away their rows, so
/// the column's outline takes their place.
MarginMaker::Tally knot_candidates(const MarginMaker::Tally& all, double rows) {
  if (double(all.values.size() * data::rows_a_point) <= rows) return all;
  std::vector<double> sorted;
  for (std::size_t k = 0; k < all.values.size(); ++k)
    sorted.insert(sorted.end(), static_cast<std::size_t>(all.counts[k]), all.values[k]);
  return tally_of(data::outline_of(sorted));
}

/// Sets the knots and their places, and returns the widest gap between a knot's rank and its size.
double place_knots(Margin& margin, const MarginMaker::Tally& candidates) {
  const auto& [values, counts] = candidates;
  const double least = values.front(), most = values.back();
  const double total = std::reduce(counts.begin(), counts.end());
  const double span = total - (counts.front() + counts.back()) / 2;
  constexpr double gap = 1.0 / 24;  // Between knots, in ranks.
  double rank = 0, last_knot = 0, widest_gap = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (k > 0) rank += (counts[k - 1] + counts[k]) / 2 / span;
    const double size = (values[k] / 2 - least / 2) / (most / 2 - least / 2);
    const double step = std::clamp(std::min(rank, 1 - rank), gap / 4, gap);  // Closer in the tails.
    if (k > 0 && k + 1 < values.size() && rank - last_knot < step && counts[k + 1] < gap * total)
      continue;
    last_knot = rank;
    widest_gap = std::max(widest_gap, std::abs(rank - size));
    margin.knots.push_back(values[k]);
    margin.places.push_back(std::min((rank + size) / 2, 1.0));
  }
  margin.knots = rounded_points(margin.knots);
  return widest_gap;
}

}  // namespace

MarginMaker::MarginMaker(const table::Schema& schema, const Sample& sample, Settings settings)
    : schema_(schema), sample_(sample), settings_(std::move(settings)), binder_(schema) {}

bool MarginMaker::has_levels(const Factor& factor) const {
  const Expression& variable = factor.variables[0];
  return factor.kind == Factor::Kind::levels ||
         (factor.kind == Factor::Kind::plain &&
          (binder_.is_category(variable) || binder_.bind(variable).is_condition()));
}

/// Calls visit(value, weight) for each training row that has a value.
template <class Visit>
void MarginMaker::for_each_value(const Expression& input, Visit visit) const {
  const auto visit_stretch = [&](const Stretch& rows) {
    for (Index i = 0; i < rows.cells.rows; ++i) {
      const double value = evaluate(input, rows.cells, i);
      if (!std::isnan(value)) visit(value, rows.weights.empty() ? 1 : cell_at(rows.weights, i, 0));
    }
  };
  if (settings_.all_rows)
    return for_each_stretch(*settings_.all_rows, settings_.execution, visit_stretch);
  visit_stretch({0, sample_.cells, sample_.targets, sample_.weights});
}

const MarginMaker::Tally& MarginMaker::tally(const Expression& variable) {
  const auto [found, is_new] = tallies_.try_emplace(text_of(variable));
  Tally& tally = found->second;
  if (!is_new) return tally;
  std::vector<double> values;
  const Expression input = binder_.bind(variable);
  const MatrixView cells(sample_.cells);
  for (Index i = 0; i < cells.rows; ++i) {
    if (const double value = evaluate(input, cells, i); !std::isnan(value)) values.push_back(value);
  }
  std::ranges::sort(values);
  return tally = tally_of(values);
}

Margin MarginMaker::levels(const Factor& factor) const {
  Margin margin{.kind = Kind::levels, .input = binder_.bind(factor.variables[0])};
  const Expression& input = margin.input;
  if (binder_.is_category(input)) {
    const table::Column& known = schema_.columns[input.column];
    if (factor.reference) margin.reference = binder_.level_named(input, *factor.reference);
    margin.means = known.shares;
    margin.knots.resize(known.levels.size());
    std::iota(margin.knots.begin(), margin.knots.end(), 0);
  } else {
    constexpr std::size_t most_codes = 100'000;
    std::map<double, double> weights;
    if (input.is_condition()) weights = {{0, 0}, {1, 0}};
    double total = 0;
    for_each_value(input, [&](double value, double weight) {
      weights[value + 0.0] += weight;  // Not −0.
      total += weight;
      if (weights.size() <= most_codes) return;
      throw InvalidInput(text_of(factor), " has more than ", most_codes,
                         " levels\nhint: use it as a number");
    });
    if (weights.empty()) weights[0] = 0;
    for (const auto& [value, weight] : weights) {
      margin.knots.push_back(value);
      margin.means.push_back(total > 0 ? weight / total : 0);
    }
    if (factor.reference) margin.reference = code_named(margin, *factor.reference);
  }
  margin.width = std::ssize(margin.knots);
  return margin;
}

Margin MarginMaker::indicator(const Expression& column) const {
  if (!binder_.is_category(column)) return {Kind::is_missing, binder_.bind(column)};
  return {.input = binder_.bind(call(Operation::is_missing, {column})), .means{0}};
}

Margin MarginMaker::polynomial(const Factor& factor) const {
  const auto [base, power] = base_and_power(factor, binder_);
  Margin margin{.kind = factor.kind == Factor::Kind::poly ? Kind::orthogonal : Kind::powers,
                .input = binder_.bind(*base),
                .width = factor.kind == Factor::Kind::plain ? 1 : factor.degree,
                .first_power = power};
  const Expression& input = margin.input;
  const table::Column* known =
      input.is_column() && !binder_.is_category(input) ? &schema_.columns[input.column] : nullptr;
  margin.means.assign(margin.width, 0);
  if (settings_.guard > 0) {
    double least = margin.highest, most = margin.lowest;
    const auto widen = [&](double value, double) {
      least = std::min(least, value);
      most = std::max(most, value);
    };
    if (known != nullptr && settings_.all_rows) {
      least = known->lowest;
      most = known->highest;
    } else {
      for_each_value(input, widen);
    }
    if (known != nullptr && least > most)
      std::tie(least, most) = std::pair(known->lowest, known->highest);
    if (least <= most) hold_near(margin, least, most, settings_.guard);
  }
  if (margin.kind == Kind::powers) {
    if (known != nullptr && factor.kind == Factor::Kind::plain && power == 1) {
      margin.means[0] = known->mean;
    } else {
      double total = 0;
      for_each_value(input, [&](double value, double weight) {
        total += weight;
        if (total == 0) return;
        double raised = std::pow(value, margin.first_power);
        for (double& mean : margin.means) {
          mean += (raised - mean) * (weight / total);
          raised *= value;
        }
      });
    }
    return margin;
  }
  // Stieltjes' procedure: with q the next polynomial before its scaling, a pass gives its norm and
  // Σ xq²/Σ q², which is the next knot.
  for (Index degree = 0; degree <= margin.width; ++degree) {
    double squares = 0, moment = 0, size = 0;
    for_each_value(input, [&](double x, double) {
      double before = 0, last = 1;
      for (Index k = 0; k < degree; ++k) {
        const double scaled = last / margin.places[k];
        last = (x - margin.knots[k]) * scaled - margin.places[k] * before;
        before = scaled;
      }
      squares += last * last;
      moment += x * last * last;
      size += x * x * before * before;
    });
    if (!(squares > 1e-22 * size) || !std::isfinite(squares)) {
      throw InvalidInput(report::spelled(text_of(factor)), " needs more than ", factor.degree,
                         " distinct values\nhint: lower the degree");
    }
    margin.places.push_back(std::sqrt(squares));
    if (degree < margin.width) margin.knots.push_back(moment / squares);
  }
  return margin;
}

MarginMaker::Shared MarginMaker::of(const Factor& factor) {
  // The indicator is.na(a) reads as the condition does, which has two levels.
  const bool is_indicator = factor.kind == Factor::Kind::is_missing;
  Shared& margin = made_[join(is_indicator ? "indicator " : "", text_of(factor))];
  if (margin) return margin;
  return margin = std::make_shared<Margin>(is_indicator         ? indicator(factor.variables[0])
                                           : has_levels(factor) ? levels(factor)
                                                                : polynomial(factor));
}

/// u lies between a value's rank and its size. Ranks alone would put resolution where the rows are,
/// but make a long tail a single step.
Margin MarginMaker::warp(const Expression& variable, double period) {
  Margin margin{.input = binder_.bind(variable), .period = period};
  if (period > 0) return margin;
  const auto& [values, counts] = tally(variable);
  if (values.size() < 2) return {.input = margin.input, .knots{0, 1}, .places{0, 1}};
  const double least = values.front(), most = values.back();
  hold_near(margin, least, most, settings_.guard);
  const double rows = std::reduce(counts.begin(), counts.end());
  const double widest_gap = place_knots(margin, knot_candidates(tally(variable), rows));
  // Evenly spread values are left as they are, or the ranks' noise would show in the curve.
  if (widest_gap < 0.04 + 1 / std::sqrt(rows)) {
    margin.knots = {least, most};
    margin.places = {0, 1};
  } else if (values.size() > 2) {
    const auto x = Eigen::ArrayXd::Map(values.data(), std::ssize(values));
    const Eigen::ArrayXd shares = Eigen::ArrayXd::Map(counts.data(), x.size()) / rows;
    const double deviation = std::sqrt((shares * (x - (shares * x).sum()).square()).sum());
    if (std::isnormal(deviation)) margin.line_scale = 0.7 / deviation;
  }
  return margin;
}

MarginMaker::Shared MarginMaker::waves(const Expression& variable, double period) {
  Shared& shared = made_[join("waves ", report::general(period, 17), " ", text_of(variable))];
  if (shared) return shared;
  Margin margin = warp(variable, period);
  margin.kind = Kind::waves;
  const Index distinct = std::ssize(tally(variable).values);
  margin.width = 1 + std::clamp<Index>(distinct - 1, period > 0 ? 2 : 1, most_waves);
  margin.means.assign(margin.width, 0);
  Eigen::VectorXd weights = sample_.weights;
  const MatrixView cells(sample_.cells);
  for (Index i = 0; i < cells.rows; ++i) {
    if (std::isnan(evaluate(margin.input, cells, i))) weights[i] = 0;
  }
  if (weights.sum() > 0)
    Eigen::VectorXd::Map(margin.means.data(), margin.width) =
        margin.on(sample_.cells).transposed_times(weights / weights.sum());
  return shared = std::make_shared<Margin>(std::move(margin));
}

MarginMaker::Shared MarginMaker::hats(const Expression& variable, double period, Index steps) {
  Shared& shared =
      made_[join("hats ", steps, " ", report::general(period, 17), " ", text_of(variable))];
  if (shared) return shared;
  Margin margin = *waves(variable, period);
  margin.kind = Kind::hats;
  margin.width = period > 0 ? steps : steps + 1;
  if (const std::vector<double>& values = tally(variable).values;
      period == 0 && values.size() > 1 && std::ssize(values) <= steps) {
    // One for each value is all that the rows can tell apart. Values that seldom repeat would give
    // away their rows as knots, and keep the usual scale.
    margin.width = std::ssize(values);
    if (sample_.rows() >= 3 * margin.width) {
      margin.knots = values;
      margin.places.clear();
      for (Index k = 0; k < margin.width; ++k)
        margin.places.push_back(double(k) / double(margin.width - 1));
    }
  }
  margin.means.assign(margin.width, 0);
  return shared = std::make_shared<Margin>(std::move(margin));
}

}  // namespace ridgeback::formula
