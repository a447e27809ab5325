// The baseline file: one case a line, sorted by name, with no host name or path.
#include "input/baseline.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <unordered_set>

#include "input/context.hpp"
#include "io/error.hpp"
#include "io/text.hpp"

namespace gemm::gate {
namespace {

double rounded(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

Record case_record(const Case& item) {
  Record record;
  record.add("name", item.name)
      .add("time_us", rounded(item.time_us.value, 6))
      .add("spread", rounded(item.time_us.spread, 2))
      .add("runs", item.time_us.runs);
  if (item.time_us.runs == 1) record.add("repetitions", item.time_us.freedom + 1);
  if (item.vs_cublas.known()) {
    record.add("vs_cublas", rounded(item.vs_cublas.value, 5))
        .add("vs_cublas_spread", rounded(item.vs_cublas.spread, 2));
  }
  for (std::size_t i = 0; i < trait_keys.size(); ++i) record.add(trait_keys[i], item.traits[i]);
  record.add("sm_clock_mhz", std::round(item.card.sm_clock_mhz));
  if (item.card.other_processes > 0) record.add("other_processes", item.card.other_processes);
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
  item.time_us = estimate("time_us", "spread");
  if (record.find("vs_cublas")) item.vs_cublas = estimate("vs_cublas", "vs_cublas_spread");
  item.traits = Traits(record);
  item.card.sm_clock_mhz = record.number("sm_clock_mhz");
  item.card.other_processes = std::fmax(0, record.number("other_processes"));
  return item;
}

}  // namespace

void StoredCases::add(const Record& record) {
  if (!first_fault_.empty()) return;
  try {
    cases_.push_back(read_case(path_, record));
  } catch (const Error& error) {
    first_fault_ = error.what();
  }
}

std::deque<Case> StoredCases::finish() {
  if (!first_fault_.empty()) throw Error(first_fault_);
  std::unordered_set<std::string_view> names(cases_.size());
  for (const Case& item : cases_) {
    if (names.insert(item.name).second) continue;
    refuse("{}: has the case {} twice; delete one of its lines", path_, to_json(item.name));
  }
  return std::move(cases_);
}

std::string baseline_json(const Run& baseline) {
  std::vector<std::string> lines;
  lines.reserve(baseline.cases.size());
  for (const Case& item : baseline.cases) lines.push_back(to_json(case_record(item)));
  std::sort(lines.begin(), lines.end());
  return fmt::format("{{\n  \"{}\": {},\n  \"context\": {},\n  \"cases\": {}\n}}\n",
                     baseline_version_key, baseline_version,
                     json_object(public_context(baseline.context)), json_array(lines));
}

std::string baseline_path(const std::string& place, const Run& results) {
  namespace fs = std::filesystem;
  std::error_code error;
  const bool is_file =
      fs::exists(place, error) ? !fs::is_directory(place, error) : ends_with(place, ".json");
  return is_file ? place : (fs::path(place) / gpu_slug(results) / "baseline.json").string();
}

}  // namespace gemm::gate
