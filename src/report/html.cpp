#include <algorithm>
#include <array>
#include <cmath>

#include "page_assets.hpp"
#include "report/page.hpp"
#include "report/scale.hpp"
#include "report/svg.hpp"
#include "report/text.hpp"

// The page is complete without its script, which only reads the data- attributes written here.

namespace ridgeback {
namespace report {
namespace {

std::string element(std::string_view tag, std::string_view text, std::string_view attributes = "") {
  return text.empty() ? "" : join("<", tag, attributes, ">", escaped(text), "</", tag, ">\n");
}

/// Makes the spaces around operators unbreakable, so that a formula stays on one line.
std::string unbroken(std::string text) {
  for (const std::string sign : {"+", "−", "±", ">"}) {
    for (std::size_t at = 0; (at = text.find(" " + sign + " ", at)) != std::string::npos;) {
      text.replace(at, sign.size() + 2, "\u00a0" + sign + "\u00a0");
    }
  }
  return text;
}

template <class Values, class Format>
std::string data(std::string_view name, const Values& values, const Format& format) {
  std::string list;
  for (const double value : values) {
    append(list, list.empty() ? "" : " ", std::isnan(value) ? "NaN" : format(value));
  }
  return join(" data-", name, "='", list, "'");
}

std::string precise(double value) { return std::isfinite(value) ? number(value, 7) : "NaN"; }

/// Formats a value as thousandths of the way along a scale.
auto thousandths(const Scale& scale) {
  return [scale](double value) {
    return std::to_string(std::lround(1000 * std::clamp(scale.fraction(value), -1.0, 2.0)));
  };
}

std::string legend(const Chart& chart) {
  std::string items;
  for (const Series& series : chart.series) {
    if (series.name.empty()) continue;
    const bool readable = chart.x.kind == Axis::Kind::penalty && series.x.size() > 0 &&
                          series.x.maxCoeff() > series.x.minCoeff();
    append(items, "<li",
           readable ? data("lambdas", series.x, precise) + data("values", series.y, precise) : "",
           ">", svg_swatch(series), element("span", series.name), "<b></b></li>\n");
  }
  return join("<ul class='legend'>", items, "</ul>\n");
}

std::string figure(const Chart& chart, const std::string& id) {
  check(chart);
  const Scale x = x_scale(chart);
  const Scale y = y_scale(chart);
  std::string attributes = join(" data-chart='", escaped(chart.name), "'");
  if (chart.x.kind == Axis::Kind::penalty) {
    append(attributes, data("x", std::array{x.low, x.high}, precise),
           data("y", std::array{y.low, y.high}, [](double limit) { return number(limit, 15); }),
           y.log ? " data-log" : "");
  }
  std::string motion;
  for (const Series& series : chart.series) {
    if (series.y_frames.size() == 0 || style_of(series.mark).joined) continue;
    append(motion, "<data", data("x", series.x_frames.reshaped(), thousandths(x)),
           data("y", series.y_frames.reshaped(), thousandths(y)), "></data>\n");
  }
  if (!motion.empty()) attributes += data("frames", chart.frames, precise);
  // Laid out twice, so that the text is its true size on a phone and on a desk.
  return join("<figure", attributes, ">", element("h3", chart.title), "<div class='wide'>",
              svg_plot(chart, 540, 340, id + "w"), "</div><div class='narrow'>",
              svg_plot(chart, 335, 290, id + "n"), "</div>", legend(chart), motion,
              element("figcaption", unbroken(chart.caption)), "</figure>\n");
}

std::string table(const TextTable& table) {
  if (table.rows.empty()) return "";
  const auto row = [](std::string_view tag, const std::vector<std::string>& cells) {
    std::string html = "<tr>";
    for (const std::string& cell : cells)
      append(html, "<", tag, ">", escaped(unbroken(cell)), "</", tag, ">");
    return html + "</tr>\n";
  };
  std::string rows = row("th", table.header);
  for (const auto& cells : table.rows) rows += row("td", cells);
  return join("<div class='card'>", element("h3", table.title),
              "<div class='scrolls' tabindex='0'><table>", rows, "</table></div></div>\n");
}

std::string section(const Section& section, const std::string& id) {
  std::string html =
      join("<section id='", id, "' data-lambda='", precise(section.lambda), "'>",
           element("h2", section.title), element("p", section.subtitle, " class='subtitle'"),
           "<ul class='findings'>");
  for (const std::string& finding : section.findings) html += element("li", finding);
  html +=
      "</ul><div class='control' hidden><output></output>"
      "<input type='range' step='any' aria-label='penalty λ'><button>Reset</button></div>\n"
      "<div class='cards'>";
  for (std::size_t k = 0; k < section.charts.size(); ++k) {
    html += figure(section.charts[k], join(id, "-", k));
  }
  html += table(section.table);
  if (!section.notes.empty()) {
    append(html, "<div class='card notes'>", element("h3", section.notes_title));
    for (const std::string& note : section.notes) html += element("p", unbroken(note));
    html += "</div>";
  }
  return html + "</div></section>\n";
}

}  // namespace
}  // namespace report

std::string to_html(const Page& page) {
  using namespace report;
  std::string contents;
  std::string sections;
  for (std::size_t k = 0; k < page.sections.size(); ++k) {
    const std::string id = join("s", k + 1);
    contents += element("a", page.sections[k].title, join(" href='#", id, "'"));
    sections += section(page.sections[k], id);
  }
  return join(
      "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
      element("title", page.title), "<style>\n", page_style, "</style></head>\n<body><header>",
      element("h1", page.title), element("p", page.subtitle, " class='subtitle'"),
      page.sections.size() > 1 ? join("<nav>", contents, "</nav>") : "", "</header>\n<main>",
      sections, "</main>\n<footer>Ridgeback " RIDGEBACK_VERSION "</footer>\n<script>\n",
      page_script, "</script></body></html>\n");
}

}  // namespace ridgeback
