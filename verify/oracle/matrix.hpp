// An operand in memory, between its guard bands, as host and device code both see it.
#pragma once

#include <cstdint>

#include "gemm/input.hpp"

#ifdef __CUDACC__
#define ORACLE_ANYWHERE __host__ __device__ inline
#else
#define ORACLE_ANYWHERE inline
#endif

namespace gemm::oracle {

struct Position {
  int64_t batch = -1, row = 0, col = 0;

  ORACLE_ANYWHERE bool is_element() const { return batch >= 0; }
};

/// Divides by multiplying, which takes a GPU a fraction of the time.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int64_t by) : by_(by), inverse_(by > 0 ? UINT64_MAX / by : 0) {}

  /// `value` is not negative.
  ORACLE_ANYWHERE int64_t quotient(int64_t value) const {
    const auto at_most_one_low = static_cast<int64_t>(
        static_cast<__uint128_t>(inverse_) * static_cast<uint64_t>(value) >> 64);
    return at_most_one_low + (value - at_most_one_low * by_ >= by_ ? 1 : 0);
  }

 private:
  int64_t by_ = 1;
  uint64_t inverse_ = UINT64_MAX;
};

/// Offsets count elements from `data`; the guard bands lie before 0 and from `span` on.
struct Matrix {
  void* data = nullptr;
  Storage storage{};
  int element_bytes = 0;
  int64_t span = 0;
  int64_t guard = 0;
  Divisor by_ld, by_stride;

  Matrix() = default;
  Matrix(const void* first, const Storage& s, int64_t guard_elements = 0)
      : data(const_cast<void*>(first)),
        storage(s),
        element_bytes(size_of(s.element)),
        span(s.span()),
        guard(guard_elements),
        by_ld(s.ld),
        by_stride(s.stride) {}

  ORACLE_ANYWHERE int64_t extent() const { return span + 2 * guard; }

  /// Whether an element lies in different rows or columns of two matrices of the batch.
  bool overlaps_itself() const {
    const Storage& s = storage;
    if (s.batch <= 1 || s.stride == 0 || s.stride >= (s.rows - 1) * s.ld + s.cols) return false;
    return s.stride < s.cols || (s.batch - 1) * s.stride + s.cols > s.ld;
  }

  /// The element at `offset`, if any. The matrices of a batch may interleave or overlap.
  ORACLE_ANYWHERE Position locate(int64_t offset) const {
    if (offset < 0 || offset >= span) return {};
    int64_t batch = storage.batch > 1 && storage.stride > 0 ? by_stride.quotient(offset) : 0;
    if (batch >= storage.batch) batch = storage.batch - 1;
    for (; batch >= 0; --batch) {
      const int64_t within = offset - batch * storage.stride;
      const int64_t row = by_ld.quotient(within);
      const int64_t col = within - row * storage.ld;
      if (row >= storage.rows) break;
      if (col < storage.cols) return {batch, row, col};
    }
    return {};
  }

  ORACLE_ANYWHERE uint32_t load(int64_t offset) const {
    return bits_at(data, element_bytes, offset);
  }

  ORACLE_ANYWHERE void store(int64_t offset, uint32_t bits) const {
    if (element_bytes == 4) {
      static_cast<uint32_t*>(data)[offset] = bits;
    } else if (element_bytes == 2) {
      static_cast<uint16_t*>(data)[offset] = static_cast<uint16_t>(bits);
    } else {
      static_cast<uint8_t*>(data)[offset] = static_cast<uint8_t>(bits);
    }
  }
};

struct Lines : Input {
  int64_t count = 0, matrices = 0;  // lines in one matrix, and how many of those there are
  double* norms = nullptr;          // each line's 4-norm, by matrix and then line
  /// If the groups share these lines out: where each group ends, and each line's group.
  const int32_t *ends = nullptr, *owners = nullptr;

  /// In all its matrices.
  ORACLE_ANYWHERE int64_t all() const { return count * matrices; }

  /// The lines of a product of a batch or of a group, and the matrix that they are in.
  struct Share {
    int64_t matrix, begin, end;
  };
  ORACLE_ANYWHERE Share share_of(int64_t product) const {
    if (ends == nullptr) return {product, 0, count};
    return {0, product > 0 ? ends[product - 1] : 0, ends[product]};
  }
};

/// How one line differs from the one in the reference, but for its sign.
struct alignas(16) LineUpdate {
  double norm;
  float was, now;  // at Variation::k
};

/// op(A) * op(B) in float64, dense and row-major, with the operand sizes that its bound needs.
struct Reference {
  Lines a, b;
  int64_t k = 0, batch = 0;
  double* product = nullptr;
  int64_t groups = 0;

  ORACLE_ANYWHERE double& at(int64_t index, int64_t row, int64_t col) const {
    return product[(index * a.count + row) * b.count + col];
  }
};

}  // namespace gemm::oracle
