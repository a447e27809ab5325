// GPUs as values, for testing planning without one.
#pragma once

#include "gemm/device.hpp"

namespace gemm::testing {

inline Device hopper_device() {
  return {0,         "Hopper", 90,   132,  227 << 10,
          228 << 10, 50 << 20, 1.98, 3350, {0, 132, 66, 39, 30, 22, 17, 15, 15}};
}

inline Device ada_device() {
  return {0, "Ada", 89, 128, 99 << 10, 100 << 10, 72 << 20, 2.5, 1008, {}};
}

}  // namespace gemm::testing
