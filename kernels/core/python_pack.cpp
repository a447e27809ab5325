#include "core/python_pack.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <string>
#include <system_error>

namespace gemm {
namespace {

/// A pack has one registry, and dlopen maps a file once. So each Python file gets a copy in memory,
/// whose descriptor stays open to keep its name apart from the next one's.
void* open_copy(const std::filesystem::path& library) {
  std::ifstream original(library, std::ios::binary);
  if (!original) throw std::runtime_error("Python files need " + library.string());
  const int memory = memfd_create(library.filename().c_str(), MFD_CLOEXEC);
  if (memory < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  const std::string name = "/proc/self/fd/" + std::to_string(memory);
  std::ofstream(name, std::ios::binary) << original.rdbuf();
  void* copy = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (copy == nullptr) throw std::runtime_error(library.string() + ": " + dlerror());
  return copy;
}

}  // namespace

const gemm_pack* open_python_pack(const std::filesystem::path& file,
                                  const std::filesystem::path& library) {
  void* copy = open_copy(library);
  const auto open = reinterpret_cast<decltype(&gemm_python_open)>(dlsym(copy, "gemm_python_open"));
  const auto entry = reinterpret_cast<decltype(&gemm_pack_entry)>(dlsym(copy, "gemm_pack_entry"));
  if (open == nullptr || entry == nullptr)
    throw std::runtime_error(library.string() + " is not of this release");
  const gemm_pack* pack = nullptr;
  if (open(file.c_str(), library.parent_path().c_str(), &pack) == GEMM_SUCCESS) return pack;
  throw std::runtime_error(entry()->last_error());
}

}  // namespace gemm
