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

}  // namespace gemm
