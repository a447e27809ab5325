/* A libcuda.so.1 that only tells its version and whether it starts: MOCK_CUDA_VERSION, such as
 * 12080, and MOCK_CUDA_INIT, a CUresult. */
#include <stdlib.h>

static int setting(const char* name) {
  const char* text = getenv(name);
  return text != NULL ? (int)strtol(text, NULL, 10) : 0;
}

int cuInit(unsigned flags) {
  (void)flags;
  return setting("MOCK_CUDA_INIT");
}

int cuDriverGetVersion(int* version) {
  *version = setting("MOCK_CUDA_VERSION");
  return 0;
}
