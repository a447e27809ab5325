#include "measure/rounds.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

namespace gemm::measure {
namespace {

using Groups = std::vector<std::vector<Sample>>;

/// About the standard error of the interquartile mean, as a fraction, also if the times have two
/// modes.
double relative_error(const Groups& groups) {
  std::vector<double> times;
  for (const auto& group : groups) {
    for (const Sample& sample : group) times.push_back(sample.us);
  }
  const size_t count = times.size();
  if (count < 2) return INFINITY;
  std::sort(times.begin(), times.end());
  return (times[count * 3 / 4] - times[count / 4]) / times[count / 2] / std::sqrt(count);
}

bool is_spent(const Budget& budget, int rounds, double elapsed) {
  if (rounds >= budget.max_rounds) return true;
  if (rounds < budget.min_rounds || elapsed < budget.seconds) return false;
  return rounds == budget.min_rounds || rounds % 2 == 0;
}

bool has_uncertain_ratio(const std::vector<Groups>& samples) {
  // The median of five repetitions, each this certain, shows 1%.
  constexpr double most_error = 0.003;
  return samples.size() > 1 &&
         std::hypot(relative_error(samples[0]), relative_error(samples[1])) > most_error;
}

/// The Thue-Morse sequence: 0 1 1 0 1 0 0 1 ... Unlike plain alternation, it cannot fall into step
/// with a cost that repeats every 2, 4 or 8 launches.
size_t order_of_round(int round) { return std::bitset<32>(round).count() % 2; }

double mean(std::vector<double>::const_iterator first, std::vector<double>::const_iterator last) {
  return std::accumulate(first, last, 0.0) / static_cast<double>(last - first);
}

}  // namespace

double interquartile_mean(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto trim = static_cast<std::ptrdiff_t>((values.size() + 1) / 4);
  return mean(values.begin() + trim, values.end() - trim);
}

Timing summarize(const std::vector<std::vector<Sample>>& groups) {
  Timing timing;
  int used_groups = 0;
  std::vector<double> all, on_host;
  for (const auto& group : groups) {
    if (group.empty()) continue;
    std::vector<double> times;
    times.reserve(group.size());
    for (const Sample& sample : group) {
      times.push_back(sample.us);
      timing.late += sample.late ? 1 : 0;
      timing.unjoined += sample.unjoined ? 1 : 0;
      timing.max_error = std::max(timing.max_error, sample.max_error);
      if (sample.host_us > 0) on_host.push_back(sample.host_us);
      timing.samples.push_back(sample);
    }
    timing.us += interquartile_mean(times);
    all.insert(all.end(), times.begin(), times.end());
    ++used_groups;
  }
  if (all.empty()) return timing;
  std::sort(all.begin(), all.end());
  timing.us /= used_groups;
  timing.launches = static_cast<int>(all.size());
  timing.mean_us = mean(all.begin(), all.end());
  timing.tail_us = mean(all.end() - std::max(timing.launches / 10, 1), all.end());
  if (!on_host.empty()) timing.host_us = *std::min_element(on_host.begin(), on_host.end());
  return timing;
}

std::vector<Timing> alternate(
    size_t count, const Budget& budget, int rounds_at_once,
    const std::function<std::vector<Sample>(const std::vector<Turn>&)>& take_samples) {
  std::vector samples(count, Groups(2));
  const auto order_of = [&](int round) { return count > 1 ? order_of_round(round) : 0; };
  const auto start = Clock::now();
  int rounds = 0;
  const auto take_rounds = [&](int last, int rounds_of_others) {
    std::vector<Turn> turns;
    for (const int end = rounds + std::clamp(last - rounds, 1, rounds_at_once); rounds < end;
         ++rounds) {
      const size_t present = rounds < rounds_of_others ? count : std::min<size_t>(count, 2);
      for (size_t place = 0; place < present; ++place) {
        turns.push_back(
            {place < 2 ? place ^ order_of(rounds) : place, budget.first_round + rounds});
      }
    }
    const std::vector<Sample> taken = take_samples(turns);
    for (size_t i = 0; i < turns.size(); ++i) {
      samples[turns[i].index][order_of(turns[i].round - budget.first_round)].push_back(taken[i]);
    }
  };
  do {
    take_rounds(seconds_since(start) < budget.seconds ? budget.max_rounds : budget.min_rounds,
                budget.rounds_of_others);
  } while (!is_spent(budget, rounds, seconds_since(start)));
  while (rounds < budget.max_rounds && seconds_since(start) < budget.seconds_if_uncertain &&
         has_uncertain_ratio(samples)) {
    take_rounds(budget.max_rounds, 0);
    if (rounds % 2 != 0 && rounds < budget.max_rounds) take_rounds(rounds + 1, 0);
  }

  std::vector<Timing> timings(count);
  std::transform(samples.begin(), samples.end(), timings.begin(), summarize);
  return timings;
}

std::vector<Timing> alternate(size_t count, const Budget& budget,
                              const std::function<Sample(size_t, int)>& take_sample) {
  return alternate(count, budget, 1, [&](const std::vector<Turn>& turns) {
    std::vector<Sample> samples;
    samples.reserve(turns.size());
    for (const Turn& turn : turns) samples.push_back(take_sample(turn.index, turn.round));
    return samples;
  });
}

TurnLength turn_length(double us, bool of_graphs) {
  constexpr double short_us = 200, long_us = 20'000;
  if (of_graphs) return {1, 2};
  if (us == 0 || us > long_us) return {};
  return {1, us < short_us ? 8 : 1};
}

std::vector<Timing> alternate_turns(
    size_t count, Budget budget, TurnLength length,
    const std::function<std::vector<Sample>(size_t, const Budget&)>& take) {
  if (budget.min_rounds == budget.max_rounds)
    budget.min_rounds = budget.max_rounds = (budget.max_rounds + length.kept - 1) / length.kept;
  std::vector samples(count, Groups(2));
  alternate(count, budget, [&](size_t index, int round) {
    const int launches = length.dropped + length.kept;
    Budget turn{0, launches, launches};
    turn.first_round = round * launches;
    std::vector<Sample> taken = take(index, turn);
    taken.erase(taken.begin(), taken.begin() + length.dropped);
    std::vector<Sample>& group = samples[index][order_of_round(round)];
    group.insert(group.end(), taken.begin(), taken.end());
    return Sample{summarize({taken}).us};
  });
  std::vector<Timing> timings(count);
  std::transform(samples.begin(), samples.end(), timings.begin(), summarize);
  return timings;
}

}  // namespace gemm::measure
