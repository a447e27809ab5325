#pragma once

#include "gemm/error.hpp"

namespace gemm::testing {

/// The Error that `action` throws; one with GEMM_SUCCESS if it throws none.
template <class Action>
Error failure_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {GEMM_SUCCESS, "no error"};
}

}  // namespace gemm::testing
