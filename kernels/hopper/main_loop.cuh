// The consumer's side of the ring: a warpgroup multiplies its 64 rows of a tile over some steps.
//
// Each loop is a type with a `run` that overwrites `sums`. After the first step has started, while
// the tensor cores work, it calls `meanwhile` with the number of steps yet to start. That returns
// the number at which it must be called again; the loop may call it sooner, and calls it at 0. It
// also gets a function that lets the started steps end and frees their stages, for before a wait.
#pragma once

#include "hopper/scale_source.hpp"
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
  int stage_bytes;
  int trim;      // the columns by which the tile is narrower than compiled
  int warp = 0;  // among the consumers
  int scale_shift = 0;
};

template <class Tile>
__device__ __forceinline__ StageOperands stage_operands(uint32_t stages, int warpgroup,
                                                        const TileLoad& a, const TileLoad& b,
                                                        int stage_bytes = Tile::stage_bytes,
                                                        int trim = 0) {
  return {stages + warpgroup * warpgroup_rows * row_bytes,
          stages + Tile::a_bytes,
          a.k_major != 0,
          b.k_major != 0,
          stage_bytes,
          trim};
}

/// Calls `use` with the layouts as constants, as wgmma needs them. One kernel that branches
/// compiles far sooner than a kernel for each.
template <class In, class Use>
__device__ __forceinline__ void with_layouts(const StageOperands& at, const Use& use) {
  constexpr std::true_type yes;
  if constexpr (sizeof(In) == 2) {
    constexpr std::false_type no;
    if (!at.a_k_major) return at.b_k_major ? use(no, yes) : use(no, no);
    if (!at.b_k_major) return use(yes, no);
  }
  use(yes, yes);
}

template <class In, bool a_k_major, bool b_k_major, int width, class Sum>
__device__ __forceinline__ void multiply_stage(Sum* sums, uint32_t a, uint32_t b, bool add,
                                               int a_moved = 0, int b_moved = 0) {
#pragma unroll
  for (int i = 0; i < instructions_per_stage; ++i) {
    wgmma<In, a_k_major, b_k_major>(Width<width>{}, sums, descriptor<a_k_major>(a, i, a_moved),
                                    descriptor<b_k_major>(b, i, b_moved), add || i > 0);
  }
}

/// Calls `use` with the tile's Width.
template <int compiled, class Use>
__device__ __forceinline__ void with_width(const StageOperands& at, const Use& use) {
  if (at.trim == 0) return use(Width<compiled>{});
  if (at.trim == width_step) return use(Width<compiled - width_step>{});
  if (at.trim == 2 * width_step) return use(Width<compiled - 2 * width_step>{});
  use(Width<compiled - 3 * width_step>{});
}

/// Calls `use` with the width and both layouts.
template <class In, int compiled, class Use>
__device__ __forceinline__ void with_form(const StageOperands& at, const Use& use) {
  with_layouts<In>(at, [&](auto a_k_major, auto b_k_major) {
    with_width<compiled>(at, [&](auto width) { use(width, a_k_major, b_k_major); });
  });
}

/// Starts the products of one stage, from its column `first_col` on, as a group. The sums may be
/// those of several warpgroups' rows.
template <class In, int width, bool a_k_major = true, bool b_k_major = true, class Sum, int count>
__device__ __forceinline__ void start_products(Sum (&sums)[count], const StageOperands& at,
                                               int stage, bool add, int first_col = 0) {
  constexpr int slab_sums = round_up(width, 64) / 2;
  const int moved = stage * (at.stage_bytes >> 4);
  wgmma_begin();
#pragma unroll
  for (int slab = 0; slab < ceil_div(count, slab_sums); ++slab) {
    multiply_stage<In, a_k_major, b_k_major, width>(sums + slab * slab_sums, at.a, at.b, add,
                                                    moved + slab * warpgroup_rows * row_bytes / 16,
                                                    moved + first_col * row_bytes / 16);
  }
  wgmma_commit();
}

__device__ __forceinline__ uint2 load_shared_pair(uint32_t offset) {
  uint2 pair{};
  asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];"
               : "=r"(pair.x), "=r"(pair.y)
               : "r"(offset)
               : "memory");
  return pair;
}

template <int count>
__device__ __forceinline__ void clear(float (&sums)[count]) {
#pragma unroll
  for (float& sum : sums) sum = 0;
}

/// What the loops have in common unless they say otherwise.
struct LoopTraits {
  /// A loop may depend on the kernel's parameters.
  template <class Params>
  __device__ explicit LoopTraits(const Params& /*p*/) {}

  static __device__ constexpr int stages_per_step() { return 1; }
  /// If not 0, A is only in so many of a step's stages.
  static __device__ constexpr int stages_of_a() { return 0; }
  /// Before the steps of a warp's sums that start at `first`.
  template <class Tile>
  static __device__ void begin(BoxOrigin /*first*/, int /*group*/) {}
  /// Undoes any scaling of the operands, in a warp's sums that start at `first`.
  template <class Sums>
  static __device__ void unscale(Sums& /*sums*/, BoxOrigin /*first*/) {}

  /// Whether a thread's two rows are neighbours, not 8 apart as wgmma has them.
  static constexpr bool paired_rows = false;
  /// Whether it is for operands that were scanned.
  static constexpr bool follows_scan = false;
  static constexpr ScaleUse scale_use = ScaleUse::none;
  /// Whether it sums FP8 products in the tensor cores throughout.
  static constexpr bool fast_accum = false;
  static constexpr bool grouped = false;
  /// Whether its inputs have 16 bits, and are of another type.
  template <class Out>
  static constexpr bool converts_to = false;
  /// Whether it gains by a Stagger.
  static constexpr bool staggers = true;
  /// Whether a lone warpgroup keeps the tensor cores busy, with the sums of any number of rows.
  static constexpr bool pingpongs = false;
  /// Whether its `drain` frees every stage, without which only a last tile gains by one.
  static constexpr bool drains = false;
  /// Whether it leaves registers in which the last tile's outputs can wait.
  template <class Tile>
  static constexpr bool can_hold = true;
  /// Whether the left half of the sums is final by the time that `meanwhile` gets 0.
  template <class Tile>
  static constexpr bool ends_by_halves = false;
};

/// All of K is summed in the tensor cores, and one step's instructions are always in flight.
template <class In>
struct DirectLoop : LoopTraits {
  using LoopTraits::LoopTraits;

  static constexpr bool drains = true;
  /// In 8 bits, the smaller tiles lose more than the schedule gains.
  static constexpr bool pingpongs = sizeof(In) == 2;
  static constexpr bool fast_accum = std::is_same_v<In, E4m3>;
  template <class Out>
  static constexpr bool converts_to = sizeof(In) == 2 && !std::is_same_v<In, Out>;

  template <class Tile, class Sums, class Meanwhile>
  static __device__ __forceinline__ void run(Sums& sums, StageRing& ring, const StageOperands& at,
                                             int steps, const Meanwhile& meanwhile) {
    int previous = -1;
    int pause = steps - 1;
    bool add = false;
    // A loop that could be skipped would make ptxas serialize the wgmma.
#pragma unroll 1
    do {
      with_form<In, Tile::n>(at, [&](auto width, auto a_k_major, auto b_k_major) {
#pragma unroll 1
        do {
          const int stage = ring.take();
          start_products<In, decltype(width)::value, decltype(a_k_major)::value,
                         decltype(b_k_major)::value>(sums, at, stage, add);
          add = true;
          wgmma_wait<1>();
          ring.release(previous, previous >= 0);
          previous = stage;
        } while (--steps > pause);
      });
      pause = meanwhile(steps, [&] {
        wgmma_wait<0>();
        ring.release(previous);
        previous = -1;
      });
      __syncwarp();
    } while (steps > 0);
    wgmma_wait<0>();
    pin(sums);
    ring.release(previous);
  }
};

}  // namespace gemm::hopper
