// What gemm_verify found, from the file that its --gtest_output=xml:FILE writes.
#pragma once

#include <string>
#include <vector>

namespace gemm::gate {

struct FailedCheck {
  std::string name;                   // "edges.f32/warptile"
  std::vector<std::string> messages;  // The first, and the last, which reproduces it
};

std::vector<FailedCheck> read_failed_checks(const std::string& path);

}  // namespace gemm::gate
