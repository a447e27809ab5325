// A thread's sums become outputs. Each four of them are two rows of op(A) by the thread's first
// line, and the same by its second; the next four are eight rows further on.
#pragma once

#include "core/fusion.cuh"
#include "gemm/elements.hpp"
#include "weights/codec.cuh"

namespace gemm::weights {

/// A batch of matrices in either layout.
struct Grid {
  void* data;
  int64_t row_step, line_step, stride;

  template <class T>
  __device__ T* at(int matrix, int row, int line) const {
    return static_cast<T*>(data) + matrix * stride + row * row_step + line * line_step;
  }
};

struct Outputs {
  Grid c, d;         // C has no data if beta is 0
  const void* bias;  // or null
  float alpha, beta;
  int lines;
  Element element;
  Epilogue epilogue;
  bool gated;
  bool in_pairs;  // of A's type, and a thread's two lines are one aligned word
};

inline Outputs outputs_of(const Problem& p, const Operands& o) {
  const auto grid = [&](const Storage& s, void* data) {
    return Grid{data, p.column_major ? 1 : s.ld, p.column_major ? s.ld : 1,
                p.groups != 0 ? 0 : s.stride};
  };
  const EpilogueFacts& facts = facts_of(p.epilogue);
  const bool in_pairs = p.output() == input_element(p.types) && !p.column_major && p.n % 2 == 0 &&
                        (facts.gated || p.d().rows_aligned(4)) &&
                        (o.beta == 0 || p.c().rows_aligned(4));
  return {grid(p.c(), o.beta != 0 ? o.c : nullptr),
          grid(p.d(), p.has_d() ? o.d : o.c),
          facts.has_bias ? o.bias : nullptr,
          o.alpha,
          o.beta,
          static_cast<int>(p.n),
          p.output(),
          p.epilogue,
          facts.gated,
          in_pairs};
}

/// Where a thread's first sum belongs, and how many rows exist from there on.
struct Place {
  int matrix, row, rows, line;
};

template <class In, int count>
__device__ __forceinline__ void store_pairs(const Outputs& out, const Place& at, float2 factors,
                                            float (&sums)[count]) {
  using Pair = typename Numbers<In>::Pair;
  const auto for_each_row = [&](const auto& action) {
#pragma unroll
    for (int i = 0; i < count / 2; ++i) {
      const int row = i / 2 * 8 + i % 2, first = i / 2 * 4 + i % 2;
      action(row, sums[first], sums[first + 2]);
    }
  };
  const auto* bias = static_cast<const In*>(out.bias);
  const float2 biases = bias != nullptr ? float2{bias[at.line], bias[at.line + 1]} : float2{};
  for_each_row([&](int, float& x, float& y) {
    x = fmaf(x, factors.x, biases.x);
    y = fmaf(y, factors.y, biases.y);
  });
  if (out.c.data != nullptr) {
    const In* c = out.c.at<In>(at.matrix, at.row, at.line);
    for_each_row([&](int row, float& x, float& y) {
      const float2 old = floats_of<In>(row < at.rows ? *reinterpret_cast<const uint32_t*>(c) : 0);
      x = fmaf(out.beta, old.x, x);
      y = fmaf(out.beta, old.y, y);
      c += (row % 2 == 0 ? 1 : 7) * out.c.row_step;
    });
  }
  gemm::with_known<std::tuple_size_v<decltype(all_epilogues)>>(out.epilogue, [&](auto known) {
    using Known = decltype(known);
    In* d = out.d.at<In>(at.matrix, at.row, Known::gated ? at.line / 2 : at.line);
    for_each_row([&](int row, float x, float y) {
      const float first = activate<In>(Known::value, x, y),
                  second = activate<In>(Known::value, y, 0);
      if constexpr (Known::gated) {
        if (row < at.rows) *d = static_cast<In>(first);
      } else if constexpr (Numbers<In>::is_f16) {
        if (row < at.rows) *reinterpret_cast<Pair*>(d) = __floats2half2_rn(first, second);
      } else {
        if (row < at.rows) *reinterpret_cast<Pair*>(d) = __floats2bfloat162_rn(first, second);
      }
      d += (row % 2 == 0 ? 1 : 7) * out.d.row_step;
    });
  });
}

/// One row's two outputs, in any type and layout.
__device__ __forceinline__ void store_any(const Outputs& out, const Place& at, int row,
                                          float2 products) {
  with_element(out.element, [&](auto facts) {
    using Out = typename decltype(facts)::Type;
    if constexpr (decltype(facts)::is_floating_output) {
      const auto whole = [&](float sum, int line) {
        if (line >= out.lines) return 0.0F;
        if (out.c.data != nullptr)
          sum += out.beta * static_cast<float>(*out.c.at<Out>(at.matrix, row, line));
        return out.bias != nullptr
                   ? sum + static_cast<float>(static_cast<const Out*>(out.bias)[line])
                   : sum;
      };
      float x = whole(products.x, at.line);
      const float y = whole(products.y, at.line + 1);
#pragma unroll 1
      for (int line = at.line; line < min(out.lines, at.line + (out.gated ? 1 : 2)); ++line, x = y)
        *out.d.at<Out>(at.matrix, row, out.gated ? line / 2 : line) =
            static_cast<Out>(activate<float>(out.epilogue, x, y));
    }
  });
}

/// `factors` are those of the thread's lines.
template <class In, int count>
__device__ __forceinline__ void store(const Outputs& out, const Place& at,
                                      const LineFactor* factors, float (&sums)[count]) {
  if (at.line >= out.lines) return;
  const float2 scales{out.alpha * factors[0].factor, out.alpha * factors[1].factor};
  if (out.in_pairs) return store_pairs<In>(out, at, scales, sums);
  // Registers cannot be indexed, so each row's sums move to the front in turn.
#pragma unroll 1
  for (int row = 0; row < min(2 * count, at.rows); row += row % 2 == 0 ? 1 : 7) {
    const bool second = row % 2 == 1;
    store_any(out, at, at.row + row,
              {scales.x * (second ? sums[1] : sums[0]), scales.y * (second ? sums[3] : sums[2])});
    if (!second) continue;
#pragma unroll
    for (int i = 4; i < count; ++i) sums[i - 4] = sums[i];
  }
}

}  // namespace gemm::weights
