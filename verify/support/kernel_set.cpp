// Loads packs and refuses duplicate names.
#include "support/kernel_set.hpp"

namespace gemm::support {

KernelSet load_kernels(const std::vector<std::string>& packs) {
  KernelSet all;
  const auto add = [&](const Pack& pack, bool loaded) {
    if (pack.kernels().empty()) throw Error(GEMM_BAD_KERNEL, pack.path() + " registers no kernel");
    for (const KernelInfo& info : pack.kernels()) {
      const auto [place, is_new] = all.insert({{info.types, info.name}, {info, pack, loaded}});
      if (is_new) continue;
      throw Error(GEMM_BAD_KERNEL, "duplicate kernel name: " + info.name + " is in both " +
                                       place->second.pack.path() + " and " + pack.path() +
                                       "; rename one");
    }
  };
  add(Pack::builtin(), false);
  for (const std::string& path : packs) add(Pack(path), true);
  return all;
}

}  // namespace gemm::support
