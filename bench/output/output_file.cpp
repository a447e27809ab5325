#include "output/output_file.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <system_error>

#include "plumbing/input_file.hpp"
#include "plumbing/output_file.hpp"

namespace gemm::bench {
namespace {

namespace fs = std::filesystem;

/// Empty for a file that the gate could not read either.
std::string text_of(const std::string& path) {
  constexpr size_t max_mib = 256;
  try {
    return plumbing::read_text(path, max_mib);
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace

void require_replaceable(const char* flag, const std::string& path,
                         const std::vector<std::string>& inputs, const char* an_input) {
  plumbing::require_writable(path);
  std::error_code unknown;
  if (!fs::is_regular_file(path, unknown)) return;
  const auto refuse = [&](const char* what, const char* advice) {
    throw std::invalid_argument(
        fmt::format("{} names {}, which is {}; {}", flag, path, what, advice));
  };
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, unknown)) refuse(an_input, "choose another file");
  }
  const std::string text = text_of(path);
  if (text.find("\"gemm_baseline_version\"") != std::string::npos) {
    refuse("a baseline", "choose another file, and store that with `gemm_gate accept`");
  }
  if (text.find("\"gemm_policy_version\"") != std::string::npos)
    refuse("a policy", "choose another file");
}

fs::path path_for_incomplete(const fs::path& path) {
  std::error_code unknown;
  if (!fs::is_regular_file(path, unknown) || fs::is_empty(path, unknown)) return path;
  return fs::path(path).replace_extension(".incomplete" + path.extension().string());
}

}  // namespace gemm::bench
