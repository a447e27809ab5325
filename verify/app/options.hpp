// The command line of gemm_verify.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gemm::verify {

enum ExitCode { exit_passed = 0, exit_failed = 1, exit_usage = 2, exit_no_gpu = 4 };

struct Options {
  std::string program;
  std::vector<std::string> packs, kernels, types;
  std::vector<std::string> suites, shapes, transposes;
  uint64_t seed = 1;
  std::optional<double> timeout_s;
  bool quick = false;
  bool sanitizer = false;
  bool verbose = false;

  bool names_shapes() const { return !suites.empty() || !shapes.empty(); }
};

/// Returns an exit code if the program has nothing more to do. Call InitGoogleTest first.
std::optional<int> parse_options(int argc, char** argv, Options& options);

/// A shell command that runs one test again, on the same values.
std::string reproduce_command(const Options& options, const std::string& kernel,
                              const std::string& test);

}  // namespace gemm::verify
