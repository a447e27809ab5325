// Device memory for trials. Small blocks are recycled, as cudaMalloc costs more than a small trial.
#pragma once

#include <cstddef>
#include <memory>

namespace gemm::oracle {

/// See Backend::allocate. Release a block only while no work uses it.
std::shared_ptr<void> allocate_device_block(size_t bytes, bool exact);

}  // namespace gemm::oracle
