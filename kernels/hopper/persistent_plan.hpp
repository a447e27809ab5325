// The configurations of wgmma_persistent for a problem. Host code, with no CUDA call.
#pragma once

#include <string>
#include <vector>

#include "device/repack.hpp"
#include "device/tile_schedule.hpp"
#include "gemm/device.hpp"

namespace gemm::hopper {

/// How the operands reach the tensor cores.
struct Route {
  Repack repack;
  bool transposed = false;      // C's transpose is computed, so that A and B change places
  bool a_in_registers = false;  // Tf32RegisterLoop
  const char* suffix = "";      // of the configuration's name

  const RepackedOperand& first() const { return transposed ? repack.b : repack.a; }
  const RepackedOperand& second() const { return transposed ? repack.a : repack.b; }
};

/// A compiled kernel.
struct Variant {
  int tile_m, tile_n;
  bool a_in_registers;
};

/// The blocks of a cluster either share operand tiles (m x n) or split K, never both.
struct ClusterShape {
  int m = 1, n = 1, k = 1;

  GEMM_HOST_DEVICE int size() const { return m * n * k; }
};

/// Only tiles up to this size have room for reduce_in_cluster's inbox.
inline constexpr int max_cluster_split_outputs = 128 * 128;

struct PersistentConfig {
  Route route;
  size_t variant;  // its index
  int tile_m, tile_n;
  ClusterShape cluster;
  int splits;  // as make_schedule takes it
  TileSchedule schedule;
  int stages;
  bool shallow;  // fewer stages than would fit
  int epilogue_bytes;
  size_t shared_bytes;

  std::string name() const;
  size_t workspace_bytes() const {
    return route.repack.workspace_bytes + schedule.workspace_bytes();
  }
};

/// Stages that one step takes, and the elements of K in it.
int stages_per_step(Types types);
int step_elements(Types types);

std::vector<Route> routes(const Problem& problem);

std::vector<PersistentConfig> persistent_configs(const Problem& problem, const Device& device,
                                                 const std::vector<Variant>& variants);

/// The estimated time with a cold L2, in microseconds.
double estimate_us(const PersistentConfig& config, const Problem& problem, const Device& device);

}  // namespace gemm::hopper
