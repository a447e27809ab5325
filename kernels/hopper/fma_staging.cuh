// A finished tile passes through shared memory to warps that do nothing but write C, so
// the FMA warps go on to the next tile at once.
#pragma once

#include "hopper/fma_ring.cuh"
#include "simt/fragments.cuh"

namespace gemm::hopper {

/// One row-major copy of the tile for each slice of k.
template <class Tile>
class StagedTile {
 public:
  static constexpr int floats = Tile::slices * Tile::m * Tile::n;
  static_assert(Tile::n % 32 == 0, "a staged row must cover the 32 banks evenly");

  __device__ StagedTile(float* buffer, Barrier drained) : buffer_(buffer), drained_(drained) {}

  /// Called by every FMA thread. Multiplying by `scale` here also frees the compiler to keep each
  /// sum in the register bank that suits the main loop rather than the 16-byte store.
  __device__ __forceinline__ void put(const simt::Accumulator<Tile>& accumulator, float scale,
                                      unsigned thread) {
    using Fragment = simt::Fragment<Tile>;
    const simt::Position mine = Tile::position(thread);
    const int first_row = Tile::slice(thread) * Tile::m + mine.row;
    drained_.wait(parity_ ^= 1);
#pragma unroll
    for (int j = 0; j < Tile::thread_n; j += simt::run) {
      // A thread's rows lie in runs a multiple of eight apart, so they share one swizzle.
      float* first = at(first_row, mine.col + Fragment::col(j));
#pragma unroll
      for (int i = 0; i < Tile::thread_m; ++i) {
        const float* sums = &accumulator.sums[i][j];
        *reinterpret_cast<float4*>(first + Fragment::row(i) * Tile::n) = {
            scale * sums[0], scale * sums[1], scale * sums[2], scale * sums[3]};
      }
    }
    arrive_at<meeting_threads>(tile_staged);
  }

  /// Called by every writing thread. Adds beta * C; alpha is already in.
  __device__ __forceinline__ void drain(const Output<float>& out, unsigned thread) const {
    wait_at<meeting_threads>(tile_staged);
    if (simt::Window{out.c, out.ldc, out.m, out.n}.runs_aligned() && out.n % simt::run == 0) {
      write<simt::run>(out, thread);
    } else {
      write<1>(out, thread);
    }
    drained_.arrive();
  }

 private:
  static constexpr int meeting_threads = Tile::threads + writer_threads;

  /// Lanes that store together hold rows four apart; the XOR gives those different banks.
  __device__ float* at(int row, int col) const {
    return buffer_ + row * Tile::n + (col ^ (row & 4) * 4);
  }

  template <int width>
  __device__ __forceinline__ simt::Floats<width> sum_slices(int row, int col) const {
    using Piece = simt::Floats<width>;
    const float* first = at(row, col);
    Piece sum = *reinterpret_cast<const Piece*>(first);
#pragma unroll
    for (int slice = 1; slice < Tile::slices; ++slice) {
      sum += *reinterpret_cast<const Piece*>(first + slice * Tile::m * Tile::n);
    }
    return sum;
  }

  /// Up to a warp takes a row, and each thread reads all its pieces of C before it writes one.
  template <int width>
  __device__ __forceinline__ void write(const Output<float>& out, unsigned thread) const {
    using Piece = simt::Floats<width>;
    constexpr int lanes = Tile::n / width < warp_threads ? Tile::n / width : warp_threads;
    constexpr int pieces = Tile::n / width / lanes, pass_rows = writer_threads / lanes;
    const int first_row = thread / lanes, col = thread % lanes * width;
    const int rows = static_cast<int>(out.m), cols_left = static_cast<int>(out.n) - col;
    float* line = out.c + first_row * out.ldc + col;
#pragma unroll 2
    for (int row = first_row; row < rows; row += pass_rows, line += pass_rows * out.ldc) {
      Piece* targets = reinterpret_cast<Piece*>(line);
      Piece values[pieces];
#pragma unroll
      for (int p = 0; p < pieces; ++p) values[p] = sum_slices<width>(row, col + p * lanes * width);
      if (out.beta != 0) {
#pragma unroll
        for (int p = 0; p < pieces; ++p) {
          const Piece old = p * lanes * width < cols_left ? targets[p * lanes] : Piece{};
#pragma unroll
          for (int e = 0; e < width; ++e) values[p].values[e] += out.beta * old.values[e];
        }
      }
#pragma unroll
      for (int p = 0; p < pieces; ++p) {
        if (p * lanes * width < cols_left) targets[p * lanes] = values[p];
      }
    }
  }

  float* buffer_;
  Barrier drained_;
  uint32_t parity_ = 0;
};

}  // namespace gemm::hopper
