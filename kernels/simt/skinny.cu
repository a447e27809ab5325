// For M or N up to 16, where each value of the other operand is used too few times to be worth
// sharing. Each thread streams its own 4 x 4 patches of that operand, 16 bytes at a time in either
// layout, and the block adds up its threads' sums at the end. Limited by memory bandwidth.
#include <utility>

#include "device/async_copy.cuh"
#include "device/epilogue.cuh"
#include "simt/scheduled.cuh"

namespace gemm::simt {
namespace {

/// The kernel sees A as the thin operand; a product with few columns runs as its transpose.
template <int Rows>
struct SkinnyTile : TileShape<Rows, 64, 64, 256> {};

constexpr int patches = 16;  // along each side of B's tile
constexpr int stages = 4;
constexpr int pitch = PaddedTile<patches * run>::pitch;

template <class Tile>
struct Buffer {
  Floats<run> b[run][Tile::threads];  // each thread reads only what it has copied itself
  float a[Tile::m][pitch];
};

template <class Tile>
union Shared {
  Buffer<Tile> buffers[stages];
  float sums[Tile::m][patches][pitch];
};

/// An operand as it is stored, from `index` and `k` on.
__device__ __forceinline__ Window stored_tile(const Operand& operand, bool k_contiguous,
                                              int64_t index, int64_t k, int k_left) {
  const int64_t indices = operand.size - index;
  if (k_contiguous) return {operand.first + index * operand.ld + k, operand.ld, indices, k_left};
  return {operand.first + k * operand.ld + index, operand.ld, k_left, indices};
}

template <class Tile>
__device__ __forceinline__ void copy_a(const Window& tile, bool k_contiguous, Buffer<Tile>& to) {
  const int rows = at_most(tile.rows, Tile::k), cols = at_most(tile.cols, Tile::k);
#pragma unroll
  for (int first = 0; first < Tile::m * Tile::k; first += Tile::threads) {
    const unsigned element = first + threadIdx.x;
    const int row = k_contiguous ? element / Tile::k : element / Tile::m;
    const int col = k_contiguous ? element % Tile::k : element % Tile::m;
    copy_async<sizeof(float)>(shared_address(k_contiguous ? &to.a[row][col] : &to.a[col][row]),
                              tile.first + row * tile.ld + col, row < rows && col < cols);
  }
}

template <class Tile>
__device__ __forceinline__ void copy_b(const Window& tile, Buffer<Tile>& to) {
  const Window patch = tile.from(threadIdx.x / patches * run, threadIdx.x % patches * run);
  const int rows = at_most(patch.rows, run), cols = at_most(patch.cols, run);
  const bool whole_runs = patch.runs_aligned() && (cols == run || cols <= 0);
#pragma unroll
  for (int row = 0; row < run; ++row) {
    const uint32_t target = shared_address(&to.b[row][threadIdx.x]);
    const float* source = patch.first + row * patch.ld;
    if (whole_runs) {
      copy_async<sizeof(float4)>(target, source, row < rows && cols > 0);
      continue;
    }
#pragma unroll
    for (int col = 0; col < run; ++col) {
      copy_async<sizeof(float)>(target + col * sizeof(float), source + col,
                                row < rows && col < cols);
    }
  }
}

template <class Tile, bool b_k_contiguous>
__device__ __forceinline__ void multiply(const Buffer<Tile>& buffer, int first_k,
                                         Floats<run> (&sums)[Tile::m]) {
  Floats<run> patch[run];
#pragma unroll
  for (int row = 0; row < run; ++row) patch[row] = buffer.b[row][threadIdx.x];
#pragma unroll
  for (int i = 0; i < Tile::m; ++i) {
    const auto a = *reinterpret_cast<const Floats<run>*>(&buffer.a[i][first_k]);
#pragma unroll
    for (int k = 0; k < run; ++k) {
#pragma unroll
      for (int j = 0; j < run; ++j) {
        const float b = b_k_contiguous ? patch[j].values[k] : patch[k].values[j];
        sums[i].values[j] = fmaf(a.values[k], b, sums[i].values[j]);
      }
    }
  }
}

/// Each of the first threads adds up one run of the tile and stores it.
template <class Tile>
__device__ __forceinline__ void store_tile(const ScheduledArgs& args, const Work& work,
                                           bool transposed, const Shared<Tile>& shared) {
  const auto thread = static_cast<int>(threadIdx.x);
  const int row = thread / patches, col = thread % patches * run;
  if (row >= Tile::m) return;
  Floats<run> total{};
#pragma unroll
  for (int part = 0; part < patches; ++part) {
    total += *reinterpret_cast<const Floats<run>*>(&shared.sums[row][part][col]);
  }
  if (work.slot >= 0) {
    float* slot = args.partials + args.schedule.slot_offset(work.slot);
    *reinterpret_cast<Floats<run>*>(slot + row * Tile::n + col) = total;
    return;
  }
  const Task task = args.task<Tile>(work);
  store_sums(args.out.of_batch(task.batch), transposed, row, task.col + col, total.values);
}

template <class Tile, bool b_k_contiguous>
__global__ void __launch_bounds__(Tile::threads, 2)
    skinny(const __grid_constant__ ScheduledArgs args, bool transposed) {
  extern __shared__ __align__(16) float memory[];
  auto& shared = *reinterpret_cast<Shared<Tile>*>(memory);
  const int patch_k = b_k_contiguous ? threadIdx.x % patches : threadIdx.x / patches;
  const int patch_col = b_k_contiguous ? threadIdx.x / patches : threadIdx.x % patches;
  const bool a_k_contiguous = args.a.access == Access::transposing;
  let_next_kernel_start();

  WorkQueue queue(args.schedule, static_cast<int>(blockIdx.x));
  for (Work work{}; queue.next(args.schedule, work);) {
    const Task task = args.task<Tile>(work);
    Floats<run> sums[Tile::m] = {};
#pragma unroll 1
    for (int next = 0; next < task.steps + stages - 1; ++next) {
      wait_for_copies<stages - 2>();
      __syncthreads();
      if (next < task.steps) {
        const int64_t k = task.first_k + int64_t{next} * Tile::k;
        const int k_left = args.k_left<Tile>(task, next);
        Buffer<Tile>& free = shared.buffers[next % stages];
        copy_b(stored_tile(task.b, b_k_contiguous, task.col, k, k_left), free);
        copy_a(stored_tile(task.a, a_k_contiguous, 0, k, k_left), a_k_contiguous, free);
      }
      commit_copies();
      if (next < stages - 1) continue;
      multiply<Tile, b_k_contiguous>(shared.buffers[(next + 1) % stages], patch_k * run, sums);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < Tile::m; ++i) {
      *reinterpret_cast<Floats<run>*>(&shared.sums[i][patch_k][patch_col * run]) = sums[i];
    }
    __syncthreads();
    store_tile(args, work, transposed, shared);
  }
}

/// The product whose result is the transpose of this one's. It says nothing of C.
Problem transpose_of(Problem p) {
  std::swap(p.m, p.n);
  std::swap(p.lda, p.ldb);
  std::swap(p.stride_a, p.stride_b);
  std::swap(p.align_a, p.align_b);
  p.trans_a = !std::exchange(p.trans_b, !p.trans_a);
  return p;
}

template <class Tile>
Offer offer_tile(const Problem& problem, const Device& device, cost::Limit limit) {
  const bool transposed = problem.n < problem.m;
  const Problem thin = transposed ? transpose_of(problem) : problem;
  const auto function = thin.trans_b ? skinny<Tile, true> : skinny<Tile, false>;
  const auto prepare = [=](const TileSchedule& schedule) {
    const LaunchShape shape{dim3(schedule.workers), Tile::threads, sizeof(Shared<Tile>)};
    const bool overlap = prepare_reduction(schedule, problem);
    const auto enqueue = [=](const Operands& operands, const Queue& queue) {
      ScheduledArgs args = make_scheduled_args(thin, schedule, operands, queue.workspace);
      args.out = make_output<float>(problem, operands);
      if (transposed) std::swap(args.a.first, args.b.first);
      launch(function, shape, queue.stream, args, transposed);
      reduce_shared_tiles(schedule, args.partials, problem, operands, queue.stream, overlap,
                          transposed);
    };
    return Plan{enqueue, prepare_launch(function, shape)};
  };
  cost::Ranking ranking(cost::Model::skinny, problem, device, limit);
  cost::Setting setting(problem);
  ranking.use(transposed ? setting.transpose() : setting);
  const int resident = cost::blocks_that_fit(device, sizeof(Shared<Tile>), 2);
  add_schedules(ranking, sketch_of<Tile>(device, Tile::m > 4 ? 0.34 : 0.16, resident), thin,
                device);
  const auto make = [&](const cost::Sketch& sketch) {
    return Candidate{Tile::name() + split_suffix(sketch.splits), 0, 0,
                     [prepare, s = schedule_of(sketch, thin, device)] { return prepare(s); }};
  };
  return ranking.offer(make, too_large);
}

Offer offer(const Problem& problem, const Device& device, cost::Limit limit) {
  const int64_t thin = std::min(problem.m, problem.n);
  if (thin > 16) return decline("takes only products with M or N of at most 16");
  return thin > 4 ? offer_tile<SkinnyTile<16>>(problem, device, limit)
                  : offer_tile<SkinnyTile<4>>(problem, device, limit);
}

const Registration registration(
    cost::modelled_kernel({"skinny", Types::f32, Architectures::ampere_or_later()}, offer));

}  // namespace
}  // namespace gemm::simt
