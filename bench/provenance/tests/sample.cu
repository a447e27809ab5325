// Code with no public name, since nvcc then makes names from the file's path. It is never run.
namespace {

__constant__ unsigned weights[2] = {0x51525354, 0x61626364};

__device__ __forceinline__ unsigned weighted(unsigned x) { return x * weights[x % 2]; }

__global__ void debug_line(unsigned* x) {
#if defined(OTHER_PTX) && __CUDA_ARCH__ == 900
  *x = weighted(*x) ^ 0x71727376;
#else
  *x = weighted(*x) ^ 0x71727374;
#endif
}

[[gnu::used]] void launch(unsigned* x) { debug_line<<<1, 1>>>(x); }

}  // namespace
