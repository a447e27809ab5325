// A block's part of a product, its warps' places in it, and the operand tiles that it loads.
#pragma once

#include <cstdint>

#include "device/elements.cuh"
#include "gemm/problem.hpp"
#include "tensor/mma.cuh"
#include "tensor/shared_layout.hpp"
#include "tensor/tile_loader.cuh"
#include "tensor/tile_shape.hpp"

namespace gemm::tensor {

/// Like Args, but sizes are of type Index: 32 bits shorten the way to a small kernel's first load.
template <Types types, class IndexType>
struct MmaArgs {
  using In = typename Elements<types>::In;
  using Out = typename Elements<types>::Out;
  using Index = IndexType;

  const In* a;
  const In* b;
  Out* c;
  Index m, n, k, lda, ldb, ldc;
  int64_t stride_a, stride_b, stride_c;
  float alpha, beta;
  Access a_access, b_access;
  bool c_vectors;  // holds_vectors() of C

  static MmaArgs make(const Problem& p, const Operands& o, bool cache_a = false,
                      bool cache_b = false) {
    const auto index = [](int64_t size) { return static_cast<Index>(size); };
    return {static_cast<const In*>(o.a),
            static_cast<const In*>(o.b),
            static_cast<Out*>(o.c),
            index(p.m),
            index(p.n),
            index(p.k),
            index(p.lda),
            index(p.ldb),
            index(p.ldc),
            p.stride_a,
            p.stride_b,
            p.stride_c,
            o.alpha,
            o.beta,
            {p.a().rows_aligned(16), cache_a},
            {p.b().rows_aligned(16), cache_b},
            holds_vectors(p.c())};
  }
};

/// The tile at C[row][col] of one matrix of the batch, summed over `depth` values of K.
template <class Index>
struct BlockWork {
  uint32_t batch;
  Index row, col, first_k, depth;
};

/// How many of the `tile` indices from `first` on lie below `size`.
template <class Index>
__device__ __forceinline__ int existing(Index size, Index first, int tile) {
  return static_cast<int>(min(size - first, static_cast<Index>(tile)));
}

__device__ __forceinline__ unsigned char* block_memory() {
  extern __shared__ __align__(128) unsigned char tensor_block_memory[];
  return tensor_block_memory;
}

/// Where the calling warp works within its block's tile.
template <class Tile>
struct WarpPlace {
  static __device__ uint32_t warp() { return threadIdx.x / 32; }
  static __device__ uint32_t col() { return warp() % Tile::warps_n * Tile::warp_n; }
  static __device__ uint32_t row() { return warp() / Tile::warps_n % Tile::warps_m * Tile::warp_m; }
  static __device__ uint32_t k_part() {
    return Tile::warps_k == 1 ? 0 : warp() / (Tile::warps_m * Tile::warps_n);
  }
};

/// Loads steps of A and B. A stage of shared memory holds A's tile and then B's.
template <Types types, class Tile, bool trans_a, bool trans_b, class Index,
          template <class> class Layout = Swizzled>
class OperandLoader {
 public:
  using A = Layout<OperandTile<sizeof(Stored<types>), Tile::m, Tile::k_bytes, !trans_a>>;
  using B = Layout<OperandTile<sizeof(Stored<types>), Tile::n, Tile::k_bytes, trans_b>>;
  static constexpr int k = A::k;

  __device__ __forceinline__ OperandLoader(const MmaArgs<types, Index>& args,
                                           const BlockWork<Index>& work)
      : a_(args.a + work.batch * args.stride_a, args.lda, args.a_access, work.row,
           existing(args.m, work.row, Tile::m), work.first_k),
        b_(args.b + work.batch * args.stride_b, args.ldb, args.b_access, work.col,
           existing(args.n, work.col, Tile::n), work.first_k) {}

  /// Loads the next step, when `k_left` values of K remain.
  template <Copy copy>
  __device__ __forceinline__ void load_step(uint32_t stage, Index k_left) {
    const int depth = static_cast<int>(min(k_left, static_cast<Index>(k)));
    a_.template load_step<copy>(stage, depth);
    b_.template load_step<copy>(stage + A::bytes, depth);
  }

 private:
  TileLoader<typename Elements<types>::In, A, Tile, Index> a_;
  TileLoader<typename Elements<types>::In, B, Tile, Index> b_;
};

}  // namespace gemm::tensor
