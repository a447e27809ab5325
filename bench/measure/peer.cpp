#include "measure/peer.hpp"

#include <algorithm>

#include "gemm/cuda_check.hpp"

namespace gemm::measure {
namespace {

constexpr Budget heat{0.015, 1};
constexpr Budget final_heat{0.015, 2};
constexpr size_t max_finalists = 3;
constexpr double finalist_margin = 1.05;
// One launch of this length is already measured to well within the differences that matter.
constexpr double precise_us = 2000;

bool declined(const Error& error) {
  return error.status() == GEMM_UNSUPPORTED || error.status() == GEMM_BAD_KERNEL;
}

std::vector<std::string> heuristics(const PackContext& builtin, const Problem& problem) {
  std::vector<std::string> configs;
  try {
    for (const auto& entry : builtin.configs("cublaslt", problem)) configs.push_back(entry.config);
  } catch (const Error& error) {
    if (!declined(error)) throw;
  }
  return configs;
}

/// Launches each once: that loads its code, and cuBLAS may decline only then.
std::vector<Peer> usable_peers(const PackContext& builtin, const Problem& problem,
                               const Operands& operands) {
  std::vector<Peer> peers;
  const auto add = [&](const std::string& kernel, const std::string& config) {
    try {
      const PackPlan plan = builtin.plan(kernel, problem, config);
      plan.run(operands, nullptr);
      peers.push_back({config.empty() ? kernel : kernel + ":" + config, plan});
    } catch (const Error& error) {
      if (!declined(error)) throw;
    }
  };
  add("cublas", "");
  for (const auto& config : heuristics(builtin, problem)) add("cublaslt", config);
  check_cuda(cudaDeviceSynchronize(), "running cuBLAS");
  return peers;
}

/// Times the first `count` peers and sorts them.
void race(Timer& timer, std::vector<Peer>& peers, size_t count, const Operands& operands,
          const Budget& budget) {
  std::vector<Launch> launches;
  launches.reserve(count);
  for (size_t i = 0; i < count; ++i) launches.push_back(launch_of(peers[i].plan, operands));
  const std::vector<Timing> timings = timer.time(launches, budget);
  for (size_t i = 0; i < count; ++i) peers[i].us = timings[i].us;
  std::sort(peers.begin(), peers.begin() + static_cast<std::ptrdiff_t>(count),
            [](const Peer& left, const Peer& right) { return left.us < right.us; });
}

}  // namespace

std::vector<Peer> rank_peers(Timer& timer, const PackContext& builtin, const Problem& problem,
                             const Operands& operands) {
  std::vector<Peer> peers = usable_peers(builtin, problem, operands);
  if (peers.empty()) return peers;
  race(timer, peers, peers.size(), operands, heat);

  const double best_us = peers.front().us;
  size_t finalists = 1;
  while (finalists < std::min(peers.size(), max_finalists) &&
         peers[finalists].us < best_us * finalist_margin) {
    ++finalists;
  }
  if (finalists > 1 && best_us < precise_us) race(timer, peers, finalists, operands, final_heat);
  return peers;
}

Launch launch_of(const PackPlan& plan, const Operands& operands) {
  return [plan, operands](CUstream_st* stream) { plan.run(operands, stream); };
}

}  // namespace gemm::measure
