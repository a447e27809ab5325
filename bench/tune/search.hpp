// The search among one problem's candidates. It knows nothing of kernels, devices or clocks.
#pragma once

#include <string>
#include <vector>

#include "gemm/loader.hpp"
#include "measure/timer.hpp"

namespace gemm::tune {

/// At most `most` of `offered`, which is sorted by cost, in the order to try them. The incumbent
/// comes first. Then comes each kernel's cheapest, unless far behind, as the estimates of
/// different kernels compare least well. The rest follow by cost.
std::vector<ConfigCost> shortlist(const std::vector<ConfigCost>& offered,
                                  const std::string& incumbent, size_t most);

/// Where candidates run.
class Track {
 public:
  virtual ~Track() = default;

  /// A kernel that has passed its first checks, and lives as long as the track; null if the
  /// candidate declines or is wrong.
  virtual const oracle::Launchable* admit(const std::string& config) = 0;
  /// Throws measure::Disqualified.
  virtual std::vector<measure::Timing> time(const measure::Kernels& kernels,
                                            const measure::Budget& budget) = 0;
  /// From here on, what is timed is no longer the candidate that was admitted last.
  virtual void begin_later_rounds() {}
  /// cuBLAS on the same operands; may be null.
  virtual const oracle::Launchable* peer() const { return nullptr; }
  virtual double seconds_left() const = 0;
};

struct Standing {
  ConfigCost candidate;
  measure::Timing timing;
  const oracle::Launchable* kernel;
};

/// Times candidates once each while time is left, then the best of them twice more. The winner
/// comes first; the incumbent stays the winner unless it is beaten by more than noise.
std::vector<Standing> search(const std::vector<ConfigCost>& candidates,
                             const std::string& incumbent, Track& track);

}  // namespace gemm::tune
