// Turns a kernel's sketches into its offer, with their estimated times. See docs/tuning.md.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "cost/sketch.hpp"
#include "gemm/kernel.hpp"

namespace gemm::cost {

/// With a value, only the default choice within those bounds is wanted.
using Limit = std::optional<Kernel::Bounds>;

using Offers = std::function<Offer(const Problem&, const Device&, Limit)>;

/// One that `auto` may choose, and that takes batches.
Kernel modelled_kernel(KernelInfo info, const Offers& offers);

class Ranking {
 public:
  /// The problem and the device must outlive it.
  Ranking(Model model, const Problem& problem, const Device& device, Limit limit);
  ~Ranking();

  /// Adds a setting, whose sketches need so much more workspace. Settings are numbered from 0.
  void use(const Setting& setting, size_t workspace_bytes = 0);
  void add(const Sketch& sketch);
  /// Its rough estimate, without adding it. Infinite if it needs too much workspace.
  float rough_us(const Sketch& sketch) const;

  /// `make` gives a sketch's name and launch. `reason` is for an offer without candidates.
  Offer offer(const std::function<Candidate(const Sketch&)>& make, const char* reason) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gemm::cost
