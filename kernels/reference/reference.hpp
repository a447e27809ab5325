// Registers a reference kernel, which `auto` never chooses, for every Types and feature.
#pragma once

#include "device/unfused.hpp"
#include "gemm/kernel.hpp"

namespace gemm::reference {

struct ForAllTypes {
  ForAllTypes(const char* name, Architectures architectures,
              Offer (*offer)(const Problem&, const Device&)) {
    for (const Types types : all_types) {
      KernelInfo info{name, types, architectures};
      info.batched = true;
      info.reference = true;
      info.declared = every_feature(types);
      const Registration registration({info, offer});
    }
  }
};

}  // namespace gemm::reference
