// Tensor cores through the portable WMMA API: a warp multiplies whole 16 x 16 fragments, read
// from padded shared memory. Limited by the wait for global loads, which nothing overlaps.
#include <mma.h>

#include "tensor/plain_launch.cuh"
#include "tensor/tile_writer.cuh"

namespace gemm::tensor {
namespace {

namespace api = nvcuda::wmma;

template <class Use, class In>
using Operand = api::fragment<Use, 16, 16, 16, In, api::row_major>;
using Sums = api::fragment<api::accumulator, 16, 16, 16, float>;

template <class Layout, class Use, class In>
__device__ __forceinline__ void load_fragment(Operand<Use, In>& fragment, const unsigned char* tile,
                                              uint32_t row, uint32_t col) {
  const unsigned char* corner = tile + Layout::offset(row, col / Layout::chunk_elements);
  api::load_matrix_sync(fragment, reinterpret_cast<const In*>(corner), Layout::pitch / sizeof(In));
}

template <class In, class Tile, class Loader, int rows, int cols>
__device__ __forceinline__ void add_step(Sums (&sums)[rows][cols]) {
  using Place = WarpPlace<Tile>;
#pragma unroll
  for (int k = 0; k < Loader::k; k += 16) {
    Operand<api::matrix_b, In> b[cols];
#pragma unroll
    for (int j = 0; j < cols; ++j) {
      load_fragment<typename Loader::B>(b[j], block_memory() + Loader::A::bytes, k,
                                        Place::col() + 16 * j);
    }
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      Operand<api::matrix_a, In> a;
      load_fragment<typename Loader::A>(a, block_memory(), Place::row() + 16 * i, k);
#pragma unroll
      for (int j = 0; j < cols; ++j) api::mma_sync(sums[i][j], a, b[j], sums[i][j]);
    }
  }
}

template <Types types, class Tile>
__global__ void __launch_bounds__(Tile::threads) wmma(MmaArgs<types, int64_t> args) {
  using Loader = OperandLoader<types, Tile, false, false, int64_t, Padded>;
  using Place = WarpPlace<Tile>;
  constexpr int rows = Tile::warp_m / 16;
  constexpr int cols = Tile::warp_n / 16;
  static_assert(Loader::A::bytes + Loader::B::bytes <= Tile::m * Tile::sums_pitch * 4,
                "the padded operands must fit in the memory that the sums take later");

  const BlockWork<int64_t> work = plain_work<Tile>(args);
  Loader loader(args, work);
  Sums sums[rows][cols];
#pragma unroll
  for (int i = 0; i < rows * cols; ++i) api::fill_fragment(sums[i / cols][i % cols], 0);

  for (int64_t k_left = args.k; k_left > 0; k_left -= Loader::k) {
    loader.template load_step<Copy::through_registers>(shared_address(block_memory()), k_left);
    __syncthreads();
    add_step<typename Elements<types>::In, Tile, Loader>(sums);
    __syncthreads();
  }

  float* plane = reinterpret_cast<float*>(block_memory());
  float* corner = plane + Place::row() * Tile::sums_pitch + Place::col();
#pragma unroll
  for (int i = 0; i < rows * cols; ++i) {
    api::store_matrix_sync(corner + 16 * (i / cols * Tile::sums_pitch + i % cols),
                           sums[i / cols][i % cols], Tile::sums_pitch, api::mem_row_major);
  }
  __syncthreads();
  TileWriter<Tile, typename Elements<types>::Out>(args, work).write(plane);
}

using Shape = Tile<128, 128, 64, 2, 2, 1, 1>;

template <Types types>
Kernel describe() {
  return plain_kernel<types>("wmma", 1, Shape::shape, wmma<types, Shape>);
}

const Registration f16(describe<Types::f16>());
const Registration bf16(describe<Types::bf16>());
const Registration f16_f32(describe<Types::f16_f32>());

}  // namespace
}  // namespace gemm::tensor
