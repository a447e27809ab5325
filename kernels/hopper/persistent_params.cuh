// What wgmma_persistent is launched with.
#pragma once

#include "core/fusion.cuh"
#include "device/line_scales.hpp"
#include "hopper/block_queue.hpp"
#include "hopper/fragment_store.cuh"
#include "hopper/group_queue.cuh"
#include "hopper/opening.hpp"
#include "hopper/scale_source.hpp"
#include "hopper/tile_load.hpp"

namespace gemm::hopper {

template <class Out>
struct PersistentParams {
  TileLoad loads[2];
  CUtensorMap out_map;
  CUtensorMap c_map;  // for a Loader's prefetch, or if Stores::fused reads C
  int stages, stage_bytes;
  int barrier_offset;  // in shared memory, from the first stage
  int sharers;         // the blocks that fill one another's stages
  Opening opening;
  Destination<Out> to;
  ClusterSchedule schedule;
  float* partials;
  int stagger, last_stagger;  // in steps
  Fusion<Out> fusion;
  LineScales scales;             // if the operands were scanned
  int c_boxes;                   // of c_map, that a Loader brings into L2 for each tile
  ScaleSource scale_sources[2];  // of FP8 operands, in the order of `loads`
  Groups groups;
  bool scales_by_tma;  // those of each line, through scale_map
  CUtensorMap scale_map;
  Divisor ring_length;  // `stages`
};

/// This block's.
template <class Tile, class Loop, class Out>
__device__ __forceinline__ auto queue_of(const PersistentParams<Out>& p, bool may_split) {
  if constexpr (Loop::grouped) {
    return GroupQueue<Tile::m>(p.groups, static_cast<int>(blockIdx.x));
  } else {
    return BlockQueue(p.schedule, static_cast<int>(blockIdx.x), may_split);
  }
}

}  // namespace gemm::hopper
