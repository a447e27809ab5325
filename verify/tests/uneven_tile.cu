// Compiles only if 128 rows split evenly among threads of THREAD_ROWS each; its test passes 12.
#include "simt/tile.cuh"

#ifndef THREAD_ROWS
#define THREAD_ROWS 8
#endif

template struct gemm::simt::BlockTile<128, 128, 8, THREAD_ROWS, 8>;
