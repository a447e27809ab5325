#include "fit/model.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <utility>

#include "core/planner.hpp"
#include "core/registry.hpp"
#include "device/fitted.hpp"
#include "fit/least_squares.hpp"

namespace gemm::fit {
namespace {

std::vector<Candidate> candidates_of(const Kernel& kernel, const Search& search) {
  return offer_of(kernel, search.problem, search.device).candidates;
}

/// The logarithms of estimate over time, weighted. What decides a choice is how they differ among
/// a sample's fastest candidates, so slow ones and the error that all share count for less.
Vector residuals_of(const std::vector<Sample>& samples, double shared_error_weight) {
  constexpr double falloff = 4;
  Vector residuals;
  for (const Sample& sample : samples) {
    const std::vector<Candidate> candidates = candidates_of(*sample.kernel, *sample.search);
    Vector errors, weights;
    double total = 0, mean = 0;
    for (const auto& [index, us] : sample.timed) {
      errors.push_back(std::log(candidates[index].cost_us / us));
      weights.push_back(std::pow(sample.timed.front().us / us, falloff));
      total += weights.back();
      mean += weights.back() * errors.back();
    }
    for (size_t i = 0; i < errors.size(); ++i) {
      residuals.push_back(std::sqrt(weights[i] / total) *
                          (errors[i] - (1 - shared_error_weight) * mean / total));
    }
  }
  return residuals;
}

}  // namespace

std::vector<Sample> samples_of(const std::vector<Search>& searches) {
  std::vector<Sample> samples;
  for (const Search& search : searches) {
    for (const Kernel& kernel : Registry::of_pack().kernels()) {
      const KernelInfo& info = kernel.info;
      if (info.name != search.kernel || info.types != search.problem.types) continue;
      if (!search.device.present() || (info.name != "auto" && !info.dispatchable)) continue;
      Sample sample{&search, &kernel, {}};
      const std::vector<Candidate> candidates = candidates_of(kernel, search);
      for (size_t i = 0; i < candidates.size(); ++i) {
        const auto timed = search.measured_us.find(candidates[i].config);
        if (timed != search.measured_us.end()) sample.timed.push_back({i, timed->second});
      }
      std::stable_sort(sample.timed.begin(), sample.timed.end(),
                       [](const auto& left, const auto& right) { return left.us < right.us; });
      if (sample.timed.size() >= 2) samples.push_back(std::move(sample));
    }
  }
  return samples;
}

bool is_held_out(const Problem& p) {
  // Unlike std::hash, it is the same with every standard library.
  std::seed_seq sizes{std::min(p.m, p.n), std::max(p.m, p.n), p.k};
  uint32_t mixed = 0;
  sizes.generate(&mixed, &mixed + 1);
  return mixed >> 30 == 0;
}

Score score(const std::vector<Sample>& samples) {
  Score result;
  const auto count = static_cast<double>(samples.size());
  for (const Sample& sample : samples) {
    const std::vector<Candidate> candidates = candidates_of(*sample.kernel, *sample.search);
    const auto rank = [&](const Sample::Timed& t) {
      return std::pair(candidates[t.index].cost_us, t.index);
    };
    const Sample::Timed chosen = *std::min_element(
        sample.timed.begin(), sample.timed.end(),
        [&](const auto& left, const auto& right) { return rank(left) < rank(right); });
    const double estimate_us = candidates[chosen.index].cost_us;
    const double regret = chosen.us / sample.timed.front().us - 1;
    result.mean_regret += regret / count;
    result.worst_regret = std::max(result.worst_regret, regret);
    result.error += std::pow(std::log(estimate_us / chosen.us), 2) / count;
    result.untimed += std::any_of(candidates.begin(), candidates.end(),
                                  [&](const Candidate& c) { return c.cost_us < estimate_us; });
  }
  result.error = std::sqrt(result.error);
  return result;
}

void fit_constants(const std::vector<Sample>& samples, int steps,
                   const std::vector<std::string>& only) {
  // A constant that moves by a factor of e costs as much as every sample being wrong by 0.5%. That
  // holds in place those which few candidates depend on.
  const double stiffness = 0.005 * std::sqrt(static_cast<double>(samples.size()));
  constexpr double shared_error_weight = 0.3;
  std::map<std::string, double> start =
      only.empty() ? fitted_constants() : std::map<std::string, double>{};
  for (const std::string& name : only) start[name] = fitted_constants().at(name);
  const auto scale_by = [&](const Vector& logarithms) {
    auto logarithm = logarithms.begin();
    for (const auto& [name, value] : start)
      fitted_constants()[name] = value * std::exp(*logarithm++);
  };
  const auto residuals_at = [&](const Vector& logarithms) {
    scale_by(logarithms);
    Vector residuals = residuals_of(samples, shared_error_weight);
    for (const double logarithm : logarithms) residuals.push_back(stiffness * logarithm);
    return residuals;
  };
  scale_by(minimize(residuals_at, Vector(start.size()), steps));
}

std::map<std::string, double> influences(const std::vector<Sample>& samples) {
  constexpr double nudge = 0.01;
  const Vector usual = residuals_of(samples, 1);
  std::map<std::string, double> result;
  for (auto& [name, value] : fitted_constants()) {
    const double kept = std::exchange(value, value * (1 + nudge));
    const Vector moved = residuals_of(samples, 1);
    value = kept;
    double sum = 0;
    for (size_t i = 0; i < moved.size(); ++i) sum += std::pow(moved[i] - usual[i], 2);
    result[name] = std::sqrt(sum / static_cast<double>(samples.size())) / nudge;
  }
  return result;
}

}  // namespace gemm::fit
