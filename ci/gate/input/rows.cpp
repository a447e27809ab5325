// Folds Google Benchmark's rows, in any order and from any version, into cases.
#include "input/rows.hpp"

#include <algorithm>
#include <cmath>

#include "input/case_name.hpp"
#include "io/error.hpp"
#include "io/text.hpp"
#include "plumbing/text.hpp"

namespace gemm::gate {
namespace {

int as_count(double number) { return number >= 0 && number < 1e9 ? static_cast<int>(number) : 0; }

struct RowName {
  std::string run_name;
  std::string statistic;  // Empty for a repetition
};

// Before 1.5, only the end of its name says that a row is an aggregate.
RowName name_of(const Record& row) {
  RowName name{row.text("run_name"), row.text("aggregate_name")};
  if (!name.run_name.empty()) return name;
  name.run_name = row.text("name");
  if (row.text("run_type") == "iteration") return name;
  for (const std::string statistic : {"mean", "median", "stddev", "cv", "BigO", "RMS"}) {
    if (!ends_with(name.run_name, "_" + statistic)) continue;
    name.run_name.resize(name.run_name.size() - statistic.size() - 1);
    name.statistic = statistic;
    break;
  }
  return name;
}

// The first fault stays: no later row makes up for it.
void mark(Case& item, Outcome outcome, std::string message) {
  if (item.wrong()) return;
  item.outcome = outcome;
  item.message = std::move(message);
}

bool mark_if_not_run(Case& item, const Record& row) {
  if (row.flag("error_occurred")) {
    mark(item, Outcome::failed, row.text("error_message"));
  } else if (row.flag("skipped")) {
    mark(item, Outcome::skipped, row.text("skip_message"));
  } else {
    return false;
  }
  return true;
}

void mark_if_bad_time(Case& item, double time_us) {
  if (is_plausible(time_us)) return;
  mark(
      item, Outcome::bad_time,
      std::isnan(time_us) ? "its time is not a number" : fmt::format("its time is {} us", time_us));
}

void read_description(Case& item, const Record& row, Commands commands) {
  item.traits = Traits(row);
  item.against_traits = Traits(row, "against_");
  item.rung = row.number("rung");
  if (commands == Commands::drop) return;
  item.reproduce = row.text("reproduce");
  item.profile = row.text("profile");
}

// Speeds are kept multiplied by the time, which every repetition agrees on, until it is known.
void read_work(Case& item, const Record& row, double time_us) {
  item.tflops = row.number("tflops") * time_us;
  item.gbps = row.number("gbps") * time_us;
}

void read_card_state(CardState& card, const Record& row) {
  const double clock = row.number("sm_clock_mhz");
  if (clock > 0) card.sm_clock_mhz = std::fmin(card.sm_clock_mhz, clock);
  card.other_processes = std::fmax(card.other_processes, row.number("other_processes"));
  const std::string reasons = row.text("throttle_reasons");
  for (const std::string_view reason : plumbing::split(reasons, ',')) {
    if (card.throttle_reasons.find(reason) != std::string::npos) continue;
    card.throttle_reasons.append(card.throttle_reasons.empty() ? "" : ",").append(reason);
  }
}

}  // namespace

void RowCollector::add(const Record& row) {
  ++row_count_;
  const RowName name = name_of(row);
  if (name.run_name.empty()) refuse("{}: row {} has no \"name\"", path_, row_count_);
  const bool is_aggregate = !name.statistic.empty() || row.text("run_type") == "aggregate";
  if (name.statistic == "BigO" || name.statistic == "RMS") return;
  Group& group = group_of(name.run_name, row);
  if (mark_if_not_run(group.item, row)) return;
  if (is_aggregate) {
    add_aggregate(group, name.statistic, row);
  } else {
    add_repetition(group, row);
  }
}

RowCollector::Group& RowCollector::group_of(const std::string& run_name, const Record& row) {
  const int family = as_count(row.number("family_index"));
  const int instance = as_count(row.number("per_family_instance_index"));
  const auto found = registered_.find({family, instance, run_name});
  if (found != registered_.end()) return *found->second;
  Group& group = groups_.emplace_back(cases_.emplace_back(), &scratch_);
  group.item.run_name = run_name;
  group.item.name = without_suffixes(run_name);
  read_description(group.item, row, commands_);
  registered_[{family, instance, group.item.run_name}] = &group;
  return group;
}

RowCollector::Sample RowCollector::read_sample(const Record& row) const {
  const std::string unit = row.text("time_unit");
  double time_us = row.number("real_time");
  if (unit == "ns" || unit.empty()) {
    time_us /= 1e3;
  } else if (unit == "ms") {
    time_us *= 1e3;
  } else if (unit == "s") {
    time_us *= 1e6;
  } else if (unit != "us") {
    refuse("{}: row {} has the time_unit {}, not ns, us, ms or s", path_, row_count_,
           to_json(unit));
  }
  return {time_us, row.number("vs_cublas"), row.number("against_ratio")};
}

void RowCollector::add_repetition(Group& group, const Record& row) const {
  Sample sample = read_sample(row);
  mark_if_bad_time(group.item, sample.time_us);
  if (row.find("against_ratio") && !is_plausible(sample.against_ratio)) {
    mark(group.item, Outcome::bad_time, "its against_ratio is not a positive number");
  }
  // With the peer's own time, the changes of ours, the peer's and the ratio add up exactly.
  const double peer_us = row.number("peer_us");
  if (peer_us > 0) sample.vs_cublas = peer_us / sample.time_us;
  group.repetitions.push_back(sample);
  read_work(group.item, row, sample.time_us);
  read_card_state(group.item.card, row);
}

void RowCollector::add_aggregate(Group& group, const std::string& statistic,
                                 const Record& row) const {
  if (statistic == "stddev") group.deviation = read_sample(row);
  if (statistic != "median" && (statistic != "mean" || group.has_median)) return;
  group.has_median = statistic == "median";
  group.middle = read_sample(row);
  // An aggregate counts only the repetitions that worked, which is all that shows a failed one.
  const int asked = as_count(row.number("repetitions"));
  group.aggregated = as_count(row.number("iterations"));
  if (!group.repetitions.empty()) return;
  if (group.aggregated > 0 && group.aggregated < asked) {
    mark(group.item, Outcome::failed,
         fmt::format("{} of its {} repetitions failed", asked - group.aggregated, asked));
  }
  read_work(group.item, row, group.middle.time_us);
  read_card_state(group.item.card, row);
}

Estimate RowCollector::estimate(const Group& group, double Sample::* quantity) {
  if (group.repetitions.empty()) {
    if (!is_plausible(group.middle.*quantity)) return {};
    return from_aggregates(group.middle.*quantity, group.deviation.*quantity, group.aggregated);
  }
  std::vector<double> values;
  for (const Sample& sample : group.repetitions) {
    if (is_plausible(sample.*quantity)) values.push_back(sample.*quantity);
  }
  return from_repetitions(std::move(values));
}

// Cases that differ only in their suffixes keep them; true duplicates are numbered.
void RowCollector::separate_duplicates(std::vector<std::string>& warnings) {
  std::vector<std::pair<std::size_t, Case*>> by_hash;
  by_hash.reserve(registered_.size());
  for (const auto& [identity, group] : registered_) {
    by_hash.emplace_back(std::hash<std::string>()(group->item.name), &group->item);
  }
  const auto before = [](const auto& a, const auto& b) {
    return std::tie(a.first, a.second->name) < std::tie(b.first, b.second->name);
  };
  std::stable_sort(by_hash.begin(), by_hash.end(), before);
  std::size_t numbered = 0;
  for (auto first = by_hash.begin(), last = first; first != by_hash.end(); first = last) {
    last = std::find_if(first + 1, by_hash.end(),
                        [&](const auto& next) { return before(*first, next); });
    if (last - first == 1) continue;
    std::map<std::string_view, int> seen;
    for (; first != last; ++first) {
      Case& item = *first->second;
      const int ordinal = ++seen[item.run_name];
      item.name = ordinal == 1 ? item.run_name : fmt::format("{} #{}", item.run_name, ordinal);
      if (ordinal > 1) ++numbered;
    }
  }
  if (numbered == 0) return;
  warnings.push_back(fmt::format("{} has {}; such cases are matched in order of registration",
                                 path_, count_of(numbered, "duplicate name")));
}

std::deque<Case> RowCollector::finish(std::vector<std::string>& warnings) {
  separate_duplicates(warnings);
  std::size_t aggregates_only = 0;
  for (const Group& group : groups_) {
    Case& item = group.item;
    if (item.measured() && group.repetitions.empty()) {
      mark_if_bad_time(item, group.middle.time_us);
      ++aggregates_only;
    }
    if (item.measured()) {
      item.time_us = estimate(group, &Sample::time_us);
      item.vs_cublas = estimate(group, &Sample::vs_cublas);
      item.against_ratio = estimate(group, &Sample::against_ratio);
    }
    item.tflops /= item.time_us.value;
    item.gbps /= item.time_us.value;
  }
  if (aggregates_only > 0) {
    warnings.push_back(fmt::format(
        "{} has only aggregates for {}, which cannot show an outlier or why a repetition failed",
        path_, count_of(aggregates_only, "case")));
  }
  return std::move(cases_);
}

}  // namespace gemm::gate
