// The kernels of libgemm.so and of a user's packs, as one set.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gemm/loader.hpp"
#include "oracle/trial.hpp"
#include "program/host.hpp"

namespace gemm::subject {

struct PackedKernel {
  KernelInfo info;
  Pack pack;
  bool loaded = false;                                      // from --load
  const python::Table* python = nullptr;                    // if it is of a Python file
  std::shared_ptr<const oracle::Operation> operation = {};  // if it brings its own reference

  bool is_auto() const { return !loaded && info.name == "auto"; }
  bool on_host() const { return info.architectures.is_host(); }
  bool runs_on(int capability) const {
    return on_host() ||
           (capability >= info.architectures.min && capability <= info.architectures.max);
  }
  /// With all that depends on the kernel.
  oracle::TrialSpec adapted(oracle::TrialSpec spec) const {
    spec.memory = on_host() ? oracle::Memory::host : oracle::Memory::gpu;
    spec.rounds_partial_sums = info.declared.rounds_partial_sums;
    spec.operation = operation.get();
    return spec;
  }
  /// With packed weights if it takes them so: packing is done once, and is not timed.
  Problem as_timed(const Problem& problem, const PackContext& context) const;
  /// How long a launch may take: longer than a naive kernel on a small card, or a plain loop on the
  /// host.
  double slowest_seconds(const Problem& problem) const {
    return problem.flops() / (on_host() ? 5e7 : 5e10);
  }
  /// How much longer it may take to import, or to compile itself for a new problem.
  double compile_seconds() const { return python != nullptr ? 300 : 0; }
};

using KernelSet = std::map<std::pair<Types, std::string>, PackedKernel>;

/// Of a shared library, or with a `table` of that Python file. Also undoes a locale that the pack
/// sets as it loads, which would change how numbers are written.
std::vector<PackedKernel> kernels_of(const std::string& path, python::Table* table);

/// Those of libgemm.so and of the packs. Makes no CUDA call, and may start the program again, so it
/// comes before all else. Throws an Error for a pack that does not load, or a name that two have.
KernelSet load_kernels(const program::Files& files);

}  // namespace gemm::subject
