// Which worker (a block, or a cluster of blocks) computes which tile, over which part of K.
//
// Whole tiles go round the workers in an order that keeps their operands in L2. The tiles of a
// last, poorly filled wave (all tiles, if there is less than one wave) can instead be shared out
// along K, evenly (split-K) or as one run of steps cut into equal spans (stream-K). A shared tile's
// partial sums go to the workspace, and split_reduce.hpp adds them in a fixed order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "device/divisor.hpp"
#include "gemm/problem.hpp"

namespace gemm {

/// What one worker computes in one step. `n` is a multiple of 4.
struct TileSize {
  int m, n, k;
};

/// The blocks of a cluster either share operand tiles (m x n) or split K, never both.
struct ClusterShape {
  int m = 1, n = 1, k = 1;

  GEMM_HOST_DEVICE int sharers() const { return m * n; }
  GEMM_HOST_DEVICE int size() const { return m * n * k; }
};

/// A tile's place, counted in tiles.
struct TilePlace {
  int batch, row, col;
};

/// Steps [k_begin, k_end) of one tile.
struct Work {
  int tile, k_begin, k_end;
  int slot;  // where in the workspace its partial sums go; negative for a whole tile
};

struct TileSchedule {
  /// As `splits`: share the last wave's steps among all workers.
  static constexpr int stream_k = 0;

  TileSize size;
  int k_steps;
  int workers;
  int whole_tiles, shared_tiles;
  Divisor span;        // steps of shared tiles that one worker takes
  Divisor tile_steps;  // k_steps, for split-K rounded up to whole spans
  int shared_workers;

  Divisor batch_tiles, band_tiles, band_rows, last_band_rows;
  int tile_cols, full_bands;

  /// Tiles run down the columns of a band of rows, and every other band runs backwards.
  GEMM_HOST_DEVICE TilePlace locate(int tile) const {
    const int batch = batch_tiles.divide(tile);
    const int in_batch = tile - batch * batch_tiles.value();
    const int band = band_tiles.divide(in_batch);
    const int in_band = in_batch - band * band_tiles.value();
    const Divisor rows = band < full_bands ? band_rows : last_band_rows;
    const int col = rows.divide(in_band);
    return {batch, band * band_rows.value() + in_band - col * rows.value(),
            band % 2 == 0 ? col : tile_cols - 1 - col};
  }

  /// The first and the last worker that contribute to the `shared`-th shared tile. Worker w's
  /// partial sums of it are in slot w + shared.
  GEMM_HOST_DEVICE int first_worker(int shared) const {
    return span.divide(shared * tile_steps.value());
  }
  GEMM_HOST_DEVICE int last_worker(int shared) const {
    return span.divide(shared * tile_steps.value() + k_steps - 1);
  }

  /// A slot is one row-major tile of floats. Elements outside C need not be written.
  GEMM_HOST_DEVICE int64_t slot_offset(int slot) const { return int64_t{slot} * size.m * size.n; }

  size_t workspace_bytes() const {
    return shared_tiles == 0 ? 0 : slot_offset(shared_workers + shared_tiles - 1) * sizeof(float);
  }
};

/// The most whole tiles that any worker takes.
inline int waves(const TileSchedule& s) { return ceil_div(s.whole_tiles, s.workers); }

/// One worker's work, in order: its whole tiles, then at most two parts of shared tiles.
class WorkQueue {
 public:
  GEMM_HOST_DEVICE WorkQueue(const TileSchedule& schedule, int worker)
      : WorkQueue(schedule, worker, worker) {}

  /// It takes the whole tiles of `worker`, but the parts of shared tiles of `sharer`.
  GEMM_HOST_DEVICE WorkQueue(const TileSchedule& schedule, int worker, int sharer)
      : worker_(sharer),
        tile_(worker),
        step_(sharer < schedule.shared_workers ? sharer * schedule.span.value() : -1) {}

  GEMM_HOST_DEVICE bool empty(const TileSchedule& s) const {
    return tile_ >= s.whole_tiles && step_ < 0;
  }

  /// One must be left.
  GEMM_HOST_DEVICE Work next_whole(const TileSchedule& s) {
    const Work work{tile_, 0, s.k_steps, -1};
    tile_ += s.workers;
    return work;
  }

  GEMM_HOST_DEVICE bool next(const TileSchedule& s, Work& work) {
    if (tile_ < s.whole_tiles) {
      work = next_whole(s);
      return true;
    }
    if (step_ < 0) return false;
    const int shared = s.tile_steps.divide(step_);
    const int origin = shared * s.tile_steps.value();
    const int end = (worker_ + 1) * s.span.value() - origin;
    work = {s.whole_tiles + shared, step_ - origin, end < s.k_steps ? end : s.k_steps,
            worker_ + shared};
    const bool continues = end > s.tile_steps.value() && shared + 1 < s.shared_tiles;
    step_ = continues ? origin + s.tile_steps.value() : -1;
    return true;
  }

 private:
  int worker_, tile_, step_;
};

/// The counts of a TileSchedule.
struct TileShares {
  int workers, whole_tiles;
  int shared_tiles = 0, shared_workers = 0, span = 0, tile_steps = 0;

  int slots() const { return shared_tiles == 0 ? 0 : shared_workers + shared_tiles - 1; }
};

/// For at most `max_workers` workers; the result says how many are needed. `splits` is 1 for whole
/// tiles only, TileSchedule::stream_k, or the number of parts of each tile of the last wave. Empty
/// if the split does not come out (too few workers or steps), or the counts overflow an int.
inline std::optional<TileShares> share_tiles(double all_tiles, int64_t steps, int max_workers,
                                             int splits) {
  constexpr int64_t limit = int64_t{1} << 30;
  if (max_workers < 1 || steps > limit || all_tiles > limit) return std::nullopt;
  const auto tiles = static_cast<int>(all_tiles);
  if (splits == 1) {
    // The fewest workers that need no more waves: even waves share more of L2, and draw less power.
    return TileShares{tiles <= max_workers ? tiles : ceil_div(tiles, ceil_div(tiles, max_workers)),
                      tiles};
  }
  const int64_t shared = tiles % max_workers;
  if (shared == 0 || shared * splits > max_workers) return std::nullopt;
  const bool even = splits != TileSchedule::stream_k;
  const int64_t span = even ? ceil_div(steps, splits) : ceil_div(shared * steps, max_workers);
  const int64_t tile_steps = even ? span * splits : steps;
  if (span >= steps || tile_steps - span >= steps || shared * tile_steps > limit)
    return std::nullopt;
  const int whole = tiles - static_cast<int>(shared);
  const auto sharers = static_cast<int>(even ? shared * splits : ceil_div(shared * steps, span));
  return TileShares{std::max(std::min(whole, max_workers), sharers),
                    whole,
                    static_cast<int>(shared),
                    sharers,
                    static_cast<int>(span),
                    static_cast<int>(tile_steps)};
}

/// In a configuration's name, such as "128x128x64".
inline std::string tile_name(const TileSize& tile) {
  return std::to_string(tile.m) + 'x' + std::to_string(tile.n) + 'x' + std::to_string(tile.k);
}

/// In a configuration's name.
inline std::string split_suffix(int splits) {
  if (splits == TileSchedule::stream_k) return "_stream";
  return splits == 1 ? "" : "_split" + std::to_string(splits);
}

/// Empty where share_tiles() is.
inline std::optional<TileSchedule> make_schedule(const Problem& p, TileSize size, int max_workers,
                                                 int splits = 1, int band_rows = 8) {
  const int64_t rows = ceil_div(p.m, size.m);
  const int64_t cols = ceil_div(p.n, size.n);
  const int64_t steps = ceil_div(p.k, size.k);
  const double tiles =
      static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(p.batch);
  const std::optional<TileShares> shares = share_tiles(tiles, steps, max_workers, splits);
  if (!shares) return std::nullopt;

  TileSchedule s{};
  s.size = size;
  s.k_steps = static_cast<int>(steps);
  s.workers = shares->workers;
  s.whole_tiles = shares->whole_tiles;
  s.shared_tiles = shares->shared_tiles;
  s.shared_workers = shares->shared_workers;
  if (s.shared_tiles > 0) {
    s.span = Divisor(shares->span);
    s.tile_steps = Divisor(shares->tile_steps);
  }
  const int64_t band = std::min<int64_t>(band_rows, rows);
  s.batch_tiles = Divisor(static_cast<int>(rows * cols));
  s.band_tiles = Divisor(static_cast<int>(band * cols));
  s.band_rows = Divisor(static_cast<int>(band));
  s.last_band_rows = Divisor(static_cast<int>(std::max<int64_t>(1, rows % band)));
  s.tile_cols = static_cast<int>(cols);
  s.full_bands = static_cast<int>(rows / band);
  return s;
}

}  // namespace gemm
