// Turns a teaching rung's tile shapes into candidates.
#include "simt/rung.cuh"

#include <algorithm>
#include <limits>
#include <utility>

namespace gemm::simt {
namespace {

Plan plan(const RungConfig& config, const Problem& problem, int64_t blocks) {
  const LaunchShape shape{dim3(static_cast<unsigned>(blocks)), config.threads};
  auto enqueue = [function = config.function, shape, problem](const Operands& operands,
                                                              const Queue& queue) {
    launch(function, shape, queue.stream, make_args<float>(problem, operands));
  };
  return {enqueue, prepare_launch(config.function, shape)};
}

Offer offer(const std::vector<RungConfig>& configs, const Problem& problem, const Device& device) {
  if (problem.trans_a || problem.trans_b) {
    return decline("this teaching kernel takes no transposes; use pipelined or auto");
  }
  Offer result;
  for (const RungConfig& config : configs) {
    const int64_t blocks = ceil_div(problem.m, config.m) * ceil_div(problem.n, config.n);
    if (blocks > std::numeric_limits<int>::max()) continue;
    // `auto` never picks these kernels, so the cost need only rank them: the busiest SM's outputs.
    const int64_t outputs = ceil_div(blocks, std::max(device.sm_count, 1)) * config.m * config.n;
    result.candidates.push_back({config.name, static_cast<double>(outputs), 0,
                                 [=] { return plan(config, problem, blocks); }});
  }
  return result.candidates.empty() ? decline("C has more tiles than a grid has blocks") : result;
}

}  // namespace

Kernel rung(int place, std::string name, std::vector<RungConfig> configs) {
  return {{std::move(name), Types::f32, Architectures::any_gpu(), place},
          [configs = std::move(configs)](const Problem& problem, const Device& device) {
            return offer(configs, problem, device);
          }};
}

}  // namespace gemm::simt
