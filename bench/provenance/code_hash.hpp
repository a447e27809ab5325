// A hash of all that a pack executes or reads, on the host and on the device.
#pragma once

#include <string>

#include "provenance/elf_file.hpp"

namespace gemm::provenance {

/// Where kernels/core/pack_record.cpp.in puts the compiler and the flags.
inline constexpr std::string_view record_section = ".gemm.build";

/// Only what is known not to run is left out, so two packs of the same code may differ, but two of
/// different code never agree. Empty for a file that is no pack, or whose code may lie elsewhere.
std::string code_hash(const std::vector<Section>& pack);

}  // namespace gemm::provenance
