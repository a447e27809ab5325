// Facts about a GPU, as a plain value: planning needs no CUDA call and is tested without a GPU.
#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace gemm {

struct Device {
  static constexpr int max_cluster_size = 8;

  int index = -1;  // -1: there is no GPU, and `name` says why
  std::string name;
  int capability = 0;  // 90 for compute capability 9.0
  int sm_count = 0;
  size_t shared_per_block = 0;  // the opt-in limit
  size_t shared_per_sm = 0;
  size_t l2_bytes = 0;
  double clock_ghz = 0;    // the highest SM clock
  double memory_gbps = 0;  // the memory's pin bandwidth
  /// How many clusters of each size run at once when a block fills an SM; 0 without clusters.
  std::array<int, max_cluster_size + 1> resident_clusters{};

  bool present() const { return index >= 0; }
};

/// The calling thread's current device.
Device current_device();

}  // namespace gemm
