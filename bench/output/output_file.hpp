// Which file a run's output may replace.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gemm::bench {

/// Throws if `path`, the value of `flag`, cannot be written, is one of the run's `inputs` under any
/// name, or holds a baseline or a policy.
void require_replaceable(const char* flag, const std::string& path,
                         const std::vector<std::string>& inputs,
                         const char* an_input = "an input of this run");

/// Where an interrupted run goes: `path`, or "<stem>.incomplete<extension>" if that would replace
/// earlier results.
std::filesystem::path path_for_incomplete(const std::filesystem::path& path);

}  // namespace gemm::bench
