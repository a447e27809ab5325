// Opens the GPU on which kernels are to run.
#pragma once

#include <memory>

#include "gemm/device.hpp"

struct CUevent_st;
struct CUstream_st;

namespace gemm::subject {

/// Makes it the current one. It is not present(), and its name says why, if there is none or this
/// build has no code for it. Throws std::runtime_error for a bad index or a driver that is too old.
Device open_gpu(int index);

/// A stream that nothing orders implicitly, unlike the default one.
std::shared_ptr<CUstream_st> make_unordered_stream();

using Event = std::shared_ptr<CUevent_st>;

Event make_event();
/// Waits for `stop`.
double microseconds_between(const Event& start, const Event& stop);

}  // namespace gemm::subject
