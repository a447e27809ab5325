// Reads the files in which PyTorch's TunableOp lists a workload's products, tuned or not.
#pragma once

#include <optional>

#include "suites/records.hpp"
#include "suites/shape.hpp"

namespace gemm::suites {

/// Whether it is a product, or one of the "Validator" rows above them.
bool is_tunable_op_row(const Record& record);

/// In row-major terms. Empty for a row that is no product.
std::optional<Shape> read_tunable_op_row(const Record& record);

}  // namespace gemm::suites
