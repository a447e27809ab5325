// The subcommands, once their arguments are parsed. Each throws Error for unusable input.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/error.hpp"

namespace gemm::gate {

// Each subcommand reads the ones it has flags for.
struct Arguments {
  std::string baseline;
  std::vector<std::string> results;
  std::string recheck;
  std::string verification;
  std::string policy;
  std::optional<double> threshold;
  bool paired = false;
  bool subset = false;
  bool report_only = false;
  bool allow_noisy = false;
  bool reset_best = false;

  std::string out;
  std::string markdown;
  std::string junit;
  std::string json;
  std::string suspects;
  std::string ladder_svg;
};

ExitCode run_compare(const Arguments& arguments);
ExitCode run_accept(const Arguments& arguments);
ExitCode run_merge(const Arguments& arguments);
ExitCode run_report(const Arguments& arguments);
ExitCode run_locate(const Arguments& arguments);

}  // namespace gemm::gate
