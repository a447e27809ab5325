#include "output/report.hpp"

#include <algorithm>

#include "suites/text.hpp"

namespace gemm::bench {
namespace {

/// A case with one row has no aggregate to stand for it.
std::vector<const Json*> shown_rows(const Report& report, bool aggregates_only) {
  std::vector<const Json*> shown;
  for (const Result& result : report.results) {
    for (const Json& row : result.rows) {
      if (!aggregates_only || result.rows.size() == 1 || row.contains("aggregate_name")) {
        shown.push_back(&row);
      }
    }
  }
  return shown;
}

std::string csv_line(const std::vector<std::string>& columns, const Json& row) {
  std::string line;
  for (const std::string& column : columns) {
    const auto cell = row.find(column);
    if (cell != row.end()) {
      line +=
          cell->is_string() ? suites::csv_field(cell->get_ref<const std::string&>()) : dump(*cell);
    }
    line += ',';
  }
  line.back() = '\n';
  return line;
}

}  // namespace

std::string to_json(const Report& report, bool aggregates_only) {
  std::string text = "{\n\"context\": " + dump(report.context, 2) + ",\n\"benchmarks\": [";
  const char* separator = "\n";
  for (const Json* row : shown_rows(report, aggregates_only)) {
    text += separator + dump(*row, 2);
    separator = ",\n";
  }
  return text + "\n],\n\"complete\": " + (report.complete ? "true" : "false") + "\n}\n";
}

std::string to_csv(const Report& report, bool aggregates_only) {
  std::vector<std::string> columns = {"name", "iterations", "real_time", "cpu_time", "time_unit"};
  const std::vector<const Json*> rows = shown_rows(report, aggregates_only);
  for (const Json* row : rows) {
    for (const auto& cell : row->items()) {
      if (std::find(columns.begin(), columns.end(), cell.key()) == columns.end()) {
        columns.push_back(cell.key());
      }
    }
  }
  Json header;
  for (const std::string& column : columns) header[column] = column;
  std::string text = csv_line(columns, header);
  for (const Json* row : rows) text += csv_line(columns, *row);
  return text;
}

}  // namespace gemm::bench
