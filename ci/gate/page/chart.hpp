// Charts as SVG. They know nothing of benchmarks; a `style` is a class of `chart_css`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/xml.hpp"
#include "page/axis.hpp"

namespace gemm::gate {

struct Figure {
  std::string title;
  double width = 0;
  double height = 0;
  Element body;
};

// A bar from zero to `value`, or a dot at `value` with a whisker from `low` to `high`.
struct Row {
  std::string label;
  std::string note;
  std::string style;
  double value = 0;
  double low = 0;
  double high = 0;
};

struct RowChart {
  std::string title;
  std::string unit;
  std::vector<Row> rows;
  double mark = 0;  // A dashed line, drawn if it has a label
  std::string mark_label;
};

Figure draw_bars(const RowChart& chart);
Figure draw_intervals(const RowChart& chart);

struct Point {
  double x = 0;
  double y = 0;
  std::string tooltip;  // A point without one gets no dot
};

struct Series {
  std::string name;
  std::string style;
  bool joined = true;
  std::vector<Point> points;
};

struct PlotAxis {
  std::string label;
  Scale scale = Scale::linear;
};

struct Plot {
  std::string title;
  PlotAxis x;
  PlotAxis y;
  std::vector<Series> series;
};

Figure draw_plot(const Plot& plot);

// A small line for a table cell, of percentages around 0.
void add_sparkline(Element cell, const std::vector<double>& percentages);

// The label, marked if it is of a user's own kernel.
std::string owned(const std::string& label, bool is_users);

std::string series_style(std::size_t index);
std::string_view chart_css();

// For a page that holds `chart_css`.
void add_figure(Element& parent, const Figure& figure);

// A file that holds the figures one above the other.
std::string standalone_svg(const std::vector<Figure>& figures, const std::string& caption);

}  // namespace gemm::gate
