// The C API with a context, a stream and memory from the CUDA driver API, without the runtime.
#include <cuda.h>
#include <dlfcn.h>
#include <gemm/gemm.h>

#include <string>

#include "example.hpp"

namespace {

/// The driver is loaded at run time only so that this starts without one; linking it works too.
template <class Function, class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = driver == nullptr ? nullptr : dlsym(driver, name);
  if (function == nullptr) throw gemm::Error(GEMM_NO_DEVICE, "there is no CUDA 13 driver");
  const CUresult result = reinterpret_cast<Function>(function)(arguments...);
  if (result == CUDA_SUCCESS) return;
  throw gemm::Error(result == CUDA_ERROR_NO_DEVICE ? GEMM_NO_DEVICE : GEMM_CUDA_ERROR,
                    name + (" returned " + std::to_string(result)));
}
// In two steps, because cuda.h defines many names as those of their current versions.
#define QUOTED(name) #name
#define DRIVER(name, ...) call_driver<decltype(&(name))>(QUOTED(name), __VA_ARGS__)

CUdeviceptr upload(const std::vector<float>& values, CUstream stream) {
  CUdeviceptr address = 0;
  DRIVER(cuMemAlloc, &address, values.size() * sizeof(float));
  DRIVER(cuMemcpyHtoDAsync, address, values.data(), values.size() * sizeof(float), stream);
  return address;
}

void* as_pointer(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void check(gemm_status status) {
  if (status != GEMM_SUCCESS) throw gemm::Error(status, gemm_last_error());
}

bool example() {
  CUdevice device = 0;
  CUcontext cuda = nullptr;
  CUstream stream = nullptr;
  DRIVER(cuInit, 0);
  DRIVER(cuDeviceGet, &device, 0);
  DRIVER(cuCtxCreate, &cuda, nullptr, 0, device);
  DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);

  constexpr int m = 200, n = 120, k = 90;
  const std::vector<float> host_a = sample_matrix(m, k), host_b = sample_matrix(k, n);
  std::vector<float> host_c(m * n);
  const CUdeviceptr a = upload(host_a, stream), b = upload(host_b, stream);
  const CUdeviceptr c = upload(host_c, stream);

  gemm_context* context = nullptr;
  check(gemm_create(&context));
  check(gemm_run(context, nullptr, GEMM_F32, GEMM_ROW_MAJOR, GEMM_NO_TRANS, GEMM_NO_TRANS, m, n, k,
                 1, as_pointer(a), k, as_pointer(b), n, 0, as_pointer(c), n, stream));
  DRIVER(cuMemcpyDtoHAsync, host_c.data(), c, host_c.size() * sizeof(float), stream);
  DRIVER(cuStreamSynchronize, stream);

  gemm_destroy(context);
  DRIVER(cuCtxDestroy, cuda);  // frees the stream and the matrices too
  return host_c == cpu_product(host_a, host_b, m, n, k);
}

}  // namespace

int main() { return run_example(example); }
