// Puts a tally's findings into words, in the caller's terms: its layout and its names for A and B.
#pragma once

#include <string>

#include "oracle/matrix.hpp"
#include "oracle/tally.hpp"

namespace gemm::oracle {

/// The worst element and where the wrong ones lie. The tally has at least one.
std::string describe_errors(const Tally& tally, const Matrix& output, const char* name,
                            bool column_major);

/// What was written that must not be. The tally has at least one such place.
std::string describe_damage(const Tally& tally, const Matrix& matrix, const char* name);

}  // namespace gemm::oracle
