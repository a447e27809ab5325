// The bridge to Google Benchmark, which orders the cases, repeats them and computes the aggregates.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "app/job.hpp"
#include "app/report.hpp"
#include "app/result.hpp"

namespace gemm::bench {

/// Measures one of Job::tasks, with all its repetitions. Empty once the run has been stopped.
using Measure = std::function<std::optional<Result>(size_t task)>;

/// Registers a fixture for each task and runs them. The report lacks only this program's context.
Report run_benchmarks(const Job& job, const Measure& measure);

}  // namespace gemm::bench
