// gemm_describe: gives gemm_fit the features of the candidates in tuning logs. It needs no GPU.
//
// Each search with two such candidates or more is a line of JSON, and then a row of native floats
// for each: its measured time, its estimated time, and its features.
#include <cstdio>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <tuple>

#include "core/planner.hpp"
#include "core/registry.hpp"
#include "cost/features.hpp"
#include "fit/log.hpp"

namespace gemm::fit {
namespace {

const Kernel* modelled_kernel(const Search& search) {
  for (const Kernel& kernel : Registry::of_pack().kernels()) {
    const KernelInfo& info = kernel.info;
    if (info.name == search.kernel && info.types == search.problem.types && kernel.shortlist)
      return &kernel;
  }
  return nullptr;
}

void describe(const Search& search) {
  const Kernel* kernel = modelled_kernel(search);
  if (kernel == nullptr || !search.device.present()) return;
  Device device = search.device;
  device.index = -1;
  const Problem problem = as_timed(search.problem);
  const Offer choice = cheapest_of(*kernel, problem, device, {Planner::default_workspace_limit});
  std::vector<float> numbers;
  int rows = 0, chosen = -1;
  for (const Candidate& c : offer_of(*kernel, problem, device).candidates) {
    const auto timed = search.measured_us.find(c.config);
    if (timed == search.measured_us.end() || c.features.empty()) continue;
    if (!choice.candidates.empty() && choice.candidates[0].config == c.config) chosen = rows;
    numbers.insert(numbers.end(),
                   {static_cast<float>(timed->second), static_cast<float>(c.cost_us)});
    numbers.insert(numbers.end(), c.features.begin(), c.features.end());
    ++rows;
  }
  if (rows < 2) return;
  const nlohmann::json about = {
      {"problem", tuning_key(problem)},
      {"gpu", device.name},
      {"capability", device.capability},
      {"chosen", chosen},
      {"rows", rows},
      {"widths",
       {1, 1, 1, 1, std::tuple_size_v<cost::Terms>, std::tuple_size_v<cost::CommonInputs>,
        std::tuple_size_v<cost::Inputs>}}};
  std::puts(about.dump().c_str());
  std::fwrite(numbers.data(), sizeof(float), numbers.size(), stdout);
}

}  // namespace
}  // namespace gemm::fit

int main(int argc, char** argv) try {
  for (const auto& search : gemm::fit::read_logs({argv + 1, argv + argc}))
    gemm::fit::describe(search);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gemm_fit: %s\n", error.what());
  return 2;
}
