// Checks on the messages with which bad input is refused.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace gemm {

inline std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "(it was accepted)";
}

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace gemm
