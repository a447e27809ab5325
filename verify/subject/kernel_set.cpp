// Loads packs and refuses duplicate names.
#include "subject/kernel_set.hpp"

#include <locale>

#include "gemm/error.hpp"
#include "subject/python_operation.hpp"

namespace gemm::subject {

Problem PackedKernel::as_timed(const Problem& problem, const PackContext& context) const try {
  Problem timed = problem;
  timed.packed = info.declared.packs_weights && problem.weights != Weights::none;
  if (timed.packed) context.configs(info.name, timed);
  return timed;
} catch (const Error& error) {
  if (error.status() != GEMM_UNSUPPORTED) throw;
  return problem;
}

std::vector<PackedKernel> kernels_of(const std::string& path, python::Table* table) {
  const Pack pack = table != nullptr ? program::open_python(path, *table) : Pack(path);
  std::locale::global(std::locale::classic());
  std::vector<PackedKernel> kernels;
  kernels.reserve(pack.kernels().size());
  for (const KernelInfo& info : pack.kernels())
    kernels.push_back(
        {info, pack, true, table, table != nullptr ? operation_of(*table, info) : nullptr});
  return kernels;
}

KernelSet load_kernels(const program::Files& files) {
  program::move_into_python(files);
  KernelSet all;
  const auto add = [&](const std::string& path, python::Table* table, bool loaded) {
    const std::vector<PackedKernel> kernels = kernels_of(path, table);
    if (kernels.empty()) {
      throw Error(GEMM_BAD_KERNEL,
                  path + " registers no kernel" +
                      (table != nullptr ? ": decorate a function with @gemm_suite.kernel" : ""));
    }
    for (PackedKernel kernel : kernels) {
      kernel.loaded = loaded;
      const auto [place, is_new] = all.insert({{kernel.info.types, kernel.info.name}, kernel});
      if (is_new) continue;
      throw Error(GEMM_BAD_KERNEL, "duplicate kernel name: " + kernel.info.name + " is in both " +
                                       place->second.pack.path() + " and " + path + "; rename one");
    }
  };
  add(Pack::own_library("libgemm.so"), nullptr, false);
  size_t tables = 0;
  for (const std::string& path : files.packs)
    add(path, program::is_python(path) ? &program::host()->files[tables++] : nullptr, true);
  return all;
}

}  // namespace gemm::subject
