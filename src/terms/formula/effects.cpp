#include "terms/formula/effects.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/products.hpp"
#include "report/text.hpp"
#include "terms/formula/basis/grid.hpp"

namespace ridgeback::formula {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigen::indexing::all;
using Trace = Effect::Trace;

constexpr Index most_traced = 60, curve_points = 120, map_side = 24, most_curves = 6,
                most_levels = 80;

/// The parts that make up one effect.
class Bundle {
 public:
  Bundle(const FormulaTerms& terms, const VectorXd& coefficients)
      : terms_(&terms), coefficients_(&coefficients) {}

  std::vector<Index> parts;

  [[nodiscard]] std::vector<Index> term_numbers() const {
    std::vector<Index> numbers;
    for (const Index part : parts) {
      for (Index j = 0; j < block(part).width(); ++j) numbers.push_back(terms_->first_of(part) + j);
    }
    return numbers;
  }

  [[nodiscard]] VectorXd values(const MatrixView& cells) const {
    MarginValues margins(cells);
    VectorXd sums = VectorXd::Zero(cells.rows);
    for (const Index part : parts)
      sums += block(part).on(margins).times(
          coefficients_->segment(terms_->first_of(part), block(part).width()));
    return sums;
  }

  /// The terms' values times a matrix that has a row for each.
  [[nodiscard]] MatrixXd times(const MatrixView& cells, const MatrixXd& matrix) const {
    MarginValues margins(cells);
    MatrixXd sums = MatrixXd::Zero(cells.rows, matrix.cols());
    Index first = 0;
    for (const Index part : parts) {
      sums += block(part).on(margins).times(matrix.middleRows(first, block(part).width()));
      first += block(part).width();
    }
    return sums;
  }

  [[nodiscard]] VectorXd term_means(const Sample& rows) const {
    MarginValues margins(rows.cells);
    std::vector<double> means;
    for (const Index part : parts) {
      const VectorXd own =
          block(part).on(margins).transposed_times(rows.weights) / rows.weights.sum();
      means.insert(means.end(), own.begin(), own.end());
    }
    return VectorXd::Map(means.data(), std::ssize(means));
  }

  /// Whether a margin of some part passes the test.
  template <class Test>
  [[nodiscard]] bool has_margin(Test test) const {
    return std::ranges::any_of(parts, [&](Index part) {
      return std::ranges::any_of(block(part).margins(),
                                 [&](const auto& margin) { return test(*margin); });
    });
  }

  /// Its parts by the period of their cycle, with 0 for those that have none.
  [[nodiscard]] std::map<double, Bundle> by_period() const {
    std::map<double, Bundle> found;
    for (const Index part : parts) {
      double period = 0;
      for (const auto& margin : block(part).margins()) {
        if (margin->input.is_column()) period = std::max(period, margin->period);
      }
      found.try_emplace(period, *terms_, *coefficients_).first->second.parts.push_back(part);
    }
    return found;
  }

  /// The rows on which all its terms have a value, as 1/x has none at 0.
  [[nodiscard]] MatrixXd defined_rows(const MatrixXd& cells) const {
    std::vector<Index> rows;
    for (Index i = 0; i < cells.rows(); ++i) {
      if (!has_margin([&](const Margin& margin) { return margin.refusal(cells, i).has_value(); }))
        rows.push_back(i);
    }
    return cells(rows, all);
  }

 private:
  [[nodiscard]] const Block& block(Index part) const { return *terms_->parts()[part].block; }

  const FormulaTerms* terms_;
  const VectorXd* coefficients_;
};

/// Where along one column an effect is drawn.
struct Stops {
  Index column;
  bool are_levels;
  std::vector<double> values;  // Levels come commonest first, and numbers rise.
};

Stops stops_along(Index column, bool is_category, const Bundle& bundle, const Sample& rows) {
  std::map<double, Index> counts;
  for (const double cell : rows.cells.col(column)) {
    if (!std::isnan(cell)) ++counts[cell];
  }
  const auto reads_codes = [&](const Margin& margin) {
    return margin.has_codes() && margin.input.column == column;
  };
  const auto reads_number = [&](const Margin& margin) {
    return !margin.has_codes() && margin.kind != Margin::Kind::is_missing &&
           std::ranges::count(columns_in(margin.input), column, &Expression::column) > 0;
  };
  Stops stops{column, counts.size() <= 2 || is_category || !bundle.has_margin(reads_number)};
  for (const auto& [value, count] : counts) stops.values.push_back(value);
  if (stops.are_levels) {
    std::ranges::stable_sort(stops.values, std::greater{},
                             [&](double value) { return counts[value]; });
  } else if (!bundle.has_margin(reads_codes)) {
    // Codes have an effect only at their own values, which the model holds anyway.
    stops.values = grid_over(rows.cells.col(column), curve_points);
  }
  return stops;
}

/// The position of the nearest of some rising points.
Index nearest(const std::vector<double>& points, double value) {
  const Index above = std::ranges::lower_bound(points, value) - points.begin();
  const bool is_below = above == std::ssize(points) ||
                        (above > 0 && value - points[above - 1] < points[above] - value);
  return is_below ? above - 1 : above;
}

/// How thickly the values lie at each point. It is smoothed and rounded, so that no row shows.
VectorXd density_at(const VectorXd& points, const VectorXd& values) {
  const std::vector<double> stops(points.begin(), points.end());
  const Index count = points.size(), reach = 1 + count / 30;
  VectorXd counts = VectorXd::Zero(count), density(count);
  for (const double value : values) {
    if (!std::isnan(value)) ++counts[nearest(stops, value)];
  }
  for (Index k = 0; k < count; ++k) {
    const Index first = std::max<Index>(k - reach, 0), last = std::min(k + reach, count - 1);
    const double rows = counts.segment(first, last - first + 1).sum();
    density[k] = rows < 3 ? 0 : rows / (points[last] - points[first]);
  }
  if (!density.allFinite() || density.maxCoeff() == 0) return {};
  return (density / density.maxCoeff() * 50).array().round() / 50;
}

class Tracer {
 public:
  Tracer(const Bundle& bundle, double mean, const TermFit* posterior, const table::Schema& schema,
         const Sample& rows)
      : bundle_(bundle), mean_(mean), schema_(schema), rows_(rows) {
    if (posterior == nullptr) return;
    // The effect is measured from its mean, so its terms are too.
    root_ = posterior->root(all, bundle.term_numbers()).transpose();
    centre_ = linalg::product(MatrixView(root_).transposed(), bundle.term_means(rows));
  }

  /// Sets the effect's columns and traces.
  void trace(const std::vector<Index>& columns, Effect& effect) const {
    std::vector<Stops> axes;
    axes.reserve(columns.size());
    for (const Index column : columns)
      axes.push_back(stops_along(column, schema_.columns[column].is_category(), bundle_, rows_));
    // Numbers go along the axis, or else the column with more levels.
    std::ranges::stable_sort(axes, std::greater{}, [](const Stops& s) {
      return std::pair(!s.are_levels, s.are_levels ? s.values.size() : 0);
    });
    effect.columns.clear();
    for (const Stops& axis : axes) effect.columns.push_back(schema_.columns[axis.column].name);
    if (axes.front().values.empty()) return;
    if (axes.size() == 1) return effect.traces.push_back(along(axes[0]));
    if (!axes[1].are_levels) return effect.traces.push_back(map(axes[0].column, axes[1].column));
    for (const double level : commonest(axes[1], most_curves)) {
      effect.traces.push_back(along(axes[0], {{axes[1].column, level}}));
      effect.traces.back().name = label(axes[1].column, level);
    }
  }

  /// One turn of a date's cycle, from a Monday, a New Year or a midnight within the data.
  [[nodiscard]] Trace cycle(Index column, double period) const {
    const double first = schema_.columns[column].lowest, monday = period == 7 ? 4 : 0;
    const double start = monday + period * std::ceil((first - monday) / period);
    const bool by_days = period == 7 && first == std::floor(first);
    const VectorXd days = by_days ? VectorXd::LinSpaced(7, 0, 6).eval()
                                  : VectorXd::LinSpaced(curve_points, 0, period).eval();
    MatrixXd cells = MatrixXd::Zero(days.size(), rows_.cells.cols());
    cells.col(column) = start + days.array();
    Trace trace = at(cells);
    trace.x = days;
    trace.period = period;
    if (by_days)
      trace.labels = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
    return trace;
  }

 private:
  static std::vector<double> commonest(const Stops& stops, Index most) {
    std::vector<double> levels(stops.values.begin(),
                               stops.values.begin() + std::min(most, std::ssize(stops.values)));
    std::ranges::sort(levels);
    return levels;
  }

  [[nodiscard]] std::string label(Index column, double cell) const {
    const table::Column& known = schema_.columns[column];
    if (!known.is_category()) return report::general(cell, 10);
    const std::string& level = known.levels[static_cast<Index>(cell)];
    return level.empty() ? "missing" : level;
  }

  [[nodiscard]] Trace at(const MatrixView& cells) const {
    if (cells.rows == 0) return {};
    Trace trace{.values = bundle_.values(cells).array() - mean_};
    if (root_.size() > 0)
      trace.errors = (bundle_.times(cells, root_).rowwise() - centre_.transpose()).rowwise().norm();
    return trace;
  }

  [[nodiscard]] Trace along(const Stops& axis,
                            std::optional<std::pair<Index, double>> held = {}) const {
    const std::vector<double> values = axis.are_levels ? commonest(axis, most_levels) : axis.values;
    const Index count = std::ssize(values);
    MatrixXd cells = MatrixXd::Zero(count, rows_.cells.cols());  // Other columns are not read.
    cells.col(axis.column) = VectorXd::Map(values.data(), count);
    if (held) cells.col(held->first).setConstant(held->second);
    cells = bundle_.defined_rows(cells);
    Trace trace = at(cells);
    trace.x = cells.col(axis.column);
    if (!axis.are_levels && cells.rows() > 2)
      trace.density = density_at(trace.x, rows_.cells.col(axis.column));
    for (Index k = 0; axis.are_levels && k < cells.rows(); ++k) {
      trace.labels.push_back(label(axis.column, trace.x[k]));
      trace.x[k] = double(std::ranges::find(values, trace.x[k]) - values.begin() + 1);
    }
    return trace;
  }

  /// On a grid, at the points that have a few rows around them. It then shows nothing where there
  /// is no data, and does not give away where any one row is.
  [[nodiscard]] Trace map(Index across, Index up) const {
    const std::vector<double> xs = grid_over(rows_.cells.col(across), map_side),
                              ys = grid_over(rows_.cells.col(up), map_side);
    // With a border, so that each point has eight neighbours.
    MatrixXd counts = MatrixXd::Zero(std::ssize(xs) + 2, std::ssize(ys) + 2);
    for (Index i = 0; i < rows_.rows(); ++i) {
      const double x = rows_.cells(i, across), y = rows_.cells(i, up);
      if (!std::isnan(x) && !std::isnan(y)) ++counts(nearest(xs, x) + 1, nearest(ys, y) + 1);
    }
    if (counts.sum() == 0) return {};
    MatrixXd around(xs.size(), ys.size());
    for (Index j = 0; j < around.cols(); ++j) {
      for (Index i = 0; i < around.rows(); ++i) around(i, j) = counts.block<3, 3>(i, j).sum();
    }
    const double enough = std::min(3.0, around.maxCoeff());
    MatrixXd cells = MatrixXd::Zero((around.array() >= enough).count(), rows_.cells.cols());
    for (Index k = 0, point = 0; k < around.size(); ++k) {
      if (around(k) < enough) continue;
      cells(point, across) = xs[k % around.rows()];
      cells(point++, up) = ys[k / around.rows()];
    }
    cells = bundle_.defined_rows(cells);
    Trace trace = at(cells);
    trace.x = cells.col(across);
    trace.y = cells.col(up);
    return trace;
  }

  const Bundle& bundle_;
  double mean_;
  const table::Schema& schema_;
  const Sample& rows_;
  MatrixXd root_;
  VectorXd centre_;
};

std::string name_of(const Bundle& bundle, const FormulaTerms& terms) {
  std::vector<std::string> written;
  std::string name;
  for (const Index part : bundle.parts) {
    const std::string& term = terms.parts()[part].term;
    if (std::ranges::count(written, term) > 0) continue;
    name += (written.empty() ? "" : " + ") + term;
    written.push_back(term);
  }
  return name;
}

}  // namespace

VectorXd sum_terms(const FormulaTerms& terms, const VectorXd& coefficients,
                   const MatrixView& cells) {
  constexpr Index step = 512;
  Bundle everything(terms, coefficients);
  everything.parts.resize(terms.parts().size());
  std::iota(everything.parts.begin(), everything.parts.end(), 0);
  VectorXd sums(cells.rows);
  for (Index first = 0; first < cells.rows; first += step) {
    const Index rows = std::min(step, cells.rows - first);
    sums.segment(first, rows) = everything.values(cells.middle_rows(first, rows));
  }
  return sums;
}

void add_effects(Record& record, const FormulaTerms& terms, const VectorXd& coefficients,
                 const TermFit* posterior, const table::Schema& schema, const Sample& rows) {
  struct Found {
    std::vector<Index> columns;
    Bundle bundle;
    Effect effect;
  };
  std::map<std::vector<Index>, Index> positions;
  std::vector<Found> found;
  for (Index part = 0; part < std::ssize(terms.parts()); ++part) {
    const std::vector<Index>& columns = terms.parts()[part].columns;
    const auto [position, is_new] = positions.emplace(columns, found.size());
    if (is_new) found.push_back({columns, {terms, coefficients}});
    found[position->second].bundle.parts.push_back(part);
  }
  VectorXd deviations(found.size());
  for (Index k = 0; auto& [columns, bundle, effect] : found) {
    const VectorXd values = bundle.values(rows.cells);
    effect = {.name = name_of(bundle, terms), .mean = rows.mean(values)};
    deviations[k++] = effect.deviation =
        ((values.array() - effect.mean) * (rows.weights / rows.weights.sum()).array().sqrt())
            .matrix()
            .stableNorm();
    effect.degrees_of_freedom = posterior != nullptr
                                    ? posterior->degrees_of_freedom(bundle.term_numbers()).sum()
                                    : std::numeric_limits<double>::quiet_NaN();
    for (const Index column : columns) effect.columns.push_back(schema.columns[column].name);
  }
  std::ranges::stable_sort(found, std::greater{},
                           [](const Found& one) { return one.effect.deviation; });
  const double whole = deviations.stableNorm();
  record.effect_of_part.resize(terms.parts().size());
  for (auto& [columns, bundle, effect] : found) {
    const Index rank = std::ssize(record.effects);
    for (const Index part : bundle.parts) record.effect_of_part[part] = rank;
    if (effect.deviation > 0) {
      effect.share = std::pow(effect.deviation / whole, 2);
      const bool is_date =
          columns.size() == 1 && schema.columns[columns[0]].kind == table::Column::Kind::date;
      // A date's trend and cycles are drawn apart, since their sum is a zigzag.
      for (const auto& [period, part] :
           is_date ? bundle.by_period() : std::map<double, Bundle>{{0, bundle}}) {
        if (rank >= most_traced || columns.size() > 2) break;
        const double mean = is_date ? rows.mean(part.values(rows.cells)) : effect.mean;
        const Tracer tracer(part, mean, posterior, schema, rows);
        period > 0 ? effect.traces.push_back(tracer.cycle(columns[0], period))
                   : tracer.trace(columns, effect);
      }
      std::erase_if(effect.traces, [](const Trace& trace) { return trace.x.size() == 0; });
    }
    record.effects.push_back(std::move(effect));
  }
}

}  // namespace ridgeback::formula
