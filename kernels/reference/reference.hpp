// Registers a reference kernel, which `auto` never chooses, for every Types and feature.
#pragma once

#include "device/unfused.hpp"
#include "gemm/kernel.hpp"

namespace gemm::reference {

struct ForAllTypes {
  /// cuBLAS names the Types that it `has`, and takes no quantized weights.
  ForAllTypes(const char* name, Architectures architectures,
              Offer (*offer)(const Problem&, const Device&), bool (*has)(Types) = nullptr) {
    for (const Types types : all_types) {
      if (has != nullptr && !has(types)) continue;
      KernelInfo info{name, types, architectures};
      info.batched = true;
      info.reference = true;
      info.declared = every_feature(types);
      if (has != nullptr) info.declared.weights = {Weights::none};
      const Registration registration({info, offer});
    }
  }
};

}  // namespace gemm::reference
