// Adds beta times an aligned C to a warp's sums. While the tensor cores work on the tile, TMA
// brings C into the staging buffers, two chunks at a time. All at once, the blocks would keep
// memory busy for microseconds, and their operands would have to wait.
#pragma once

#include "hopper/pairs.cuh"
#include "hopper/staging_buffer.cuh"

namespace gemm::hopper {

/// If it `has_registers`, the first two chunks wait in those, and make room for the rest.
template <class Tile, bool has_registers, class Out>
class OldValues {
 public:
  using Registers = uint32_t[Tile::n / 4];

  /// `arrived` is the warp's own barrier, uninitialized.
  __device__ OldValues(const CUtensorMap& map, const StagingBuffer<Out>& buffer, Barrier arrived)
      : map_(map), buffer_(buffer), arrived_(arrived) {}

  __device__ void init() const {
    if (elect_one()) {
      arrived_.init(1);
      fence_barrier_init();
    }
    __syncwarp();
  }

  /// `first` is the warp's first box of the tile. With few `steps` there is no time to lose, so if
  /// the buffers are `idle`, it uses them at once.
  __device__ void begin(BoxOrigin first, int steps, bool idle) {
    rounds_left_ = rounds;
    if (steps >= chunks + rounds * steps_per_round) return;
    if (idle) {
      --rounds_left_;
      ask<0>(first);
    }
    prefetch(first, idle ? 2 : 0);
  }

  /// The number of steps left at which advance() is due; 0 if it has nothing to do.
  __device__ int due() const { return rounds_left_ * steps_per_round; }

  /// Neither the staging buffers nor `registers` may hold outputs.
  __device__ __forceinline__ void advance(BoxOrigin first, Registers& registers) {
    if (rounds_left_-- == rounds) {
      ask<0>(first);
      if constexpr (!has_registers) prefetch(first, 2);
    } else if constexpr (rounds > 1) {
      read<0>(registers);
      ask<2>(first);
    }
  }

  /// After the last advance().
  __device__ __forceinline__ void add_to(typename Tile::Sums& sums, float beta, BoxOrigin first,
                                         Registers& registers) {
    if constexpr (rounds == 1) read<0>(registers);
    if constexpr (rounds == 1 && chunks > 2) ask<2>(first);
    add<0>(sums, beta, registers);
    if constexpr (chunks > 2) {
      read<2>(registers);
      add<2>(sums, beta, registers);
    }
  }

  /// For the round that is under way.
  __device__ void wait() const { arrived_.wait(parity_); }

 private:
  static constexpr int chunks = Tile::n / chunk_cols;
  static constexpr int rounds = has_registers && chunks > 2 ? 2 : 1;
  /// About three microseconds.
  static constexpr int steps_per_round = 5 * 128 * 256 / (Tile::m * Tile::n);
  static __device__ constexpr int end_of(int chunk) {
    return chunk + 2 < chunks ? chunk + 2 : chunks;
  }

  __device__ void prefetch(BoxOrigin first, int from_chunk) const {
#pragma unroll
    for (int chunk = 0; chunk < chunks; ++chunk) {
      if (chunk >= from_chunk && elect_one())
        tma_prefetch(map_, buffer_.box_of(first, chunk * chunk_cols));
    }
    __syncwarp();
  }

  template <int from>
  __device__ __forceinline__ void ask(BoxOrigin first) const {
    wait_for_store_reads<0>();
    // Beside wgmma, an ldmatrix can wait so long for shared memory that TMA would overtake it.
    if constexpr (from > 0) fence_async_proxy();
    buffer_.sync();
    if (elect_one()) arrived_.arrive_expecting((end_of(from) - from) * staging_buffer_bytes);
#pragma unroll
    for (int chunk = from; chunk < end_of(from); ++chunk) {
      if (elect_one()) {
        tma_load(buffer_.numbered(chunk % 2).address(), map_,
                 buffer_.box_of(first, chunk * chunk_cols), arrived_);
      }
    }
    __syncwarp();
  }

  template <int from>
  __device__ __forceinline__ void read(Registers& registers) {
    wait();
    parity_ ^= 1;
    buffer_.sync();
#pragma unroll
    for (int chunk = from; chunk < end_of(from); ++chunk)
      buffer_.numbered(chunk % 2).read_chunk(registers + chunk * chunk_cols / 4);
  }

  template <int from>
  static __device__ __forceinline__ void add(typename Tile::Sums& sums, float beta,
                                             const Registers& registers) {
#pragma unroll
    for (int i = from * chunk_cols / 2; i < end_of(from) * chunk_cols / 2; ++i)
      sums[i] = fmaf(beta, unpack<Out>(registers[i / 2], i % 2), sums[i]);
  }

  const CUtensorMap& map_;
  StagingBuffer<Out> buffer_;
  Barrier arrived_;
  uint32_t parity_ = 0;
  int rounds_left_ = 0;
};

}  // namespace gemm::hopper
