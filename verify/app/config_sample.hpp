// Chooses which configurations to test when a kernel offers too many.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gemm::verify {

/// All of `configs` if they number at most `wanted`. Otherwise a seeded sample of that size, or a
/// larger one if that is what it takes to include every part of every name: in "k:128x64_s3" those
/// are k's "128x64" and k's "s3". It never exceeds `most`.
std::vector<std::string> sample_configs(std::vector<std::string> configs, size_t wanted,
                                        size_t most, uint64_t seed);

}  // namespace gemm::verify
