// The tiles that are compiled: M, N, K, and the blocks that share an SM. Larger ones spill.
#pragma once

#define GEMM_TILE_SHAPES(X) \
  X(128, 128, 64, 1)        \
  X(128, 128, 64, 2)        \
  X(128, 128, 128, 1)       \
  X(128, 64, 64, 2)         \
  X(64, 128, 64, 2)         \
  X(64, 64, 128, 2)
