// Charts and the lab's results as JSON, in one file because the library is slow to compile.

#include <nlohmann/json.hpp>

#include "report/page.hpp"
#include "report/palette.hpp"
#include "report/scale.hpp"
#include "report/text.hpp"
#include "ridgeback/lab.hpp"

namespace ridgeback {
namespace {

using Json = nlohmann::ordered_json;
using report::printable;

Json describe(double value) { return value; }

Json describe(const std::string& text) { return printable(text); }

Json describe(const Eigen::VectorXd& values) {
  return std::vector<double>(values.begin(), values.end());
}

Json describe(const Eigen::MatrixXd& values) {
  Json rows = Json::array();
  for (const auto& row : values.rowwise()) rows.push_back(describe(Eigen::VectorXd(row)));
  return rows;
}

Json describe(const Rule& rule) { return {{"label", describe(rule.label)}, {"at", rule.at}}; }

Json describe(const Series& series);
Json describe(const Chart& chart);

template <class Item>
Json describe(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Json describe(const Series& series) {
  const report::MarkStyle& style = report::style_of(series.mark);
  return {{"name", describe(series.name)},
          {"mark", style.name},
          {"joined", style.joined},
          {"width", style.width},
          {"opacity", style.opacity},
          {"color", report::palette::hex(series.color.light)},
          {"dark_color", report::palette::hex(series.color.dark)},
          {"x", describe(series.x)},
          {"y", describe(series.y)},
          {"error", describe(series.error)},
          {"labels", describe(series.labels)}};
}

Json describe(const Axis& axis, const report::Scale& scale) {
  return {{"label", describe(axis.label)},
          {"log", scale.log},
          {"whole", scale.whole},
          {"low", scale.low},
          {"high", scale.high},
          {"names", describe(axis.names)}};
}

Json describe(const Chart& chart) {
  report::check(chart);
  return {{"name", describe(chart.name)},
          {"title", describe(chart.title)},
          {"caption", describe(chart.caption)},
          {"x", describe(chart.x, report::x_scale(chart))},
          {"y", describe(chart.y, report::y_scale(chart))},
          {"series", describe(chart.series)},
          {"verticals", describe(chart.verticals)},
          {"horizontals", describe(chart.horizontals)}};
}

Json describe(const lab::Result& result) {
  Json json{{"experiment", result.experiment},
            {"n", result.x.rows()},
            {"d", result.x.cols()},
            {"sigma", result.sigma},
            {"repeats", result.repeats},
            {"seed", result.seed},
            {"noise", lab::name_of(result.noise)}};
  for (const auto& [name, value] : result.values) {
    json[name] = std::visit([](const auto& held) { return describe(held); }, value);
  }
  json["findings"] = describe(result.section.findings);
  json["charts"] = describe(result.section.charts);
  return json;
}

}  // namespace

std::string to_json(const Chart& chart) { return describe(chart).dump(); }

std::string lab::to_json(std::span<const Result> results) {
  if (results.size() == 1) return describe(results.front()).dump();
  Json each = Json::object();
  for (const Result& result : results) each[result.experiment] = describe(result);
  return Json{{"experiments", each}}.dump();
}

}  // namespace ridgeback
