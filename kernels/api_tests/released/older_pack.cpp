// All that a loader may read of a pack that release 2f535f2 built.
#include <cstdint>

extern "C" __attribute__((visibility("default"))) const void* gemm_pack_entry() {
  static const uint32_t abi_version = 1;
  return &abi_version;
}
