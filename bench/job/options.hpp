// The command line of gemm_bench. See docs/gemm_bench.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "measure/timer.hpp"
#include "suites/cases.hpp"

namespace gemm::bench {

enum ExitCode : int { exit_done = 0, exit_kernel_failed = 1, exit_usage = 2, exit_no_gpu = 4 };

struct Shard {
  size_t index = 1, count = 1;  // index counts from 1
};

struct Options {
  std::string program;

  // What runs.
  suites::Selection selection;
  std::string filter;
  std::optional<Shard> shard;
  std::vector<std::string> packs, tuning;
  std::string against, config;
  std::string python, against_python;        // interpreters; empty for python3, and for the same
  std::map<std::string, std::string> pairs;  // from our kernel to the other build's
  int device = 0;

  // How it is measured.
  measure::Method method;
  int repetitions = 5;
  std::optional<double> repetition_seconds, warmup_seconds, timeout_seconds;
  std::optional<int> rounds;
  uint64_t seed = 1;
  bool shuffle = false, against_first = false;

  // What is done in place of measuring.
  bool list = false, print_suite = false, find_gpu = false, profile = false;

  // Where results go.
  std::string out, out_format = "json", format = "console", time_unit = "us";
  bool report_aggregates_only = false, display_aggregates_only = false;
  std::map<std::string, std::string> context;

  bool paired() const { return !against.empty() || !pairs.empty(); }
};

/// Empty once --help or --version has been answered. Throws std::invalid_argument for bad usage.
std::optional<Options> parse_options(const std::vector<std::string>& arguments);

}  // namespace gemm::bench
