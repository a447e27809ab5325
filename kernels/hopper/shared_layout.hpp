// Sizes in shared memory that both the kernels and their planning need.
#pragma once

#include "device/math.hpp"

namespace gemm::hopper {

/// A compiled tile can also run with fewer columns, in steps of the 16 that a warp stores.
inline constexpr int width_step = 16;
inline constexpr int max_trim = 3 * width_step;

inline constexpr int max_stages = 16;
/// A full and an empty barrier for each stage, and two for each of up to 12 consumer warps.
inline constexpr int ring_barrier_bytes = (2 * max_stages + 2 * 12) * 8;
/// The 128-byte swizzle repeats every 1024 bytes, so stages start at multiples of that.
inline constexpr int stage_alignment = 1024;
/// TMA writes a box without a swizzle at a multiple of this. Block scales start at the first.
inline constexpr int box_alignment = 128,
                     first_scale_byte = round_up(ring_barrier_bytes, box_alignment);
/// Every block has these after its barriers, and block scales go there first. Tuning tables hold
/// numbers of stages that follow from it.
inline constexpr int spare_shared_bytes = 1024;
/// What a block needs beside its stages and its epilogue's memory.
inline constexpr int fixed_shared_bytes = ring_barrier_bytes + spare_shared_bytes;

/// The named barriers of wgmma_persistent. Each consumer warpgroup has one of the last three kinds.
enum PersistentBarrier : int {
  ring_ready = 1,
  ready_to_open,
  leader_ahead,
  leader_done,
  first_turn_barrier,
  first_staging_barrier = first_turn_barrier + 2,
  first_warpgroup_barrier = first_staging_barrier + 2
};

/// A warp stores its outputs through two buffers of 16 rows of 128 bytes.
inline constexpr int staging_buffer_bytes = 16 * 128;
inline constexpr int staging_bytes_per_warp = 2 * staging_buffer_bytes;

}  // namespace gemm::hopper
