// What is packed on the host, and decoded as the kernels decode it, is the weights.
#include "weights/codec.cuh"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "gemm/input.hpp"
#include "weights/packing.hpp"

namespace gemm::weights {
namespace {

/// Two matrices of random codes, with a last strip and a last cell that are not whole.
class Packed {
 public:
  Packed(Types types, Weights weights, int64_t group, float largest_scale) {
    Features features;
    features.groups = 2, features.weights = weights, features.weight_group = group;
    problem = with_features(dense_problem(types, 1, 70, 300, false, true), features);
    codes.resize(problem.b().span());
    for (uint8_t& code : codes) code = random_() % 127 + random_() % 2 * 128;
    const Storage blocks = problem.block_scale_b();
    const int size = size_of(blocks.element);
    for (int64_t i = 0; i < blocks.span(); ++i) {
      const float fraction =
          blocks.element == Element::e8m0 ? 0 : static_cast<float>(random_() % 100) / 256;
      const float scale =
          std::ldexp(largest_scale * (1 - fraction), -static_cast<int>(random_() % 5));
      const uint32_t bits = encode(blocks.element, scale);
      for (int byte = 0; byte < size; ++byte) scales.push_back(bits >> 8 * byte);
      zero_points.push_back(random_() % 16);
    }
    operands.b = codes.data();
    if (blocks.span() != 0) operands.block_scale_b = scales.data();
    if (problem.format_b().has_zero_points) operands.zero_points = zero_points.data();
    if (problem.format_b().scales != Scales::none) operands.scale_b = factors.data();
  }

  /// Calls `see(expected, decoded)` for each weight, and for the padding.
  template <class In, class See>
  void visit(const See& see) {
    const Layout layout(problem);
    std::vector<uint4> memory(ceil_div(layout.bytes(), 16));
    operands.packed_weights = memory.data();
    pack(problem, operands, true, nullptr);
    const auto* bytes = reinterpret_cast<const uint8_t*>(memory.data());
    const auto* lines = reinterpret_cast<const LineFactor*>(bytes + layout.factors_at());
    const Input b = input_b(problem, operands);
    for (int64_t cell = 0; cell < layout.matrices * layout.strips * layout.cells; ++cell) {
      const int64_t strip = cell / layout.cells;
      decode_cell<In>(bytes + cell * layout.cell.bytes(), layout.cell,
                      [&](int own, int depth, double value) {
                        const int64_t line = strip % layout.strips * strip_lines + own,
                                      k = cell % layout.cells * cell_depth + depth;
                        const bool exists = line < problem.n && k < problem.k;
                        see(exists ? b.value<double>(strip / layout.strips, line, k) : 0,
                            value * lines[strip * strip_lines + own].factor);
                      });
    }
  }

  Problem problem;
  std::vector<uint8_t> codes, scales, zero_points;

 private:
  template <class In, class See>
  static void decode_cell(const uint8_t* cell, const CellFormat& format, const See& see) {
    with_known<In>(format, [&](auto known) {
      for (int i = 0; i < cell_threads * 2 * half_steps; ++i) {
        const int thread = i % cell_threads, step = i / cell_threads;
        uint32_t a[4];
        const typename decltype(known)::Half half(cell, step / half_steps, thread,
                                                  format.has_zero_points);
        half.decode(step % half_steps, a);
        for (int reg = 0; reg < 4; ++reg) {
          const int line = first_line(thread) + reg % 2,
                    depth = step * step_depth + first_depth(thread, reg);
          see(line, depth, floats_of<In>(a[reg]).x);
          see(line, depth + 1, floats_of<In>(a[reg]).y);
        }
      }
    });
  }

  std::mt19937 random_{29};
  std::vector<float> factors = std::vector(140, 0.75F);
  Operands operands;
};

template <class In>
void expect_one_rounding(Types types) {
  const double rounding = std::ldexp(1, -Numbers<In>::fraction_bits - 1);
  for (const Weights weights : all_weights) {
    for (const int64_t group : all_weight_groups) {
      if (weights == Weights::none || (!has_weight_group(weights) && group != usual_weight_group))
        continue;
      for (const float largest_scale : {0.125F, 256.0F}) {
        Packed packed(types, weights, group, largest_scale);
        int wrong = 0, nonzero = 0;
        packed.visit<In>([&](double expected, double decoded) {
          wrong += std::abs(decoded - expected) <= rounding * std::abs(expected) ? 0 : 1;
          nonzero += decoded != 0 ? 1 : 0;
        });
        EXPECT_EQ(wrong, 0) << to_string(packed.problem) << " up to " << largest_scale;
        EXPECT_GT(nonzero, 70 * 300);
      }
    }
  }
}

TEST(WeightsCodec, EachWeightIsRoundedToFp16AtMostOnce) { expect_one_rounding<__half>(Types::f16); }

TEST(WeightsCodec, EachWeightIsRoundedToBf16AtMostOnce) {
  expect_one_rounding<__nv_bfloat16>(Types::bf16);
}

TEST(WeightsCodec, ANanInACodeOrInAScaleStaysOne) {
  for (const Weights weights : {Weights::e4m3, Weights::mxfp4}) {
    Packed packed(Types::bf16, weights, usual_weight_group, 1);
    (weights == Weights::e4m3 ? packed.codes : packed.scales)[3] = 0xff;
    int nans = 0;
    packed.visit<__nv_bfloat16>([&](double expected, double decoded) {
      nans += std::isnan(expected) && std::isnan(decoded) ? 1 : 0;
    });
    EXPECT_EQ(nans, weights == Weights::e4m3 ? 1 : 32);
  }
}

}  // namespace
}  // namespace gemm::weights
