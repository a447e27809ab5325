// Loads packs and refuses duplicate names.
#include "subject/kernel_set.hpp"

#include <locale>

namespace gemm::subject {

Pack load_pack(const std::string& path) {
  Pack pack(path);
  std::locale::global(std::locale::classic());
  return pack;
}

KernelSet load_kernels(const std::vector<std::string>& packs) {
  KernelSet all;
  const auto add = [&](const Pack& pack, bool loaded) {
    if (pack.kernels().empty()) {
      throw Error(GEMM_BAD_KERNEL,
                  pack.path() + " registers no kernel" +
                      (pack.is_python() ? ": decorate a function with @gemm_suite.kernel" : ""));
    }
    for (const KernelInfo& info : pack.kernels()) {
      const auto [place, is_new] = all.insert({{info.types, info.name}, {info, pack, loaded}});
      if (is_new) continue;
      throw Error(GEMM_BAD_KERNEL, "duplicate kernel name: " + info.name + " is in both " +
                                       place->second.pack.path() + " and " + pack.path() +
                                       "; rename one");
    }
  };
  add(Pack::builtin(), false);
  for (const std::string& path : packs) add(load_pack(path), true);
  return all;
}

}  // namespace gemm::subject
