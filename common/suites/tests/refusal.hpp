// Checks on the messages with which bad input is refused or warned of.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace gemm {

inline std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "(it was accepted)";
}

inline auto collect(std::vector<std::string>& warnings) {
  return [&warnings](const std::string& text) { warnings.push_back(text); };
}

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace gemm
