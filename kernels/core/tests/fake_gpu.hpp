// A GPU in place of the CUDA runtime, so that the library's real host code runs on cards that are
// not at hand. It computes nothing: it keeps account of memory, loaded kernels and launches.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gemm/device.hpp"

namespace gemm::testing {

/// The current device while it lives. With none alive, there is no GPU.
class FakeGpu {
 public:
  struct Launch {
    std::string kernel;  // its mangled name
    bool clustered, dependent;
  };

  /// `code` is the compute capability that all kernels but Hopper's own were compiled for.
  FakeGpu(Device facts, int code);
  FakeGpu(const FakeGpu&) = delete;
  FakeGpu& operator=(const FakeGpu&) = delete;
  ~FakeGpu();

  /// Any two numbers are two streams. Only `capturing_stream()` captures.
  static cudaStream_t stream(size_t number);
  static cudaStream_t capturing_stream() { return stream(0); }

  /// What the library holds, in use or idle.
  size_t held_bytes() const;

  Device device;
  int code;
  bool has_pools = true;
  size_t free_bytes = size_t{64} << 30;  // before the library takes its share
  std::string unloadable;                // kernels whose name holds this do not load

  std::vector<Launch> launches;
  /// Launches that a real GPU would refuse or get wrong.
  std::vector<std::string> faults;
  int allocations = 0, waits = 0;

  // The runtime's own state.
  std::map<const void*, size_t> shared_limits;  // of the loaded kernels
  std::set<const void*> failed_loads;
  std::map<void*, size_t> plain_blocks, pool_blocks;
  size_t pool_idle_bytes = 0, pool_threshold = 0;
};

}  // namespace gemm::testing
