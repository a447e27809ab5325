// The formats in which operands are stored, and the Types that are made of them. See
// docs/quantized.md. All code that handles operands follows these tables, and names no format.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "gemm/scales.hpp"

namespace gemm {

/// What one step of a leading dimension holds. Those that end in x2 are a byte with two codes, of
/// which the first in K has the low four bits. gemm/elements.hpp has their values.
enum class Element : int { f32, f16, bf16, e4m3, e5m2, i8, i32, e8m0, e2m1x2, i4x2, u4x2, u8 };

/// An input's value is (code - zero point) * its block's scale * its FP32 scale.
struct Format {
  static constexpr int by_weight_group = -1;

  Element element;
  int block = 0;  // how much of K shares a scale; 0 if there are no blocks
  /// Without it, the blocks' scales are elements of the other input.
  std::optional<Element> block_scale = {};
  bool has_zero_points = false;  // a byte for each block
  Scales scales = Scales::none;  // FP32 ones that it always has

  /// Whether its codes mean nothing alone. K is then contiguous.
  constexpr bool has_own_scales() const { return block != 0 || scales != Scales::none; }
};

/// The unit that multiplies, and how it sums.
enum class Arithmetic { f32, tf32, f32_split, f16, f16_acc16, fp8, int8, fp4 };

/// Inputs, output and arithmetic of a product. The values are those of gemm_types.
enum class Types : int {
  f32,
  tf32,
  f32_split,
  f16,
  bf16,
  f16_f32,
  f16_acc16,
  e4m3,
  int8,
  e5m2,
  mxfp4,
  nvfp4,
  mxfp8,
};

struct TypesFacts {
  std::string_view name;
  Format input;
  Element output;  // INT32 becomes BF16 where there are scales
  Arithmetic arithmetic;
};

inline constexpr Format mxfp4_format{Element::e2m1x2, 32, Element::e8m0};
inline constexpr Format nvfp4_format{Element::e2m1x2, 16, Element::e4m3, false, Scales::tensor};

inline constexpr std::array types_table = {
    TypesFacts{"f32", {Element::f32}, Element::f32, Arithmetic::f32},
    TypesFacts{"tf32", {Element::f32}, Element::f32, Arithmetic::tf32},
    TypesFacts{"f32_split", {Element::f32}, Element::f32, Arithmetic::f32_split},
    TypesFacts{"f16", {Element::f16}, Element::f16, Arithmetic::f16},
    TypesFacts{"bf16", {Element::bf16}, Element::bf16, Arithmetic::f16},
    TypesFacts{"f16_f32", {Element::f16}, Element::f32, Arithmetic::f16},
    TypesFacts{"f16_acc16", {Element::f16}, Element::f16, Arithmetic::f16_acc16},
    TypesFacts{"e4m3", {Element::e4m3}, Element::bf16, Arithmetic::fp8},
    TypesFacts{"int8", {Element::i8}, Element::i32, Arithmetic::int8},
    TypesFacts{"e5m2", {Element::e5m2}, Element::bf16, Arithmetic::fp8},
    TypesFacts{"mxfp4", mxfp4_format, Element::bf16, Arithmetic::fp4},
    TypesFacts{"nvfp4", nvfp4_format, Element::bf16, Arithmetic::fp4},
    TypesFacts{"mxfp8", {Element::e4m3, 32, Element::e8m0}, Element::bf16, Arithmetic::fp8},
};

/// B's format under a 16-bit A. The values are those of gemm_weights.
enum class Weights : int { none, int4, uint4, int8, e4m3, mxfp4, nvfp4 };

struct WeightsFacts {
  std::string_view name;
  Format format;
};

inline constexpr std::array weights_table = {
    WeightsFacts{"none", {}},
    WeightsFacts{"int4", {Element::i4x2, Format::by_weight_group}},
    WeightsFacts{"uint4", {Element::u4x2, Format::by_weight_group, {}, true}},
    WeightsFacts{"int8", {Element::i8, Format::by_weight_group}},
    WeightsFacts{"e4m3", {Element::e4m3, 0, {}, false, Scales::row}},
    WeightsFacts{"mxfp4", mxfp4_format},
    WeightsFacts{"nvfp4", nvfp4_format},
};

inline constexpr int64_t usual_weight_group = 128;
/// As a weight group: all of K.
inline constexpr int64_t per_channel = -1;
inline constexpr std::array<int64_t, 8> all_weight_groups = {
    usual_weight_group, 32, per_channel, 16, 64, 256, 512, 1024};

/// The element of C, D and the bias. The values are those of gemm_output.
enum class OutputType : int { own, f32, f16, bf16, e4m3 };

struct OutputFacts {
  std::string_view name;
  Element element;
};

inline constexpr std::array outputs_table = {
    OutputFacts{"own", {}}, OutputFacts{"f32", Element::f32}, OutputFacts{"f16", Element::f16},
    OutputFacts{"bf16", Element::bf16}, OutputFacts{"e4m3", Element::e4m3}};

template <class Enum, size_t count>
constexpr std::array<Enum, count> first_values() {
  std::array<Enum, count> all{};
  for (size_t i = 0; i < count; ++i) all[i] = static_cast<Enum>(i);
  return all;
}

inline constexpr auto all_types = first_values<Types, types_table.size()>();
inline constexpr auto all_weights = first_values<Weights, weights_table.size()>();
inline constexpr auto all_outputs = first_values<OutputType, outputs_table.size()>();

// These throw an Error for a value that is in no table.
const TypesFacts& facts_of(Types types);
const WeightsFacts& facts_of(Weights weights);
const OutputFacts& facts_of(OutputType out);

inline std::string_view to_string(Types types) { return facts_of(types).name; }
inline std::string_view to_string(Weights weights) { return facts_of(weights).name; }
inline std::string_view to_string(OutputType out) { return facts_of(out).name; }
std::optional<Types> parse_types(std::string_view name);

/// Those that the types have unless a Problem names others.
inline Element input_element(Types types) { return facts_of(types).input.element; }
inline Element output_element(Types types) { return facts_of(types).output; }

int size_of(Element element);
/// 2 for a byte of two codes, or else 1.
int codes_in(Element element);

inline bool has_weight_group(Weights weights) {
  return facts_of(weights).format.block == Format::by_weight_group;
}

/// Whether both inputs are codes of at most 8 bits.
inline bool is_quantized(Types types) { return size_of(input_element(types)) == 1; }
/// Whether a Problem may choose among the Scales.
inline bool takes_scales(Types types) {
  return is_quantized(types) && !facts_of(types).input.has_own_scales();
}
inline bool takes_fast_accum(Types types) {
  return takes_scales(types) && facts_of(types).arithmetic == Arithmetic::fp8;
}
inline bool takes_weights(Types types) {
  return size_of(input_element(types)) == 2 && output_element(types) == input_element(types);
}

}  // namespace gemm
