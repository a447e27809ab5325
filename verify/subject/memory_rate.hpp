// The rate of a GPU's memory, which bounds a time from below. Some GPUs state a wrong one.
#pragma once

#include <optional>

#include "gemm/device.hpp"

namespace gemm::subject {

/// GB/s, read and written, of the fastest of a few copies on the current device. Nothing if it has
/// no room for them.
std::optional<double> copy_gbps(const Device& device);

/// The stated rate, or if the copy shows that to be wrong, the one that the copy suggests.
double plausible_gbps(double stated, double of_copy, bool shares_host_memory);

}  // namespace gemm::subject
