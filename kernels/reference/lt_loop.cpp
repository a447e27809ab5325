// cuBLASLt takes row and block scales only if they are aligned and lie by themselves, and blocks
// only for multiples of four rows. So one kernel first gathers every group's, and each call runs up
// to three rows past its group, which the next call then overwrites. One that would run past C
// starts sooner instead, and writes to the workspace.
#include "reference/lt_loop.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "device/math.hpp"
#include "reference/groups.hpp"
#include "reference/lt_matmul.hpp"
#include "reference/staging.hpp"

namespace gemm::reference {
namespace {

constexpr size_t most_loops = 3;
constexpr int row_multiple = 4;

bool pads_groups(const Problem& p) { return p.scales == Scales::row || p.scales == Scales::block; }

class Loop {
 public:
  Loop(const Problem& problem, int device) : problem_(problem), device_(device) {}

  size_t workspace_bytes() const {
    const Storage c = problem_.c();
    return !pads_groups(problem_) ? peer_workspace_bytes
                                  : spare_rows_offset() + c.span() * size_of(c.element);
  }

  /// For a group of the mean size.
  size_t algorithms() {
    Problem part = problem_;
    int64_t& size = part.weights_in_a ? part.n : part.m;
    size = round_up(ceil_div(size, part.groups), row_multiple);
    part.groups = 0;
    return call_for(part).algorithms.size();
  }

  void run(size_t algorithm, const Operands& o, const Queue& queue) {
    const std::vector<Group> groups = groups_in(problem_, o, queue.stream);
    if (pads_groups(problem_)) return run_padded(algorithm, groups, o, queue);
    for (const Group& group : groups) multiply(algorithm, part_of(problem_, o, group), queue);
  }

 private:
  struct Call {
    Matmul matmul;
    std::vector<cublasLtMatmulHeuristicResult_t> algorithms;
  };

  /// The workspace holds cuBLASLt's own, the gathered scales, then those rows.
  size_t spare_rows_offset() const {
    const int64_t scales = (problem_.m + row_multiple * problem_.groups) * problem_.scale_a().depth;
    return peer_workspace_bytes + round_up(scales * sizeof(float), Problem::max_alignment);
  }

  const Call& call_for(const Problem& p) {
    constexpr size_t most_calls = 4096;
    const std::tuple key(p.m, p.n, p.align_a, p.align_b, p.align_c);
    if (const auto known = calls_.find(key); known != calls_.end()) return known->second;
    if (calls_.size() == most_calls) calls_.clear();
    Call call{{p, compute_type(p.types), device_}, {}};
    call.algorithms = call.matmul.heuristics(peer_workspace_bytes);
    return calls_.emplace(key, std::move(call)).first->second;
  }

  void multiply(size_t algorithm, const Part& part, const Queue& queue) {
    const Call& call = call_for(part.problem);
    if (call.algorithms.empty())
      throw Error(GEMM_UNSUPPORTED, "cuBLASLt has no algorithm for one of the groups");
    call.matmul.run(call.algorithms[std::min(algorithm, call.algorithms.size() - 1)].algo,
                    peer_workspace_bytes, part.operands, queue);
  }

  void run_padded(size_t algorithm, const std::vector<Group>& groups, const Operands& o,
                  const Queue& queue) {
    if (o.beta != 0)
      throw Error(GEMM_UNSUPPORTED, "cuBLASLt's loop takes these scales only at beta = 0");
    const ScaleGrid grid = problem_.scale_a();
    std::vector<ScaleWindow> windows;
    int64_t place = 0;
    for (const Group& group : groups) {
      const int64_t rows = round_up(group.size, row_multiple);
      windows.push_back({static_cast<int32_t>(std::min(group.first, problem_.m - rows)),
                         static_cast<int32_t>(rows), place});
      place += rows * grid.depth;
    }
    char* const workspace = static_cast<char*>(queue.workspace);
    auto* const scales = reinterpret_cast<float*>(workspace + peer_workspace_bytes);
    gather_scales(windows, o.scale_a, grid, scales, queue.stream);
    const int64_t size = size_of(problem_.c().element), pitch = problem_.ldc * size;
    for (size_t i = 0; i < groups.size(); ++i) {
      const Group& group = groups[i];
      Part part = part_of(problem_, o, {group.index, windows[i].first_row, windows[i].rows});
      part.operands.scale_a = scales + windows[i].place;
      const int64_t early = group.first - windows[i].first_row;
      if (early > 0) part.operands.c = workspace + spare_rows_offset();
      multiply(algorithm, part, queue);
      if (early == 0) continue;
      check_cuda(
          cudaMemcpy2DAsync(static_cast<char*>(o.c) + group.first * pitch, pitch,
                            static_cast<char*>(part.operands.c) + early * pitch, pitch,
                            problem_.n * size, group.size, cudaMemcpyDeviceToDevice, queue.stream),
          "moving a group's rows into C");
    }
  }

  Problem problem_;
  int device_;
  std::map<std::tuple<int64_t, int64_t, int, int, int>, Call> calls_;
};

}  // namespace

void add_loops(Offer& offer, const Problem& problem, const Device& device) {
  if (pads_groups(problem) && (problem.weights_in_a || problem.m % row_multiple != 0)) return;
  const auto loop = std::make_shared<Loop>(problem, device.index);
  for (size_t i = 0, count = std::min(most_loops, loop->algorithms()); i < count; ++i) {
    const auto run = [=](const Operands& o, const Queue& queue) { loop->run(i, o, queue); };
    offer.candidates.push_back(
        {"loop" + std::to_string(i), 0, loop->workspace_bytes(), [run] { return Plan{run, {}}; }});
  }
}

}  // namespace gemm::reference
