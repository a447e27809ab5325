// Sizes in shared memory that both the kernels and their planning need.
#pragma once

namespace gemm::hopper {

inline constexpr int max_stages = 16;
/// A full and an empty barrier for each stage.
inline constexpr int ring_barrier_bytes = 2 * max_stages * 8;
/// The 128-byte swizzle repeats every 1024 bytes, so stages start at multiples of that.
inline constexpr int stage_alignment = 1024;
/// What a block needs beside its stages and its epilogue's memory.
inline constexpr int fixed_shared_bytes = stage_alignment + ring_barrier_bytes;

/// A warp stores its outputs through two buffers of 16 rows of 128 bytes.
inline constexpr int staging_buffer_bytes = 16 * 128;
inline constexpr int staging_bytes_per_warp = 2 * staging_buffer_bytes;

/// The floats in a row of partial sums sent within a cluster, padded against bank conflicts.
inline constexpr int exchange_padding = 8;

}  // namespace gemm::hopper
