// What the blocks of every kernel for quantized weights are given, and how they end a piece: the
// slices add up their sums, and hand them to the block that stores the tile, or store it.
#pragma once

#include "device/barrier.cuh"
#include "device/group_scan.cuh"
#include "weights/store.cuh"
#include "weights/tiling.hpp"

namespace gemm::weights {

/// In place of a strip past the last, a block multiplies whatever its stage holds, and stores
/// nothing of that.
struct Job {
  const uint8_t* cells;
  int matrix_strips;  // 0 if a batch shares its weights
  int strips, strip_cells;
  CellFormat format;
  int cell_bytes;
  Tiling tiling;
  GroupEnds groups;  // whose rows are M, with groups or without
  const LineFactor* factors;
  uint64_t* flags;  // one for each block
  float4* handed;   // by the warps of each block's first slice
  Outputs outputs;
};

/// Makes the Job of each of a plan's launches.
class Jobs {
 public:
  Jobs(const Problem& p, const Configuration& config)
      : problem_(p), layout_(p), tiling_(config.tiling), flag_bytes_(config.flag_bytes) {}

  const Layout& layout() const { return layout_; }

  Job job(const Operands& o, void* workspace) const {
    const auto* packed = static_cast<const uint8_t*>(o.packed_weights);
    return {packed,
            layout_.matrices > 1 ? static_cast<int>(layout_.strips) : 0,
            static_cast<int>(layout_.strips),
            static_cast<int>(layout_.cells),
            layout_.cell,
            layout_.cell.bytes(),
            tiling_,
            {o.offsets, static_cast<int>(problem_.groups), static_cast<int>(problem_.m)},
            reinterpret_cast<const LineFactor*>(packed + layout_.factors_at()),
            static_cast<uint64_t*>(workspace),
            reinterpret_cast<float4*>(static_cast<char*>(workspace) + flag_bytes_),
            outputs_of(problem_, o)};
  }

 private:
  Problem problem_;
  Layout layout_;
  Tiling tiling_;
  size_t flag_bytes_;
};

/// A thread among those that multiply, which are the block's first.
template <class In, int width, int warpgroups>
class Multiplier {
 public:
  using Sums = float[width / 2];

  __device__ explicit Multiplier(const Job& job)
      : job_(job),
        slice_(warp_index() / 4 / job.tiling.across),
        place_(warp_index() / 4 - slice_ * job.tiling.across) {}

  /// In a stage.
  __device__ int cell_at() const {
    return job_.tiling.cells_at + (place_ * job_.tiling.deep + slice_) * job_.cell_bytes;
  }
  __device__ int boxes_at() const { return slice_ * cell_boxes * width * box_row_bytes; }

  /// A tile's last step may have no cell for this slice.
  __device__ int own_steps(const Piece& piece) const {
    const int last_cell = (piece.first_step + piece.steps - 1) * job_.tiling.deep + slice_;
    return piece.steps - (last_cell >= job_.strip_cells ? 1 : 0);
  }

  /// Fetches what finish() would wait for.
  __device__ void prepare(const Piece& piece) const {
    const int line = line_of(piece, static_cast<int>(threadIdx.x % cell_threads));
    if (slice_ != 0 || line >= job_.outputs.lines) return;
    asm volatile("prefetch.global.L1 [%0];" ::"l"(factors_of(piece, line)));
    if (job_.outputs.in_pairs && job_.outputs.bias != nullptr)
      asm volatile(
          "prefetch.global.L1 [%0];" ::"l"(static_cast<const In*>(job_.outputs.bias) + line));
  }

  __device__ __forceinline__ void finish(const Piece& piece, Sums& sums, uint8_t* shared) const {
    const int lane = fresh_lane_index(), thread = warp_index() % 4 * warp_threads + lane;
    if (job_.tiling.deep > 1)
      add_slices(sums, reinterpret_cast<float4*>(shared + job_.tiling.sums_at) + thread);
    if (slice_ != 0) return;
    const int slot = static_cast<int>(blockIdx.x) * 4 * job_.tiling.across + warp_index();
    if (__any_sync(~0U, piece.first_step != 0) != 0) return hand_over(sums, slot, lane);
    const int helpers = __shfl_sync(~0U, piece.helpers, 0);
    if (helpers != 0) take_over(sums, slot, helpers, lane);
    const int row = piece.first_row + lane % 4 * 2, line = line_of(piece, thread);
    store<In>(job_.outputs, {piece.matrix, row, piece.end_row - row, line}, factors_of(piece, line),
              sums);
  }

 private:
  static constexpr int vectors = width / 8;
  static constexpr int slices_barrier = 1, first_slice_barrier = 2;
  /// A raised flag. Whoever reads it lowers it, and the workspace is otherwise not cleared.
  static constexpr uint64_t raised = 0xffe1'9d37'ffc6'a4b5;

  __device__ int line_of(const Piece& piece, int thread) const {
    return (piece.column * job_.tiling.across + place_) * strip_lines + first_line(thread);
  }

  __device__ const LineFactor* factors_of(const Piece& piece, int line) const {
    return job_.factors + int64_t{piece.matrix} * job_.matrix_strips * strip_lines + line;
  }

  static __device__ __forceinline__ float4 vector_of(const Sums& sums, int i) {
    return {sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]};
  }

  static __device__ __forceinline__ void add(Sums& sums, int i, float4 more) {
    sums[4 * i] += more.x;
    sums[4 * i + 1] += more.y;
    sums[4 * i + 2] += more.z;
    sums[4 * i + 3] += more.w;
  }

  __device__ __forceinline__ void add_slices(Sums& sums, float4* own) const {
    const auto of_slice = [&](int slice) {
      return own + ((slice - 1) * job_.tiling.across + place_) * vectors * cell_threads;
    };
    wait_at<warpgroups * cell_threads>(slices_barrier);
    if (slice_ != 0) {
#pragma unroll
      for (int i = 0; i < vectors; ++i) of_slice(slice_)[i * cell_threads] = vector_of(sums, i);
    }
    wait_at<warpgroups * cell_threads>(slices_barrier);
#pragma unroll 1
    for (int slice = 1; slice_ == 0 && slice < job_.tiling.deep; ++slice) {
#pragma unroll
      for (int i = 0; i < vectors; ++i) add(sums, i, of_slice(slice)[i * cell_threads]);
    }
  }

  /// The first slice's warps.
  __device__ void meet() const {
    asm volatile("barrier.sync %0, %1;" ::"n"(first_slice_barrier),
                 "r"(job_.tiling.across * cell_threads)
                 : "memory");
  }

  __device__ float4* handed(int slot, int lane) const {
    return job_.handed + slot * vectors * warp_threads + lane;
  }

  __device__ __forceinline__ void hand_over(const Sums& sums, int slot, int lane) const {
#pragma unroll
    for (int i = 0; i < vectors; ++i) handed(slot, lane)[i * warp_threads] = vector_of(sums, i);
    // An SM runs its warps' fences one after the other, so one thread's serves them all.
    meet();
    if (threadIdx.x == 0)
      asm volatile("st.release.gpu.global.b64 [%0], %1;" ::"l"(job_.flags + blockIdx.x), "n"(raised)
                   : "memory");
  }

  /// The helpers are the workers below this one in the grid. They are added in a fixed order.
  __device__ __forceinline__ void take_over(Sums& sums, int slot, int helpers, int lane) const {
    const int cluster = job_.tiling.cluster, apart = 4 * job_.tiling.across * cluster;
#pragma unroll 1
    for (int first = 1; warp_index() == 0 && first <= helpers; first += warp_threads) {
      uint64_t* const flag = job_.flags + (blockIdx.x - min(first + lane, helpers) * cluster);
      uint64_t seen = 0;
      // A loop that lanes left one by one would cost the main loop its uniform registers.
      while (__any_sync(~0U, seen != raised) != 0)
        asm volatile("ld.acquire.gpu.global.b64 %0, [%1];" : "=l"(seen) : "l"(flag) : "memory");
      *flag = 0;
    }
    meet();
    constexpr int together = ceil_div(4, vectors);
#pragma unroll 1
    for (int first = 1; first <= helpers; first += together) {
#pragma unroll
      for (int i = 0; i < together * vectors; ++i) {
        const int helper = first + i / vectors;
        const float4* const source =
            handed(slot - helper * apart, lane) + i % vectors * warp_threads;
        add(sums, i % vectors, helper <= helpers ? __ldcg(source) : float4{});
      }
    }
  }

  const Job& job_;
  int slice_, place_;
};

}  // namespace gemm::weights
