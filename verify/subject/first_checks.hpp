// The launches that a kernel must get right on a problem before it is timed on it. Those that are
// timed are checked too, but they are all alike; these differ in the ways that a kernel which
// caches, skips or ignores something gets wrong.
#pragma once

#include "oracle/trial.hpp"

namespace gemm::subject {

/// Launches on new values; with C left as it was, and only one element of A, one of B, either's
/// scales or the bias changed; on zeros in C; at other addresses, if the trial has room; and with
/// other scalars.
oracle::Verdict check_reuse(oracle::Trial& trial, const oracle::Launchable& kernel,
                            CUstream_st* stream);

/// A launch with empty groups; then, on the same A and B, one with every row in one group. The
/// trial keeps those.
oracle::Verdict check_other_groups(oracle::Trial& trial, const oracle::Launchable& kernel,
                                   CUstream_st* stream);

/// Launches on other groups, and on other kinds of values where normal ones could hide a fault at
/// this size: whole numbers if the bound is loose, NaN if a size may end inside a tile, and
/// positive ones if FP8 sums must be precise. The trial starts again.
oracle::Verdict check_other_values(oracle::Trial& trial, const oracle::Launchable& kernel,
                                   CUstream_st* stream);

}  // namespace gemm::subject
