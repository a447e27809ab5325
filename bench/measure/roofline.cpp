#include "measure/roofline.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <string>

namespace gemm::measure {
namespace {

/// Floating-point operations of one SM in one cycle; 0 where it has no such instruction.
struct Rates {
  double f32, tf32, f16, f16_acc16, e4m3;
};

// Each is a datasheet's dense TFLOP/s, divided by its card's SMs and clock.
constexpr Rates ampere{128, 1024, 2048, 2048, 0};
constexpr Rates hopper{256, 2048, 4096, 4096, 8192};
constexpr Rates blackwell{256, 4096, 8192, 8192, 16384};
constexpr Rates small_ampere{256, 512, 1024, 1024, 0};
constexpr Rates ada{256, 512, 1024, 1024, 2048};
// GeForce cards halve their tensor rates for FP32 sums. FP8 is given its full rate, since a kernel
// may sum short runs in FP16, or use Blackwell's block-scaled instruction.
constexpr Rates geforce_30{256, 256, 512, 1024, 0};
constexpr Rates geforce_40_and_50{256, 256, 512, 1024, 2048};

struct Model {
  const char* pattern;  // for the card's name, with its words between spaces
  int capability;
  Rates rates;
  /// A GeForce card runs well above the boost clock that CUDA reports, up to this.
  double top_ghz = 0;
};

// Cards of one compute capability can differ in tensor rate, so the model must match too.
// Ti and laptop models differ only in SMs and clock.
constexpr std::array<Model, 11> models = {{
    {"*A100*", 80, ampere},
    {"* A10 *", 86, small_ampere},
    {"* RTX 3090 *", 86, geforce_30, 2.19},
    {"* L4 *", 89, ada},
    {"* L40S *", 89, ada},
    {"* RTX 4090 *", 89, geforce_40_and_50, 3.165},
    {"*H100*", 90, hopper},
    {"*H200*", 90, hopper},
    {"*H800*", 90, hopper},
    {"*B200*", 100, blackwell},
    {"* RTX 5090 *", 120, geforce_40_and_50, 3.165},
}};

// Three 16-bit products are the fewest that give FP32's accuracy.
constexpr double products_per_split = 3;

double rate_of(const Rates& rates, int capability, Types types) {
  const double int8 = 2 * rates.f16_acc16;  // on every one of these cards
  switch (facts_of(types).arithmetic) {
    case Arithmetic::f32:
      return rates.f32;
    case Arithmetic::tf32:
      return rates.tf32;
    case Arithmetic::f32_split:
      return std::max(rates.f32, rates.f16 / products_per_split);
    case Arithmetic::f16:
      return rates.f16;
    case Arithmetic::f16_acc16:
      return rates.f16_acc16;
    case Arithmetic::fp8:
      return rates.e4m3;
    case Arithmetic::int8:
      return int8;
    case Arithmetic::fp4:  // Before Blackwell, its codes fit into INT8.
      return capability >= 100 ? 2 * rates.e4m3 : int8;
  }
  return 0;
}

}  // namespace

std::optional<double> peak_tflops(const Device& device, Types types) {
  std::string words = ' ' + device.name + ' ';
  std::replace(words.begin(), words.end(), '-', ' ');
  for (const Model& model : models) {
    if (model.capability != device.capability) continue;
    if (fnmatch(model.pattern, words.c_str(), 0) != 0) continue;
    const double ghz = std::max(device.clock_ghz, model.top_ghz);
    const double peak = rate_of(model.rates, model.capability, types) * device.sm_count * ghz / 1e3;
    if (peak > 0) return peak;
  }
  return std::nullopt;
}

std::optional<double> roofline_us(const Device& device, const Problem& problem) {
  const auto tflops = peak_tflops(device, problem.types);
  if (!tflops || device.memory_gbps <= 0) return std::nullopt;
  return std::max(problem.flops() / (*tflops * 1e6), problem.bytes() / (device.memory_gbps * 1e3));
}

}  // namespace gemm::measure
