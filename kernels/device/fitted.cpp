#include "device/fitted.hpp"

namespace gemm {

std::map<std::string, double>& fitted_constants() {
  // Never destroyed, since a program may multiply while it exits.
  static auto& all = *new std::map<std::string, double>{
#include "device/fitted.inc"
  };
  return all;
}

}  // namespace gemm
