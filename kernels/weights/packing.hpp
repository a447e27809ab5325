// Brings a product's inputs into the form that the kernels for quantized weights read. The
// problems here have their weights in B.
#pragma once

#include <cuda_runtime_api.h>

#include "gemm/problem.hpp"

namespace gemm::weights {

/// Loads the kernels of the calls below, as a plan must.
void load_packing(Types types);

/// Fills `o.packed_weights` from B and its scales.
void pack(const Problem& problem, const Operands& o, bool on_host, cudaStream_t stream);

/// How the kernels read op(A): as it is given if they can, or else as gather_activations() writes
/// it.
Storage activations_of(const Problem& problem);
bool gathers_activations(const Problem& problem);
void gather_activations(const Problem& problem, const Operands& o, void* target,
                        cudaStream_t stream);

}  // namespace gemm::weights
