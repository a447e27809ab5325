// A Python kernel's own inputs and reference, as the subject of a trial.
#pragma once

#include <memory>

#include "oracle/trial.hpp"
#include "pack/bridge.hpp"

namespace gemm::subject {

/// Null for a kernel of the file that computes a product.
std::shared_ptr<const oracle::Operation> operation_of(python::Table& file,
                                                      const KernelInfo& kernel);

}  // namespace gemm::subject
