// The kernels of libgemm.so and of a user's packs, as one set.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gemm/loader.hpp"

namespace gemm::support {

struct PackedKernel {
  KernelInfo info;
  Pack pack;
  bool loaded = false;  // from --load

  bool is_auto() const { return !loaded && info.name == "auto"; }
  bool on_host() const { return info.architectures.is_host(); }
};

using KernelSet = std::map<std::pair<Types, std::string>, PackedKernel>;

/// Makes no CUDA call. Throws an Error for a pack that does not load, or a name that two have.
KernelSet load_kernels(const std::vector<std::string>& packs);

}  // namespace gemm::support
