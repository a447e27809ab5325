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

// Without an `aggregate_name`, as before 1.5, only the end of its name tells an aggregate.
RowName name_of(const Record& row) {
  RowName name{row.text("run_name"), row.text("aggregate_name")};
  const bool has_run_name = !name.run_name.empty();
  if (has_run_name && (!name.statistic.empty() || row.text("run_type") != "aggregate")) return name;
  const std::string whole = row.text("name");
  if (has_run_name) {
    if (starts_with(whole, name.run_name + "_"))
      name.statistic = whole.substr(name.run_name.size() + 1);
    return name;
  }
  name.run_name = whole;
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

// Speeds are kept multiplied by the time, which every repetition agrees on, until it is known.
void read_work(Case& item, const Record& row, double time_us) {
  item.tflops = row.number("tflops") * time_us;
  item.gbps = row.number("gbps") * time_us;
}

void read_graph_time(Case& item, const Record& row) {
  if (!row.find("train_us")) return;
  item.graph_clock = row.text("train_clock");
  item.graph_launches = as_count(row.number("train_launches"));
}

void read_host_times(Case& item, const Record& row) {
  HostTimes& host = item.host;
  host.least_us = std::fmin(host.least_us, row.number("host_us"));
  host.most_against_us = std::fmax(host.most_against_us, row.number("against_host_us"));
  ++host.rows;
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
  read_description(group.item, row);
  registered_[{family, instance, group.item.run_name}] = &group;
  return group;
}

void RowCollector::read_description(Case& item, const Record& row) {
  item.launch_hash = row.text("launch_hash");
  item.against_launch_hash = row.text("against_launch_hash");
  item.against_wrong = row.text("against_wrong");
  item.against_error = row.text("against_error");
  item.traits = Traits(row);
  item.against_traits = Traits(row, "against_");
  item.build = last_build_ = Build(row, "", last_build_);
  item.against_build = last_against_build_ = Build(row, "against_", last_against_build_);
  item.origin = origin_in(row);
  item.is_users = row.text("reproduce").find("--load=") != std::string::npos;
  item.calls = row.number("calls");
  item.rung = row.number("rung");
  if (commands_ == Commands::drop) return;
  item.reproduce = row.text("reproduce");
  item.profile = row.text("profile");
}

RowCollector::Sample RowCollector::read_sample(const Record& row) const {
  const std::string unit = row.text("time_unit");
  double time_us = row.number("real_time");
  if (std::isnan(time_us) && std::isfinite(row.figure("real_time")))
    refuse("{}: row {} has its real_time in quotes; write numbers without", path_, row_count_);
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
  return {
      {time_us, row.number("vs_cublas"), row.number("against_ratio")},
      {row.number("train_us"), row.number("train_vs_cublas"), row.number("against_train_ratio")},
      {row.number("tail_us")}};
}

void RowCollector::add_repetition(Group& group, const Record& row) const {
  Sample sample = read_sample(row);
  mark_if_bad_time(group.item, sample.time.us);
  if (row.find("against_ratio") && !is_plausible(sample.time.against_ratio)) {
    mark(group.item, Outcome::bad_time, "its against_ratio is not a positive number");
  }
  // With the peer's own time, the changes of ours, the peer's and the ratio add up exactly.
  const auto prefer_peer = [](Figures& figures, double peer_us) {
    if (peer_us > 0) figures.vs_cublas = peer_us / figures.us;
  };
  prefer_peer(sample.time, row.number("peer_us"));
  prefer_peer(sample.graph, row.number("train_peer_us"));
  sample.tail.against_ratio = sample.tail.us / row.number("against_tail_us");
  group.repetitions.push_back(sample);
  read_work(group.item, row, sample.time.us);
  read_graph_time(group.item, row);
  read_host_times(group.item, row);
  read_card_state(group.item.card, row);
}

// One that does not say which it is stands in for the mean.
void RowCollector::add_aggregate(Group& group, const std::string& statistic, const Record& row) {
  if (!group.repetitions.empty()) return;
  if (!group.aggregates) group.aggregates = &aggregates_.emplace_back();
  Aggregates& known = *group.aggregates;
  if (statistic == "stddev") known.deviation = read_sample(row);
  const bool is_mean = statistic == "mean" || statistic.empty();
  if (statistic != "median" && (!is_mean || known.has_median)) return;
  known.has_median = statistic == "median";
  known.middle = read_sample(row);
  // An aggregate counts only the repetitions that worked, which is all that shows a failed one.
  const int asked = as_count(row.number("repetitions"));
  known.count = statistic.empty() ? 0 : as_count(row.number("iterations"));
  if (known.count > 0 && known.count < asked) {
    mark(group.item, Outcome::failed,
         fmt::format("{} of its {} repetitions failed", asked - known.count, asked));
  }
  read_work(group.item, row, known.middle.time.us);
  read_graph_time(group.item, row);
  read_host_times(group.item, row);
  read_card_state(group.item.card, row);
}

std::vector<double> RowCollector::values(const Group& group, Figures Sample::* quantity,
                                         double Figures::* figure) {
  std::vector<double> found;
  for (const Sample& sample : group.repetitions) {
    if (is_plausible(sample.*quantity.*figure)) found.push_back(sample.*quantity.*figure);
  }
  return found;
}

Timing RowCollector::timing(const Group& group, Figures Sample::* quantity) {
  const auto estimate = [&](double Figures::* figure) {
    if (!group.repetitions.empty()) return from_repetitions(values(group, quantity, figure));
    const Aggregates& known = *group.aggregates;
    if (!is_plausible(known.middle.*quantity.*figure)) return Estimate();
    return from_aggregates(known.middle.*quantity.*figure, known.deviation.*quantity.*figure,
                           known.count);
  };
  return {estimate(&Figures::us), estimate(&Figures::vs_cublas), estimate(&Figures::against_ratio)};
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
      mark_if_bad_time(item, group.aggregates->middle.time.us);
      ++aggregates_only;
    }
    if (item.measured()) {
      item.time = timing(group, &Sample::time);
      item.graph = timing(group, &Sample::graph);
      item.tail = timing(group, &Sample::tail);
      item.stragglers = find_stragglers(values(group, &Sample::time, &Figures::us));
    }
    item.tflops /= item.time.us.value;
    item.gbps /= item.time.us.value;
  }
  if (aggregates_only > 0) {
    warnings.push_back(fmt::format(
        "{} has only aggregates for {}, which cannot show an outlier or why a repetition failed",
        path_, count_of(aggregates_only, "case")));
  }
  return std::move(cases_);
}

}  // namespace gemm::gate
