#include "core/registry.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace gemm {
namespace {

bool comes_before(const Kernel& left, const Kernel& right) {
  return std::tie(left.info.name, left.info.types) < std::tie(right.info.name, right.info.types);
}

/// Names go into case names, NVTX ranges and tuning tables, where most punctuation is syntax.
bool is_valid_name(const std::string& name) {
  constexpr const char* allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  return !name.empty() && name.find_first_not_of(allowed) == std::string::npos;
}

}  // namespace

Registry& Registry::of_pack() {
  // Never destroyed: the registered closures may own CUDA objects, which cannot be freed at exit.
  static auto* registry = new Registry;
  return *registry;
}

void Registry::add(Kernel kernel) {
  const auto place = std::lower_bound(kernels_.begin(), kernels_.end(), kernel, comes_before);
  if (!is_valid_name(kernel.info.name)) {
    fault_ = "the kernel name \"" + kernel.info.name + "\" must be letters, digits and _ alone";
  } else if (place != kernels_.end() && !comes_before(kernel, *place)) {
    fault_ = "duplicate kernel name: " + kernel.info.name + " is registered twice for " +
             std::string(to_string(kernel.info.types)) + "; rename one";
  } else {
    kernels_.insert(place, std::move(kernel));
  }
}

const std::vector<Kernel>& Registry::kernels() const {
  if (!fault_.empty()) throw Error(GEMM_BAD_KERNEL, fault_);
  return kernels_;
}

const Kernel& Registry::find(std::string_view name, Types types) const {
  std::string other_types;
  for (const Kernel& kernel : kernels()) {
    if (kernel.info.name != name) continue;
    if (kernel.info.types == types) return kernel;
    other_types += (other_types.empty() ? "" : ", ") + std::string(to_string(kernel.info.types));
  }
  if (other_types.empty()) {
    throw Error(GEMM_BAD_KERNEL, "there is no kernel named \"" + std::string(name) + '"');
  }
  throw Error(GEMM_UNSUPPORTED, std::string(name) + " takes " + other_types + ", not " +
                                    std::string(to_string(types)));
}

Registration::Registration(Kernel kernel) { Registry::of_pack().add(std::move(kernel)); }

}  // namespace gemm
