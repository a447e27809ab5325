// How a run's card differs from a baseline's, as the cases that ran the same launches on both show,
// or else cuBLAS's times.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "input/run.hpp"

namespace gemm::gate {

// Logarithms of a time on the later card over that on the earlier.
struct CardEffect {
  double expected = 0;
  double uncertainty = 0;  // How much more than that it gained where it gained most
};

// Only code drifts: not the same launches, and not what another card may have done.
bool may_be_codes_doing(const Case& before, const Case& after);

class Cards {
 public:
  Cards(const Run& before, const Run& after);

  // Nothing on one card, or where the launches are the same: they are the measure.
  CardEffect effect(const Case& before, const Case& after) const;

 private:
  using Ids = std::pair<std::string, std::string>;  // Lines and shards may each have their own
  std::map<Ids, CardEffect> effects_;
};

}  // namespace gemm::gate
