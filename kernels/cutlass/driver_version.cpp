// CUTLASS 4.3 calls this one driver function directly. Linking the driver for it would keep the
// pack from loading on a machine without a GPU.
#include <cuda.h>
#include <cuda_runtime_api.h>

CUresult cuDriverGetVersion(int* driverVersion) {
  return cudaDriverGetVersion(driverVersion) == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}
