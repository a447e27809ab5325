// Compact output for hundreds of tests: failures in full, then one line for each check.
#pragma once

namespace gemm::verify {

/// Replaces GoogleTest's console output.
void install_compact_printer();

}  // namespace gemm::verify
