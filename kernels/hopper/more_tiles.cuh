// Tiles of wgmma_persistent that have files of their own, so that they compile side by side.
#pragma once

#include "hopper/persistent_offer.cuh"

namespace gemm::hopper {

using Bf16Tiles = std::vector<CompiledVariant<__nv_bfloat16>>;

Bf16Tiles end_scaled_tiles();
Bf16Tiles block_scaled_tiles();
Bf16Tiles grouped_e4m3_tiles();
Bf16Tiles grouped_bf16_tiles();
std::vector<CompiledVariant<__half>> grouped_f16_tiles();

/// The kernel, with the outputs that are not its types' own. They have fewer tiles.
Kernel with_16bit_outputs(Kernel kernel);
Kernel with_fp8_outputs(Kernel kernel);

}  // namespace gemm::hopper
