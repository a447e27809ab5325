// A kernel that lets the next one in its stream start early, and only then writes that one's
// inputs.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace gemm::verify {

struct LateCopies {
  struct Copy {
    unsigned char* to;
    const unsigned char* from;
    size_t bytes;
  };

  static constexpr int most = 12;
  Copy each[most] = {};
  int count = 0;
};

/// It waits for some milliseconds first, in which the host can enqueue what follows.
void enqueue_late_writer(const LateCopies& copies, cudaStream_t stream);

}  // namespace gemm::verify
