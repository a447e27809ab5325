// A knock-out in three heats, each with fewer candidates and more launches.
#include "tune/search.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace gemm::tune {
namespace {

constexpr double far_behind = 4;
constexpr double noise = 1.003;

struct Heat {
  size_t most;
  double margin, margin_us;  // who takes part: all within best * margin + margin_us
  measure::Budget budget;
};

constexpr measure::Budget one_launch{0, 1, 1};
constexpr std::array<Heat, 2> heats = {
    {{12, 1.12, 0.8, {0.01, 2, 6}}, {4, 1.025, 0.2, {0.02, 4, 24}}}};

void sort_by_time(std::vector<Standing>& standings, size_t count) {
  std::stable_sort(standings.begin(), standings.begin() + static_cast<std::ptrdiff_t>(count),
                   [](const Standing& l, const Standing& r) { return l.timing.us < r.timing.us; });
}

/// Times the best of the first `field` again, and returns their number.
size_t run_heat(const Heat& heat, std::vector<Standing>& standings, size_t field, Track& track) {
  const double cut_us = standings[0].timing.us * heat.margin + heat.margin_us;
  std::vector<measure::Launch> launches;
  for (size_t i = 0; i < std::min(field, heat.most) && standings[i].timing.us <= cut_us; ++i) {
    launches.push_back(standings[i].launch);
  }
  const std::vector<measure::Timing> timings = track.time(launches, heat.budget);
  for (size_t i = 0; i < timings.size(); ++i) standings[i].timing = timings[i];
  sort_by_time(standings, timings.size());
  return timings.size();
}

}  // namespace

std::vector<ConfigCost> shortlist(const std::vector<ConfigCost>& offered,
                                  const std::string& incumbent, size_t most) {
  std::array<std::vector<ConfigCost>, 3> groups;
  std::set<std::string> kernels;
  for (const ConfigCost& candidate : offered) {
    const std::string kernel = candidate.config.substr(0, candidate.config.find(':') + 1);
    const bool leads =
        kernels.insert(kernel).second && candidate.cost_us <= far_behind * offered.front().cost_us;
    groups[candidate.config == incumbent ? 0 : leads ? 1 : 2].push_back(candidate);
  }
  std::vector<ConfigCost> ordered;
  for (const auto& group : groups) ordered.insert(ordered.end(), group.begin(), group.end());
  ordered.resize(std::min(ordered.size(), most));
  return ordered;
}

std::vector<Standing> search(const std::vector<ConfigCost>& candidates,
                             const std::string& incumbent, Track& track) {
  std::vector<Standing> standings;
  for (const ConfigCost& candidate : candidates) {
    if (!standings.empty() && track.seconds_left() <= 0) break;
    if (const auto launch = track.admit(candidate.config)) {
      standings.push_back({candidate, track.time({*launch}, one_launch)[0], *launch});
    }
  }
  size_t field = standings.size();
  sort_by_time(standings, field);
  for (const Heat& heat : heats) {
    if (field > 1) field = run_heat(heat, standings, field, track);
  }
  for (size_t i = 1; i < field; ++i) {
    if (standings[i].candidate.config == incumbent &&
        standings[i].timing.us <= noise * standings[0].timing.us) {
      std::swap(standings[0], standings[i]);
    }
  }
  return standings;
}

}  // namespace gemm::tune
