// The library's cost models beside measured times: how well they choose, and better constants.
// Planning asks CUDA what the code was compiled for, so all this needs a FakeGpu with Hopper's.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "fit/log.hpp"
#include "gemm/kernel.hpp"

namespace gemm::fit {

/// A search's timed candidates that this build offers too.
struct Sample {
  struct Timed {
    size_t index;  // in the offer, whose order no constant changes
    double us;
  };

  const Search* search;
  const Kernel* kernel;
  std::vector<Timed> timed;  // the fastest first
};

/// Leaves out the searches that have fewer than two such candidates. It points into `searches`.
std::vector<Sample> samples_of(const std::vector<Search>& searches);

/// About a quarter of all sizes, whatever their types, layout and GPU.
bool is_held_out(const Problem& problem);

struct Score {
  /// The share of time that the cheapest timed candidate takes beyond the fastest.
  double mean_regret = 0, worst_regret = 0;
  double error = 0;    // of that candidate's estimate: the root mean square of its logarithm
  size_t untimed = 0;  // samples whose cheapest candidate of all was not timed
};

/// By the present constants.
Score score(const std::vector<Sample>& samples);

/// Changes the constants of fitted_constants(), or `only` some. Those that no sample depends on
/// stay.
void fit_constants(const std::vector<Sample>& samples, int steps,
                   const std::vector<std::string>& only = {});

/// By how many percent the estimates move when a constant does by one: their root mean square.
std::map<std::string, double> influences(const std::vector<Sample>& samples);

}  // namespace gemm::fit
