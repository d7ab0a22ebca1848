#include "report/svg.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "report/page.hpp"
#include "report/palette.hpp"
#include "report/scale.hpp"
#include "report/text.hpp"

namespace ridgeback::report {
namespace {

using Eigen::Index;

constexpr Color label_color{0x4d5766, 0xaab3c0};
constexpr double font_size = 12.5;
constexpr double swatch_width = 24;
constexpr double swatch_height = 14;

/// A generous guess: the viewer picks the font.
double text_width(std::string_view text) { return 0.56 * font_size * columns(text); }

std::string pixels(double value) { return number(std::round(value * 10) / 10, 6); }

std::string position(double x, double y) {
  return join(" x='", pixels(x), "' y='", pixels(y), "'");
}

std::string size(double width, double height) {
  return join(" width='", pixels(width), "' height='", pixels(height), "'");
}

std::string segment(double x0, double y0, double x1, double y1) {
  return join("M", pixels(x0), " ", pixels(y0), "L", pixels(x1), " ", pixels(y1));
}

/// Marks use currentColor; a page swaps it for --dark in dark mode.
std::string group(Color color, std::string_view content, std::string_view attributes = "") {
  return join("<g color='", palette::hex(color.light), "' style='--dark:", palette::hex(color.dark),
              "'", attributes, ">", content, "</g>");
}

std::string stroke(std::string_view path, double width, std::string_view attributes = "") {
  return join("<path d='", path, "' fill='none' stroke='currentColor' stroke-width='", width,
              "' stroke-linejoin='round'", attributes, "/>");
}

std::string text(double x, double y, std::string_view anchor, std::string_view markup,
                 std::string_view attributes = "") {
  return join("<text", position(x, y), " text-anchor='", anchor, "' fill='currentColor'",
              attributes, ">", markup, "</text>");
}

std::string tick_markup(const Tick& tick) {
  const auto with_minus = [](const std::string& digits) {
    return digits.starts_with('-') ? "−" + digits.substr(1) : digits;
  };
  if (!tick.exponent) return with_minus(escaped(tick.label));
  return join(tick.label, "<tspan dy='-5' font-size='9.5'>",
              with_minus(std::to_string(*tick.exponent)), "</tspan>");
}

std::vector<Tick> ticks_of(const Axis& axis, const Scale& scale, int most) {
  if (axis.names.empty()) return scale.ticks(most);
  std::vector<Tick> ticks;
  ticks.reserve(axis.names.size());
  for (const std::string& name : axis.names) ticks.push_back({double(ticks.size() + 1), name});
  return ticks;
}

std::string open_svg(double width, double height, std::string_view attributes) {
  return join("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 ", pixels(width), " ",
              pixels(height), "'", size(width, height),
              " font-family='Helvetica, Arial, sans-serif' font-size='", font_size, "'", attributes,
              ">");
}

std::string line_mark(Mark mark, std::string_view path) {
  return stroke(path, style_of(mark).width, mark == Mark::dashed ? " stroke-dasharray='6 4'" : "");
}

std::string point_paint(Mark mark) {
  if (mark == Mark::rings) return " fill='none' stroke='currentColor' stroke-width='1.3'";
  return join(" fill='currentColor' fill-opacity='", style_of(mark).opacity, "'");
}

std::string point_mark(Mark mark, double x, double y, double width) {
  if (mark == Mark::bars) return join("<rect", position(x - width / 2, y), size(width, 1000), "/>");
  return join("<circle cx='", pixels(x), "' cy='", pixels(y), "' r='", width / 2, "'/>");
}

std::string band_mark(std::string_view path) {
  return join("<path d='", path, "Z' fill='currentColor' fill-opacity='0.16'/>");
}

std::string swatch(const Series& series, double x, double y) {
  if (style_of(series.mark).joined) {
    const std::string band =
        join("M", pixels(x), " ", pixels(y - 6), "h", swatch_width, "v12h-", swatch_width);
    return group(series.color, (series.error.size() > 0 ? band_mark(band) : "") +
                                   line_mark(series.mark, segment(x, y, x + swatch_width, y)));
  }
  const double middle = x + swatch_width / 2;
  std::string marks = series.mark >= Mark::bars
                          ? join("<rect", position(middle - 6, y - 6), size(12, 12), "/>")
                          : point_mark(series.mark, middle, y, style_of(series.mark).width);
  if (series.error.size() > 0) marks += stroke(segment(middle, y - 7, middle, y + 7), 1);
  return group(series.color, marks, point_paint(series.mark));
}

struct Box {
  double left, top, width, height;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
  [[nodiscard]] bool overlaps(const Box& other) const {
    return left < other.right() && other.left < right() && top < other.bottom() &&
           other.top < bottom();
  }
};

/// Lays a chart out in a rectangle and draws it.
class Plot {
 public:
  Plot(const Chart& chart, const Box& outer)
      : chart_(chart), outer_(outer), x_(x_scale(chart)), y_(y_scale(chart)) {
    y_ticks_ = ticks_of(chart.y, y_, static_cast<int>(outer.height / 48));
    double widest = 0;
    for (const Tick& tick : y_ticks_) {
      widest = std::max(widest, text_width(tick.label) + (tick.exponent ? 14 : 0));
    }
    area_ = {outer.left + widest + 28, outer.top + 20, outer.width - widest - 40,
             outer.height - 64};
  }

  [[nodiscard]] const Box& area() const { return area_; }

  std::string draw(const std::string& id) {
    std::string marks;
    for (const Series& series : chart_.series) {
      marks += series.mark == Mark::across    ? bars_across(series)
               : series.mark == Mark::strip   ? strip(series)
               : style_of(series.mark).joined ? line(series)
                                              : points(series);
    }
    return join("<clipPath id='", id, "'><rect", position(area_.left, area_.top),
                size(area_.width, area_.height), "/></clipPath>", axes(), rules(),
                "<g clip-path='url(#", id, ")'>", marks, "</g>");
  }

 private:
  // Far points are drawn in, which keeps the numbers short and barely turns a line.
  [[nodiscard]] double x(double value) const {
    return area_.left + area_.width * std::clamp(x_.fraction(value), -50.0, 50.0);
  }
  [[nodiscard]] double y(double value) const {
    return area_.bottom() - area_.height * std::clamp(y_.fraction(value), -50.0, 50.0);
  }
  [[nodiscard]] bool shown(const Series& series, Index i) const {
    return x_.can_show(series.x[i]) && y_.can_show(series.y[i]);
  }
  [[nodiscard]] static double error(const Series& series, Index i) {
    return series.error.size() > 0 && std::isfinite(series.error[i]) ? series.error[i] : 0;
  }

  [[nodiscard]] std::string axes() const {
    std::string grid;
    std::string frame = segment(area_.left, area_.bottom(), area_.right(), area_.bottom());
    std::string labels;
    for (const Tick& tick :
         ticks_of(chart_.x, x_, std::max(5, static_cast<int>(area_.width / 56)))) {
      const double at = x(tick.value);
      const double half = text_width(tick.label) / 2;
      frame += segment(at, area_.bottom(), at, area_.bottom() + 4);
      labels += text(std::min(at, outer_.right() - half), area_.bottom() + 20, "middle",
                     tick_markup(tick));
    }
    for (const Tick& tick : y_ticks_) {
      if (chart_.y.names.empty())
        grid += segment(area_.left, y(tick.value), area_.right(), y(tick.value));
      labels += text(area_.left - 6, y(tick.value) + 4, "end", tick_markup(tick));
    }
    labels +=
        text(area_.left + area_.width / 2, outer_.bottom() - 5, "middle", escaped(chart_.x.label));
    labels += text(-(area_.top + area_.height / 2), outer_.left + 12, "middle",
                   escaped(chart_.y.label), " transform='rotate(-90)'");
    return group(palette::faint, stroke(grid, 1)) + group(palette::grey, stroke(frame, 1)) +
           group(label_color, labels);
  }

  /// Writes a label at the first of the places that is free and inside the picture, if any is.
  std::string place(const std::string& label, const std::vector<Box>& places) {
    for (const Box& box : places) {
      const auto hits = [&](const Box& other) { return box.overlaps(other); };
      if (box.left < area_.left || box.right() > outer_.right() ||
          std::ranges::any_of(taken_, hits)) {
        continue;
      }
      taken_.push_back(box);
      return text(box.left + box.width / 2, box.bottom() - 3, "middle", escaped(label));
    }
    return "";
  }

  std::string rules() {
    std::string path;
    std::string labels;
    for (const Rule& rule : chart_.verticals) {
      if (!x_.contains(rule.at)) continue;
      const double at = x(rule.at);
      const double width = text_width(rule.label);
      path += segment(at, area_.top, at, area_.bottom());
      std::vector<Box> places{{at - width / 2, area_.top - 17, width, 14}};
      for (const double top : {area_.top - 17, area_.top, area_.top + 15}) {
        places.push_back({at + 2, top, width, 14});
        places.push_back({at - 2 - width, top, width, 14});
      }
      labels += place(rule.label, places);
    }
    for (const Rule& rule : chart_.horizontals) {
      if (!y_.contains(rule.at)) continue;
      const double width = text_width(rule.label);
      path += segment(area_.left, y(rule.at), area_.right(), y(rule.at));
      if (rule.label.empty()) continue;
      labels += place(rule.label, {{area_.right() - width, y(rule.at) - 19, width, 14},
                                   {area_.left + 2, y(rule.at) - 19, width, 14}});
    }
    return group(label_color, stroke(path, 1, " stroke-dasharray='2 3'")) +
           group(palette::ink, labels);
  }

  [[nodiscard]] std::string line(const Series& series) const {
    std::string path;
    std::string upper;
    std::string lower;
    for (Index i = 0; i < series.x.size(); ++i) {
      if (!shown(series, i)) continue;
      const auto vertex = [&](double offset) {
        return join(pixels(x(series.x[i])), " ", pixels(y(series.y[i] + offset)));
      };
      append(path, i > 0 && shown(series, i - 1) ? "L" : "M", vertex(0));
      if (series.error.size() == 0) continue;
      append(upper, upper.empty() ? "M" : "L", vertex(error(series, i)));
      lower.insert(0, "L" + vertex(-error(series, i)));
    }
    return group(series.color,
                 (upper.empty() ? "" : band_mark(upper + lower)) + line_mark(series.mark, path));
  }

  [[nodiscard]] std::string bars_across(const Series& series) const {
    const double height = std::min(0.7 * (y(0) - y(1)), 30.0);
    std::string bars;
    std::string errors;
    for (Index i = 0; i < series.x.size(); ++i) {
      if (!shown(series, i)) continue;
      const double end = x(series.x[i]), up = y(series.y[i]), half = error(series, i);
      append(bars, "<rect", position(std::min(end, x(0)), up - height / 2),
             size(std::abs(end - x(0)), height), "/>");
      if (half > 0) errors += segment(x(series.x[i] - half), up, x(series.x[i] + half), up);
    }
    return group(series.color, bars, point_paint(series.mark)) +
           group(palette::ink, stroke(errors, 1));
  }

  [[nodiscard]] std::string strip(const Series& series) const {
    std::string path;
    double across = 0;
    for (Index i = 0; i < series.x.size(); ++i) {
      if (!x_.can_show(series.x[i]) || !std::isfinite(series.y[i])) continue;
      across = x(series.x[i]);
      if (path.empty()) path = join("M", pixels(across), " ", pixels(area_.bottom()));
      append(path, "L", pixels(across), " ",
             pixels(area_.bottom() - 0.14 * area_.height * series.y[i]));
    }
    if (path.empty()) return "";
    return group(series.color,
                 join("<path d='", path, "L", pixels(across), " ", pixels(area_.bottom()), "Z'/>"),
                 point_paint(series.mark));
  }

  /// A series that moves has one element for each point, in order, so a page can move them.
  std::string points(const Series& series) {
    const bool moves = series.y_frames.size() > 0;
    // Dots shrink on a narrow chart, so that they do not hide the line beneath.
    const double width = series.mark == Mark::bars
                             ? 0.7 * (x(x_.low + 1) - x(x_.low))
                             : style_of(series.mark).width * std::min(1.0, 0.4 + area_.width / 700);
    std::string marks;
    std::string bars;
    std::string labels;
    for (Index i = 0; i < std::ssize(series.labels); ++i) {
      taken_.push_back({x(series.x[i]) - 2, y(series.y[i]) - 2, 4, 4});
    }
    for (Index i = 0; i < series.x.size(); ++i) {
      if (!shown(series, i)) {
        if (moves) marks += point_mark(series.mark, -100, -100, width);
        continue;
      }
      const double across = x(series.x[i]);
      const double up = y(series.y[i]);
      marks += point_mark(series.mark, across, up, width);
      if (const double half = error(series, i); half > 0) {
        bars += segment(across, y(series.y[i] - half), across, y(series.y[i] + half));
      }
      if (series.labels.empty()) continue;
      const double room = text_width(series.labels[i]);
      append(labels, "<g>",
             place(series.labels[i], {{across + 5, up - 7, room, 13},
                                      {across - 5 - room, up - 7, room, 13},
                                      {across - room / 2, up - 18, room, 13},
                                      {across - room / 2, up + 5, room, 13}}),
             "</g>");
    }
    return group(series.color,
                 join(bars.empty() ? "" : stroke(bars, 1), "<g", moves ? " class='moves'" : "",
                      point_paint(series.mark), ">", marks, "</g><g>", labels, "</g>"));
  }

  const Chart& chart_;
  Box outer_;
  Scale x_;
  Scale y_;
  std::vector<Tick> y_ticks_;
  Box area_{};
  std::vector<Box> taken_;
};

}  // namespace

std::string svg_plot(const Chart& chart, double width, double height, const std::string& id) {
  Plot plot(chart, {0, 0, width, height});
  const Box& area = plot.area();
  return join(open_svg(width, height,
                       join(" role='img' aria-label='", escaped(chart.title), "' data-area='",
                            pixels(area.left), " ", pixels(area.top), " ", pixels(area.width), " ",
                            pixels(area.height), "'")),
              plot.draw(id), "</svg>");
}

std::string svg_swatch(const Series& series) {
  return join(open_svg(swatch_width, swatch_height, " aria-hidden='true'"),
              swatch(series, 0, swatch_height / 2), "</svg>");
}

}  // namespace ridgeback::report

namespace ridgeback {

std::string to_svg(const Chart& chart) {
  using namespace report;
  check(chart);
  constexpr double width = 640;
  constexpr double margin = 14;
  constexpr double plot_height = 360;
  std::string heading =
      text(margin, 26, "start", escaped(chart.title), " font-size='15' font-weight='bold'");
  double x = margin;
  double y = 48;
  for (const Series& series : chart.series) {
    if (series.name.empty()) continue;
    const double room = swatch_width + 6 + text_width(series.name);
    if (x > margin && x + room > width - margin) {
      x = margin;
      y += 19;
    }
    heading +=
        swatch(series, x, y) + text(x + swatch_width + 6, y + 4, "start", escaped(series.name));
    x += room + 12;
  }
  const double height = y + 14 + plot_height + margin;
  Plot plot(chart, {margin, y + 14, width - 2 * margin, plot_height});
  // Pictures that are pasted into one page share an id only if they clip to the same area.
  const std::string id = join("plot-", pixels(plot.area().left), "-", pixels(plot.area().top));
  return join(open_svg(width, height, " role='img'"), "<title>", escaped(chart.title),
              "</title><desc>", escaped(chart.caption), "</desc><rect", size(width, height),
              " fill='white'/>", group(palette::ink, heading), plot.draw(id), "</svg>\n");
}

}  // namespace ridgeback
