// How a pack was built, and which code it holds.
#pragma once

#include <string>

namespace gemm::provenance {

/// Each is empty if unknown.
struct Provenance {
  std::string compiler;   ///< Such as "nvcc 13.0.88, gcc 12.2.0".
  std::string flags;      ///< Without the machine's paths or flags for diagnostics.
  std::string code_hash;  ///< 32 hex digits. Packs with the same one hold the same code and data.
};

/// Reads the file without loading it. Whatever is not a pack gives three empty strings.
Provenance describe(const std::string& pack_path);

}  // namespace gemm::provenance
