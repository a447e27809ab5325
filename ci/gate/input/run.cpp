// Tells result files from baselines, and refuses what is neither.
#include "input/run.hpp"

#include <algorithm>

#include "input/baseline.hpp"
#include "input/context.hpp"
#include "input/nvbench.hpp"
#include "input/rows.hpp"
#include "io/error.hpp"
#include "plumbing/text.hpp"

namespace gemm::gate {

std::string_view to_string(Quantity quantity) {
  constexpr std::array<std::string_view, 3> names = {"time", "train", "tail"};
  return names.at(static_cast<std::size_t>(quantity));
}

std::string CardState::disturbance(double usual_other_processes) const {
  if (other_processes > usual_other_processes) {
    return fmt::format("the GPU was shared with {:.0f} other process{}", other_processes,
                       other_processes > 1 ? "es" : "");
  }
  // The software power cap is not among them: it flickers on under any fast tensor-core kernel.
  for (const std::string_view reason : plumbing::split(throttle_reasons, ',')) {
    for (const char* mark : {"thermal", "slowdown", "brake"}) {
      if (reason.find(mark) != reason.npos)
        return fmt::format("the GPU was throttled ({})", reason);
    }
  }
  return {};
}

bool comparable(const Case& a, const Case& b, Quantity quantity) {
  const bool same_graph = a.graph_clock == b.graph_clock && a.graph_launches == b.graph_launches;
  return a[quantity].us.known() && b[quantity].us.known() &&
         (quantity != Quantity::graph || same_graph);
}

Launches launches_between(const std::string& hash_before, const std::string& hash_after) {
  if (hash_before.empty() || hash_after.empty()) return Launches::not_known;
  return hash_before == hash_after ? Launches::same : Launches::changed;
}

Origin origin_in(const Record& record) {
  Origin origin;
  for (const auto& [key, part] : origin_keys) origin.*part = record.text(key);
  return origin;
}

Run read_run(const std::string& path, Commands commands) {
  Run run;
  run.path = path;
  RowCollector rows(path, commands);
  StoredCases stored(path);
  const Record top =
      read_json(path, run_advice, [&](const std::string& member, const Record& record) {
        if (member == "benchmarks" && !is_nvbench(record)) rows.add(record);
        if (member == "benchmarks" && is_nvbench(record)) {
          for (const Record& row : nvbench_rows(record)) rows.add(row);
        }
        if (member == "devices") run.context.add("gpu_name", record.text("name"));
        if (member == "cases") stored.add(record);
        if (member == "origins") stored.add_origin(record);
        if (member != "context") return;
        check_version(path, record, "gemm_format_version", results_version);
        run.context = with_caches(record);
      });

  check_version(path, top, baseline_version_key, baseline_version);
  run.is_baseline = top.find(baseline_version_key) != nullptr;
  if (!run.is_baseline && !top.find("benchmarks")) {
    refuse("{}: has no \"benchmarks\"; give a file written by --benchmark_out=FILE", path);
  }
  run.cases = run.is_baseline ? stored.finish() : rows.finish(run.warnings);
  const Origin of_the_file = origin_in(run.context);
  for (Case& item : run.cases) {
    for (const auto& [key, part] : origin_keys) {
      std::string& own = item.origin.*part;
      own = own.empty() ? of_the_file.*part : own == no_origin ? "" : own;
    }
  }
  run.complete = !top.find("complete") || top.flag("complete");
  // A suite may have fewer cases than shards.
  if (run.cases.empty() && run.complete && !run.context.find("shard")) {
    refuse("{}: holds no cases", path);
  }
  return run;
}

Run read_results(const std::string& path, Commands commands) {
  Run run = read_run(path, commands);
  if (run.is_baseline) refuse("{}: is a baseline, where results should be; check the order", path);
  require_complete(run);
  if (run.cases.empty()) refuse("{}: holds no cases", path);
  return run;
}

void require_complete(const Run& run) {
  if (!run.complete)
    refuse("{}: the run is incomplete (it was interrupted); run it again", run.path);
}

CaseIndex::CaseIndex(const Run& run) {
  cases_.reserve(run.cases.size());
  for (const Case& item : run.cases) {
    cases_.emplace_back(std::hash<std::string_view>()(item.name), &item);
  }
  std::sort(cases_.begin(), cases_.end());
}

const Case* CaseIndex::find(std::string_view name) const {
  const std::size_t hash = std::hash<std::string_view>()(name);
  auto entry = std::partition_point(cases_.begin(), cases_.end(),
                                    [&](const auto& other) { return other.first < hash; });
  for (; entry != cases_.end() && entry->first == hash; ++entry) {
    if (entry->second->name == name) return entry->second;
  }
  return nullptr;
}

}  // namespace gemm::gate
