// The rows of a tuning log. See docs/tuning.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/timer.hpp"
#include "suites/cases.hpp"

namespace gemm::tune {

inline constexpr const char* log_header =
    "problem,types,transposes,m,n,k,batch,kernel,config,estimated_us,measured_us,launches,peer_us,"
    "log_version,cache,gpu,gpu_facts\n";

struct Measured {
  std::string config;
  double estimated_us = 0, us = 0;
  int launches = 0;
};

std::string log_rows(const suites::Case& item, const std::vector<Measured>& measured,
                     std::optional<double> peer_us, measure::Cache cache, const Device& gpu);

}  // namespace gemm::tune
