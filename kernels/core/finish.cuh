// An epilogue as a pass over D, on the host or the GPU, whatever gives it the product.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/fusion.cuh"
#include "device/launch.cuh"

namespace gemm {

/// Writes D in runs of `width` elements, which the rows of every operand must be aligned to.
/// `Product` has Strided's `add_to`.
template <class Out, int width, class Product>
class Finish {
 public:
  /// `p` is row-major. The product is multiplied by `o.alpha`.
  Finish(const Problem& p, const Operands& o, const Product& product)
      : product_(product),
        fusion_(make_fusion<Out>(p, o)),
        d_{static_cast<Out*>(p.has_d() ? o.d : o.c), p.d().ld, p.d().stride},
        alpha_(o.alpha),
        beta_(o.beta),
        rows_(p.d().rows),
        row_runs_(p.d().cols / width),
        runs_(p.batch * rows_ * row_runs_) {}

  GEMM_HOST_DEVICE int64_t runs() const { return runs_; }

  GEMM_HOST_DEVICE void operator()(int64_t run) const {
    const int64_t line = run / row_runs_, batch = line < rows_ ? 0 : line / rows_;
    const int64_t row = line - batch * rows_, col = (run - line * row_runs_) * width;
    float x[width] = {}, next[width] = {};
    if (!fusion_.gated) {
      gather(x, batch, row, col);
    } else if (fusion_.on_rows) {
      gather(x, batch, 2 * row, col);
      gather(next, batch, 2 * row + 1, col);
    } else {
      float halves[2][width] = {};
      gather(halves[0], batch, row, 2 * col);
      gather(halves[1], batch, row, 2 * col + width);
      for (int i = 0; i < width; ++i) {
        x[i] = halves[2 * i / width][2 * i % width];
        next[i] = halves[(2 * i + 1) / width][(2 * i + 1) % width];
      }
    }
    activate_each<Out, std::tuple_size_v<decltype(all_epilogues)>>(fusion_.epilogue, x, next);
    store_rounded(d_.at(batch, row, col), x);
  }

 private:
  /// A run of R, with its bias.
  GEMM_HOST_DEVICE void gather(float (&sums)[width], int64_t batch, int64_t row,
                               int64_t col) const {
    product_.add_to(sums, alpha_, batch, row, col);
    fusion_.add_to(sums, beta_, batch, row, col);
  }

  Product product_;
  Fusion<Out> fusion_;
  Strided<Out> d_;
  float alpha_, beta_;
  int64_t rows_, row_runs_, runs_;
};

inline constexpr int finish_threads = 256;

template <class Pass>
__global__ void __launch_bounds__(finish_threads) finish(const __grid_constant__ Pass pass) {
#pragma unroll 1
  for (int64_t run = int64_t{blockIdx.x} * finish_threads + threadIdx.x; run < pass.runs();
       run += int64_t{gridDim.x} * finish_threads) {
    pass(run);
  }
}

template <class Pass>
void run_finish(const Pass& pass, bool on_host, cudaStream_t stream) {
  if (on_host) {
    for (int64_t run = 0; run < pass.runs(); ++run) pass(run);
    return;
  }
  constexpr int64_t most_blocks = 1 << 20;
  const int64_t blocks = std::min(ceil_div(pass.runs(), finish_threads), most_blocks);
  require_room_to_load(address_of(finish<Pass>));
  launch(finish<Pass>, {dim3(static_cast<unsigned>(blocks)), finish_threads}, stream, pass);
}

}  // namespace gemm
