#include "app/report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "suites/text.hpp"

namespace gemm::bench {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void add_status(Json& json, const Row& row) {
  if (row.status == Status::measured) {
    if (!row.message.empty()) json["remark"] = row.message;
  } else if (row.status == Status::skipped) {
    json["skipped"] = true;
    json["skip_message"] = row.message;
  } else {
    json["error_occurred"] = true;
    json["error_message"] = row.message;
  }
}

Json json_of(const Row& row) {
  const bool aggregate = !row.aggregate_name.empty();
  Json json;
  json["name"] = aggregate ? row.run_name + '_' + row.aggregate_name : row.run_name;
  json["family_index"] = row.family_index;
  json["per_family_instance_index"] = 0;
  json["run_name"] = row.run_name;
  json["run_type"] = aggregate ? "aggregate" : "iteration";
  json["repetitions"] = row.repetitions;
  if (!aggregate) json["repetition_index"] = row.repetition_index;
  json["threads"] = 1;
  if (aggregate) json["aggregate_name"] = row.aggregate_name;
  if (aggregate) json["aggregate_unit"] = row.aggregate_unit;
  add_status(json, row);
  json["iterations"] = row.iterations;
  // The host's time means nothing here, and tools that read it should see the device's too.
  for (const char* key : {"real_time", "cpu_time"})
    json[key] = std::isfinite(row.time) ? row.time : 0.0;
  json["time_unit"] = row.time_unit;
  for (const auto& [key, value] : row.facts.numbers) {
    if (std::isfinite(value)) json[key] = value;
  }
  for (const auto& [key, value] : row.facts.strings) json[key] = value;
  return json;
}

/// A case with one repetition, or with no time, has no aggregate to stand for it.
bool is_shown(const Row& row, bool aggregates_only) {
  return !aggregates_only || !row.aggregate_name.empty() || row.repetitions == 1 ||
         row.status != Status::measured;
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
  Json context = Json::parse(report.library_context, nullptr, false);
  if (!context.is_object()) context = Json::object();
  for (const auto& [key, value] : report.context) context[key] = value;
  std::string text = "{\n\"context\": " + dump(context, 2) + ",\n\"benchmarks\": [";
  const char* separator = "\n";
  for (const Row& row : report.rows) {
    if (!is_shown(row, aggregates_only)) continue;
    text += separator + dump(json_of(row), 2);
    separator = ",\n";
  }
  return text + "\n],\n\"complete\": " + (report.complete ? "true" : "false") + "\n}\n";
}

std::string to_csv(const Report& report, bool aggregates_only) {
  std::vector<std::string> columns = {"name", "iterations", "real_time", "cpu_time", "time_unit"};
  std::vector<Json> rows;
  for (const Row& row : report.rows) {
    if (!is_shown(row, aggregates_only)) continue;
    for (const auto& cell : rows.emplace_back(json_of(row)).items()) {
      if (std::find(columns.begin(), columns.end(), cell.key()) == columns.end()) {
        columns.push_back(cell.key());
      }
    }
  }
  Json header;
  for (const std::string& column : columns) header[column] = column;
  std::string text = csv_line(columns, header);
  for (const Json& row : rows) text += csv_line(columns, row);
  return text;
}

}  // namespace gemm::bench
