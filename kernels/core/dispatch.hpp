// `auto`: the kernel whose candidates are those of all dispatchable kernels.
#pragma once

#include "core/registry.hpp"

namespace gemm {

/// Its configurations read "<kernel>:<config>". It looks into `registry` at each offer.
Kernel make_auto_kernel(const Registry& registry, Types types);

}  // namespace gemm
