// A program's view of a pack: load it, list its kernels, plan and run them.
// Every function throws gemm::Error. A kernel that declines throws GEMM_UNSUPPORTED with its
// reason, and a GPU kernel on a machine without one throws GEMM_NO_DEVICE.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "gemm/error.hpp"
#include "gemm/kernel_info.hpp"
#include "gemm/pack.h"
#include "gemm/problem.hpp"

namespace gemm {

/// A loaded pack. It stays loaded until the process ends. Loading makes no CUDA call.
class Pack {
 public:
  /// A shared library.
  explicit Pack(const std::string& path);
  /// One that is loaded already.
  Pack(const std::string& path, const gemm_pack& api);
  /// This program's libgemm.so.
  static Pack builtin();
  /// A library that belongs to this program: beside it, or in the library folder of its prefix.
  static std::string own_library(const std::string& name);
  /// For a program that runs inside another, such as Python.
  static void set_program(const std::string& path);

  const std::string& path() const { return path_; }
  std::string version() const { return api_->version; }
  /// Sorted by name, then types.
  const std::vector<KernelInfo>& kernels() const { return kernels_; }
  const gemm_pack& api() const { return *api_; }

 private:
  std::string path_;
  const gemm_pack* api_ = nullptr;
  std::vector<KernelInfo> kernels_;
};

/// What a plan runs. See gemm_pack_plan_info.
struct PlanInfo {
  std::string kernel, config, source;
  size_t workspace_bytes = 0;
  int registers = -1, local_bytes = -1, shared_bytes = -1, threads = -1, blocks_per_sm = -1;
  double occupancy = -1;
};

/// A prepared launch. It keeps its context alive.
class PackPlan {
 public:
  /// Enqueues the product; a host kernel has finished when this returns.
  void run(const Operands& operands, CUstream_st* stream) const;
  /// The same, and names the way of computing that the values chose, if there are several. It may
  /// wait for the stream.
  std::string run_for_path(const Operands& operands, CUstream_st* stream) const;
  /// For a kernel that declares `prepares`: does its set-up, so that launches at these addresses
  /// need not. Call it again whenever the kernel's B has changed. Any plan then has a workspace of
  /// its own, which spares graphs an allocation, so its launches must not overlap.
  void set_up(const Operands& operands, CUstream_st* stream) const;
  /// Whether its problem is Problem::packed. set_up() then only enqueues the packing.
  bool is_packed() const { return is_packed_; }
  /// For a kernel that declares `returns`, C holds the product of `run` only after this.
  void collect(const Operands& operands, CUstream_st* stream) const;
  PlanInfo info() const;

 private:
  friend class PackContext;
  PackPlan(const gemm_pack* api, std::shared_ptr<gemm_pack_plan> plan, bool is_packed);

  const gemm_pack* api_;
  std::shared_ptr<gemm_pack_plan> plan_;
  bool is_packed_;
};

struct ConfigCost {
  std::string config;  // for "auto": "<kernel>:<config>"
  double cost_us = 0;
};

/// A pack's context on the current device. It works without a GPU, for host kernels.
class PackContext {
 public:
  explicit PackContext(const Pack& pack);

  void set_workspace_limit(size_t bytes);
  void load_tuning(const std::string& path);
  /// Leaves every choice to the cost model.
  void clear_tuning();
  /// Every configuration in which the kernel can run the problem, cheapest first.
  std::vector<ConfigCost> configs(const std::string& kernel, const Problem& problem) const;
  PackPlan plan(const std::string& kernel, const Problem& problem,
                const std::string& config = {}) const;

 private:
  const gemm_pack* api_;
  std::shared_ptr<gemm_context> context_;
};

}  // namespace gemm
