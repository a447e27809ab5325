#include "hopper/tile_load.hpp"

#include <algorithm>

#include "device/math.hpp"
#include "hopper/tensor_map.hpp"

namespace gemm::hopper {

TileLoad make_tile_load(const RepackedOperand& operand, const void* data, int extent,
                        Sharers sharers, bool as_tf32, int short_lines) {
  constexpr int swizzle_rows = 8;
  const Storage& s = operand.result;
  TileLoad load{};
  const bool k_major = operand.k_major();
  const int row_elements = row_bytes / size_of(s.element);
  load.k_major = k_major ? 1 : 0;
  load.batched = has_batches(s) ? 1 : 0;
  load.extent = extent;
  load.sharers = sharers;
  (k_major ? load.col_step : load.row_step) = row_elements;
  const auto cut = [&](int64_t lines, Boxes& boxes, CUtensorMap& map) {
    const auto used = static_cast<int>(lines);
    const int rows = k_major ? round_up(used, swizzle_rows * sharers.count()) : row_elements;
    boxes.count = k_major ? 1 : ceil_div(used, row_elements);
    boxes.slice_rows = rows / sharers.count();
    boxes.bytes = boxes.count * rows * row_bytes;
    map = make_tensor_map(s, data,
                          {row_elements, boxes.slice_rows, CU_TENSOR_MAP_SWIZZLE_128B, as_tf32});
  };
  const int64_t lines = operand.lines(), rest = lines % extent;
  cut(std::min<int64_t>(extent, lines), load.boxes[0], load.maps[0]);
  const bool has_edge = short_lines > 0 || (lines > extent && rest > 0);
  load.edge = has_edge ? static_cast<int>(lines - rest) : INT32_MAX;
  if (has_edge)
    cut(short_lines > 0 ? std::min<int64_t>(short_lines, lines) : rest, load.boxes[1],
        load.maps[1]);
  return load;
}

const char* tma_obstacle(const Problem& problem, const Repack& repack) {
  const bool fits = within_tma_range(repack.a.result) && within_tma_range(repack.b.result) &&
                    within_tma_range(problem.c()) &&
                    std::max(problem.scale_a().span(), problem.scale_b().span()) <= INT32_MAX;
  return fits ? nullptr : "a size or a stride is beyond TMA's range";
}

}  // namespace gemm::hopper
