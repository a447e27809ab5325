// The consumer's side of the ring: a warpgroup multiplies its 64 rows of a tile over some steps.
//
// Each loop is a type with a `run` that overwrites `sums`. It calls `meanwhile` once a step, while
// the tensor cores work.
#pragma once

#include "device/repack.hpp"
#include "hopper/stage_ring.cuh"
#include "hopper/tile_load.hpp"
#include "hopper/tma.cuh"
#include "hopper/wgmma.cuh"

namespace gemm::hopper {

inline constexpr int warpgroup_rows = 64;
inline constexpr int instructions_per_stage = 4;

template <int rows, int cols>
struct BlockTile {
  static_assert(rows % warpgroup_rows == 0,
                "a tile's rows must split evenly among warpgroups of 64");
  static_assert(cols % 64 == 0 && cols <= 256, "a tile has 64, 128, 192 or 256 columns");

  static constexpr int m = rows, n = cols;
  static constexpr int consumers = m / warpgroup_rows;
  static constexpr int a_bytes = m * row_bytes;
  static constexpr int stage_bytes = (m + n) * row_bytes;
  using Sums = float[n / 2];
};

/// Where a warpgroup finds its operands in stage 0, and how they lie.
struct StageOperands {
  uint32_t a, b;
  bool a_k_major, b_k_major;
};

template <class Tile>
__device__ __forceinline__ StageOperands stage_operands(uint32_t stages, int warpgroup,
                                                        const TileLoad& a, const TileLoad& b) {
  return {stages + warpgroup * warpgroup_rows * row_bytes, stages + Tile::a_bytes, a.k_major,
          b.k_major};
}

/// Calls `loop` with the layouts as constants. wgmma needs them so, and one kernel with four small
/// loops compiles far sooner than four kernels.
template <class In, class Loop>
__device__ __forceinline__ void with_layouts(const StageOperands& at, const Loop& loop) {
  constexpr std::true_type yes;
  if constexpr (sizeof(In) == 2) {
    constexpr std::false_type no;
    if (!at.a_k_major) return at.b_k_major ? loop(no, yes) : loop(no, no);
    if (!at.b_k_major) return loop(yes, no);
  }
  loop(yes, yes);
}

template <class In, bool a_k_major, bool b_k_major, int count>
__device__ __forceinline__ void multiply_stage(float (&sums)[count], uint32_t a, uint32_t b,
                                               bool add) {
#pragma unroll
  for (int i = 0; i < instructions_per_stage; ++i) {
    wgmma<In, a_k_major, b_k_major>(sums, descriptor<a_k_major>(a, i), descriptor<b_k_major>(b, i),
                                    add || i > 0);
  }
}

template <int count>
__device__ __forceinline__ void clear(float (&sums)[count]) {
#pragma unroll
  for (float& sum : sums) sum = 0;
}

/// What the loops have in common unless they say otherwise.
struct LoopTraits {
  static constexpr int stages_per_step = 1;
  /// Whether a thread's two rows are neighbours, not 8 apart as wgmma has them.
  static constexpr bool paired_rows = false;
  /// Up to this many columns, the loop leaves enough registers to hold the last tile's outputs.
  static constexpr int max_held_cols = 256;
};

/// All of K is summed in the tensor cores, and one step's instructions are always in flight.
template <class In>
struct DirectLoop : LoopTraits {
  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& meanwhile) {
    with_layouts<In>(at, [&](auto a_k_major, auto b_k_major) {
      int previous = 0;
      int step = 0;
      // A loop that could be skipped would make ptxas serialize the wgmma.
#pragma unroll 1
      do {
        const int stage = ring.take();
        const int offset = stage * Tile::stage_bytes;
        wgmma_begin();
        multiply_stage<In, decltype(a_k_major)::value, decltype(b_k_major)::value>(
            sums, at.a + offset, at.b + offset, step > 0);
        wgmma_commit();
        wgmma_wait<1>();
        ring.release(previous, step > 0);
        previous = stage;
        meanwhile();
        __syncwarp();
      } while (++step < steps);
      wgmma_wait<0>();
      pin(sums);
      ring.release(previous);
    });
  }
};

/// FP8 tensor cores keep only about 14 bits of a sum, so each step's is added into FP32 outside
/// them, 128 columns at a time. The other warpgroup has the tensor cores meanwhile.
struct Fp8Loop : LoopTraits {
  static constexpr int max_held_cols = 128;

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& meanwhile) {
    constexpr int parts = Tile::n == 256 ? 2 : 1;
    constexpr int part_n = Tile::n / parts;
    float part_sums[part_n / 2];
    clear(sums);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const int stage = ring.take();
      const int offset = stage * Tile::stage_bytes;
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        pin(part_sums);
        wgmma_begin();
        multiply_stage<E4m3, true, true>(part_sums, at.a + offset,
                                         at.b + offset + part * part_n * row_bytes, false);
        wgmma_commit();
        if (part == 0) meanwhile();
        wgmma_wait<0>();
        pin(part_sums);
        if (part == parts - 1) ring.release(stage);
#pragma unroll
        for (int i = 0; i < part_n / 2; ++i) sums[part * part_n / 2 + i] += part_sums[i];
      }
    }
  }
};

/// FP32 as six products of BF16 parts, which arrive as three stages: low, middle, high. Tensor
/// cores truncate as they add, so the small products go first, and each step's sum is added outside
/// them.
struct SplitLoop : LoopTraits {
  static constexpr int stages_per_step = split_parts;

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& /*meanwhile*/) {
    clear(sums);
    with_layouts<__nv_bfloat16>(at, [&](auto a_k_major, auto b_k_major) {
      typename Tile::Sums step_sums;
      const auto multiply = [&](int a_stage, int b_stage, bool add) {
        multiply_stage<__nv_bfloat16, decltype(a_k_major)::value, decltype(b_k_major)::value>(
            step_sums, at.a + a_stage * Tile::stage_bytes, at.b + b_stage * Tile::stage_bytes, add);
      };
#pragma unroll 1
      for (int step = 0; step < steps; ++step) {
        const int low = ring.take();
        const int middle = ring.take();
        const int high = ring.take();
        pin(step_sums);
        wgmma_begin();
        multiply(low, high, false);
        multiply(high, low, true);
        wgmma_commit();
        multiply(middle, middle, true);
        multiply(middle, high, true);
        multiply(high, middle, true);
        wgmma_commit();
        wgmma_wait<1>();
        ring.release(low);
        multiply(high, high, true);
        wgmma_commit();
        wgmma_wait<1>();
        ring.release(middle);
        wgmma_wait<0>();
        pin(step_sums);
        ring.release(high);
#pragma unroll
        for (int i = 0; i < Tile::n / 2; ++i) sums[i] += step_sums[i];
      }
    });
  }
};

/// TF32 with an A that is not K-major. wgmma cannot read that from shared memory, but takes A from
/// registers, which ordinary loads can fill in any order.
struct Tf32RegisterLoop : LoopTraits {
  static constexpr bool paired_rows = true;

  template <class Tile, class Meanwhile>
  static __device__ __forceinline__ void run(typename Tile::Sums& sums, StageRing& ring,
                                             const StageOperands& at, int steps,
                                             const Meanwhile& /*meanwhile*/) {
    constexpr int box_bytes = 32 * row_bytes;
    const int row = warp_index() % 4 * 16 + lane_index() / 4 * 2;
    const uint32_t box = at.a + row / 32 * box_bytes;
    // A thread needs k and k + 4. Odd lanes fetch them the other way round, to use all banks.
    const bool odd = lane_index() % 2 != 0;
    const int first_k = lane_index() % 4 + (odd ? 4 : 0);
    const uint32_t first = box + swizzled(first_k, row % 32 * 4);
    const uint32_t second = box + swizzled(first_k ^ 4, row % 32 * 4);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const int stage = ring.take();
      const int offset = stage * Tile::stage_bytes;
      uint32_t a[instructions_per_stage][4];
#pragma unroll
      for (int i = 0; i < instructions_per_stage; ++i) {
        const uint2 x = load_shared_pair(first + offset + i * 8 * row_bytes);
        const uint2 y = load_shared_pair(second + offset + i * 8 * row_bytes);
        a[i][0] = odd ? y.x : x.x;
        a[i][1] = odd ? y.y : x.y;
        a[i][2] = odd ? x.x : y.x;
        a[i][3] = odd ? x.y : y.y;
#pragma unroll
        for (uint32_t& word : a[i]) asm volatile("" : "+r"(word));
      }
      wgmma_begin();
#pragma unroll
      for (int i = 0; i < instructions_per_stage; ++i) {
        wgmma_tf32(sums, a[i], descriptor<true>(at.b + offset, i), step > 0 || i > 0);
      }
      wgmma_commit();
      wgmma_wait<0>();
      pin(sums);
      ring.release(stage);
    }
  }

 private:
  static __device__ __forceinline__ uint2 load_shared_pair(uint32_t offset) {
    uint2 pair{};
    asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];"
                 : "=r"(pair.x), "=r"(pair.y)
                 : "r"(offset)
                 : "memory");
    return pair;
  }
};

}  // namespace gemm::hopper
