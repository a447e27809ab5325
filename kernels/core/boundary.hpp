// The C boundary: exceptions end here and become a status and a message.
#pragma once

#include <exception>
#include <new>
#include <string>

#include "core/context.hpp"

namespace gemm {

inline std::string& last_error() {
  thread_local std::string message;
  return message;
}

inline gemm_status record_failure(gemm_status status, const char* message) noexcept {
  try {
    last_error() = message;
  } catch (const std::bad_alloc&) {
    last_error().clear();
  }
  return status;
}

template <class Action>
gemm_status guarded(const Action& action) noexcept {
  try {
    action();
    return GEMM_SUCCESS;
  } catch (const std::bad_alloc&) {
    return record_failure(GEMM_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return record_failure(status_of(error), error.what());
  } catch (...) {
    return record_failure(GEMM_INTERNAL_ERROR, "an exception of an unknown type");
  }
}

inline Context& checked(gemm_context* context) {
  if (context == nullptr) throw Error(GEMM_BAD_CONTEXT, "context is null; call gemm_create");
  return *context;
}

}  // namespace gemm
