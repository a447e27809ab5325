// Charts as SVG.
#include "page/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gemm::gate {
namespace {

constexpr double chart_width = 560;
constexpr double wide_chart_width = 1140;
constexpr double row_height = 21;
constexpr double top = 50;
constexpr double below_axis = 46;
constexpr double letter_width = 7.6, heading_letter_width = 9.4;
constexpr std::size_t longest_label = 56;

void text(Element& to, double x, double y, std::string_view style, std::string_view content) {
  to.add("text", content).set("x", x).set("y", y).set("class", style);
}

void path(Element& to, const std::vector<Point>& pixels, const std::string& style) {
  std::string points;
  for (const Point& pixel : pixels) points += fmt::format("{:.1f},{:.1f} ", pixel.x, pixel.y);
  to.add("polyline").set("points", points).set("class", style);
}

void line(Element& to, double x1, double y1, double x2, double y2, const std::string& style) {
  path(to, {{x1, y1, {}}, {x2, y2, {}}}, style);
}

void dot(Element& to, double x, double y, std::string_view style, std::string_view tip) {
  to.add("circle").set("cx", x).set("cy", y).set("r", 3.5).set("class", style).add("title", tip);
}

Element titled_body(const std::string& title) {
  Element body("g");
  text(body, 8, 19, "heading", title);
  return body;
}

double width_under(const std::string& title, double least) {
  return std::max(least, 16 + heading_letter_width * static_cast<double>(title.size()));
}

Element& set_size(Element& svg, double width, double height) {
  return svg.set("viewBox", fmt::format("0 0 {:.0f} {:.0f}", width, height)).set("width", width);
}

double width_of(const std::string& label) {
  return letter_width * static_cast<double>(std::min(label.size(), longest_label));
}

// Keeps the end, where names differ, and cuts between characters.
std::string shortened(const std::string& label) {
  if (label.size() <= longest_label) return label;
  std::size_t start = label.size() - longest_label + 3;
  while (start < label.size() && (label[start] & 0xC0) == 0x80) ++start;
  return "..." + label.substr(start);
}

void x_axis(Element& to, const Axis& axis, double from_y, double to_y, const std::string& label) {
  for (const double tick : axis.ticks()) {
    line(to, axis.pixel(tick), from_y, axis.pixel(tick), to_y, "grid");
    text(to, axis.pixel(tick), to_y + 15, "faint middle", fmt::format("{:g}", tick));
  }
  const double middle = (axis.pixel(axis.low()) + axis.pixel(axis.high())) / 2;
  text(to, middle, to_y + 33, "faint middle", label);
}

void y_axis(Element& to, const Axis& axis, double from_x, double to_x, const std::string& label) {
  for (const double tick : axis.ticks()) {
    line(to, from_x, axis.pixel(tick), to_x, axis.pixel(tick), "grid");
    text(to, from_x - 6, axis.pixel(tick) + 4, "faint end", fmt::format("{:g}", tick));
  }
  text(to, 8, top - 12, "faint", label);
}

using DrawRow = void (*)(Element& to, const Row&, const Axis&, double y);

void bar(Element& to, const Row& row, const Axis& axis, double y) {
  to.add("rect")
      .set("x", axis.pixel(0))
      .set("y", y - 7)
      .set("width", std::max(1.0, axis.pixel(row.value) - axis.pixel(0)))
      .set("height", 14)
      .set("class", row.style)
      .add("title", row.label + ": " + row.note);
}

void whisker(Element& to, const Row& row, const Axis& axis, double y) {
  line(to, axis.pixel(row.low), y, axis.pixel(row.high), y, "trace " + row.style);
  dot(to, axis.pixel(row.value), y, row.style, row.label + ": " + row.note);
}

Figure draw_rows(const RowChart& chart, double width, DrawRow draw_row) {
  std::vector<double> values = {0, chart.mark};
  double labels = 0;
  double notes = 0;
  for (const Row& row : chart.rows) {
    values.insert(values.end(), {row.value, row.low, row.high});
    labels = std::max(labels, width_of(row.label));
    notes = std::max(notes, width_of(row.note));
  }
  const double left = labels + 18;
  width = width_under(chart.title, std::max(width, left + notes + 200));
  const Axis axis(values, Scale::linear, left, width - notes - 22);
  const double bottom = top + row_height * static_cast<double>(chart.rows.size());
  Element body = titled_body(chart.title);
  x_axis(body, axis, top, bottom, chart.unit);
  double y = top + row_height / 2;
  for (const Row& row : chart.rows) {
    text(body, left - 8, y + 4, "end", shortened(row.label));
    draw_row(body, row, axis, y);
    text(body, width - 8, y + 4, "end", row.note);
    y += row_height;
  }
  if (!chart.mark_label.empty()) {
    const double x = axis.pixel(chart.mark);
    line(body, x, top - 4, x, bottom, "mark");
    text(body, x, top - 9, "middle", chart.mark_label);
  }
  return {chart.title, width, bottom + below_axis, body};
}

void draw_series(Element& to, const Series& series, const Axis& x, const Axis& y) {
  std::vector<Point> pixels;
  for (const Point& point : series.points) {
    const Point& at = pixels.emplace_back(Point{x.pixel(point.x), y.pixel(point.y), {}});
    if (!point.tooltip.empty()) dot(to, at.x, at.y, series.style, point.tooltip);
  }
  if (series.joined) path(to, pixels, "trace " + series.style);
}

// Returns where it ends.
double legend(Element& to, const std::vector<Series>& all, double left, double y) {
  double x = left;
  for (const Series& series : all) {
    const double width = width_of(series.name) + 28;
    if (x > left && x + width > chart_width) {
      x = left;
      y += row_height;
    }
    dot(to, x + 4, y - 4, series.style, series.name);
    text(to, x + 13, y, "", shortened(series.name));
    x += width;
  }
  return y + row_height / 2;
}

}  // namespace

Figure draw_bars(const RowChart& chart) { return draw_rows(chart, chart_width, bar); }

Figure draw_intervals(const RowChart& chart) { return draw_rows(chart, wide_chart_width, whisker); }

Figure draw_plot(const Plot& plot) {
  constexpr double left = 56;
  constexpr double right = chart_width - 26;
  constexpr double bottom = 290;
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& series : plot.series) {
    for (const Point& point : series.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  const Axis x(xs, plot.x.scale, left, right);
  const Axis y(ys, plot.y.scale, bottom, top);
  Element body = titled_body(plot.title);
  x_axis(body, x, top, bottom, plot.x.label);
  y_axis(body, y, left, right, plot.y.label);
  for (const Series& series : plot.series) draw_series(body, series, x, y);
  return {plot.title, width_under(plot.title, chart_width),
          legend(body, plot.series, left, bottom + below_axis + 10), body};
}

void add_sparkline(Element cell, const std::vector<double>& percentages) {
  if (percentages.size() < 2) return;
  double reach = 5;  // So that ordinary noise looks flat.
  for (const double value : percentages) reach = std::max(reach, std::abs(value));
  std::vector<Point> pixels;
  pixels.reserve(percentages.size());
  const double step = 96 / static_cast<double>(percentages.size() - 1);
  for (std::size_t i = 0; i < percentages.size(); ++i) {
    pixels.push_back({2 + step * static_cast<double>(i), 10 - 8 * percentages[i] / reach, {}});
  }
  Element svg = cell.add("svg").set("class", "spark").set("aria-hidden", "true");
  path(set_size(svg, 100, 20), pixels, "trace s0");
}

std::string owned(const std::string& label, bool is_users) {
  return is_users ? label + " (yours)" : label;
}

std::string series_style(std::size_t index) { return fmt::format("s{}", index % 7); }

std::string_view chart_css() {
  return R"(
svg text{font:12px system-ui,sans-serif;fill:var(--ink,#1f2328)}
svg .heading{font-size:14px;font-weight:600}svg .faint{fill:var(--faint,#59636e)}
svg .end{text-anchor:end}svg .middle{text-anchor:middle}
rect,circle{fill:currentColor}polyline{fill:none}
.grid{stroke:var(--rule,#e1e4e8)}.mark{stroke:var(--ink,#1f2328);stroke-dasharray:4 3}
.trace{stroke:currentColor;stroke-width:2}
.s0{color:#2f7ed8}.s1{color:#e08a00}.s2{color:#009e73}.s3{color:#cc79a7}.s4{color:#56b4e9}
.s5{color:#d55e00}.s6{color:#8a6d3b}.yours{color:#a24bdb}
.peer,.unchanged,.skipped,.new{color:#7d858e}
.wrong,.slower,.missing{color:#e0393e}.noisy,.environment{color:#c27800}.faster{color:#13955f}
)";
}

void add_figure(Element& parent, const Figure& figure) {
  Element svg = parent.add("svg").set("class", "chart").set("role", "img");
  set_size(svg, figure.width, figure.height).set("aria-label", figure.title).add_copy(figure.body);
}

std::string standalone_svg(const std::vector<Figure>& figures, const std::string& caption) {
  Element svg("svg");
  svg.set("xmlns", "http://www.w3.org/2000/svg").add("style", chart_css());
  svg.add("rect").set("width", "100%").set("height", "100%").set("color", "#fff");
  double width = 0;
  double height = 0;
  for (const Figure& figure : figures) {
    svg.add_copy(figure.body).set("transform", fmt::format("translate(0 {:.0f})", height));
    width = std::max(width, figure.width);
    height += figure.height;
  }
  text(svg, 8, height + 12, "faint", caption);
  return set_size(svg, width, height + 22).set("height", height + 22).as_file();
}

}  // namespace gemm::gate
