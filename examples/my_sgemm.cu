// A kernel as you might already have it, and the lines that make it a pack: gemm_try my_sgemm.cu
#include <gemm/launcher.hpp>

constexpr int tile = 32;

__global__ void my_kernel(int N, int K, float alpha, const float* A, const float* B, float beta,
                          float* C) {
  __shared__ float a[tile][tile], b[tile][tile];
  const size_t row = blockIdx.y * tile + threadIdx.y, col = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (size_t first = 0; first < static_cast<size_t>(K); first += tile) {
    a[threadIdx.y][threadIdx.x] = A[row * K + first + threadIdx.x];
    b[threadIdx.y][threadIdx.x] = B[(first + threadIdx.y) * N + col];
    __syncthreads();
    for (int i = 0; i < tile; ++i) sum += a[threadIdx.y][i] * b[i][threadIdx.x];
    __syncthreads();
  }
  // With beta = 0, C may hold anything, NaN included, so it must not be read.
  C[row * N + col] = beta == 0 ? alpha * sum : alpha * sum + beta * C[row * N + col];
}

void my_sgemm(int M, int N, int K, float alpha, const float* A, const float* B, float beta,
              float* C) {
  my_kernel<<<dim3(N / tile, M / tile), dim3(tile, tile)>>>(N, K, alpha, A, B, beta, C);
}

const gemm::Registration registration(
    gemm::Launcher("my_sgemm", gemm::Types::f32, my_sgemm)
        .multiples(tile, tile, tile)
        .only_if([](const gemm::Problem& p) { return p.m / tile <= 65535; },
                 "a grid has at most 65535 rows of blocks")
        .resources_of(my_kernel, tile* tile));
