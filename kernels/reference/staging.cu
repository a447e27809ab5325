#include "reference/staging.hpp"

#include <algorithm>

#include "device/launch.cuh"
#include "device/math.hpp"

namespace gemm::reference {
namespace {

constexpr int threads = 256;

template <class T>
struct Chunk {
  static constexpr size_t most = 4096 / sizeof(T);

  T items[most];
  unsigned count;
};

/// Calls `use` with each chunk, and the number of items before it.
template <class T, class Use>
void in_chunks(const std::vector<T>& items, const Use& use) {
  for (size_t first = 0; first < items.size(); first += Chunk<T>::most) {
    Chunk<T> chunk{{}, static_cast<unsigned>(std::min(Chunk<T>::most, items.size() - first))};
    std::copy_n(items.data() + first, chunk.count, chunk.items);
    use(chunk, first);
  }
}

__global__ void copy_pointers(const __grid_constant__ Chunk<const void*> chunk,
                              const void** target) {
  const unsigned index = blockIdx.x * warp_threads + threadIdx.x;
  if (index < chunk.count) target[index] = chunk.items[index];
}

/// A block for each window, and each of a few blocks of K.
__global__ void copy_scales(const __grid_constant__ Chunk<ScaleWindow> chunk, const float* scales,
                            ScaleGrid grid, float* target) {
  const ScaleWindow& window = chunk.items[blockIdx.x];
  for (int64_t block = blockIdx.y; block < grid.depth; block += gridDim.y) {
    for (int64_t row = threadIdx.x; row < window.rows; row += threads) {
      target[window.place + block * window.rows + row] =
          scales[grid.offset(0, window.first_row + row, block * scale_block)];
    }
  }
}

}  // namespace

void put_pointers(const std::vector<const void*>& pointers, void* target, cudaStream_t stream) {
  in_chunks(pointers, [&](const auto& chunk, size_t before) {
    launch(copy_pointers, {dim3(ceil_div(chunk.count, warp_threads)), warp_threads}, stream, chunk,
           static_cast<const void**>(target) + before);
  });
}

void gather_scales(const std::vector<ScaleWindow>& windows, const float* scales,
                   const ScaleGrid& grid, float* target, cudaStream_t stream) {
  const auto depth = static_cast<unsigned>(std::min<int64_t>(grid.depth, 64));
  in_chunks(windows, [&](const auto& chunk, size_t /*before*/) {
    launch(copy_scales, {dim3(chunk.count, depth), threads}, stream, chunk, scales, grid, target);
  });
}

}  // namespace gemm::reference
