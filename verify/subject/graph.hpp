// Launches captured in a CUDA graph.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <stdexcept>

namespace gemm::subject {

/// That is no fault: a launcher need not work under capture.
struct CannotCapture : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr const char* leaves_work_unjoined =
    "it left work on another stream: make the stream that it is given wait for that work";

/// What `enqueue` puts on `stream`, ready to launch. Null if it forks a stream and does not join
/// it. Throws CannotCapture.
std::shared_ptr<CUgraphExec_st> capture(cudaStream_t stream, const std::function<void()>& enqueue);

}  // namespace gemm::subject
