// What a kernel's author needs: describe the kernel, offer configurations, register it.
//
// A kernel sees only problems that are valid, row-major and not empty (m, n, k, batch >= 1), and
// only operands with alpha != 0. It must not read C when beta is 0, unless it declares that.
// One that declares epilogues must honour Problem::epilogue_on_rows, or decline it; and likewise
// Problem::weights_in_a, if it declares block scales, groups or weights.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "gemm/cuda_check.hpp"
#include "gemm/device.hpp"
#include "gemm/kernel_info.hpp"
#include "gemm/problem.hpp"

namespace gemm {

/// Where a plan enqueues its work, and the scratch memory it asked for (256-byte aligned, holding
/// anything, and this launch's alone until the work enqueued by it has ended).
struct Queue {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
};

/// The __global__ function that does most of a plan's work; results report its resources.
struct MainLaunch {
  const void* function = nullptr;
  int threads = 0;
  size_t dynamic_shared_bytes = 0;
};

/// A prepared launch. `run` only enqueues work, and throws an Error if it cannot.
struct Plan {
  std::function<void(const Operands&, const Queue&)> run;
  MainLaunch main;
  /// Optional. Runs before the launches with these addresses and these values of B; A's values come
  /// later. It gets no workspace. It is not timed if the kernel declares `prepares`.
  std::function<void(const Operands&, cudaStream_t)> set_up = {};
  /// If the kernel declares `returns`: moves the product of its last launch on this C into C. It is
  /// not timed, so it must do nothing else.
  std::function<void(void* c, cudaStream_t)> collect = {};
  /// If the values decide on the device how it computes: names the way that the `run` just before
  /// took. It may wait for the stream.
  std::function<std::string(const Queue&)> path = {};
  /// For a packed problem: fills Operands::packed_weights from the weights and their scales.
  std::function<void(const Operands&, cudaStream_t)> pack = {};
};

/// One way in which a kernel can run a problem.
struct Candidate {
  std::string config;  // stable, unique in its offer, of the characters [a-z0-9_]
  double cost_us = 0;  // estimated time; without a tuning entry the first cheapest candidate runs
  size_t workspace_bytes = 0;
  std::function<Plan()> prepare;     // may call CUDA; throws GEMM_UNSUPPORTED to decline late
  std::vector<float> features = {};  // of the library's own kernels, for gemm_fit
};

/// A kernel's candidates for a problem, or the reason it has none.
struct Offer {
  std::vector<Candidate> candidates;
  std::string reason;
};

inline Offer decline(std::string reason) { return {{}, std::move(reason)}; }

/// One kernel for one Types. Kernels of several types share a name.
struct Kernel {
  /// What a candidate must keep within to be chosen.
  struct Bounds {
    size_t workspace_bytes;
    double cost_us = INFINITY;
  };

  KernelInfo info;
  /// Called only for a device within `info.architectures`, and a batch only if `info.batched`.
  std::function<Offer(const Problem&, const Device&)> offer;
  /// Optional, for a kernel whose offer is slow to make: a part of it. Its cheapest within the
  /// bounds is then the default choice.
  std::function<Offer(const Problem&, const Device&, const Bounds&)> shortlist = {};
};

/// Adds a kernel to the pack that this object is linked into. Define it at namespace scope.
class Registration {
 public:
  explicit Registration(Kernel kernel);
};

}  // namespace gemm
