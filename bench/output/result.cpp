#include "output/result.hpp"

#include <cmath>

#include "job/commands.hpp"
#include "job/filter.hpp"

namespace gemm::bench {
namespace {

const char* message_key(Status status) {
  if (status == Status::measured) return "remark";
  return status == Status::skipped ? "skip_message" : "error_message";
}

}  // namespace

Status Result::status() const {
  if (rows.front().contains("error_occurred")) return Status::failed;
  return rows.front().contains("skipped") ? Status::skipped : Status::measured;
}

std::string Result::message() const { return text(message_key(status())); }

void Result::add_to_message(const std::string& text) {
  rows.front()[message_key(status())] = message() + "; " + text;
}

std::string Result::text(const char* key) const { return rows.front().value(key, ""); }

std::optional<double> Result::typical(const char* key) const {
  for (const Json& row : rows) {
    const bool is_typical = rows.size() == 1 || row.value("aggregate_name", "") == "median";
    if (is_typical && row.contains(key)) return row[key].get<double>();
  }
  return std::nullopt;
}

Json make_row(const Job& job, size_t task, const RowHead& head, Status status,
              const std::string& message) {
  const Task& item = job.tasks[task];
  const std::string run_name = item.name + name_suffix;
  const bool aggregate = !head.aggregate_name.empty();
  Json row;
  row["name"] = aggregate ? run_name + '_' + head.aggregate_name : run_name;
  row["family_index"] = task;
  row["per_family_instance_index"] = 0;
  row["run_name"] = run_name;
  row["run_type"] = aggregate ? "aggregate" : "iteration";
  row["repetitions"] = head.repetitions;
  if (!aggregate) row["repetition_index"] = head.repetition_index;
  row["threads"] = 1;
  if (aggregate) row["aggregate_name"] = head.aggregate_name;
  if (aggregate) row["aggregate_unit"] = head.aggregate_unit;
  if (status != Status::measured)
    row[status == Status::skipped ? "skipped" : "error_occurred"] = true;
  if (status != Status::measured || !message.empty()) row[message_key(status)] = message;
  row["iterations"] = head.iterations;
  // The host's time means nothing here, and tools that read it should see the device's too.
  for (const char* key : {"real_time", "cpu_time"})
    row[key] = std::isfinite(head.time) ? head.time : 0.0;
  row["time_unit"] = job.options.time_unit;
  if (!item.item.label.empty()) row["label"] = item.item.label;
  if (item.item.calls > 0) row["calls"] = item.item.calls;
  row["reproduce"] = reproduce_command(item, job.options);
  if (!item.on_host()) row["profile"] = profile_command(item, job.options, job.options.config);
  return row;
}

Result without_time(const Job& job, size_t task, Status status, const std::string& message) {
  return {Json::array({make_row(job, task, {}, status, message)})};
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gemm::bench
