// The exception that carries a status and its explanation up to the nearest C boundary.
#pragma once

#include <stdexcept>
#include <string>

#include "gemm/gemm.h"

namespace gemm {

class Error : public std::runtime_error {
 public:
  Error(gemm_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  gemm_status status() const { return status_; }

 private:
  gemm_status status_;
};

/// GEMM_INTERNAL_ERROR for any exception but an Error.
inline gemm_status status_of(const std::exception& error) {
  const auto* known = dynamic_cast<const Error*>(&error);
  return known != nullptr ? known->status() : GEMM_INTERNAL_ERROR;
}

}  // namespace gemm
