// A knock-out in three rounds, each with fewer candidates and more launches.
#include "tune/search.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace gemm::tune {
namespace {

constexpr double far_behind = 4;
constexpr double noise = 1.003;
/// Below this, fetching its instructions is a visible part of a launch: about 1 us.
constexpr double short_us = 100;

struct Round {
  size_t least, most;
  double margin, margin_us;  // who takes part: all within best * margin + margin_us
  measure::Budget budget;
  bool beside_peer;
};

constexpr measure::Budget one_launch{0, 1, 1};
/// Their slowest, which is left out, is the one that fetches the instructions again.
constexpr measure::Budget four_launches{0, 4, 4};
/// The runner-up always reaches the final, in case the leader has only been lucky.
constexpr std::array<Round, 2> later_rounds = {
    {{1, 12, 1.12, 0.8, {0.02, 2, 8}, false}, {2, 4, 1.025, 0.2, {0.15, 4, 32}, true}}};

measure::Timing first_timing(const oracle::Launchable* kernel, Track& track) {
  const measure::Timing cold = track.time({kernel}, one_launch)[0];
  return cold.us < short_us ? track.time({kernel}, four_launches)[0] : cold;
}

/// Short candidates would push one another out of the instruction cache, so each has a round of its
/// own. In gemm_bench it shares that cache with the peer alone.
std::vector<measure::Timing> time_apart(const measure::Kernels& kernels, const Round& round,
                                        Track& track) {
  const oracle::Launchable* peer = round.beside_peer ? track.peer() : nullptr;
  std::vector<measure::Timing> timings;
  for (const oracle::Launchable* kernel : kernels) {
    const auto entrants = peer != nullptr ? std::vector{kernel, peer} : std::vector{kernel};
    track.time(entrants, one_launch);
    timings.push_back(track.time(entrants, round.budget)[0]);
  }
  return timings;
}

void sort_by_time(std::vector<Standing>& standings, size_t count) {
  std::stable_sort(standings.begin(), standings.begin() + static_cast<std::ptrdiff_t>(count),
                   [](const Standing& l, const Standing& r) { return l.timing.us < r.timing.us; });
}

/// Times the best of the first `field` again, and returns their number.
size_t run_round(const Round& round, std::vector<Standing>& standings, size_t field, Track& track) {
  const double cut_us = standings[0].timing.us * round.margin + round.margin_us;
  measure::Kernels kernels;
  for (size_t i = 0; i < std::min(field, round.most); ++i) {
    if (i < round.least || standings[i].timing.us <= cut_us) kernels.push_back(standings[i].kernel);
  }
  const std::vector<measure::Timing> timings = standings[0].timing.us < short_us
                                                   ? time_apart(kernels, round, track)
                                                   : track.time(kernels, round.budget);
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
    if (const oracle::Launchable* kernel = track.admit(candidate.config)) {
      standings.push_back({candidate, first_timing(kernel, track), kernel});
    }
  }
  track.begin_later_rounds();
  size_t field = standings.size();
  sort_by_time(standings, field);
  for (const Round& round : later_rounds) {
    if (field > 1) field = run_round(round, standings, field, track);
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
