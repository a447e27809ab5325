#include "app/environment.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

#include "commit.hpp"
#include "gemm/cuda_check.hpp"
#include "measure/monitor.hpp"
#include "measure/roofline.hpp"
#include "oracle/distribution.hpp"

namespace gemm::bench {
namespace {

using Context = std::map<std::string, std::string>;

constexpr int format_version = 1;

std::string lines(const std::vector<std::string>& values) {
  std::string text;
  for (const std::string& value : values) text += (text.empty() ? "" : "\n") + value;
  return text;
}

/// Of the copy that the pack has loaded; this program does not link cuBLAS.
std::string cublas_version(const Pack& pack) {
  void* library = dlopen(pack.path().c_str(), RTLD_NOW | RTLD_NOLOAD);
  void* symbol = library != nullptr ? dlsym(library, "cublasGetProperty") : nullptr;
  if (symbol == nullptr) return "";
  std::array<int, 3> parts{};  // libraryPropertyType counts major, minor and patch from 0
  for (int i = 0; i < 3; ++i) reinterpret_cast<int (*)(int, int*)>(symbol)(i, &parts[i]);
  return fmt::format("{}.{}.{}", parts[0], parts[1], parts[2]);
}

void add_software(Context& context, const Pack& builtin) {
  context["gemm_format_version"] = std::to_string(format_version);
  context["gemm_version"] = builtin.version();
  context["commit"] = GEMM_COMMIT;
  context["toolkit_version"] =
      fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  context["cublas_version"] = cublas_version(builtin);
}

void add_settings(Context& context, const Job& job) {
  const Options& options = job.options;
  context["cache"] = options.method.cache == measure::Cache::cold ? "cold" : "warm";
  context["load"] = options.method.load == measure::Load::rested ? "rested" : "sustained";
  context["distribution"] = to_string(oracle::TrialSpec().distribution);
  context["timer_version"] = std::to_string(measure::timer_version);
  context["seed"] = std::to_string(options.seed);
  context["against"] = options.against;
  context["packs"] = lines(options.packs);
  context["suites"] = lines(options.selection.suites);
  if (!options.shard) return;
  std::string names;
  for (const Task& task : job.all_tasks) names += task.name + '\n';
  context["shard"] = fmt::format("{}/{}", options.shard->index, options.shard->count);
  context["shard_cases"] = fmt::format("{:016x}", stable_hash(names));
}

void add_gpu(Context& context, const Device& device) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, device.index), "reading the GPU's properties");
  const std::string_view uuid(properties.uuid.bytes, sizeof properties.uuid.bytes);
  context["gpu_name"] = device.name;
  context["gpu_index"] = std::to_string(device.index);
  context["gpu_capability"] = fmt::format("{}.{}", device.capability / 10, device.capability % 10);
  context["gpu_sm_count"] = std::to_string(device.sm_count);
  context["gpu_id"] = fmt::format("{:08x}", stable_hash(uuid) >> 32);
  context["driver_version"] = measure::CardMonitor::driver_version();
  if (device.memory_gbps > 0) context["peak_gbps"] = fmt::format("{:.0f}", device.memory_gbps);
  for (const Types types : all_types) {
    if (const auto peak = measure::peak_tflops(device, types)) {
      context[fmt::format("peak_tflops_{}", to_string(types))] = fmt::format("{:.1f}", *peak);
    }
  }
}

double free_bytes(const Device& device, measure::Cache cache) {
  size_t free = 0, total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  return static_cast<double>(free) - static_cast<double>(measure::flush_bytes(device, cache));
}

}  // namespace

Result describe_environment(const Job& job, const Device& device) {
  Result result;
  Context context = {{"gpu_name", "none"}};
  add_software(context, Pack::builtin());
  add_settings(context, job);
  result.facts.numbers = {{"capability", device.capability}, {"free_bytes", 0}};
  if (device.present()) {
    add_gpu(context, device);
    result.facts.numbers["free_bytes"] = free_bytes(device, job.options.method.cache);
  } else {
    result.message = device.name;
  }
  for (const auto& entry : context) {
    if (!entry.second.empty()) result.facts.strings.insert(entry);
  }
  return result;
}

}  // namespace gemm::bench
