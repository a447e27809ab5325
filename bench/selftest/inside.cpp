#include "inside.hpp"

#include <vector>

namespace {

std::vector<cudaError_t (*)(unsigned)>& setters() {
  static std::vector<cudaError_t (*)(unsigned)> all;
  return all;
}

}  // namespace

gemm::selftest::PlantedWait::PlantedWait(cudaError_t (*set)(unsigned)) { setters().push_back(set); }

cudaError_t gemm_plant_inside(unsigned cycles) {
  static unsigned planted = 0;
  if (cycles == planted) return cudaSuccess;
  for (const auto set : setters()) {
    const cudaError_t result = set(cycles);
    if (result != cudaSuccess && result != cudaErrorNoKernelImageForDevice) return result;
  }
  planted = cycles;
  cudaGetLastError();
  return cudaDeviceSynchronize();
}
