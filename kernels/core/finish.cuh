// An epilogue as a pass over D, on the host or the GPU, whatever gives it the product.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/activation.hpp"
#include "device/elements.cuh"
#include "device/launch.cuh"

namespace gemm {

/// A batch of matrices. Without data, it reads as zeros.
template <class T>
struct Strided {
  T* data = nullptr;
  int64_t ld = 0, stride = 0;

  GEMM_HOST_DEVICE T* at(int64_t batch, int64_t row, int64_t col) const {
    return data + batch * stride + row * ld + col;
  }

  template <int width>
  GEMM_HOST_DEVICE void add_to(float (&sums)[width], float factor, int64_t batch, int64_t row,
                               int64_t col) const {
    if (data == nullptr) return;
    using Stored = Vector<std::remove_const_t<T>, width>;
    const Stored stored = *reinterpret_cast<const Stored*>(at(batch, row, col));
    for (int i = 0; i < width; ++i) sums[i] += factor * static_cast<float>(stored.values[i]);
  }
};

/// Writes D in runs of `width` elements, which the rows of every operand must be aligned to.
/// `Product` has Strided's `add_to`.
template <class Out, int width, class Product>
class Finish {
 public:
  /// `p` is row-major. The product is multiplied by `o.alpha`.
  Finish(const Problem& p, const Operands& o, const Product& product)
      : product_(product),
        c_{o.beta != 0 ? static_cast<const Out*>(o.c) : nullptr, p.ldc, p.stride_c},
        d_{static_cast<Out*>(p.has_d() ? o.d : o.c), p.d().ld, p.d().stride},
        bias_{facts_of(p.epilogue).has_bias ? static_cast<const Out*>(o.bias) : nullptr},
        alpha_(o.alpha),
        beta_(o.beta),
        rows_(p.d().rows),
        row_runs_(p.d().cols / width),
        runs_(p.batch * rows_ * row_runs_),
        epilogue_(p.epilogue),
        gated_(facts_of(p.epilogue).gated),
        on_rows_(p.epilogue_on_rows) {}

  GEMM_HOST_DEVICE int64_t runs() const { return runs_; }

  GEMM_HOST_DEVICE void operator()(int64_t run) const {
    const int64_t line = run / row_runs_, batch = line < rows_ ? 0 : line / rows_;
    const int64_t row = line - batch * rows_, col = (run - line * row_runs_) * width;
    float x[width] = {}, next[width] = {};
    if (!gated_) {
      gather(x, batch, row, col);
    } else if (on_rows_) {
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
    activate_each(epilogue_, x, next);
    Vector<Out, width> result;
    for (int i = 0; i < width; ++i) result.values[i] = static_cast<Out>(x[i]);
    store(d_.at(batch, row, col), result);
  }

 private:
  /// nvcc would split a plain assignment of a vector into four or eight stores.
  GEMM_HOST_DEVICE static void store(Out* to, const Vector<Out, width>& run) {
    if constexpr (width == 1) {
      *to = run.values[0];
    } else {
#ifdef __CUDA_ARCH__
      uint4 bits;
      static_assert(sizeof bits == sizeof run);
      memcpy(&bits, &run, sizeof bits);
      asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(bits.x), "r"(bits.y),
                   "r"(bits.z), "r"(bits.w)
                   : "memory");
#else
      std::copy_n(run.values, width, to);
#endif
    }
  }

  /// A run of R, with its bias.
  GEMM_HOST_DEVICE void gather(float (&sums)[width], int64_t batch, int64_t row,
                               int64_t col) const {
    product_.add_to(sums, alpha_, batch, row, col);
    c_.add_to(sums, beta_, batch, row, col);
    if (!on_rows_) return bias_.add_to(sums, 1, 0, 0, col);
    float of_row[1] = {};
    bias_.add_to(of_row, 1, 0, 0, row);
    for (float& sum : sums) sum += of_row[0];
  }

  Product product_;
  Strided<const Out> c_;
  Strided<Out> d_;
  Strided<const Out> bias_;
  float alpha_, beta_;
  int64_t rows_, row_runs_, runs_;
  Epilogue epilogue_;
  bool gated_, on_rows_;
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
