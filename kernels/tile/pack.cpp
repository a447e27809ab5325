// Offers the tile kernels of matmul.cu, which another nvcc has compiled.
#include <algorithm>
#include <string>

#include "device/math.hpp"
#include "gemm/kernel.hpp"
#include "tile/shapes.hpp"

extern "C" const unsigned long long gemm_tile_cubin[];

namespace gemm::tile {
namespace {

struct Shape {
  int m, n, k, blocks;

  std::string name() const {
    return std::to_string(m) + 'x' + std::to_string(n) + 'x' + std::to_string(k) + "_blocks" +
           std::to_string(blocks);
  }
  int64_t tiles(const Problem& p) const { return ceil_div(p.m, m) * ceil_div(p.n, n); }
};

#define GEMM_SHAPE(...) {__VA_ARGS__},
constexpr Shape shapes[] = {GEMM_TILE_SHAPES(GEMM_SHAPE)};

const void* find_kernel(const std::string& name) {
  static const cudaLibrary_t library = [] {
    cudaLibrary_t loaded = nullptr;
    check_cuda(
        cudaLibraryLoadData(&loaded, gemm_tile_cubin, nullptr, nullptr, 0, nullptr, nullptr, 0),
        "loading the tile kernels");
    return loaded;
  }();
  cudaKernel_t kernel = nullptr;
  check_cuda(cudaLibraryGetKernel(&kernel, library, name.c_str()), "finding a tile kernel");
  return kernel;
}

/// A tile kernel is launched with one thread, whatever its compiler chose.
template <class... Values>
void launch(const void* kernel, int64_t blocks, cudaStream_t stream, Values... values) {
  void* arguments[] = {static_cast<void*>(&values)...};
  check_cuda(
      cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(blocks)), dim3(1), arguments, 0, stream),
      "launching a tile kernel");
}

Plan plan(const Shape& shape, const Problem& p) {
  const void* kernel = find_kernel("tile_" + transposes_of(p) + '_' + shape.name());
  const auto run = [=](const Operands& o, const Queue& queue) {
    const auto narrow = [](int64_t size) { return static_cast<int>(size); };
    launch(kernel, shape.tiles(p), queue.stream, narrow(p.m), narrow(p.n), narrow(p.k), o.alpha,
           o.a, narrow(p.lda), o.b, narrow(p.ldb), o.beta, o.c, narrow(p.ldc));
  };
  return {run, {kernel}};
}

/// The time in which the busiest SM receives its operands.
double estimate_us(const Shape& shape, const Problem& p, const Device& device) {
  constexpr double bytes_per_cycle = 64;
  const int64_t lines = ceil_div(shape.tiles(p), device.sm_count) * (shape.m + shape.n);
  const int64_t line_bytes = round_up(p.k, shape.k) * size_of(Element::f16);
  return static_cast<double>(lines * line_bytes) / (bytes_per_cycle * device.clock_ghz * 1e3);
}

Offer offer(const Problem& p, const Device& device) {
  if (p.trans_a) return decline("it does not take the transposes " + transposes_of(p));
  if (!p.a().rows_aligned(16) || !p.b().rows_aligned(16) || !p.c().rows_aligned(16)) {
    return decline("every row must be aligned to 16 bytes");
  }
  // The compiler's masked store writes whole 16-byte pieces, and so past the end of any other row.
  if (p.n % 4 != 0) return decline("N must be a multiple of 4");
  if (std::max({p.a().span(), p.b().span(), p.c().span(), p.lda, p.ldb, p.ldc}) > 1 << 30) {
    return decline("it takes matrices of up to 2^30 elements");
  }
  Offer all;
  for (const Shape& shape : shapes) {
    all.candidates.push_back(
        {shape.name(), estimate_us(shape, p, device), 0, [=] { return plan(shape, p); }});
  }
  return all;
}

const Registration registration({{"cuda_tile", Types::f16_f32, Architectures::hopper()}, offer});

}  // namespace
}  // namespace gemm::tile
