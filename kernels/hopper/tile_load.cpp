#include "hopper/tile_load.hpp"

#include <algorithm>

#include "device/math.hpp"
#include "hopper/tensor_map.hpp"

namespace gemm::hopper {

TileLoad make_tile_load(const RepackedOperand& operand, const void* data, int extent, int sharers,
                        bool as_tf32) {
  constexpr int swizzle_rows = 8;
  const Storage& s = operand.result;
  TileLoad load{};
  load.k_major = operand.k_major();
  load.batched = has_batches(s);
  load.sharers = sharers;
  load.row_elements = row_bytes / size_of(s.element);
  const auto cut = [&](int64_t lines, Boxes& boxes, CUtensorMap& map) {
    const auto used = static_cast<int>(lines);
    const int rows = load.k_major ? round_up(used, swizzle_rows * sharers) : load.row_elements;
    boxes.count = load.k_major ? 1 : ceil_div(used, load.row_elements);
    boxes.slice_rows = rows / sharers;
    boxes.bytes = boxes.count * rows * row_bytes;
    map = make_tensor_map(
        s, data, {load.row_elements, boxes.slice_rows, CU_TENSOR_MAP_SWIZZLE_128B, as_tf32});
  };
  const int64_t lines = operand.lines(), rest = lines % extent;
  cut(std::min<int64_t>(extent, lines), load.boxes, load.map);
  load.edge = lines > extent && rest > 0 ? static_cast<int>(lines - rest) : INT32_MAX;
  if (load.edge != INT32_MAX) cut(rest, load.edge_boxes, load.edge_map);
  return load;
}

const char* tma_obstacle(const Problem& problem, const Repack& repack) {
  const bool fits = within_tma_range(repack.a.result) && within_tma_range(repack.b.result) &&
                    within_tma_range(problem.c());
  return fits ? nullptr : "a size or a stride is beyond TMA's range";
}

}  // namespace gemm::hopper
