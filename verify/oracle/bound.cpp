// The error bound of each Types, from the roundings that its arithmetic is entitled to.
#include "oracle/bound.hpp"

#include <algorithm>

#include "gemm/elements.hpp"
#include "oracle/trial.hpp"

namespace gemm::oracle {
namespace {

const ElementFacts fp32 = facts_of(Element::f32), fp16 = facts_of(Element::f16),
                   bf16 = facts_of(Element::bf16);

/// K additions rounded to nearest: unbiased errors, which grow like a random walk.
double rounded_sum(double roundoff, double k) { return roundoff * (4 * std::sqrt(k) + 8); }

/// Tensor cores cut each product off near the sum's last bit: a bias, which grows with K itself.
double truncated_sum(double k) { return rounded_sum(fp32.roundoff, k) + fp32.roundoff * k / 2; }

double summation_error(Types types, double k) {
  switch (facts_of(types).arithmetic) {
    case Arithmetic::f32:
    case Arithmetic::f32_split:
    case Arithmetic::int8:  // With scales, its sums may be FP32's.
      return rounded_sum(fp32.roundoff, k);
    case Arithmetic::tf32:  // Both factors may be cut to 10 fraction bits.
      return truncated_sum(k) + 3 * 0x1p-10;
    case Arithmetic::f16_acc16:
      return rounded_sum(fp16.roundoff, k);
    case Arithmetic::fp8:
      // Runs of 128 products keep 13 fraction bits and lose a quarter step each.
      return rounded_sum(fp32.roundoff, k) + 128 * 0x1p-13 / 4;
    case Arithmetic::f16:
    case Arithmetic::fp4:
      return truncated_sum(k);
  }
  __builtin_unreachable();
}

/// A weight may be dequantized to the other input's format, and so be rounded once.
double dequantized_weights(const Problem& p) {
  return p.weights != Weights::none ? 3 * facts_of(input_element(p.types)).roundoff : 0;
}

/// Fast accumulation keeps 13 fraction bits throughout. Where all products have one sign, each
/// loses a quarter step. Otherwise those losses cancel, but for that of the sum in each 32 of K.
double fast_sum(double k, bool one_sign) {
  return rounded_sum(0x1p-13, k) + 0x1p-13 * (one_sign ? k / 4 : k / 32);
}

constexpr int64_t shallowest_part = 128, most_parts = 64;

bool rounds_parts(const TrialSpec& spec) {
  return spec.rounds_partial_sums && has_partial_sums(spec.problem);
}

/// Codes are dequantized to BF16.
ElementFacts part_of(Types types) { return input_element(types) == Element::f16 ? fp16 : bf16; }

/// The running sum is rounded after each part, a random walk; and both factors of each term once.
double sum_of_parts(const Problem& p) {
  const int64_t parts = std::min((p.k + shallowest_part - 1) / shallowest_part, most_parts);
  return part_of(p.types).roundoff * (2 * std::sqrt(static_cast<double>(parts)) + 3);
}

double summation_error(const TrialSpec& spec, Distribution values) {
  const Problem& p = spec.problem;
  const auto k = static_cast<double>(p.k);
  if (p.output() == Element::i32) return 0;
  const double usual = summation_error(p.types, k) + dequantized_weights(p);
  return (p.fast_accum ? std::max(usual, fast_sum(k, values == Distribution::positive)) : usual) +
         (rounds_parts(spec) ? sum_of_parts(p) : 0);
}

bool sums_as_fp8(const Problem& p) { return facts_of(p.types).arithmetic == Arithmetic::fp8; }

bool sums_are_exact(const TrialSpec& spec) {
  return drawn_from(spec.distribution) == Distribution::integers &&
         spec.alpha == std::trunc(spec.alpha) && spec.beta == std::trunc(spec.beta);
}

}  // namespace

int64_t thinning_for(const TrialSpec& spec) {
  // A sum of K products of whole numbers from -2 to 2 has a deviation of 2 sqrt(K). These depths
  // keep eleven deviations within the whole numbers that the accumulator holds.
  const Problem& p = spec.problem;
  const bool narrow = p.types == Types::f16_acc16 || sums_as_fp8(p);
  int64_t deepest = narrow ? 8192 : 1 << 30;
  if (rounds_parts(spec)) {
    double room = 1 / part_of(p.types).roundoff;
    for (const Format& format : {p.format_a(), p.format_b()})  // Each kind of scale may be 2.
      room /= (format.scales != Scales::none ? 2 : 1) * (format.block != 0 ? 2 : 1);
    deepest = std::max<int64_t>(1, static_cast<int64_t>(std::pow(room / 22, 2)));
  }
  return std::max<int64_t>(1, (p.k + deepest - 1) / deepest);
}

bool bound_is_loose(const TrialSpec& spec) {
  // On normal values a term is about 1, and the product of two lines' 4-norms about sqrt(3 K).
  const auto k = static_cast<double>(spec.problem.k);
  return summation_error(spec, Distribution::normal) * std::sqrt(3 * k) > 0.1;
}

bool has_partial_sums(const Problem& p) {
  return input_element(p.types) != Element::f32 && p.output() != Element::i32 &&
         (p.k > shallowest_part || p.has_scales());
}

bool takes_full_range(const Problem& p) { return !p.has_d() || p.epilogue == Epilogue::bias; }

bool could_hide_fast_accumulation(const Problem& p) {
  return takes_fast_accum(p.types) && !p.fast_accum && p.scales != Scales::block &&
         p.k > scale_block;
}

bool could_hide_floating_sums(const Problem& p) {
  return p.output() == Element::i32 && p.k > 1 << 12 && p.k <= 1 << 17;
}

Bound bound_for(const TrialSpec& spec) {
  const Types types = spec.problem.types;
  const auto k = static_cast<double>(spec.problem.k);
  const ElementFacts output = facts_of(spec.problem.output());
  const ElementFacts accumulator = types == Types::f16_acc16 ? fp16 : fp32;
  Bound bound;
  bound.summation = summation_error(spec, spec.distribution);
  if (rounds_parts(spec)) bound.underflow = most_parts * part_of(types).smallest;
  bound.output = 2 * output.roundoff + 2 * fp32.roundoff;
  bound.underflow += output.smallest + std::fabs(spec.alpha) * k * accumulator.smallest;
  if (types == Types::f32_split && spec.distribution == Distribution::subnormal) {
    // Its BF16 parts hold an input only to half of BF16's smallest step. That error meets each
    // element of the other line, whose magnitudes sum to at most K^(3/4) times its 4-norm.
    bound.input_underflow = bf16.smallest / 2 * std::pow(k, 0.75);
  }
  if (spec.problem.weights != Weights::none)  // The same holds of weights that are dequantized.
    bound.input_underflow = facts_of(input_element(types)).smallest / 2 * std::pow(k, 0.75);
  bound.exact_up_to = sums_are_exact(spec) ? 1 / output.roundoff : -1;
  if (spec.problem.output() == Element::i32) bound.exact_up_to = INFINITY;
  bound.largest_output = output.largest;
  bound.saturates = !output.has_infinity;
  // FP32 leaves room for a quick exponential and division; the others for tanh.approx.
  bound.activation = types == Types::f32 || types == Types::f32_split ? 0x1p-20 : 0x1p-11;
  return bound;
}

}  // namespace gemm::oracle
