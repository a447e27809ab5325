// The gate's one kind of failure, and its exit codes.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace gemm::gate {

enum class ExitCode { pass = 0, fail = 1, unusable = 2, noisy = 3 };

// Input that cannot be used, or output that cannot be written. The message is for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace gemm::gate
