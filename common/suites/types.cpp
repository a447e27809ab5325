#include "suites/types.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "suites/text.hpp"

namespace gemm::suites {
namespace {

constexpr std::pair<Types, std::string_view> other_names[] = {
    {Types::f32, "fp32 float32 float single r32f f32r"},
    {Types::tf32, "tfloat32 xf32 xf32r"},
    {Types::f32_split, "bfx9 bf16x9"},
    {Types::f16, "fp16 float16 half r16f f16r fp16r"},
    {Types::bf16, "bfloat16 r16bf bf16r"},
    {Types::e4m3,
     "fp8 f8 float8 fe4m3 e4m3fn fp8e4m3 fp8e4m3fn f8e4m3 f8e4m3fn float8e4m3 "
     "float8e4m3fn r8fe4m3 f8r"},
    {Types::int8, "i8 s8 i8r r8i char"},
    {Types::e5m2, "fe5m2 fp8e5m2 f8e5m2 float8e5m2 r8fe5m2 bf8 bf8r"}};

constexpr std::string_view int32_names = "int32 i32 s32 i32r r32i 32i int";

/// The keyword without a prefix that names a library.
std::string bare(std::string_view name) {
  std::string word = keyword(name);
  for (const std::string_view prefix : {"torch", "tl", "np", "jnp", "cuda", "cublas", "compute"}) {
    if (starts_with(word, prefix)) word.erase(0, prefix.size());
  }
  return word;
}

/// How products are made and summed, as the Types that do it so; f32 for plain FP32 sums.
Types arithmetic_of(Types types) {
  const bool special =
      types == Types::tf32 || types == Types::f32_split || types == Types::f16_acc16;
  return special ? types : Types::f32;
}

/// An accumulator's type, or a cublasComputeType_t. All three of cuBLAS's FAST modes allow TF32.
std::optional<Types> find_arithmetic(std::string_view name) {
  const std::string word = bare(name);
  if (starts_with(word, "32ffast")) return Types::tf32;
  if (starts_with(word, "32femulated")) return Types::f32_split;
  if (starts_with(word, "32f")) return Types::f32;
  if (starts_with(word, "32i") || is_one_of(word, int32_names)) return Types::int8;
  const std::optional<Types> types = starts_with(word, "16f") ? Types::f16 : find_types(name);
  if (types == Types::f16) return Types::f16_acc16;
  return types && arithmetic_of(*types) == types ? types : std::nullopt;
}

std::optional<Weights> find_weights(std::string_view name) {
  const std::optional<Types> types = find_types(name);
  const std::string word = types ? std::string(to_string(*types)) : bare(name);
  for (const Weights weights : all_weights) {
    if (word == to_string(weights)) return weights;
  }
  if (is_one_of(word, "i4 s4")) return Weights::int4;
  return word == "u4" ? std::optional(Weights::uint4) : std::nullopt;
}

std::optional<OutputType> find_output(std::optional<Element> element) {
  for (const OutputType out : all_outputs) {
    if (out != OutputType::own && facts_of(out).element == element) return out;
  }
  return std::nullopt;
}

/// Of a name for elements that need no scales.
std::optional<Element> find_element(std::string_view name) {
  if (is_one_of(bare(name), int32_names)) return Element::i32;
  const std::optional<Types> types = find_types(name);
  if (!types || facts_of(*types).input.has_own_scales()) return std::nullopt;
  return input_element(*types);
}

template <class All>
std::string names_of(const All& all) {
  std::string names;
  for (const auto each : all) append_item(names, to_string(each));
  return names;
}

[[noreturn]] void refuse(std::string_view what, std::string_view name, std::string_view known) {
  const std::string message = fmt::format("{} is {}, not one of {}", what, quote(name), known);
  if (is_type(name)) throw CannotRun(message);
  throw std::invalid_argument(message);
}

}  // namespace

std::optional<Types> find_types(std::string_view name) {
  const std::string word = bare(name);
  for (const auto& [types, names] : other_names) {
    if (is_one_of(word, names)) return types;
  }
  for (const Types types : all_types) {
    if (word == keyword(to_string(types))) return types;
  }
  return std::nullopt;
}

bool is_type(std::string_view name) {
  const std::string word = bare(name);
  constexpr std::string_view parts =
      "f64 fp64 float64 64f double complex int1 int2 int3 int4 int6 int8 fp4 float4 fp6 float6 bf8 "
      "mxf nvf fnuz e2m e3m e5m e8m w4a w8a a4w a8w a16w";
  constexpr std::string_view names =
      "b1 s4 s8 s32 u4 u8 i4 i8 i32 i8r i32r r8i r32i 32i int char bool f4 f6 f4r f6r nf4 "
      "cf16 cf32 cbf16 ctf32 c16f c16bf c32f f16c f32c f32f16r f32bf16r";
  return find_types(name) || contains_any(word, parts) || is_one_of(word, names);
}

Types types_named(std::string_view name, std::string_view what) {
  if (const auto types = find_types(name)) return *types;
  refuse(what, name, names_of(all_types));
}

std::string names_of_types() { return names_of(all_types); }

Weights weights_named(std::string_view name, std::string_view what) {
  if (const auto weights = find_weights(name)) return *weights;
  refuse(what, name, names_of(all_weights));
}

OutputType output_named(std::string_view name, std::string_view what) {
  if (keyword(name) == "own") return OutputType::own;
  if (const auto out = find_output(find_element(name))) return *out;
  refuse(what, name, names_of(all_outputs));
}

void TypeChoice::set(Part part, std::string_view what, std::string_view name) {
  sources_[part] = fmt::format("{} is {}", what, quote(name));
  parts_[part] = part == arithmetic ? find_arithmetic(name) : find_types(name);
  if (part == b) weights_ = find_weights(name);
  if (part == output) output_ = find_element(name);
  if (parts_[part] || (part == b && weights_.value_or(Weights::none) != Weights::none) ||
      (part == output && output_))
    return;
  refuse(what, name, part == arithmetic ? "f32, tf32, f16, int32" : names_of(all_types));
}

void TypeChoice::settle(Shape& shape, bool has_weights) const {
  const auto first_of = [&](std::initializer_list<Part> order) {
    for (const Part part : order) {
      if (parts_[part]) return parts_[part];
    }
    return std::optional<Types>();
  };
  const auto refusal = [&] {
    std::string said;
    for (const std::string& source : sources_) {
      if (!source.empty()) append_item(said, source);
    }
    return CannotRun(said + ": no kernel has this mix of types");
  };
  Types math = parts_[arithmetic].value_or(Types::f32);
  const bool has_odd_b = !sources_[b].empty() && !parts_[b];
  if (!first_of({all, a, b, output})) {
    if (has_odd_b || output_) throw refusal();
    if (math != Types::f32) shape.types = math;
    return;
  }

  const Types left = *first_of({a, all, b, output}), right = *first_of({b, all, a, output});
  const Element input = input_element(left);
  const bool is_mixed = has_odd_b || input_element(right) != input ||
                        facts_of(left).input.block != facts_of(right).input.block;
  if (is_mixed && !(has_weights && weights_ && takes_weights(left))) throw refusal();
  if (is_mixed) shape.weights = weights_;
  if (math == Types::int8 && left != math) throw refusal();
  // Ways to multiply FP32 faster mean nothing for narrower inputs.
  if (math == Types::f32 || (input != Element::f32 && math != Types::f16_acc16)) {
    math = arithmetic_of(parts_[all] && input_element(*parts_[all]) == input ? *parts_[all] : left);
  }
  if (!sources_[output].empty() && !output_) throw refusal();
  const Element result = output_.value_or(output_element(parts_[all].value_or(left)));
  // Types whose own output it is come first.
  for (const bool is_own : {true, false}) {
    for (const Types types : all_types) {
      const Format& format = facts_of(types).input;
      if (format.element != input || format.block != facts_of(left).input.block ||
          arithmetic_of(types) != math || (is_mixed && !takes_weights(types)) ||
          (is_own ? output_element(types) != result : !find_output(result)))
        continue;
      shape.types = types;
      if (!is_own) shape.out = find_output(result);
      return;
    }
  }
  throw refusal();
}

}  // namespace gemm::suites
