// Must not compile: 128 rows do not split among threads of 12 rows each.
#include "simt/tile.cuh"

template struct gemm::simt::BlockTile<128, 128, 8, 12, 8>;
