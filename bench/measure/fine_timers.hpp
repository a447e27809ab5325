// Clocks for short kernels, where one pair of events moves in steps of over 1%.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>

#include "measure/timer.hpp"

namespace gemm::measure {

/// Below this time of one launch, a case gets a fine clock too.
inline constexpr double short_us = 100;

inline constexpr size_t shortest_graph = 4;

/// The clock cannot be used for these kernels, or on this machine. That is no kernel's fault.
struct ClockUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// How many launches a graph has, each with a set of operands. It depends on nothing but the
/// arguments, so that graph times of different runs compare. 0 if too few sets would stay warm.
size_t graph_length(const Problem& problem, Cache cache, size_t l2_bytes);

/// One CUDA graph of `length` launches between two events, after one flush. Its times are those of
/// one launch. The trial must have that many sets. Throws ClockUnavailable.
std::unique_ptr<Timer> make_graph_timer(Stopwatch& stopwatch, size_t length);

/// CUPTI's times of all that one launch runs, from the first start to the last end. Throws
/// ClockUnavailable.
std::unique_ptr<Timer> make_trace_timer(Stopwatch& stopwatch);

}  // namespace gemm::measure
