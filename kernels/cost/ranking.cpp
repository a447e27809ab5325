#include "cost/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "cost/features.hpp"
#include "cost/learned.hpp"

namespace gemm::cost {
namespace {

/// The default choice is among so many of the roughly cheapest, within this factor of the first.
constexpr int most_finalists = 20;
constexpr float margin = 1.2F;

struct Described {
  Features features;
  size_t workspace_bytes;
  std::optional<Correction> correction = {};  // made when it is first needed
};

template <class... Arrays>
std::vector<float> joined(const Arrays&... arrays) {
  std::vector<float> all;
  all.reserve((arrays.size() + ...));
  (all.insert(all.end(), arrays.begin(), arrays.end()), ...);
  return all;
}

}  // namespace

struct Ranking::State {
  Model model;
  const Problem& problem;
  const Device& device;
  Limit limit;
  std::vector<Described> settings = {};
  std::vector<Sketch> sketches = {};

  size_t workspace_bytes(const Sketch& sketch) const {
    return sketch.workspace_bytes + settings[sketch.setting].workspace_bytes;
  }

  bool fits(const Sketch& sketch) const {
    return !limit || workspace_bytes(sketch) <= limit->workspace_bytes;
  }

  Sums sums_of(const Sketch& sketch) const {
    return cost::sums_of(model, settings[sketch.setting].features.terms(sketch));
  }

  float estimate_us(const Sketch& sketch, const Sums& sums) {
    const float us = cost::rough_us(sums);
    if (!Correction::knows(device)) return us;
    auto& [features, bytes, correction] = settings[sketch.setting];
    if (!correction) correction.emplace(model, features.common_inputs());
    return us * correction->factor(features.inputs(sketch), sums);
  }

  /// Leaves only the default choice, if that takes at most so long.
  void choose(float most_us) {
    // Loops of their own let the processor work on several sketches at once.
    std::vector<Sums> sums(sketches.size());
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = sums_of(sketches[i]);
    std::vector<std::pair<float, unsigned>> rough(sums.size());
    float least_us = most_us;
    for (unsigned i = 0; i < sums.size(); ++i) {
      rough[i] = {cost::rough_us(sums[i]), i};
      least_us = std::min(least_us, rough[i].first);
    }
    auto last = std::remove_if(rough.begin(), rough.end(),
                               [&](const auto& one) { return one.first > margin * least_us; });
    if (last - rough.begin() > most_finalists) {
      std::nth_element(rough.begin(), rough.begin() + most_finalists, last);
      last = rough.begin() + most_finalists;
    }
    std::pair<float, unsigned> best(INFINITY, 0);
    for (auto next = rough.begin(); next != last; ++next)
      best =
          std::min(best, {estimate_us(sketches[next->second], sums[next->second]), next->second});
    sketches[0] = sketches[best.second];
    sketches[0].cost_us = best.first;
    sketches.resize(best.first <= most_us ? 1 : 0);
  }
};

Kernel modelled_kernel(KernelInfo info, const Offers& offers) {
  info.dispatchable = info.batched = true;
  return {std::move(info),
          [offers](const Problem& p, const Device& device) { return offers(p, device, {}); },
          offers};
}

Ranking::Ranking(Model model, const Problem& problem, const Device& device, Limit limit)
    : state_(new State{model, problem, device, limit}) {
  constexpr size_t usual_settings = 3, usual_sketches = 256;
  state_->settings.reserve(usual_settings);
  state_->sketches.reserve(usual_sketches);
}

Ranking::~Ranking() = default;

void Ranking::use(const Setting& setting, size_t workspace_bytes) {
  state_->settings.push_back({{setting, state_->problem, state_->device}, workspace_bytes});
}

float Ranking::rough_us(const Sketch& sketch) const {
  return state_->fits(sketch) ? cost::rough_us(state_->sums_of(sketch)) : INFINITY;
}

void Ranking::add(const Sketch& sketch) {
  if (state_->fits(sketch)) state_->sketches.push_back(sketch);
}

Offer Ranking::offer(const std::function<Candidate(const Sketch&)>& make,
                     const char* reason) const {
  State& s = *state_;
  if (s.limit && !s.sketches.empty()) s.choose(static_cast<float>(s.limit->cost_us));
  if (s.sketches.empty()) return decline(reason);
  Offer offer;
  offer.candidates.reserve(s.sketches.size());
  for (Sketch& sketch : s.sketches) {
    if (!s.limit) sketch.cost_us = s.estimate_us(sketch, s.sums_of(sketch));
    Candidate& candidate = offer.candidates.emplace_back(make(sketch));
    candidate.cost_us = sketch.cost_us;
    candidate.workspace_bytes = s.workspace_bytes(sketch);
    if (s.limit) continue;
    const Features& f = s.settings[sketch.setting].features;
    candidate.features = joined(std::array{sketch.cost_us, static_cast<float>(s.model)},
                                f.terms(sketch), f.common_inputs(), f.inputs(sketch));
  }
  return offer;
}

}  // namespace gemm::cost
