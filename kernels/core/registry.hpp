// The kernels of one pack.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gemm/kernel.hpp"

namespace gemm {

class Registry {
 public:
  /// This pack's own, filled by its Registration objects while it loads.
  static Registry& of_pack();

  /// A bad or duplicate name is kept for kernels() to throw, since loading must not.
  void add(Kernel kernel);
  /// Sorted by name, then types.
  const std::vector<Kernel>& kernels() const;
  /// Throws GEMM_BAD_KERNEL for an unknown name and GEMM_UNSUPPORTED for types it lacks.
  const Kernel& find(std::string_view name, Types types) const;

 private:
  std::vector<Kernel> kernels_;
  std::string fault_;
};

}  // namespace gemm
