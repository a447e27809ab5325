// Whether this program can use the GPU, and if not, whose fault that is.
#pragma once

#include <string>

namespace gemm {

struct GpuStatus {
  enum Kind {
    usable,
    absent,      // no GPU, or no driver at all: only host kernels can run
    bad_driver,  // too old for this build, or it does not start
    no_code,     // the GPU works, but this build has no code for it
  };

  Kind kind = usable;
  std::string message;  // the cause and the remedy; empty if usable
};

/// Of the calling thread's current device. It starts CUDA there.
GpuStatus gpu_status();

}  // namespace gemm
