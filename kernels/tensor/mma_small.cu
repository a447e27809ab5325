// For small and thin problems. Tiny tiles spread the work over many SMs, a block's warps split
// K so that all its loads are in flight at once, and from Hopper on a cluster splits K further.
// Limited by the launch and one trip to memory, or by bandwidth when one operand is large.
#include "device/launch.cuh"
#include "tensor/choices.hpp"
#include "tensor/cluster_sum.cuh"
#include "tensor/instances.hpp"
#include "tensor/pipeline.cuh"
#include "tensor/tile_writer.cuh"

namespace gemm::tensor {
namespace {

struct ClusterSplit {
  int size_log2, depth, inbox_offset;
};

// The grid's own three dimensions name the tile, so no division stands before the first load.
template <Types types, class Tile, bool trans_a, bool trans_b>
__global__ void __launch_bounds__(Tile::threads, Tile::register_blocks)
    mma_small(ClusterSplit split, MmaArgs<types, int> args) {
  const int tile_col = static_cast<int>(blockIdx.x >> split.size_log2);
  const int rank = static_cast<int>(blockIdx.x) - (tile_col << split.size_log2);
  const int first_k = rank * split.depth;
  BlockWork<int> work{blockIdx.z, static_cast<int>(blockIdx.y) * Tile::m, tile_col * Tile::n,
                      first_k, existing(args.k, first_k, split.depth)};
  Pipeline<types, Tile, trans_a, trans_b, int> pipeline(args, work);

  using Out = typename Elements<types>::Out;
  if constexpr (Tile::fit == Fit::vectors && Tile::warps_k == 1) {
    if (split.size_log2 == 0 && args.beta == 0) {
      const TileCopier<Tile, Out, int> copier(args, work);
      return copier.write(pipeline.multiply().template stage_results<Out>(args.alpha));
    }
  }

  const int band = Tile::m >> split.size_log2;
  work.row += rank * band;
  TileWriter<Tile, Out> writer(args, work, band);
  writer.prefetch();
#if __CUDA_ARCH__ >= 900
  const ClusterSum<Tile> cluster(split.size_log2, block_memory() + split.inbox_offset);
  if (split.size_log2 > 0) cluster.open();
#endif
  const float* planes = pipeline.multiply().stage_sums();
#if __CUDA_ARCH__ >= 900
  if (split.size_log2 > 0) return cluster.write(writer, planes);
#endif
  writer.write(planes);
}

template <Types types>
using Function = void (*)(ClusterSplit, MmaArgs<types, int>);

template <Types types>
Plan make_plan(const Problem& p, const TileShape& tile, const ClusterChoice& choice,
               Function<types> function) {
  const dim3 grid(ceil_div(p.n, tile.n) * choice.splits, ceil_div(p.m, tile.m), p.batch);
  const LaunchShape shape{grid, tile.threads(), static_cast<size_t>(choice.shared_bytes),
                          choice.splits};
  const ClusterSplit split{__builtin_ctz(choice.splits), static_cast<int>(choice.split_depth),
                           choice.shared_bytes - tile.inbox_bytes()};
  return {[=](const Operands& operands, const Queue& queue) {
            launch(function, shape, queue.stream, split,
                   MmaArgs<types, int>::make(p, operands, choice.cache_a, choice.cache_b));
          },
          prepare_launch(function, shape)};
}

template <Types types, class Tile>
Function<types> function_for(const Problem& p) {
  return pick_by_transposes(p, [](auto trans_a, auto trans_b) -> Function<types> {
    return mma_small<types, Tile, decltype(trans_a)::value, decltype(trans_b)::value>;
  });
}

/// A GPU that runs code compiled for one before Hopper cannot use its clusters. One that a log
/// only describes has no index.
bool lacks_clusters(const Device& device) {
  return device.present() && device.resident_clusters[2] > 0 &&
         !is_hopper_code(load_kernel(probe_kernel()));
}

template <Types types, class... Tiles>
Offer offer_tiles(const Problem& problem, const Device& gpu, cost::Limit limit) {
  if (std::string reason = exceeds_small_limits(problem); !reason.empty()) return decline(reason);
  const Problem p = with_contiguous_vectors(problem);
  Device device = gpu;
  if (lacks_clusters(gpu)) device.resident_clusters = {};
  cost::Ranking ranking(cost::Model::mma_small, p, device, limit);
  ranking.use(cost::Setting(p));
  static constexpr std::array tiles = {Tiles::shape...};
  const Fit fit = fit_of(p);
  for (int id = 0; id < static_cast<int>(tiles.size()); ++id) {
    if (tiles[id].fit == fit) add_cluster_splits(ranking, p, device, tiles[id], id);
  }
  const auto make = [&](const cost::Sketch& sketch) {
    const TileShape& tile = tiles[sketch.id];
    const Function<types> function = std::array{function_for<types, Tiles>...}[sketch.id](p);
    const int splits = sketch.cluster.k;
    return Candidate{
        tile_name(sketch.tile) + (fit == Fit::anything ? "_any" : "") + split_suffix(splits), 0, 0,
        [=, &tile] { return make_plan<types>(p, tile, {p, tile, splits}, function); }};
  };
  return ranking.offer(make, "it has more than 2^30 tiles");
}

template <Types types, class... Tiles>
Kernel describe() {
  return cost::modelled_kernel({"mma_small", types, Architectures::ampere_or_later()},
                               offer_tiles<types, Tiles...>);
}

// The tiles. The deep ones put the least work on each SM, the wide and tall ones stream one large
// operand, and the shallow ones keep many blocks resident for large outputs. The ragged ones take
// every problem that the others cannot.
using DeepTiny = Tile<16, 16, 256, 1, 1, 4, 8, Fit::vectors>;
using Deep = Tile<32, 32, 256, 1, 1, 4, 5, Fit::vectors>;
using Small = Tile<32, 32, 128, 2, 2, 1, 8, Fit::vectors>;
using Medium = Tile<64, 64, 128, 2, 2, 1, 4, Fit::vectors>;
using Wide = Tile<16, 64, 128, 1, 4, 1, 8, Fit::vectors>;
using Wider = Tile<32, 128, 128, 1, 4, 1, 5, Fit::vectors>;
using Tall = Tile<64, 16, 128, 4, 1, 1, 8, Fit::vectors>;
using ShallowSmall = Tile<32, 64, 64, 2, 2, 1, 4, Fit::vectors>;
using Shallow = Tile<64, 64, 64, 2, 2, 1, 4, Fit::vectors>;
using ShallowLarge = Tile<64, 128, 64, 2, 2, 1, 4, Fit::vectors>;
using Ragged = Tile<32, 32, 256, 2, 1, 4, 4, Fit::anything>;
using RaggedLarge = Tile<64, 64, 128, 2, 4, 1, 3, Fit::anything>;

template <Types types>
Kernel with_all_tiles() {
  return describe<types, DeepTiny, Deep, Small, Medium, Wide, Wider, Tall, ShallowSmall, Shallow,
                  ShallowLarge, Ragged, RaggedLarge>();
}

// Each tile costs four instantiations, so the rarer types get only those that gain the most.
template <Types types>
Kernel with_main_tiles() {
  return describe<types, DeepTiny, Deep, Wide, Shallow, Ragged>();
}

const Registration f16(with_all_tiles<Types::f16>());
const Registration bf16(with_all_tiles<Types::bf16>());
const Registration f16_f32(with_main_tiles<Types::f16_f32>());
const Registration tf32(with_main_tiles<Types::tf32>());

}  // namespace
}  // namespace gemm::tensor
