#include "app/counters.hpp"

#include "measure/roofline.hpp"

namespace gemm::bench {

void add_plan(Facts& facts, const PlanInfo& plan, const std::string& prefix) {
  facts.strings[prefix + "kernel"] = plan.kernel;
  facts.strings[prefix + "config"] = plan.config;
  facts.strings[prefix + "config_source"] = plan.source;
  const auto add_known = [&](const char* key, double value) {
    if (value >= 0) facts.numbers[prefix + key] = value;
  };
  add_known("registers", plan.registers);
  add_known("local_bytes", plan.local_bytes);
  add_known("shared_bytes", plan.shared_bytes);
  add_known("occupancy", plan.occupancy);
}

void add_speed(Facts& facts, const Problem& problem, double us, const Device& device) {
  facts.numbers["tflops"] = problem.flops() / us / 1e6;
  facts.numbers["gbps"] = problem.bytes() / us / 1e3;
  if (const auto limit = measure::roofline_us(device, problem))
    facts.numbers["roofline"] = *limit / us;
}

void add_card_state(Facts& facts, const measure::CardState& state) {
  if (state.sm_clock_mhz) facts.numbers["sm_clock_mhz"] = *state.sm_clock_mhz;
  if (state.other_processes) facts.numbers["other_processes"] = *state.other_processes;
  if (state.throttle_reasons) facts.strings["throttle_reasons"] = *state.throttle_reasons;
}

}  // namespace gemm::bench
