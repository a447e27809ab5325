// Shuffles, then moves the configurations that bring something new to the front.
#include "app/config_sample.hpp"

#include <algorithm>
#include <random>
#include <set>
#include <sstream>

namespace gemm::verify {
namespace {

/// Adds the parts of the name to `seen`, and says whether any was new.
bool adds_a_part(const std::string& config, std::set<std::string>& seen) {
  const std::string kernel = config.substr(0, config.find(':') + 1);
  const size_t before = seen.size();
  std::istringstream parts(config.substr(kernel.size()));
  for (std::string part; std::getline(parts, part, '_');) seen.insert(kernel + part);
  return seen.size() > before;
}

}  // namespace

std::vector<std::string> sample_configs(std::vector<std::string> configs, size_t wanted,
                                        size_t most, uint64_t seed) {
  if (configs.size() <= wanted) return configs;
  std::shuffle(configs.begin(), configs.end(), std::mt19937_64(seed));
  std::set<std::string> seen;
  size_t needed = 0;
  for (std::string& config : configs) {
    if (adds_a_part(config, seen)) std::swap(config, configs[needed++]);
  }
  configs.resize(std::min(std::max(needed, wanted), most));
  return configs;
}

}  // namespace gemm::verify
