#include "present/effect_charts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "job/names.hpp"
#include "report/page.hpp"
#include "report/palette.hpp"
#include "report/text.hpp"
#include "table/encoding.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback {
namespace report {
namespace {

using Eigen::VectorXd;
using Trace = Effect::Trace;

constexpr double band_width = 1.96;  // Posterior deviations, for 95%.

/// A date is drawn in years, which read better than days since 1970.
VectorXd along_axis(const VectorXd& values, const std::string& name, const table::Schema& schema,
                    Axis& axis) {
  const auto column = std::ranges::find(schema.columns, name, &table::Column::name);
  const bool is_date = column != schema.columns.end() && column->kind == table::Column::Kind::date;
  axis.label = is_date ? name + " (year)" : name;
  return is_date ? VectorXd(1970 + values.array() / 365.2425) : values;
}

/// The factor by which a step of 1 in the sum multiplies the prediction, if there is one.
std::optional<double> growth_of(const formula::Transform& transform) {
  const double base = transform.invert(0), growth = transform.invert(1) / base;
  const bool is_logarithm = base > 0 && growth != 1 &&
                            std::abs(transform.invert(2) / base / (growth * growth) - 1) < 1e-12;
  return is_logarithm ? std::optional(growth) : std::nullopt;
}

Effect in_percent(Effect effect, double growth) {
  for (Trace& trace : effect.traces) {
    const Eigen::ArrayXd factors = (std::log(growth) * trace.values.array()).exp();
    if (trace.errors.size() > 0) trace.errors.array() *= 100 * std::abs(std::log(growth)) * factors;
    trace.values = 100 * (factors - 1);
  }
  return effect;
}

/// Levels are sorted by their effect, but the days of a week keep their order.
void draw_levels(const Trace& trace, Chart& chart) {
  constexpr Index most = 20;
  std::vector<Index> order(trace.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](Index i) { return !std::isfinite(trace.values[i]); });
  if (trace.period == 0)
    std::ranges::stable_sort(order, std::greater{}, [&](Index i) { return trace.values[i]; });
  if (std::ssize(order) > most) {
    append(chart.caption, " These are the ", most / 2, " highest and the ", most / 2,
           " lowest of the ", order.size(), " commonest levels.");
    order.erase(order.begin() + most / 2, order.end() - most / 2);
  }
  std::vector<std::string> labels;
  labels.reserve(order.size());
  for (const Index i : order) labels.push_back(trace.labels[i]);
  const bool has_errors = trace.errors.size() > 0;
  Chart bars = bar_chart(labels, trace.values(order),
                         has_errors ? VectorXd(band_width * trace.errors(order)) : VectorXd());
  chart.x = std::exchange(chart.y, bars.y);
  chart.series = std::move(bars.series);
  chart.verticals = std::move(bars.verticals);
  if (has_errors) chart.caption += " Each line holds 95% of the posterior.";
}

void draw_cycle(const Trace& trace, Chart& chart) {
  VectorXd x = trace.x;
  chart.x = {"days from the cycle's start"};
  if (trace.period == 1) x *= 24, chart.x = {"hour of the day"};
  if (std::abs(trace.period - 365) < 1) {
    x = 0.5 + 12 * x.array() / trace.period;
    chart.x = {"",
               Axis::Kind::count,
               0.5,
               12.5,
               {"J", "F", "M", "A", "M", "J", "J", "A", "S", "O", "N", "D"}};
    chart.x.label = "month";
  }
  chart.series = {{"", Mark::line, palette::blue, x, trace.values, band_width * trace.errors}};
  chart.horizontals = {{"", 0}};
}

void draw_curves(const Effect& effect, const table::Schema& schema, Chart& chart) {
  const auto count = double(effect.traces.size());
  const Trace& first = effect.traces[0];
  for (const Trace& trace : effect.traces) {
    const std::size_t k = chart.series.size();
    Series series{.name = trace.name.empty() ? "" : join(effect.columns[1], " = ", trace.name),
                  .color = palette::distinct[k % palette::distinct.size()],
                  .x = along_axis(trace.x, effect.columns[0], schema, chart.x),
                  .y = trace.values,
                  .error = band_width * trace.errors};
    if (!trace.labels.empty()) {
      series.mark = Mark::points;
      series.x = trace.x.array() + 0.5 * (double(k) - (count - 1) / 2) / count;
      if (k == 0) series.labels = trace.labels;
      chart.x = {effect.columns[0] + " (levels in order)", Axis::Kind::count, 0.3,
                 double(trace.x.size()) + 0.7};
    }
    chart.series.push_back(std::move(series));
  }
  if (first.density.size() > 0) {
    chart.series.push_back(
        {"where the rows lie", Mark::strip, palette::grey, chart.series[0].x, first.density});
  }
  chart.horizontals = {{"", 0}};
  chart.caption += effect.traces[0].errors.size() == 0
                       ? ""
                       : " The band holds 95% of the posterior at each point.";
}

/// Points among the training rows, coloured by the effect there. A faint one has 0 within its band.
void draw_map(const Effect& effect, const table::Schema& schema, Chart& chart) {
  constexpr Index steps = 7;
  const Trace& trace = effect.traces[0];
  const VectorXd x = along_axis(trace.x, effect.columns[0], schema, chart.x);
  const VectorXd y = along_axis(trace.y, effect.columns[1], schema, chart.y);
  std::vector<Index> order(x.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](Index i) { return !std::isfinite(trace.values[i]); });
  std::ranges::sort(order, {}, [&](Index i) { return trace.values[i]; });
  for (Index step = 0; step < steps; ++step) {
    const Index first = step * std::ssize(order) / steps,
                end = (step + 1) * std::ssize(order) / steps;
    if (first == end) continue;
    std::vector<Index> sure, unsure;
    for (Index k = first; k < end; ++k) {
      const Index i = order[k];
      (trace.errors.size() > 0 && std::abs(trace.values[i]) < band_width * trace.errors[i] ? unsure
                                                                                           : sure)
          .push_back(i);
    }
    const Color color = palette::ramp(double(step) / (steps - 1));
    std::string name = join(number(trace.values[order[first]], 2), " to ",
                            number(trace.values[order[end - 1]], 2));
    if (trace.errors.size() > 0) {
      const std::vector<Index> all(order.begin() + first, order.begin() + end);
      append(name, " (± ", number(band_width * trace.errors(all).mean(), 2), ")");
    }
    chart.series.push_back({name, Mark::points, color, x(sure), y(sure)});
    chart.series.push_back({"", Mark::cloud, color, x(unsure), y(unsure)});
  }
  chart.caption += " Each dot is a place among the training rows, coloured by the effect there.";
  if (trace.errors.size() > 0)
    chart.caption += " ± is the mean 95% band; a faint dot has 0 within its own.";
}

/// The effect has a date's trend or one of its cycles alone. `scale` says what its values are.
Chart chart_of(const Effect& effect, const std::string& scale, const table::Schema& schema) {
  Chart chart{.title = effect.name,
              .caption = join("The ", scale, ", measured from the average row."),
              .y = {scale}};
  for (const std::string& column : effect.columns)
    append(chart.name, chart.name.empty() ? "" : ":", column);
  const Trace& trace = effect.traces[0];
  if (const double days = trace.period; days > 0) {
    const std::string span = days == 1                  ? "day"
                             : days == 7                ? "week"
                             : std::abs(days - 365) < 1 ? "year"
                                                        : join(days, "-days");
    chart.title = join(chart.name, ": through the ", span);
    append(chart.name, "-", span);
  }
  if (effect.traces.size() == 1 && !trace.labels.empty()) {
    draw_levels(trace, chart);
  } else if (trace.period > 0) {
    draw_cycle(trace, chart);
  } else {
    (trace.y.size() > 0 ? draw_map : draw_curves)(effect, schema, chart);
  }
  return chart;
}

void add_charts(Effect effect, const std::string& scale, const table::Schema& schema,
                std::vector<Chart>& charts) {
  if (std::ranges::none_of(effect.traces, &Trace::period))
    return charts.push_back(chart_of(effect, scale, schema));
  effect.name = effect.columns[0] + ": the trend";
  for (Trace& trace : std::exchange(effect.traces, {})) {
    effect.traces = {std::move(trace)};
    charts.push_back(chart_of(effect, scale, schema));
  }
}

}  // namespace

TextTable ranking(const std::vector<Effect>& effects, std::size_t most) {
  TextTable table{"Terms by what they explain",
                  {"Term", "Share", "Deviation", "Degrees of freedom"}};
  double rest = 0;
  for (const Effect& effect : effects) {
    if (table.rows.size() == most) {
      rest += effect.share;
      continue;
    }
    const double freedom = effect.degrees_of_freedom;
    table.rows.push_back({effect.name, percent(effect.share), number(effect.deviation),
                          std::isnan(freedom) ? "-" : fixed(freedom, 1)});
  }
  if (effects.size() > most)
    table.rows.push_back({join("and ", effects.size() - most, " more"), percent(rest), "", ""});
  return table;
}

}  // namespace report

namespace {

const formula::Record* record_of(const Model& model) {
  return model.encoding ? model.encoding->record.get() : nullptr;
}

}  // namespace

std::string formula_of(const Model& model) {
  return record_of(model) != nullptr ? record_of(model)->text : "";
}

std::vector<Effect> effects_of(const Model& model) {
  return record_of(model) != nullptr ? record_of(model)->effects : std::vector<Effect>();
}

std::vector<std::string> fitted_target_names(const Model& model) {
  std::vector<std::string> names = job::target_names(model);
  if (const formula::Record* record = record_of(model);
      record != nullptr && record->response.transform != formula::Transform::none)
    names[0] = text_of(record->response.transform.of(names[0]));
  return names;
}

Page draw_effects(const Model& model, const std::string& title) {
  return report::draw_effects(model, title, {});
}

Page report::draw_effects(const Model& model, const std::string& title,
                          const std::vector<Importance>& importance) {
  const formula::Record* record = record_of(model);
  if (record == nullptr) {
    throw InvalidInput(
        "only a model of a formula is saved with its charts\nhint: ask for them when fitting");
  }
  const std::string target = job::target_names(model)[0], scale = fitted_target_names(model)[0];
  Section section{.title = "Terms of " + scale,
                  .subtitle = record->text,
                  .table = report::ranking(record->effects, 100),
                  .notes_title = "How to read this",
                  .notes = {"An effect is the sum of the terms in the same columns, measured from "
                            "its mean over the training rows. Its "
                            "share is its variance over the sum of all effects' variances.",
                            "The bands take the formula and the penalties as given. Where columns "
                            "move together, their effects can trade off."}};
  std::vector<Effect> effects = record->effects;
  if (!importance.empty()) {
    // An effect of several columns goes with the least important of them.
    std::ranges::stable_sort(effects, {}, [&](const Effect& effect) {
      Index place = 0;
      for (const std::string& column : effect.columns)
        place = std::max(
            place, std::ranges::find(importance, column, &Importance::column) - importance.begin());
      return place;
    });
    section.table = ranking(effects, 100);
    section.table.title = "Terms, by their columns' importance";
  }
  const std::optional<double> growth = growth_of(record->response.transform);
  for (const Effect& effect : effects) {
    if (effect.traces.empty()) continue;
    add_charts(growth ? in_percent(effect, *growth) : effect,
               growth ? join("change in ", target, ", in percent") : "effect on " + scale,
               model.encoding->schema, section.charts);
  }
  const bool is_empty = record->effects.empty() || record->effects[0].share == 0;
  if (is_empty || importance.empty())
    section.findings = {is_empty ? report::join("No term explains anything of ", target, ".")
                                 : report::join(record->effects[0].name, " explains the most: ",
                                                report::percent(record->effects[0].share),
                                                " of what the terms do.")};
  return {title.empty() ? target : title, "", {std::move(section)}};
}

}  // namespace ridgeback
