#include "measure/roofline.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace gemm::measure {
namespace {

/// Floating-point operations of one SM in one cycle; 0 where it has no such instruction.
struct Rates {
  std::string_view model;
  int capability;
  double f32, tf32, f16, e4m3;
};

// Cards of one compute capability can differ in tensor rate, so the model must match too.
constexpr std::array<Rates, 4> known_rates = {{
    {"A100", 80, 128, 1024, 2048, 0},
    {"H100", 90, 256, 2048, 4096, 8192},
    {"H200", 90, 256, 2048, 4096, 8192},
    {"H800", 90, 256, 2048, 4096, 8192},
}};

// Three 16-bit products are the fewest that give FP32's accuracy.
constexpr double products_per_split = 3;

double rate_of(const Rates& rates, Types types) {
  if (types == Types::f32) return rates.f32;
  if (types == Types::tf32) return rates.tf32;
  if (types == Types::f32_split) return rates.f16 / products_per_split;
  return types == Types::e4m3 ? rates.e4m3 : rates.f16;
}

}  // namespace

std::optional<double> peak_tflops(const Device& device, Types types) {
  for (const Rates& rates : known_rates) {
    if (rates.capability != device.capability) continue;
    if (device.name.find(rates.model) == std::string::npos) continue;
    const double peak = rate_of(rates, types) * device.sm_count * device.clock_ghz / 1e3;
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
