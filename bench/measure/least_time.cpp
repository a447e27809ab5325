#include "measure/least_time.hpp"

#include <algorithm>

#include "measure/roofline.hpp"

namespace gemm::measure {
namespace {

constexpr double margin = 0.8;

/// FP32's accuracy can be had from three 16-bit products, and TF32's from one. Others' sums may be
/// kept in FP16 for a few terms at a time, which some cards do twice as fast.
double fastest_tflops(const Device& device, Types types) {
  const auto peak = [&](Types unit) { return peak_tflops(device, unit).value_or(0); };
  const double half = std::max(peak(Types::f16), peak(Types::f16_acc16));
  const bool is_fp32 = types == Types::f32 || types == Types::f32_split;
  return std::max(peak(types), is_fp32 ? half / 3 : half);
}

}  // namespace

double least_us(const Device& device, const Problem& problem, Cache cache) {
  const double tflops = fastest_tflops(device, problem.types);
  const double arithmetic_us = tflops > 0 ? problem.flops() / (tflops * 1e6) : 0;
  const auto l2 = static_cast<double>(device.l2_bytes);
  // A batch's matrices may overlap, and are then smaller than their sum.
  const auto bytes = [](const Storage& s) {
    return std::min(s.bytes(), static_cast<double>(s.span()) * size_of(s.element));
  };
  const double inputs = bytes(problem.a()) + bytes(problem.b()), output = bytes(problem.d());
  const double moved = cache == Cache::cold ? inputs + std::max(0.0, output - l2)
                                            : std::max(0.0, inputs + output - 2 * l2);
  const double memory_us = device.memory_gbps > 0 ? moved / (device.memory_gbps * 1e3) : 0;
  return margin * std::max(arithmetic_us, memory_us);
}

}  // namespace gemm::measure
