// Kernels as people write them. Each is registered for the host and for the GPU, and both with the
// declaration that it needs and, under "bare_<name>", without it.
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "gemm/launcher.hpp"

namespace {

using gemm::Launcher;
using gemm::Operands;
using gemm::Problem;

struct View {
  const float* data;
  int64_t row_step, col_step;

  __host__ __device__ float& at(int64_t row, int64_t col) const {
    return const_cast<float*>(data)[row * row_step + col * col_step];
  }
};

struct Product {
  int64_t m, n, k;
  View a, b, c;
  float alpha = 1, beta = 0;
  bool always_reads_c = false;

  __host__ __device__ void compute(int64_t index) const {
    float sum = 0;
    for (int64_t i = 0; i < k; ++i) sum += a.at(index / n, i) * b.at(i, index % n);
    float& result = c.at(index / n, index % n);
    result = beta != 0 || always_reads_c ? alpha * sum + beta * result : alpha * sum;
  }
};

__global__ void multiply(Product product) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < product.m * product.n) product.compute(index);
}

template <bool on_gpu>
struct Kernels {
  static void run(const Product& p, [[maybe_unused]] cudaStream_t stream = nullptr) {
    if (p.m * p.n == 0) return;
    if constexpr (on_gpu) {
      multiply<<<(p.m * p.n + 255) / 256, 256, 0, stream>>>(p);
    } else {
      for (int64_t index = 0; index < p.m * p.n; ++index) p.compute(index);
    }
  }

  static void textbook(int m, int n, int k, float alpha, const float* a, const float* b, float beta,
                       float* c) {
    run({m, n, k, {a, k, 1}, {b, n, 1}, {c, n, 1}, alpha, beta, true});
  }

  static void no_scalars(const float* a, const float* b, float* c, int m, int n, int k,
                         cudaStream_t stream) {
    run({m, n, k, {a, k, 1}, {b, n, 1}, {c, n, 1}}, stream);
  }

  static void adds(int m, int n, int k, const float* a, const float* b, float* c) {
    run({m, n, k, {a, k, 1}, {b, n, 1}, {c, n, 1}, 1, 1});
  }

  /// K is contiguous in both inputs, and C is column-major.
  static void transposed_output(int m, int n, int k, const float* a, const float* b, float* c) {
    run({m, n, k, {a, k, 1}, {b, 1, k}, {c, 1, m}});
  }

  /// It leaves out what does not fill a tile.
  static void whole_tiles(int m, int n, int k, const float* a, const float* b, float* c) {
    run({m / 32 * 32, n / 16 * 16, k / 8 * 8, {a, k, 1}, {b, n, 1}, {c, n, 1}});
  }

  static void waits(int m, int n, int k, const float* a, const float* b, float* c,
                    cudaStream_t stream) {
    no_scalars(a, b, c, m, n, k, stream);
    if (on_gpu) cudaStreamSynchronize(stream);
  }

  /// Only when the size changes, as one that resizes a buffer does.
  static void waits_once(int m, int n, int k, const float* a, const float* b, float* c,
                         cudaStream_t stream) {
    static std::array<int, 3> last;
    const std::array size = {m, n, k};
    if (std::exchange(last, size) != size) cudaStreamSynchronize(stream);
    no_scalars(a, b, c, m, n, k, stream);
  }

  /// It ends the process if a call fails, as one does while a graph is being captured.
  static void exits_on_errors(int m, int n, int k, const float* a, const float* b, float* c,
                              cudaStream_t stream) {
    if (on_gpu && cudaStreamQuery(stream) == cudaErrorStreamCaptureUnsupported) std::_Exit(1);
    no_scalars(a, b, c, m, n, k, stream);
  }

  /// Keeps the addresses, as a TMA map does, and a copy of B.
  struct Weights {
    Operands kept;
    int64_t elements = 0;

    void pack(const Problem& p, const Operands& o) {
      void* copy = const_cast<void*>(kept.b);
      const size_t bytes = p.k * p.n * sizeof(float);
      if (on_gpu) {
        cudaFree(copy);
        gemm::check_cuda(cudaMalloc(&copy, bytes), "packing B");
        gemm::check_cuda(cudaMemcpy(copy, o.b, bytes, cudaMemcpyDefault), "packing B");
      } else {
        std::free(copy);
        copy = std::memcpy(std::malloc(bytes), o.b, bytes);
      }
      kept = {o.a, copy, o.c};
      elements = p.k * p.n;
    }
  };

  static Launcher packed(const std::string& name, bool declared) {
    const auto weights = std::make_shared<Weights>();
    Launcher launcher(name, gemm::Types::f32,
                      [=](const Problem& p, const Operands& o, cudaStream_t) {
                        if (weights->elements != p.k * p.n) weights->pack(p, o);
                        const Operands& kept = weights->kept;
                        run({p.m,
                             p.n,
                             p.k,
                             {static_cast<const float*>(kept.a), p.k, 1},
                             {static_cast<const float*>(kept.b), p.n, 1},
                             {static_cast<float*>(kept.c), p.n, 1},
                             o.alpha,
                             o.beta});
                      });
    if (declared)
      launcher.prepare([=](const Problem& p, const Operands& o) { weights->pack(p, o); });
    return launcher.default_stream();
  }

  static void add(Launcher launcher, double most_flops = on_gpu ? 1e9 : 1e6) {
    launcher.only_if([=](const Problem& p) { return p.flops() <= most_flops; },
                     "it is too slow for that");
    if (!on_gpu) launcher.architectures(gemm::Architectures::host());
    const gemm::Registration registration(launcher);
  }

  Kernels() {
    const std::string on = on_gpu ? "gpu_" : "host_", bare = on + "bare_";
    const gemm::Types f32 = gemm::Types::f32;
    const auto ignores_scalars = [](const Problem& p, const Operands& o, cudaStream_t stream) {
      no_scalars(static_cast<const float*>(o.a), static_cast<const float*>(o.b),
                 static_cast<float*>(o.c), static_cast<int>(p.m), static_cast<int>(p.n),
                 static_cast<int>(p.k), stream);
    };
    add(Launcher(on + "textbook", f32, textbook).reads_c());
    add(Launcher(bare + "textbook", f32, textbook));
    add(Launcher(on + "no_scalars", f32, no_scalars));
    add(Launcher(bare + "no_scalars", f32, ignores_scalars));
    add(Launcher(on + "adds", f32, adds).accumulates());
    add(Launcher(bare + "adds", f32, adds));
    add(Launcher(on + "transposed_output", f32, transposed_output)
            .column_major()
            .transposes({"tn"}));
    add(Launcher(bare + "transposed_output", f32, transposed_output));
    add(packed(on + "packed", true));
    add(packed(bare + "packed", false));
    add(Launcher(on + "whole_tiles", f32, whole_tiles).multiples(32, 16, 8));
    add(Launcher(bare + "whole_tiles", f32, whole_tiles), 3e8);
    // A host is too slow for 2048 cubed.
    add(Launcher(on + "large_tiles", f32, whole_tiles)
            .multiples(2048, on_gpu ? 2048 : 16, on_gpu ? 2048 : 8),
        on_gpu ? 4e10 : 2e6);
    if (!on_gpu) return;
    add(Launcher(on + "waits", f32, waits));
    add(Launcher(on + "waits_once", f32, waits_once));
    add(Launcher(on + "exits_on_errors", f32, exits_on_errors));
    add(Launcher(bare + "stream", f32, [](const Problem& p, const Operands& o, cudaStream_t) {
          textbook(static_cast<int>(p.m), static_cast<int>(p.n), static_cast<int>(p.k), o.alpha,
                   static_cast<const float*>(o.a), static_cast<const float*>(o.b), o.beta,
                   static_cast<float*>(o.c));
        }).reads_c());
  }
};

const Kernels<false> for_the_host;
const Kernels<true> for_the_gpu;

}  // namespace
