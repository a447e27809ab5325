// Tests that run a pack's kernels once on the host and once on the GPU.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "gemm/device.hpp"
#include "tests/program.hpp"

namespace gemm::tests {

/// Its parameter is "host" or "gpu".
class OnHostAndGpu : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    if (gpu() && !current_device().present()) GTEST_SKIP() << "needs a GPU";
  }

  static bool gpu() { return GetParam() == "gpu"; }
  static std::string name(const std::string& kernel) { return GetParam() + '_' + kernel; }
  static Output brief_bench(const std::string& flags) {
    return run("gemm_bench --benchmark_min_time=4x --benchmark_out=out.json" + flags);
  }
};

/// The first row of each "<types>/<kernel>" in gemm_bench's results.
inline std::map<std::string, nlohmann::json> first_rows(const std::string& json) {
  std::map<std::string, nlohmann::json> found;
  const auto results = nlohmann::json::parse(json);
  for (const auto& row : results.at("benchmarks")) {
    const std::string name = row.at("name");
    found.try_emplace(name.substr(0, name.find('/', name.find('/') + 1)), row);
  }
  return found;
}

/// What those rows say: the error, or "timed".
inline std::map<std::string, std::string> outcomes(const std::string& json) {
  std::map<std::string, std::string> found;
  for (const auto& [kernel, row] : first_rows(json)) {
    found[kernel] = row.value("real_time", 0.0) > 0 ? "timed" : row.value("error_message", "");
  }
  return found;
}

}  // namespace gemm::tests
