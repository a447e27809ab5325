// The baseline file: one case a line, sorted by name, with no host name or path.
#include "input/baseline.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>
#include <unordered_set>

#include "input/context.hpp"
#include "io/error.hpp"
#include "io/text.hpp"

namespace gemm::gate {
namespace {

struct TimingKeys {
  Quantity quantity;
  std::string_view us, spread, vs_cublas, vs_cublas_spread, best_us;
};

constexpr std::array<TimingKeys, 3> timing_keys = {{
    {Quantity::time, "time_us", "spread", "vs_cublas", "vs_cublas_spread", "best_us"},
    {Quantity::graph, "train_us", "train_spread", "train_vs_cublas", "train_vs_cublas_spread",
     "best_train_us"},
    {Quantity::tail, "tail_us", "tail_spread", "", "", ""},
}};

void add_timing(Record& record, const Timing& timing, const TimingKeys& keys) {
  if (!timing.us.known()) return;
  record.add(keys.us, rounded(timing.us.value, 6)).add(keys.spread, rounded(timing.us.spread, 2));
  if (keys.quantity == Quantity::time) {
    record.add("runs", timing.us.runs);
    if (timing.us.runs == 1) record.add("repetitions", timing.us.freedom + 1);
  }
  if (timing.vs_cublas.known()) {
    record.add(keys.vs_cublas, rounded(timing.vs_cublas.value, 5))
        .add(keys.vs_cublas_spread, rounded(timing.vs_cublas.spread, 2));
  }
  const double best_us = rounded(timing.best_us, 6);
  if (best_us < rounded(timing.us.value, 6)) record.add(keys.best_us, best_us);
}

// Many cases share one, so it has a line of its own. Its name comes from its content, and so stays.
Record origin_record(const Case& item) {
  const Record& content = item.build.record();
  if (content.fields.empty()) return content;
  Record record;
  record.add("origin", fmt::format("{:012x}", std::hash<std::string>()(to_json(content)) >> 16));
  record.fields.insert(record.fields.end(), content.fields.begin(), content.fields.end());
  return record;
}

Record case_record(const Case& item, const Record& context) {
  Record record;
  record.add("name", item.name);
  for (const TimingKeys& keys : timing_keys) add_timing(record, item[keys.quantity], keys);
  if (item.graph.us.known()) {
    record.add("train_clock", item.graph_clock).add("train_launches", item.graph_launches);
  }
  record.add("launch_hash", item.launch_hash);
  for (std::size_t i = 0; i < trait_keys.size(); ++i) record.add(trait_keys[i], item.traits[i]);
  record.add("sm_clock_mhz", std::round(item.card.sm_clock_mhz));
  if (item.card.other_processes > 0) record.add("other_processes", item.card.other_processes);
  for (const auto& [key, part] : origin_keys) {
    const std::string_view own = item.origin.*part;
    if (own != context.text(key)) record.add(key, own.empty() ? no_origin : own);
  }
  return record;
}

Case read_case(const std::string& path, const Record& record) {
  Case item;
  item.name = item.run_name = record.text("name");
  const auto required = [&](std::string_view key, double least, double most) {
    const double value = record.number(key);
    if (value >= least && value <= most && !item.name.empty()) return value;
    refuse("{}: the case {} has no valid \"{}\"; restore the file, or delete it and accept anew",
           path, to_json(item.name), key);
  };
  const auto count = [&](std::string_view key) { return static_cast<int>(required(key, 1, 1e9)); };
  const int runs = count("runs");
  const int freedom = (runs > 1 ? runs : count("repetitions")) - 1;
  const auto estimate = [&](std::string_view value, std::string_view spread) {
    return Estimate{required(value, 1e-100, 1e100), required(spread, 0, 1e3), runs, freedom};
  };
  for (const TimingKeys& keys : timing_keys) {
    if (keys.quantity != Quantity::time && !record.find(keys.us)) continue;
    Timing& timing = item[keys.quantity];
    timing.us = estimate(keys.us, keys.spread);
    if (keys.quantity == Quantity::tail) continue;
    if (record.find(keys.vs_cublas))
      timing.vs_cublas = estimate(keys.vs_cublas, keys.vs_cublas_spread);
    if (record.find(keys.best_us)) timing.best_us = required(keys.best_us, 1e-100, 1e100);
  }
  item.graph_clock = record.text("train_clock");
  item.graph_launches = std::fmax(0, record.number("train_launches"));
  item.launch_hash = record.text("launch_hash");
  item.traits = Traits(record);
  item.origin = origin_in(record);
  item.card.sm_clock_mhz = record.number("sm_clock_mhz");
  item.card.other_processes = std::fmax(0, record.number("other_processes"));
  return item;
}

}  // namespace

void StoredCases::add(const Record& record) {
  if (!first_fault_.empty()) return;
  try {
    cases_.push_back(read_case(path_, record));
    origin_of_case_.push_back(record.text("origin"));
  } catch (const Error& error) {
    first_fault_ = error.what();
  }
}

void StoredCases::add_origin(const Record& record) {
  Record content;
  for (const Field& field : record.fields) {
    if (field.key != "origin") content.fields.push_back(field);
  }
  origins_[record.text("origin")] = Build(std::move(content));
}

std::deque<Case> StoredCases::finish() {
  if (!first_fault_.empty()) throw Error(first_fault_);
  std::unordered_set<std::string_view> names(cases_.size());
  for (const Case& item : cases_) {
    if (names.insert(item.name).second) continue;
    refuse("{}: has the case {} twice; delete one of its lines", path_, to_json(item.name));
  }
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    if (origin_of_case_[i].empty()) continue;
    const auto origin = origins_.find(origin_of_case_[i]);
    if (origin == origins_.end()) {
      refuse("{}: \"origins\" lacks {}, which the case {} names; restore that line", path_,
             to_json(origin_of_case_[i]), to_json(cases_[i].name));
    }
    cases_[i].build = origin->second;
  }
  return std::move(cases_);
}

std::string baseline_json(const Run& baseline) {
  std::vector<std::string> lines;
  lines.reserve(baseline.cases.size());
  std::set<std::string> origins;
  for (const Case& item : baseline.cases) {
    const Record origin = origin_record(item);
    if (!origin.fields.empty()) origins.insert(to_json(origin));
    lines.push_back(
        to_json(case_record(item, baseline.context).add("origin", origin.text("origin"))));
  }
  std::sort(lines.begin(), lines.end());
  return fmt::format(
      "{{\n  \"{}\": {},\n  \"context\": {},\n  \"origins\": {},\n  \"cases\": {}\n}}\n",
      baseline_version_key, baseline_version, json_object(public_context(baseline.context)),
      json_array({origins.begin(), origins.end()}), json_array(lines));
}

std::string baseline_path(const std::string& place, const Run& results) {
  namespace fs = std::filesystem;
  std::error_code error;
  const bool is_file =
      fs::exists(place, error) ? !fs::is_directory(place, error) : ends_with(place, ".json");
  return is_file ? place : (fs::path(place) / gpu_slug(results) / "baseline.json").string();
}

}  // namespace gemm::gate
