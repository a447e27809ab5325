#include "measure/profile.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cctype>

#include "gemm/cuda_check.hpp"
#include "measure/stopwatch.hpp"

namespace gemm::measure {
namespace {

class NvtxRange {
 public:
  explicit NvtxRange(const std::string& name) { nvtxRangePushA(nvtx_name(name).c_str()); }
  ~NvtxRange() { nvtxRangePop(); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
};

}  // namespace

std::string nvtx_name(std::string text) {
  const auto special = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; };
  std::replace_if(text.begin(), text.end(), special, '_');
  return text;
}

void run_in_ranges(const Launch& launch, const std::string& kernel, const std::string& problem,
                   const Device& device, Cache cache) {
  const CacheFlusher flusher(device, cache);
  const auto wait = [&] {
    if (device.present()) check_cuda(cudaDeviceSynchronize(), "running the profiled launch");
  };
  flusher.enqueue();
  wait();
  const NvtxRange outer(kernel);
  const NvtxRange inner(problem);
  launch(nullptr);
  wait();
}

}  // namespace gemm::measure
