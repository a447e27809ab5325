// Charts as SVG. All users' text passes through `text` or `tooltip`, which escape it.
#include "page/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"

namespace gemm::gate {
namespace {

constexpr double chart_width = 560;
constexpr double wide_chart_width = 1140;
constexpr double row_height = 21;
constexpr double top = 50;
constexpr double below_axis = 46;
constexpr double letter_width = 7.6;
constexpr std::size_t longest_label = 56;

std::string text(double x, double y, std::string_view style, std::string_view content) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, style,
                     escape_xml(content));
}

std::string tooltip(std::string_view content) {
  return "<title>" + escape_xml(content) + "</title>";
}

std::string path(const std::vector<Point>& pixels, const std::string& style) {
  std::string points;
  for (const Point& pixel : pixels) points += fmt::format("{:.1f},{:.1f} ", pixel.x, pixel.y);
  return fmt::format(R"(<polyline points="{}" class="{}"/>)", points, style);
}

std::string line(double x1, double y1, double x2, double y2, const std::string& style) {
  return path({{x1, y1, {}}, {x2, y2, {}}}, style);
}

std::string dot(double x, double y, std::string_view style, std::string_view tip) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" class="{}">{}</circle>)", x, y,
                     style, tooltip(tip));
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

std::string x_axis(const Axis& axis, double from_y, double to_y, const std::string& label) {
  std::string body;
  for (const double tick : axis.ticks()) {
    body += line(axis.pixel(tick), from_y, axis.pixel(tick), to_y, "grid");
    body += text(axis.pixel(tick), to_y + 15, "faint middle", fmt::format("{:g}", tick));
  }
  const double middle = (axis.pixel(axis.low()) + axis.pixel(axis.high())) / 2;
  return body + text(middle, to_y + 33, "faint middle", label);
}

std::string y_axis(const Axis& axis, double from_x, double to_x, const std::string& label) {
  std::string body;
  for (const double tick : axis.ticks()) {
    body += line(from_x, axis.pixel(tick), to_x, axis.pixel(tick), "grid");
    body += text(from_x - 6, axis.pixel(tick) + 4, "faint end", fmt::format("{:g}", tick));
  }
  return body + text(8, top - 12, "faint", label);
}

using DrawRow = std::string (*)(const Row&, const Axis&, double y);

std::string bar(const Row& row, const Axis& axis, double y) {
  return fmt::format(
      R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="14" class="{}">{}</rect>)",
      axis.pixel(0), y - 7, std::max(1.0, axis.pixel(row.value) - axis.pixel(0)), row.style,
      tooltip(row.label + ": " + row.note));
}

std::string whisker(const Row& row, const Axis& axis, double y) {
  return line(axis.pixel(row.low), y, axis.pixel(row.high), y, "trace " + row.style) +
         dot(axis.pixel(row.value), y, row.style, row.label + ": " + row.note);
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
  width = std::max(width, left + notes + 200);
  const Axis axis(values, Scale::linear, left, width - notes - 22);
  const double bottom = top + row_height * static_cast<double>(chart.rows.size());
  std::string body = x_axis(axis, top, bottom, chart.unit);
  double y = top + row_height / 2;
  for (const Row& row : chart.rows) {
    body += text(left - 8, y + 4, "end", shortened(row.label)) + draw_row(row, axis, y) +
            text(width - 8, y + 4, "end", row.note);
    y += row_height;
  }
  if (!chart.mark_label.empty()) {
    const double x = axis.pixel(chart.mark);
    body += line(x, top - 4, x, bottom, "mark") + text(x, top - 9, "middle", chart.mark_label);
  }
  return {chart.title, width, bottom + below_axis, body};
}

std::string draw_series(const Series& series, const Axis& x, const Axis& y) {
  std::vector<Point> pixels;
  std::string dots;
  for (const Point& point : series.points) {
    const Point& at = pixels.emplace_back(Point{x.pixel(point.x), y.pixel(point.y), {}});
    if (!point.tooltip.empty()) dots += dot(at.x, at.y, series.style, point.tooltip);
  }
  return (series.joined ? path(pixels, "trace " + series.style) : "") + dots;
}

// Moves `y` past its last line.
std::string legend(const std::vector<Series>& all, double left, double& y) {
  std::string body;
  double x = left;
  for (const Series& series : all) {
    const double width = width_of(series.name) + 28;
    if (x > left && x + width > chart_width) {
      x = left;
      y += row_height;
    }
    body +=
        dot(x + 4, y - 4, series.style, series.name) + text(x + 13, y, "", shortened(series.name));
    x += width;
  }
  y += row_height / 2;
  return body;
}

std::string titled_body(const Figure& figure) {
  return text(8, 19, "heading", figure.title) + figure.body;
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
  std::string body = x_axis(x, top, bottom, plot.x.label) + y_axis(y, left, right, plot.y.label);
  for (const Series& series : plot.series) body += draw_series(series, x, y);
  double height = bottom + below_axis + 10;
  body += legend(plot.series, left, height);
  return {plot.title, chart_width, height, body};
}

std::string sparkline(const std::vector<double>& percentages) {
  if (percentages.size() < 2) return {};
  double reach = 5;  // So that ordinary noise looks flat.
  for (const double value : percentages) reach = std::max(reach, std::abs(value));
  std::vector<Point> pixels;
  pixels.reserve(percentages.size());
  const double step = 96 / static_cast<double>(percentages.size() - 1);
  for (std::size_t i = 0; i < percentages.size(); ++i) {
    pixels.push_back({2 + step * static_cast<double>(i), 10 - 8 * percentages[i] / reach, {}});
  }
  return R"(<svg class="spark" width="100" height="20" aria-hidden="true">)" +
         path(pixels, "trace s0") + "</svg>";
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
.s5{color:#d55e00}.s6{color:#8e6bd1}.peer,.unchanged,.skipped,.new{color:#7d858e}
.wrong,.slower,.missing{color:#e0393e}.noisy,.environment{color:#c27800}.faster{color:#13955f}
)";
}

std::string inline_svg(const Figure& figure) {
  return fmt::format(
      R"(<svg class="chart" viewBox="0 0 {0:.0f} {1:.0f}" width="{0:.0f}" role="img" )"
      R"(aria-label="{2}">{3}</svg>)",
      figure.width, figure.height, escape_xml(figure.title), titled_body(figure));
}

std::string standalone_svg(const std::vector<Figure>& figures, const std::string& caption) {
  std::string body;
  double width = 0;
  double height = 0;
  for (const Figure& figure : figures) {
    body +=
        fmt::format("<g transform=\"translate(0 {:.0f})\">{}</g>\n", height, titled_body(figure));
    width = std::max(width, figure.width);
    height += figure.height;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0:.0f} {1:.0f}" width="{0:.0f}" )"
      R"(height="{1:.0f}"><style>{2}</style><rect width="100%" height="100%" color="#fff"/>)"
      "\n{3}{4}</svg>\n",
      width, height + 22, chart_css(), body, text(8, height + 12, "faint", caption));
}

}  // namespace gemm::gate
